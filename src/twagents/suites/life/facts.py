"""What is true in a life, and which sentences have stated it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, product
from typing import NamedTuple

from twagents.trace.evidence import Passage

PLACE, ROOM, KEY, RECIPE, REPAIR = "place", "room", "key", "recipe", "repair"
"""The relations: a thing's furniture, furniture's room and key, a food's verb, and an event."""
MISTAKEN = -1
"""The version of a statement that was never true."""
_MOST_OUTDATED = 10


def fact(relation: str, subject: str) -> str:
    return f"{relation} of {subject}"


class Value(NamedTuple):
    name: str
    version: int = 0
    """How often the fact has changed. A thing may return to a place, and never to a version."""


Truth = dict[str, Value]
"""The present value of each fact."""


class Quote(NamedTuple):
    step: int
    text: str
    """Lines that stand just so in the step."""

    @property
    def passage(self) -> Passage:
        return Passage(text=self.text, wordings=(self.text,), step=self.step)


class Statement(NamedTuple):
    """Quotes that together say what a fact's value is. The last of them completes it."""

    fact: str
    value: Value
    quotes: tuple[Quote, ...]
    how: str = "plain"
    """Or `change`, `unsaid`, `correction` or `nickname`."""

    @property
    def step(self) -> int:
        return self.quotes[-1].step


class Statements:
    """All statements so far, by fact."""

    def __init__(self) -> None:
        self._by_fact: defaultdict[str, list[Statement]] = defaultdict(list)

    def add(self, statement: Statement) -> None:
        self._by_fact[statement.fact].append(statement)

    def of(self, name: str) -> list[Statement]:
        """Oldest first."""
        return self._by_fact[name]

    def current(self, name: str, truth: Truth) -> list[Statement]:
        """Those of the present version, which follow all others."""
        own, first = self.of(name), len(self.of(name))
        while first and own[first - 1].value == truth[name]:
            first -= 1
        return own[first:]

    def evidence(self, hops: Sequence[str], truth: Truth) -> tuple[tuple[Passage, ...], ...]:
        """One set for each way to take a current statement of each fact. The shortest is first."""
        ways = product(*(self.current(name, truth) for name in hops))
        sets = dict.fromkeys(tuple(sorted(set(_quotes(way)))) for way in ways)
        shortest = sorted(sets, key=lambda quotes: sum(len(quote.text) + 60 for quote in quotes))
        return tuple(tuple(quote.passage for quote in quotes) for quotes in shortest)

    def outdated(self, hops: Sequence[str], truth: Truth) -> tuple[Passage, ...]:
        """The latest quotes that gave one of the facts another value."""
        current = set(_quotes(chain(*(self.current(name, truth) for name in hops))))
        quotes = [
            statement.quotes[-1]
            for name in hops
            for statement in islice(self.contrary(name, truth), _MOST_OUTDATED)
        ]
        return tuple(quote.passage for quote in sorted(set(quotes) - current))

    def contrary(self, name: str, truth: Truth) -> Iterator[Statement]:
        """Those that gave it another value, latest first."""
        return (each for each in reversed(self.of(name)) if each.value.name != truth[name].name)


def hops(relations: Sequence[str], subject: str, truth: Truth) -> list[str]:
    """The facts that lead from the subject to the answer. Each value is the next one's subject."""
    names = []
    for relation in relations:
        names.append(fact(relation, subject))
        subject = truth[names[-1]].name
    return names


def _quotes(statements: Iterable[Statement]) -> Iterable[Quote]:
    return (quote for statement in statements for quote in statement.quotes)
