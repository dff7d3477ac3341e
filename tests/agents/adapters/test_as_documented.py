"""One history goes through our adapter, and through the few lines of the library's own docs."""

import asyncio
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest
from arena import player
from scripted import reader, text_of, word_vector

from twagents import Situation, Step
from twagents.agents.labels import cost
from twagents.agents.spec import memory_of
from twagents.models import embedder as embedder_module
from twagents.trace.events import Recall

TEXTS = [
    "The sextant is in the crimson chest.",
    "Where is the cook? The cook is in the galley, and it is the hour of the soup.",
    "Rain drums on the deck above the cabin.",
    "The lantern hangs in the hold, beside seven barrels.",
    "Mara polishes a brass sextant and hums.",
    "A gull steals biscuit from an open sack.",
    "The compass is on the table in the chart room.",
    "The sextant is now under the bunk, behind two boots.",
    "Ivo coils rope until dusk.",
    "The anchor is where it always is, at the bow.",
]
TEXTS[4:4] = [
    "-= Locker =-\nInside:\nbrass\nsextant\n\tcloth",
    "Mara polishes a brass sextant on the stairs.",
    "Mara polishes a brass sextant and whistles a tune.",
    "".join(f"Wave {chr(97 + number % 26) * 3} rolls by. " for number in range(45))
    + "At last the brass sextant is where the log is.",
    TEXTS[2],
]
STEPS = [Step(number, None, text, watched=True) for number, text in enumerate(TEXTS)]
DISTINCT = list(dict.fromkeys(TEXTS))
"""What a library gets from us if it stores steps as they are."""
ASKED = "Where is the brass sextant?"
TOP = 6


def question(memory_tokens=512):
    return Situation(ASKED, ASKED, ("bunk",), memory_tokens=memory_tokens, is_question=True)


@pytest.fixture(autouse=True)
def scripted(server):
    server.model = player


@pytest.fixture
def ours(enter):
    """What the adapter recalls, best first."""

    def ours(name, **options):
        agent, _ = enter(name, top_k=TOP, **options)
        for step in STEPS:
            agent.observe(step)
        return [item.text for item in memory_of(agent).recall(question())]

    return ours


@pytest.fixture
def embedder(offer):
    return offer().embedder


def by_cosine():
    def similarity(text):
        vector = word_vector(text)
        product = sum(a * b for a, b in zip(vector, word_vector(ASKED), strict=True))
        return product / sum(it * it for it in vector) ** 0.5

    return sorted(DISTINCT, key=similarity, reverse=True)[:TOP]


@pytest.fixture
def mem0_config(server, embedder, tmp_path, monkeypatch):
    """mem0 would download its keyword encoder's stop words, which are NLTK's."""
    import fastembed
    from bm25s.stopwords import STOPWORDS_EN_PLUS

    (tmp_path / "english.txt").write_text("\n".join(STOPWORDS_EN_PLUS))

    class Offline(fastembed.SparseTextEmbedding):  # A class, as Qdrant calls its class methods.
        def __init__(self, model_name):
            super().__init__(model_name, str(tmp_path), specific_model_path=str(tmp_path))

    monkeypatch.setattr(fastembed, "SparseTextEmbedding", Offline)
    store = {"path": str(tmp_path / "qdrant"), "embedding_model_dims": len(word_vector(""))}
    return {
        "llm": {"provider": "openai", "config": {"api_key": "x", "openai_base_url": server.url}},
        "embedder": {"provider": "langchain", "config": {"model": embedder}},
        "vector_store": {"provider": "qdrant", "config": store},
        "history_db_path": ":memory:",
    }


@pytest.mark.extra("mem0")
@pytest.mark.parametrize("infer", [True, False])
def test_mem0(ours, mem0_config, infer):
    found = ours("mem0", infer=infer)
    from mem0 import Memory

    memory = Memory.from_config(mem0_config)
    for text in TEXTS if infer else DISTINCT:
        memory.add([{"role": "user", "content": text}], user_id="alice", infer=infer)
    results = memory.search(ASKED, filters={"user_id": "alice"}, top_k=TOP)["results"]
    assert found == [it["memory"] for it in results] != by_cosine()


@pytest.mark.extra("agentscope")
def test_agentscope(enter, server, mem0_config):
    adapter, recorder = enter("agentscope", mode="static_control", top_k=TOP)
    for step in STEPS:
        adapter.observe(step)
    server.model = lambda body: player(body) if "response_format" in body else {"content": "Aye."}
    adapter.act(question())
    (recall,) = (it for it in recorder.events if isinstance(it, Recall))
    from agentscope.agent import Agent
    from agentscope.credential import OpenAICredential
    from agentscope.message import UserMsg
    from agentscope.middleware import Mem0Middleware
    from agentscope.model import OpenAIChatModel
    from mem0 import AsyncMemory

    async def converse():
        credential = OpenAICredential(api_key="x", base_url=server.url)
        model = OpenAIChatModel(credential, "scripted", stream=False)
        client = AsyncMemory.from_config(mem0_config)
        memory = Mem0Middleware(user_id="alice", client=client, mode="static_control", top_k=TOP)
        for text in (*TEXTS, ASKED):
            await Agent("crew", "Help.", model, middlewares=[memory]).reply(UserMsg("alice", text))

    asyncio.run(converse())
    prompt = text_of([it for it in server.requests if "response_format" not in it][-1])
    shown = sorted((it for it in DISTINCT if it in prompt), key=prompt.index)
    assert [it.text for it in recall.items] == shown != by_cosine()
    assert [it.text for it in adapter.recall(question())] == shown


@pytest.mark.extra("memorizz")
def test_memorizz(ours, server, embedder, tmp_path):
    found = ours("memorizz")
    from memorizz import MemoryType, RetrievalPolicy
    from memorizz.llms.openai import OpenAI
    from memorizz.memagent.builders import MemAgentBuilder
    from memorizz.memory_provider.filesystem import FileSystemConfig, FileSystemProvider

    from twagents.agents.adapters.memorizz import _embedder

    server.model, turns = lambda body: {"content": "Aye."}, MemoryType.CONVERSATION_MEMORY
    token = _embedder.set(embedder)  # The process has one embedder, which the adapter has set.
    provider = FileSystemProvider(FileSystemConfig(tmp_path, use_faiss=False))
    provider.touch_many = lambda *ids, **options: 0  # A question reinforces nothing.
    model = OpenAI("x", "scripted", server.url, 100_000)
    agent = MemAgentBuilder().with_model(model).with_memory_provider(provider).build()
    for number, text in enumerate(TEXTS):
        agent.run(text, "ship", thread_id=str(number), retrieval_policy=RetrievalPolicy.disabled())
    agent._shutdown_embedding_backfill(timeout=None)
    start = datetime.now(UTC) - timedelta(hours=1)
    for turn in provider.list_all(turns):  # As if a minute had passed between them.
        time = start + timedelta(minutes=int(turn["thread_id"]))
        provider.update_by_id(turn["id"], {"timestamp": time.isoformat()}, turns)
    picked = []
    for count in range(1, TOP + 1):  # It returns its picks by time, so each turn shows one more.
        policy = RetrievalPolicy(candidate_limit=8, max_items=count, max_chars_per_item=None)
        agent.run(ASKED, "ship", thread_id="question", retrieval_policy=policy)
        items = agent.last_retrieval_evidence()["items"]
        picked += [it["text"] for it in items if it["text"] not in picked]
        agent._shutdown_embedding_backfill(timeout=None)
        for turn in provider.list_all(turns):
            if turn["thread_id"] == "question":
                provider.delete_by_id(turn["id"], turns)
    agent.close()
    _embedder.reset(token)
    assert found == picked != by_cosine()


@pytest.mark.parametrize("store", ["semantic", "episodic"])
def test_langmem(ours, server, embedder, store):
    from langgraph.store.memory import InMemoryStore
    from langmem import create_manage_memory_tool, create_search_memory_tool

    server.model = reader
    memories = InMemoryStore(index={"dims": 64, "embed": embedder, "fields": ["content"]})
    manage = create_manage_memory_tool(("memories",), store=memories)
    search = create_search_memory_tool(("memories",), store=memories)
    for text in DISTINCT:
        manage.invoke({"content": text})
    results = json.loads(search.invoke({"query": ASKED, "limit": TOP}))
    assert ours("langmem", stores=[store]) == [it["value"]["content"] for it in results]


@pytest.mark.extra("graphiti")
@pytest.mark.filterwarnings("ignore:The Kuzu backend is deprecated")
def test_graphiti(ours, server):
    found = ours("graphiti")
    from graphiti_core import Graphiti
    from graphiti_core.cross_encoder import OpenAIRerankerClient
    from graphiti_core.driver.kuzu_driver import KuzuDriver
    from graphiti_core.embedder import OpenAIEmbedder, OpenAIEmbedderConfig
    from graphiti_core.graph_queries import get_fulltext_indices
    from graphiti_core.llm_client import LLMConfig
    from graphiti_core.llm_client.openai_generic_client import OpenAIGenericClient
    from graphiti_core.nodes import EpisodeType

    async def search():
        config, driver = LLMConfig("x", "scripted", server.url), KuzuDriver()
        graph = Graphiti(
            graph_driver=driver,
            llm_client=OpenAIGenericClient(config),
            embedder=OpenAIEmbedder(OpenAIEmbedderConfig(api_key="x", base_url=server.url)),
            cross_encoder=OpenAIRerankerClient(config),
        )
        for index in get_fulltext_indices(driver.provider):
            await driver.execute_query(index)
        for number, text in enumerate(TEXTS):
            time = datetime(2026, 1, 1, 0, number, tzinfo=UTC)
            await graph.add_episode(f"line {number}", text, "log", time, EpisodeType.text)
        return await graph.search(ASKED.rstrip("?"), num_results=TOP)

    facts = asyncio.run(search())
    assert found == ["No longer true: " * bool(it.invalid_at) + it.fact for it in facts]
    assert f"No longer true: {TEXTS[0]}" in found


MEMPALACE = """
import json, os, sys
out = os.fdopen(os.dup(1), "w")  # Its server takes over the standard output.
from mempalace.mcp_server import tool_add_drawer, tool_search

texts, query, top = json.load(sys.stdin)
for text in texts:
    tool_add_drawer("ship", "log", text)
print(json.dumps([it["text"] for it in tool_search(query, top)["results"]]), file=out, flush=True)
"""


@pytest.mark.extra("mempalace")
def test_mempalace(ours, server, tmp_path):
    embedder = {"MODEL": "openai-compat", "API_URL": server.url, "API_MODEL": "scripted"}
    environment = {f"MEMPALACE_EMBEDDING_{name}": value for name, value in embedder.items()}
    printed = subprocess.check_output(
        [sys.executable, "-c", MEMPALACE],
        input=json.dumps([TEXTS, ASKED, TOP]).encode(),
        env={**os.environ, **environment, "HOME": str(tmp_path)},
        cwd=tmp_path,
    )
    assert ours("mempalace") == json.loads(printed) != by_cosine()


WITHOUT_A_MODEL = [
    pytest.param({"name": name, **options}, id=name, marks=[pytest.mark.extra(name)][: not core])
    for name, options, core in [
        ("langmem", {"stores": ["episodic"]}, True),
        ("mem0", {"infer": False}, False),
        ("agentscope", {"mode": "static_control", "infer": False}, False),
        ("memorizz", {}, False),
        ("graphiti", {"infer": False}, False),
        ("mempalace", {}, False),
    ]
]


@pytest.mark.parametrize("entry", WITHOUT_A_MODEL)
def test_a_library_fills_its_budget_with_distinct_steps_and_calls_no_model(enter, server, entry):
    agent, _ = enter(**entry)
    texts = [f"The sextant is {text.partition(' ')[2]}" for text in TEXTS]
    for number, text in enumerate([*[ASKED] * 30, *texts]):
        agent.observe(Step(number, None, text, watched=True))
    found = memory_of(agent).recall(question(150))
    assert sum(map(cost, found)) > 150
    assert [it.steps for it in found if it.text == ASKED] == [tuple(range(30))]
    assert not server.requests


@pytest.mark.parametrize("entry", [it for it in WITHOUT_A_MODEL if it.id != "graphiti"])
def test_a_library_embeds_steps_as_documents_and_questions_as_queries(enter, monkeypatch, entry):
    embedded = []

    def embed(texts):
        embedded.extend(texts)
        return list(map(word_vector, texts))

    model = embedder_module._Model(embed, "query: ", "passage: ")
    monkeypatch.setattr(embedder_module, "_hosted", lambda *settings: model)
    agent, _ = enter(**entry)
    agent.observe(STEPS[0])
    assert memory_of(agent).recall(question())
    assert {text for text in embedded if "sextant" in text} == {
        f"passage: {TEXTS[0]}",
        f"query: {ASKED}",
    }


@pytest.mark.extra("graphiti")
def test_graphiti_finds_a_word_whatever_stands_beside_it(enter):
    memory = memory_of(enter("graphiti", infer=False, top_k=20)[0])
    texts = [f"Ingredients:{mark}carrot" for mark in "\n\t\xa0\u2014\u201c\u2022\\\u7684"]
    for number, text in enumerate([*texts, "Ingredients:\nleek"]):
        memory.remember(Step(number, None, text))
    for query in ("carrot", "carrot?", "which\u2014\u201ccarrot\u201d"):
        assert {item.text for item in memory.recall(Situation(query, ""))} == set(texts)
    assert memory.recall(Situation("?", "")) == []
