import json
import random

import pytest

from twagents import InputError
from twagents.trace import repeats
from twagents.trace.events import Call, End, Item, Recall, Start, ToolUse, Write
from twagents.trace.files import Trace, read_trace

START = Start(agent="a", contestant="a", suite="recall", game="g", cluster="g")


def history(length):
    """As in a game, the same few rooms come up again and again."""
    rooms = random.Random(0).choices(["Hall", "Caf\xe9", "\U0001f3e0"], k=length)
    view = "It is much as it was. The way out is where it was before.\n\n" * 2
    return [Item(text=f"> go\n-= {room} =-\n{view}", steps=(n,)) for n, room in enumerate(rooms)]


def labelled(items):
    return "\n".join(f"[step {item.steps[0]}] {item.text}" for item in items)


def call(*texts):
    return Call(purpose="acting", messages=[{"role": "user", "content": text} for text in texts])


REPEATING = {
    "prompt": lambda items: call("Play.", f"Now:\n{labelled(items[-1:])}\n\n{labelled(items)}"),
    "window": lambda items: call(labelled(items[len(items) // 2 :])),
    "one line": lambda items: call(json.dumps(labelled(items))),
    "chat": lambda items: call(*(item.text for item in items)),
    "items": lambda items: Recall(items=items[::-1]),
    "one item": lambda items: Recall(items=[Item(text=labelled(items))]),
    "query": lambda items: Recall(query=labelled(items)),
    "tool": lambda items: ToolUse(name="search", arguments="{}", result=labelled(items)),
    "write": lambda items: Write(store="notes", text=labelled(items)),
}


def trace_of(events):
    return Trace(START, list(events), End(status="won"))


def growing(event, steps):
    items = history(steps)
    return trace_of(event(items[: step + 1]) for step in range(steps))


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "t.jsonl").write_bytes(data)
        return read_trace(tmp_path / "t.jsonl")

    return read


@pytest.mark.parametrize("event", REPEATING.values(), ids=REPEATING)
def test_a_trace_grows_with_its_steps_and_reads_back_exactly(event, read):
    short, long = growing(event, 100), growing(event, 300)
    data = long.as_bytes()
    assert len(data) - len(short.as_bytes()) < 200 * 700
    assert read(data) == long


def test_a_prompt_and_a_recall_of_the_usual_size_stay_literal():
    events = [call(labelled(history(25))), Recall(items=history(25))] * 2
    lines = trace_of(events).as_bytes().splitlines()[1:-1]
    assert [json.loads(line) for line in lines] == [it.model_dump(mode="json") for it in events]


def test_recalls_share_the_items_that_they_repeat(read):
    *_, before, last = read(growing(REPEATING["items"], 100).as_bytes()).events
    assert last.items[-1] is before.items[-1]


@pytest.mark.parametrize("limit", [0, 3000, repeats.MOST_REPEATED])
def test_whatever_is_written_reads_back(limit, read, monkeypatch):
    monkeypatch.setattr(repeats, "LONG", 150)
    monkeypatch.setattr(repeats, "MOST_REPEATED", limit)
    rng = random.Random(0)
    words = ["a" * 40, "\U0001f3e0" * 33, ".", "\n", "\r", '"pieces"', "\\", "\u2028", "\0"]
    texts = ["".join(rng.choices(words, k=rng.randrange(30))) for _ in range(6)]
    contents = [*texts, None, [{"type": "text", "text": texts[0]}], {"pieces": [1]}]
    for _ in range(30):
        events = []
        for _ in range(10):
            items = [Item(text=text) for text in rng.choices(texts, k=rng.randrange(12))]
            events.append(Recall(query="".join(rng.choices(texts, k=2)), items=items))
            events.append(call(*rng.choices(contents, k=rng.randrange(12))))
        assert read(trace_of(events).as_bytes()) == trace_of(events)


def test_an_edit_that_would_shift_later_slices_is_named(read):
    data = growing(REPEATING["prompt"], 60).as_bytes().replace(b"Hall", b"Great Hall")
    with pytest.raises(InputError, match="was edited"):
        read(data)


def lines_of(field, *values):
    """Each value is twice as long as the one before."""
    first, last = trace_of([]).as_bytes().splitlines()
    events = (
        {"event": "recall", field: {"long": number, "length": 2**number, "pieces": pieces}}
        for number, pieces in enumerate(values)
    )
    return b"\n".join([first, *(json.dumps(event).encode() for event in events), last])


@pytest.mark.parametrize(("field", "seed"), [("query", "x"), ("items", [{"text": ""}])])
def test_a_small_file_cannot_expand_without_bound(field, seed, read, monkeypatch):
    monkeypatch.setattr(repeats, "MOST_REPEATED", 100_000)
    doubling = ([{"of": number, "start": 0, "end": 2**number}] * 2 for number in range(20))
    with pytest.raises(InputError, match="repeats more than 100,000 characters"):
        read(lines_of(field, [seed], *doubling))


@pytest.mark.parametrize(("field", "seed"), [("query", "x"), ("items", [{"text": "x"}])])
@pytest.mark.parametrize(
    "piece",
    [
        {"of": 1, "start": 0, "end": 1},
        {"of": 0, "start": 0, "end": 2},
        {"of": 0, "start": -1, "end": 1},
        {"of": 0, "start": 0.5, "end": 1},
        {"of": []},
        [7],
        None,
    ],
)
def test_a_damaged_piece_is_named(field, seed, piece, read):
    with pytest.raises(InputError, match="line 3 is not a trace event"):
        read(lines_of(field, [seed], [piece]))
