"""What a benchmark is: its name, its version, its data, its budgets and its mean."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twagents.errors import InputError, unknown
from twagents.suites import plan_worlds
from twagents.suites.house import TIERS, House, content_hash
from twagents.suites.house.benchmark import Tier
from twagents.suites.house.files import digest_of


@dataclass(frozen=True)
class Benchmark:
    """Frozen histories, the budgets at which their questions are asked, and how a score is made."""

    name: str
    """That of the suite whose histories it froze."""
    version: int
    tiers: Mapping[str, Tier]
    content_hash: Callable[[str, int | None], str]
    """Identifies the data of a tier: as frozen, or as drawn afresh from a seed."""
    budgets: tuple[int, ...]
    mean_over: str
    """The column of `questions.csv` whose values weigh alike in a score. So do the budgets."""

    @property
    def title(self) -> str:
        return f"{self.name}-{self.version}"

    def experiment(self, tier: str, seed: int | None = None) -> dict[str, Any]:
        """The settings that play it, but for the agents and the model.

        Args:
            tier: One of `tiers`.
            seed: Draws fresh histories of the tier's size, in place of the frozen ones.

        Example:
            twagents.run(HOUSE_1.experiment("small") | {"agents": ["recent"], "model": "none"})
        """
        if tier not in self.tiers:
            raise InputError(unknown("tier", tier, self.tiers))
        tokens, count = self.tiers[tier]
        options = {"tier": tier} if seed is None else {"tokens": tokens}
        games = [{"suite": self.name, "count": count, **options}]
        return {"games": games, "memory_tokens": list(self.budgets), "seed": seed or 0}


def _house_hash(tier: str, seed: int | None) -> str:
    if seed is None:
        return content_hash(tier)
    tokens, count = TIERS[tier]
    worlds = plan_worlds("house", {"tokens": tokens}, count, seed, Path())
    digests = (digest_of(House().history(spec)) for (spec,) in worlds)
    return hashlib.sha256("".join(digests).encode()).hexdigest()


HOUSE_1 = Benchmark(
    name="house",
    version=1,
    tiers=TIERS,
    content_hash=_house_hash,
    budgets=(128, 512, 2048),
    mean_over="ability",
)
BENCHMARKS = {benchmark.title: benchmark for benchmark in (HOUSE_1,)}
MEAN_OVER = {benchmark.name: benchmark.mean_over for benchmark in BENCHMARKS.values()}
"""Any run of a benchmark's suite is weighed like the benchmark, so that the two never disagree."""
