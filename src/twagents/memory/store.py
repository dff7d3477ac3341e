"""Episodic memory in other people's stores: LangGraph's, and LangChain's vector stores."""

import hashlib
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from langchain_core.embeddings import Embeddings
from langchain_core.vectorstores import VectorStore
from langgraph.store.base import BaseStore, Item
from langgraph.store.memory import InMemoryStore

from twagents.memory.ranking import most_items, near_best
from twagents.memory.saved import read_items, write_items
from twagents.models.embedder import parts_of
from twagents.protocols import Recalled, Situation, Step

_PAGE = 1000


class DistinctSteps(ABC):
    """Stores each text once, and keeps the steps at which it was seen."""

    def __init__(self) -> None:
        self._seen_at: dict[str, list[int]] = {}

    def remember(self, step: Step) -> None:
        self._add(step.as_text(), [step.number])

    def save(self, folder: Path) -> None:
        write_items(folder, "episodes", list(self._seen_at.items()))

    def load(self, folder: Path) -> None:
        for text, steps in read_items(folder, "episodes"):
            self._add(text, steps)

    @abstractmethod
    def _put(self, text: str) -> None: ...

    def _add(self, text: str, steps: list[int]) -> None:
        if text not in self._seen_at:
            self._put(text)
        self._seen_at.setdefault(text, []).extend(steps)

    def _recalled(self, texts: Iterable[str]) -> list[Recalled]:
        return [Recalled(text, tuple(self._seen_at[text])) for text in texts]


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
    """Each step in a LangGraph `BaseStore`, recalled by the store's search.

    Args:
        store: A store with an embedding index. `close` deletes this memory's steps from it.
        top_k: The most steps to recall. None fills the situation's budget.

    Example:
        >>> from twagents.models.embedder import Embedder
        >>> memory = StoreMemory(InMemoryStore(index={"dims": 384, "embed": Embedder()}))
        >>> memory.remember(Step(0, None, "The brass key lies under the mat."))
        >>> memory.remember(Step(1, "go north", "Rain falls on the lane."))
        >>> memory.recall(Situation(goal="Find the key.", observation=""))[0].text
        'The brass key lies under the mat.'
    """

    def __init__(self, store: BaseStore, top_k: int | None = 5) -> None:
        if not getattr(store, "index_config", True):
            raise ValueError("the store has no embedding index, so it would ignore every query.")
        super().__init__()
        self._store, self._top_k = store, top_k
        # Namespaces match by prefix, and the store may serve other episodes too.
        self._namespace = ("episodes", uuid.uuid4().hex)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self.search(situation.query, situation)

    def search(
        self, query: str, situation: Situation, cutoff: float | None = 0.0
    ) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        most = most_items(self._top_k, situation.memory_tokens)
        found = self._store.search(self._namespace, query=query, limit=most + len(in_view))
        ranked = [(item.value["content"], item.score) for item in found]
        texts = near_best([pair for pair in ranked if pair[0] not in in_view], cutoff)
        return self._recalled(texts[:most])

    def contents(self) -> list[Recalled]:
        held = {item.value["content"] for item in all_items(self._store, self._namespace)}
        return self._recalled(text for text in self._seen_at if text in held)

    def close(self) -> None:
        for text in self._seen_at:
            self._store.delete(self._namespace, _key(text))

    def _put(self, text: str) -> None:
        parts = parts_of(getattr(self._store, "embeddings", None), text)
        if len(parts) == 1:
            self._store.put(self._namespace, _key(text), {"content": text}, index=["content"])
        else:  # A store scores an item by the best of its indexed fields.
            value = {"content": text, "parts": parts}
            self._store.put(self._namespace, _key(text), value, index=["parts[*]"])


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


class VectorStoreMemory(DistinctSteps):
    """Each step in a LangChain `VectorStore`, recalled by its similarity search.

    Args:
        store: Any vector store. `close` deletes this memory's steps from it.
        top_k: The most steps to recall. None fills the situation's budget.

    Example:
        >>> from langchain_core.vectorstores import InMemoryVectorStore
        >>> from twagents.models.embedder import Embedder
        >>> memory = VectorStoreMemory(InMemoryVectorStore(Embedder()))
        >>> memory.remember(Step(0, None, "The brass key lies under the mat."))
        >>> memory.remember(Step(1, "go north", "Rain falls on the lane."))
        >>> memory.recall(Situation(goal="Find the key.", observation=""))[0].text
        'The brass key lies under the mat.'
    """

    def __init__(self, store: VectorStore, top_k: int | None = 5) -> None:
        super().__init__()
        self._store, self._top_k = store, top_k
        self._ids: list[str] = []

    def recall(self, situation: Situation) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        wanted = self._seen_at.keys() - in_view
        texts: list[str] = []
        most = most_items(self._top_k, situation.memory_tokens)
        limit = most + len(in_view)
        # The store may serve other episodes too, and stores agree on no way to filter.
        while len(texts) < min(most, len(wanted)):
            found = self._store.similarity_search(situation.query, k=limit)
            texts = [
                text for text in dict.fromkeys(doc.page_content for doc in found) if text in wanted
            ]
            if len(found) < limit:
                break
            limit *= 4
        return self._recalled(texts[:most])

    def contents(self) -> list[Recalled]:
        held = set(self._seen_at)
        with suppress(NotImplementedError):
            held = {document.page_content for document in self._store.get_by_ids(self._ids)}
        return self._recalled(text for text in self._seen_at if text in held)

    def close(self) -> None:
        if self._ids:  # Given no ids, some stores delete everything.
            with suppress(NotImplementedError):
                self._store.delete(self._ids)

    def _put(self, text: str) -> None:
        self._ids += self._store.add_texts([text])
