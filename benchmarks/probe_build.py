"""How much longer a probe takes to build at distance 1,000 than at distance 10."""

import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from twagents.suites import SUITES, plan_worlds

NEAR, FAR = 10, 1000
SEEDS = 3


def build_seconds(distance: int, seed: int) -> float:
    [(spec,)] = plan_worlds("recall", {"distance": distance}, 1, seed, Path())
    with TemporaryDirectory() as folder:
        # An empty cache, or an earlier run would have left nothing to compile.
        os.environ["TWAGENTS_CACHE"] = folder
        start = time.perf_counter()
        SUITES["recall"].build(spec, Path(folder) / "game.z8")
        return time.perf_counter() - start


def main() -> None:
    # The first build also imports TextWorld, which would flatter the ratio.
    build_seconds(NEAR, SEEDS)
    pairs = [(build_seconds(NEAR, seed), build_seconds(FAR, seed)) for seed in range(SEEDS)]
    near, far = map(median, zip(*pairs, strict=True))
    print(f"distance {NEAR}: {near:.2f} s, distance {FAR}: {far:.2f} s, ratio {far / near:.2f}")


if __name__ == "__main__":
    main()
