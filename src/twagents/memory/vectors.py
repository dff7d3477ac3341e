"""Similarity search over numbered texts, in a Chroma database of its own."""

import threading
from typing import Any

import numpy as np
from langchain_core.embeddings import Embeddings

_SETUP = threading.Lock()  # Chroma is not safe to set up from two threads at once.
# Named in full, so that a user's variables for a Chroma server of their own do not apply.
_SETTINGS: Any = {
    "chroma_api_impl": "chromadb.api.rust.RustBindingsAPI",
    "is_persistent": False,
    "anonymized_telemetry": False,
}
_INDEX: Any = {
    "hnsw": {"space": "cosine", "ef_construction": 200, "ef_search": 400, "num_threads": 1}
}


class VectorIndex:
    def __init__(self, embedder: Embeddings) -> None:
        self._embedder = embedder
        # Not an EphemeralClient: all those of a process share one database, which keeps 2.7 MB
        # for each collection that it ever held.
        with _SETUP:
            # Only now, as it takes a second that planning a run need not pay.
            from chromadb.api import ServerAPI
            from chromadb.api.models.Collection import Collection
            from chromadb.config import Settings, System

            self._system = System(Settings(**_SETTINGS))
            database = self._system.instance(ServerAPI)  # type: ignore[type-abstract]
            self._system.start()
        model = database.create_collection("steps", configuration=_INDEX)
        self._collection: Any = Collection(database, model, embedding_function=None)

    def close(self) -> None:
        if hasattr(self, "_collection"):
            del self._collection
            self._system.stop()

    def add(self, number: int, text: str, vector: list[float] | None = None) -> None:
        vector = vector or self._embedder.embed_documents([text])[0]
        self._collection.add(ids=[str(number)], embeddings=[vector])

    def search(self, asked: list[float], limit: int) -> dict[int, np.ndarray]:
        """The vectors of the nearest texts."""
        found = self._collection.query(
            query_embeddings=[asked], n_results=limit, include=["embeddings"]
        )
        return dict(zip(map(int, found["ids"][0]), found["embeddings"][0], strict=True))

    def vectors(self) -> dict[int, list[float]]:
        held = self._collection.get(include=["embeddings"])
        pairs = zip(held["ids"], held["embeddings"], strict=True)
        return {int(number): vector.tolist() for number, vector in pairs}
