"""Counts what LangMem's model replaces in `update` games, for docs/contestants.md.

python benchmarks/langmem_updates.py local:HuggingFaceTB/SmolLM2-1.7B-Instruct logs/updates
"""

import sys

import twagents
from twagents.suites.probes.words import TREASURES
from twagents.trace.events import Contents, Write


def main(model: str, out: str) -> None:
    games = [{"suite": "update", "count": 4}]
    experiment = {"model": model, "reader": "exact", "seed": 2716, "games": games}
    results = twagents.run(experiment | {"agents": ["langmem"]}, out=out, quiet=True)
    for game in results.episodes.game:
        trace = results.trace("langmem", game)
        [thing] = (name for name in TREASURES if f" {name} " in trace.start.goal)
        writes = [write for write in trace.of(Write) if write.store == "semantic"]
        updates = [write.text for write in writes if write.action == "update"]
        [held] = (each.items or [] for each in trace.of(Contents)[-1:])
        left = [item.text for item in held if thing in item.text]
        print(f"{game}: {len(writes)} writes. Updates: {updates}. Held of the {thing}: {left}")


if __name__ == "__main__":
    main(*sys.argv[1:])
