from dataclasses import replace

from analysis.synthetic import CUE, FILLER, QUESTION, call, free_play, probe

from twagents.analysis.diagnosis import diagnose
from twagents.reader import readings
from twagents.reader.matching import Matcher
from twagents.trace.events import Answer, Asked, Contents, End, Item, Played, Recall, Start
from twagents.trace.evidence import Passage, Question
from twagents.trace.files import Trace

TEXTS = [f"Ana: Parcel {number} goes to door {number * 7}." for number in range(6)]
STEPS = [Played(number=at, observation=text, by="script") for at, text in enumerate(TEXTS)]


def asked(*steps, after=5, **fields):
    evidence = tuple((Passage(text=TEXTS[at], step=at),) for at in steps)
    question = Question(id="q", text="Where?", ability="", after=after, evidence=evidence, **fields)
    return Asked(question=question)


def recall(*steps, **fields):
    return Recall(items=[Item(text=TEXTS[at], steps=(at,)) for at in steps], **fields)


def history(*events, status="finished", **start):
    start = {"contestant": "retrieval", "suite": "histories", "reader": "exact"} | start
    return Trace(Start(agent="a", game="g", cluster="g", **start), [*events], End(status=status))


def found(trace, field="recalled"):
    return [getattr(reading, field) for reading in readings(trace)]


def test_each_budget_is_read_on_its_own_recall():
    small, large = Answer(memory_tokens=16), Answer(memory_tokens=64)
    trace = history(*STEPS, asked(1, 0), recall(1, tokens=9), small, recall(2, 3, tokens=20), large)
    assert found(trace) == [True, False]
    assert found(trace, "memory_tokens") == [16, 64]
    assert found(trace, "recalled_tokens") == [9, 20]
    assert found(trace, "distance") == [4, 4]
    assert found(trace, "correct") == [None, None]


def test_the_window_is_the_steps_before_the_question():
    answer = Answer(memory_tokens=16)
    events = [*STEPS[:3], asked(1, after=2), answer, *STEPS[3:], asked(1), answer]
    assert found(history(*events, window=2)) == [True, False]
    assert found(history(*events, window=0)) == [False, False]


def test_a_question_with_no_evidence_is_only_correct_or_not():
    question = asked(choices=("door 7", "not seen"), answer="not seen")
    answers = [Answer(memory_tokens=16, reply="", choice=it) for it in ("not seen", "door 7", None)]
    trace = history(*STEPS, question, recall(1), *answers, model="m", reader="model")
    assert found(trace, "correct") == [True, False, False]
    assert found(trace) == [None] * 3
    assert found(trace, "has_evidence") == [False] * 3


def test_questions_that_a_crash_left_unasked_are_not_recalled():
    answer = Answer(memory_tokens=16)
    events = [*STEPS, asked(1), recall(1), answer, asked(5), answer]
    assert found(history(*events, status="crashed")) == [True, False]
    assert found(history(*events, status="error")) == []
    assert found(probe(status="crashed")) == [False]


def test_every_step_stands_for_the_steps_so_far():
    every, answer = Recall(every_step=True), Answer(memory_tokens=16)
    trace = history(*STEPS[:3], asked(0, after=2), every, answer, asked(4, after=2), every, answer)
    assert found(trace) == [True, False]


def test_an_agent_that_reports_no_reads_is_read_by_its_prompt():
    def shown(prompt):
        events = [*STEPS, asked(1), call(prompt=prompt), Answer(memory_tokens=16)]
        return found(history(*events, model="m", reader="model"))

    assert shown(f"Now:\n[step 5] {TEXTS[5]}\n\nYou remember:\n[step 1] {TEXTS[1]}") == [True]
    assert shown("Choose.") == [None]


def test_a_choice_in_the_prompt_is_not_the_step_that_it_quotes():
    events = [asked(1, choices=TEXTS[:2], answer=TEXTS[1]), recall(), call(prompt=TEXTS[1])]
    trace = history(*STEPS, *events, Answer(memory_tokens=16), model="m", reader="model")
    assert found(trace) == [False]


def test_a_probe_in_the_engine_is_read_at_its_last_decision():
    (reading,) = readings(probe(status="lost", recalled=[CUE]))
    assert (reading.recalled, reading.correct, reading.distance) == (True, False, 4)
    assert (reading.question.text, reading.question.after) == (QUESTION, 3)
    assert found(probe(recalled=[FILLER]), "correct") == [True]
    assert found(probe(model=None), "correct") == [None]
    assert found(free_play()) == found(probe(scored=False)) == []


def test_a_probe_that_is_read_exactly_is_diagnosed_at_its_largest_budget():
    played = probe(calls=[])
    question = Asked(question=played.start.evidence.as_question("recall", QUESTION, 3))

    def diagnosed(text):
        events = [*played.of(Played)[:-1], question, Recall(), Answer(memory_tokens=8)]
        events += [Recall(items=[Item(text=text)]), Answer(memory_tokens=64)]
        events += [Contents(count=1, characters=9, items=[Item(text=CUE)])]
        found = diagnose(history(*events, evidence=played.start.evidence))
        return found["recalled"], found["cause"], found["acted_on"]

    assert diagnosed(CUE) == (True, None, None)
    assert diagnosed(FILLER) == (False, "not_recalled", None)


def test_a_ceiling_that_loses_evidence_to_the_budget_is_not_the_models_fault():
    trace = probe("oracle_memory", status="lost", recalled=[], stored=[CUE], role="ceiling")
    trace.of(Recall)[0].dropped = 1
    assert diagnose(trace)["cause"] == "over_budget"
    assert found(trace, "over_budget") == [True]
    memory = replace(trace, start=trace.start.model_copy(update={"role": "memory"}))
    assert diagnose(memory)["cause"] == "not_recalled"
    cut = probe(status="lost", recalled=["A note says"], role="ceiling", memory_tokens=10)
    cut.of(Recall)[0].items[0].cut_off = CUE.removeprefix("A note says")
    assert diagnose(cut)["cause"] == "over_budget"


def test_steps_that_are_recalled_whole_are_never_taken_apart(monkeypatch):
    monkeypatch.delattr(Matcher, "add")
    trace = history(*STEPS, asked(1), recall(*range(6)), Answer(memory_tokens=99))
    assert found(trace) == [True]


def test_padding_lowers_the_share_of_recalled_tokens_that_is_evidence():
    answer = Answer(memory_tokens=99)
    own = Recall(items=[Item(text="Some parcel went somewhere.")], tokens=9)
    events = [recall(2, tokens=10), answer, recall(2, 3, 4, tokens=30), answer, own, answer]
    assert found(history(*STEPS, asked(2), *events), "evidence_tokens") == [10, 10, None]


def test_a_guess_never_abstains_and_a_model_that_does_is_counted():
    choices = ("door 7", "door 8", "door 9", "not seen")
    question = asked(1, choices=choices, answer="door 7")
    answers = [Answer(memory_tokens=16, reply="", choice=choice) for choice in choices[2:]]
    trace = history(*STEPS, question, *answers, model="m", reader="model")
    assert found(trace, "abstained") == [False, True]
    assert question.question.chance == 1 / 3
    assert asked(choices=choices, answer="not seen").question.chance == 0
