"""The harness's speed and memory, against a plain loop on the same games and server.

    python benchmarks/harness.py [steps] [concurrency] [retrieval] [episodes]

Exits with 1 if a target is missed. No figure here says anything about a model.
"""

import argparse
import sys
from itertools import pairwise
from statistics import median

from measured import store
from measuring import Games, compile_imports, plain_loop, twagents
from stub_server import stub_server

COOKING = Games("cooking", 8, {"recipe": 3, "take": 3, "rooms": 12, "open": True, "cook": True})


def steps() -> bool:
    """Baseline's steps a second with an instant server."""
    with stub_server() as server:
        plain = plain_loop(server, COOKING, steps=100, repeats=13)
        ours = twagents(server, COOKING, max_steps=100, repeats=13)
    for name, it in (("plain loop", plain), ("twagents", ours)):
        rate = len(it.calls) / it.seconds
        print(f"  {name}: {len(it.calls):,} steps in {it.seconds:.1f} s, {rate:.0f} a second")
    ratio = plain.seconds / ours.seconds
    print(f"  ratio {ratio:.2f} (target: at least 1.5)")
    store("steps", ratio=ratio)
    return len(ours.calls) == len(plain.calls) >= 10_000 and ratio >= 1.5


def concurrency() -> bool:
    """Calls a second with a 500 ms server and 64 episodes in flight."""
    with stub_server(delay=0.5) as server:
        plain = plain_loop(server, COOKING, steps=2)
        ours = twagents(server, COOKING, max_steps=20, repeats=32, concurrency=64)
    rate = _steady_rate(ours.calls)
    print(f"  plain loop: {_steady_rate(plain.calls):.1f} calls a second, {plain.megabytes:.0f} MB")
    print(f"  twagents: {rate:.1f} calls a second, {ours.megabytes:.0f} MB")
    print(f"  {rate / 128:.0%} of the ideal 128 (target: at least 85%, in under 2,000 MB)")
    store("concurrency", share=rate / 128, megabytes=ours.megabytes)
    return rate >= 0.85 * 128 and ours.megabytes < 2000


def retrieval() -> bool:
    """Retrieval's time for a step, late against early. Each step stores a new text and searches."""
    games = Games("recall", 1, {"distance": 2100})
    with stub_server() as server:
        plain = plain_loop(server, games, steps=2060)
        ours = twagents(server, games, agents=["retrieval"], max_steps=2060)
    for name, it in (("plain loop", plain), ("twagents", ours)):
        early, late = _step_time(it.calls, 200), _step_time(it.calls, 2000)
        print(f"  {name}: {early:.1f} ms at step 200, {late:.1f} ms at step 2,000")
    print(f"  ratio {late / early:.2f} (target: at most 1.5)")
    store("retrieval", ratio=late / early)
    return late / early <= 1.5


def episodes() -> bool:
    """10,000 guided episodes against 1,000, with five agents, Retrieval among them."""
    games = Games("recall", 20, {"distance": 4})
    agents = ["baseline", "retrieval", "recent", "shuffled", "oracle_memory"]
    with stub_server() as server:
        plain = plain_loop(server, games, steps=8, repeats=50)
        few, many = (twagents(server, games, "guided", agents=agents, repeats=n) for n in (10, 100))
    print(
        f"  plain loop, 1,000 episodes of 8 steps: {plain.seconds:.1f} s, {plain.megabytes:.0f} MB"
    )
    for it in (few, many):
        print(f"  twagents, {len(it.calls):,} episodes: {it.seconds:.1f} s, {it.megabytes:.0f} MB")
    time, memory = many.seconds / few.seconds, many.megabytes / few.megabytes
    print(f"  time {time:.2f} (target: at most 11), memory {memory:.2f} (target: at most 1.3)")
    store("episodes", time=time, memory=memory)
    return time <= 11 and memory <= 1.3


def _steady_rate(calls: list[float]) -> float:
    """Over the middle 60% of the calls, which spans the ends and starts of episodes."""
    middle = calls[len(calls) // 5 : -(len(calls) // 5)]
    return (len(middle) - 1) / (middle[-1] - middle[0])


def _step_time(calls: list[float], step: int) -> float:
    """The median over the hundred steps around it, in milliseconds."""
    return 1000 * median(after - before for before, after in pairwise(calls[step - 50 : step + 51]))


def main() -> int:
    measures = {it.__name__: it for it in (steps, concurrency, retrieval, episodes)}
    parser = argparse.ArgumentParser(description="Measures the harness against a plain loop.")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(measures)}; all by default")
    names = parser.parse_args().names or list(measures)
    if unknown := set(names) - measures.keys():
        parser.error(f"no measure {min(unknown)}")
    compile_imports()
    missed = []
    for name in names:
        print(f"{name}: {measures[name].__doc__}", flush=True)
        if not measures[name]():
            missed.append(name)
    print(f"Missed: {', '.join(missed)}" if missed else "Every target is met.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
