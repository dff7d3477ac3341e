"""Semantic memory: facts that a model wrote, kept and found by LangMem's own tools."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langmem import create_manage_memory_tool, create_memory_manager, create_search_memory_tool
from pydantic import BaseModel, Field

from twagents.memory.ranking import most_items, near_best
from twagents.memory.saved import read_items, write_items
from twagents.memory.sessions import date_line, first_date, numbers_of, with_later_dates
from twagents.memory.store import all_items, indexed_store
from twagents.models.embedder import Embedder
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import ToolUse, Write
from twagents.trace.library_log import listen_to, reporting
from twagents.trace.recorder import Recorder

WHAT_TO_KEEP = "what the game told you: where things are, their properties, and what works on them"
_OF_A_GAME = f"You keep the memory of a text game's player. Record {WHAT_TO_KEEP}."
_DATED = '\n\nWords such as "yesterday" count from {}.'
_RELATED = 5
"""How many related facts the extraction sees, as in LangMem's own store manager."""
_LEAST_SIMILARITY = 0.6
"""Of a new fact and one that it may outdate."""
_NAMESPACE = ("facts",)


class Fact(BaseModel):
    """One fact from the game."""

    content: str = Field(description="The fact, as a sentence that stands on its own.")


class Facts(BaseModel):
    """Save all the new facts, each as a short sentence that stands on its own."""

    facts: list[str]


class SemanticMemory:
    """Facts, object properties and affordances in a LangGraph store.

    `remember` has LangMem's manager extract them from a step. `write` takes them as given.

    Args:
        model: A LangChain chat model that can call tools. Only `remember` needs one.
        embedder: Any LangChain `Embeddings`. By default, the embedded all-MiniLM-L6-v2.
        top_k: The most facts to recall. None fills the situation's budget.
        recorder: Gets an event for each fact that is written, changed or deleted.
        outdates: Given the nearest old fact and a new one, says whether the new one replaces it.

    Example:
        >>> memory = SemanticMemory()
        >>> memory.write("The key is under the mat.", step=3)
        >>> memory.recall(Situation(goal="Find the key.", observation=""))
        [Recalled(text='The key is under the mat.', steps=(3,))]
    """

    def __init__(
        self,
        model: BaseChatModel | None = None,
        embedder: Embeddings | None = None,
        top_k: int | None = 5,
        recorder: Recorder | None = None,
        outdates: Callable[[str, str], bool] | None = None,
    ) -> None:
        self._model, self._top_k, self._recorder = model, top_k, recorder
        self._outdates = outdates
        self._store = indexed_store(embedder or Embedder())
        self._manage = create_manage_memory_tool(_NAMESPACE, store=self._store)
        self._search = create_search_memory_tool(
            _NAMESPACE, store=self._store, response_format="content_and_artifact"
        )
        if recorder:
            # LangMem's manager only logs a patch that it drops, such as one to an invented id.
            listen_to("extraction")
        self._ids: dict[str, str] = {}
        self._written_at: dict[str, list[int]] = {}

    def __contains__(self, text: object) -> bool:
        return text in self._ids

    def remember(self, step: Step) -> None:
        if self._model is None:
            raise ValueError("SemanticMemory needs a model to extract facts from a step.")
        extractor = create_memory_manager(
            self._model, schemas=[Fact], instructions=_OF_A_GAME, enable_deletes=True
        )
        related = _by_ordered_id(self.related(step))
        existing = [(key, Fact(content=text)) for key, text in related.items()]
        for key, fact in self._extracted(extractor, [HumanMessage(step.as_text())], existing):
            old = related[key] if related.get(key) in self._ids else None
            if not isinstance(fact, Fact):
                if old and type(fact).__name__ == "RemoveDoc":
                    self.forget(old)
            elif (text := fact.content.strip()) and text != related.get(key):
                self.write(text, step.number, replaces=old)

    def read_session(
        self, steps: Sequence[Step], model: BaseChatModel, related: Sequence[str], *, is_chat: bool
    ) -> list[str] | None:
        """Has LangMem's manager read a whole session, and update the `related` facts.

        The new facts come in one call, as a small model makes only one a reply. Returns them, or
        None if the model did not make that call.
        """
        own: Any = {} if is_chat else {"instructions": _OF_A_GAME}  # LangMem's are for chats.
        extractor = create_memory_manager(model, schemas=[Facts], enable_deletes=True, **own)
        if date := first_date(steps):
            # Among the messages, a small model would save the date as the session's first fact.
            extractor.instructions += _DATED.format(date)
        old_facts = _by_ordered_id(related)
        existing = [(key, Facts(facts=[text])) for key, text in old_facts.items()]
        new_facts: list[str] | None = None
        for key, found in self._extracted(extractor, list(_as_messages(steps)), existing):
            said = found.facts if isinstance(found, Facts) else []
            texts = list(dict.fromkeys(filter(None, map(str.strip, said))))
            old = old_facts.get(key)
            if old is None:
                new_facts = [*(new_facts or ()), *texts]
            elif old in texts:
                texts.remove(old)
            elif old in self._ids and texts:
                self._write(texts.pop(0), numbers_of(steps), replaces=old)
            elif old in self._ids:
                self.forget(old)
            for text in texts:
                self._write(text, numbers_of(steps))
        return new_facts

    def related(self, *steps: Step) -> list[str]:
        """The facts that the steps are most likely to outdate."""
        found = [pair for step in steps for pair in self._nearest(step.as_text(), _RELATED)]
        found.sort(key=lambda pair: -(pair[1] or 0))
        return list(dict.fromkeys(text for text, _ in found))[:_RELATED]

    def write(self, text: str, step: int, replaces: str | None = None) -> None:
        """Saves a fact learnt at `step`, in place of the fact `replaces` if that is given."""
        self._write(text, [step], replaces)

    def _write(self, text: str, steps: Sequence[int], replaces: str | None = None) -> None:
        if replaces is not None and replaces not in self._ids:
            raise ValueError("no such memory.")
        if replaces is None and self._outdates and text not in self._ids:
            near = (old for old, score in self._nearest(text, 2) if score >= _LEAST_SIMILARITY)
            replaces = next((old for old in near if self._outdates(old, text)), None)
        if replaces is None or replaces == text:
            self._put(text, steps)
            self._record(Write(store="semantic", text=text))
            return
        if text in self._ids:
            self.forget(replaces)
        else:
            self._ids[text] = self._ids.pop(replaces)
            del self._written_at[replaces]
            self._manage.invoke({"action": "update", "id": self._ids[text], "content": text})
        self._put(text, steps)
        self._record(Write(store="semantic", action="update", text=text))

    def forget(self, text: str) -> None:
        # LangMem would report success for an id that it never had.
        if text not in self._ids:
            raise ValueError("no such memory.")
        self._manage.invoke({"action": "delete", "id": self._ids.pop(text)})
        del self._written_at[text]
        self._record(Write(store="semantic", action="delete", text=text))

    def recall(self, situation: Situation) -> list[Recalled]:
        return self.search(situation.query, memory_tokens=situation.memory_tokens)

    def search(
        self, query: str, cutoff: float | None = 0.0, memory_tokens: int | None = None
    ) -> list[Recalled]:
        found = self._nearest(query, most_items(self._top_k, memory_tokens))
        return list(map(self._recalled, near_best(found, cutoff)))

    def contents(self) -> list[Recalled]:
        items = all_items(self._store, _NAMESPACE)
        return [self._recalled(item.value["content"]) for item in items]

    def save(self, folder: Path) -> None:
        write_items(folder, "semantic", list(self._written_at.items()))

    def load(self, folder: Path) -> None:
        for text, steps in read_items(folder, "semantic"):
            self._put(text, steps)

    def _extracted(self, extractor: Any, messages: list[Any], existing: list[Any]) -> list[Any]:
        try:
            with reporting(self._recorder or Recorder()) as warnings:
                extracted = extractor.invoke({"messages": messages, "existing": existing})
        except AttributeError:
            # LangMem's answer to a model that, asked to repair a bad call, replies in plain text.
            self._failed("The model did not repair its call, so nothing was saved.")
            return []
        for _ in warnings:
            self._failed("LangMem dropped a change that it could not apply.")
        return extracted

    def _nearest(self, query: str, limit: int) -> list[tuple[str, float]]:
        arguments = {"query": query, "limit": limit}
        call = {"type": "tool_call", "id": "search", "name": self._search.name, "args": arguments}
        return [(item.value["content"], item.score) for item in self._search.invoke(call).artifact]

    def _put(self, text: str, steps: Sequence[int]) -> None:
        if text not in self._ids:
            # The tool answers "created memory <id>".
            self._ids[text] = self._manage.invoke({"content": text}).split()[-1]
        self._written_at[text] = sorted({*self._written_at.get(text, ()), *steps})

    def _recalled(self, text: str) -> Recalled:
        return Recalled(text, tuple(self._written_at[text]))

    def _failed(self, result: str) -> None:
        self._record(ToolUse(name="Fact", arguments="", result=result, failed=True))

    def _record(self, event: ToolUse | Write) -> None:
        if self._recorder:
            self._recorder.add(event)


def _by_ordered_id(texts: Sequence[str]) -> dict[str, str]:
    """The manager's prompt sorts its ids, so with the store's random ones a replay would differ."""
    return {str(UUID(int=place)): text for place, text in enumerate(texts, 1)}


def _as_messages(steps: Sequence[Step]) -> Iterator[BaseMessage]:
    kinds = {"assistant": AIMessage, "system": SystemMessage}
    for step, date in with_later_dates(steps):
        if date:
            yield SystemMessage(date_line(date))
        if step.role == "tool":
            yield ToolMessage(step.as_text(), tool_call_id="")
        else:
            yield kinds.get(step.role or "", HumanMessage)(step.as_text())
