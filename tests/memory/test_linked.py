"""`linked` on its own, on texts that are none of our games."""

import pytest
from fakes import WordEmbedder

from twagents import Recalled, Situation, Step
from twagents.memory import LinkedMemory

SMALL_TALK = [f"Ben: Nice weather on day {number}." for number in range(30)]
FILLER = "The walls are bare and the light is poor. Somewhere a tap drips without end. " * 3


def told(*texts):
    memory = LinkedMemory(WordEmbedder())
    for number, text in enumerate(texts):
        memory.remember(Step(number, None, text))
    return memory


def found(memory, query, count):
    return memory.recall(Situation(query, "", query=query))[:count]


def steps(memory, query, count):
    return [it.steps[0] for it in found(memory, query, count)]


def test_the_answer_comes_with_the_turn_that_asked():
    chat = [*SMALL_TALK, "Ben: Where did you spend your holiday?", "Ana: Lisbon!", *SMALL_TALK]
    assert 31 in steps(told(*chat), "Where was the holiday?", 2)


def test_a_named_speaker_narrows_the_search():
    memory = told("Ana: My dog is Rex.", *SMALL_TALK, "Cy: My dog is Tom.")
    assert steps(memory, "What is the dog of Ana called?", 1) == [0]


def test_a_long_step_gives_its_telling_sentence_and_a_short_one_is_whole():
    memory = told(f"# Cellar\n{FILLER}\nA ladder leans here. {FILLER}", "Rain. A rope hangs here.")
    assert found(memory, "ladder", 1) == [Recalled("# Cellar\nA ladder leans here.", (0,))]
    assert found(memory, "rope", 1) == [Recalled("Rain. A rope hangs here.", (1,))]


def test_a_step_brings_the_heading_that_it_stands_under():
    notes = ["# Cellar", "Swept.", "Left the torch.", "# Loft", *["Dusted."] * 20]
    assert steps(told(*notes), "torch", 3) == [2, 1, 0]


def test_the_newest_statement_comes_first():
    notes = ["# Log", "Torch moved to shed.", "Swept.", "Torch moved to loft."]
    assert steps(told(*notes), "Torch moved?", 1) == [3]


def test_a_second_hop_follows_what_the_first_found():
    rest = [f"Counted {number} nails." for number in range(100)]
    memory = told("# Log", "Crate by gate.", *rest, "Torch in crate.", *rest)
    assert steps(memory, "torch", 2) == [102, 1]


@pytest.mark.parametrize("texts", [[], ["", " "], ["Ana: Key under pot.", *SMALL_TALK * 2]])
def test_it_is_saved_and_loaded(texts, tmp_path):
    first, second = told(*texts), told()
    first.save(tmp_path)
    second.load(tmp_path)
    assert second.contents() == first.contents()
    assert len(second.contents()) == sum(bool(it.strip()) for it in texts)
    assert found(second, "key", 99) == found(first, "key", 99)


@pytest.mark.parametrize("query", ["", "?", "the", "Ana", "鍵はどこ"])
def test_a_query_with_no_telling_word_still_recalls(query):
    assert len(found(told("Ana: Key under pot.", "鍵は鉢の下"), query, 9)) == 2
