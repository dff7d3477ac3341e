"""Takes a recalled text apart: what it quotes of the history, and what it says itself."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from twagents.reader.marks import Mark, Stamp, marks_in, stamp_in
from twagents.reader.said import Said
from twagents.reader.words import (
    ARTICLES,
    COPULAS,
    PREPOSITIONS,
    PRONOUNS,
    WORD,
    Words,
    sentences,
    spaced,
    telling,
    tokens,
)

_CLAUSE_START = re.compile(
    r"[,;](?! \d{4}\b)|(?<![^\W_])(?:and|but|or|while|whereas|because|then|followed by)\b",
    re.IGNORECASE,
)
_CAPTION = re.compile(r".{0,80}[:\])]\s|\W*\d+\W+")
_QUESTION_END = re.compile(r"[^\W_]\W?\?")
_NOT_AFTER_THE = ARTICLES | COPULAS | PREPOSITIONS | {"and", "or", "from", "of", "it", "you"}
_REMARK = {"true", "since", "but", "fact", "statu", "state", "location", "update", "memory", "info"}


@dataclass
class Sentence:
    text: str
    """With blanks in place of what is quoted from the history."""
    words: str
    """All of it, `spaced`."""
    cut: bool
    """It is the start of a sentence of the history, as a budget leaves it."""

    @cached_property
    def own(self) -> Words:
        return tokens(stamp_in(self.text)[1])

    @property
    def asks(self) -> bool:
        return _QUESTION_END.search(self.text) is not None


@dataclass
class Clause:
    sentence: Sentence
    start: int
    end: int
    """Places in `Passage.words`."""
    own: Words
    """Its tokens that are no quote, no stamp and no mark."""
    marks: Mark
    stamp: Stamp | None
    is_remark: bool
    """It has only a mark or a stamp, as in "(outdated)", and so speaks of another clause."""
    turn: int = 0
    """How many times the text has said "then" so far."""


class Passage:
    def __init__(self, text: str, said: Said) -> None:
        # A memory that stores JSON returns a line break as two characters.
        self._text = text.replace("\\n", "\n") if text.startswith(("{", '["', '"')) else text
        self._said = said
        self.words = spaced(self._text)
        self.steps = list(said.whole_steps(self.words))
        """Where `words` has whole steps."""
        self.sentences: list[Sentence] = []
        self.clauses: list[Clause] = []
        self._read(self._without_steps())

    @cached_property
    def is_bag(self) -> bool:
        """Whether its own words are the history's, out of order."""
        own = [each for each in self.sentences if each.own and not each.cut]
        words = [word for each in own for word in WORD.findall(each.text)]
        if len(words) > 5 and words in (sorted(words), sorted(words, key=str.casefold)):
            return True
        if not self._said.has_words(tuple(word for each in own for word in each.own)):
            return False
        clauses = (each for each in self.clauses if not each.sentence.cut)
        pairs = [known for each in clauses for known in self._said.has_pairs(each.own)]
        return (
            self._said.scrambles(tokens(self._text))
            or any(_is_ungrammatical(each.text) for each in own)
            or (len(pairs) > 4 and sum(pairs) < 0.4 * len(pairs))
        )

    def step_around(self, start: int, end: int) -> tuple[int, int] | None:
        return next((step for step in self.steps if step[0] <= start and end <= step[1]), None)

    def around(self, start: int, end: int) -> list[Clause]:
        """The clauses of a stretch of `words`, and of the whole step that it lies in."""
        start, end = self.step_around(start, end) or (start, end)
        return [each for each in self.clauses if each.start < end and start < each.end]

    def _without_steps(self) -> str:
        text = list(self._text)
        found = list(WORD.finditer(self._text)) if self.steps else []
        seen = passed = 0
        for start, end in self.steps:
            first = seen + self.words.count(" ", passed, start)
            seen, passed = first + self.words.count(" ", start, end), end
            # A step of one word, such as "No", is as likely to be a word of the memory's own.
            for word in found[first:seen] if seen - first > 1 else ():
                text[word.start() : word.end()] = " " * len(word[0])
        return "".join(text)

    def _read(self, unquoted: str) -> None:
        spans = list(sentences(self._text))
        turn, heading, stamp, before = 0, Mark.NONE, None, 0
        for start, end in spans:
            whole = self._text[start:end]
            sentence = self._sentence(whole, unquoted[start:end], last=end == spans[-1][1])
            clauses = list(_clauses(whole, sentence, self.clauses[-1].end if self.clauses else 0))
            own_line = "\n" in self._text[before:start] and whole.rstrip()[-1] not in ".)"
            ahead, before = Mark.NONE, end
            stamp = next((each.stamp for each in clauses if each.stamp), stamp)
            for clause in clauses:
                if clause.is_remark:
                    refers = PRONOUNS.intersection(clause.own)
                    if clause is not clauses[-1] and not refers:
                        ahead |= clause.marks
                    elif not self.clauses or (own_line and len(clauses) == 1 and not refers):
                        heading = clause.marks
                    else:
                        self.clauses[-1].marks |= clause.marks
                        self.clauses[-1].stamp = clause.stamp or self.clauses[-1].stamp
                turn += Mark.NEXT in clause.marks
                ahead |= clause.marks & Mark.DOUBTED
                stamp = clause.stamp or stamp
                clause.marks, clause.stamp, clause.turn = (
                    clause.marks | ahead | heading,
                    stamp,
                    turn,
                )
                self.clauses.append(clause)
            self.sentences.append(sentence)

    def _sentence(self, whole: str, unquoted: str, *, last: bool) -> Sentence:
        words, known = spaced(whole), self._said.sentences
        caption = _CAPTION.match(whole)
        after = caption.end() if caption else 0
        if words in known:
            unquoted = _blanked(unquoted)
        elif (rest := spaced(whole[after:])) in known and rest.count(" ") > 3:
            unquoted = unquoted[:after] + _blanked(unquoted[after:])
        elif last and whole.rstrip()[-1] not in ".!?":
            starts = (words, rest) if rest.count(" ") > 3 else (words,)
            return Sentence(unquoted, words, any(map(self._said.begins_a_sentence, starts)))
        return Sentence(unquoted, words, cut=False)


def _clauses(whole: str, sentence: Sentence, at: int) -> Iterator[Clause]:
    cuts = [found.start() for found in _CLAUSE_START.finditer(sentence.text)]
    for start, end in zip([0, *cuts], [*cuts, len(whole)], strict=True):
        if not WORD.search(whole, start, end):
            continue
        text = sentence.text[start:end]
        stamp, marks, own = None, Mark.NONE, text
        if WORD.search(text):
            stamp, unstamped = stamp_in(text)
            marks, own = marks_in(unstamped)
        is_remark = bool(marks or stamp) and text == whole[start:end]
        is_remark &= telling(tokens(own)) <= _REMARK
        length = len(spaced(whole[start:end])) - 1
        yield Clause(sentence, at, at + length, tokens(own), marks, stamp, is_remark)
        at += length


def _blanked(text: str) -> str:
    return WORD.sub(lambda word: " " * len(word[0]), text)


def _is_ungrammatical(text: str) -> bool:
    """Whether some "the" has no noun after it, or commas part all of many words."""
    words = spaced(text).split()
    if len(words) > 4 and text.count(",") >= len(words) - 1:
        return True
    after_the = (second for first, second in pairwise([*words, "the"]) if first == "the")
    return not _NOT_AFTER_THE.isdisjoint(after_the)
