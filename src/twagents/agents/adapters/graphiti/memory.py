"""Graphiti's temporal knowledge graph, on an embedded Kuzu database."""

import asyncio
import json
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from langchain_core.embeddings import Embeddings
from pydantic import Field, ValidationError

from twagents.agents.adapters.graphiti.database import open_driver
from twagents.agents.adapters.library import (
    WHAT_TO_EXTRACT,
    extract,
    importing,
    openai_client,
    time_of,
)
from twagents.agents.prompt import Prompter
from twagents.memory.ranking import TopK, most_items
from twagents.memory.saved import read_items, write_items
from twagents.memory.sessions import (
    is_session,
    numbers_of,
    place_of,
    transcript,
    with_later_dates,
    with_role,
)
from twagents.models.gateway import Gateway, open_gateway
from twagents.models.meter import Meter
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import Write
from twagents.trace.library_log import reporting
from twagents.trace.recorder import Recorder

_FILE = "graph.kuzu"
_MOST_WORDS = 128
"""Graphiti's keyword search finds nothing for a query of more words than this."""


class _UnreadableError(Exception):
    """The model's reply was no JSON."""


class Graphiti:
    """Graphiti: the model makes sessions into facts of a graph, which later ones can outdate."""

    def __init__(
        self,
        embedder: Embeddings,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        scratch: Path,
        cleanup: ExitStack,
        infer: Annotated[
            bool, Field(description="build the graph; if false, search the steps by keywords")
        ] = True,
        top_k: TopK = None,
    ) -> None:
        self._recorder, self._infer, self._top_k = recorder, infer, top_k
        self._is_chat, self._embedder, self._file = prompter.is_chat, embedder, scratch / _FILE
        complete = partial(extract, meter, recorder)
        self._gateway = cleanup.enter_context(open_gateway(meter, embedder, complete))
        self._latest: dict[str | None, list[str]] = {}
        """The id of the latest episode, by its session."""
        self._loop = cleanup.enter_context(asyncio.Runner())
        self._steps_of: dict[str, list[int]] = {}
        """Step numbers by an episode's id. Without extraction, by its text, stored once."""
        self._open()

    def remember(self, step: Step) -> None:
        self.remember_many([step])

    def remember_many(self, steps: Sequence[Step]) -> None:
        if not self._infer:
            for step in steps:
                self._store(step)
        elif is_session(steps, is_chat=self._is_chat):
            # Ten earlier sessions in each prompt would pass most contexts.
            self._add_episode(steps, self._latest.get(steps[0].session, []))
        else:
            for step in steps:
                self._add_episode([step], None)

    def recall(self, situation: Situation) -> list[Recalled]:
        from graphiti_core.search import search_config as config
        from graphiti_core.search.search_config_recipes import EDGE_HYBRID_SEARCH_RRF

        most = most_items(self._top_k, situation.memory_tokens)
        if self._infer:
            # What `search` does, but that sets the limit in a recipe which all threads share.
            recipe = EDGE_HYBRID_SEARCH_RRF.model_copy(update={"limit": most})
            facts = self._search(situation, recipe).edges
            return [self._fact(fact, dated=bool(situation.time)) for fact in facts]
        in_view = {step.as_text() for step in situation.window}
        by_words = config.EpisodeSearchConfig(search_methods=[config.EpisodeSearchMethod.bm25])
        recipe = config.SearchConfig(episode_config=by_words, limit=most + len(in_view))
        found = map(self._episode, self._search(situation, recipe).episodes)
        return [item for item in found if item.text not in in_view][:most]

    def contents(self) -> list[Recalled]:
        from graphiti_core.edges import EntityEdge
        from graphiti_core.errors import GroupsEdgesNotFoundError
        from graphiti_core.nodes import EpisodicNode

        kind, item = (EntityEdge, self._fact) if self._infer else (EpisodicNode, self._episode)
        try:
            held = self._run(kind.get_by_group_ids(self._graph.driver, [""]))
        except GroupsEdgesNotFoundError:
            return []
        return sorted(map(item, held), key=lambda item: (item.steps, item.text))

    def save(self, folder: Path) -> None:
        write_items(folder, "steps", list(self._steps_of.items()))
        self._run(self._graph.driver.execute_query("CHECKPOINT"))
        shutil.copy(self._file, folder / _FILE)

    def load(self, folder: Path) -> None:
        self.close()
        shutil.copy(folder / _FILE, self._file)
        self._steps_of = dict(read_items(folder, "steps"))
        self._open()

    def close(self) -> None:
        self._run(self._graph.llm_client.client.close())
        self._graph.driver.client.close()
        self._graph.driver.db.close()

    def _open(self) -> None:
        with importing("graphiti_core"):
            self._graph = _graph(self._gateway, self._embedder, open_driver(self._file))

    def _store(self, step: Step) -> None:
        from graphiti_core.nodes import EpisodeType, EpisodicNode

        if (text := step.as_text()) not in self._steps_of:
            node = EpisodicNode(
                name=f"step {step.number}",
                source=EpisodeType.text,
                source_description="history",
                group_id="",
                content=text,
                valid_at=time_of(step),
            )
            self._run(node.save(self._graph.driver))
        self._steps_of.setdefault(text, []).append(step.number)

    def _add_episode(self, steps: Sequence[Step], context: list[str] | None) -> None:
        """`context` has the ids of the episodes that the model sees too. None is the latest ten."""
        from graphiti_core.nodes import EpisodeType

        # One date is the reference time. A line that gave it would pass for a speaker's.
        has_dates = any(date for _, date in with_later_dates(steps))
        adding = self._graph.add_episode(
            name=f"step {steps[0].number}",
            source=EpisodeType.message if self._is_chat else EpisodeType.text,
            source_description="history",
            episode_body=transcript(steps) if has_dates else "\n".join(map(with_role, steps)),
            reference_time=time_of(next((step for step in steps if step.time), steps[0])),
            previous_episode_uuids=context,
            custom_extraction_instructions=None if self._is_chat else WHAT_TO_EXTRACT,
        )
        try:
            added = self._run(adding)
        except (_UnreadableError, ValidationError) as error:
            self._recorder.note("library_warning", logger="graphiti", message=repr(error)[:500])
            facts = []
        else:
            self._steps_of[added.episode.uuid], facts = list(numbers_of(steps)), added.edges
            self._latest = {steps[0].session: [added.episode.uuid]}
        for fact in facts:
            action: Literal["create", "update"] = "update" if self._is_over(fact) else "create"
            self._recorder.add(Write(store="graph", action=action, text=self._fact(fact).text))
        if not facts:
            self._recorder.note("nothing_extracted", **place_of(steps))

    def _run(self, call: Any) -> Any:
        async def reported() -> Any:
            with reporting(self._recorder):
                return await call

        return self._loop.run(reported())

    def _search(self, situation: Situation, recipe: Any) -> Any:
        query = " ".join(situation.query.split()[:_MOST_WORDS])
        return self._run(self._graph.search_(query, recipe))

    def _episode(self, episode: Any) -> Recalled:
        return Recalled(episode.content, tuple(self._steps_of[episode.content]))

    def _fact(self, fact: Any, *, dated: bool = False) -> Recalled:
        steps = sorted(
            {step for episode in fact.episodes for step in self._steps_of.get(episode, ())}
        )
        text = f"No longer true: {fact.fact}" if self._is_over(fact) else fact.fact
        if dated and fact.valid_at:  # Graphiti turns "yesterday" into this date, and not into text.
            text += f" (valid from {fact.valid_at:%Y-%m-%d})"
        return Recalled(text, tuple(steps))

    @staticmethod
    def _is_over(fact: Any) -> bool:
        return bool(fact.invalid_at or fact.expired_at)


def _graph(gateway: Gateway, embedder: Embeddings, driver: Any) -> Any:
    import graphiti_core
    from graphiti_core.cross_encoder import OpenAIRerankerClient
    from graphiti_core.embedder import EmbedderClient
    from graphiti_core.llm_client import LLMConfig
    from graphiti_core.llm_client.errors import EmptyResponseError
    from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient

    class Model(OpenAIGenericClient):
        async def _generate_response(self, *arguments: Any, **options: Any) -> Any:
            try:
                return await super()._generate_response(*arguments, **options)
            except (json.JSONDecodeError, EmptyResponseError) as error:
                # It would sleep for up to two minutes and ask the same again, three times over.
                raise _UnreadableError(str(error)) from None

    class Embedder(EmbedderClient):
        async def create(self, input_data: Any) -> list[float]:
            return embedder.embed_query(
                input_data if isinstance(input_data, str) else input_data[0]
            )

        async def create_batch(self, input_data_list: list[str]) -> list[list[float]]:
            return embedder.embed_documents(input_data_list)

    config = LLMConfig(gateway.api_key, gateway.model, gateway.base_url, small_model=gateway.model)
    client = openai_client(gateway, asynchronous=True)
    return graphiti_core.Graphiti(
        graph_driver=driver,
        llm_client=Model(config, client=client),
        embedder=Embedder(),
        cross_encoder=OpenAIRerankerClient(config, client),
        max_coroutines=1,  # So that the calls of a step come in one order.
    )
