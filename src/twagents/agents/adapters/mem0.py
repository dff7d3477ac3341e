"""mem0's `add` and `search`, on the run's model and embedder."""

import os
import re
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from langchain_core.embeddings import Embeddings
from pydantic import Field

from twagents.agents.adapters.library import (
    WHAT_TO_EXTRACT,
    extract,
    importing,
    openai_client,
    time_of,
)
from twagents.agents.prompt import Prompter
from twagents.agents.registry import SPACY_MODEL
from twagents.libraries import library_versions
from twagents.memory.ranking import TopK, most_items
from twagents.memory.saved import read_items, write_items
from twagents.memory.sessions import (
    date_line,
    first_date,
    is_session,
    numbers_of,
    place_of,
    with_later_dates,
)
from twagents.models.gateway import Gateway, open_gateway
from twagents.models.meter import Meter
from twagents.models.provider import Reply, Request
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import Write
from twagents.trace.library_log import reporting
from twagents.trace.recorder import Recorder

Infer = Annotated[bool, Field(description="mem0 has the model extract facts from what it is given")]
_DATES = re.compile(r"(.*## Observation Date\n)\S+(\n\n## Current Date\n)\S+", re.DOTALL)


class Mem0:
    """mem0: each session goes to its `add`, and each decision asks its `search`."""

    def __init__(
        self,
        embedder: Embeddings,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        scope: str,
        cleanup: ExitStack,
        infer: Infer = True,
        top_k: TopK = None,
    ) -> None:
        self._recorder, self._scope, self._infer, self._top_k = recorder, scope, infer, top_k
        self._meter, self._is_chat = meter, prompter.is_chat
        self._date = ""
        """The date of the steps that are being added, if they have one."""
        gateway = cleanup.enter_context(open_gateway(meter, embedder, self._complete))
        self._memory = _open(gateway, embedder, None if self._is_chat else WHAT_TO_EXTRACT)
        self._steps_of: dict[str, list[int]] = {}
        self._id_of: dict[str, str] = {}

    def remember(self, step: Step) -> None:
        self.remember_many([step])

    def remember_many(self, steps: Sequence[Step]) -> None:
        if self._infer and is_session(steps, is_chat=self._is_chat):
            self.add(_for_extraction(steps), steps)
            return
        for step in steps:
            self.add(_for_extraction([step]) if self._infer else [_for_storing(step)], [step])

    def recall(self, situation: Situation) -> list[Recalled]:
        most = most_items(self._top_k, situation.memory_tokens)
        return self.search(situation.query, situation, most)

    def add(
        self, messages: list[dict[str, str]], steps: Sequence[Step], infer: bool = True
    ) -> dict[str, Any]:
        """What mem0 keeps of the messages names all of `steps`, and has the first one's date."""
        dated = next((step for step in steps if step.time), None)
        self._date = first_date(steps)
        metadata = {"created_at": time_of(dated).isoformat()} if dated else None
        with reporting(self._recorder):
            if infer and self._infer:
                rows = self._extracted(messages, metadata)
            else:
                rows = [row for message in messages for row in self._stored(message, metadata)]
        for row in rows:
            self._id_of[row["memory"]] = row["id"]
            named = self._steps_of.setdefault(row["id"], [])
            latest = named[-len(steps) :]
            named += [number for number in numbers_of(steps) if number not in latest]
            self._recorder.add(Write(store="mem0", text=row["memory"]))
        if not rows:
            self._recorder.note("nothing_extracted", **place_of(steps))
        return {"results": rows}

    def search(self, query: str, situation: Situation, top_k: int) -> list[Recalled]:
        in_view = {step.as_text() for step in situation.window}
        with reporting(self._recorder):
            found = self._memory.search(
                query, filters={"user_id": self._scope}, top_k=top_k + len(in_view)
            )
        rows = [row for row in found["results"] if row["memory"] not in in_view]
        return [Recalled(row["memory"], tuple(self._steps_of[row["id"]])) for row in rows[:top_k]]

    def contents(self) -> list[Recalled]:
        return [
            Recalled(point.payload["data"], tuple(self._steps_of[point.id]))
            for point in self._points()
        ]

    def save(self, folder: Path) -> None:
        points = [(*_saved(point), self._steps_of[point.id]) for point in self._points()]
        write_items(folder, "mem0", points)
        store = self._memory.entity_store
        entities, _ = store.client.scroll(store.collection_name, limit=10**9, with_vectors=True)
        write_items(folder, "entities", list(map(_saved, entities)))
        # Extraction is shown the latest messages too.
        write_items(folder, "messages", self._memory.db.get_last_messages(self._session))

    def load(self, folder: Path) -> None:
        for key, vector, payload in read_items(folder, "entities"):
            self._memory.entity_store.insert([vector], [payload], [key])
        for key, vector, payload, steps in read_items(folder, "mem0"):
            self._memory.vector_store.insert([vector], [payload], [key])
            self._steps_of[key], self._id_of[payload["data"]] = steps, key
        for message in read_items(folder, "messages"):
            self._memory.db.save_messages([message], self._session)

    def close(self) -> None:
        self._memory.llm.client.close()
        self._memory.vector_store.client.close()
        self._memory.close()

    @property
    def _session(self) -> str:
        return f"user_id={self._scope}"

    def _complete(self, request: Request) -> Reply:
        """Its prompt counts "yesterday" from the real today. Only its hosted `add` takes a date."""
        if self._date:
            *earlier, last = request.messages
            dates = _DATES.match(last["content"])
            if not dates:
                raise RuntimeError("mem0's extraction prompt has no place for the session's date.")
            rest = last["content"][dates.end() :]
            dated = f"{dates[1]}{self._date}{dates[2]}{self._date}{rest}"
            request = replace(request, messages=[*earlier, last | {"content": dated}])
        return extract(self._meter, self._recorder, request)

    def _extracted(self, messages: list[dict[str, str]], metadata: Any) -> list[dict[str, Any]]:
        try:
            return self._memory.add(messages, user_id=self._scope, metadata=metadata)["results"]
        except (AttributeError, TypeError) as error:
            # mem0 forgives broken JSON, but trips over JSON of another shape.
            self._recorder.note("library_warning", logger="mem0", message=repr(error))
            return []

    def _stored(self, message: dict[str, str], metadata: Any) -> list[dict[str, Any]]:
        """mem0 drops repeats only when it extracts, and copies would fill the budget."""
        if key := self._id_of.get(message["content"]):
            return [{"id": key, "memory": message["content"], "event": "ADD"}]
        added = self._memory.add([message], user_id=self._scope, metadata=metadata, infer=False)
        return added["results"]

    def _points(self) -> list[Any]:
        """The stored points in the order in which they were added, as their ids are random."""
        store = self._memory.vector_store
        return store.client.retrieve(store.collection_name, list(self._steps_of), with_vectors=True)


def _for_extraction(steps: Sequence[Step]) -> list[dict[str, str]]:
    messages = []
    for step, date in with_later_dates(steps):
        if date:
            messages.append({"role": "system", "content": date_line(date)})
        if step.role == "tool":  # Its extraction leaves out a message of this role.
            messages.append({"role": "assistant", "content": f"(tool result) {step.as_text()}"})
        else:
            messages.append({"role": step.role or "user", "content": step.as_text()})
    return messages


def _for_storing(step: Step) -> dict[str, str]:
    """It would skip a `system` message, so that gets OpenAI's other name for the role."""
    role = "developer" if step.role == "system" else step.role or "user"
    return {"role": role, "content": step.as_text()}


def _saved(point: Any) -> tuple[str, list[float], dict[str, Any]]:
    """Without its keyword vector, which `insert` makes again."""
    vector = point.vector[""] if isinstance(point.vector, dict) else point.vector
    return point.id, vector, point.payload


def _open(gateway: Gateway, embedder: Embeddings, instructions: str | None) -> Any:
    size = len(embedder.embed_query("size"))
    llm = {"model": gateway.model, "api_key": gateway.api_key, "openai_base_url": gateway.base_url}
    store = {"path": ":memory:", "embedding_model_dims": size}
    # mem0 imports its providers as it builds them.
    with importing("mem0", "MEM0_DIR"):
        from bm25s.stopwords import STOPWORDS_EN_PLUS
        from fastembed.sparse.bm25 import Bm25
        from mem0 import Memory
        from mem0.utils import spacy_models

        if not library_versions((SPACY_MODEL,))[SPACY_MODEL]:
            # Else it would install the model in the middle of a run, and has no switch for that.
            spacy_models._load_failed_full = spacy_models._load_failed_lemma = True
        spacy_models.get_nlp_full()
        spacy_models.get_nlp_lemma()
        # They would only speed up a Qdrant server's filters.
        warnings.filterwarnings("ignore", "Payload indexes have no effect")
        memory = Memory.from_config(
            {
                "llm": {"provider": "openai", "config": llm},
                "embedder": {"provider": "langchain", "config": {"model": embedder}},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": ":memory:",
                "custom_instructions": instructions,
            }
        )
    # Its own keyword encoder, but for a download that holds only the stop words. If that failed,
    # mem0 would search without keywords.
    home = os.environ["MEM0_DIR"]
    keywords = Bm25("Qdrant/bm25", home, specific_model_path=home, stopwords=set(STOPWORDS_EN_PLUS))
    memory.vector_store._bm25_encoder = memory.entity_store._bm25_encoder = keywords
    # With OPENROUTER_API_KEY set, its own client would go there, past the meter.
    memory.llm.client.close()
    memory.llm.client = openai_client(gateway)
    # Its wrapper of a LangChain embedder takes every text for a query. Its others tell them apart.
    memory.embedding_model.embed = lambda text, memory_action=None: (
        embedder.embed_query(text)
        if memory_action == "search"
        else embedder.embed_documents([text])[0]
    )
    return memory
