"""Episodic memory: the steps as they happened, found again by a search."""

from pathlib import Path
from typing import Annotated, Literal

from langchain_core.embeddings import Embeddings
from pydantic import Field

from twagents.memory.saved import read_items, write_items
from twagents.memory.vectors import VectorIndex
from twagents.models.embedder import Embedder
from twagents.protocols import Recalled, Situation, Step

_CANDIDATES = 50
_FUSION_DAMPING = 60


class EpisodicMemory:
    """Each step in Chroma, recalled by similarity to the goal and the observation."""

    def __init__(
        self,
        embedder: Embeddings | None = None,
        top_k: Annotated[int, Field(ge=1, le=10_000, description="steps recalled at most")] = 5,
        ranking: Annotated[
            Literal["dense", "lexical", "hybrid"],
            Field(description="embeddings, BM25, or both by reciprocal rank"),
        ] = "dense",
        recency: Annotated[
            float, Field(ge=0, le=1, description="weight of being late against being relevant")
        ] = 0.0,
    ) -> None:
        self._top_k, self._ranking, self._recency = top_k, ranking, recency
        self._index = None if ranking == "lexical" else VectorIndex(embedder or Embedder())
        self._texts: list[str] = []
        # A looping agent repeats itself, and copies of one vector hide all others from Chroma.
        self._seen_at: dict[str, list[int]] = {}

    def remember(self, step: Step) -> None:
        self._add(step.as_text(), [step.number])

    def recall(self, situation: Situation) -> list[Recalled]:
        if not self._texts:
            return []
        in_view = {step.as_text() for step in situation.window}
        relevance = self._relevance(situation.as_text(), self._top_k + len(in_view) + _CANDIDATES)
        relevance = {at: it for at, it in relevance.items() if self._texts[at] not in in_view}
        latest = {at: self._seen_at[self._texts[at]][-1] for at in relevance}
        relevant, late = _spread(relevance), _spread(latest)

        def rank(at: int) -> tuple[float, int]:
            score = (1 - self._recency) * relevant[at] + self._recency * late[at]
            return round(score, 5), latest[at]  # Chroma returns ties in varying order.

        best = sorted(relevance, key=rank, reverse=True)[: self._top_k]
        return [self._recalled(self._texts[at]) for at in best]

    def contents(self) -> list[Recalled]:
        return [self._recalled(text) for text in self._texts]

    def save(self, folder: Path) -> None:
        vectors = self._index.vectors() if self._index else {}
        rows = [[text, self._seen_at[text], vectors.get(at)] for at, text in enumerate(self._texts)]
        write_items(folder, "episodic", rows)

    def load(self, folder: Path) -> None:
        for text, steps, vector in read_items(folder, "episodic"):
            self._add(text, steps, vector)

    def close(self) -> None:
        if self._index:
            self._index.close()

    def _add(self, text: str, steps: list[int], vector: list[float] | None = None) -> None:
        if text not in self._seen_at:
            if self._index:
                self._index.add(len(self._texts), text, vector)
            self._texts.append(text)
        self._seen_at.setdefault(text, []).extend(steps)

    def _recalled(self, text: str) -> Recalled:
        return Recalled(text, tuple(self._seen_at[text]))

    def _relevance(self, query: str, limit: int) -> dict[int, float]:
        # Recency can lift any step, however far down the search has it.
        limit = len(self._texts) if self._recency else min(limit, len(self._texts))
        if self._index is None:
            return _bm25(self._texts, query)
        dense = self._index.search(query, limit)
        return dense if self._ranking == "dense" else _fused(dense, _bm25(self._texts, query))


def _bm25(texts: list[str], query: str) -> dict[int, float]:
    """The scores of the texts that share a word with the query."""
    import bm25s

    *corpus, words = bm25s.tokenize([*texts, query], return_ids=False, show_progress=False)
    if not words or not any(corpus):
        return {}
    index = bm25s.BM25()
    index.index(corpus, show_progress=False)
    return {at: float(score) for at, score in enumerate(index.get_scores(words)) if score > 0}


def _fused(*rankings: dict[int, float]) -> dict[int, float]:
    fused: dict[int, float] = {}
    for scores in rankings:
        order = sorted(scores, key=lambda at: (round(scores[at], 5), at), reverse=True)
        for place, at in enumerate(order, 1):
            fused[at] = fused.get(at, 0) + 1 / (_FUSION_DAMPING + place)
    return fused


def _spread(values: dict[int, float] | dict[int, int]) -> dict[int, float]:
    """The values, stretched to run from 0 to 1."""
    low, high = min(values.values(), default=0), max(values.values(), default=0)
    return {at: (value - low) / ((high - low) or 1) for at, value in values.items()}
