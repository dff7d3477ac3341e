"""The frozen histories of `house-1`, which `benchmarks/freeze_house.py` wrote once and for all."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from twagents.errors import InputError, unknown


class Tier(NamedTuple):
    tokens: int
    histories: int


_NAME = "house-1"
TIERS = {"small": Tier(32_000, 16), "medium": Tier(128_000, 8), "large": Tier(1_000_000, 4)}
FOLDER = Path(__file__).with_name(_NAME)
MANIFEST = FOLDER / "manifest.json"


class Manifest(BaseModel):
    seed: int
    """Each tier is what `house` draws with this seed, at the tier's length."""
    digests: dict[str, list[str]]
    """Of each history of each tier."""


@cache
def manifest() -> Manifest:
    try:
        return Manifest.model_validate_json(MANIFEST.read_bytes())
    except (OSError, ValueError):
        raise InputError(f"{MANIFEST}: missing or damaged. Install twagents again.") from None


def content_hash(tier: str) -> str:
    """Names the steps, questions, answers and evidence of all the tier's histories."""
    if tier not in TIERS:
        raise InputError(unknown("tier", tier, TIERS))
    return hashlib.sha256("".join(manifest().digests[tier]).encode()).hexdigest()


def history_name(tier: str, index: int) -> str:
    return f"{_NAME}-{tier}-{index:03}"
