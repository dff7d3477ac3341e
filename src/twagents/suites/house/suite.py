"""The `house` suite: fresh histories from a seed, or the frozen ones of a tier."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from twagents.gametext.passages import with_wordings
from twagents.progress import tracked
from twagents.suites.frozen import FrozenFiles, LengthOptions, digest_of
from twagents.suites.history_cache import cached, is_cached
from twagents.suites.house.files import as_bytes, from_bytes
from twagents.suites.house.floor_plan import draw_floor_plan
from twagents.suites.house.generator import build_houses, generate
from twagents.suites.life import suite as lives
from twagents.suites.naming import drawn_spec
from twagents.suites.suite import GameSpec, HasHistories, History, Secrets, World

FROZEN_HISTORIES = FrozenFiles(Path(__file__).with_name("house-1"))
_MOST_TOKENS = 4_000_000


class HouseOptions(LengthOptions):
    version: Literal[1, 2] = Field(
        default=1, description="2 asks about the harder lives of `errands`, with no choices."
    )
    per_ability: int | None = Field(
        default=None,
        ge=1,
        description="Ask only this many questions of each ability in a history, drawn at random.",
    )

    @model_validator(mode="after")
    def _is_short_enough(self) -> Self:
        if self.version == 1 and self.tokens > _MOST_TOKENS:
            raise ValueError(f"version 1 goes up to {_MOST_TOKENS:,} tokens. Use version: 2")
        return self


class House(HasHistories):
    summary = "Long histories of a script's life in several houses, with nine kinds of question."
    options = HouseOptions

    def plan(self, options: HouseOptions, count: int | None, seed: int, base: Path) -> list[World]:
        if options.version == 2:
            specs = lives.FROZEN_LIVES.specs("house-2", _fresh_life, options, count, seed)
        else:
            specs = FROZEN_HISTORIES.specs("house-1", fresh_history, options, count, seed)
        each = options.per_ability
        return [(_asking_fewer(spec, each) if each else spec,) for spec in specs]

    def history(self, spec: GameSpec) -> History:
        if is_of_a_life(spec):
            life = lives.life_of(spec, with_statements=False)
            whole = History(tuple(life.steps), tuple(life.questions))
            return _thinned(whole, spec.options["per_ability"], spec.seed)
        history = _thinned(from_bytes(_content(spec)), spec.options["per_ability"], spec.seed)
        texts = {step.number: step.observation for step in history.steps}
        questions = tuple(with_wordings(question, texts) for question in history.questions)
        return replace(history, questions=questions)

    def digest(self, spec: GameSpec) -> str:
        if is_of_a_life(spec):
            return lives.Errands().digest(spec)
        return digest_of(as_bytes(self.history(spec)))

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        lives.prepare_lives(list(filter(is_of_a_life, specs)), progress)
        fresh = (spec for spec in specs if not (spec.content or is_of_a_life(spec)))
        if missing := [spec for spec in fresh if not is_cached(spec)]:
            build_houses(missing, progress)
            for spec in tracked(missing, "Playing histories", progress):
                _content(spec)

    def warm_up(self) -> None:
        from twagents.suites.cooking_rules import cooking_rules

        cooking_rules()

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        """Builds one house of a history. It has no quest, and only the script plays it."""
        from twagents.suites.house.compiler import compile_house

        compile_house(draw_floor_plan(spec.seed), spec.seed, path)
        return Secrets()


def is_of_a_life(spec: GameSpec) -> bool:
    return spec.options.get("version") == 2


def fresh_history(tokens: int, seed: int, index: int) -> GameSpec:
    return drawn_spec("house", HouseOptions(tokens=tokens), seed, index, "house")


def _fresh_life(tokens: int, seed: int, index: int) -> GameSpec:
    """It has the seed of `errands`, so that the two suites stand on the same lives."""
    spec = drawn_spec("house", HouseOptions(version=2, tokens=tokens), seed, index, "life")
    return replace(spec, seed=lives.fresh_life(tokens, seed, index).seed)


def _content(spec: GameSpec) -> bytes:
    def play() -> bytes:
        build_houses([spec], progress=False)
        return as_bytes(generate(spec))

    return FROZEN_HISTORIES.read(spec) if spec.content else cached(spec, play)


def _asking_fewer(spec: GameSpec, each: int) -> GameSpec:
    options = spec.options | {"per_ability": each}
    return replace(spec, name=f"{spec.name}-each{each}", options=options)


def _thinned(history: History, each: int | None, seed: int) -> History:
    drawn = random.Random(seed).sample(history.questions, len(history.questions))
    kept = {
        question.id
        for ability in {asked.ability for asked in drawn}
        for question in [asked for asked in drawn if asked.ability == ability][:each]
    }
    questions = tuple(question for question in history.questions if question.id in kept)
    return replace(history, questions=questions)
