"""Episodic memory in any LangChain vector store."""

from contextlib import suppress
from pathlib import Path

from langchain_core.vectorstores import VectorStore

from twagents.memory.saved import read_items, write_items
from twagents.protocols import Recalled, Situation, Step


class VectorStoreMemory:
    """Each step in a LangChain `VectorStore`, recalled by its similarity search."""

    def __init__(self, store: VectorStore, top_k: int = 5) -> None:
        self._store, self._top_k = store, top_k
        self._ids: list[str] = []
        self._seen_at: dict[str, list[int]] = {}

    def remember(self, step: Step) -> None:
        self._add(step.as_text(), [step.number])

    def recall(self, situation: Situation) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        wanted = self._seen_at.keys() - in_view
        texts: list[str] = []
        limit = self._top_k + len(in_view)
        # The store may serve other episodes too, and stores agree on no way to filter.
        while len(texts) < min(self._top_k, len(wanted)):
            found = self._store.similarity_search(situation.as_text(), k=limit)
            texts = [it for it in dict.fromkeys(doc.page_content for doc in found) if it in wanted]
            if len(found) < limit:
                break
            limit *= 4
        return [Recalled(text, tuple(self._seen_at[text])) for text in texts[: self._top_k]]

    def contents(self) -> list[Recalled]:
        held = set(self._seen_at)
        with suppress(NotImplementedError):
            held = {document.page_content for document in self._store.get_by_ids(self._ids)}
        return [Recalled(text, tuple(at)) for text, at in self._seen_at.items() if text in held]

    def save(self, folder: Path) -> None:
        write_items(folder, "episodes", list(self._seen_at.items()))

    def load(self, folder: Path) -> None:
        for text, steps in read_items(folder, "episodes"):
            self._add(text, steps)

    def close(self) -> None:
        if self._ids:  # Given no ids, some stores delete everything.
            with suppress(NotImplementedError):
                self._store.delete(self._ids)

    def _add(self, text: str, steps: list[int]) -> None:
        if text not in self._seen_at:
            self._ids += self._store.add_texts([text])
        self._seen_at.setdefault(text, []).extend(steps)
