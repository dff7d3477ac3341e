"""Questions and what settles them. Hidden from agents; recorded for the exact reader."""

from pydantic import BaseModel, ConfigDict


class Statement(BaseModel):
    """One thing that a step says, and the terms by which a paraphrase of it is known.

    With no terms it stands for a whole step, as in a user's history, and only a quote counts.
    """

    model_config = ConfigDict(frozen=True)

    text: str
    """Exactly as it stands in the observation that shows it."""
    key: tuple[str, ...] = ()
    """Terms for what the fact is about. A memory that holds the fact has all of them."""
    value: tuple[str, ...] = ()
    """Terms for what is said of it. A memory that holds the fact has all of these too."""
    rivals: tuple[str, ...] = ()
    """The values that the fact has in the game's twins."""
    earlier: bool = False
    """It was shown in an earlier episode of the series, which a script played."""
    step: int | None = None
    """The number of the step that says it. A probe's statements are found by their text."""


class Order(BaseModel):
    """The order is the fact: a set's first statement must be seen to come before its others."""

    model_config = ConfigDict(frozen=True)

    adjacent: bool = False
    """It must come just before."""
    others: tuple[Statement, ...] = ()
    """Statements about the other choices, none of which may seem to come between."""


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
    conclusions: tuple[Statement, ...] = ()
    """For each choice, the sentence that gives it as the answer. Format 1 has none."""
    order: Order | None = None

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
            conclusions=self.conclusions,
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
    evidence: tuple[tuple[Statement, ...], ...] = ()
    """Sets of statements, of which any one settles it. `oracle_memory` returns the first.

    Empty if the history never shows the answer: only a model can then be scored on it.
    """
    outdated: tuple[Statement, ...] = ()
    """Statements that were true once, and mislead unless they are seen to be older."""
    choices: tuple[str, ...] = ()
    answer: str | None = None
    """One of the choices, if there are any."""
    conclusions: tuple[Statement, ...] = ()
    """For each choice, the sentence that gives it as the answer. Empty where there is none."""
    order: Order | None = None
    reworded: bool = False
    """It shares no telling word with its evidence, beyond the names that it needs."""
    fact: HouseFact | None = None
    """Only in `house` and guided cooking, whose text the reader understands without terms."""
