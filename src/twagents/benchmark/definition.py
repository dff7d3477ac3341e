"""What a benchmark is: its name, its version, its data, its budgets and its mean."""

import hashlib
from collections.abc import Callable, Mapping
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
    """Called late, as `content_hash` is: loading a run needs the mean, and imports no suite."""
    content_hash: Callable[[str, int | None], str]
    """Identifies the data of a tier: as frozen, or as drawn afresh from a seed."""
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

    def experiment(self, tier: str, seed: int | None = None) -> dict[str, Any]:
        """The settings that play a tier, but for agents and model. `seed` draws fresh histories."""
        if tier not in self.tiers:
            raise InputError(unknown("tier", tier, self.tiers))
        tokens, count = self.tiers[tier]
        options = {"tier": tier} if seed is None else {"tokens": tokens}
        games = [{"suite": self.name, "count": count, **options}]
        return {"games": games, "memory_tokens": list(self.budgets), "seed": seed or 0}


def _house_tiers() -> Mapping[str, tuple[int, int]]:
    from twagents.suites.house import TIERS

    return TIERS


def _house_hash(tier: str, seed: int | None) -> str:
    from twagents.suites import plan_worlds
    from twagents.suites.house import TIERS, House, content_hash
    from twagents.suites.house.files import digest_of

    if seed is None:
        return content_hash(tier)
    tokens, count = TIERS[tier]
    worlds = plan_worlds("house", {"tokens": tokens}, count, seed, Path())
    digests = (digest_of(House().history(spec)) for (spec,) in worlds)
    return hashlib.sha256("".join(digests).encode()).hexdigest()


HOUSE_1 = Benchmark(
    name="house",
    version=1,
    read_tiers=_house_tiers,
    content_hash=_house_hash,
    budgets=(128, 512, 2048),
    mean_over="ability",
)
MEAN_OVER = {HOUSE_1.name: HOUSE_1.mean_over}
"""Any run of a benchmark's suite is weighed like the benchmark, so that the two never disagree."""
