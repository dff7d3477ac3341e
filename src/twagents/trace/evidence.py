"""Questions and what settles them. Hidden from agents; recorded for the exact reader."""

import operator
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

NOT_SEEN = "not seen"
"""The choice by which a reader abstains."""
# Traces of format 2 have an object here, or null.
_Flag = Annotated[bool, BeforeValidator(lambda value: value not in (None, False))]


class Passage(BaseModel):
    """A step, or the lines of it that state a fact."""

    model_config = ConfigDict(frozen=True)

    text: str
    """Each line is exactly as it stands in the step."""
    wordings: tuple[str, ...] = ()
    """The fewest lines of the step that state the same fact, in each way that it does.

    Empty for a whole step of which we don't know the words that matter, as in a user's history.
    """
    earlier: bool = False
    """It was shown in an earlier episode of the series, which a script played."""
    step: int | None = None
    """The number of its step. A probe's passages are found by their text."""


class Evidence(BaseModel):
    """A probe's one irreversible choice, and the facts that settle it."""

    model_config = ConfigDict(frozen=True)

    facts: tuple[Passage, ...]
    """All are needed, and together they are enough. In the order in which they are shown."""
    outdated: tuple[Passage, ...] = ()
    """Facts that were true once and that `facts` replace."""
    choices: tuple[str, ...]
    """The commands to choose from, in the order in which they are offered."""
    answer: str
    distance: int
    """Steps of the walkthrough after the last fact, up to and including the question."""
    order: _Flag = False

    @property
    def chance(self) -> float:
        return 1 / len(self.choices)

    def as_question(self, ability: str, text: str, after: int) -> "Question":
        return Question(
            id="1",
            text=text,
            ability=ability,
            after=after,
            evidence=(self.facts,),
            outdated=self.outdated,
            choices=self.choices,
            answer=self.answer,
            order=self.order,
        )


class HouseFact(BaseModel):
    """What a question of `house` or of guided cooking asks, in the names that houses use."""

    model_config = ConfigDict(frozen=True)

    house: str
    """Empty in guided cooking, which has one house and does not name it."""
    relation: str
    """One of `place`, `before`, `room`, `way`, `recipe`, `reaches`, `fails` and `kind`.

    Guided cooking has `missing`, `room`, `way`, `cut` and `cook`.
    """
    subject: tuple[str, ...]
    """The names that the question gives."""
    value: tuple[str, ...]
    """The names that answer it. Empty if the history never shows them."""
    offered: tuple[str, ...] = ()
    """In guided cooking, the name in each choice."""


class Question(BaseModel):
    model_config = ConfigDict(frozen=True)

    id: str
    """Unique in its history, and the same for all agents."""
    text: str
    """Without its choices."""
    ability: str
    after: int
    """The number of the last step before it."""
    evidence: tuple[tuple[Passage, ...], ...] = ()
    """Sets of passages, of which any one settles it. `oracle_memory` returns the first.

    Empty if the history never shows the answer: only a model can then be scored on it.
    """
    outdated: tuple[Passage, ...] = ()
    """Passages that were true once, and mislead unless they are seen to be older."""
    choices: tuple[str, ...] = ()
    answer: str | None = None
    """One of the choices, if there are any. Otherwise an accepted answer, in free text."""
    other_answers: tuple[str, ...] = Field(default=(), exclude_if=operator.not_)
    """More accepted answers, each as good as `answer`."""
    rubric: tuple[str, ...] = Field(default=(), exclude_if=operator.not_)
    """What a correct reply does. Only a judge can check that."""
    unanswerable: bool = Field(default=False, exclude_if=operator.not_)
    """The history does not tell, so the correct reply is to say so."""
    names: tuple[tuple[str, ...], ...] = Field(default=(), exclude_if=operator.not_)
    """Every possible answer, each in its spellings. A reply is graded by those that it says."""
    outdated_answers: tuple[str, ...] = Field(default=(), exclude_if=operator.not_)
    """Those of `names` that the history stated before."""
    time: str | None = Field(default=None, exclude_if=operator.not_)
    """When it is asked. Unset, it is asked at the time of the latest step that has one."""
    order: _Flag = False
    """The order of the passages is the fact."""
    reworded: bool = False
    """It shares no telling word with its evidence, beyond the names that it needs."""
    fact: HouseFact | None = None
    """Only in `house` and guided cooking, whose checks find the evidence again from it."""

    @property
    def errand(self) -> str:
        """For a choice on an errand, that errand's id: `e3` for `e3.2`."""
        return self.id.partition(".")[0]

    @property
    def accepted(self) -> tuple[str, ...]:
        return (self.answer, *self.other_answers) if self.answer else ()

    @property
    def is_open(self) -> bool:
        """Whether a reply to it is free text, which only a match or a judge can grade."""
        return not self.choices and not self.names and self.has_answer

    @property
    def has_answer(self) -> bool:
        """Whether a reply to it can be graded."""
        return bool(self.choices or self.answer or self.rubric or self.unanswerable)

    @property
    def chance(self) -> float | None:
        """That a guess is right. A guesser never abstains, which is seldom right."""
        guesses = [choice for choice in self.choices if choice != NOT_SEEN]
        return (self.answer in guesses) / len(guesses) if guesses else None

    @property
    def passages(self) -> list[Passage]:
        """Those of its evidence and the outdated ones."""
        return [passage for passages in (*self.evidence, self.outdated) for passage in passages]
