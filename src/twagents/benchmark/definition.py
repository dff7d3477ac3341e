"""What a benchmark is: its name, its version, its data, its budgets and its mean."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twagents.errors import InputError, unknown


@dataclass(frozen=True)
class Benchmark:
    """Frozen histories, the budgets at which their questions are asked, and how a score is made."""

    name: str
    """That of the suite whose histories it froze."""
    version: int
    read_tiers: Callable[[], Mapping[str, tuple[int, int]]]
    """Called late, as `read_digests` is: loading a run needs the mean, and imports no suite."""
    read_digests: Callable[[str, int | None, int], Iterable[str]]
    """Of the first histories of a tier, given the tier, a seed for fresh ones, and how many."""
    budgets: tuple[int, ...]
    mean_over: str
    """The column of `questions.csv` whose values weigh alike in a score. So do the budgets."""

    @property
    def title(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def tiers(self) -> Mapping[str, tuple[int, int]]:
        """By name, the tokens of one history and the number of histories."""
        return self.read_tiers()

    def histories(self, tier: str) -> int:
        """How many histories a whole score of the tier stands on."""
        if tier not in self.tiers:
            raise InputError(unknown("tier", tier, self.tiers))
        return self.tiers[tier][1]

    def experiment(
        self, tier: str, seed: int | None = None, *, count: int | None = None
    ) -> dict[str, Any]:
        """The settings that play a tier, but for agents and model.

        Args:
            tier: One of `tiers`.
            seed: Draws fresh histories, in place of the frozen ones.
            count: Takes only this many histories, from the first on.

        Example:
            twagents.run(HOUSE_1.experiment("small") | {"model": "none", "agents": ["recent"]})
        """
        whole = self.histories(tier)
        options = {"tier": tier} if seed is None else {"tokens": self.tiers[tier][0]}
        games = [{"suite": self.name, "count": count or whole, **options}]
        return {"games": games, "memory_tokens": list(self.budgets), "seed": seed or 0}

    def content_hash(self, tier: str, seed: int | None = None, *, count: int | None = None) -> str:
        """Identifies the data that `experiment` plays with the same arguments."""
        digests = self.read_digests(tier, seed, count or self.histories(tier))
        return hashlib.sha256("".join(digests).encode()).hexdigest()


def _house_tiers() -> Mapping[str, tuple[int, int]]:
    from twagents.suites.house import TIERS

    return TIERS


def _house_digests(tier: str, seed: int | None, count: int) -> Iterable[str]:
    from twagents.suites import plan_worlds
    from twagents.suites.house import TIERS, House
    from twagents.suites.house.benchmark import manifest
    from twagents.suites.house.files import digest_of

    if seed is None:
        return manifest().digests[tier][:count]
    worlds = plan_worlds("house", {"tokens": TIERS[tier].tokens}, count, seed, Path())
    return (digest_of(House().history(spec)) for (spec,) in worlds)


HOUSE_1 = Benchmark(
    name="house",
    version=1,
    read_tiers=_house_tiers,
    read_digests=_house_digests,
    budgets=(128, 512, 2048),
    mean_over="ability",
)
BENCHMARKS = {benchmark.title: benchmark for benchmark in [HOUSE_1]}
"""By the name that `--benchmark` takes."""
MEAN_OVER = {benchmark.name: benchmark.mean_over for benchmark in BENCHMARKS.values()}
"""Any run of a benchmark's suite is weighed like the benchmark, so that the two never disagree."""
