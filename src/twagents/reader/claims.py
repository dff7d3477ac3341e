"""Finds where a recalled text makes a statement, word for word or in its own words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property, reduce
from operator import or_

from twagents.reader.marks import Mark, Stamp, marks_in
from twagents.reader.passage import Clause, Passage, Sentence
from twagents.reader.said import Said
from twagents.reader.terms import LINKS, Terms
from twagents.reader.words import PREPOSITIONS, Words, spaced, spaced_sentences, telling, tokens
from twagents.trace.evidence import Statement


class Verdict(IntEnum):
    """Ordered, so that `max` means "any" and `min` means "all"."""

    NO = 0
    UNKNOWN = 1
    YES = 2


@dataclass(frozen=True)
class Claim:
    """One place where a statement is made, and all that says when it held."""

    sure: bool = True
    marks: Mark = Mark.NONE
    stamp: Stamp | None = None
    turn: int = 0
    place: int = 0
    """Where in its item it stands."""
    quoted: bool = False
    item: int = 0
    step: int | None = None
    """The label that the prompt shows for it."""
    source: bool = False
    """That step says it."""


@dataclass(eq=False)
class Wanted:
    """A statement, ready to be looked for."""

    statement: Statement
    said: Said
    rivals: Iterable[str] = ()
    shown: bool = True
    """False for a conclusion or a wrong answer, which only a memory's own words can state."""
    choices: Sequence[str] = ()
    words: str = field(init=False)

    def __post_init__(self) -> None:
        self.words = spaced(self.statement.text)

    @cached_property
    def terms(self) -> Terms | None:
        has_terms = self.statement.key or self.statement.value
        return Terms(self.statement, self.rivals) if has_terms else None

    @cached_property
    def step(self) -> str | None:
        """The text of its step. The same words in any other step are not this statement."""
        number = self.statement.step
        text = None if number is None else self.said.steps.get(number)
        return text if text is not None and self.words in spaced(text) else None

    def claims(self, passage: Passage) -> list[Claim]:
        return [*self._quotes(passage), *self._paraphrases(passage)]

    def hinted_in(self, passage: Passage, asked: set[str]) -> bool:
        """Whether a text that makes no claim may still state it. `asked` is the question."""
        own = [each for each in passage.sentences if each.own and each.words not in asked]
        if self.terms is None:
            return self.shown and self._has_part(passage, own)
        own = [each for each in own if not each.cut and not self._lists_options(each)]
        return bool(own) and self._has_terms(self.terms, own) and not passage.is_bag

    def _quotes(self, passage: Passage) -> Iterator[Claim]:
        start = passage.words.find(self.words) if self.words.strip() else -1
        while start >= 0:
            end = start + len(self.words) - 1
            clauses = passage.around(start, end)
            if self._is_itself(passage, start, end, clauses):
                marks = reduce(or_, (each.marks for each in clauses)) & ~self._own_marks
                last = clauses[-1]
                yield Claim(
                    not last.sentence.asks, marks, last.stamp, last.turn, start, quoted=True
                )
            start = passage.words.find(self.words, end)

    def _is_itself(self, passage: Passage, start: int, end: int, clauses: list[Clause]) -> bool:
        if step := passage.step_around(start, end):
            whole = passage.words[step[0] : step[1] + 1]
            return self.shown if self.step is None else whole == spaced(self.step)
        if not self.shown and not all(each.own for each in clauses):
            return False
        return not any(self._lists_options(each.sentence) for each in clauses)

    @cached_property
    def _own_marks(self) -> Mark:
        """The "not" of a statement's own text denies nothing. The history's text has no marks."""
        return Mark.NONE if self.words in self.said.sentences else marks_in(self.statement.text)[0]

    def _paraphrases(self, passage: Passage) -> Iterator[Claim]:
        terms = self.terms
        if terms is None:
            return
        subject: Clause | None = None
        placed = False
        for clause in passage.clauses:
            sentence, marks = clause.sentence, clause.marks
            if clause.is_remark:
                continue
            if terms.is_way:
                # Its terms stand on both sides of a comma: "From the hall, go north to ...".
                first = subject is None or subject.sentence is not sentence
                words, subject = clause.own if terms.has_key(clause.own) else sentence.own, clause
                stated = terms.way_in(words) if first or words is clause.own else None
            elif terms.has_key(clause.own):
                words, subject = terms.without_departures(clause.own), clause
                stated, placed = terms.joined_in(words), terms.leads_to_a_place(words)
            elif subject and clause.own and terms.only_places(clause.own):
                # It goes on about the thing before it: "It is in the oak chest."
                words = terms.without_departures(clause.own)
                placed = placed or terms.leads_to_a_place(words)
                stated = placed and terms.has_value(words) and "from" not in words
                if not PREPOSITIONS.intersection(words):
                    marks |= subject.marks & (Mark.DENIED | Mark.RETRACTED)
                subject = clause if clause.marks else subject
            else:
                subject = None
                continue
            if not stated or sentence.asks or self._lists_options(sentence):
                continue
            if sentence.cut and not (self.shown and self.words.startswith(sentence.words)):
                continue
            if (terms.is_way or not terms.rivals_in(words)) and not passage.is_bag:
                yield Claim(True, marks & ~self._own_marks, clause.stamp, clause.turn, clause.start)

    def _lists_options(self, sentence: Sentence) -> bool:
        """Whether it offers several values, as a question does, and prefers none."""
        words = sentence.own
        offers = sentence.asks or ("or" in words and not {"not", "t"}.intersection(words))
        if self.terms is None or not offers:
            return False
        choices = [set(tokens(choice)) for choice in self.choices]
        named = sum(each - set.intersection(*choices) <= {*words} for each in choices)
        return named > 1 or self.terms.rivals_in(words) > 0

    def _has_terms(self, terms: Terms, own: list[Sentence]) -> bool:
        key = value = False
        for sentence in own:
            words = sentence.own
            if not terms.words.intersection(words):
                continue
            if terms.is_way and terms.way_in(words) is False:
                continue
            has_key, has_value = terms.has_key(words), terms.has_value(words)
            rivals = terms.rivals_in(words)
            if terms.words <= {*words}:
                most_rivals = 0 if LINKS.isdisjoint(words) else 1
                if rivals <= most_rivals and terms.has_value(terms.without_departures(words)):
                    return True
            elif not rivals and (has_key or has_value):
                # Half of it, in words that come from it: the other half may be there as a synonym.
                # A trace lacks an earlier episode's other sentences, which have the value too.
                lead = self._lead(terms, words)
                if lead > 0 and (has_key or not self.statement.earlier):
                    return True
                if has_key and self._places_it(terms, words):
                    return True
                key, value = key or has_key, value or (has_value and lead >= 0)
        return key and value

    def _places_it(self, terms: Terms, words: Words) -> bool:
        """Whether the key is followed by a place in new words: "in the wooden box"."""
        after = words[words.index(terms.key[-1][-1]) :] if terms.key else ()
        return not PREPOSITIONS.isdisjoint(after) and not self.said.has_words((*telling(after),))

    def _lead(self, terms: Terms, words: Words) -> int:
        """How many more of the words are in the statement than in any other sentence."""
        shared = telling(words)
        return len(shared.intersection(terms.text)) - self.said.most_shared(shared, self._sentences)

    @cached_property
    def _sentences(self) -> set[str]:
        return spaced_sentences(self.statement.text)

    def _has_part(self, passage: Passage, own: list[Sentence]) -> bool:
        """For a whole step: whether the text has a part of it, or words that may rewrite it."""
        alone = len(passage.sentences) == 1
        for clause in passage.clauses:
            words = clause.sentence.words
            # Among other text, a "Thanks!" that several steps have is a part of one of those.
            is_part = words in self._sentences and (alone or self.said.times_said[words] < 2)
            if is_part and not passage.step_around(clause.start, clause.end):
                return True
        new: set[str] = set()
        for sentence in own:
            # A chunk of characters starts and ends inside a word.
            part = spaced(sentence.text).split()
            inner = part[1:-1] if len(part) > 4 else part
            if (alone or len(part) > 2) and " ".join(inner) in self.words and telling((*inner,)):
                return True
            if not sentence.cut and not self._is_copied(sentence.own[1:-1], alone=alone):
                new |= telling(sentence.own)
        shared = len(new & self._telling)
        # Beside a whole step, a few words are its caption: a date, a speaker, a score.
        rewrites = shared > 1 if passage.steps else shared > 0 or len(new) > 2
        return rewrites and not passage.is_bag

    def _is_copied(self, words: Words, *, alone: bool) -> bool:
        """Whether they are a stretch of some other step, as a chunk's ends are."""
        if len(words) < 2:
            return not alone
        mostly_own = len(telling(words) & self._telling) > max(2, len(telling(words)) / 2)
        return self.said.has_words(words) and all(self.said.has_pairs(words)) and not mostly_own

    @cached_property
    def _telling(self) -> set[str]:
        return telling(tokens(self.statement.text))
