import gzip
import json
from pathlib import Path

import pytest

from twagents import InputError
from twagents.trace.events import End, Played, Start
from twagents.trace.files import Trace, parse_trace, read_ends, read_trace, trace_paths, write_trace

TRACE = Trace(
    Start(agent="a", contestant="a", suite="recall", game="g", cluster="g"),
    [Played(number=0, observation="A caf\xe9.\u2028Next line.", by="game")],
    End(status="won"),
)


@pytest.mark.parametrize(
    "save",
    [
        bytes,
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
    ],
)
def test_a_trace_reads_back_however_it_was_saved(save, tmp_path):
    (tmp_path / "t.jsonl").write_bytes(save(TRACE.as_bytes()))
    assert read_trace(tmp_path / "t.jsonl") == TRACE
    assert read_ends(tmp_path / "t.jsonl") == (TRACE.start, TRACE.end)


@pytest.mark.parametrize(
    ("damage", "said"),
    [
        (lambda data: data[:-20], "line 3 is not a trace event"),
        (lambda data: data.rpartition(b'{"event":"end"')[0], "not one whole episode"),
        (lambda data: b"", "not one whole episode"),
        (lambda data: data.partition(b"\xa9")[0], "line 2 is not a trace event"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
        (lambda data: data.replace(b'"format":', b'"format":9'), "newer twagents"),
    ],
)
@pytest.mark.parametrize("read", [read_trace, read_ends])
def test_a_damaged_trace_is_named(read, damage, said, tmp_path):
    (tmp_path / "t.jsonl").write_bytes(damage(TRACE.as_bytes()))
    with pytest.raises(InputError, match=said):
        read(tmp_path / "t.jsonl")


def test_two_episodes_in_one_file_are_refused(tmp_path):
    (tmp_path / "t.jsonl").write_bytes(TRACE.as_bytes() * 2)
    with pytest.raises(InputError, match="not one whole episode"):
        read_trace(tmp_path / "t.jsonl")


def test_the_ends_are_read_without_the_events_between(tmp_path):
    write_trace(tmp_path / "t.jsonl.gz", TRACE.as_bytes().replace(b'"step"', b"?"))
    assert read_ends(tmp_path / "t.jsonl.gz") == (TRACE.start, TRACE.end)


def test_hidden_files_and_second_copies_are_no_traces(tmp_path):
    traces = ["a/x.jsonl", "a/y.jsonl.gz"]
    for name in [*traces, "a/y.jsonl", "a/._x.jsonl", "a/._y.jsonl.gz", ".trash/x.jsonl"]:
        write_trace(tmp_path / ".run" / name, b"")
    assert trace_paths(tmp_path / ".run") == [tmp_path / ".run" / name for name in traces]


def test_a_gzipped_trace_reads_back(tmp_path):
    write_trace(tmp_path / "t.jsonl.gz", TRACE.as_bytes())
    assert gzip.decompress((tmp_path / "t.jsonl.gz").read_bytes()) == TRACE.as_bytes()
    assert read_trace(tmp_path / "t.jsonl.gz") == TRACE


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: data[:12] + b"x" * 99, gzip.decompress]
)
def test_a_damaged_gzip_file_is_named(damage, tmp_path):
    (tmp_path / "t.jsonl.gz").write_bytes(damage(gzip.compress(TRACE.as_bytes())))
    with pytest.raises(InputError, match=r"t\.jsonl\.gz: not a whole gzip file"):
        read_trace(tmp_path / "t.jsonl.gz")


def test_a_gzip_file_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("twagents.trace.files.MOST_UNPACKED", 100)
    write_trace(tmp_path / "t.jsonl.gz", TRACE.as_bytes())
    with pytest.raises(InputError, match="unpacks to more than 100 bytes"):
        read_trace(tmp_path / "t.jsonl.gz")


STORED = Path(__file__).parents[1] / "stored"


def noticed(lines, index):
    try:
        parse_trace(b"\n".join(lines[:index] + lines[index + 1 :]), Path("t.jsonl"))
    except InputError as error:
        return "t.jsonl" in str(error)
    return False


def test_any_line_that_is_taken_out_is_noticed():
    stored = read_trace(STORED / "1ab10b7/mixed/langmem/histories-chat-8f16551a4e6f.r0.jsonl.gz")
    lines = stored.as_bytes().splitlines()
    assert all(noticed(lines, index) for index in range(len(lines)))


@pytest.mark.parametrize(
    ("name", "unnoticed"),
    [
        ("1ab10b7/mixed/oracle_memory/house-tokens2000-s0-000-each1", {"contents"}),
        ("1ab10b7/mixed/baseline/histories-chat-8f16551a4e6f", set()),
        ("1d60718/probes/recent/recall-s1300-000", {"contents"}),
    ],
)
def test_a_line_that_is_taken_out_of_a_stored_trace_is_noticed_by_its_place(name, unnoticed):
    lines = gzip.decompress((STORED / f"{name}.r0.jsonl.gz").read_bytes()).splitlines()
    missed = [line for index, line in enumerate(lines) if not noticed(lines, index)]
    assert {json.loads(line)["event"] for line in missed} == unnoticed
    assert not noticed(lines, len(lines))
