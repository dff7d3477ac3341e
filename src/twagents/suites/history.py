"""A history: steps that were played already, with questions along them."""

from dataclasses import dataclass, replace

from twagents.protocols import Step
from twagents.trace.evidence import Evidence, Question, Statement


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...]
    """Numbered from 0. In a series, the runner moves the steps and questions on together."""
    questions: tuple[Question, ...]
    """In the order in which they are asked."""
    goal: str = ""
    """A probe and a quest have one. Only a probe has `templates`, and `evidence` for its choice."""
    templates: tuple[str, ...] = ()
    evidence: Evidence | None = None

    def starting_at(self, first: int) -> "History":
        """The same history, with its steps numbered from `first`."""
        if not first:
            return self

        def moved(statements: tuple[Statement, ...]) -> tuple[Statement, ...]:
            return tuple(
                it if it.step is None else it.model_copy(update={"step": it.step + first})
                for it in statements
            )

        questions = tuple(
            it.model_copy(
                update={
                    "after": it.after + first,
                    "evidence": tuple(map(moved, it.evidence)),
                    "outdated": moved(it.outdated),
                }
            )
            for it in self.questions
        )
        steps = tuple(replace(step, number=step.number + first) for step in self.steps)
        return replace(self, steps=steps, questions=questions)
