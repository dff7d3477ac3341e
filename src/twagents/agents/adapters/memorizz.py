"""A Memorizz MemAgent on its filesystem provider."""

import json
import math
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from itertools import accumulate, islice, takewhile
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from langchain_core.embeddings import Embeddings
from pydantic import Field

from twagents.agents.adapters.library import START, importing, openai_client, time_of
from twagents.agents.adapters.turns import SILENCE, Turns
from twagents.agents.baseline import WithMemory
from twagents.agents.labels import Labels, cost
from twagents.agents.prompt import ACTING, Prompter
from twagents.memory.ranking import TopK, most_items
from twagents.memory.saved import read_items, write_items
from twagents.models.gateway import open_gateway
from twagents.models.meter import Meter
from twagents.models.stable import without_ids, without_times
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import ToolCall
from twagents.trace.library_log import reporting
from twagents.trace.recorder import Recorder

_embedder: ContextVar[Embeddings] = ContextVar("embedder")
_CACHE_COUNTS = ("hits", "misses", "bypasses")
_FEWEST = 5
_CANDIDATES_AN_ITEM = 5 / 4
"""The value in Memorizz's default policy."""
_NO_RECALL = ("entity_memory_upsert", "context_window_stats_tool", "request_capability")


class _SeriesEmbedder:
    """Memorizz has one embedder a process. This one hands each text to the calling series' own."""

    def get_embedding(self, text: str, input_type: str = "document", **hints: Any) -> list[float]:
        if input_type == "query":
            return _embedder.get().embed_query(text)
        return _embedder.get().embed_documents([text])[0]

    def get_dimensions(self) -> int:
        return len(self.get_embedding("size"))

    def get_default_model(self) -> str:
        return "twagents"

    def get_provider_info(self) -> dict[str, Any]:
        return {"provider": "twagents", "model": self.get_default_model()}


def _provider(folder: Path) -> Any:
    from memorizz.memory_provider.filesystem import FileSystemConfig, FileSystemProvider

    class OnStepClock(FileSystemProvider):
        """Keeps the steps' times, and hands them out as if the latest step were now."""

        now = START

        def store(self, *arguments: Any, **options: Any) -> str:
            unit: Any = options.get("memory_unit")
            if hasattr(unit, "thread_id"):
                options["memory_unit"] = unit.model_copy(update={"timestamp": self.now.isoformat()})
            return super().store(*arguments, **options)

        def retrieve_by_query(self, *arguments: Any, **options: Any) -> Any:
            rows = super().retrieve_by_query(*arguments, **options)
            behind = datetime.now(UTC) - self.now
            for row in rows or ():
                for key in row.keys() & {"timestamp", "last_accessed_at"} if "role" in row else ():
                    row[key] = (datetime.fromisoformat(row[key]) + behind).isoformat()
            return rows

        def touch_many(self, *arguments: Any, **options: Any) -> int:
            """A search leaves no mark by itself, so that a question teaches nothing."""
            return 0

        def reinforce(self, ids: list[str]) -> None:
            super().touch_many(ids, "conversation_memory", now=self.now)

    return OnStepClock(FileSystemConfig(folder, use_faiss=False))


class Memorizz:
    """Memorizz's MemAgent, which recalls earlier turns and has memory tools of its own."""

    def __init__(
        self,
        embedder: Embeddings,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        scratch: Path,
        scope: str,
        cleanup: ExitStack,
        tools: Annotated[bool, Field(description="offer the model its built-in tools")] = True,
        semantic_cache: Annotated[
            bool, Field(description="answer a step like an earlier one with the same command")
        ] = False,
        top_k: TopK = None,
        max_turns: Annotated[int, Field(ge=1, le=100, description="replies a decision")] = 4,
    ) -> None:
        self._embedder, self._prompter, self._recorder = embedder, prompter, recorder
        self._folder, self._scope, self._context = scratch / "store", scope, meter.settings.context
        self._tools, self._cached = tools, semantic_cache
        self._answering = WithMemory(self, meter, prompter)
        self._top_k, self._max_turns = top_k, max_turns
        self._turns = Turns(meter, recorder, max_turns, self._review)
        self._gateway = cleanup.enter_context(open_gateway(meter, embedder, self._turns))
        self._client = cleanup.enter_context(openai_client(self._gateway))
        self._seen_at: dict[str, list[int]] = {}
        self._labels = Labels()
        self._unanswered: Step | None = None
        self._open()

    def observe(self, step: Step) -> None:
        self._watch()
        self._store.now = time_of(step)
        self._seen_at.setdefault(_key(step.as_text()), []).append(step.number)
        self._labels.add(step)
        self._unanswered = step
        if step.watched:
            self._watch()

    def act(self, situation: Situation) -> str:
        if situation.is_question:  # Its own loop would store the question and the reply.
            return self._answering.act(situation)
        step, self._unanswered = situation.window[-1], None
        self._situation, self._budget = situation, self._prompter.budget(situation)
        prompt = self._prompter.messages(situation)[-1]["content"]
        self._turns.decide(step.as_text(), prompt, situation.commands)
        before = self._agent.semantic_cache_stats()
        with self._calling():
            reply = self._agent.run(step.as_text(), **self._scopes(step))
        after = self._agent.semantic_cache_stats()
        counts = {name: after.get(name, 0) - before.get(name, 0) for name in _CACHE_COUNTS}
        if self._cached:
            self._recorder.note("semantic_cache", **counts)
        if not counts["hits"]:
            # After a failure it returns an apology, which would pass for a bad command.
            if not self._turns.finished:
                raise RuntimeError(f"Memorizz gave up its turn: {reply}")
            self._note_context_window()
        return "" if reply == SILENCE else reply

    def recall(self, situation: Situation) -> list[Recalled]:
        if situation.is_question:
            self._watch()
        with self._calling():
            return list(self._search(situation, situation.memory_tokens))

    def contents(self) -> list[Recalled]:
        from memorizz import MemoryType

        with self._calling():
            provider = self._agent.memory_provider
            turns = provider.list_all(MemoryType.CONVERSATION_MEMORY)
            entities = provider.list_all(MemoryType.ENTITY_MEMORY)
        texts = {
            row["content"]
            for row in turns
            if row["role"] in ("user", "assistant") or _key(row["content"]) in self._seen_at
        }
        texts |= {self._profile(row) for row in entities}
        return [self._item(text) for text in sorted(texts)]

    def save(self, folder: Path) -> None:
        self._watch()
        logs = shutil.ignore_patterns("shared_memory")  # Its own traces, some 20 KB a turn.
        shutil.copytree(self._folder, folder / "memorizz", ignore=logs)
        write_items(folder, "steps", list(self._seen_at.items()))

    def load(self, folder: Path) -> None:
        self.close()
        shutil.rmtree(self._folder)
        shutil.copytree(folder / "memorizz", self._folder)
        self._seen_at = dict(read_items(folder, "steps"))
        self._open()

    def close(self) -> None:
        with self._calling():
            report = self._agent.close()
        if not report["ok"]:
            self._recorder.note("library_warning", logger="memorizz", message=report["errors"])

    def _open(self) -> None:
        with importing("memorizz", "MEMORIZZ_HOME"):
            from memorizz.embeddings import set_global_embedding_manager
            from memorizz.llms.openai import OpenAI
            from memorizz.memagent.builders import MemAgentBuilder

        routed: Any = _SeriesEmbedder()
        set_global_embedding_manager(routed)
        gateway = self._gateway
        model = OpenAI(gateway.api_key, gateway.model, gateway.base_url, self._context)
        model.client.close()
        model.client = self._client
        with self._calling(settle=False), importing("memorizz"):
            self._store = _provider(self._folder)
            agent: Any = (
                MemAgentBuilder()
                .with_name(self._scope)
                .with_instruction(f"{self._prompter.instructions} {ACTING * self._tools}".strip())
                .with_model(model)
                .with_memory_provider(self._store)
                .with_memory_ids(self._scope)
                .with_semantic_cache(self._cached, scope="local")
                .with_max_steps(self._max_turns + 1)
                .as_ephemeral()
                .build()
            )
        self._agent = agent
        if not self._tools:
            for name in agent.tool_manager.list_tools():
                agent.tool_manager.remove_tool(name)
            agent._build_llm_tools = lambda *query, **scope: None
        # It has no hook between recall and prompt, and it refuses prompts that do fit the model.
        agent._build_context = self._bounded_context
        agent._fit_prompt = lambda messages, tools: messages

    @contextmanager
    def _calling(self, *, settle: bool = True) -> Iterator[None]:
        token = _embedder.set(self._embedder)
        try:
            with reporting(self._recorder):
                yield
                if settle:
                    # It embeds in the background, and a row without its vector is never found.
                    self._agent._shutdown_embedding_backfill(timeout=None)
                    self._agent.wait_for_memory_upkeep()
        finally:
            _embedder.reset(token)

    def _scopes(self, step: Step) -> dict[str, str]:
        """A thread for each step leaves it no history but the window, which is in the prompt."""
        return {"memory_id": self._scope, "user_id": "player", "thread_id": f"step-{step.number}"}

    def _watch(self) -> None:
        """Stores the turn of a step that gets no reply, as `run` would: rated and embedded."""
        from memorizz.memagent.utils.importance import ImportanceRater

        step, self._unanswered = self._unanswered, None
        if step and (text := step.as_text()).strip():
            role = step.role or "user"
            thread = {} if step.session is None else {"thread_id": f"session-{step.session}"}
            turn = {
                "role": role,
                "content": text,
                "timestamp": self._store.now.isoformat(),
                "importance": ImportanceRater().rate(text, role=role)[0],
                "embedding": self._embedder.embed_documents([text])[0],
                "agent_id": self._agent.agent_id,
            }
            self._store.store(turn | self._scopes(step) | thread, "conversation_memory")

    def _search(self, situation: Situation, tokens: int | None) -> dict[Recalled, str]:
        """Best first, each with the id of its turn.

        It weighs recency against relevance among all that it is asked for, so asking for more
        than fits would let in late turns that have nothing to do with the query.
        """
        from memorizz import MemoryType

        agent, scope = self._agent, {"memory_id": self._scope, "user_id": "player"}
        entities = agent.entity_memory_manager.build_context_with_diagnostics(
            situation.query, **scope
        )
        profiles = {self._item(self._profile(profile)): "" for profile in entities["profiles"]}
        nearest = agent.memory_manager.retrieve_relevant_memories(
            situation.query, MemoryType.CONVERSATION_MEMORY, limit=sys.maxsize, **scope
        )
        in_view = [step.as_text() for step in situation.window]
        if self._top_k or tokens is None:
            most = most_items(self._top_k, None)
            return profiles | self._ranked(nearest[: _candidates_for(most)], in_view, most)
        totals = accumulate(self._cost(self._item(row["content"])) for row in nearest)
        fitting = sum(1 for _ in takewhile(lambda total: total <= tokens, totals))
        count = _candidates_for(fitting)
        # It drops near duplicates, which leaves room for more.
        while True:
            found = self._ranked(nearest[:count], in_view, count)
            if sum(map(self._cost, found)) > tokens or count >= len(nearest):
                return profiles | found
            count = math.ceil(count * 1.5)

    def _ranked(
        self, turns: list[dict[str, Any]], in_view: list[str], most: int
    ) -> dict[Recalled, str]:
        from memorizz.memagent.utils.context_dedup import dedupe_and_select

        rows = dedupe_and_select(
            [("episodic", turn) for turn in turns],
            history_texts=in_view,
            scoring=self._agent.retrieval_scoring,
            max_items=len(turns),
            max_chars_per_item=None,
        )
        rows.sort(key=lambda row: -row["scoring"]["relevance_raw"])
        vector_of = {turn["id"]: turn["embedding"] for turn in turns}
        scores = [row["scoring"]["score"] for row in rows]
        picks = _diverse_first(scores, [vector_of[row["id"]] for row in rows])
        return {self._item(rows[pick]["text"]): rows[pick]["id"] for pick in islice(picks, most)}

    def _bounded_context(self, query: str, *scopes: Any, **options: Any) -> dict[str, Any]:
        situation, ids = self._situation, {}

        def search() -> list[Recalled]:
            ids.update(self._search(situation, self._budget.left))
            return list(ids)

        found = self._budget.recall(search, situation.query)
        self._store.reinforce([ids[item] for item in found if ids.get(item)])
        kept = sorted(found, key=_last_step)
        rows = [{"source": _source(item), "text": item.text} for item in kept]
        return {"query": query, "conversation_history": [], "retrieved_memories": rows}

    def _review(self, call: ToolCall, result: str) -> tuple[str, bool]:
        """Every tool that may answer from memory shares the budget."""
        result, failed = without_times(result), _is_failure(result)
        if failed or call.name in _NO_RECALL:
            return result, failed
        query = without_ids(call.arguments)
        kept = self._budget.recall(lambda: [without_ids(result)], query, call.name)
        return result[: len(kept[0].text)] if kept else "Nothing new.", False

    def _note_context_window(self) -> None:
        stats = self._agent.get_context_window_stats() or {}
        names = ["prompt_tokens", "completion_tokens", "total_tokens"]
        if self._context:  # Otherwise these are Memorizz's guess from a model's name.
            names += ["context_window_tokens", "percentage_used"]
        self._recorder.note("context_window", **{name: stats.get(name) for name in names})

    def _profile(self, entity: dict[str, Any]) -> str:
        facts = entity.get("attributes") or {}
        pairs = (
            facts.items() if isinstance(facts, dict) else [(f["name"], f["value"]) for f in facts]
        )
        return f"{entity.get('name')}: " + ", ".join(f"{name} = {value}" for name, value in pairs)

    def _cost(self, item: Recalled) -> int:
        """With the date and the role that the prompt will show."""
        return cost(self._labels.added_to(item, len(item.text)) if item.steps else item)

    def _item(self, text: str) -> Recalled:
        return Recalled(text, tuple(self._seen_at.get(_key(text), ())))


def _candidates_for(items: int) -> int:
    return max(_FEWEST, math.ceil(items * _CANDIDATES_AN_ITEM))


def _diverse_first(scores: list[float], vectors: list[list[float]]) -> Iterator[int]:
    """The picks of maximal marginal relevance, as its loop makes them with `query_embedding`.

    Its own code returns them by time, which hides the best from the budget. It also takes cubic
    time: minutes for one question at a large budget.
    """
    from memorizz.memagent.utils.context_dedup import DEFAULT_MMR_LAMBDA

    units = np.array([np.array(vector) / (np.linalg.norm(vector) or 1) for vector in vectors])
    gains, likeness = DEFAULT_MMR_LAMBDA * np.array(scores), np.zeros(len(scores))
    for _ in scores:
        pick = int(np.argmax(gains - (1 - DEFAULT_MMR_LAMBDA) * likeness))
        yield pick
        gains[pick], likeness = -np.inf, np.maximum(likeness, units @ units[pick])


def _key(text: str) -> str:
    return " ".join(text.split())


def _source(item: Recalled) -> str:
    return f"step {item.steps[-1]} {item.stamp}".strip() if item.steps else "memory"


def _last_step(item: Recalled) -> tuple[int, ...]:
    return item.steps[-1:]


def _is_failure(result: str) -> bool:
    try:
        answer = json.loads(result)
    except ValueError:
        return result.startswith("Error")
    return isinstance(answer, dict) and bool(answer.get("error") or answer.get("ok") is False)
