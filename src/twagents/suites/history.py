"""A history: steps that were played already, with questions along them."""

from dataclasses import dataclass

from twagents.protocols import Step
from twagents.trace.evidence import Question


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    """Numbered from 0. In a series, the runner moves the steps and questions on together."""
    questions: tuple[Question, ...]
    """In the order in which they are asked."""
    goal: str = ""
    """Only a probe has one."""
