"""What a suite must offer, and the games and histories that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from twagents.protocols import Step
from twagents.trace.evidence import Evidence, Passage, Question


@dataclass(frozen=True)
class GameSpec:
    """All that it takes to build a game. A seed gives the same game but not the same bytes."""

    suite: str
    name: str
    """Safe as a file name. Differs whenever the games differ, and never depends on `count`."""
    options: dict[str, Any]
    """Every option of the suite, defaults included, as JSON values."""
    seed: int
    """The world's own seed."""
    world: str
    """A name shared by the games of one world, which are played in order."""
    twin: int = 0
    """Which of a probe's twins this is."""
    part: int = 0
    """The game's place in its world."""
    scored: bool = True
    """False for a game that only shows what a later one asks. A script plays all of it."""
    source: Path | None = None
    """A user's file. It stays out of `options`, which traces record."""
    content: str = ""
    """A digest that identifies a history or a user's game. Empty for a generated game."""
    built_by: tuple[str, ...] = ()
    """The folders of `suites/` that build the game, with what they import. Unset, all count."""


World = tuple[GameSpec, ...]
"""Games that are played in order. Most worlds have one."""


class Secrets(BaseModel):
    """What a player does not see. Only the harness and the controls get it."""

    walkthrough: tuple[str, ...] | None = None
    """Wins the game. For a scored probe, all but its last command lead to the decision."""
    evidence: Evidence | None = None


@dataclass(frozen=True)
class BuiltGame:
    """What `built_game` returns."""

    path: Path
    """A `.z8` file, with its `.json` beside it. The two are all that it takes to play."""
    secrets: Secrets


@dataclass(frozen=True)
class History:
    """Steps that were played already, with questions along them."""

    steps: tuple[Step, ...]
    """Numbered from 0. In a series, the runner moves the steps and questions on together."""
    questions: tuple[Question, ...]
    """The questions, in the order in which they are asked."""
    goal: str = ""
    """A probe and a quest have one. Only a probe has `templates`, and `evidence` for its choice."""
    templates: tuple[str, ...] = ()
    evidence: Evidence | None = None
    is_chat: bool = False
    """Whether its steps are a conversation or a log, and no game."""

    def starting_at(self, first: int) -> "History":
        """The same history, with its steps numbered from `first`."""
        if not first:
            return self

        def moved(passages: tuple[Passage, ...]) -> tuple[Passage, ...]:
            return tuple(
                passage
                if passage.step is None
                else passage.model_copy(update={"step": passage.step + first})
                for passage in passages
            )

        questions = tuple(
            question.model_copy(
                update={
                    "after": question.after + first,
                    "evidence": tuple(map(moved, question.evidence)),
                    "outdated": moved(question.outdated),
                }
            )
            for question in self.questions
        )
        steps = tuple(replace(step, number=step.number + first) for step in self.steps)
        return replace(self, steps=steps, questions=questions)


class Options(BaseModel):
    """A suite's options, each with a default, bounds and a description."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Suite:
    """A source of games."""

    summary: str
    """One line for `twagents list`."""
    options: type[Options]
    is_probe = False
    version = 1
    """Raise it when the same settings give other games, so that old and new results don't mix."""

    def plan(self, options: Any, count: int | None, seed: int, base: Path) -> list[World]:
        """Does what `plan_worlds` says, given an instance of the suite's `options`."""
        raise NotImplementedError

    def warm_up(self) -> None:
        """Loads what a worker's builds share."""

    def build(self, spec: GameSpec, path: Path) -> Secrets:
        """Writes the game to `path`, a `.z8` file in an empty folder, and its `.json` beside it."""
        raise NotImplementedError


class HasHistories(Suite):
    """A suite whose games can be taken in as histories. Only a probe can also be played freely."""

    def prepare(self, specs: Sequence[GameSpec], progress: bool = True) -> None:
        """Makes slow histories side by side before a run."""

    def history(self, spec: GameSpec) -> History:
        raise NotImplementedError

    def digest(self, spec: GameSpec) -> str:
        """Of a fresh history of a benchmark: what `content` would be if it were frozen."""
        raise NotImplementedError

    def notices(self, spec: GameSpec) -> list[str]:
        """Sentences that say what was left out of the history."""
        return []


Level = Literal["failure", "warning"]


@dataclass(frozen=True)
class Finding:
    game: str
    level: Level
    """A failure voids a result on the game. A warning limits what the result shows."""
    message: str
