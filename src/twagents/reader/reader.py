"""Decides whether recalled texts settle a question."""

from collections.abc import Iterable

from twagents.reader.matching import Matcher, Verdict
from twagents.trace.events import Item
from twagents.trace.evidence import Question, Statement


class Reader:
    """Built once for a history, from the text of each of its steps."""

    def __init__(self, said: Iterable[str]) -> None:
        self._said = list(said)

    def settles(self, question: Question, items: Iterable[Item]) -> Verdict:
        matcher = Matcher([*self._said, question.text], question.choices)
        texts = [item.text for item in items]

        def stated(statement: Statement) -> Verdict:
            return max((matcher.match(text, statement) for text in texts), default=Verdict.NO)

        return max((min(map(stated, each)) for each in question.evidence), default=Verdict.NO)
