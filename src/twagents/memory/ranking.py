"""How relevant each stored text is to a query, and which are worth showing."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from twagents.protocols import items_that_fit

Scores = dict[int, float]
"""Each text's score, by the text's number."""
Cutoff = Annotated[
    float, Field(ge=0, le=1, description="share of the best score that an item needs; 0 keeps all")
]
TopK = Annotated[
    int | None, Field(ge=1, le=1000, description="items a search returns; unset fills the budget")
]
_Item = TypeVar("_Item")
_WITHOUT_A_BUDGET = 5


def most_items(top_k: int | None, memory_tokens: int | None) -> int:
    """How many items to ask a search for: `top_k`, or else enough to fill the budget."""
    return top_k or (_WITHOUT_A_BUDGET if memory_tokens is None else items_that_fit(memory_tokens))


def centred_similarity(query: Sequence[float], vectors: Mapping[int, np.ndarray]) -> Scores:
    """Cosines about the candidates' mean, so that what they all share counts for nothing."""
    if not vectors:
        return {}
    numbers = sorted(vectors)
    unit = _unit(np.array([query, *(vectors[number] for number in numbers)]))
    centred = _unit(unit - unit[1:].mean(axis=0))
    return dict(zip(numbers, (centred[1:] @ centred[0]).tolist(), strict=True))


def bm25(query: str, texts: list[str]) -> Scores:
    """The scores of the texts that share a word with the query."""
    import bm25s

    *corpus, words = bm25s.tokenize([*texts, query], return_ids=False, show_progress=False)
    if not words or not any(corpus):
        return {}
    index = bm25s.BM25()
    index.index(corpus, show_progress=False)
    return {
        number: float(score) for number, score in enumerate(index.get_scores(words)) if score > 0
    }


def fused(rankings: Sequence[Scores]) -> Scores:
    """The mean over the rankings of each text's share of the best score."""
    mean: Scores = {}
    for scores in rankings:
        best = max(scores.values(), default=0)
        for number, score in scores.items():
            mean[number] = mean.get(number, 0) + (score / best if best > 0 else 1) / len(rankings)
    return mean


def spread(values: Mapping[int, float]) -> Scores:
    """The values, stretched to run from 0 to 1."""
    low, high = min(values.values(), default=0), max(values.values(), default=0)
    return {number: (value - low) / ((high - low) or 1) for number, value in values.items()}


def near_best(ranked: Sequence[tuple[_Item, float | None]], cutoff: float) -> list[_Item]:
    """Leaves out weak matches: a small model follows whichever name its prompt has most often."""
    least = cutoff * max((score or 0 for _, score in ranked), default=0)
    return [item for item, score in ranked if least <= 0 or (score or 0) >= least]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
