"""Verifies every probe over five seeds, and at both ends of its dials."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from twagents.suites import build_games, plan_worlds
from twagents.suites.verify import verify_worlds

SEEDS = 5
# For each probe: its smallest settings, its largest, and any other kind of question.
ENDS: dict[str, list[dict[str, Any]]] = {
    "recall": [{"choices": 2}, {"choices": 8}],
    "interference": [{"choices": 2, "facts": 2}, {"choices": 8, "facts": 200}],
    "update": [{"choices": 2, "changes": 1}, {"choices": 8, "changes": 30}],
    "chain": [{"choices": 2, "hops": 2}, {"choices": 8, "hops": 8}],
    "order": [{"choices": 2, "events": 3}, {"choices": 8, "events": 200}, {"ask": "first"}],
    "route": [{"rooms": 4}, {"rooms": 100}, {"rooms": 100, "ask": "shortcut"}],
    "affordance": [{"choices": 3, "examples": 6}, {"choices": 6, "examples": 100}],
    "revisit": [{"choices": 2, "episodes": 2}, {"choices": 8, "episodes": 12}],
}


def settings(probe: str) -> Iterator[tuple[dict[str, Any], list[int]]]:
    smallest, *larger = ENDS[probe]
    yield {}, list(range(SEEDS))
    yield {**smallest, "distance": 1}, [0]
    yield from ((options, [0]) for options in larger)
    # Every twin is played twice from end to end, so the longest wait gets the fewest twins.
    yield {**smallest, "distance": 5000}, [0]


def prebuild(probe: str) -> None:
    """In one go, since each call of `build_games` starts its own worker processes."""
    specs = []
    for options, seeds in settings(probe):
        twins = range(options.get("choices", 4))
        for seed in seeds:
            [world] = plan_worlds(probe, options, 1, seed, Path())
            specs += [replace(spec, twin=twin) for spec in world for twin in twins]
    build_games(specs, progress=False)


def main(probes: list[str]) -> int:
    failures = 0
    for probe in probes:
        prebuild(probe)
        for options, seeds in settings(probe):
            worlds = [plan_worlds(probe, options, 1, seed, Path())[0] for seed in seeds]
            # Seed by seed: answers are balanced within one plan, and these come from five.
            findings = [
                finding
                for world in worlds
                for finding in verify_worlds(
                    [world], window=1, memory_tokens=1, count_tokens=len, progress=False
                )
            ]
            failures += sum(finding.level == "failure" for finding in findings)
            print(probe, options, f"seeds {seeds}:", findings or "passes", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or list(ENDS)))
