"""Finds the evidence for each `house` question again, from the text of the steps alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from twagents.gametext.passages import has_name
from twagents.suites.house.inference import Inference
from twagents.suites.suite import History
from twagents.trace.evidence import HouseFact, Question

_SMALL_WORDS = re.compile(
    r"\b(?:what|which|when|where|how|is|was|were|be|has|had|does|should|it|the|of|in|on|to|for|from)\b"
)
_ENDING = re.compile(r"(?<=\w{3})(?:s|ed|ing)\b")


def evidence_faults(history: History) -> Iterator[str]:
    houses: dict[str, dict[int, str]] = defaultdict(dict)
    for step in history.steps:
        houses[step.observation.partition("\n")[0]][step.number] = step.as_text()
    for question in history.questions:
        assert question.fact is not None
        steps = houses[question.fact.house].items()
        texts = {number: text for number, text in steps if number <= question.after}
        faults = (
            *_leaks(question, question.fact, texts),
            *faults_of_sets(question, question.fact, texts),
        )
        yield from (f"question {question.id}: {fault}" for fault in faults)


def faults_of_sets(question: Question, fact: HouseFact, texts: Mapping[int, str]) -> Iterator[str]:
    """`texts` has the steps of the question's house so far."""
    if not fact.value:
        return
    listed = {frozenset(passage.step or 0 for passage in each) for each in question.evidence}
    found = Inference(texts).proofs(fact)
    for each in found - listed:
        yield f"a set of evidence is not listed: {_steps(each)}"
    # A set with more steps than another may need fewer of their sentences.
    for each in {each for each in listed if not any(other < each for other in listed)} - found:
        yield f"a listed set does not settle it, or has a step to spare: {_steps(each)}"
    used = frozenset().union(*listed)
    if Inference({n: text for n, text in texts.items() if n not in used}).proofs(fact):
        yield "the history gives it away without the evidence"
    for passages in question.evidence:
        quoted = {passage.step or 0: passage.text for passage in passages}
        others = ({p.step or 0: wording} for p in passages for wording in p.wordings)
        if not all(Inference(quoted | other).proofs(fact) for other in ({}, *others)):
            yield f"the passages do not settle it in each of their wordings: {_steps(quoted)}"
    for passage in set(question.passages):
        lines = "\n".join([passage.text, *passage.wordings]).split("\n")
        if not all(line in texts.get(passage.step or 0, "") for line in lines):
            yield f"step {passage.step} does not say what is quoted of it"
    if question.reworded:
        said = _telling(" ".join(texts.get(number, "") for each in listed for number in each))
        needed = _telling(" ".join([fact.house, *fact.subject]))
        if shared := _telling(question.text) & said - needed:
            yield f'it is marked as reworded, but shares "{min(shared)}" with its evidence'


def _leaks(question: Question, fact: HouseFact, texts: Mapping[int, str]) -> Iterator[str]:
    if not all(name in question.text for name in (fact.house, fact.subject[0][:4])):
        yield "its text does not name what it is about"
    if any(has_name(question.text, name) for name in fact.value):
        yield "its text names the answer"
    used = {passage.step for each in question.evidence for passage in each}
    # This finds a sentence that `Inference` would overlook. The script may happen to do what a
    # recipe says, or to carry a thing beside its key.
    wanted = [fact.subject[0], *fact.value]
    pairs = [[name] for name in fact.value] if fact.relation == "kind" else [wanted]
    for number in sorted(texts.keys() - used) if fact.relation not in ("recipe", "reaches") else ():
        for pair in (pair for pair in pairs if pair[0] in texts[number]):
            sentences = re.split(r"[.!?\n]", texts[number])
            if any(all(has_name(sentence, name) for name in pair) for sentence in sentences):
                yield f"step {number} is no evidence, but names the {' and the '.join(pair)}"


def _telling(text: str) -> set[str]:
    return set(re.findall(r"[a-z]+", _ENDING.sub("", _SMALL_WORDS.sub("", text.lower()))))


def _steps(numbers: Iterable[int]) -> str:
    return f"step {', '.join(map(str, sorted(numbers)))}"
