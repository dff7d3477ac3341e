"""Plays a history in the engine, and sets its questions."""

import random
from collections.abc import Sequence

from twagents.game.interpreter import Interpreter
from twagents.gametext import names
from twagents.suites.building import build_games, built_game
from twagents.suites.house.files import as_steps
from twagents.suites.house.floor_plan import draw_floor_plan
from twagents.suites.house.questions import draw_questions
from twagents.suites.house.script import live
from twagents.suites.suite import GameSpec, History


def house_games(spec: GameSpec) -> dict[str, GameSpec]:
    """The game of each house of a history, by the house's name. No two histories share one."""
    rng = random.Random(spec.seed)
    # A house costs seconds to compile, so a longer history also stays longer in each.
    count = max(2, round(4 * _scale(spec) ** 0.6))
    seeds = {name: rng.getrandbits(31) for name in rng.sample(names.HOUSES, count)}
    return {
        name: GameSpec(
            spec.suite, f"house-{seed}", {}, seed, world=f"house-{seed}", built_by=spec.built_by
        )
        for name, seed in seeds.items()
    }


def build_houses(specs: Sequence[GameSpec], progress: bool) -> None:
    """Most of a history's time goes to compiling its houses, which workers share."""
    build_games([game for spec in specs for game in house_games(spec).values()], progress=progress)


def start_house(house: GameSpec) -> Interpreter:
    """The script's commands need none of the guards that make a `Game` slower."""
    engine = Interpreter(built_game(house).path)
    engine.restart()
    return engine


def generate(spec: GameSpec) -> History:
    specs = house_games(spec)
    plans = {name: draw_floor_plan(house.seed) for name, house in specs.items()}
    engines = {name: start_house(house) for name, house in specs.items()}

    acts = live(plans, engines, spec.options["tokens"], spec.seed + 1)
    return History(
        tuple(as_steps(act.text for act in acts)),
        draw_questions(plans, acts, round(9 * _scale(spec) ** 0.45), spec.seed + 2),
    )


def _scale(spec: GameSpec) -> float:
    return spec.options["tokens"] / 32_000
