"""Finds each way in which a step of `house` or of guided cooking states what a question needs.

A listed passage is one excerpt, made for `oracle_memory`. A memory that keeps another sentence
with the same fact, or leaves out a line that adds nothing, has the evidence too.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, dropwhile, pairwise

from twagents.gametext import names
from twagents.trace.evidence import HouseFact, Passage, Question

SENTENCE_END = re.compile(r"(?<=[.!?]) +|\n+")
_FURNITURE = re.compile(rf"\b(?:{'|'.join(names.FURNITURE)})\b")
_PLACE = re.compile(rf"{_FURNITURE.pattern}|\bfloor\b")


def with_wordings(question: Question, steps: Mapping[int, str]) -> Question:
    """The question, with the `wordings` of each passage and the sets that follow from them.

    `steps` has the text of each step.
    """
    if question.fact is None:
        return question
    fact = question.fact

    def completed(passage: Passage, together: Sequence[Passage]) -> Passage:
        assert passage.step is not None
        wordings = _wordings(passage, steps[passage.step], fact, together)
        return Passage(text=passage.text, step=passage.step, wordings=tuple(wordings))

    evidence = tuple(
        tuple(completed(passage, passages) for passage in passages)
        for passages in question.evidence
    )
    if fact.relation in ("room", "way"):
        evidence += tuple(filter(None, (_by_heading(each, steps, fact) for each in evidence)))
    outdated = tuple(completed(passage, ()) for passage in question.outdated)
    return question.model_copy(update={"evidence": evidence, "outdated": outdated})


def _by_heading(
    passages: tuple[Passage, ...], steps: Mapping[int, str], fact: HouseFact
) -> tuple[Passage, ...]:
    """Where furniture tells an action's room, so does the heading with every step since."""
    for description, action in pairwise(passages):
        heading, _, sentence = description.wordings[0].rpartition("\n")
        is_for_furniture = heading.endswith(" =-") and not has_name(sentence, fact.subject[0])
        between = range((description.step or 0) + 1, action.step or 0)
        if is_for_furniture and not any(
            "\n-= " in steps[n] for n in chain(between, [between.stop])
        ):
            excerpts = {n: _stay(steps[n], fact) for n in between} | {between.start - 1: heading}
            added = (Passage(text=text, wordings=(text,), step=n) for n, text in excerpts.items())
            kept = (passage for passage in passages if passage is not description)
            return tuple(sorted([*kept, *added], key=lambda passage: passage.step or 0))
    return ()


def _stay(step: str, fact: HouseFact) -> str:
    """The lines that show that the player stayed in the room: the command, unless it is `go`."""
    lines = _lines(step)[: 2 if fact.house else 1]
    return step if lines[-1].startswith("> go") else "\n".join(lines)


def _wordings(
    passage: Passage, step: str, fact: HouseFact, together: Sequence[Passage]
) -> list[str]:
    house = [fact.house] if fact.house else []
    command = [line for line in _lines(step) if line.startswith("> ")]
    listed = [line for line in _lines(passage.text) if line not in (*house, *command)]
    said = [line for line in _lines(step) if line not in (*house, *command)]
    things = fact.value if fact.relation == "kind" else fact.subject
    things = tuple(thing for thing in things if thing in names.THINGS)
    if "Directions:" in said:
        ways = [listed]
    elif any(line.startswith("-= ") for line in listed):
        listed = list(dropwhile(lambda line: not line.startswith("-= "), listed))  # The goal.
        # The command tells which way a walk went, and so matters after the step before it.
        is_walk = any(other.step == (passage.step or 0) - 1 for other in together)
        needs_room = fact.relation in ("room", "way")
        heading = [*(command if is_walk and needs_room else ()), *listed[:needs_room]]
        ways = [[*heading, *lines] for lines in _descriptions(listed, said, things, together)]
    else:
        wanted = [thing for thing in things if has_name(step, thing)]
        if fact.relation == "missing":
            wanted = [food for food in fact.offered if has_name(step, food)]
        elif fact.relation != "kind":
            wanted += _FURNITURE.findall("".join(command))
        if not wanted and fact.relation in ("room", "way"):
            return [_stay(step, fact)]
        lines = [line for line in (*command, *listed) if all(has_name(line, n) for n in wanted)]
        # Only the command names the key, and only the reply says whether it fit.
        is_enough = lines and not "".join(command).startswith("> unlock")
        ways = [[line] for line in lines] if is_enough else [[*command, *listed]]
    return list(dict.fromkeys("\n".join([*house, *lines]) for lines in ways))


def _descriptions(
    listed: Sequence[str], said: Sequence[str], things: Sequence[str], together: Sequence[Passage]
) -> list[list[str]]:
    """What may stand after the heading of a room's description."""
    if len(listed) != 2:
        return [list(listed[1:])]
    if seen := [thing for thing in things if has_name(listed[1], thing)]:
        lines = [line for line in said if has_name(line, seen[0]) and not line.endswith("?")]
        return [[_up_to(line, [seen[0], *_PLACE.findall(line)])] for line in lines]
    # It tells the room of the furniture that an action in the same set uses.
    actions = (other.text for other in together if "\n-= " not in other.text)
    used = set(_FURNITURE.findall(" ".join(actions))).intersection(_FURNITURE.findall(listed[1]))
    lines = [line for line in said if used and all(has_name(line, piece) for piece in used)]
    return [[_up_to(line, used)] for line in lines] or [list(listed[1:])]


def _up_to(sentence: str, wanted: Iterable[str]) -> str:
    """What follows the last name that matters may fall to the budget."""
    found = (_whole_word(name).search(sentence) for name in wanted)
    return sentence[: max(match.end() for match in found if match)]


@lru_cache(maxsize=4096)
def _lines(text: str) -> tuple[str, ...]:
    return tuple(filter(None, SENTENCE_END.split(text)))


def has_name(text: str, name: str) -> bool:
    return name in text and _whole_word(name).search(text) is not None


@lru_cache(maxsize=4096)
def _whole_word(name: str) -> re.Pattern[str]:
    return re.compile(rf"\b{name}\b")
