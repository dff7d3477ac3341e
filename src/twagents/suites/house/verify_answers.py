"""Plays a `house` history again, and asks the engine itself for each answer."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from twagents.game.interpreter import Interpreter
from twagents.gametext import names
from twagents.gametext.passages import has_name
from twagents.suites.building import built_game
from twagents.suites.house.generator import start_house
from twagents.suites.suite import GameSpec, History
from twagents.trace.evidence import HouseFact, Question

_STATE = "|".join(("raw", "burned", *names.PREPARATIONS.values()))
_LISTED = re.compile(rf"( +)(?:an? )?(?:(?:{_STATE}) )*([^(]+?)(?: \(.*?(?:match (.*))?\))?")


@dataclass
class _State:
    """What the game's `print_state` lists."""

    holders: dict[str, str] = field(default_factory=dict)
    rooms: dict[str, str] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)
    recipe: dict[str, str] = field(default_factory=dict)


def answer_faults(history: History, houses: Mapping[str, GameSpec]) -> Iterator[str]:
    played: dict[str, list[tuple[int, str, str]]] = defaultdict(list)
    for step in history.steps:
        house, command, reply = step.observation.split("\n", 2)
        played[house].append((step.number, command.removeprefix("> "), reply))
    for house, steps in played.items():
        asked = [
            (question, question.fact)
            for question in history.questions
            if question.fact and question.fact.house == house
        ]
        times = [_time_of(fact, question.after, steps) for question, fact in asked]
        engine = start_house(houses[house])
        states = {-1: read_state(engine)}
        for number, command, reply in steps:
            if engine.send(command).text != reply:
                yield f"step {number} is not what the game replies"
                return
            if number in times:
                states[number] = read_state(engine)
        ways = read_ways(houses[house])
        for (question, fact), time in zip(asked, times, strict=True):
            commands = [command for number, command, _ in steps if number <= question.after]
            truth = _answer(fact, states[time], ways, commands)
            if truth != fact.value or _choices_with(truth, question) != [question.answer]:
                said = ", ".join(truth) or "not seen"
                yield f'question {question.id}: the game\'s answer is "{said}"'


def _time_of(fact: HouseFact, after: int, steps: Sequence[tuple[int, str, str]]) -> int:
    """The step after which the game's state has the answer. -1 for what never changes."""
    so_far = [(number, command) for number, command, _ in steps if number <= after]
    if fact.relation in ("place", "room", "reaches"):
        return so_far[-1][0] if so_far else -1
    if fact.relation == "before":
        _, thing, place = fact.subject
        events = (f"put {thing} on {place}", f"insert {thing} into {place}")
        times = [before for (before, _), (_, command) in pairwise(so_far) if command in events]
        return times[0] if len(times) == 1 else -1
    return -1


def _answer(
    fact: HouseFact, state: _State, ways: Mapping[tuple[str, ...], str], commands: Sequence[str]
) -> tuple[str, ...]:
    first = fact.subject[0]
    if fact.relation == "kind":
        return tuple(food for food in names.VARIETIES[first] if food in state.rooms)
    if fact.relation in ("reaches", "fails"):
        lock = state.holders[first] if fact.relation == "reaches" else first
        trials = (command for command in commands if command.startswith(f"unlock {lock} "))
        keys = (command.partition(" with ")[2] for command in trials)
        return tuple(key for key in keys if (key == state.keys[lock]) != (fact.relation == "fails"))
    if fact.relation == "way":
        return (ways[fact.subject],) if fact.subject in ways else ()
    known = {"room": state.rooms, "recipe": state.recipe}.get(fact.relation, state.holders)
    return (known[first],) if first in known else ()


def _choices_with(truth: Sequence[str], question: Question) -> list[str]:
    return [
        choice
        for choice in question.choices
        if all(has_name(choice, name) for name in truth or ["not seen"])
    ]


def read_state(engine: Interpreter) -> _State:
    world, _, nowhere = engine.attempt("print_state").text.partition("Nowhere:")
    state, room, holder = _State(), "", ""
    for line in world.splitlines():
        if line.removesuffix(":") in names.ROOMS:
            room = line.removesuffix(":")
        elif room and (listed := _LISTED.fullmatch(line)):
            indent, name, key = listed.groups()
            holder = name if len(indent) == 2 else holder
            state.holders[name] = room if holder == name else holder
            state.rooms[name], state.keys[name] = room, key
    for verb, done in names.PREPARATIONS.items():
        state.recipe |= dict.fromkeys(re.findall(rf"{done} (.+)", nowhere.split("Score:")[0]), verb)
    return state


def read_facts(house: GameSpec) -> list[tuple[str, ...]]:
    """What holds when play starts: each predicate, with the names of its arguments."""
    game = json.loads(built_game(house).path.with_suffix(".json").read_bytes())
    name_of = {entity: info["name"] for entity, info in game["infos"]}
    return [
        (fact["name"], *(name_of[entity["name"]] for entity in fact["arguments"]))
        for fact in game["world"]
    ]


def read_ways(house: GameSpec) -> dict[tuple[str, ...], str]:
    ways: dict[tuple[str, ...], str] = {}
    for predicate, *rooms in read_facts(house):
        if (way := predicate.removesuffix("_of")) in names.OPPOSITE:
            end, start = rooms
            ways |= {(start, end): way, (end, start): names.OPPOSITE[way]}
    return ways
