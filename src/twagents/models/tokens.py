"""The one tokenizer by which budgets are counted, whatever model plays."""

import threading
from functools import cache, lru_cache
from typing import Any

TOKENIZER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_LOADING = threading.Lock()


@cache
def _load() -> Any:
    from tokenizers import Tokenizer

    from twagents.models.hub import hub_file

    return Tokenizer.from_file(str(hub_file(TOKENIZER, "tokenizer.json")))


def _encode(text: str) -> Any:
    with _LOADING:
        tokenizer = _load()
    return tokenizer.encode(text, add_special_tokens=False)


@lru_cache(maxsize=8192)
def count_tokens(text: str) -> int:
    return len(_encode(text))


def first_tokens(text: str, limit: int) -> str:
    """The longest start of `text` that has at most `limit` tokens."""
    offsets = _encode(text).offsets
    return text if len(offsets) <= limit else text[: offsets[limit][0]]
