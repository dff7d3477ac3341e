"""How a `local:` embedder is meant to be used. Any other way gives vectors too, only worse ones."""

import json
import re
from dataclasses import dataclass
from typing import Any

from twagents.errors import InputError
from twagents.models.hub import hub_text
from twagents.models.settings import EmbedderSettings

_POOLINGS = {"mean_tokens": "MEAN", "cls_token": "CLS", "lasttoken": "LAST_TOKEN"}
_POOLINGS |= {"mean": "MEAN", "cls": "CLS"}
_PLAIN_MODULES = {"Transformer", "Pooling", "Normalize"}
_PREFIXES_IN_CARDS = (
    ("search_query: ", "search_document: "),  # Nomic
    ("query: ", "passage: "),  # E5
    ("Represent this sentence for searching relevant passages: ", ""),  # BGE, Arctic, mxbai
)
"""These families name their prefixes in their model card only."""
_OTHER_PREFIX = re.compile(r"""Instruct: |["'`]query: """)
_BASE_MODEL = re.compile(r"""^base_model:[\s\-"']*([\w.-]+/[\w.-]+)""", re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    pooling: str = "MEAN"
    """The kind of pooling, by fastembed's name for it."""
    query_prefix: str = ""
    document_prefix: str = ""


def recipe_of(repo: str) -> Recipe:
    """From the repository's sentence-transformers settings. Raises where we cannot follow them."""
    if repo == EmbedderSettings().model:
        return Recipe()  # Its commit is pinned, and the run then needs no second repository.
    try:
        source = repo if _json(repo, "1_Pooling/config.json") else _original(repo)
        return Recipe(_pooling(source), *_prefixes(source))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{repo} cannot be used as its makers intend: {error}. Choose another embedder, or "
            "serve this one yourself and name it as openai:<model> with a base_url."
        ) from error


def _json(repo: str, name: str) -> Any:
    return json.loads(hub_text(repo, name) or "{}")


def _original(repo: str) -> str:
    """An export to ONNX leaves the settings in the repository that it was made from."""
    named = _BASE_MODEL.search(hub_text(repo, "README.md") or "")
    original = named[1] if named else _json(repo, "config.json").get("_name_or_path", "")
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", original) and _json(original, "1_Pooling/config.json"):
        return original
    raise ValueError("it has no 1_Pooling/config.json to say how its tokens are pooled")


def _pooling(repo: str) -> str:
    modules = {module["type"].rpartition(".")[2] for module in _json(repo, "modules.json")}
    if others := modules - _PLAIN_MODULES:
        raise ValueError(f"it needs a {min(others)} layer after its ONNX model")
    config = _json(repo, "1_Pooling/config.json")
    modes = [
        on if name == "pooling_mode" else name.removeprefix("pooling_mode_")
        for name, on in config.items()
        if name.startswith("pooling_mode") and on
    ]
    if len(modes) != 1 or modes[0] not in _POOLINGS:
        raise ValueError(f"it pools by {modes}, not by the mean, the first or the last token")
    if config.get("include_prompt") is False:
        raise ValueError("it leaves its prompt out of the pooling")
    return _POOLINGS[modes[0]]


def _prefixes(repo: str) -> tuple[str, str]:
    config = _json(repo, "config_sentence_transformers.json")
    prompts = {name: text for name, text in (config.get("prompts") or {}).items() if text}
    default = prompts.get(config.get("default_prompt_name"), "")
    query = prompts.get("query", default)
    document = prompts.get("document") or prompts.get("passage") or prompts.get("corpus", default)
    if query or document:
        return query, document
    card = hub_text(repo, "README.md") or ""
    for prefixes in _PREFIXES_IN_CARDS:
        if all(prefix.strip() in card for prefix in prefixes):
            return prefixes
    if prompts or _OTHER_PREFIX.search(card):
        raise ValueError("it takes a prompt, and its settings do not say which is for a query")
    return "", ""
