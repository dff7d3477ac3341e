"""Which commands a game's rules admit in a state, and the state that follows an action.

It gives the same commands as TextWorld's own tracker. That one builds and sorts objects for
every fact and rule, and takes longer than the interpreter; this one matches tuples of strings.
"""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

Fact = tuple[str, ...]
"""A predicate and its arguments: entities in a state, placeholders in a rule."""

# TextWorld has one parser, which two threads cannot use at once.
_PARSING = threading.Lock()


@dataclass(frozen=True)
class Rule:
    command: str
    event: str
    """How the interpreter reports the action."""
    before: tuple[Fact, ...]
    after: tuple[Fact, ...]
    types: Mapping[str, frozenset[str]]
    """The types of entity that each placeholder may stand for."""
    constants: Mapping[str, str]
    """The placeholders that stand for themselves, such as the player."""


class Action(NamedTuple):
    rule: Rule
    entities: Mapping[str, str]


def parse_rules(document: str) -> tuple[Rule, ...]:
    with _PARSING:
        return _parse_rules(document)


@lru_cache(maxsize=32)
def _parse_rules(document: str) -> tuple[Rule, ...]:
    from textworld.logic import GameLogic

    logic = GameLogic.parse(document)
    rules = []
    for name, spelling in sorted(logic.inform7.commands.items()):
        rule = logic.rules[name]
        types = {
            placeholder.name: frozenset(t.name for t in logic.types.get(placeholder.type).subtypes)
            for placeholder in rule.placeholders
        }
        constants = {
            p.name: p.name for p in rule.placeholders if p.name == p.type and p.name.isupper()
        }
        before, after = _patterns(rule.preconditions), _patterns(rule.postconditions)
        rules.append(Rule(spelling.command, spelling.event, before, after, types, constants))
    # Of two rules that the interpreter reports alike, the more demanding one is meant.
    return tuple(sorted(rules, key=lambda rule: -len(rule.before)))


def _patterns(predicates: Any) -> tuple[Fact, ...]:
    return tuple((p.name, *(placeholder.name for placeholder in p.parameters)) for p in predicates)


@dataclass(frozen=True)
class Logic:
    rules: tuple[Rule, ...]
    types: Mapping[str, str]
    names: Mapping[str, str]


class State:
    """The facts at one moment. It never changes, so that episodes can share it."""

    def __init__(self, logic: Logic, facts: frozenset[Fact]) -> None:
        self._logic = logic
        self._facts = facts
        self._by_event: dict[str, Action] = {}
        index: dict[tuple[Any, ...], list[Fact]] = defaultdict(list)
        for fact in sorted(facts):
            index[fact[0], len(fact)].append(fact)
        commands = set()
        for rule in logic.rules:
            for entities in self._matches(rule, index):
                names = {key: logic.names.get(entity) for key, entity in entities.items()}
                commands.add(rule.command.format_map(names))
                event = rule.event.format_map(names)
                self._by_event.setdefault(_normal(event), Action(rule, entities))
        self.commands = tuple(sorted(commands))

    def after(self, event: str) -> "State":
        """The state once the interpreter has reported `event` as a success."""
        if not (action := self._by_event.get(_normal(event))):
            return self
        before, after = (
            {(fact[0], *(action.entities[key] for key in fact[1:])) for fact in patterns}
            for patterns in (action.rule.before, action.rule.after)
        )
        return self if before == after else State(self._logic, (self._facts - before) | after)

    def _matches(
        self, rule: Rule, index: Mapping[tuple[Any, ...], list[Fact]]
    ) -> list[Mapping[str, str]]:
        found = [rule.constants]
        for pattern in rule.before:
            facts = index.get((pattern[0], len(pattern)), ())
            found = [more for known in found for more in self._extend(rule, known, pattern, facts)]
            if not found:
                return found
        # A placeholder that only the result mentions may stand for any entity of its type.
        for key in [key for key in rule.types if key not in found[0]]:
            anything = [("", name) for name in sorted({e for f in self._facts for e in f[1:]})]
            found = [
                more for known in found for more in self._extend(rule, known, ("", key), anything)
            ]
        return found

    def _extend(
        self, rule: Rule, known: Mapping[str, str], pattern: Fact, facts: Any
    ) -> Iterator[Mapping[str, str]]:
        """Each way in which one of `facts` fits `pattern`, given the placeholders in `known`."""
        unknown = []
        for place in range(1, len(pattern)):
            if entity := known.get(pattern[place]):
                facts = [fact for fact in facts if fact[place] == entity]
            else:
                unknown.append(place)
        for fact in facts:
            more = dict(known)
            for place in unknown:
                key, entity = pattern[place], fact[place]
                if more.get(key) == entity:
                    continue
                if key in more or entity in more.values():
                    break
                if self._logic.types[entity] not in rule.types[key]:
                    break
                more[key] = entity
            else:
                yield more


def _normal(event: str) -> str:
    """Inform prints `the` or not, as it takes a name for proper or common."""
    return " ".join(word for word in event.lower().split() if word != "the")
