import pytest
from arena import CUE, SITUATION, player
from langchain_core.vectorstores import InMemoryVectorStore

from twagents import Recalled, Step
from twagents.conformance import check_memory
from twagents.memory import VectorStoreMemory
from twagents.memory.store import indexed_store

SHARED = []


class Sound:
    def __init__(self):
        self.texts = []

    def remember(self, step):
        self.texts.append(step.as_text())

    def recall(self, situation):
        return self.texts


def changed(**methods):
    return type("Changed", (Sound,), methods)


class Indexing:
    """Takes whole sessions, and finds them only after `flush`."""

    def __init__(self):
        self.texts, self.waiting = [], []

    def remember_many(self, steps):
        assert len({step.session for step in steps}) == 1
        self.waiting += [step.as_text() for step in steps]

    def flush(self):
        assert self.waiting, "no step came since the last call"
        self.texts, self.waiting = self.texts + self.waiting, []

    def recall(self, situation):
        return self.texts


def only_the_last_session(self, steps):
    self.texts = [step.as_text() for step in steps]


def share(self):
    self.texts = SHARED


@pytest.mark.parametrize(
    "memory",
    [Sound, Indexing, "summary", lambda embedder: InMemoryVectorStore(embedder), indexed_store],
)
def test_a_sound_memory_passes(memory, server):
    server.model = player
    served = server.settings()
    assert check_memory(memory, model=served, embedder=served) is None


@pytest.mark.parametrize(
    ("memory", "complaint"),
    [
        (changed(remember=lambda self, step: None), "fact that remember got.*give it a flush"),
        (changed(remember_many=only_the_last_session), "fact that remember_many got"),
        (changed(remember_many=lambda self, steps: self.remember(steps[-1])), "remember_many got"),
        (type("Hasty", (Indexing,), {"flush": lambda self: None}), "flush was called in between"),
        (changed(recall=lambda self, now: "\n".join(self.texts)), "must return a list"),
        (changed(recall=lambda self, now: [Recalled(it, (99,)) for it in self.texts]), "names a"),
        (changed(__init__=share), "two instances share"),
        (changed(contents=lambda self: []), "contents leaves out"),
        (changed(save=lambda self, folder: None), "both save and load"),
        (changed(save=lambda self, folder: None, load=lambda self, folder: None), "lose a fact"),
    ],
)
def test_a_flawed_memory_fails_with_the_reason(memory, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_memory(memory)


def test_a_shared_vector_store_gives_each_episode_its_own_steps_and_keeps_the_rest(offer):
    store = InMemoryVectorStore(offer().embedder)
    foreign = store.add_texts([f"{SITUATION.as_text()} {number}" for number in range(30)])
    memory = VectorStoreMemory(store, top_k=2)
    memory.remember(Step(1, None, CUE))
    assert memory.recall(SITUATION) == [Recalled(CUE, (1,))]
    memory.close()
    assert list(store.store) == foreign
