"""A world's walkthroughs, played as an agent would see them."""

from collections.abc import Iterator
from dataclasses import dataclass

from twagents.game import Game, Turn
from twagents.suites.building import built_game
from twagents.suites.suite import BuiltGame, Finding, GameSpec


@dataclass(frozen=True)
class Playthrough:
    spec: GameSpec
    game: BuiltGame
    goal: str
    max_score: int
    turns: tuple[Turn, ...]
    """From the opening until the walkthrough or the game ends."""


def play(spec: GameSpec) -> Playthrough:
    built = built_game(spec)
    with Game(built.path) as game:
        turns = [game.start()]
        for command in built.secrets.walkthrough or ():
            if turns[-1].outcome:
                break
            turns.append(game.step(command))
        return Playthrough(spec, built, game.goal, game.max_score, tuple(turns))


def check_walkthrough(played: Playthrough, *, probe: bool) -> Iterator[Finding]:
    name, walkthrough = played.spec.name, played.game.secrets.walkthrough
    steps, last = len(played.turns) - 1, played.turns[-1]
    whose = f"the walkthrough of twin {played.spec.twin}" if probe else "the walkthrough"
    if not walkthrough:
        message = "it has no walkthrough, so nothing shows that it can be won"
        yield Finding(name, "failure" if probe else "warning", message)
    elif last.outcome != "won":
        ending = "loses" if last.outcome else "does not win"
        message = f'{whose} {ending}: step {steps}, "{last.command}", gets {last.observation!r}'
        yield Finding(name, "failure", message)
    elif probe and steps < len(walkthrough):
        yield Finding(name, "failure", f"{whose} wins at step {steps}, before its choice")
    elif probe and (last.score, played.max_score) != (1, 1):
        message = f"{whose} scores {last.score} of {played.max_score}, not 1 of 1"
        yield Finding(name, "failure", message)
