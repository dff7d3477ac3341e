"""Similarity search over numbered texts, in a Chroma collection of its own."""

import threading
import uuid
import weakref
from functools import cache
from typing import Any

import chromadb
import numpy as np
from langchain_core.embeddings import Embeddings

# Chroma's client is one per process, and is not safe to set up from two threads at once.
_SETUP = threading.RLock()
_INDEX: Any = {
    "hnsw": {"space": "cosine", "ef_construction": 200, "ef_search": 400, "num_threads": 1}
}


@cache
def _client() -> Any:
    return chromadb.EphemeralClient(chromadb.Settings(anonymized_telemetry=False))


def _drop(name: str) -> None:
    with _SETUP:
        _client().delete_collection(name)


class VectorIndex:
    def __init__(self, embedder: Embeddings) -> None:
        self._embedder = embedder
        # Clients in one process share their collections, so only a unique name keeps ours apart.
        name = f"episode-{uuid.uuid4().hex}"
        with _SETUP:
            self._collection = _client().create_collection(
                name, configuration=_INDEX, embedding_function=None
            )
        self.close = weakref.finalize(self, _drop, name)
        self.close.atexit = False

    def add(self, number: int, text: str, vector: list[float] | None = None) -> None:
        vector = vector or self._embedder.embed_documents([text])[0]
        self._collection.add(ids=[str(number)], embeddings=[vector])

    def search(self, query: str, limit: int) -> tuple[list[float], dict[int, np.ndarray]]:
        """The vectors of the query and of the nearest texts."""
        asked = self._embedder.embed_query(query)
        found = self._collection.query(
            query_embeddings=[asked], n_results=limit, include=["embeddings"]
        )
        return asked, dict(zip(map(int, found["ids"][0]), found["embeddings"][0], strict=True))

    def vectors(self) -> dict[int, list[float]]:
        held = self._collection.get(include=["embeddings"])
        pairs = zip(held["ids"], held["embeddings"], strict=True)
        return {int(number): vector.tolist() for number, vector in pairs}
