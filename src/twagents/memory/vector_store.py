"""Episodic memory in any LangChain vector store."""

from contextlib import suppress

from langchain_core.vectorstores import VectorStore

from twagents.memory.distinct import DistinctSteps
from twagents.protocols import Recalled, Situation


class VectorStoreMemory(DistinctSteps):
    """Each step in a LangChain `VectorStore`, recalled by its similarity search."""

    def __init__(self, store: VectorStore, top_k: int = 5) -> None:
        super().__init__()
        self._store, self._top_k = store, top_k
        self._ids: list[str] = []

    def recall(self, situation: Situation) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        wanted = self._seen_at.keys() - in_view
        texts: list[str] = []
        limit = self._top_k + len(in_view)
        # The store may serve other episodes too, and stores agree on no way to filter.
        while len(texts) < min(self._top_k, len(wanted)):
            found = self._store.similarity_search(situation.query, k=limit)
            texts = [it for it in dict.fromkeys(doc.page_content for doc in found) if it in wanted]
            if len(found) < limit:
                break
            limit *= 4
        return self._recalled(texts[: self._top_k])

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
