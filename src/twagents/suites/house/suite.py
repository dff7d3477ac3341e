"""The `house` suite: fresh histories from a seed, or the frozen ones of a tier."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from twagents.errors import InputError
from twagents.gametext.passages import with_wordings
from twagents.progress import tracked
from twagents.suites.building import game_folder
from twagents.suites.house.benchmark import FOLDER, TIERS, history_name, manifest
from twagents.suites.house.files import read_history, write_history
from twagents.suites.house.floor_plan import draw_floor_plan
from twagents.suites.house.generator import build_houses, generate
from twagents.suites.life import suite as lives
from twagents.suites.naming import drawn_spec
from twagents.suites.suite import GameSpec, HasHistories, History, Options, Secrets, World
from twagents.writing import cache_folder

_USUAL_TOKENS, _MOST_TOKENS = 32_000, 4_000_000


class HouseOptions(Options):
    version: Literal[1, 2] = Field(
        default=1, description="2 asks about the harder lives of `errands`, with no choices."
    )
    tokens: int = Field(
        default=_USUAL_TOKENS,
        ge=2_000,
        le=lives.MOST_TOKENS,
        description="The length of a history.",
    )
    tier: Literal["small", "medium", "large"] | None = Field(
        default=None,
        description="The frozen histories of this tier of house-1, in place of fresh ones.",
    )
    per_ability: int | None = Field(
        default=None,
        ge=1,
        description="Ask only this many questions of each ability in a history, drawn at random.",
    )

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if self.tier and self.tokens not in (TIERS[self.tier].tokens, _USUAL_TOKENS):
            raise ValueError("a tier has a length of its own. Remove tokens or tier")
        if self.version == 1 and self.tokens > _MOST_TOKENS:
            raise ValueError(f"version 1 goes up to {_MOST_TOKENS:,} tokens. Use version: 2")
        if self.version == 2 and self.tier:
            raise ValueError("only version 1 has frozen tiers. Remove tier, and give tokens")
        return self


class House(HasHistories):
    summary = "Long histories of a script's life in several houses, with nine kinds of question."
    options = HouseOptions

    def plan(self, options: HouseOptions, count: int | None, seed: int, base: Path) -> list[World]:
        """With no `count`: one history, or all of the tier."""
        if options.version == 2:
            specs = [_of_a_life(options.tokens, seed, index) for index in range(count or 1)]
        elif options.tier:
            specs = _frozen(options.tier, count)
        else:
            specs = [_fresh(options.tokens, seed, index) for index in range(count or 1)]
        each = options.per_ability
        return [(_asking_fewer(spec, each) if each else spec,) for spec in specs]

    def history(self, spec: GameSpec) -> History:
        if is_of_a_life(spec):
            life = lives.life_of(spec)
            whole = History(tuple(life.steps), tuple(life.questions))
            return _thinned(whole, spec.options["per_ability"], spec.seed)
        if spec.content:
            path = FOLDER / f"{spec.world}.json.xz"
            if not (history := read_history(path, spec.content)):
                raise InputError(f"{path}: missing or damaged. Install twagents again.")
        elif not (history := read_history(_cache_file(spec))):
            build_houses([spec], progress=False)
            write_history(_cache_file(spec), history := generate(spec))
        history = _thinned(history, spec.options["per_ability"], spec.seed)
        texts = {step.number: step.observation for step in history.steps}
        questions = tuple(with_wordings(question, texts) for question in history.questions)
        return replace(history, questions=questions)

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        lives.prepare_lives(list(filter(is_of_a_life, specs)), progress)
        fresh = (spec for spec in specs if not (spec.content or is_of_a_life(spec)))
        if missing := [spec for spec in fresh if not _cache_file(spec).exists()]:
            build_houses(missing, progress)
            for spec in tracked(missing, "Playing histories", progress):
                write_history(_cache_file(spec), generate(spec))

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


def _of_a_life(tokens: int, seed: int, index: int) -> GameSpec:
    spec = drawn_spec("house", HouseOptions(version=2, tokens=tokens), seed, index, "life")
    return replace(spec, seed=lives.life_seed(tokens, seed, index))


def _cache_file(spec: GameSpec) -> Path:
    """Named as a built game is, so that a change of the generator serves none stale."""
    return cache_folder("histories") / f"{game_folder(spec).name}.json.xz"


def _fresh(tokens: int, seed: int, index: int) -> GameSpec:
    return drawn_spec("house", HouseOptions(tokens=tokens), seed, index, "house")


def _frozen(tier: str, count: int | None) -> list[GameSpec]:
    tokens, most = TIERS[tier]
    if count and count > most:
        raise InputError(f"count: the tier {tier} has {most} histories, not {count}.")
    specs = []
    for index, digest in enumerate(manifest().digests[tier][:count]):
        spec, name = _fresh(tokens, manifest().seed, index), history_name(tier, index)
        values = spec.options | {"tier": tier}
        specs.append(replace(spec, name=name, world=name, options=values, content=digest))
    return specs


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
