"""Logs of OpenAI-style messages as people have them, and questions in a file of their own."""

import json

import pytest

import twagents
from twagents.errors import InputError
from twagents.reader.reader import Reader, Verdict
from twagents.suites import SUITES, plan_worlds
from twagents.suites.histories import records
from twagents.trace.events import Item

ASK = {"question": "Who did I see?", "answer": "the dentist"}


def user(content, **more):
    return {"role": "user", "content": content} | more


def assistant(content, **more):
    return {"role": "assistant", "content": content} | more


def lines(*each):
    return "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in each)


def planned(folder, files, **options):
    for name, text in files.items():
        (folder / name).write_bytes(text.encode())
    worlds = plan_worlds("histories", options, None, 0, folder)
    suite = SUITES["histories"]
    return [(suite.history(spec), " ".join(suite.notices(spec))) for (spec,) in worlds]


@pytest.fixture
def read(tmp_path):
    def read(log, questions=None, name="q.jsonl"):
        log = log if isinstance(log, str) else lines(*log)
        files = {"log.jsonl": log, name: lines(ASK) if questions is None else questions}
        return planned(tmp_path, files, path="log.jsonl", questions=name)[0]

    return read


def texts(history):
    return [step.observation for step in history.steps]


def test_a_message_takes_the_session_and_time_of_its_line_unless_it_has_its_own(tmp_path):
    log = lines(
        user("I saw the dentist today.", session="a", time="2024-05-08T09:30", id="a1"),
        {
            "session": "b",
            "time": "2024-05-19",
            "messages": [
                user([{"type": "text", "text": "Hello."}]),
                assistant("Hi.", session="c", time="2024-05-20"),
            ],
        },
        {
            "question": "When was the dentist?",
            "answer": ["8 May 2024", "in May"],
            "time": "2024-06-01",
            "evidence": [{"id": "a1", "quote": "I saw the dentist"}],
        },
        {"question": "What is my sister's name?", "unanswerable": True},
        {"question": "Any advice?", "rubric": "Mentions teeth."},
    )
    ((history, notices),) = planned(tmp_path, {"log.jsonl": log}, path="log.jsonl")
    assert [(step.observation, step.role, step.session, step.time) for step in history.steps] == [
        ("I saw the dentist today.", "user", "a", "2024-05-08T09:30"),
        ("Hello.", "user", "b", "2024-05-19"),
        ("Hi.", "assistant", "c", "2024-05-20"),
    ]
    dated, unanswerable, advice = history.questions
    assert (dated.accepted, dated.time) == (("8 May 2024", "in May"), "2024-06-01")
    assert [(it.wordings, it.step) for it in dated.passages] == [(("I saw the dentist",), 0)]
    assert (unanswerable.unanswerable, advice.rubric) == (True, ("Mentions teeth.",))
    assert all(question.is_open for question in history.questions)
    assert notices == ""


CALL = {"name": "weather", "arguments": '{"city": "Oslo"}'}
CALLED = '[calls weather({"city": "Oslo"})]'
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}


@pytest.mark.parametrize(
    ("message", "role", "text"),
    [
        (user([{"type": "text", "text": "Look."}, IMAGE]), "user", "Look.\n[image]"),
        (user([{"type": "input_audio", "input_audio": {"data": "AA"}}]), "user", "[audio]"),
        (user("Hello.", name="Ana", trace_id=7), "user", "Ana: Hello."),
        ({"role": "Ana", "content": "Hello."}, None, "Ana: Hello."),
        ({"Role": "Developer: ", "Content": "Be brief."}, "system", "Be brief."),
        (assistant(None, tool_calls=[{"id": "c", "function": CALL}]), "assistant", CALLED),
        (assistant("Wait.", function_call=CALL), "assistant", f"Wait.\n{CALLED}"),
        (assistant(None, refusal="I can't."), "assistant", "I can't."),
        (assistant(None, audio={"data": "AA", "transcript": "Hi."}), "assistant", "Hi."),
        ({"role": "tool", "tool_call_id": "c", "content": "Rain."}, "tool", "Rain."),
        ({"role": "function", "name": "sky", "content": {"mm": 3}}, "tool", 'sky: {"mm": 3}'),
        ({"type": "function_call"} | CALL, "assistant", CALLED),
        ({"type": "function_call_output", "output": "Rain."}, "tool", "Rain."),
        (
            assistant([{"type": "tool_use", "name": "weather", "input": {"city": "Oslo"}}]),
            "assistant",
            CALLED,
        ),
    ],
)
def test_a_message_is_one_step_with_its_parts_and_tool_calls(read, message, role, text):
    for log in ([message], [{"messages": [message]}]):
        (step,) = read(log)[0].steps
        assert (step.role, step.observation) == (role, text)


@pytest.mark.parametrize(
    "time",
    [
        {"timestamp": 1715160600},
        {"created_at": 1715160600000},
        {"createdAt": "1715160600.0"},
        {"date": "2024-05-08 09:30:00+00:00"},
    ],
)
def test_times_have_their_usual_keys_and_units(read, time):
    assert read([user("Hi.") | time])[0].steps[0].time == "2024-05-08T09:30:00+00:00"


def test_every_layout_of_a_conversation_gives_its_messages(read, monkeypatch):
    monkeypatch.setattr(records, "_CHUNK", 150)
    chat = [user("Caf\u00e9? " * 9 + "\U0001f600"), assistant("Yes.")]
    for log in (
        lines(*chat),
        json.dumps(chat),
        json.dumps({"messages": chat}, indent=2),
        json.dumps([{"messages": chat}], indent=2),
        lines(chat[:1], chat),
        lines({"request": {"messages": chat[:1]}, "response": {"choices": [{"message": chat[1]}]}}),
        lines({"messages": chat[:1], "response": "Yes."}),
        lines({"input": chat[:1], "text": {"format": "x"}, "response": {"output": chat[1:]}}),
    ):
        assert texts(read(log)[0]) == [message["content"] for message in chat]


def conversation(*said, **more):
    return {"messages": [(user, assistant)[text.isupper()](text) for text in said]} | more


@pytest.mark.parametrize(
    ("requests", "stored"),
    [
        (["a", "aAb", "aAbBc"], ["aAbBc"]),
        (["aA", "aAbB", "aAbB", "aAbBcC"], ["aAbBcC"]),
        (["a", "x", "aAb", "xXy"], ["aAb", "xXy"]),
        (["aAb", "bBc", "cCd"], ["aAbBcCd"]),
        (["aAbBc", "aAbBx", "aAbBxXy"], ["aAbBcxXy"]),
        (["hHa", "hHb"], ["hHa", "hHb"]),
    ],
    ids=["growing", "retried", "interleaved", "window", "edited", "one greeting"],
)
def test_what_a_request_repeats_is_stored_once(read, requests, stored):
    sessions = {}
    for step in read([conversation(*request) for request in requests])[0].steps:
        sessions[step.session] = sessions.get(step.session, "") + step.observation
    assert list(sessions.values()) == stored


def test_a_reply_in_a_line_of_its_own_is_stored_once(read):
    reply = {"choices": [{"message": assistant("A")}]}
    history, _ = read([conversation("a"), reply, conversation(*"aAb")])
    assert texts(history) == ["a", "A", "b"]
    assert len({step.session for step in history.steps}) == 1


def test_the_same_words_on_another_day_or_in_another_session_are_kept(read):
    days = [conversation("i ran", "GOOD", time=f"2024-05-0{day}") for day in (1, 2)]
    named = [conversation("i ran", "GOOD", conversation_id=name) for name in "ab"]
    assert len(read(days)[0].steps) == len(read(named)[0].steps) == 4


def test_a_system_prompt_is_stored_once_and_may_change_between_requests(read):
    requests = [conversation(*said) for said in ("a", "aAb", "x")]
    for request, prompt in zip(requests, ("Monday.", "Tuesday.", "Monday."), strict=True):
        request["messages"].insert(0, {"role": "system", "content": prompt})
    history, notices = read(requests)
    assert texts(history) == ["Monday.", "a", "Tuesday.", "A", "b", "x"]
    assert "2 message(s) repeat" in notices


def test_a_log_with_the_newest_first_is_put_in_order(read):
    log = [user("New.", time="2024-05-09", id="n"), user("Old.", time="2024-05-08")]
    history, notices = read(log, lines(ASK | {"evidence": "n"}))
    assert (texts(history), history.questions[0].passages[0].step) == (["Old.", "New."], 1)
    assert "sorted" in notices
    history, notices = read([*log, user("Undated.")])
    assert texts(history)[0] == "New."
    assert "keep the file's order" in notices


def test_a_huge_or_empty_message_blocks_nothing(read):
    history, notices = read([user("x" * 100_001), assistant(None), user("Hi.", id=1)] * 2)
    assert list(map(len, texts(history))) == [100_000, 3] * 2
    assert "2 step(s) are cut" in notices
    assert "2 step(s) with no text" in notices


LONG = "It rained all week. Then I saw the dentist, who\u2019s new in town. We spoke of boats."


@pytest.mark.parametrize(
    ("recalled", "verdict"),
    [
        ("I saw the dentist, who's new", Verdict.YES),
        ("Then I saw the dentist, who's new in town.", Verdict.YES),
        (LONG, Verdict.YES),
        ("It rained all week.", Verdict.NO),
    ],
)
def test_a_memory_needs_only_the_quoted_part_of_a_step(read, recalled, verdict):
    asked = ASK | {"evidence": {"quote": "i saw the  dentist, who's new"}}
    history, _ = read([user("Hello."), user(LONG)], lines(asked))
    reader = Reader(dict(enumerate(texts(history))))
    assert reader.settles(history.questions[0], [Item(text=recalled)]) is verdict


@pytest.mark.parametrize("quote", ["dentist", "saw the dentist", "It rained", "boats."])
def test_the_passage_of_a_short_quote_is_long_enough_to_earn_a_yes(read, quote):
    history, _ = read([user(LONG)], lines(ASK | {"evidence": {"quote": quote}}))
    (question,) = history.questions
    (passage,) = question.passages
    assert quote in passage.text
    assert len(passage.text) < len(LONG) / 2
    assert Reader({0: LONG}).settles(question, [Item(text=passage.text)]) is Verdict.YES


@pytest.mark.parametrize(
    ("evidence", "cause"),
    [
        ({"quote": "the dentist"}, r"2 steps have the words .* \(line 1; line 2\). Quote words"),
        ({"quote": "the dent"}, "no earlier step has the words .* whole words"),
        ({"id": "b", "quote": "rained"}, 'no step with the id "b" has the words'),
        ("a", r'2 steps have the id "a" \(line 1; line 3\). Add a "quote"'),
        ({"qoute": "rained"}, 'needs an "id", a "quote" or both'),
    ],
)
def test_evidence_that_is_missing_or_ambiguous_is_refused(read, evidence, cause):
    log = [user(LONG, id="a"), assistant("How was the dentist?", id="b"), user("Fine.", id="a")]
    with pytest.raises(InputError, match=rf"q\.jsonl: line 1: .*{cause}"):
        read(log, lines(ASK | {"evidence": [evidence]}))


QUESTIONS = [
    {"question": "Who, then?", "answer": ["the dentist", "Dr Li"], "evidence": "saw the dentist"},
    {"question": "Which cat?", "unanswerable": True},
]
TABLE = """question,answer,evidence,unanswerable
"Who, then?","[""the dentist"", ""Dr Li""]",saw the dentist,FALSE
Which cat?,,,TRUE
"""
SHEET = """\ufeffMy questions;;;\r
Question;Expected answer;Evidence;Unanswerable\r
Who, then?;['the dentist', 'Dr Li'];saw the dentist;\r
;;;\r
Which cat?;not mentioned;;yes\r
"""


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.json", json.dumps(QUESTIONS, indent=2)),
        ("q.json", json.dumps({"questions": QUESTIONS})),
        ("q.csv", TABLE),
        ("q.csv", SHEET),
    ],
)
def test_questions_come_as_json_or_as_a_table_and_are_asked_at_the_end(read, name, text):
    log = [user(LONG), assistant("Good.")]
    history, _ = read(log, text, name)
    assert history == read(log, lines(*QUESTIONS))[0]
    assert [(it.after, len(it.passages)) for it in history.questions] == [(1, 1), (1, 0)]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("Who?,Ana\n", 'no row names a column "question"'),
        ("question,answer\nWho, then?,Ana\n", "line 2: a cell has no column name"),
        ('question,answer\n"Who?,Ana\nWhen?,May\n', "not valid CSV"),
        ("question,gold\nWho?,Ana\n", "line 2: nothing can score .* not read: 'gold'"),
        ("question,answer,time\nWho?,Ana,01/02/2024\n", "line 2: time: must be ISO 8601"),
        ("question,answer\n", "it has no question"),
    ],
)
def test_a_bad_table_of_questions_says_where_and_why(read, table, cause):
    with pytest.raises(InputError, match=rf"q\.csv: .*{cause}"):
        read([user("Hi.")], table, "q.csv")


def test_several_logs_are_one_history_unless_the_questions_name_theirs(tmp_path):
    logs = {f"day{day}.jsonl": lines(user(f"Day {day}.")) for day in (9, 10, 11)}

    def read(*questions):
        files = logs | {"q.jsonl": lines(*questions)}
        return planned(tmp_path, files, path=".", questions="q.jsonl")

    ((history, notices),) = read(ASK)
    assert texts(history) == ["Day 9.", "Day 10.", "Day 11."]
    assert len({step.session for step in history.steps}) == 3
    assert "3 logs make one history" in notices
    apart = read(ASK | {"log": "day10"}, ASK | {"log": "day11.jsonl"}, ASK | {"log": "day11"})
    assert [(texts(it), len(it.questions)) for it, _ in apart] == [
        (["Day 10."], 1),
        (["Day 11."], 2),
    ]
    assert "left out: the first is day9.jsonl" in apart[0][1]
    with pytest.raises(InputError, match='line 2: "log" is missing'):
        read(ASK | {"log": "day9"}, ASK)
    with pytest.raises(InputError, match='no log "day12"'):
        read(ASK | {"log": "day12"})


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"title": "A", "mapping": {"n": {}}}, "ChatGPT's export.*current_node"),
        ({"uuid": "u", "chat_messages": [{"sender": "human"}]}, "Claude's export.*Rename"),
        ({"conversations": [{"from": "human", "value": "Hi."}]}, "ShareGPT"),
        ({"messages": [{"from": "human", "value": "Hi."}]}, "ShareGPT"),
        ({"contents": [{"role": "user", "parts": [{"text": "Hi."}]}]}, "Gemini"),
        ({"role": "model", "parts": [{"text": "Hi."}]}, "Gemini"),
        ({"type": "human", "data": {"content": "Hi."}}, "LangChain.*convert_to_openai_messages"),
        ({"type": "message", "user": "U1", "ts": "1715160600.1", "text": "Hi."}, "Slack"),
        ({"sample_id": "c", "conversation": {}, "qa": []}, "suite: locomo"),
        ({"question": "Who?", "answer": "A", "haystack_sessions": [[]]}, "suite: longmemeval"),
        ({"batch_number": 1, "turns": [[user("Hi.")]]}, "suite: beam"),
        ({"role": "user", "body": "Hi."}, "needs .content.. Its keys: 'body', 'role'"),
        ({"prompt": "Hi.", "completion": "Hello."}, "Its keys: 'completion', 'prompt'"),
        (user([{"type": "hologram"}]), "must be text, or parts"),
        (user("Hi.", timestamp="05/08/2024"), "timestamp: must be ISO 8601"),
    ],
)
def test_another_shape_is_refused_by_its_name(read, line, cause):
    with pytest.raises(InputError, match=rf"log\.jsonl: item 1, on line 2: .*{cause}"):
        read(json.dumps([line], indent=2))


@pytest.mark.parametrize(
    ("line", "renamed"),
    [
        ({"messages": [{"role": "human", "text": "Hi.", "content": []}]}, "user"),
        ({"messages": [{"role": "gpt", "content": "Hi."}]}, "assistant"),
        ({"messages": [{"role": "model", "content": [{"text": "Hi."}]}]}, "assistant"),
    ],
    ids=["Claude", "ShareGPT", "Gemini"],
)
def test_an_export_is_read_once_it_is_renamed_as_advised(read, line, renamed):
    assert [(step.role, step.observation) for step in read([line])[0].steps] == [(renamed, "Hi.")]


def test_a_run_finds_its_questions_and_records_no_absolute_path(tmp_path):
    (study := tmp_path / "study").mkdir()
    (study / "log.json").write_text(json.dumps([user(LONG), assistant("Good.")]))
    (study / "q.csv").write_text(TABLE)
    (study / "e.yaml").write_text(
        "model: none\nagents: [oracle_memory]\n"
        "games: [{suite: histories, path: log.json, questions: q.csv}]"
    )
    results = twagents.run(study / "e.yaml", out=tmp_path / "run")
    assert results.questions.recalled.dropna().tolist() == [True]
    assert "questions: ../study/q.csv" in (tmp_path / "run/experiment.yaml").read_text()
    assert json.loads(results.episodes.options.iloc[0])["questions"] == "q.csv"
    twagents.run(tmp_path / "run")


@pytest.mark.parametrize(
    "line",
    [
        {"input": "Hi.", "output": [{"type": "message"} | assistant("Hello.")]},
        {"input": "Hi.", "output": "Hello."},
        {"request": {"input": "Hi."}, "response": {"output": assistant("Hello.")}},
        {"messages": [user("Hi.")], "response": [assistant("Hello.")]},
        {
            "body": {"messages": [user("Hi.")]},
            "response": {"body": {"choices": [{"message": assistant("Hello.")}]}},
        },
    ],
)
def test_neither_side_of_a_logged_request_is_lost(read, line):
    assert texts(read([line])[0]) == ["Hi.", "Hello."]


def test_a_reply_of_an_unknown_shape_gets_a_notice(read):
    assert "response" in read([{"messages": [user("Hi.")], "response": {"said": "Hello."}}])[1]


def test_a_reply_with_no_time_of_its_own_stays_behind_its_message(read):
    def day(date, *said):
        messages = [user(said[0], time=f"{date}T09:01"), assistant(said[1])]
        return {"created_at": f"{date}T09:00", "messages": messages}

    history, _ = read([day("2024-05-09", "C", "D"), day("2024-05-08", "A", "B")])
    assert texts(history) == ["A", "B", "C", "D"]
    assert history.steps[1].time == "2024-05-08T09:00"


def test_a_plain_step_may_have_any_type(read):
    assert texts(read([{"text": "I think so.", "type": "reasoning"}])[0]) == ["I think so."]
