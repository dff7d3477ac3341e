"""The end of a step that is too long for the embedder is found, or the step is counted."""

import json

import pytest
from playing import experiment

import twagents
from twagents import Situation, Step
from twagents.memory import EpisodicMemory, LinkedMemory, StoreMemory
from twagents.memory.store import indexed_store
from twagents.models.embedder import Embedder
from twagents.models.meter import Meter
from twagents.models.provider import AccessError
from twagents.models.settings import ModelSettings
from twagents.trace.recorder import Recorder

TAXES = " ".join(f"Taxes went up in district {number}." for number in range(80))
PUPPY = f"{TAXES} {'A puppy barks and wags its tail at the vet. ' * 8}".strip()
OTHERS = ["Bread is baked.", f"{TAXES} Rain falls.", "Nothing happens."]
MEMORIES = {
    "retrieval": EpisodicMemory,
    "linked": LinkedMemory,
    "store": lambda embedder: StoreMemory(indexed_store(embedder)),
}


def told(memory, *texts):
    for number, text in enumerate(texts):
        memory.remember(Step(number, None, text))
    return memory


def best_step(memory, query):
    return memory.recall(Situation(query, ""))[0].steps


def hosted(server, longest, refusal="Bad request."):
    def fault(body):
        return max(map(len, body["input"])) > longest and (400, {"error": refusal}, {})

    server.fault = fault
    meter = Meter(lambda: None, ModelSettings(retries=0), Recorder())
    return Embedder({"name": "openai:words", "base_url": server.url}, meter), meter


@pytest.mark.parametrize("kind", MEMORIES)
def test_our_memories_find_the_end_of_a_long_step_also_once_saved(kind, tmp_path):
    first, second = told(MEMORIES[kind](Embedder()), PUPPY, *OTHERS), MEMORIES[kind](Embedder())
    first.save(tmp_path)
    second.load(tmp_path)
    query = "Which dog was howling?"
    assert best_step(first, query) == best_step(second, query) == (0,)


@pytest.mark.parametrize("kind", ["retrieval", "linked"])
def test_a_memory_that_was_saved_with_one_vector_a_step_still_loads(kind, tmp_path):
    told(MEMORIES[kind](Embedder()), "A puppy barks.", "Rain falls.").save(tmp_path)
    (tmp_path / "linked-words.json").unlink(missing_ok=True)
    (file,) = tmp_path.iterdir()
    saved = json.loads(file.read_text())
    saved["items"] = [[*row[:-1], row[-1][0]] for row in saved["items"]]
    file.write_text(json.dumps(saved))
    loaded = MEMORIES[kind](Embedder())
    loaded.load(tmp_path)
    assert best_step(loaded, "Find my dog") == (0,)


def test_the_parts_of_a_step_cover_it_and_a_step_that_fits_stays_whole():
    from twagents.models.embedder import parts_of

    words = [f"w{number}" for number in range(3000)]
    for embedder in (Embedder(), None):
        parts = parts_of(embedder, " ".join(words))
        assert set(words) <= {word for part in parts for word in part.split()}
        assert all(parts_of(embedder, part) == [part] for part in parts)
    assert [len(parts_of(Embedder(), "tax " * count)) for count in (510, 511)] == [1, 2]


@pytest.mark.parametrize("refusal", ["This model's maximum context length is 64.", "Bad request."])
def test_a_step_that_a_server_refuses_is_embedded_in_smaller_parts(server, refusal):
    embedder, meter = hosted(server, 400, refusal)
    memory = told(EpisodicMemory(embedder), PUPPY, *OTHERS)
    assert best_step(memory, "puppy barks wags") == (0,)
    assert not meter.cut_texts


def test_other_memories_get_the_start_of_a_step_that_a_server_refuses(server):
    embedder, meter = hosted(server, len(PUPPY) // 2)
    short = ["A cat sleeps.", PUPPY[: len(PUPPY) // 2]]
    assert embedder.embed_documents([short[0], PUPPY]) == embedder.embed_documents(short)
    assert (len(meter.cut_texts), meter.failure) == (1, None)


def test_a_server_that_refuses_every_text_is_no_passing_fault(server):
    with pytest.raises(AccessError, match=r"embedder: .*HTTP 400"):
        hosted(server, 0)[0].embed_documents([PUPPY])


def test_the_summary_counts_the_steps_whose_end_was_not_embedded(tmp_path, capsys):
    def vectors(embedder):
        from langchain_core.vectorstores import InMemoryVectorStore

        return InMemoryVectorStore(embedder)

    lines = [{"id": str(number), "text": text} for number, text in enumerate([PUPPY, *OTHERS])]
    lines.append({"question": "Where is my dog?", "evidence": ["0"]})
    (tmp_path / "chat.jsonl").write_text("\n".join(map(json.dumps, lines)))
    games = [{"suite": "histories", "path": str(tmp_path / "chat.jsonl")}]
    settings = experiment(model="none", agents=[vectors, "linked"], games=games)
    twagents.run(settings, out=tmp_path / "run", workers=1)
    assert "not embedded: 2 steps (vectors 2)" in " ".join(capsys.readouterr().out.split())
