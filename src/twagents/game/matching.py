"""Finds where a rule of TextWorld's logic applies.

TextWorld's own search builds and sorts objects for every fact and rule, which takes longer than
running the game. This one finds the same matches in indexed tuples of strings.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Fact = tuple[str, ...]
"""A predicate and its arguments: entities in a state, placeholders in a rule."""


@dataclass(frozen=True)
class Rule:
    before: tuple[Fact, ...]
    after: tuple[Fact, ...]
    types: Mapping[str, frozenset[str]]
    """The types of entity that each placeholder may stand for."""
    constants: Mapping[str, str]
    """The placeholders that stand for themselves, such as the player."""

    @classmethod
    def of(cls, rule: Any, logic: Any) -> "Rule":
        """From a `Rule` of a `GameLogic`, both TextWorld's."""
        before, after = (
            tuple((p.name, *(key.name for key in p.parameters)) for p in predicates)
            for predicates in (rule.preconditions, rule.postconditions)
        )
        keys = rule.placeholders
        types = {k.name: frozenset(t.name for t in logic.types.get(k.type).subtypes) for k in keys}
        constants = {k.name: k.name for k in keys if k.name == k.type and k.name.isupper()}
        return cls(before, after, types, constants)


class Matcher:
    def __init__(self, facts: Iterable[Fact], types: Mapping[str, str]) -> None:
        self._types = types
        self._by_predicate: dict[str, list[Fact]] = defaultdict(list)
        self._by_argument: dict[tuple[str, int, str], list[Fact]] = defaultdict(list)
        for fact in sorted(facts):
            self._by_predicate[fact[0]].append(fact)
            for place, entity in enumerate(fact[1:], 1):
                self._by_argument[fact[0], place, entity].append(fact)

    def matches(self, rule: Rule) -> list[Mapping[str, str]]:
        """Each way to give the rule's placeholders different entities so that it applies."""
        if any(pattern[0] not in self._by_predicate for pattern in rule.before):
            return []
        found = [rule.constants]
        for pattern in rule.before:
            found = [more for known in found for more in self._extend(rule, known, pattern)]
            if not found:
                return found
        # A placeholder that only the result mentions may stand for any entity of its type.
        for key in sorted(rule.types.keys() - found[0].keys()):
            entities = sorted({entity for _, _, entity in self._by_argument})
            found = [
                {**known, key: entity}
                for known in found
                for entity in entities
                if self._types[entity] in rule.types[key] and entity not in known.values()
            ]
        return found

    def _extend(
        self, rule: Rule, known: Mapping[str, str], pattern: Fact
    ) -> Iterator[Mapping[str, str]]:
        facts: Sequence[Fact] = self._by_predicate[pattern[0]]
        for place, key in enumerate(pattern[1:], 1):
            if key in known:
                facts = self._by_argument.get((pattern[0], place, known[key]), ())
                break
        for fact in facts:
            if len(fact) != len(pattern):
                continue
            more = known
            for key, entity in zip(pattern[1:], fact[1:], strict=False):
                if key in more:
                    if more[key] != entity:
                        break
                elif self._types[entity] in rule.types[key] and entity not in more.values():
                    more = {**more, key: entity}
                else:
                    break
            else:
                yield more
