import json
from pathlib import Path

import pytest

from twagents.errors import InputError
from twagents.protocols import Step
from twagents.suites import SUITES, plan_worlds
from twagents.suites.histories import drafting, records

KEY = {"id": "a1", "text": "Ana: The spare key is under the blue pot.", "time": "2026-03-01T09:30"}
CAT = {"id": 2, "text": "Ben: The caf\u00e9's cat\u2028is fed."}
ASK = {"question": "Where is the spare key?", "evidence": ["a1"], "ability": "where"}
ASK |= {"choices": ["under the blue pot", "in the shed"], "answer": "under the blue pot"}


def lines(*each):
    written = (it if isinstance(it, str) else json.dumps(it, ensure_ascii=False) for it in each)
    return "\n".join(written) + "\n"


def planned(folder, name="histories", count=None, **options):
    return [world[0] for world in plan_worlds(name, {"path": "*.*"} | options, count, 0, folder)]


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "log.jsonl").write_bytes(data.encode() if isinstance(data, str) else data)
        (spec,) = planned(tmp_path)
        return SUITES["histories"].history(spec), SUITES["histories"].notices(spec), spec

    return read


def test_a_question_is_asked_where_it_stands(read):
    either = {"question": "Who spoke?", "evidence": [["2", "a1"], [2]]}
    history, notices, _ = read(lines(KEY, ASK, CAT, {"text": "Bye."}, either))
    assert history.steps[0] == Step(0, None, KEY["text"], watched=True, time="2026-03-01T09:30")
    assert [step.observation for step in history.steps[1:]] == [CAT["text"], "Bye."]
    first, second = history.questions
    assert (first.id, first.after, first.ability, first.answer) == ("q1", 0, "where", ASK["answer"])
    assert [(it.text, it.step, it.wordings) for it in first.evidence[0]] == [(KEY["text"], 0, ())]
    assert (second.after, second.ability, second.choices) == (2, "general", ())
    assert [[it.step for it in each] for each in second.evidence] == [[0, 1], [1]]
    assert notices == []


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + lines(KEY, CAT, ASK).replace("\n", "\r\n"),
        lines(KEY, CAT, ASK).replace("\n", "\r"),
        lines("", KEY, "  ", CAT, ASK).rstrip(),
        lines(KEY) + "\ufeff" + lines(CAT, ASK),
        json.dumps([KEY, CAT, ASK]),
        json.dumps([KEY, CAT, ASK], indent=2),
        lines({key.title(): value for key, value in KEY.items()}, CAT, ASK),
        lines(KEY | {"time": "2026-03-01 09:30"}, CAT | {"id": 2.0, "time": ""}, ASK),
        lines(KEY, CAT, ASK | {"evidence": "a1", "answer": "Under the blue pot "}),
        lines(*(dict.fromkeys([*KEY, *ASK]) | it for it in (KEY, CAT, ASK))),
        lines(*(dict.fromkeys([*KEY, *ASK], "") | it for it in (KEY, CAT, ASK))),
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(read, saved):
    assert read(saved) == read(lines(KEY, CAT, ASK))


def test_other_keys_and_empty_steps_are_named_and_block_nothing(read):
    logged = CAT | {"speaker": "Ben", "tier": "gold", "next": 3}
    history, notices, _ = read(lines(KEY, logged, {"text": " "}, {"text": None}, ASK))
    assert len(history.steps) == 2
    assert "'next', 'speaker', 'tier'" in notices[0]
    assert "2 step(s) with no text are left out: the first is line 3" in notices[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"text": "cut', "not valid JSON"),
        ('["text"]', "not a JSON object"),
        ("[" * 100_000, "nesting too deep"),
        ('{"text": "a", "Text": "b"}', '"text" is there twice'),
        ({"content": "Hello"}, "needs .role. and .content.* Its keys: 'content'"),
        ({"txet": "Hello"}, 'Did you mean "text"'),
        ({"text": "Hello", "tmie": "2026-03-01"}, 'Did you mean "time"'),
        ({"text": {"parts": []}}, '"text" must be text in quotes, not {.parts'),
        ({"text": "Hello", "time": "03/01/2026"}, "ISO 8601"),
        ({"text": "Hello", "time": 20260301}, "ISO 8601"),
        ({"text": "x" * 100_001}, "limit of 100,000 characters"),
        (KEY, 'has the id "a1" too'),
        (ASK | {"text": "Hello"}, "both"),
        ({"question": "Where?", "evidnce": ["a1"]}, 'Did you mean "evidence"'),
        ({"question": "Where?", "evidence": ["a1"], "choice": ["a"]}, 'Did you mean "choices"'),
        ({"question": "Where?", "evidence": []}, "nothing can score"),
        (ASK | {"evidence": [2]}, 'no earlier step has the id "2"'),
        (ASK | {"evidence": ["A1"]}, 'Did you mean "a1"'),
        (ASK | {"evidence": ["a1", ["a1"]]}, "a list of such lists"),
        (ASK | {"answer": "A"}, "one of the choices"),
        (ASK | {"answer": None}, '"answer" is missing'),
        (ASK | {"choices": ["yes", "Yes"]}, "all different"),
        (ASK | {"choices": list(range(101))}, "choices: has more than the limit of 100 items"),
        (ASK | {"evidence": ["a1"] * 101}, "evidence.0.: has more than the limit of 100 items"),
        (ASK | {"choices": "yes, no"}, "choices: should be a valid list"),
    ],
    ids=lambda it: str(it)[:30],
)
def test_a_bad_line_gets_its_file_its_number_and_the_cause(read, line, cause):
    with pytest.raises(InputError, match=rf"log\.jsonl: line 3: .*{cause}"):
        read(lines(KEY, "", line, CAT, ASK))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (lines(KEY, ASK).encode("utf-16"), "not UTF-8"),
        (lines(KEY, ASK).encode("utf-16-le"), "not UTF-8"),
        (lines(KEY, {"text": "caf\u00e9"}, ASK).encode("cp1252"), "line 2: not UTF-8"),
        (lines(KEY), "no question"),
        (lines({"question": "Who?", "answer": "Ana"}, KEY), "line 1: .* no step comes before"),
        (json.dumps([KEY, ASK])[:-1], "no closing"),
        (json.dumps([KEY, {"txet": "Hi"}], indent=1), "item 2, on line 7: no key"),
        (lines(KEY | {"text": ""}, ASK), "line 2: .* the step on line 1 has no text"),
    ],
)
def test_a_file_that_is_no_history_says_why(read, data, cause):
    with pytest.raises(InputError, match=cause):
        read(data)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(records, "MOST_CHARACTERS")]
    + [(drafting, f"MOST_{it}") for it in ("STEPS", "TEXT", "QUESTIONS", "LISTED", "EVIDENCE")],
)
def test_a_file_past_a_limit_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InputError, match="past the limit"):
        read(lines(KEY, {"text": limit}, ASK, ASK))


def test_a_pattern_or_a_folder_gives_each_different_history_once(tmp_path):
    files = {"a": [KEY, ASK], "b": [KEY, CAT, ASK], "c": ["", KEY, ASK], "._a": ["junk"]}
    for name, content in files.items():
        (tmp_path / f"{name}.jsonl").write_text(lines(*content))
    (tmp_path / "notes.txt").write_text("junk")
    first, second = planned(tmp_path, path="*.jsonl")
    assert (first.source.name, second.source.name) == ("a.jsonl", "b.jsonl")
    assert [it.name for it in planned(tmp_path, path=".")] == [first.name, second.name]
    assert [it.name for it in planned(tmp_path, path=".", count=1)] == [first.name]
    assert [it.name for it in planned(tmp_path, path=".", skip=1)] == [second.name]
    with pytest.raises(InputError, match=r"skip: 1 and count: 2, but .* only 2"):
        planned(tmp_path, path=".", skip=1, count=2)
    with pytest.raises(InputError, match="matches no file"):
        planned(tmp_path, path="*.json")


def test_a_file_that_changes_is_another_history(read):
    *_, before = read(lines(KEY, ASK))
    *_, after = read(lines(KEY | {"time": "2026-03-02"}, ASK))
    assert before.content != after.content
    with pytest.raises(InputError, match="changed during the run"):
        SUITES["histories"].history(before)


def sample(name):
    def turn(place, **more):
        return {"speaker": "Ana", "dia_id": f"D{place}", "text": f"Turn {place} of {name}."} | more

    conversation = {
        "speaker_a": "Ana",
        "session_10": [turn("10:1"), turn("10:5", blip_caption="a photo of a dog")],
        "session_10_date_time": "12:05 am on 9 June, 2023",
        "session_2": [turn("2:1")],
        "session_2_date_time": "1:56 pm on 8 May, 2023",
        "session_11_date_time": "1:00 pm on 1 July, 2023",
    }
    evidence = [["D2:1; D10:1"], ["D10:05"], ["D10:1 D2:1"], ["D:10:1"], [], ["D2:1", "D"]]
    questions = [
        {"question": "When?", "answer": 2023, "evidence": ids, "category": category}
        for ids, category in zip(evidence, (1, 2, 3, 4, 3, 4), strict=True)
    ]
    false_premise = {"evidence": ["D2:1"], "category": 5, "adversarial_answer": "Yes"}
    questions += [
        false_premise | {"question": "Did Ben say it?"},
        false_premise | {"question": "Is it Ben's dog?", "answer": "No"},
    ]
    return {"sample_id": name, "conversation": conversation, "qa": questions}


def test_locomo_is_read_with_its_quirks(tmp_path):
    (tmp_path / "locomo.json").write_text(json.dumps([sample("conv-1"), sample("conv-2")]))
    spec, other = planned(tmp_path, "locomo")
    assert (spec.name[:13], other.name[:13]) == ("locomo-conv-1", "locomo-conv-2")
    history = SUITES["locomo"].history(spec)
    assert [step.time for step in history.steps] == ["2023-05-08T13:56", *["2023-06-09T00:05"] * 2]
    said = "Ana: Turn 10:5 of conv-1. [shares an image: a photo of a dog]"
    assert history.steps[2].observation == said
    assert [step.session for step in history.steps] == ["session_2", *["session_10"] * 2]
    steps = [[passage.step for passage in it.passages] for it in history.questions]
    assert steps == [[0, 1], [2], [0, 1], [1], [], [], [], []]
    abilities = ["multi_hop", "temporal", "open_domain", "single_hop"]
    assert [it.ability for it in history.questions[:4]] == abilities
    assert {(it.after, it.answer) for it in history.questions[:6]} == {(2, "2023")}
    assert [(it.ability, it.unanswerable, it.accepted) for it in history.questions[6:]] == [
        ("adversarial", True, ()),
        ("adversarial", False, ("No",)),
    ]
    assert SUITES["locomo"].notices(spec) == []


def test_a_question_that_locomo_repeats_counts_once(tmp_path):
    repeating = sample("conv-1")
    repeating["qa"][4:] = [repeating["qa"][0] | {"question": "when? ", "evidence": ["D10:1 D2:1"]}]
    (tmp_path / "locomo.json").write_text(json.dumps([repeating]))
    (spec,) = planned(tmp_path, "locomo")
    assert [it.id for it in SUITES["locomo"].history(spec).questions] == ["q1", "q2", "q3", "q4"]
    left_out = "1 of its 5 questions are left out: 1 asked a second time (q5)."
    assert SUITES["locomo"].notices(spec) == [f"{spec.name}: {left_out}"]
    (spec,) = planned(tmp_path, "locomo", sample=2)
    assert SUITES["locomo"].notices(spec) == [f"{spec.name}: {left_out}"]


def test_a_sample_is_the_same_each_time_and_a_larger_one_holds_it(tmp_path):
    asked = [ASK | {"question": f"Where is key {number}?"} for number in range(30)]
    (tmp_path / "log.jsonl").write_text(lines(KEY, *asked))

    def drawn(**options):
        (spec,) = planned(tmp_path, **options)
        return spec.name, [int(it.id[1:]) for it in SUITES["histories"].history(spec).questions]

    (name, few), (larger_name, more) = drawn(sample=5), drawn(sample=10)
    assert (len(few), len(more)) == (5, 10)
    assert few == sorted(few) == drawn(sample=5)[1] != [1, 2, 3, 4, 5]
    assert set(few) < set(more)
    assert len({name, larger_name, drawn()[0]}) == 3
    assert drawn(sample=99)[1] == drawn()[1]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"qa"', '"QA"', "item 1, on line 1: not as LoCoMo is published: qa: is required"),
        ("8 May,", "8 Mai,", "conv-1: session_2: its date"),
        ('"dia_id"', '"id"', r"session_2: \[0\]\.dia_id: is required"),
        ("}]}]", "", "not valid JSON"),
    ],
)
def test_a_file_that_is_not_locomo_says_where(tmp_path, old, new, cause):
    Path(tmp_path, "locomo.json").write_text(json.dumps([sample("conv-1")]).replace(old, new))
    with pytest.raises(InputError, match=cause):
        planned(tmp_path, "locomo")
