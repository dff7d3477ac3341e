"""Whole sessions, `flush`, and the dates and roles in a prompt, as real runs show them."""

import json
from itertools import groupby

import pytest
from playing import RECALL, experiment, traces
from scripted import ScriptedServer, say, text_of

import twagents
from twagents import Recalled
from twagents.models.tokens import count_tokens
from twagents.trace.events import Answer, Call, Note, Played, Recall, Remember

PLUGINS = """
import json, time
from twagents import Recalled

class Sessions:
    \"\"\"Has only the two methods, and returns plain strings.\"\"\"
    def __init__(self, recorder):
        self.note, self.texts = recorder.note, []
    def remember_many(self, steps):
        self.note("batch", steps=[it.number for it in steps], sessions=[it.session for it in steps])
        self.texts += [it.as_text() for it in steps]
    def recall(self, situation):
        self.note("asked", time=situation.time)
        return self.texts

class Flushing(Sessions):
    def remember(self, step):
        raise AssertionError("remember_many takes its place")
    def flush(self):
        self.note("flush")

class Saving(Flushing):
    def save(self, folder):
        self.note("save")
        (folder / "texts").write_text(json.dumps(self.texts))
    def load(self, folder):
        (file,) = folder.iterdir()
        self.texts = json.loads(file.read_text())

class Slow:
    def __init__(self):
        self.texts, self.waiting = [], []
    def remember(self, step):
        self.waiting.append(Recalled(step.as_text(), (step.number,)))
    def flush(self):
        time.sleep(0.5)
        self.texts, self.waiting = self.texts + self.waiting, []
    def recall(self, situation):
        return self.texts

class Rewriting(Sessions):
    def recall(self, situation):
        return [Recalled("The user has a dentist.", (0,))]

class Whole(Flushing):
    def __init__(self, recorder, model, prompter):
        super().__init__(recorder)
        self.model, self.prompter = model, prompter
    def act(self, situation):
        found = self.prompter.budget(situation).recall(lambda: self.recall(situation), "all")
        self.note("acted")
        return self.model.invoke(self.prompter.messages(situation, found)).text

class Observing(Whole):
    observe = Flushing.remember

class Playing(Flushing):
    def act(self, situation):
        self.note("acted")
        return "wait"

class BadBatch(Sessions):
    def remember_many(self, steps):
        1 / 0

class BadFlush(Sessions):
    def flush(self):
        1 / 0

class Sharing(Sessions):
    texts = []
    def __init__(self):
        self.note = lambda *name, **data: None
    def remember_many(self, steps):
        self.texts.extend(it.as_text() for it in steps)

class SharingOnFlush(Sessions):
    index = []
    def flush(self):
        self.index.extend(self.texts)
    def recall(self, situation):
        return self.index
"""
DENTIST, REPLY, BEES = "I saw the dentist today.", "How did it go?", "I keep bees now."


def message(role, text, session, time):
    return {"role": role, "content": text, "session": session, "time": time, "id": text}


def question(text, **more):
    return {"question": text, "answer": "8 May 2024", "evidence": [DENTIST], **more}


CHAT = [
    message("user", DENTIST, "a", "2024-05-08T09:30"),
    message("assistant", REPLY, "a", "2024-05-08T09:31"),
    message("user", BEES, "b", "2024-05-19T23:30-07:00"),
    message("assistant", "Good luck with them.", "b", "2024-05-19T23:31-07:00"),
    question("When was the dentist?"),
    question("When was the check-up?", time="2024-06-01"),
    message("user", "Goodbye.", "b", "2024-05-20"),
    question("When was the appointment?"),
]
REMEMBERED = [
    f"[step 0] 2024-05-08 user: {DENTIST}",
    f"[step 1] 2024-05-08 assistant: {REPLY}",
    f"[step 2] 2024-05-19 user: {BEES}",
]
MEMORIES = ["Sessions", "Flushing", "Slow", "Rewriting", "Whole", "Observing"]


def plugins(folder, *names):
    (folder / "mine.py").write_text(PLUGINS)
    return [f"{folder}/mine.py:{name}" for name in names]


def log(folder, lines, name="log"):
    (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return {"suite": "histories", "path": str(folder / f"{name}.jsonl")}


def play(folder, agents, games, server=None, **settings):
    settings = experiment(server, agents=agents, games=games, **settings)
    twagents.run({"model": "none"} | settings, out=folder / "run", workers=1, quiet=True)
    return folder / "run"


def calls(trace):
    """What the memory was called with, in order. A batch is the numbers of its steps."""
    return [note.data.get("steps", note.name) for note in trace.of(Note)]


def batches(trace):
    return [it for it in calls(trace) if isinstance(it, list)]


def prompts(run, agent):
    (trace,) = traces(run, agent)
    return [call.messages[-1]["content"] for call in trace.of(Call)]


@pytest.fixture(scope="module")
def chat(tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("chat"), ScriptedServer(lambda body: say("8 May 2024"))
    agents = [*plugins(folder, *MEMORIES, "BadBatch", "BadFlush"), "full_history"]
    try:
        return play(folder, agents, [log(folder, CHAT)], server)
    finally:
        server.close()


def test_a_memory_with_only_remember_many_gets_sessions_that_end_at_a_question(chat):
    (trace,) = traces(chat, "Sessions")
    assert calls(trace) == [[0, 1], [2, 3], "asked", "asked", [4], "asked"]
    assert [it.steps for it in trace.of(Remember)] == [2, 2, 1]
    assert trace.end.status == "finished"


def test_flush_comes_before_a_question_only_if_steps_came_since_the_last(chat):
    (trace,) = traces(chat, "Flushing")
    assert calls(trace) == [[0, 1], [2, 3], "flush", "asked", "asked", [4], "flush", "asked"]


def test_the_time_of_flush_counts_as_remembering_and_not_as_answering(chat):
    (trace,) = traces(chat, "Slow")
    assert [it.seconds >= 0.5 for it in trace.of(Remember)] == [False] * 3 + [True] * 2
    assert max(it.seconds for it in trace.of(Recall)) < 0.5
    assert trace.of(Answer)[-1].seconds < 0.5


@pytest.mark.parametrize("agent", ["Whole", "Observing"])
def test_a_whole_agent_gets_sessions_in_place_of_observe(chat, agent):
    (trace,) = traces(chat, agent)
    answer = ["asked", "acted"]
    assert calls(trace) == [[0, 1], [2, 3], "flush", *answer, *answer, [4], "flush", *answer]


@pytest.mark.parametrize(
    ("agent", "method"), [("BadBatch", "remember_many"), ("BadFlush", "flush")]
)
def test_a_bug_in_either_method_is_a_crash_and_its_questions_still_count(chat, agent, method):
    (trace,) = traces(chat, agent)
    assert trace.end.status == "crashed"
    assert f"in {method}" in trace.end.reason and "ZeroDivisionError" in trace.end.reason
    assert [it.reply for it in trace.of(Answer)] == [None] * 3


@pytest.mark.parametrize("agent", ["Sessions", "Slow", "Whole", "full_history"])
def test_a_prompt_shows_the_date_and_role_of_each_step(chat, agent):
    prompt = prompts(chat, agent)[0]
    assert "You remember:\n" + "\n".join(REMEMBERED) + "\n\n" in prompt
    assert "[step 3] 2024-05-19 assistant: Good luck with them." in prompt


def test_a_memorys_own_words_get_a_date_and_no_role(chat):
    assert "[step 0] 2024-05-08 The user has a dentist." in prompts(chat, "Rewriting")[0]


@pytest.mark.parametrize("agent", ["Sessions", "Whole", "full_history"])
def test_a_question_has_its_own_date_or_else_the_latest_steps(chat, agent):
    dates = [prompt.partition("Today is ")[2][:10] for prompt in prompts(chat, agent)]
    assert dates == ["2024-05-19", "2024-06-01", "2024-05-20"]


def test_a_memory_is_told_when_it_is_asked(chat):
    (trace,) = traces(chat, "Sessions")
    times = [it.data["time"][:10] for it in trace.of(Note) if it.name == "asked"]
    assert times == ["2024-05-19", "2024-06-01", "2024-05-20"]


def test_dates_and_roles_count_in_memory_tokens(tmp_path):
    whole = sum(count_tokens(line) + 1 for line in REMEMBERED)
    games = [log(tmp_path, CHAT[:5])]
    run = play(tmp_path, plugins(tmp_path, "Sessions"), games, memory_tokens=[whole - 1, whole])
    tight, enough = traces(run, "Sessions")[0].of(Recall)
    assert (len(tight.items), len(enough.items), enough.tokens) == (2, 3, whole)


def test_a_stamp_changes_neither_equality_nor_hash():
    assert len({Recalled("a", (1,)), Recalled("a", (1,), "2024-05-08 user:")}) == 1


def test_a_batch_ends_at_100_steps_and_at_16000_characters(tmp_path):
    sessions = {
        "many": [f"Note {number}." for number in range(201)],
        "long": ["a" * 8000, "b" * 8000, "c", "d" * 16_001, "e"],
    }
    lines = [{"text": it, "session": name} for name, texts in sessions.items() for it in texts]
    lines += [{"id": DENTIST, "text": DENTIST}, question("When was the dentist?")]
    run = play(tmp_path, plugins(tmp_path, "Sessions"), [log(tmp_path, lines)])
    assert list(map(len, batches(traces(run, "Sessions")[0]))) == [100, 100, 1, 2, 1, 1, 1, 1]


def test_a_batch_ends_at_each_decision_of_a_game(tmp_path):
    games = [RECALL | {"count": 1, "mode": "free"}]
    (trace,) = traces(play(tmp_path, plugins(tmp_path, "Playing"), games, max_steps=20), "Playing")
    assert calls(trace)[:9] == [it for step in range(3) for it in ([step], "flush", "acted")]


def test_a_session_in_a_house_is_a_visit(tmp_path):
    games = [{"suite": "house", "tier": "small", "count": 1, "per_ability": 1}]
    (trace,) = traces(play(tmp_path, plugins(tmp_path, "Sessions"), games), "Sessions")
    houses = [step.observation.partition("\n")[0] for step in trace.of(Played)]
    visits = [visit for visit, (_, steps) in enumerate(groupby(houses), 1) for _ in steps]
    given = [note.data["sessions"] for note in trace.of(Note) if note.name == "batch"]
    assert [int(session) for batch in given for session in batch] == visits
    assert all(len(set(batch)) == 1 for batch in given)
    assert 1 < visits[-1] <= len(given) < len(visits) / 4


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    folder, server = tmp_path_factory.mktemp("series"), ScriptedServer(lambda body: say("May"))
    later = [
        message("user", "I moved house.", "b", "2024-07-01"),
        {"question": "What did I do?", "answer": "moved", "evidence": ["I moved house."]},
    ]
    # The first history ends with a step and no question, and the second goes on in its session.
    games = [log(folder, CHAT[:-1], "first"), log(folder, later, "second")]
    games = [game | {"series": "life"} for game in games]
    try:
        run = play(folder, plugins(folder, "Saving", "Flushing"), games, server)
    finally:
        server.close()
    return lambda agent: sorted(traces(run, agent), key=lambda trace: trace.start.part)


def test_every_step_of_a_series_arrives_once_and_before_save(series):
    first, second = series("Saving")
    assert calls(first) == [[0, 1], [2, 3], "flush", "asked", "asked", [4], "flush", "save"]
    assert calls(second) == [[5], "flush", "asked", "save"]


def test_a_memory_that_was_saved_and_loaded_gets_the_same_dates_and_roles(series):
    saved, kept = (series(agent)[1].of(Call)[0].messages for agent in ("Saving", "Flushing"))
    assert "\n".join(REMEMBERED) in text_of({"messages": saved})
    assert saved == kept


def test_the_check_for_shared_state_hands_over_sessions_and_flushes(tmp_path):
    agents = plugins(tmp_path, "Sessions", "Sharing", "SharingOnFlush")
    with pytest.raises(twagents.InputError, match=r"^Sharing, SharingOnFlush: a second instance"):
        play(tmp_path, agents, [log(tmp_path, CHAT)])


def _dated_log(folder):
    days = ["2024-05-08T09:00", "2024-05-08T18:00", "2024-05-09T09:00"]
    lines = [{"role": "user", "content": f"Note {at}.", "time": day} for at, day in enumerate(days)]
    lines.append({"question": "Which note?", "answer": "the first"})
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return [{"suite": "histories", "path": str(folder / "log.jsonl")}]


def test_a_day_is_a_session_where_a_log_names_none_and_its_reply_may_be_long(tmp_path, server):
    settings = {"model": server.settings(), "agents": ["summary"], "games": _dated_log(tmp_path)}
    twagents.run(settings, out=tmp_path / "run", quiet=True)
    assert [body["max_tokens"] for body in server.requests] == [2048, 2048, 1024]


def test_the_verdict_names_a_memory_that_paid_and_holds_nothing(tmp_path, server):
    server.model = lambda body: {"content": ""}
    settings = {"model": server.settings(), "agents": ["summary"], "games": _dated_log(tmp_path)}
    verdict = twagents.run(settings, out=tmp_path / "run", quiet=True).verdict()
    assert "(summary 1), a memory called the model to remember, and ended up holding" in verdict
