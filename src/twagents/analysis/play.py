"""Measures of one episode of free play. They are the same for a model and for the rule player."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from twagents.gametext.floor_plan import FloorPlan
from twagents.gametext.recipe import read_recipe
from twagents.gametext.wording import is_cooking, is_refusal, parts_of
from twagents.trace.events import ErrandEnd, Played, Recall
from twagents.trace.files import Trace

COLUMNS = {
    "rule_player": "bool",
    "progress": "float64",
    "walkthrough_steps": "Int64",
    "moves": "Int64",
    "rooms_reentered": "Int64",
    "failed_again": "Int64",
    "recipe_reread": "Int64",
    "unread": "float64",
}
_BREAK = re.compile(r"\n|(?<=[.!?]) +|\[step \d[\d, .]*\]|(-= .+? =-)")


@dataclass(frozen=True)
class Position:
    """Where a step left the player."""

    step: Played
    room: str | None
    came_from: str | None
    """The room that this step left, if it left one."""
    way: str | None
    """The direction that its command names."""


def measures(trace: Trace) -> dict[str, Any]:
    """None where a measure does not apply."""
    start = trace.start
    row = dict.fromkeys(COLUMNS) | {"rule_player": start.rule_player}
    is_game = start.mode == "free" and not trace.of(ErrandEnd)
    if not is_game or not start.scored or trace.end.status == "error":
        return row
    path = list(positions(trace))
    readings = sum(shows_recipe(position.step) for position in path)
    return row | {
        "progress": _progress(trace, path),
        "walkthrough_steps": len(start.walkthrough) if start.walkthrough else None,
        "moves": sum(position.came_from is not None for position in path),
        "rooms_reentered": _rooms_reentered(path),
        "failed_again": _failed_again(path),
        "recipe_reread": max(0, readings - 1) if is_cooking(start.goal) else None,
        "unread": unread_share(trace, trace.of(Recall)) if start.rule_player else None,
    }


def positions(trace: Trace) -> Iterator[Position]:
    room = None
    for step in trace.of(Played):
        said = next(iter(parts_of(step.text)), None)
        before, room = room, (said and said.room) or room
        moved = step.by != "game" and room != before
        yield Position(step, room, before if moved else None, said.went if said else None)


def floor_plan(path: Sequence[Position]) -> FloorPlan:
    plan = FloorPlan()
    for position in path:
        if position.came_from and position.way:
            plan.add_walk(position.came_from, position.way, position.room, position.step.number)
    return plan


def has_failed(step: Played) -> bool:
    return step.invalid or (step.by != "game" and is_refusal(step.observation))


def shows_recipe(step: Played) -> bool:
    return "Ingredients:" in step.observation and bool(
        read_recipe([step.observation.casefold()], ()).ingredients
    )


def unread_share(trace: Trace, recalls: Sequence[Recall]) -> float | None:
    """How much recalled text is not the game's own, which is all that the rule player reads."""
    steps = trace.of(Played)
    first = steps[0].number if steps else 0
    items = (item for recall in recalls for item in recall.items)
    # The text of a series' earlier games is in other traces.
    texts = Counter(item.text for item in items if not item.steps or item.steps[-1] >= first)
    printed = "\n".join(dict.fromkeys(step.text for step in steps)).casefold()
    unread = total = 0
    for text, times in texts.items():
        sentences = (part.strip() for part in _BREAK.split(text.casefold()) if part)
        unread += times * sum(len(part) for part in sentences if part not in printed)
        total += times * len(text)
    return unread / total if total else None


def _progress(trace: Trace, path: Sequence[Position]) -> float | None:
    end, walkthrough = trace.end, trace.start.walkthrough
    if end.status in ("won", "crashed"):
        return float(end.status == "won")
    if end.max_score > 1:
        best = max([0, end.score, *(position.step.score for position in path)])
        return min(1, best / end.max_score)
    if not walkthrough or not path:
        return None
    # The game's one point comes at the end, so the way there has to stand in for a score.
    ways = [said.went for command in walkthrough for said in parts_of(f"> {command}") if said.went]
    plan, room, followed = floor_plan(path), path[0].room, 0
    for way in ways:
        if not room or not (room := plan.leads_to[room].get(way)):
            break
        followed += 1
    return followed / (len(ways) + 1)


def _rooms_reentered(path: Sequence[Position]) -> int:
    seen, count = set(), 0
    for position in path:
        count += position.came_from is not None and position.room in seen
        seen.add(position.room)
    return count


def _failed_again(path: Sequence[Position]) -> int:
    """A second try that works, as after opening a door, is no fault."""
    failed = [
        (position.room, position.step.command.casefold(), position.step.observation)
        for position in path
        if position.step.command and has_failed(position.step)
    ]
    return len(failed) - len(set(failed))
