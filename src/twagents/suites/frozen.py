"""The tiers of a benchmark, and their files in the package, which `benchmarks/freeze.py` wrote."""

import hashlib
import lzma
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import BaseModel, Field, model_validator

from twagents.errors import InputError
from twagents.suites.suite import GameSpec, Options
from twagents.writing import write_whole

USUAL_TOKENS, MOST_TOKENS = 32_000, 10_000_000


class Tier(NamedTuple):
    tokens: int
    histories: int


TIERS = {"small": Tier(32_000, 16), "medium": Tier(128_000, 8), "large": Tier(1_000_000, 4)}


class LengthOptions(Options):
    tokens: int = Field(
        default=USUAL_TOKENS, ge=2_000, le=MOST_TOKENS, description="The length of a history."
    )
    tier: Literal["small", "medium", "large"] | None = Field(
        default=None, description="The frozen histories of this tier, in place of fresh ones."
    )

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if self.tier and self.tokens not in (TIERS[self.tier].tokens, USUAL_TOKENS):
            raise ValueError("a tier has a length of its own. Remove tokens or tier")
        return self


class Manifest(BaseModel):
    seed: int
    """Each tier was drawn with this seed, at the tier's length."""
    digests: dict[str, list[str]]
    """Of each history of each tier."""


def digest_of(content: bytes) -> str:
    """Of a history before it is compressed, so that it does not depend on the compressor."""
    return hashlib.sha256(content).hexdigest()


Draw = Callable[[int, int, int], GameSpec]
"""Gives a fresh history from its tokens, the experiment's seed and its index."""


@dataclass
class FrozenFiles:
    folder: Path

    def specs(
        self, title: str, draw: Draw, options: LengthOptions, count: int | None, seed: int
    ) -> list[GameSpec]:
        """Those of the tier, named after `title`, or else fresh ones. One, or all of a tier."""
        if not (tier := options.tier):
            return [draw(options.tokens, seed, index) for index in range(count or 1)]
        tokens, most = TIERS[tier]
        if count and count > most:
            raise InputError(f"count: the tier {tier} has {most} histories, not {count}.")
        specs = []
        for index, digest in enumerate(self._manifest.digests[tier][:count]):
            spec, name = draw(tokens, self._manifest.seed, index), f"{title}-{tier}-{index:03}"
            values = spec.options | {"tier": tier}
            specs.append(replace(spec, name=name, world=name, options=values, content=digest))
        return specs

    def read(self, spec: GameSpec) -> bytes:
        path = self._path(spec.options["tier"], int(spec.world.rpartition("-")[2]))
        try:
            content = lzma.decompress(path.read_bytes())
        except (OSError, lzma.LZMAError):
            raise _damaged(path) from None
        if digest_of(content) != spec.content:
            raise _damaged(path)
        return content

    def write(self, seed: int, contents_of: Callable[[Tier], Iterable[bytes]]) -> None:
        digests: dict[str, list[str]] = {name: [] for name in TIERS}
        for name, tier in TIERS.items():
            for index, content in enumerate(contents_of(tier)):
                write_whole(self._path(name, index), lzma.compress(content))
                digests[name].append(digest_of(content))
        manifest = Manifest(seed=seed, digests=digests).model_dump_json(indent=1)
        write_whole(self.folder / "manifest.json", manifest.encode() + b"\n")

    @cached_property
    def _manifest(self) -> Manifest:
        try:
            return Manifest.model_validate_json((self.folder / "manifest.json").read_bytes())
        except (OSError, ValueError):
            raise _damaged(self.folder / "manifest.json") from None

    def _path(self, tier: str, index: int) -> Path:
        return self.folder / f"{self.folder.name}-{tier}-{index:03}.json.xz"


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: missing or damaged. Install twagents again.")
