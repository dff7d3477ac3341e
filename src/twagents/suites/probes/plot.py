"""What the author of a probe writes: its dials, and the events that matter."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import Field

from twagents.suites.suite import Options

HOW_TO_PLAY = "Type wait until you are asked, then choose once."

_DECOYS = (
    "A maid dusts {}.",
    "A cat sniffs at {}.",
    "A guest admires {}.",
    "A servant polishes {}.",
    "A boy taps on {}.",
    "A moth flutters round {}.",
    "A butler inspects {}.",
    "Sunlight falls on {}.",
    "A girl points at {}.",
    "A spider crawls over {}.",
    "A visitor asks about {}.",
    "A shadow passes over {}.",
)


class Dials(Options):
    distance: int = Field(4, ge=1, le=5000, description="Steps from the last fact to the question.")


class ChoiceDials(Dials):
    choices: int = Field(4, ge=2, le=8, description="Choices offered; chance is one in so many.")


@dataclass(frozen=True)
class Plot:
    """One twin, before filler and decoys are put around it.

    Twins may differ in `beats`, `facts` and `outdated` only.
    """

    goal: str
    scene: str
    """The opening text, which `look` prints again."""
    beats: Sequence[str]
    """Told once each, on consecutive steps: the facts, and those that compete with them."""
    facts: Sequence[str]
    question: str
    verb: str
    names: tuple[str, ...]
    """What the verb may be applied to, in the order offered."""
    outdated: Sequence[str] = ()
    decoys: tuple[str, ...] = _DECOYS
    """Sentences that name some choices, in place of `{}`, and say nothing of the answer."""
    visits: tuple[int, ...] = ()
    """After each of these numbers of beats an episode ends, and a later one goes on."""
    order: bool = False
    """The order of the facts is what is asked."""
