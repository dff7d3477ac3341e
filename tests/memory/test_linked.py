"""`linked` on its own, on texts that are none of our games."""

import itertools
import json
import os
import subprocess
import sys
from datetime import date

import numpy as np
import pytest
from fakes import WordEmbedder

from twagents import Recalled, Situation, Step
from twagents.memory import LinkedMemory
from twagents.memory.linked.dates import period_in
from twagents.memory.linked.indexes import VectorIndex

SMALL_TALK = [f"Ben: Nice weather on day {number}." for number in range(30)]
FILLER = "The walls are bare and the light is poor. Somewhere a tap drips without end. " * 3
SERVERS = ["mail server", "build agent", "web proxy"]
RACKS = ["north rack", "south cage", "spare shelf", "blue bay"]
ROUTINE = [
    wording.format(server, rack)
    for server, rack, wording in itertools.product(
        SERVERS,
        RACKS,
        ["Moved the {} to the {}.", "Found the {} in the {}.", "Booted the {} from the {} today."],
    )
] * 3


def told(*texts, embedder=None):
    memory = LinkedMemory(embedder or WordEmbedder())
    for number, text in enumerate(texts):
        fields = text if isinstance(text, dict) else {"observation": text}
        memory.remember(Step(number, None, **fields))
    return memory


def found(memory, query, count, **more):
    return memory.recall(Situation(query, "", query=query, **more))[:count]


def steps(memory, query, count, **more):
    return [item.steps[0] for item in found(memory, query, count, **more)]


def texts(memory, query, count):
    return [item.text for item in found(memory, query, count)]


def test_the_answer_comes_with_the_turn_that_asked():
    chat = [*SMALL_TALK, "Ben: Where did you spend your holiday?", "Ana: Lisbon!", *SMALL_TALK]
    assert 31 in steps(told(*chat), "Where was the holiday?", 2)


@pytest.mark.parametrize("form", ["{}: {}", "<{}> {}", "[09:30] {}: {}", "**{}**: {}", "{}\n{}"])
def test_a_named_speaker_narrows_the_search(form):
    chat = [form.format("Ana", "My dog is Rex."), *SMALL_TALK, form.format("Cy", "My dog is Tom.")]
    assert steps(told(*chat), "What is the dog of Ana called?", 1) == [0]


@pytest.mark.parametrize(
    "form",
    [
        "{site}\n{top}{text}",
        "[{site}] visit\n{top}{text}",
        "{top}{text}\n-- {site}",
        "at={site}\n{top}{text}",
    ],
)
@pytest.mark.parametrize("heading", ["## {}", "Area: {}", "<<{}>>", "{}"])
def test_a_source_and_a_heading_are_learnt_in_any_layout(form, heading):
    notes = []
    for site, areas in (("Leeds", ["Loft", "Yard"]), ("York", ["Dock", "Shed"])):
        for area in areas * 2:
            notes.append(form.format(site=site, top=heading.format(area) + "\n", text=FILLER))
            notes += [form.format(site=site, top="", text=text) for text in ["Swept up."] * 3]
        notes.append(form.format(site=site, top="", text="Left the torch."))
    best = found(told(*notes), "Where in Leeds is the torch?", 5)
    assert [item.steps[0] for item in best] == [16, 15, 14, 13, 12]
    assert "Yard" in best[-1].text
    assert "Leeds" in best[-1].text
    assert len(best[-1].text) < len(FILLER)


def test_a_long_entry_of_a_log_gives_its_telling_sentence():
    memory = told(f"# Cellar\n{FILLER}\nA ladder leans here. {FILLER}", "A rope hangs here.")
    assert found(memory, "ladder", 1) == [Recalled("# Cellar\nA ladder leans here.", (0,))]


def test_a_long_turn_is_whole_if_the_budget_holds_it_and_else_gives_its_sentence():
    turn = f"{FILLER * 5}\nMy passport expires in June. {FILLER * 5}".strip()
    memory = told({"observation": turn, "role": "user"}, {"observation": "Hi!", "role": "user"})
    whole, cut = (found(memory, "passport", 1, memory_tokens=each)[0] for each in (2048, 128))
    assert (whole.text, cut.text) == (turn, "My passport expires in June.")


def test_a_step_brings_the_heading_that_it_stands_under():
    notes = ["# Cellar", "Swept.", "Left the torch.", "# Loft", *["Dusted."] * 20]
    assert steps(told(*notes), "torch", 3) == [2, 1, 0]


def test_the_newest_statement_comes_before_older_ones_and_later_doubts():
    news = ["Moved the mail server to the blue bay.", "Is the mail server in the north rack?"]
    memory = told(*ROUTINE, *news, *ROUTINE[-20:])
    assert texts(memory, "Where is the mail server?", 1) == news[:1]


def test_a_correction_comes_with_what_it_corrects():
    news = ["Moved the mail server to the blue bay.", "Sorry, to the south cage."]
    memory = told(*ROUTINE, *news, *ROUTINE[-20:])
    assert texts(memory, "Where is the mail server?", 2) == news[::-1]


@pytest.mark.parametrize("query", ["Where is the mail server?", "Where is Hermes?"])
def test_a_nickname_is_followed_both_ways(query):
    news = ["We call the mail server Hermes.", "Moved Hermes to the blue bay."]
    memory = told(*ROUTINE, news[0], *ROUTINE, news[1], *ROUTINE[-20:])
    best = texts(memory, query, 4)
    assert best[0] == news[1]
    assert news[0] in best
    assert any("mail server" in text and "spare shelf" in text for text in texts(memory, query, 15))


def test_a_nickname_is_followed_in_a_chat():
    chat = ["Ana: I got a puppy and named him Toby.", *SMALL_TALK, "Ana: Toby ate a sock."]
    assert 31 in steps(told(*chat, *SMALL_TALK), "What has the puppy done?", 6)


def test_a_second_hop_follows_what_the_first_found():
    news = ["Wired the blue bay to a diesel generator.", "Moved the mail server to the blue bay."]
    memory = told(news[0], *ROUTINE, news[1], *ROUTINE[-10:-3])
    assert news[0] in texts(memory, "Which generator has the mail server?", 3)


@pytest.mark.parametrize(
    ("query", "day"),
    [("in March 2024", 2), ("on 5 January", 0), ("on 2024-02-05", 1), ("yesterday", 3)],
)
def test_a_date_in_the_query_chooses_among_like_steps(query, day):
    times = [f"2024-{month:02}-05T09:00" for month in range(1, 5)]
    memory = told(*({"observation": "I went swimming.", "time": time} for time in times))
    assert steps(memory, f"Did I swim {query}?", 1, time="2024-04-06") == [day]


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("May 8th, 2023", ("2023-05-08", "2023-05-08")),
        ("in December", ("2023-12-01", "2023-12-31")),
        ("2024年2月", ("2024-02-01", "2024-02-29")),
        ("during 2022", ("2022-01-01", "2022-12-31")),
        ("2024-13-45", None),
        ("you may go", None),
    ],
)
def test_dates_are_read_in_the_usual_forms(words, days):
    period = period_in(words, date(2024, 4, 6).toordinal())
    assert (period and tuple(str(date.fromordinal(day)) for day in period[:2])) == days


def test_a_script_without_spaces_is_searched_by_speaker_and_cut_at_its_full_stops():
    rain = "今天下雨了。我们在家看电影。" * 10
    chat = [
        f"小王\uff1a{rain}我把钥匙放在花盆下面。{rain}",
        "小李\uff1a我的钥匙在包里。",
        "小李\uff1a晚安。",
    ]
    [item] = found(
        told(*chat, *["小李\uff1a这里的天气很好。"] * 5), "小王的钥匙放在哪里", 1, memory_tokens=128
    )
    assert item == Recalled("小王\uff1a今天下雨了。 我把钥匙放在花盆下面。", (0,))


def test_the_signs_of_vectors_find_the_nearest_among_many():
    vectors, index = np.random.default_rng(0).normal(size=(2000, 384)), VectorIndex()
    for number, vector in enumerate(vectors):
        index.add(str(number), [vector])
    assert index.nearest(vectors[7] + vectors[1500], 2).keys() == {"7", "1500"}


def test_an_old_step_is_found_behind_more_steps_than_a_search_reads():
    memory = told("Ana: The torch is in the loft.", *["Ben: The torch again."] * 4100)
    assert 0 in steps(memory, "Is the torch in the loft?", 1)


class Counting(WordEmbedder):
    calls = 0

    def embed_documents(self, texts):
        self.calls += 1
        return super().embed_documents(texts)


@pytest.mark.parametrize("history", [[], ["", " "], ["Ana: Key under pot.", *ROUTINE]])
def test_it_is_saved_and_loaded_without_embedding(history, tmp_path):
    first, second = told(*history), told(embedder=(embedder := Counting()))
    first.save(tmp_path)
    second.load(tmp_path)
    assert second.contents() == first.contents()
    assert len(second.contents()) == sum(bool(text.strip()) for text in history)
    assert found(second, "the web proxy", 99) == found(first, "the web proxy", 99)
    assert embedder.calls == 0


def test_a_memory_of_the_first_release_loads(tmp_path):
    rows = [
        [[number, None, text, False, None], WordEmbedder().embed_query(text)]
        for number, text in enumerate(["Key under pot.", "Rain falls."])
    ]
    (tmp_path / "linked.json").write_text(json.dumps({"format": 1, "items": rows}))
    memory = told()
    memory.load(tmp_path)
    assert found(memory, "key", 1) == [Recalled("Key under pot.", (0,))]


@pytest.mark.parametrize("query", ["", "?", "the", "Ana", "鍵はどこ", "in May 2024", "\ud83d"])
@pytest.mark.parametrize("top", ["", "# Notes\n"])
def test_a_query_with_no_telling_word_still_recalls(query, top):
    assert len(found(told(f"{top}Ana: Key under pot.", "鍵は鉢の下", "..."), query, 9)) == 3


@pytest.mark.slow
def test_it_recalls_the_same_whatever_the_order_of_sets():
    program = "from test_linked import *; print(found(told(*ROUTINE), 'Is the web proxy up?', 99))"
    paths = os.pathsep.join([os.path.dirname(__file__), *sys.path])  # noqa: PTH120
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program],
            env=os.environ | {"PYTHONHASHSEED": seed, "PYTHONPATH": paths},
        )
        for seed in "12"
    }
    assert len(outputs) == 1
