"""The stored scores side by side: each entry's estimates, and paired differences."""

from dataclasses import dataclass
from functools import cache

import leaderboard_scores as scores
import pandas as pd

from twagents.analysis.outcomes import Figure, Pair, Side, compare, estimate
from twagents.report.wording import listed

OURS = "linked"


@dataclass(frozen=True)
class Entry:
    label: str
    stored: dict[str, scores.Score]

    @property
    def control(self) -> bool:
        return self.stored["small"]["agent"]["role"] != "memory"

    @property
    def note(self) -> str:
        small = self.stored["small"]
        return ", ".join(
            filter(None, ["ours" * (self.label == OURS), small["kind"], small["remark"]])
        )

    def outcomes(self, data: str, **only: object) -> pd.DataFrame:
        rows = scores.outcomes(self.stored[data], data).assign(label=self.label)
        for column, value in only.items():
            rows = rows[rows[column] == value]
        return rows

    def score(self, data: str, **only: object) -> Figure:
        return estimate(self.outcomes(data, **only))


@cache
def entries() -> list[Entry]:
    """The memories, best first on `small`, and then the controls."""
    found = [Entry(file.stem, scores.read(file.stem)) for file in sorted(scores.FOLDER.iterdir())]
    played = {(data, own["content_hash"]) for entry in found for data, own in entry.stored.items()}
    if len(played) != len(dict(played)):
        raise ValueError(f"The stored scores are of different histories: {sorted(played)}")
    return sorted(found, key=lambda entry: (entry.control, -round(entry.score("small").mean, 9)))


def readers(shown: list[Entry]) -> str:
    """The versions of the exact reader that read these entries."""
    versions = {score["reader_version"] for entry in shown for score in entry.stored.values()}
    return listed([str(version) for version in sorted(versions)])


def leads(
    entry: Entry, budget: int, others: list[Entry], other_budget: int, data: str
) -> pd.DataFrame:
    """By label, the paired difference in score, corrected as one family."""
    own = Side(entry.outcomes(data, memory_tokens=budget))
    sides = (Side(other.outcomes(data, memory_tokens=other_budget)) for other in others)
    return compare([Pair(own, side) for side in sides]).set_axis([other.label for other in others])
