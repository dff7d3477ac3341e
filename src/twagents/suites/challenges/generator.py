"""Runs TextWorld's generators, which at some seeds fail, search for ever or make a lost cause."""

import inspect
import math
import random
from functools import cache
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import textworld
from textworld.challenges import CHALLENGES
from textworld.generator.chaining import _Chainer
from textworld.generator.data import KnowledgeBase
from textworld.generator.text_grammar import Grammar
from textworld.logic import GameLogic, State

from twagents.game.compile import brief_goal, compile_game, winning_part
from twagents.game.logic import FactIndex, Rule

_ATTEMPTS = 30
# A search is cut off by its number of nodes. A time limit would give a slow machine
# other games than a fast one.
_MOST_NODES = {"map": 10_000, "quest": 100}


def generate(
    challenge: str, settings: dict[str, Any], seed: int, path: Path, replace_goal: bool
) -> tuple[str, ...]:
    """Writes the first winnable game of a series of seeds, and returns its walkthrough."""
    seeds = random.Random(seed)
    cause = ""
    for _ in range(_ATTEMPTS):
        try:
            game, commands = _make(challenge, settings, seeds.getrandbits(31))
        except OSError:
            raise
        except Exception as error:
            cause = repr(error)
            continue
        if replace_goal:
            game.objective = brief_goal(game)
        compile_game(game, path)
        if walkthrough := winning_part(path, commands):
            return walkthrough
        cause = "its walkthrough does not win"
    raise RuntimeError(f"no game in {_ATTEMPTS} seeds, so try other options; the last: {cause}")


def load_grammar(challenge: str) -> None:
    """Parsing takes seconds, and TextWorld keeps the result for the life of the process."""
    _, make, _ = CHALLENGES[f"tw-{challenge}"]
    folder = Path(inspect.getfile(make)).with_name("textworld_data") / "text_grammars"
    knowledge = KnowledgeBase(KnowledgeBase.default().logic, str(folder))
    Grammar(rng=np.random.RandomState(0), kb=knowledge)


def _make(challenge: str, settings: dict[str, Any], seed: int) -> tuple[textworld.Game, list[str]]:
    _, make, _ = CHALLENGES[f"tw-{challenge}"]
    options = _RationedOptions()
    options.seeds = seed
    textworld.g_rng.set_seed(seed)
    with (
        # This method compiles and plays a draft of the game, which doubles the time of a build.
        patch.object(textworld.GameMaker, "set_walkthrough") as recorder,
        # This one takes a second a state in a large maze, and so minutes for a quest.
        patch.object(_Chainer, "check_state", _is_consistent),
    ):
        game = make(dict(settings), options)
    if recorder.called:
        game.metadata["walkthrough"] = [str(command) for command in recorder.call_args.args[0]]
    return game, game.walkthrough or []


def _is_consistent(chainer: _Chainer, state: State) -> bool:
    facts = [(fact.name, *(entity.name for entity in fact.arguments)) for fact in state.facts]
    index = FactIndex(facts, {entity.name: entity.type for entity in state.variables})
    return not any(index.matches(rule) for rule in _constraints(chainer.options.logic))


@cache
def _constraints(logic: GameLogic) -> list[Rule]:
    rules = (Rule.of(constraint, logic) for constraint in logic.constraints.values())
    return [rule for rule in rules if ("fail",) in rule.after]


class _RationedRandom(np.random.RandomState):
    """Both of TextWorld's searches, for a map and for a quest, shuffle once a node."""

    def __init__(self, seed: int, shuffles: float) -> None:
        super().__init__(seed)
        self._left = shuffles

    def shuffle(self, *args: Any, **kwargs: Any) -> Any:
        self._left -= 1
        if self._left < 0:
            raise RuntimeError("the generator's search takes too long")
        return super().shuffle(*args, **kwargs)


class _RationedOptions(textworld.GameOptions):
    @property
    def rngs(self) -> dict[str, np.random.RandomState]:
        return {
            name: _RationedRandom(seed, _MOST_NODES.get(name, math.inf))
            for name, seed in self.seeds.items()
        }
