"""Which commands a game's rules admit in a state, and the state that follows an action."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from twagents.game.matching import Fact, Matcher, Rule

# TextWorld has one parser, which two threads cannot use at once.
_PARSING = threading.Lock()


@dataclass(frozen=True)
class Action:
    rule: Rule
    command: str
    event: str
    """How the interpreter reports it."""


@dataclass(frozen=True, eq=False)
class Logic:
    actions: tuple[Action, ...]
    types: Mapping[str, str]
    names: Mapping[str, str]


def parse_actions(document: str) -> tuple[Action, ...]:
    with _PARSING:
        return _parse_actions(document)


@lru_cache(maxsize=32)
def _parse_actions(document: str) -> tuple[Action, ...]:
    from textworld.logic import GameLogic

    logic = GameLogic.parse(document)
    actions = [
        Action(Rule.of(logic.rules[name], logic), spelling.command, spelling.event)
        for name, spelling in sorted(logic.inform7.commands.items())
    ]
    # Of two actions that the interpreter reports alike, the more demanding one is meant.
    return tuple(sorted(actions, key=lambda action: -len(action.rule.before)))


class State:
    """The facts at one moment. It never changes, so that episodes can share it."""

    def __init__(self, logic: Logic, facts: frozenset[Fact]) -> None:
        self._logic = logic
        self._facts = facts
        self._by_event: dict[str, tuple[Rule, Mapping[str, str]]] = {}
        matcher = Matcher(facts, logic.types)
        commands = set()
        for action in logic.actions:
            for entities in matcher.matches(action.rule):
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


def _door(facts: frozenset[Fact], rooms: Mapping[str, str]) -> str | None:
    link = ("link", rooms.get("r"), rooms.get("r'"))
    return next((f[2] for f in facts if f[0] == "link" and (*f[:2], *f[3:]) == link), None)


def _normal(event: str) -> str:
    """Inform prints `the` or not, as it takes a name for proper or common."""
    return " ".join(word for word in event.lower().split() if word != "the")
