"""Writes the frozen histories into the package.

    python benchmarks/freeze.py house-1|lives-1 SEED

With the seed in the folder's manifest.json it writes the same content again.
"""

import sys

from twagents.suites.frozen import Tier
from twagents.suites.house import generator as house
from twagents.suites.house.files import as_bytes
from twagents.suites.house.suite import FROZEN_HISTORIES, fresh_history
from twagents.suites.life import generator as life
from twagents.suites.life.suite import FROZEN_LIVES, build_houses, fresh_life


def histories(tier: Tier, seed: int):
    specs = [fresh_history(tier.tokens, seed, index) for index in range(tier.histories)]
    house.build_houses(specs, progress=True)
    return (as_bytes(house.generate(spec)) for spec in specs)


def lives(tier: Tier, seed: int):
    specs = [fresh_life(tier.tokens, seed, index) for index in range(tier.histories)]
    build_houses(specs, progress=True)
    return (life.generate(tier.tokens, spec.seed, frozen=True).as_bytes() for spec in specs)


if __name__ == "__main__":
    name, seed = sys.argv[1], int(sys.argv[2])
    files, draw = {"house-1": (FROZEN_HISTORIES, histories), "lives-1": (FROZEN_LIVES, lives)}[name]
    files.write(seed, lambda tier: draw(tier, seed))
