"""LangMem's episodic and semantic memory, behind tools in a ReAct loop."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from pydantic import Field

from twagents.agents.acting import acting
from twagents.agents.budget import RecallBudget
from twagents.agents.labels import in_time_order
from twagents.agents.prompt import Prompter
from twagents.memory.outdating import MOST_CALLS, SameQuestion
from twagents.memory.ranking import Cutoff, TopK, cutoff_for
from twagents.memory.semantic import WHAT_TO_KEEP, Facts, SemanticMemory
from twagents.memory.sessions import is_session, place_of
from twagents.memory.store import StoreMemory, indexed_store
from twagents.models.chat import MeteredChat
from twagents.models.meter import Meter
from twagents.models.provider import Reply, Request
from twagents.models.tokens import count_tokens
from twagents.protocols import Recalled, Situation, Step
from twagents.tools.cut_replies import note_if_cut, with_closed_call
from twagents.tools.react import ReactLoop
from twagents.tools.tool import BadCallError, Tool
from twagents.trace.recorder import Recorder

_WATCHING = (
    "For now you only watch. Save what this step says, so that you can use it later. "
    "If it makes a saved fact outdated, give that fact as `replaces`."
)
# The embedded model is shown no optional argument, and would save an example's words as a fact.
_UPDATING = (
    ' For a new fact: {"content": "..."}. '
    'Only if the same thing has moved or changed: {"content": "...", "replaces": "..."}'
)
_NOTHING = "Nothing new was found."
_TRIES = 3
_TOKENS_A_FACT, _LONGEST_FACT = 40, 160
"""For the embedded model: the session's tokens for each fact, and a fact's characters."""


class _SessionReading:
    """Stands in for the meter while LangMem's manager reads one session."""

    def __init__(self, meter: Meter, recorder: Recorder, most_facts: int | None) -> None:
        self._meter, self._recorder, self._left = meter, recorder, _TRIES
        self._most_facts = most_facts

    def complete(self, request: Request) -> Reply:
        if not self._left:  # After some bad calls, the manager would ask again without end.
            return Reply()
        self._left -= 1
        tools = deepcopy(request.tools)
        for tool in (each["function"] for each in tools):
            if self._most_facts and tool["name"] == Facts.__name__:
                facts = tool["parameters"]["properties"]["facts"]
                facts["maxItems"], facts["items"]["maxLength"] = self._most_facts, _LONGEST_FACT
        # Left free, a small model answers the conversation, and saves nothing.
        reply = self._meter.complete(replace(request, tools=tools, must_call=True))
        note_if_cut(reply, self._recorder)
        return with_closed_call(reply, Facts.__name__)


class LangMem:
    """Working, episodic and semantic memory, with LangMem's tools in a ReAct loop."""

    def __init__(
        self,
        model: BaseChatModel,
        embedder: Embeddings,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        control: Annotated[
            Literal["agent", "static", "both"],
            Field(description="who saves and searches: the model, LangMem's manager, or both"),
        ] = "agent",
        stores: Annotated[
            tuple[Literal["episodic", "semantic"], ...],
            Field(min_length=1, description="the memories that it has"),
        ] = ("episodic", "semantic"),
        top_k: TopK = None,
        cutoff: Cutoff = None,
        max_turns: Annotated[int, Field(ge=1, le=100, description="model calls a decision")] = 4,
    ) -> None:
        self._prompter, self._cutoff = prompter, cutoff_for(cutoff, top_k)
        self._by_tools, self._automatic = control != "static", control != "agent"
        self._meter, self._recorder = meter, recorder
        self._loop = ReactLoop(meter, recorder, max_turns)
        self._episodes = self._facts = None
        if "episodic" in stores:
            self._episodes = StoreMemory(indexed_store(embedder), top_k)
        # In a chat, one question has many answers that are true together, as with likes.
        is_small_player = meter.settings.provider == "local" and not prompter.is_chat
        self._outdates = SameQuestion(meter) if is_small_player else None
        if "semantic" in stores:
            self._facts = SemanticMemory(model, embedder, top_k, recorder, self._outdates)
        self._stores = [store for store in (self._facts, self._episodes) if store]
        self._now = 0

    def observe(self, step: Step) -> None:
        self._begin(step)
        if self._episodes:
            self._episodes.remember(step)
        if self._facts and self._automatic:
            self._facts.remember(step)
        if self._facts and self._by_tools and step.watched:
            related = self._facts.related(step)
            system = f"{self._prompter.instructions} {_WATCHING}"
            if related:
                # Beside the step, a small model would save these again in its place.
                system += "\n- ".join(["\n\nSaved facts:", *related])
            messages = [
                {"role": "system", "content": system},
                {"role": "user", "content": step.as_text()},
            ]
            self._loop.one_turn(messages, self._saving_tool(self._facts, related))

    def remember_many(self, steps: Sequence[Step]) -> None:
        if not is_session(steps, is_chat=self._prompter.is_chat):
            for step in steps:
                self.observe(step)
            return
        self._begin(steps[-1])
        if self._episodes:
            for step in steps:
                self._episodes.remember(step)
        if self._facts:
            self._read_session(self._facts, steps)

    def act(self, situation: Situation) -> str:
        budget = self._prompter.budget(situation)
        situation = replace(situation, memory_tokens=budget.left)
        recalled = []
        if self._automatic:
            recalled = budget.recall(lambda: self.recall(situation), situation.query)
        act, words = acting(situation, is_chat=self._prompter.is_chat)
        messages = self._prompter.messages(situation, recalled, words, searching=self._by_tools)
        return self._loop.decide(messages, situation.commands, self._offer(situation, budget), act)

    def contents(self) -> list[Recalled]:
        return [item for store in self._stores for item in store.contents()]

    def save(self, folder: Path) -> None:
        for store in self._stores:
            store.save(folder)

    def load(self, folder: Path) -> None:
        for store in self._stores:
            store.load(folder)

    def recall(self, situation: Situation) -> list[Recalled]:
        """The stores take turns, so that neither uses up the budget."""
        # Only the model's own query names one thing, so that the scores can tell when to stop.
        query, cutoff = situation.query, self._cutoff or 0.0
        facts, episodes = self._facts, self._episodes
        found = [
            facts.search(query, cutoff, situation.memory_tokens) if facts else [],
            episodes.search(query, situation, cutoff) if episodes else [],
        ]
        ranked = [pair for items in found for pair in enumerate(items)]
        return [item for _, item in sorted(ranked, key=lambda pair: pair[0])]

    def _begin(self, latest: Step) -> None:
        self._now = latest.number
        if self._outdates:
            self._outdates.calls_left = MOST_CALLS

    def _read_session(self, facts: SemanticMemory, steps: Sequence[Step]) -> None:
        """LangMem's tools are for an agent that takes part. A finished session is the manager's."""

        def read(related: list[str]) -> list[str] | None:
            reading: Any = _SessionReading(self._meter, self._recorder, most_facts)
            model = MeteredChat.model_construct(meter=reading)
            return facts.read_session(steps, model, related, is_chat=self._prompter.is_chat)

        if self._outdates:
            # The embedded model can't patch an old fact, and would list new ones without end.
            tokens = sum(count_tokens(step.as_text()) for step in steps)
            related, most_facts = [], 1 + tokens // _TOKENS_A_FACT
        else:
            related, most_facts = facts.related(*steps), None
        new = read(related)
        if new is None and related:  # It spent its one call on an old fact.
            new = read([])
        if not new:
            self._recorder.note("nothing_extracted", **place_of(steps))

    def _offer(self, situation: Situation, budget: RecallBudget) -> Callable[[], list[Tool]]:
        facts, episodes, cutoff = self._facts, self._episodes, self._cutoff
        found_facts: list[str] = []

        def searching(name: str, about: str, search: Callable[[str], list[Recalled]]) -> Tool:
            def run(query: str) -> str:
                # A small model echoes our answer, and a search returns items for any text.
                if query.strip(" .").casefold() == _NOTHING.strip(".").casefold():
                    raise BadCallError("That was the answer to your search, not a query.")
                # A small model acts on what it was told last, so that should be no bare refusal.
                found = budget.recall(lambda: search(query), query, name, repeats=True)
                if facts and name == "search_memory":
                    # A fact that the budget cut short is not the one that the store knows.
                    new = [item.text for item in found if item.text not in found_facts]
                    found_facts.extend(text for text in new if text in facts)
                return in_time_order(found) or _NOTHING

            return Tool(name, f"Search {about}.", "query", run)

        def offer() -> list[Tool]:
            tools = []
            if facts and self._by_tools:
                about = "the facts that you saved"
                search = partial(facts.search, cutoff=cutoff, memory_tokens=budget.left)
                tools.append(searching("search_memory", about, search))
                if not situation.is_question:
                    tools.append(self._saving_tool(facts, found_facts))
            if episodes and self._by_tools:
                about = "the steps that you have seen"
                search = partial(episodes.search, situation=situation, cutoff=cutoff)
                tools.append(searching("search_episodes", about, search))
            return tools

        return offer

    def _saving_tool(self, facts: SemanticMemory, found: list[str]) -> Tool:
        """A model invents any argument that it cannot know, so it may name only facts in view."""

        def run(content: str, replaces: str | None = None, delete: bool = False) -> str:
            is_known = replaces in found and replaces in facts
            if not is_known and (replaces is not None or delete is True):
                raise BadCallError('"replaces" must be the text of a fact that you found.')
            if replaces is not None and delete is True:
                facts.forget(replaces)
            else:
                facts.write(content, self._now, replaces)
            if replaces is not None:
                found.remove(replaces)
            return "Deleted." if delete is True else "Saved."

        optional = {
            "replaces": {
                "type": "string",
                "enum": list(found),
                "description": "An outdated fact that you found.",
            },
            "delete": {"type": "boolean", "description": "Delete that fact, and save nothing."},
        }
        about = f"Save {WHAT_TO_KEEP}." + (_UPDATING if found else "")
        return Tool("manage_memory", about, "content", run, optional if found else {})
