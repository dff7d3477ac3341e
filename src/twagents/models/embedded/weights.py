"""Finds, downloads or converts the GGUF file that a `local:` name stands for."""

import json
import re
from pathlib import Path

from filelock import FileLock

from twagents.errors import InputError
from twagents.models.hub import hub_file, hub_listing
from twagents.models.settings import EMBEDDED_CONTEXT
from twagents.writing import cache_folder

_REPO = re.compile(r"([\w.-]+/[\w.-]+)(?::(.+))?")
_SHARD = re.compile(r"-\d{5}-of-\d{5}")
_WEIGHTS = re.compile(rf"model({_SHARD.pattern})?\.safetensors")
_PREFERRED = ("q4_k_m", "q4_0", "q8_0")


def find_weights(name: str, context: int = EMBEDDED_CONTEXT) -> Path:
    """`name` is a `.gguf` file, a hub repository, or `repository:part of a file name`."""
    match = _REPO.fullmatch(name)
    if not match or (name.lower().endswith(".gguf") and not match[2]):
        return _checked(Path(name).expanduser())
    context = max(context, EMBEDDED_CONTEXT)
    suffix = f".{context}" if context > EMBEDDED_CONTEXT else ""
    target = cache_folder("models") / (re.sub(r"[^\w.-]", "--", name) + f"{suffix}.v1.gguf")
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            _fetch(match[1], match[2], target, context)
    # llama.cpp finds further shards by the first one's name, so follow our link, and no other.
    return target.readlink() if target.is_symlink() else target


def is_converted(weights: Path) -> bool:
    return weights.parent == cache_folder("models")


def _checked(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path}: no such model. Give a .gguf file, or a hub repository.")
    with path.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise InputError(f"{path}: not a GGUF model file.")
    return path


def _fetch(repo: str, wanted: str | None, target: Path, context: int) -> None:
    listing = hub_listing(repo)
    if files := [name for name in listing if name.endswith(".gguf") and "mmproj" not in name]:
        first, *_ = [hub_file(repo, name) for name in choose_files(repo, files, wanted)]
        target.unlink(missing_ok=True)
        target.symlink_to(first)
        return

    from twagents.models.embedded.convert import can_convert, convert

    config = json.loads(hub_file(repo, "config.json").read_bytes())
    if not can_convert(config):
        raise InputError(
            f"{repo} holds no .gguf file, and twagents converts SmolLM2 and SmolLM3 only. "
            "Name a GGUF repository of this model, or a .gguf file."
        )
    if EMBEDDED_CONTEXT < context <= config["max_position_embeddings"]:
        target.unlink(missing_ok=True)
        target.symlink_to(find_weights(repo))
        return
    partial = target.with_suffix(".part")
    shards = [hub_file(repo, name) for name in listing if _WEIGHTS.fullmatch(name)]
    convert(config, hub_file(repo, "tokenizer.json"), shards, partial, context)
    partial.replace(target)


def choose_files(repo: str, files: list[str], wanted: str | None) -> list[str]:
    """The shards of the one quantisation that is wanted, or else of a usual one."""
    for part in (wanted.lower(),) if wanted else (*_PREFERRED, ""):
        matches = [name for name in files if part in name.lower()]
        if len({_SHARD.sub("", name) for name in matches}) == 1:
            return matches
    raise InputError(f"choose one file, as in local:{repo}:{files[0]}. It has: {', '.join(files)}.")
