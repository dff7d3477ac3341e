"""How relevant each stored text is to a query, and which are worth showing."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field

from twagents.memory.words import search_words
from twagents.protocols import items_that_fit

Scores = dict[int, float]
"""Each text's score, by the text's number."""
Cutoff = Annotated[
    float | None,
    Field(ge=0, le=1, description="share of the best score that an item needs; 0 keeps all"),
]
TopK = Annotated[
    int | None, Field(ge=1, le=1000, description="items a search returns; unset, its scores decide")
]
_Item = TypeVar("_Item")
_WITHOUT_A_BUDGET = 5
_SHARP_DROP = 0.3
"""Of the best item's lead over a usual one."""
_FEWEST_TO_COMPARE = 4


def most_items(top_k: int | None, memory_tokens: int | None) -> int:
    """How many items to ask a search for: `top_k`, or else enough to fill the budget."""
    return top_k or (_WITHOUT_A_BUDGET if memory_tokens is None else items_that_fit(memory_tokens))


def cutoff_for(cutoff: float | None, top_k: int | None) -> float | None:
    """Whoever sets `top_k` has chosen how many items to show, so the scores don't."""
    return 0.0 if cutoff is None and top_k else cutoff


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
    from bm25s.stopwords import STOPWORDS_EN

    stop_words = frozenset(STOPWORDS_EN)
    *corpus, words = (
        [word for word in search_words(text) if word not in stop_words] for text in (*texts, query)
    )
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


def near_best(
    ranked: Sequence[tuple[_Item, float | None]],
    cutoff: float | None,
    *,
    fewest: int = 1,
    usual: float | None = None,
) -> list[_Item]:
    """Leaves out weak matches: a small model follows whichever name its prompt has most often.

    With no `cutoff`, it stops at the first sharp drop in the scores, but keeps the `fewest`. A long
    history seldom has one. The `usual` score is by default their mean.
    """
    scores = [score or 0 for _, score in ranked]
    if cutoff is not None:
        least = cutoff * max(scores, default=0)
        return [item for item, score in ranked if least <= 0 or (score or 0) >= least]
    count = len(ranked)
    if count >= _FEWEST_TO_COMPARE:
        sharp = _SHARP_DROP * (scores[0] - (fmean(scores) if usual is None else usual))
        drops = (
            n for n, (one, after) in enumerate(pairwise(scores), 1) if one - after >= sharp > 0
        )
        count = max(fewest, next(drops, count))
    return [item for item, _ in ranked[:count]]


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-9)
