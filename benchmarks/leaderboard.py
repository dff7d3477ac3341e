"""Plays entries of the leaderboard, and stores their scores or checks the stored ones."""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import leaderboard_scores as scores
import yaml

import twagents
from twagents.benchmark import HOUSE_1

ENTRIES = scores.FOLDER.with_name("entries.yaml")
FRESH_SEED = 2716
DATA: dict[str, dict[str, Any]] = {
    **{tier: HOUSE_1.experiment(tier) for tier in HOUSE_1.tiers},
    "fresh": HOUSE_1.experiment("small", FRESH_SEED),
    "locomo": {"games": [{"suite": "locomo", "skip": 2}]},
}
DEFAULT_DATA = ("small", "fresh", "locomo")


def entries() -> dict[str, dict[str, Any]]:
    return {entry["label"]: entry for entry in yaml.safe_load(ENTRIES.read_bytes())}


def experiment(label: str, data: str, locomo: Path | None = None) -> dict[str, Any]:
    settings = {
        "model": "none",
        "memory_tokens": list(HOUSE_1.budgets),
        "agents": [entries()[label]],
    }
    if data == "locomo":
        return settings | {"games": [DATA[data]["games"][0] | {"path": str(locomo)}]}
    return settings | DATA[data]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labels", nargs="+", choices=entries(), metavar="LABEL")
    parser.add_argument("--data", nargs="+", choices=DATA, help="default: small, fresh and locomo")
    parser.add_argument("--locomo", type=Path, default=Path("locomo10.json"), metavar="FILE")
    parser.add_argument("--check", action="store_true", help="compare with all that is stored")
    parser.add_argument("--out", type=Path, default=Path("logs/leaderboard"), help="for the runs")
    given = parser.parse_args(arguments)
    work = [
        (label, data)
        for label in given.labels
        for data in given.data or (scores.read(label) if given.check else DEFAULT_DATA)
    ]
    if not work:
        parser.error("no score is stored for these labels")
    if any(data == "locomo" for _, data in work) and not given.locomo.is_file():
        parser.error(f"{given.locomo}: no such file. Give --locomo, or leave it out of --data.")
    if given.check:
        # The run that gave a score would be continued, and so would agree with it unplayed.
        given.out.mkdir(parents=True, exist_ok=True)
        given.out = Path(tempfile.mkdtemp(prefix="check-", dir=given.out))
    differing = 0
    for label, data in work:
        out = given.out / data / label
        results = twagents.run(experiment(label, data, given.locomo), out=out, quiet=True)
        played = scores.of_run(results)
        if given.check:
            difference = scores.difference(scores.read(label).get(data), played)
            differing += bool(difference)
            print(f"{label} on {data}: {difference or 'as stored'}")
        else:
            scores.write(label, data, played)
            print(f"{label} on {data}: stored")
    return 1 if differing else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except twagents.InputError as error:
        sys.exit(str(error))
