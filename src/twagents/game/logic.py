"""Which commands a game's rules admit in a state, and the state that follows an action.

TextWorld's own search builds and sorts objects for every fact and rule, which takes longer than
running the game. This one finds the same matches in indexed tuples of strings.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

# TextWorld has one parser, which two threads cannot use at once.
_PARSING = threading.Lock()


Proposition = tuple[str, ...]
"""A predicate and its arguments: entities in a state, placeholders in a rule."""


@dataclass(frozen=True)
class Rule:
    before: tuple[Proposition, ...]
    after: tuple[Proposition, ...]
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
        constants = {k.name: k.name for k in keys if _is_constant(k.name, k.type)}
        return cls(before, after, types, constants)


@dataclass(frozen=True)
class Action:
    rule: Rule
    command: str
    event: str
    """How the interpreter reports it."""


@dataclass(frozen=True, eq=False)
class Logic:
    actions: tuple[Action, ...]
    templates: tuple[str, ...]
    """The forms of the commands. One that has no rule is understood, but never admissible."""
    types: Mapping[str, str]
    """The types of each entity but the constants, for which no other placeholder may stand."""
    names: Mapping[str, str]


def parse_logic(document: str, types: Mapping[str, str], names: Mapping[str, str]) -> Logic:
    with _PARSING:
        actions, templates = _parse(document)
    variables = {name: kind for name, kind in types.items() if not _is_constant(name, kind)}
    return Logic(actions, templates, variables, names)


@lru_cache(maxsize=32)
def _parse(document: str) -> tuple[tuple[Action, ...], tuple[str, ...]]:
    from textworld.logic import GameLogic

    logic = GameLogic.parse(document)
    actions = [
        Action(Rule.of(logic.rules[name], logic), spelling.command, spelling.event)
        for name, spelling in sorted(logic.inform7.commands.items())
        if name in logic.rules
    ]
    # Of two actions that the interpreter reports alike, the more demanding one is meant.
    actions.sort(key=lambda action: -len(action.rule.before))
    templates = {spelling.command for spelling in logic.inform7.commands.values()}
    return tuple(actions), tuple(sorted(templates))


class State:
    """The facts at one moment. It never changes, so that episodes can share it."""

    def __init__(self, logic: Logic, facts: frozenset[Proposition]) -> None:
        self._logic = logic
        self._facts = facts
        self._by_event: dict[str, tuple[Rule, Mapping[str, str]]] = {}
        index = FactIndex(facts, logic.types)
        commands = set()
        for action in logic.actions:
            for entities in index.matches(action.rule):
                names = {key: logic.names.get(entity) for key, entity in entities.items()}
                commands.add(action.command.format_map(names))
                event = _normal(action.event.format_map(names))
                self._by_event.setdefault(event, (action.rule, entities))
                # `go hatch` is reported with the door's name in place of the direction.
                if event.startswith("going ") and (door := _door(facts, entities)):
                    event = _normal(f"going {logic.names.get(door)}")
                    self._by_event.setdefault(event, (action.rule, entities))
        self.commands = tuple(sorted(commands))

    def after(self, event: str) -> "State":
        """The state once the interpreter has reported `event` as a success."""
        if not (match := self._by_event.get(_normal(event))):
            return self
        rule, entities = match
        before, after = (
            {(pattern[0], *(entities[key] for key in pattern[1:])) for pattern in patterns}
            for patterns in (rule.before, rule.after)
        )
        return self if before == after else _state(self._logic, (self._facts - before) | after)


# Players walk back and forth, and all agents of a run start alike.
_state = lru_cache(maxsize=256)(State)


class FactIndex:
    """A state's facts, arranged to find where a rule applies."""

    def __init__(self, facts: Iterable[Proposition], types: Mapping[str, str]) -> None:
        self._types = types
        self._by_predicate: dict[str, list[Proposition]] = defaultdict(list)
        self._by_argument: dict[tuple[str, int, str], list[Proposition]] = defaultdict(list)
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
                if self._types.get(entity) in rule.types[key] and entity not in known.values()
            ]
        return found

    def _extend(
        self, rule: Rule, known: Mapping[str, str], pattern: Proposition
    ) -> Iterator[Mapping[str, str]]:
        facts: Sequence[Proposition] = self._by_predicate[pattern[0]]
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
                elif self._types.get(entity) in rule.types[key] and entity not in more.values():
                    more = {**more, key: entity}
                else:
                    break
            else:
                yield more


def _is_constant(name: str, kind: str) -> bool:
    """As in TextWorld, which gives each capitalised type one entity of the same name."""
    return name == kind and kind[0] == kind[0].upper()


def _door(facts: frozenset[Proposition], rooms: Mapping[str, str]) -> str | None:
    link = ("link", rooms.get("r"), rooms.get("r'"))
    return next((f[2] for f in facts if f[0] == "link" and (*f[:2], *f[3:]) == link), None)


def _normal(event: str) -> str:
    """Inform prints `the` or not, as it takes a name for proper or common."""
    return " ".join(word for word in event.lower().split() if word != "the")
