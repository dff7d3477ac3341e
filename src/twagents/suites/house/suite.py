"""The `house` suite: fresh histories from a seed, or the frozen ones of a tier."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from rich.console import Console

from twagents.errors import InputError
from twagents.gametext.passages import with_wordings
from twagents.progress import progress_bar
from twagents.suites.house.benchmark import FOLDER, TIERS, history_name, manifest
from twagents.suites.house.files import read_history, write_history
from twagents.suites.house.floor_plan import draw_floor_plan
from twagents.suites.naming import world_name, world_seed
from twagents.suites.suite import GameSpec, History, Secrets
from twagents.writing import cache_folder

_USUAL_TOKENS = 32_000


class HouseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    tokens: int = Field(
        default=_USUAL_TOKENS, ge=2_000, le=4_000_000, description="The length of a history."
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
        return self


class House:
    summary = "Long histories of a script's life in several houses, with nine kinds of question."
    options = HouseOptions
    is_probe = False
    version = 1

    def plan(
        self, options: BaseModel, count: int | None, seed: int, base: Path
    ) -> list[tuple[GameSpec, ...]]:
        """With no `count`: one history, or all of the tier."""
        assert isinstance(options, HouseOptions)
        if options.tier:
            specs = _frozen(options.tier, count)
        else:
            specs = [_fresh(options.tokens, seed, index) for index in range(count or 1)]
        if each := options.per_ability:
            specs = [
                replace(
                    it, name=f"{it.name}-each{each}", options=it.options | {"per_ability": each}
                )
                for it in specs
            ]
        return [(spec,) for spec in specs]

    def history(self, spec: GameSpec) -> History:
        if spec.content:
            path = FOLDER / f"{spec.world}.json.xz"
            if not (history := read_history(path, spec.content)):
                raise InputError(f"{path}: missing or damaged. Install twagents again.")
        else:
            history = read_history(self._cached(spec)) or self._make([spec], progress=False)
        history = _thinned(history, spec.options["per_ability"], spec.seed)
        texts = {step.number: step.observation for step in history.steps}
        questions = tuple(with_wordings(question, texts) for question in history.questions)
        return replace(history, questions=questions)

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        if missing := [it for it in specs if not it.content and not self._cached(it).exists()]:
            self._make(missing, progress=progress)

    def warm_up(self) -> None:
        from twagents.suites.house.compiler import cooking_rules

        cooking_rules()

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        """Builds one house of a history. It has no quest, and only the script plays it."""
        from twagents.suites.house.compiler import compile_house

        compile_house(draw_floor_plan(spec.seed), spec.seed, path)
        return Secrets()

    def _make(self, specs: Sequence[GameSpec], *, progress: bool) -> History:
        """Returns the last of them. Most of the time goes to compiling, which workers share."""
        from twagents.suites.building import build_games
        from twagents.suites.house.generator import generate, house_games

        build_games([it for spec in specs for it in house_games(spec).values()], progress=progress)
        with progress_bar(Console(stderr=True), disable=not progress) as bar:
            for spec in bar.track(specs, description="Playing histories"):
                write_history(self._cached(spec), history := generate(spec))
        return history

    def _cached(self, spec: GameSpec) -> Path:
        """Named as a built game is, so that a change of the generator serves none stale."""
        from twagents.suites.building import game_folder

        return cache_folder("histories") / f"{game_folder(spec).name}.json.xz"


def _fresh(tokens: int, seed: int, index: int) -> GameSpec:
    options = HouseOptions(tokens=tokens)
    name = world_name("house", options, seed, index)
    own_seed = world_seed("house", options, seed, index)
    return GameSpec(
        "house", name, options.model_dump(mode="json"), own_seed, world=name, built_by=("house",)
    )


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


def _thinned(history: History, each: int | None, seed: int) -> History:
    drawn = random.Random(seed).sample(history.questions, len(history.questions))
    kept = {
        question.id
        for ability in {it.ability for it in drawn}
        for question in [it for it in drawn if it.ability == ability][:each]
    }
    return replace(history, questions=tuple(it for it in history.questions if it.id in kept))
