"""Episodic memory in any LangGraph store."""

import hashlib
import uuid

from langchain_core.embeddings import Embeddings
from langgraph.store.base import BaseStore, Item
from langgraph.store.memory import InMemoryStore

from twagents.memory.distinct import DistinctSteps
from twagents.memory.ranking import near_best
from twagents.protocols import Recalled, Situation

_PAGE = 1000


def indexed_store(embedder: Embeddings) -> InMemoryStore:
    """Without an index, a store ignores the query and returns its oldest items."""
    # InMemoryStore never reads `dims`, and finding it out would cost an embedding call.
    return InMemoryStore(index={"dims": 0, "embed": embedder, "fields": ["content"]})


def all_items(store: BaseStore, namespace: tuple[str, ...]) -> list[Item]:
    items: list[Item] = []
    while page := store.search(namespace, limit=_PAGE, offset=len(items)):
        items += page
    return items


class StoreMemory(DistinctSteps):
    """Each step in a LangGraph `BaseStore` with an embedding index, recalled by its search."""

    def __init__(self, store: BaseStore, top_k: int = 5) -> None:
        if not getattr(store, "index_config", True):
            raise ValueError("the store has no embedding index, so it would ignore every query.")
        super().__init__()
        self._store, self._top_k = store, top_k
        # Namespaces match by prefix, and the store may serve other episodes too.
        self._namespace = ("episodes", uuid.uuid4().hex)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self.search(situation.query, situation)

    def search(self, query: str, situation: Situation, cutoff: float = 0.0) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        found = self._store.search(self._namespace, query=query, limit=self._top_k + len(in_view))
        ranked = [(it.value["content"], it.score) for it in found]
        texts = near_best([pair for pair in ranked if pair[0] not in in_view], cutoff)
        return self._recalled(texts[: self._top_k])

    def contents(self) -> list[Recalled]:
        held = {item.value["content"] for item in all_items(self._store, self._namespace)}
        return self._recalled(text for text in self._seen_at if text in held)

    def close(self) -> None:
        for text in self._seen_at:
            self._store.delete(self._namespace, _key(text))

    def _put(self, text: str) -> None:
        self._store.put(self._namespace, _key(text), {"content": text}, index=["content"])


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
