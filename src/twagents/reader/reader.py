"""Decides whether recalled texts settle a question. docs/reader.md has the rules."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from twagents.reader.claims import Claim, Verdict, Wanted
from twagents.reader.house.quest import QuestReader
from twagents.reader.house.reader import HouseReader
from twagents.reader.marks import Mark, Stamp
from twagents.reader.passage import Passage
from twagents.reader.said import Said
from twagents.reader.words import spaced, spaced_sentences
from twagents.trace.events import Item
from twagents.trace.evidence import HouseFact, Order, Question, Statement

_PASSAGES_KEPT = 4096
_UNSURE = Mark.DOUBTED | Mark.DENIED


class Reader:
    """Built once for a history, from the text of each step. The first step has the number `first`.

    `besides` is other text that the agent was shown, such as the goal.
    """

    def __init__(self, said: Iterable[str], first: int = 0, besides: Iterable[str] = ()) -> None:
        self.said = known = Said(said, first, besides)
        self.passage = lru_cache(_PASSAGES_KEPT)(lambda text: Passage(text, known))
        self.spaced = lru_cache(None)(spaced)

    def settles(self, question: Question, items: Iterable[Item]) -> Verdict:
        """An item's `steps` are its labels in the prompt."""
        if question.fact:
            return self._of(question.fact).settles(question.fact, items)
        return _Inquiry(self, question, items).settles()

    def holds(self, question: Question, items: Iterable[Item]) -> Verdict:
        """Whether they have the evidence or the conclusion, whatever else they have."""
        if question.fact:
            return self._of(question.fact).settles(question.fact, items, disputes=False)
        inquiry = _Inquiry(self, question, items)
        return max((min(map(inquiry.states, each)) for each in inquiry.ways), default=Verdict.NO)

    def states(
        self, question: Question, statements: Iterable[Statement], items: Iterable[Item]
    ) -> Verdict:
        """Whether they make any one of these statements of the question."""
        inquiry = _Inquiry(self, question, items)
        return max(map(inquiry.states, statements), default=Verdict.NO)

    def _of(self, fact: HouseFact) -> HouseReader:
        return self._house if fact.house else self._quest

    @cached_property
    def _quest(self) -> QuestReader:
        return QuestReader(self.said.steps)

    @cached_property
    def _house(self) -> HouseReader:
        return HouseReader(self.said.steps)


class _Inquiry:
    """One question, put to one set of items."""

    def __init__(self, reader: Reader, question: Question, items: Iterable[Item]) -> None:
        self._reader, self._question, self._items = reader, question, list(items)
        said = reader.said.texts
        self._rewritten = [
            (place, item) for place, item in enumerate(self._items) if item.text not in said
        ]
        answers = zip(question.choices, question.conclusions, strict=False)
        self._conclusion = next((it for choice, it in answers if choice == question.answer), None)
        self._found: dict[Statement, tuple[Wanted, list[Claim]]] = {}
        self._shown = {it for each in (*question.evidence, question.outdated) for it in each}
        self._shown |= set(question.order.others if question.order else ())
        self.ways = [each for each in question.evidence if each]
        """Each set of statements that gives the answer."""
        if self.ways and self._conclusion and self._rewritten:
            self.ways.append((self._conclusion,))

    def settles(self) -> Verdict:
        return max(map(self._settled_by, self.ways), default=Verdict.NO)

    def states(self, statement: Statement) -> Verdict:
        wanted, claims = self._search(statement)
        if standing := self._standing(statement):
            disputed = any(Mark.DENIED in claim.marks for claim in claims)
            return Verdict.YES if any(map(_is_sure, standing)) and not disputed else Verdict.UNKNOWN
        if claims:
            return Verdict.NO
        asked = spaced_sentences(self._question.text)
        passages = (self._reader.passage(item.text) for _, item in self._rewritten)
        return (
            Verdict.UNKNOWN if any(wanted.hinted_in(it, asked) for it in passages) else Verdict.NO
        )

    def _settled_by(self, statements: Sequence[Statement]) -> Verdict:
        verdict = Verdict.YES
        for statement in statements:
            if (verdict := min(verdict, self.states(statement))) is Verdict.NO:
                return verdict
        order = self._question.order
        if verdict is Verdict.YES and order and statements[0] is not self._conclusion:
            verdict = self._in_order(statements, order)
        for wrong in self._wrong_answers:
            verdict = min(verdict, _despite(self._standing(wrong)))
        for old in self._question.outdated:
            if any(_means(old) == _means(it) and old.key for it in statements):
                continue
            about_it = [it for it in statements if it.key == old.key] or statements
            newer = [claim for it in about_it for claim in self._standing(it) if _is_sure(claim)]
            misleading = [
                claim
                for claim in self._standing(old)
                if not any(_replaces(new, claim) for new in newer)
            ]
            verdict = min(verdict, _despite(misleading) if newer else Verdict.UNKNOWN)
        return verdict

    def _in_order(self, statements: Sequence[Statement], order: Order) -> Verdict:
        def every(each: Iterable[Statement]) -> list[Claim]:
            return [claim for it in each for claim in self._standing(it) if _is_sure(claim)]

        firsts, others = every(statements[:1]), every(order.others)
        if not order.adjacent:
            ordered = any(
                all(any(_precedes(first, it) for it in every([later])) for later in statements[1:])
                and not any(_precedes(it, first) for it in every(statements[1:]))
                for first in firsts
            )
            return Verdict.YES if ordered else Verdict.NO
        verdict = Verdict.NO
        for first in firsts:
            for second in every(statements[1:]):
                if _precedes(first, second) and not any(
                    _between(first, it, second) for it in others
                ):
                    sure = _gap(first, second) == 1 or all(every([it]) for it in order.others)
                    verdict = max(verdict, Verdict.YES if sure else Verdict.UNKNOWN)
        return verdict

    @cached_property
    def _wrong_answers(self) -> list[Statement]:
        """What was never true, so that no order excuses it."""
        if not self._rewritten:
            return []
        question = self._question
        wrong = [it for it in question.conclusions if self._conclusion not in (it, None)]
        evidence = dict.fromkeys(it for each in question.evidence for it in each)
        wrong += [_with_value(it, rival) for it in evidence if it.value for rival in it.rivals]
        once_true = {_means(it) for it in question.outdated if it.key}
        return [it for it in wrong if _means(it) not in once_true]

    def _standing(self, statement: Statement) -> list[Claim]:
        """Its claims, without those that the text takes back."""
        claims = self._search(statement)[1]
        retracted = [claim for claim in claims if Mark.RETRACTED in claim.marks]
        return [
            claim
            for claim in claims
            if Mark.RETRACTED not in claim.marks and all(_precedes(it, claim) for it in retracted)
        ]

    def _search(self, statement: Statement) -> tuple[Wanted, list[Claim]]:
        if statement not in self._found:
            question = self._question
            akin = [*question.conclusions, *question.outdated]
            if all(it.value != statement.value for it in akin):
                akin = []  # Its value is no answer: it names who took the thing, say.
            values = [term for it in akin if it.key == statement.key for term in it.value]
            rivals = dict.fromkeys((*statement.rivals, *values))
            shown = statement in self._shown
            wanted = Wanted(statement, self._reader.said, rivals, shown, question.choices)
            self._found[statement] = wanted, [*self._in_steps(wanted), *self._in_others(wanted)]
        return self._found[statement]

    def _in_steps(self, wanted: Wanted) -> Iterator[Claim]:
        """Most items are steps as they were shown, which need no taking apart."""
        if not wanted.shown:
            return
        step, texts, words = wanted.step, self._reader.said.texts, self._reader.spaced
        for place, item in enumerate(self._items):
            text = item.text
            if text == step if step else text in texts and wanted.words in words(text):
                yield Claim(item=place, step=max(item.steps, default=None))

    def _in_others(self, wanted: Wanted) -> Iterator[Claim]:
        steps = self._reader.said.steps
        for place, item in self._rewritten:
            passage = self._reader.passage(item.text)
            # Steps joined into one item each keep their own label.
            labels = item.steps if len(item.steps) <= len(passage.sentences) else ()
            for claim in wanted.claims(passage):
                quoted = (it for it in labels if claim.quoted and it in steps)
                sources = [it for it in quoted if wanted.words in self._reader.spaced(steps[it])]
                step = max(sources or item.steps, default=None)
                yield replace(claim, item=place, step=step, source=bool(sources))


def _is_sure(claim: Claim) -> bool:
    return claim.sure and not claim.marks & _UNSURE


def _despite(claims: Iterable[Claim]) -> Verdict:
    """The best verdict that these claims of another answer leave."""
    against = (claim for claim in claims if Mark.DENIED not in claim.marks)
    return min(
        (Verdict.NO if _is_sure(it) else Verdict.UNKNOWN for it in against), default=Verdict.YES
    )


def _means(statement: Statement) -> tuple[tuple[str, ...], ...]:
    return statement.key, statement.value


def _with_value(statement: Statement, rival: str) -> Statement:
    value = statement.value[0]
    text = re.sub(rf"\b{re.escape(value)}\b", lambda _: rival, statement.text)
    rivals = (value, *(it for it in statement.rivals if it != rival))
    return Statement(text=text, key=statement.key, value=(rival,), rivals=rivals)


def _stamps(one: Claim, other: Claim) -> tuple[Stamp, Stamp] | None:
    """The best two times that tell the claims apart: the text's own, or else their labels."""

    def times(claim: Claim) -> list[Stamp]:
        label = None if claim.step is None else Stamp("step", (claim.step,))
        return [it for it in (claim.stamp, label) if it]

    for first in times(one):
        second = next((it for it in times(other) if it.kind == first.kind), None)
        if second is None or first == second:
            continue
        # Of an item's several labels, a reader can only take the first for its first step.
        by_label = first is not one.stamp or second is not other.stamp
        in_line = one.source and other.source and (first < second) == (one.place < other.place)
        if one.item != other.item or not by_label or in_line:
            return first, second
    return None


def _precedes(one: Claim, other: Claim) -> bool:
    if stamps := _stamps(one, other):
        return stamps[0] < stamps[1]
    if one.item == other.item and one.turn != other.turn:
        return one.turn < other.turn
    return _tense(one) < _tense(other)


def _replaces(new: Claim, old: Claim) -> bool:
    """A note may be written late and still say "earlier"."""
    return _precedes(old, new) or _tense(old) < 0 <= _tense(new)


def _between(first: Claim, other: Claim, second: Claim) -> bool:
    """Whether `other` may lie between two claims."""
    return not _precedes(other, first) and not _precedes(second, other)


def _gap(first: Claim, second: Claim) -> int | None:
    if stamps := _stamps(first, second):
        return stamps[1].value[0] - stamps[0].value[0] if len(stamps[0].value) == 1 else None
    return second.turn - first.turn if first.item == second.item else None


def _tense(claim: Claim) -> int:
    return (Mark.PRESENT in claim.marks) - (Mark.PAST in claim.marks)
