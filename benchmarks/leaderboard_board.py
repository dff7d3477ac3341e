"""The stored scores side by side: each entry's estimates, and paired differences."""

from dataclasses import dataclass
from functools import cache

import leaderboard_scores as scores
import pandas as pd

from twagents.analysis import statistics
from twagents.analysis.paired import Outcomes, paired
from twagents.analysis.recalled import share, unclear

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

    def questions(self, data: str, **only: object) -> pd.DataFrame:
        frame = scores.questions(self.stored[data])
        for column, value in only.items():
            frame = frame[frame[column] == value]
        return frame

    def score(self, data: str, **only: object) -> statistics.Estimate:
        return share(self.questions(data, **only), "recalled", over=_cells(data))

    def unknown(self, data: str, **only: object) -> float:
        return self.questions(data, **only).groupby(_cells(data)).unknown.mean().mean()


@cache
def entries() -> list[Entry]:
    """The memories, best first on `small`, and then the controls."""
    found = [Entry(file.stem, scores.read(file.stem)) for file in sorted(scores.FOLDER.iterdir())]
    played = {(data, it["content_hash"]) for entry in found for data, it in entry.stored.items()}
    if len(played) != len(dict(played)):
        raise ValueError(f"The stored scores are of different histories: {sorted(played)}")
    return sorted(found, key=lambda it: (it.control, -round(it.score("small").mean, 9)))


def leads(
    entry: Entry, budget: int, others: list[Entry], other_budget: int, data: str
) -> dict[str, tuple[statistics.Difference, bool]]:
    """By label, the paired difference in score, and whether it is established."""
    own, differences = entry.questions(data, memory_tokens=budget), {}
    outcomes = Outcomes(own, "recalled", by_ability="ability" in _cells(data))
    for other in others:
        theirs = other.questions(data, memory_tokens=other_budget)
        if not unclear(max(own.unknown.mean(), theirs.unknown.mean())):
            differences[other.label] = paired(outcomes, Outcomes(theirs, "recalled")).tested
    tests = statistics.corrected(list(differences.values()))
    return {
        label: (difference, test.established)
        for (label, difference), test in zip(differences.items(), tests, strict=True)
    }


def _cells(data: str) -> list[str]:
    """LoCoMo's categories differ much in size, and its users count questions."""
    return ["memory_tokens"] if data == "locomo" else ["ability", "memory_tokens"]
