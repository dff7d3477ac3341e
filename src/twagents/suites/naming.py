"""A world's name and seed, both derived from its settings."""

import hashlib
import json
import re
from typing import Any

from pydantic import BaseModel

from twagents.suites.suite import GameSpec

_READABLE = 44
_PLAIN = re.compile(r"[a-z0-9_.]+")


def drawn_spec(suite: str, options: BaseModel, seed: int, index: int, folder: str) -> GameSpec:
    """The game of a generated world. `folder` has its generator."""
    name = world_name(suite, options, seed, index)
    own_seed = world_seed(suite, options, seed, index)
    values = options.model_dump(mode="json")
    return GameSpec(suite, name, values, own_seed, world=name, built_by=(folder,))


def world_seed(suite: str, options: BaseModel, seed: int, index: int) -> int:
    """Unrelated for any two settings, so that no two worlds of a study share their layout."""
    # 31 bits leave room below numpy's limit for a generator that adds to its seed.
    return int(_digest([suite, _chosen(options), seed, index])[:8], 16) >> 1


def world_name(suite: str, options: BaseModel, seed: int, index: int) -> str:
    """Such as `recall-distance4-s0-007`. Safe as a file name, also where case is ignored."""
    chosen = _chosen(options)
    words = [_word(name, value) for name, value in chosen.items()]
    label = "-".join(words)
    if len(label) > _READABLE or not all(_PLAIN.fullmatch(word) for word in words):
        readable = re.sub(r"[^a-z0-9_.-]+", "_", label.lower())[: _READABLE - 11]
        label = f"{readable}-{_digest(chosen)[:10]}"
    return "-".join(part for part in (suite, label, f"s{seed}", f"{index:03}") if part)


def _chosen(options: BaseModel) -> dict[str, Any]:
    """Defaults are left out, so that a new option changes no existing game."""
    return dict(sorted(options.model_dump(mode="json", exclude_defaults=True).items()))


def _word(name: str, value: Any) -> str:
    if isinstance(value, bool):
        return name if value else f"no_{name}"
    return f"{name}_{value}" if isinstance(value, str) else f"{name}{value}"


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
