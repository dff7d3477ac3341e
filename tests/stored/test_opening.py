"""Runs that earlier commits stored open whole. The expected figures come from their raw lines."""

import gzip
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import twagents
from twagents.cli.app import app

STORED = Path(__file__).parent
# Episodes, model calls, tokens and answers. A lost file must not pass for a smaller run.
TOTALS = {
    "1d60718/probes": (26, 66, 21231, 0),
    "1d60718/run": (6, 12, 3044, 0),
    "1d60718/unawaited": (1, 2, 272, 0),
    "1ab10b7/bench": (1, 0, 0, 237),
    "1ab10b7/mixed": (18, 73, 11703, 68),
    "1ab10b7/series": (4, 4, 816, 0),
}


def raw_episodes(run):
    """Each trace as a list of plain mappings, by its agent, game and repeat."""
    episodes = {}
    for path in run.glob("*/*.jsonl.gz"):
        events = list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()))
        episodes[events[0]["agent"], events[0]["game"], events[0]["repeat"]] = events
    return episodes


def of_kind(events, kind):
    return [event for event in events if event["event"] == kind]


def raw_answers(events):
    """The question, the budget, and whether the answer was right. None if none was asked for."""
    for event in events:
        if event["event"] == "question":
            question = event["question"]
        elif event["event"] == "answer":
            right = None if event["reply"] is None else event["choice"] == question["answer"]
            yield question["text"], event["memory_tokens"], right


@pytest.fixture(scope="module", params=TOTALS)
def opened(request):
    return (
        request.param,
        raw_episodes(STORED / request.param),
        twagents.load(STORED / request.param),
    )


def test_every_stored_run_is_tested():
    runs = {
        path.parent.relative_to(STORED).as_posix() for path in STORED.glob("*/*/experiment.yaml")
    }
    assert runs == set(TOTALS)


def test_the_raw_lines_add_up_to_what_was_stored(opened):
    name, raw, _ = opened
    events = [event for episode in raw.values() for event in episode]
    calls = of_kind(events, "call")
    tokens = sum(call["input_tokens"] + call["output_tokens"] for call in calls)
    assert (len(raw), len(calls), tokens, len(of_kind(events, "answer"))) == TOTALS[name]


def test_each_episode_has_its_status_calls_and_tokens(opened):
    _, raw, results = opened
    expected = {}
    for key, events in raw.items():
        calls = of_kind(events, "call")
        expected[key] = (
            events[-1]["status"],
            len(calls),
            sum(call["input_tokens"] for call in calls),
            sum(call["output_tokens"] for call in calls),
        )
    rows = list(results.episodes.itertuples())
    assert len(rows) == len(raw)
    assert expected == {
        (row.agent, row.game, row.repeat): (
            row.status,
            row.model_calls,
            row.input_tokens,
            row.output_tokens,
        )
        for row in rows
    }


def test_each_trace_has_every_event_command_and_reply(opened):
    _, raw, results = opened
    for key, events in raw.items():
        trace = results.trace(*key)
        assert [event.event for event in trace.events] == [line["event"] for line in events[1:-1]]
        for event, line in zip(trace.events, events[1:-1], strict=True):
            for field in line.keys() & {"command", "observation", "content", "reply", "choice"}:
                assert getattr(event, field) == line[field]


def test_each_answer_is_a_row_and_is_right_or_wrong_as_it_was(opened):
    _, raw, results = opened
    questions = results.questions.astype(object)
    questions = questions.where(questions.notna(), None)
    for (label, game, _), events in raw.items():
        rows = questions[(questions.label == label) & (questions.game == game)]
        if answers := list(raw_answers(events)):
            assert list(zip(rows.text, rows.memory_tokens, rows.correct, strict=True)) == answers
        elif events[0]["evidence"]:  # A probe that was played in the engine is one question.
            assert list(rows.correct) == [events[-1]["status"] == "won"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["1d60718/probes", "1ab10b7/mixed", "1ab10b7/bench"])
def test_the_report_names_every_agent_and_changes_no_stored_file(name, tmp_path):
    run = shutil.copytree(STORED / name, tmp_path / "run")
    stored = {path: path.read_bytes() for path in run.rglob("*.*")}
    CliRunner().invoke(app, ["report", str(run)], catch_exceptions=False)
    report = (run / "report.html").read_text(encoding="utf-8")
    assert [label for label, _, _ in raw_episodes(run) if label.split()[0] not in report] == []
    assert [path for path, content in stored.items() if path.read_bytes() != content] == []
