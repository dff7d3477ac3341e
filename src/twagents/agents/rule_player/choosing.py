"""The rule player's choices on an errand. It knows only the statements that its prompt quotes."""

import random
from collections.abc import Iterator, Sequence

from twagents.protocols import Step
from twagents.reader.reader import Quoted, Reader, Verdict
from twagents.suites.life.errand import Choice
from twagents.suites.life.facts import Statement, Statements, fact
from twagents.trace.events import Item, Recall
from twagents.trace.evidence import Question


def choose_by_rules(
    choice: Choice,
    window: Sequence[Step],
    recalls: Sequence[Recall],
    reader: Reader,
    statements: Statements,
    seed: str,
) -> str:
    """It believes the latest statement that it is shown, outdated or not. With none, it guesses."""
    items = [Item(text=step.as_text(), steps=(step.number,)) for step in window]
    items += [item for recall in recalls for item in recall.items]
    shows_all = any(recall.every_step for recall in recalls)
    steps = {
        number
        for item in items
        for quotation in reader.steps.quotations(item.text, item.steps).found
        for number in quotation.steps
    }

    def shown(name: str) -> list[Statement]:
        if shows_all:
            return statements.of(name)
        found = [statement for statement in statements.of(name) if statement.step in steps]
        passages = tuple(quote.passage for statement in found for quote in statement.quotes)
        asked = Question(id="", text="", ability="", after=window[-1].number, outdated=passages)
        quotes = Quoted(reader, asked, items).quotes
        return [
            statement
            for statement in found
            if all(quotes(quote.passage) is not Verdict.NO for quote in statement.quotes)
        ]

    def beliefs(subject: str, relations: Sequence[str]) -> Iterator[str]:
        if not relations:
            yield subject
            return
        latest_first = (each.value.name for each in reversed(shown(fact(relations[0], subject))))
        for value in dict.fromkeys(latest_first):
            yield from beliefs(value, relations[1:])

    believed = (
        value for value in beliefs(choice.subject, choice.relations) if value in choice.offered
    )
    return next(believed, None) or random.Random(seed).choice(choice.offered)
