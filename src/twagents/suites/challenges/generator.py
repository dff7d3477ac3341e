"""Runs TextWorld's generators, which at some seeds fail, search for ever or make a lost cause."""

import random
from pathlib import Path
from typing import Any

import numpy as np
import textworld
from textworld.challenges import CHALLENGES

from twagents.game.compile import compile_game
from twagents.suites.goals import brief_goal
from twagents.suites.walkthroughs import winning_part

_ATTEMPTS = 30
# A search is cut off by its number of random draws. A time limit would give a slow machine
# other games than a fast one.
_MOST_DRAWS = 20_000


def generate(
    challenge: str, settings: dict[str, Any], seed: int, path: Path, replace_goal: bool
) -> tuple[str, ...]:
    """Writes the first winnable game of a series of seeds, and returns its walkthrough."""
    _, make, _ = CHALLENGES[f"tw-{challenge}"]
    seeds = random.Random(seed)
    cause = ""
    for _ in range(_ATTEMPTS):
        options = _RationedOptions()
        options.seeds = seeds.getrandbits(31)
        textworld.g_rng.set_seed(seeds.getrandbits(31))
        try:
            game = make(dict(settings), options)
        except OSError:
            raise
        except Exception as error:
            cause = repr(error)
            continue
        if replace_goal:
            game.objective = brief_goal(game)
        compile_game(game, path)
        if walkthrough := winning_part(path, game.walkthrough or ()):
            return walkthrough
        cause = "its walkthrough does not win"
    raise RuntimeError(f"no game in {_ATTEMPTS} seeds, so try other options; the last: {cause}")


class _RationedRandom(np.random.RandomState):
    draws = 0

    def _draw(self) -> None:
        self.draws += 1
        if self.draws > _MOST_DRAWS:
            raise RuntimeError("the generator's search does not end")

    def shuffle(self, *args: Any, **kwargs: Any) -> Any:
        self._draw()
        return super().shuffle(*args, **kwargs)

    def randint(self, *args: Any, **kwargs: Any) -> Any:
        self._draw()
        return super().randint(*args, **kwargs)


class _RationedOptions(textworld.GameOptions):
    @property
    def rngs(self) -> dict[str, np.random.RandomState]:
        return {name: _RationedRandom(seed) for name, seed in self.seeds.items()}
