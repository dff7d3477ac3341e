"""What a benchmark is: its name, its version, its data, its budgets and its mean."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from twagents.errors import InputError, unknown


@dataclass(frozen=True)
class Benchmark:
    """Frozen histories, the budgets at which their questions are asked, and how a score is made."""

    name: str
    """That of the suite whose histories it froze."""
    version: int
    mean_over: str | None
    """The column of `questions.csv` whose values weigh alike in a score. So do the budgets."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Of the suite, beside the tier or the length."""
    budgets: tuple[int, ...] = (128, 512, 2048)

    @property
    def title(self) -> str:
        return f"{self.name}-{self.version}"

    @property
    def tiers(self) -> Mapping[str, tuple[int, int]]:
        """By name, the tokens of one history and the number of histories."""
        # Imported late: loading a run needs the mean, and imports no suite.
        from twagents.suites.frozen import TIERS

        return TIERS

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
        games = [{"suite": self.name, "count": count or whole, **self._options(tier, seed)}]
        return {"games": games, "memory_tokens": list(self.budgets), "seed": seed or 0}

    def data_name(self, tier: str, seed: int | None = None, *, count: int | None = None) -> str:
        """What the leaderboard calls the data that `experiment` plays with the same arguments."""
        parts = [
            self.title,
            "" if tier == "small" else tier,
            "" if seed is None else f"seed{seed}",
            "" if count in (None, self.histories(tier)) else f"count{count}",
        ]
        return "-".join(filter(None, parts))

    def content_hash(self, tier: str, seed: int | None = None, *, count: int | None = None) -> str:
        """Identifies the data that `experiment` plays with the same arguments."""
        from twagents.suites import SUITES, plan_worlds
        from twagents.suites.suite import HasHistories

        count, suite = count or self.histories(tier), SUITES[self.name]
        assert isinstance(suite, HasHistories)
        worlds = plan_worlds(self.name, self._options(tier, seed), count, seed or 0, Path())
        digests = (spec.content or suite.digest(spec) for (spec,) in worlds)
        return hashlib.sha256("".join(digests).encode()).hexdigest()

    def _options(self, tier: str, seed: int | None) -> dict[str, Any]:
        length = {"tier": tier} if seed is None else {"tokens": self.tiers[tier][0]}
        return {**self.options, **length}


HOUSE_1 = Benchmark("house", 1, mean_over="ability")
HOUSE_2 = Benchmark("house", 2, mean_over="ability", options={"version": 2})
ERRANDS_1 = Benchmark("errands", 1, mean_over=None)
BENCHMARKS = {benchmark.title: benchmark for benchmark in (HOUSE_1, HOUSE_2, ERRANDS_1)}
"""By the name that `--benchmark` takes."""
MEAN_OVER = {each.name: each.mean_over for each in BENCHMARKS.values() if each.mean_over}
"""Any run of a benchmark's suite is weighed like the benchmark, so that the two never disagree."""
