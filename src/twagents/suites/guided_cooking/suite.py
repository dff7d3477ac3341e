"""Guided cooking: `{suite: cooking, mode: guided}`."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from twagents.errors import InputError
from twagents.game.interpreter import Interpreter
from twagents.protocols import Step
from twagents.suites.building import build_games, built_game
from twagents.suites.guided_cooking.decisions import Decision, find_decisions
from twagents.suites.guided_cooking.quest import GOAL, QuestOptions, draw_quest
from twagents.suites.guided_cooking.questions import as_question
from twagents.suites.guided_cooking.script import play
from twagents.suites.house.script import Act
from twagents.suites.naming import drawn_spec, world_name
from twagents.suites.suite import GameSpec, HasHistories, History, Options, Secrets, World

GUIDED_COOKING = "guided cooking"


class GuidedCooking(HasHistories):
    summary = (
        "{suite: cooking, mode: guided}. A script plays the quest, and the agent decides wherever "
        "that takes memory."
    )
    options = QuestOptions
    version = 2

    def plan(self, options: Options, count: int | None, seed: int, base: Path) -> list[World]:
        worlds: list[World] = []
        for index in range(count or 1):
            name = world_name("cooking-guided", options, seed, index)
            spec = drawn_spec(GUIDED_COOKING, options, seed, index, "guided_cooking")
            spec = replace(spec, name=name, world=name)
            if not self.outline(spec)[1]:
                raise InputError(
                    f"{name}: the quest is too short for any decision to need memory. "
                    "Raise rooms, recipe or take, or add cut and cook."
                )
            worlds.append((spec,))
        return worlds

    def outline(self, spec: GameSpec) -> tuple[list[Act], list[Decision]]:
        """The script's steps, without their text, and the decisions. Builds nothing."""
        quest = draw_quest(QuestOptions(**spec.options), spec.seed)
        rng = random.Random(f"script {spec.seed}")
        acts = play(quest, rng)
        return acts, find_decisions(quest, acts, rng)

    def history(self, spec: GameSpec) -> History:
        acts, decisions = self.outline(spec)
        engine = Interpreter(built_game(spec).path)
        replies = [engine.restart(), *(engine.send(act.command) for act in acts[1:])]
        steps = tuple(
            Step(act.number, act.command or None, reply.text, watched=True)
            for act, reply in zip(acts, replies, strict=True)
        )
        numbered = enumerate(decisions, 1)
        questions = (as_question(number, decision, steps) for number, decision in numbered)
        return History(steps, tuple(questions), GOAL)

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        build_games(specs, progress=progress)

    def warm_up(self) -> None:
        from twagents.suites.cooking_rules import cooking_rules

        cooking_rules()

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        from twagents.suites.guided_cooking.compiler import compile_quest

        compile_quest(draw_quest(QuestOptions(**spec.options), spec.seed), spec.seed, path)
        return Secrets(walkthrough=tuple(act.command for act in self.outline(spec)[0][1:]))
