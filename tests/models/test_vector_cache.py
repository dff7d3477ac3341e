"""The cache of vectors saves time. Whatever happens to it, it changes no vector and no cost."""

import contextvars
import json
import random
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from playing import traces

import twagents
from twagents.models import embedder, embedding_meter, vector_cache
from twagents.models.embedder import Embedder
from twagents.models.embedding_meter import IN_PLAY, EmbeddingMeter
from twagents.models.meter import Meter
from twagents.models.settings import EmbedderSettings, ModelSettings
from twagents.models.tokens import count_tokens
from twagents.models.vector_cache import VectorCache
from twagents.trace.events import Note
from twagents.trace.recorder import Recorder

TEXTS = [f"The {thing} lies in the {room}." for thing in ("key", "map") for room in ("den", "hall")]
QUESTION = "Where is the key?"
PLUGINS = """
import httpx
from twagents.models.embedder import Embedder

class Served:
    def __init__(self, embedder, recorder):
        self.embed, self.recorder, self.texts = embedder.embed_query, recorder, []
    def remember(self, step):
        self.texts.append(step.as_text())
        self.recorder.note("vector", vector=self.embed(step.as_text()))
    def recall(self, situation):
        self.embed(situation.query)
        return self.texts

class Bare(Served):
    def __init__(self, recorder):
        super().__init__(Embedder(), recorder)

class ByGateway(Served):
    def __init__(self, gateway, recorder):
        self.gateway, self.recorder, self.texts = gateway, recorder, []
    def embed(self, text):
        key = {"Authorization": f"Bearer {self.gateway.api_key}"}
        reply = httpx.post(f"{self.gateway.base_url}/embeddings", json={"input": text}, headers=key)
        return reply.json()["data"][0]["embedding"]
"""
WRITER = """
import itertools, sys
from twagents.models.vector_cache import VectorCache
vectors = VectorCache()
for number in itertools.count(int(sys.argv[1]), 2):
    vectors.put("model", str(number), [number] * 384, seconds=1)
    if number // 2 == 100:
        print("written", flush=True)
"""


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("TWAGENTS_CACHE", str(tmp_path / "cache"))
    vectors = VectorCache()
    monkeypatch.setattr(embedder, "vector_cache", lambda: vectors)
    return tmp_path / "cache/vectors/vectors-1.sqlite"


@pytest.fixture
def made(monkeypatch):
    """The texts that the real model is given."""
    real, texts = embedder._local(EmbedderSettings().model), []
    model = replace(real, embed=lambda given: texts.extend(given) or real.embed(given))
    monkeypatch.setattr(embedder, "_local", lambda repo: model)
    return texts


def meter():
    return Meter(None, ModelSettings(), Recorder())


def change(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def fill(vectors, count):
    for number in range(count):
        vectors.put("model", str(number), [number] * 384, seconds=1)


def intact(vectors, count):
    """The numbers that the cache has. Any vector that it gives must be the right one."""
    found = {number: vectors.get("model", str(number)) for number in range(count)}
    assert all(row in (None, ([number] * 384, 1)) for number, row in found.items())
    return [number for number, row in found.items() if row]


def test_a_text_is_embedded_once_and_then_gives_the_same_vector_at_the_same_cost(made):
    cold, warm = meter(), meter()
    vectors = [Embedder(meter=each).embed_documents(TEXTS) for each in (cold, warm)]
    assert made == TEXTS
    assert vectors == [Embedder().embed_documents(TEXTS)] * 2
    assert warm.embedding.seconds == cold.embedding.seconds > 0
    assert warm.embedding.tokens == cold.embedding.tokens == sum(map(count_tokens, TEXTS))


def test_an_embedder_that_nobody_pays_for_uses_no_cache(made, file):
    for _ in range(2):
        Embedder().embed_query(QUESTION)
    assert made == [QUESTION] * 2
    assert not file.exists()


def test_a_memorys_own_thread_counts_for_its_series_unless_others_share_the_embedder():
    first, second = EmbeddingMeter(), EmbeddingMeter()

    def playing(series, call):
        return contextvars.Context().run(lambda: IN_PLAY.set(series) and call())

    def in_a_thread():
        thread = threading.Thread(target=bare.embed_query, args=[QUESTION])
        thread.start()
        thread.join()

    bare, tokens = playing(first, Embedder), count_tokens(QUESTION)
    in_a_thread()
    assert (first.tokens, second.tokens) == (tokens, 0)
    playing(second, lambda: bare.embed_query(QUESTION))
    in_a_thread()
    assert (first.tokens, second.tokens) == (tokens, tokens)


@pytest.mark.parametrize(("is_hosted", "charged"), [(False, 7), (True, 30)])
def test_the_clock_counts_a_local_vectors_charge_and_a_hosted_ones_wait(
    monkeypatch, is_hosted, charged
):
    wall = SimpleNamespace(now=0, perf_counter=lambda: wall.now)
    monkeypatch.setattr(embedding_meter, "time", wall)
    counter = EmbeddingMeter()
    wall.now += 1
    with counter.call([], is_hosted=is_hosted):
        wall.now += 10
        assert counter.clock() == 1
        with counter.call([], is_hosted=is_hosted):
            wall.now += 20
            if not is_hosted:
                counter.charge(7)
    wall.now += 2
    assert (counter.clock(), counter.seconds) == (3 + charged, charged)


@pytest.mark.parametrize(
    "damage",
    [
        "SET numbers = zeroblob(length(numbers))",
        "SET numbers = substr(numbers, 1, 11)",
        "SET numbers = NULL",
        "SET numbers = CAST(x'ff' AS TEXT), checksum = CAST(x'ff' AS TEXT)",
        "SET (numbers, checksum) = (SELECT numbers, checksum FROM vectors WHERE rowid = 2)",
    ],
)
def test_a_damaged_row_is_not_used_and_is_written_again(file, damage):
    fill(vectors := VectorCache(), 3)
    change(file, f"UPDATE vectors {damage} WHERE rowid = 1")
    assert intact(vectors, 3) == [1, 2]
    fill(vectors, 1)
    assert intact(vectors, 3) == [0, 1, 2]


def scattered(data):
    draw, data = random.Random(0), bytearray(data)
    for _ in range(2000):
        data[draw.randrange(100, len(data))] = draw.randrange(256)
    return data


@pytest.mark.parametrize("while_open", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"no database" * 1000,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"CREATE TABLE", b"CREATE \xff\xffBLE"),
        lambda data: data.replace(b"numbers BLOB", b"numberz BLOB"),
        scattered,
    ],
)
def test_a_damaged_file_gives_no_wrong_vector_and_fills_again(file, damage, while_open):
    fill(first := VectorCache(), 50)
    file.write_bytes(damage(file.read_bytes()))
    vectors = first if while_open else VectorCache()
    intact(vectors, 50)
    fill(vectors, 50)
    fill(vectors := VectorCache(), 50)
    fill(vectors, 50)
    assert len(intact(VectorCache(), 50)) == 50


def test_a_cache_that_cannot_be_written_or_is_locked_is_done_without(file, monkeypatch):
    monkeypatch.setattr(vector_cache, "_WAIT_SECONDS", 0)
    fill(VectorCache(), 1)
    with closing(sqlite3.connect(file)) as other:
        other.execute("BEGIN EXCLUSIVE")
        fill(vectors := VectorCache(), 2)
        assert intact(vectors, 2) == []
    assert intact(VectorCache(), 2) == [0]
    monkeypatch.setenv("TWAGENTS_CACHE", str(file))
    fill(vectors := VectorCache(), 1)
    assert intact(vectors, 1) == []


def test_the_oldest_vectors_make_room_at_the_bound(file, monkeypatch):
    monkeypatch.setattr(vector_cache, "MOST_BYTES", 500_000)
    fill(vectors := VectorCache(), 1000)
    kept = intact(vectors, 1000)
    assert file.stat().st_size <= 500_000
    assert len(kept) > 100 and kept == list(range(1000 - len(kept), 1000))


def test_two_writers_that_are_killed_leave_right_vectors():
    writers = [
        subprocess.Popen([sys.executable, "-c", WRITER, first], stdout=subprocess.PIPE)
        for first in "01"
    ]
    try:
        assert [writer.stdout.readline() for writer in writers] == [b"written\n"] * 2
    finally:
        for writer in writers:
            writer.kill()
            writer.communicate()
    assert [writer.returncode for writer in writers] == [-signal.SIGKILL] * 2
    assert {0, 1} <= set(intact(VectorCache(), 5000))
    fill(vectors := VectorCache(), 300)
    assert len(intact(vectors, 300)) == 300


@pytest.mark.report
def test_each_way_to_embed_shares_the_cache_and_is_charged_alike(tmp_path, file):
    lines = [{"id": str(number), "text": text} for number, text in enumerate(TEXTS)]
    lines.append({"question": QUESTION, "evidence": ["0"]})
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "ways.py").write_text(PLUGINS)

    def run(out, *ways):
        settings = {
            "model": "none",
            "agents": [f"{tmp_path}/ways.py:{way}" for way in ways],
            "memory_tokens": [128, 512],
            "games": [{"suite": "histories", "path": str(tmp_path / "log.jsonl")}],
        }
        return twagents.run(settings, out=tmp_path / out, workers=1, quiet=True)

    cold, warm = run("cold", "Bare"), run("warm", "Served", "Bare", "ByGateway")
    file.write_bytes(scattered(file.read_bytes()))
    damaged = run("damaged", "Bare")

    expected = Embedder().embed_documents(TEXTS)
    for trace in [trace for out in ("cold", "warm", "damaged") for trace in traces(tmp_path / out)]:
        assert [note.data["vector"] for note in trace.of(Note)] == expected
    tokens = sum(map(count_tokens, [*TEXTS, QUESTION, QUESTION]))
    for results in (cold, warm, damaged):
        assert set(results.costs().embedded_tokens) == {tokens}
    # Only a vector from the cache is charged exactly the time of an earlier run.
    [spent] = cold.episodes.embedding_seconds
    assert list(warm.episodes.embedding_seconds) == [spent] * 3

    costs, episode = cold.costs(), cold.episodes.iloc[0]
    assert costs.embedding_seconds.between(spent / 100, spent, inclusive="neither").all()
    assert (costs.own_seconds > 0).all()
    assert (costs.own_seconds + costs.embedding_seconds <= costs.seconds + 1e-3).all()
    assert episode.remember_seconds + episode.recall_seconds > spent
    [scores] = twagents.report.scores(cold).values()
    assert (scores["embedded_tokens"], scores["embedding_seconds"]) == (tokens, spent)
    assert scores["cost_by_budget"]["128"]["own_seconds"] == pytest.approx(
        costs.own_seconds[0], abs=1e-6
    )
    assert "Own time" in (tmp_path / "cold/report.html").read_text()
