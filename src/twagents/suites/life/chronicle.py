"""The steps of a life as they are written down, with the statements in them."""

import random
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from twagents.models.tokens import count_tokens
from twagents.protocols import Step
from twagents.suites.life.facts import Quote, Statement, Statements
from twagents.suites.life.visit import Claim
from twagents.suites.life.wordings import LAYOUTS, WORDINGS, for_tuning

_DIARY_SENTENCES = 3


class Session(NamedTuple):
    name: str
    house: str
    voice: str
    layout: str
    start: datetime

    def step(self, number: int, minute: int, text: str, **fields: str) -> Step:
        time = self.start + timedelta(minutes=minute)
        fields = {"command": "", "who": ""} | fields
        laid_out = self.layout.format(text=text, house=self.house, clock=f"{time:%H:%M}", **fields)
        iso = time.isoformat(timespec="minutes")
        return Step(number, None, laid_out, watched=True, time=iso, session=self.name)


class Chronicle:
    """With `frozen`, it also uses the wordings and layouts that are kept for the frozen tiers."""

    def __init__(self, rng: random.Random, people: Sequence[str], *, frozen: bool) -> None:
        self._rng, self._people, self._frozen = rng, people, frozen
        self.steps: list[Step] = []
        self.stated: list[Statement] = []
        self.statements = Statements()
        self.tokens_before = [0]
        """For each step, and for the next."""
        self._entry: list[str] = []
        """The sentences of the diary's next step."""
        self._sessions = self._first = 0

    @property
    def tokens(self) -> int:
        return self.tokens_before[-1]

    def begin(self, house: str, voice: str, start: datetime) -> Session:
        self._sessions, self._first = self._sessions + 1, len(self.steps)
        self.session = Session(str(self._sessions), house, voice, self._pick(LAYOUTS[voice]), start)
        self._writer = self._rng.choice(self._people)
        return self.session

    def end(self) -> None:
        if self._entry:
            self._add(" ".join(self._entry), who=self._writer)
            self._entry = []

    def say(self, act: str, names: Mapping[str, str]) -> list[Quote]:
        """Writes the act in the session's voice. Gives a quote for each of its parts."""
        voice = self.session.voice
        parts = self._pick(WORDINGS[voice][act]).format_map(names).split("|")
        if voice == "diary":
            if len(self._entry) >= _DIARY_SENTENCES:
                self.end()
            self._entry += parts
            return [Quote(len(self.steps), part) for part in parts]
        # One person corrects a slip, and another answers a question.
        people = self._rng.sample(self._people, 2) if act == "unsaid" else self._one_person()
        texts = [f"{{{part}}}" if voice == "robot" else part for part in parts]
        return [
            Quote(self._add(text, who=who), text) for text, who in zip(texts, people, strict=False)
        ]

    def show(self, command: str, answer: str, claims: Sequence[Claim]) -> None:
        """A step of the agent's own play."""
        number = self._add(answer, command=command)
        for claim in claims:
            self.state(Statement(claim.fact, claim.value, (Quote(number, claim.text),)))

    def state(self, statement: Statement) -> None:
        self.stated.append(statement)
        self.statements.add(statement)

    def _one_person(self) -> list[str]:
        return [self._rng.choice(self._people)] * 2

    def _add(self, text: str, **fields: str) -> int:
        number = len(self.steps)
        self.steps.append(self.session.step(number, number - self._first, text, **fields))
        self.tokens_before.append(self.tokens + count_tokens(self.steps[-1].observation))
        return number

    def _pick(self, forms: Sequence[str]) -> str:
        return self._rng.choice(forms if self._frozen else for_tuning(forms))
