"""Objectives that say what to fetch. TextWorld's own spell out every step of the way."""

from collections.abc import Iterable
from typing import Any


def brief_goal(game: Any) -> str | None:
    """For a `textworld.Game` that is won by picking up one thing; None for any other."""
    wins = [event for quest in game.quests for event in quest.win_events]
    wanted = _taken(game, wins)
    if len(wins) != 1 or len(wanted) != 1:
        return None
    fatal = _taken(game, (event for quest in game.quests for event in quest.fail_events))
    warnings = (f" If you take the {name}, you lose." for name in fatal)
    return f"Find the {wanted[0]} and take it.{''.join(warnings)}"


def _taken(game: Any, events: Iterable[Any]) -> list[str]:
    """An event that ends in unlocking also has a key in hand, but is not about taking it."""
    return sorted(
        game.infos[fact.arguments[0].name].name
        for event in events
        for fact in (event.actions[-1].added if event.actions else event.condition.preconditions)
        if fact.name == "in" and fact.arguments[1].type == "I"
    )
