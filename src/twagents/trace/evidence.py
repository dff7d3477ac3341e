"""What a probe's decision rests on. Hidden from agents; recorded for the diagnosis."""

from pydantic import BaseModel, ConfigDict


class Statement(BaseModel):
    """One thing that the game said, and the terms by which a paraphrase of it is known."""

    model_config = ConfigDict(frozen=True)

    text: str
    """Exactly as it stands in the observation that shows it."""
    key: tuple[str, ...]
    """Terms for what the fact is about. A memory that holds the fact has all of them."""
    value: tuple[str, ...]
    """Terms for what is said of it. A memory that holds the fact has all of these too."""
    rivals: tuple[str, ...] = ()
    """The values that the fact has in the game's twins."""
    earlier: bool = False
    """It was shown in an earlier episode of the series, which a script played."""


class Evidence(BaseModel):
    """A probe's one irreversible choice, and the facts that settle it."""

    model_config = ConfigDict(frozen=True)

    facts: tuple[Statement, ...]
    """All are needed, and together they are enough. In the order in which they are shown."""
    outdated: tuple[Statement, ...] = ()
    """Facts that were true once and that `facts` replace."""
    choices: tuple[str, ...]
    """The commands to choose from, in the order in which they are offered."""
    answer: str
    distance: int
    """Steps of the walkthrough after the last fact, up to and including the question."""

    @property
    def chance(self) -> float:
        return 1 / len(self.choices)
