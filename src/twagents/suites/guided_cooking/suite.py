"""Guided cooking: `{suite: cooking, mode: guided}`."""

import random
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from twagents.errors import InputError
from twagents.game.interpreter import Interpreter, read_output
from twagents.protocols import Step
from twagents.suites.guided_cooking.decisions import Decision, find_decisions
from twagents.suites.guided_cooking.quest import GOAL, QuestOptions, draw_quest
from twagents.suites.guided_cooking.questions import as_question
from twagents.suites.guided_cooking.script import play
from twagents.suites.house.script import Act
from twagents.suites.naming import world_name, world_seed
from twagents.suites.suite import GameSpec, History, Secrets

GUIDED_COOKING = "guided cooking"
_BUILT_BY = ("guided_cooking", "house", "challenges")


class GuidedCooking:
    summary = (
        "{suite: cooking, mode: guided}. A script plays the quest, and the agent decides wherever "
        "that takes memory."
    )
    options = QuestOptions
    is_probe = False
    version = 2

    def plan(
        self, options: BaseModel, count: int, seed: int, base: Path
    ) -> list[tuple[GameSpec, ...]]:
        values = options.model_dump(mode="json")
        worlds: list[tuple[GameSpec, ...]] = []
        for index in range(count):
            name = world_name("cooking-guided", options, seed, index)
            own_seed = world_seed(GUIDED_COOKING, options, seed, index)
            spec = GameSpec(GUIDED_COOKING, name, values, own_seed, world=name, built_by=_BUILT_BY)
            if not self.outline(spec)[1]:
                raise InputError(
                    f"{name}: the quest is too short for any decision to need memory. "
                    "Raise rooms, recipe or take, or add cut and cook."
                )
            worlds.append((spec,))
        return worlds

    def outline(self, spec: GameSpec) -> tuple[list[Act], list[Decision]]:
        """The script's steps, without their text, and the decisions. Builds nothing."""
        quest, rng = (
            draw_quest(QuestOptions(**spec.options), spec.seed),
            random.Random(f"script {spec.seed}"),
        )
        acts = play(quest, rng)
        return acts, find_decisions(quest, acts, rng)

    def history(self, spec: GameSpec) -> History:
        from twagents.suites.building import built_game

        acts, decisions = self.outline(spec)
        engine = Interpreter(built_game(spec).path)
        replies = [engine.restart(), *(engine.send(act.command) for act in acts[1:])]
        steps = tuple(
            Step(act.number, act.command or None, read_output(reply).text, watched=True)
            for act, reply in zip(acts, replies, strict=True)
        )
        questions = (as_question(number, it, steps) for number, it in enumerate(decisions, 1))
        return History(steps, tuple(questions), GOAL)

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        from twagents.suites.building import build_games

        build_games(specs, progress=progress)

    def warm_up(self) -> None:
        from twagents.suites.house.compiler import cooking_rules

        cooking_rules()

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        from twagents.suites.guided_cooking.compiler import compile_quest

        compile_quest(draw_quest(QuestOptions(**spec.options), spec.seed), spec.seed, path)
        return Secrets(walkthrough=tuple(act.command for act in self.outline(spec)[0][1:]))
