"""Ways to answer a history's questions without the evidence. None should beat chance."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import sqrt

from twagents.suites.suite import History
from twagents.trace.evidence import NOT_SEEN, Question

ALL = "all questions"
# Some two hundred tallies are kept for a suite, and none of them should fail by luck.
_DEVIATIONS = 4


@dataclass
class Tally:
    """A guesser that cannot decide between choices gets its share of a win."""

    questions: int = 0
    wins: float = 0
    expected: float = 0
    variance: float = 0

    def add(self, scores: Sequence[float], answer: int) -> None:
        chance = 1 / len(scores)
        self.questions += 1
        self.wins += (scores[answer] == max(scores)) / scores.count(max(scores))
        self.expected += chance
        self.variance += chance * (1 - chance)

    @property
    def beats_chance(self) -> bool:
        return self.wins - self.expected > _DEVIATIONS * sqrt(self.variance)


class Guessers:
    """Takes in histories one at a time, and keeps only their questions' scores."""

    def __init__(self, reach: int | None = None) -> None:
        """With `reach`, they see only that many of the latest steps."""
        self._reach = reach
        self._scored: list[list[tuple[Question, dict[str, list[float]]]]] = []

    def add(self, history: History) -> None:
        @cache
        def steps_naming(term: str, house: str) -> list[int]:
            word = re.compile(rf"(?<!\w){re.escape(term.lower())}(?!\w)")
            return [
                step.number
                for step, text in zip(history.steps, texts, strict=True)
                if term.lower() in text and step.observation.startswith(house)
                for _ in word.finditer(text)
            ]

        def seen(term: str, house: str, now: int) -> list[int]:
            steps = steps_naming(term, house)
            first = bisect_right(steps, now - self._reach) if self._reach else 0
            return steps[first : bisect_right(steps, now)]

        def scores(question: Question) -> Iterator[tuple[str, list[float]]]:
            choices = range(len(question.choices))
            for place in choices:
                yield f"choice {place + 1}", [float(choice == place) for choice in choices]
            yield from _both("the longest", "the shortest", list(map(len, question.choices)))
            terms = [choice_terms(question, choice) for choice in question.choices]
            scopes = {"": ""}
            # To know which varieties a house has named is to know the answer.
            if question.fact and question.fact.house and question.fact.relation != "kind":
                scopes[" in the house"] = question.fact.house
            for scope, house in scopes.items():
                steps = [[seen(term, house, question.after) for term in each] for each in terms]
                counts = [sum(map(len, each)) for each in steps]
                lasts = [sum(numbers[-1] for numbers in each if numbers) for each in steps]
                firsts = [sum(numbers[0] for numbers in each if numbers) for each in steps]
                yield from _both(f"the most named{scope}", f"the least named{scope}", counts)
                yield from _both(f"the latest named{scope}", f"the longest unnamed{scope}", lasts)
                yield from _both(f"the newest{scope}", f"the first named{scope}", firsts)

        texts = [step.as_text().lower() for step in history.steps]
        asked = (question for question in history.questions if question.answer in question.choices)
        bare = {"evidence": (), "outdated": ()}
        self._scored.append(
            [(question.model_copy(update=bare), dict(scores(question))) for question in asked]
        )

    def tallies(self) -> dict[tuple[str, str], Tally]:
        """By guesser and ability. `ALL` stands for every ability together."""
        answers = [
            Counter(
                (about, question.answer)
                for question, _ in scored
                for about in ((), _subject(question))
            )
            for scored in self._scored
        ]
        everywhere: Counter[tuple[tuple[str, ...], str | None]] = sum(answers, Counter())
        tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)
        for scored, own in zip(self._scored, answers, strict=True):
            elsewhere = everywhere - own
            for question, scores in scored:
                usual = {
                    name: [float(elsewhere[about, choice]) for choice in question.choices]
                    for name, about in (("any thing", ()), ("the thing", _subject(question)))
                }
                learned = {f"the usual answer for {name}": counts for name, counts in usual.items()}
                answer = question.choices.index(question.answer or "")
                # "Not seen" is always right in one ability and never in the others, so it is at
                # chance only over them all.
                terms = [choice_terms(question, choice) for choice in question.choices]
                real = [index for index, named in enumerate(terms) if named]
                for guesser, each in (scores | learned).items():
                    tallies[guesser, ALL].add(each, answer)
                    if answer in real:
                        own_scores = [each[index] for index in real]
                        tallies[guesser, question.ability].add(own_scores, real.index(answer))
        return tallies


def _both(most: str, least: str, scores: Sequence[int]) -> Iterator[tuple[str, list[float]]]:
    yield most, [float(score) for score in scores]
    yield least, [-float(score) for score in scores]


def _subject(question: Question) -> tuple[str, ...]:
    return question.fact.subject[:1] if question.fact else (question.text,)


def choice_terms(question: Question, choice: str) -> list[str]:
    """What a history must name to mention the choice. Nothing for "not seen"."""
    if not question.fact:
        return [choice]
    bare = re.sub(r"^(?:on |in )?the | it$", "", choice)
    return [] if choice == NOT_SEEN else re.split(r"(?:,| and) the ", bare)
