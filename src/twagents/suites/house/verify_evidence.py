"""Finds the evidence for each `house` question again, from the text of the steps alone."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from twagents.reader import Verdict
from twagents.reader.house.reader import HouseReader
from twagents.suites.suite import History
from twagents.trace.events import Item
from twagents.trace.evidence import HouseFact, Question

_SMALL_WORDS = re.compile(
    r"\b(?:what|which|when|where|how|is|was|were|be|has|had|does|should|it|the|of|in|on|to|for|from)\b"
)
_ENDING = re.compile(r"(?<=\w{3})(?:s|ed|ing)\b")


def evidence_faults(history: History) -> Iterator[str]:
    texts = {step.number: step.as_text() for step in history.steps}
    reader = HouseReader(texts)
    houses: dict[str, list[Item]] = defaultdict(list)
    for number, text in texts.items():
        houses[text.partition("\n")[0]].append(Item(text=text, steps=(number,)))
    for question in history.questions:
        assert question.fact is not None
        steps = houses[question.fact.house]
        steps = steps[: bisect_right(steps, question.after, key=lambda it: it.steps[0])]
        faults = (
            *_leaks(question, question.fact, steps, reader),
            *faults_of_sets(question, question.fact, steps, reader),
        )
        yield from (f"question {question.id}: {fault}" for fault in faults)


def faults_of_sets(
    question: Question, fact: HouseFact, steps: Sequence[Item], reader: HouseReader
) -> Iterator[str]:
    if not fact.value:
        return
    listed = {frozenset(it.step or 0 for it in each) for each in question.evidence}
    found = reader.evidence(fact, steps)
    for each in found - listed:
        yield f"a set of evidence is not listed: {_steps(each)}"
    for each in listed - found:
        yield f"a listed set does not settle it, or has a step to spare: {_steps(each)}"
    if reader.settles(fact, steps) is not Verdict.YES:
        yield "the whole history does not settle it"
    for statements in question.evidence:
        items = [Item(text=it.text, steps=(it.step or 0,)) for it in statements]
        if reader.settles(fact, items) is not Verdict.YES:
            yield f"the statements do not settle it: {_steps(it.steps[0] for it in items)}"
    texts: dict[int | None, str] = {it.steps[0]: it.text for it in steps}
    for statement in {it for each in (*question.evidence, question.outdated) for it in each}:
        if not all(line in texts.get(statement.step, "") for line in statement.text.split("\n")):
            yield f"step {statement.step} does not say what is quoted of it"
    for choice, conclusion in zip(question.choices, question.conclusions, strict=True):
        settles = reader.settles(fact, [Item(text=conclusion.text)]) is Verdict.YES
        if settles != (choice == question.answer):
            yield f'the conclusion for "{choice}" is {"" if settles else "not "}read as the answer'
    if question.reworded:
        said = _telling(" ".join(texts.get(number, "") for each in listed for number in each))
        needed = _telling(" ".join([fact.house, *fact.subject]))
        if shared := _telling(question.text) & said - needed:
            yield f'it is marked as reworded, but shares "{min(shared)}" with its evidence'


def _leaks(
    question: Question, fact: HouseFact, steps: Sequence[Item], reader: HouseReader
) -> Iterator[str]:
    if not all(name in question.text for name in (fact.house, fact.subject[0][:4])):
        yield "its text does not name what it is about"
    if any(_names(question.text, name) for name in fact.value):
        yield "its text names the answer"
    used = {it.step for each in question.evidence for it in each}
    rest = [it for it in steps if it.steps[0] not in used]
    if reader.settles(fact, rest) is not Verdict.NO:
        yield "the history gives it away without the evidence"
    # This needs no reader, and so finds a sentence that the reader would overlook. The script
    # may happen to do what a recipe says, or to carry a thing beside its key.
    wanted = [fact.subject[0], *fact.value]
    pairs = [[name] for name in fact.value] if fact.relation == "kind" else [wanted]
    for item in rest if fact.relation not in ("recipe", "reaches") else ():
        for pair in (pair for pair in pairs if pair[0] in item.text):
            sentences = re.split(r"[.!?\n]", item.text)
            if any(all(_names(it, name) for name in pair) for it in sentences):
                yield f"step {item.steps[0]} is no evidence, but names the {' and the '.join(pair)}"


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{name}\b", text))


def _telling(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", _ENDING.sub("", _SMALL_WORDS.sub("", text.lower()))))


def _steps(numbers: Iterable[int]) -> str:
    return f"step {', '.join(map(str, sorted(numbers)))}"
