"""What the layout of a text tells: who it is from, its heading, its sentences and their words."""

import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from bm25s.stopwords import STOPWORDS_EN_PLUS
from py_rust_stemmers import SnowballStemmer

from twagents.memory.words import words_of

_SOURCE = re.compile(r"(\w+(?:[ .'-]\w+){0,3})(?::\s|\n)")
_HEADING = re.compile(r"^(?:#+ \S.{0,60}|[-=*_~]{2,} ?\w.{0,60}[-=*_~]{2,})$", re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +")
_CLAUSE_END = re.compile(r"[\n.,;:!?]")
_STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)
_stem = lru_cache(100_000)(SnowballStemmer("english").stem_word)
# In characters. A paragraph is written to be read as one, so it may be longer and stay whole.
_SHORT_TEXT, _SHORT_PARAGRAPH, _SHORT_LINE = 160, 800, 40


def terms_of(text: str) -> set[str]:
    """The stems of its telling words, and each two of them that stand side by side."""
    terms: set[str] = set()
    for clause in _CLAUSE_END.split(text.casefold()):
        stems = ["" if word in _STOP_WORDS else _stem(word) for word in words_of(clause)]
        terms.update(filter(None, stems), (" ".join(pair) for pair in pairwise(stems) if all(pair)))
    return terms


@dataclass(frozen=True)
class _Sentence:
    text: str
    line: int
    terms: frozenset[str]
    frames: bool
    """A title, a label or an item of a list, without which the others lose their sense."""


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        source, heading = _SOURCE.match(text), _HEADING.search(text)
        self.source = source[1].casefold() if source else ""
        """The name that opens it, as in "Ana: hello": a speaker, a channel or a place."""
        self.heading = heading[0] if heading else ""
        self.terms = terms_of(text[source.end() :] if source else text)
        is_short = len(text) <= (_SHORT_TEXT if "\n" in text else _SHORT_PARAGRAPH)
        self._sentences = () if is_short else tuple(_sentences(text))

    def excerpt(self, wanted: Set[str]) -> tuple[str, Set[str]]:
        """The titles and the sentences with a wanted term, and their terms. A short text stays."""
        kept = [
            sentence
            for sentence in self._sentences
            if sentence.frames or not wanted.isdisjoint(sentence.terms)
        ]
        if not kept:
            return self.text, self.terms
        text = kept[0].text
        for before, sentence in pairwise(kept):
            text += f" {sentence.text}" if sentence.line == before.line else f"\n{sentence.text}"
        return text, self.terms & frozenset().union(*(sentence.terms for sentence in kept))


def _sentences(text: str) -> Iterator[_Sentence]:
    for number, line in enumerate(text.splitlines()):
        frames = len(line) <= _SHORT_LINE and not line.endswith((".", "!", "?"))
        for sentence in _SENTENCE_END.split(line):
            if re.search(r"\w", sentence):
                yield _Sentence(sentence, number, frozenset(terms_of(sentence)), frames)
