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
from twagents.agents.budget import cost
from twagents.agents.spec import memory_of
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
STEPS = [Step(number, None, text, watched=True) for number, text in enumerate(TEXTS)]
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

    return sorted(TEXTS, key=similarity, reverse=True)[:TOP]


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
    for text in TEXTS:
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
    shown = sorted((it for it in TEXTS if it in prompt), key=prompt.index)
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
    model = OpenAI("x", "scripted", server.url, 100_000)
    agent = MemAgentBuilder().with_model(model).with_memory_provider(provider).build()
    for text in TEXTS:
        agent.run(text, "ship", thread_id=text, retrieval_policy=RetrievalPolicy.disabled())
    agent._shutdown_embedding_backfill(timeout=None)
    start = datetime.now(UTC) - timedelta(hours=1)
    for turn in provider.list_all(turns):  # As if a minute had passed between them.
        time = start + timedelta(minutes=TEXTS.index(turn["thread_id"]))
        provider.update_by_id(turn["id"], {"timestamp": time.isoformat()}, turns)
    policy = RetrievalPolicy(candidate_limit=TOP, max_items=TOP)
    agent.run(ASKED, "ship", thread_id="question", retrieval_policy=policy)
    items = sorted(agent.last_retrieval_evidence()["items"], key=lambda it: -it["scoring"]["score"])
    agent.close()
    _embedder.reset(token)
    assert found == [it["text"] for it in items] != by_cosine()
    assert found.index(TEXTS[7]) < found.index(TEXTS[0])


@pytest.mark.parametrize("store", ["semantic", "episodic"])
def test_langmem(ours, server, embedder, store):
    from langgraph.store.memory import InMemoryStore
    from langmem import create_manage_memory_tool, create_search_memory_tool

    server.model = reader
    memories = InMemoryStore(index={"dims": 64, "embed": embedder, "fields": ["content"]})
    manage = create_manage_memory_tool(("memories",), store=memories)
    search = create_search_memory_tool(("memories",), store=memories)
    for text in TEXTS:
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
    assert {f"No longer true: {TEXTS[0]}", TEXTS[7]} <= set(found)


MEMPALACE = """
import json, sys
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

texts, query, top = json.load(sys.stdin)
rooms = [{"wing": "ship", "room": "log"}] * len(texts)
get_collection("palace").add(ids=texts, documents=texts, metadatas=rooms)
print(json.dumps([it["text"] for it in search_memories(query, "palace", n_results=top)["results"]]))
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
