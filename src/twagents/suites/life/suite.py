"""The suite `errands`, and the lives that it shares with version 2 of `house`."""

import lzma
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from twagents.progress import tracked
from twagents.suites.building import build_games, game_folder
from twagents.suites.life.houses.compiler import compile_house
from twagents.suites.life.houses.plan import HousePlan
from twagents.suites.naming import drawn_spec, world_seed
from twagents.suites.suite import GameSpec, HasHistories, History, Options, Secrets, World
from twagents.writing import cache_folder, write_whole

if TYPE_CHECKING:
    from twagents.suites.life.generator import Life

MOST_TOKENS = 10_000_000


class LifeOptions(Options):
    tokens: int = Field(
        default=32_000, ge=2_000, le=MOST_TOKENS, description="The length of a life."
    )


@dataclass(frozen=True, kw_only=True)
class ErrandsHistory(History):
    """Its steps and questions are those of a player whose every choice is right."""

    life: "Life"


class Errands(HasHistories):
    summary = "A long life in several houses, with errands that need what it showed long ago."
    options = LifeOptions

    def plan(self, options: LifeOptions, count: int | None, seed: int, base: Path) -> list[World]:
        return [
            (drawn_spec("errands", options, seed, index, "life"),) for index in range(count or 1)
        ]

    def history(self, spec: GameSpec) -> History:
        life = life_of(spec)
        return ErrandsHistory(tuple(life.steps), tuple(life.choices), life=life)

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        build_houses(specs, progress)
        prepare_lives(specs, progress)

    def warm_up(self) -> None:
        from twagents.suites.cooking_rules import cooking_rules

        cooking_rules()

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        """Builds one house of a life. It has no quest."""
        compile_house(HousePlan.model_validate(spec.options), path)
        return Secrets()


def life_seed(tokens: int, seed: int, index: int) -> int:
    """The same for `errands` and `house`, so that the two stand on the same lives."""
    return world_seed("errands", LifeOptions(tokens=tokens), seed, index)


def build_houses(specs: Sequence[GameSpec], progress: bool) -> None:
    from twagents.suites.life.generator import houses_of

    plans = (plan for spec in specs for plan in houses_of(spec.options["tokens"], spec.seed))
    build_games([plan.game for plan in plans], progress=progress)


def prepare_lives(specs: Sequence[GameSpec], progress: bool) -> None:
    if missing := [spec for spec in specs if not _cache_file(spec).exists()]:
        build_houses(missing, progress)
        for spec in tracked(missing, "Playing lives", progress):
            life_of(spec)


def life_of(spec: GameSpec) -> "Life":
    """From the cache. A life that is missing or damaged there is played again."""
    from twagents.suites.life.generator import Life, generate

    file = _cache_file(spec)
    try:
        return Life.model_validate_json(lzma.decompress(file.read_bytes()))
    except (FileNotFoundError, lzma.LZMAError, ValueError):
        build_houses([spec], progress=False)
        life = generate(spec.options["tokens"], spec.seed)
        write_whole(
            file, lzma.compress(life.model_dump_json(exclude_defaults=True).encode(), preset=1)
        )
        return life


def _cache_file(spec: GameSpec) -> Path:
    """Named as a built game is, so that a change of the generator serves none stale."""
    options = {"tokens": spec.options["tokens"]}
    life = GameSpec("errands", "life", options, spec.seed, "life", built_by=("life",))
    return cache_folder("histories") / f"{game_folder(life).name}.json.xz"
