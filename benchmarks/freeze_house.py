"""Writes the histories of the frozen benchmark into the package.

    python benchmarks/freeze_house.py SEED

With the seed in house-1/manifest.json it writes the same content again.
"""

import sys
from pathlib import Path

from twagents.suites import plan_worlds
from twagents.suites.house import TIERS, House
from twagents.suites.house.benchmark import FOLDER, MANIFEST, Manifest, history_name
from twagents.suites.house.files import write_history


def freeze(seed: int) -> None:
    digests = {}
    for tier, (tokens, count) in TIERS.items():
        specs = [spec for [spec] in plan_worlds("house", {"tokens": tokens}, count, seed, Path())]
        House().prepare(specs)
        digests[tier] = [
            write_history(FOLDER / f"{history_name(tier, index)}.json.xz", House().history(spec))
            for index, spec in enumerate(specs)
        ]
    MANIFEST.write_text(Manifest(seed=seed, digests=digests).model_dump_json(indent=1) + "\n")


if __name__ == "__main__":
    freeze(int(sys.argv[1]))
