"""`bench` on errands against a bare loop, and the harness on very long lives.

    python benchmarks/lives.py [errands] [long] [--count LIVES]

Exits with 1 if a target is missed.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path

from measured import store
from measuring import compile_imports, measure

from twagents.benchmark import ERRANDS_1
from twagents.suites import SUITES, built_game, plan_worlds
from twagents.suites.life.houses.compiler import arranging
from twagents.suites.life.houses.names import TRAY
from twagents.suites.life.suite import life_of
from twagents.trace.events import Asked, Played
from twagents.trace.files import read_trace, trace_paths

COMMAND = re.compile(r"(?:^> |You: |^Command: )(.*)", re.MULTILINE)


def prepared(suite, options, count=None):
    """The games are built and the lives played beforehand, so that no measurement has that."""
    specs = [spec for (spec,) in plan_worlds(suite, options, count, 0, Path())]
    SUITES[suite].prepare(specs)
    return specs


def script_of(trace, life):
    """What the bare loop is to do, to give the memory and the engine what the harness gave them."""
    errands, errand = {each.session.name: each for each in life.errands}, None
    for event in trace.events:
        if isinstance(event, Asked):
            yield "ask", event.question.text, trace.start.memory_tokens
        elif isinstance(event, Played):
            if errand := errands.get(event.session):
                plan, command = life.plan_of(errand), COMMAND.search(event.observation)[1]
                if command in ("read note", "wait"):
                    truth = errand.truth.items()
                    pairs = [(name.partition(" of ")[2], value.name) for name, value in truth]
                    pairs += [(thing, TRAY) for thing in errand.lent]
                    yield "enter", str(built_game(plan.game).path), list(arranging(plan, pairs))
                else:
                    yield "send", command
            yield "step", event.number, event.observation


def errands(count):
    """`bench retrieval --benchmark errands-1`, against a bare loop: one core, no vectors."""
    specs = {spec.name: spec for spec in prepared("errands", {"tier": "small"}, count)}
    with tempfile.TemporaryDirectory() as folder:
        run, scripts = Path(folder, "run"), Path(folder, "scripts.jsonl")
        command = ["-m", "twagents", "bench", "retrieval", "--benchmark", ERRANDS_1.title]
        ours = measure([*command, "--count", count, "--workers", 1, "--out", run])
        with scripts.open("w") as file:
            for trace in map(read_trace, trace_paths(run)):
                script = script_of(trace, life_of(specs[trace.start.game]))
                print(json.dumps(list(script)), file=file)
        bare = measure([Path(__file__).with_name("plain_errands.py"), scripts])
    ratio = ours.seconds / bare.seconds
    print(f"  bare loop {bare.seconds:.0f} s, twagents {ours.seconds:.0f} s")
    print(f"  ratio {ratio:.2f} (target: at most 1.5)")
    store("errands", ratio=ratio, lives=count)
    return ratio <= 1.5


def long():
    """Errands in a life of ten million tokens, against one of a million, for the oracle."""
    used = []
    for tokens in (1_000_000, 10_000_000):
        with tempfile.TemporaryDirectory() as folder:
            games = [{"suite": "errands", "tokens": tokens}]
            file = Path(folder, "long.yaml")
            file.write_text(
                json.dumps({"model": "none", "agents": ["oracle_memory"], "games": games})
            )
            prepared("errands", {"tokens": tokens})
            used.append(measure(["-m", "twagents", "run", file, "--out", Path(folder, "run")]))
        print(f"  {tokens:,} tokens: {used[-1].seconds:.0f} s, {used[-1].megabytes:.0f} MB")
    time, megabytes = used[1].seconds / used[0].seconds, used[1].megabytes
    print(f"  time {time:.1f} (target: at most 11), {megabytes:.0f} MB (target: under 2,000)")
    store("long", time=time, megabytes=megabytes)
    return time <= 11 and megabytes < 2000


if __name__ == "__main__":
    measures = {"errands": lambda: errands(given.count), "long": long}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(measures), help=", ".join(measures))
    parser.add_argument("--count", type=int, default=ERRANDS_1.histories("small"))
    given = parser.parse_args()
    compile_imports()
    sys.exit(sum(not measures[name]() for name in given.names) > 0)
