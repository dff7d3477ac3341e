"""mem0's `add` and `search`, on the run's model and embedder."""

from pathlib import Path
from typing import Annotated, Any

from langchain_core.embeddings import Embeddings
from pydantic import Field

from twagents.agents.library import importing, openai_client
from twagents.memory.saved import read_items, write_items
from twagents.models.gateway import Gateway
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import Write
from twagents.trace.library_log import reporting
from twagents.trace.recorder import Recorder

Infer = Annotated[bool, Field(description="mem0 has the model extract facts from what it is given")]
TopK = Annotated[int, Field(ge=1, le=1000, description="items a search returns")]


class Mem0:
    """mem0: each step goes to its `add`, and each decision asks its `search`."""

    def __init__(
        self,
        gateway: Gateway,
        embedder: Embeddings,
        recorder: Recorder,
        scope: str,
        infer: Infer = True,
        top_k: TopK = 5,
    ) -> None:
        self._recorder, self._scope, self._infer, self._top_k = recorder, scope, infer, top_k
        self._memory = _open(gateway, embedder)
        self._step_of: dict[str, int] = {}

    def remember(self, step: Step) -> None:
        self.add([{"role": "user", "content": step.as_text()}], step.number)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self.search(situation.query, situation, self._top_k)

    def add(self, messages: list[dict[str, str]], step: int, infer: bool = True) -> dict[str, Any]:
        infer = infer and self._infer
        with reporting(self._recorder):
            try:
                added = self._memory.add(messages, user_id=self._scope, infer=infer)
            except (AttributeError, TypeError) as error:
                if not infer:
                    raise
                # mem0 forgives broken JSON, but trips over JSON of another shape.
                self._recorder.note("library_warning", logger="mem0", message=repr(error))
                added = {"results": []}
        for row in added["results"]:
            self._step_of[row["id"]] = step
            self._recorder.add(Write(store="mem0", text=row["memory"]))
        if not added["results"]:
            self._recorder.note("nothing_extracted", step=step)
        return added

    def search(self, query: str, situation: Situation, top_k: int) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        with reporting(self._recorder):
            found = self._memory.search(
                query, filters={"user_id": self._scope}, top_k=top_k + len(in_view)
            )
        rows = [row for row in found["results"] if row["memory"] not in in_view]
        return [Recalled(row["memory"], (self._step_of[row["id"]],)) for row in rows[:top_k]]

    def contents(self) -> list[Recalled]:
        return [Recalled(it.payload["data"], (self._step_of[it.id],)) for it in self._points()]

    def save(self, folder: Path) -> None:
        points = [(it.id, it.vector, it.payload, self._step_of[it.id]) for it in self._points()]
        write_items(folder, "mem0", points)
        # Extraction is shown the latest messages too.
        write_items(folder, "messages", self._memory.db.get_last_messages(self._session))

    def load(self, folder: Path) -> None:
        for key, vector, payload, step in read_items(folder, "mem0"):
            vector = vector[""] if isinstance(vector, dict) else vector
            self._memory.vector_store.insert([vector], [payload], [key])
            self._step_of[key] = step
        for message in read_items(folder, "messages"):
            self._memory.db.save_messages([message], self._session)

    def close(self) -> None:
        self._memory.llm.client.close()
        self._memory.vector_store.client.close()
        self._memory.close()

    @property
    def _session(self) -> str:
        return f"user_id={self._scope}"

    def _points(self) -> list[Any]:
        """In the order in which they were added, since their ids are random."""
        store = self._memory.vector_store
        return store.client.retrieve(store.collection_name, list(self._step_of), with_vectors=True)


def _open(gateway: Gateway, embedder: Embeddings) -> Any:
    size = len(embedder.embed_query("size"))
    llm = {"model": gateway.model, "api_key": gateway.api_key, "openai_base_url": gateway.base_url}
    store = {"path": ":memory:", "embedding_model_dims": size}
    # mem0 imports its providers as it builds them.
    with importing("mem0", "MEM0_DIR"):
        from mem0 import Memory
        from mem0.utils import spacy_models

        # Else it would download a spaCy model, and it has no switch for that.
        spacy_models._load_failed_full = spacy_models._load_failed_lemma = True
        memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": llm},
                "embedder": {"provider": "langchain", "config": {"model": embedder}},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": ":memory:",
            }
        )
    # The same for a keyword model, which a plain install of mem0 does without as well.
    memory.vector_store._bm25_encoder = False
    # With OPENROUTER_API_KEY set, its own client would go there, past the meter.
    memory.llm.client.close()
    memory.llm.client = openai_client(gateway)
    return memory
