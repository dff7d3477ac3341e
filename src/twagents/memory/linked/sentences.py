"""Takes a text apart into sentences, and a sentence into the terms by which it is found."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from bm25s.stopwords import STOPWORDS_EN_PLUS
from py_rust_stemmers import SnowballStemmer

from twagents.memory.words import words_of

STOP_WORDS = frozenset(STOPWORDS_EN_PLUS)
_SENTENCE_END = re.compile(r"(?<=[.!?]) +|(?<=[\u3002\uff01\uff1f])")
_CLAUSE_END = re.compile(r"[\n.,;:!?=|/\u3001\u3002\uff0c\uff01\uff1f]")
_DOUBT = re.compile(
    r"(?i)\?|n['\u2019]t\b|\b(?:no|not|never|false|if|whether|might|may|could|would|should"
    r"|maybe|perhaps|used to)\b"
)
stem = lru_cache(100_000)(SnowballStemmer("english").stem_word)


def clauses_of(text: str) -> Iterator[list[str]]:
    """The words of each clause, as they are written."""
    return map(words_of, _CLAUSE_END.split(text.replace("_", " ")))


def term_of(word: str) -> str:
    """Its stem, or "" for a word that tells nothing."""
    return "" if (folded := word.casefold()) in STOP_WORDS else stem(folded)


def terms_of(text: str) -> frozenset[str]:
    """The stems of its telling words, and each two of them that stand side by side."""
    terms: set[str] = set()
    for words in clauses_of(text):
        stems = list(map(term_of, words))
        pairs = (sys.intern(" ".join(pair)) for pair in pairwise(stems) if all(pair))
        terms.update(filter(None, stems), pairs)
    return frozenset(terms)


@dataclass(frozen=True, slots=True, eq=False)
class Sentence:
    text: str
    line: int
    terms: frozenset[str]
    is_doubtful: bool
    """It asks, denies or supposes, and so may state nothing."""

    @property
    def is_closed(self) -> bool:
        """Whether it ends as a sentence does. A title or an item of a list does not."""
        return self.text.rstrip("\"')]}*\u201d ").endswith(tuple(".!?\u3002\uff01\uff1f"))


Quote = tuple[int, Sentence]
"""The place of a step in its history, and a sentence of it."""


def sentences_of(text: str) -> tuple[Sentence, ...]:
    return tuple(
        _sentence(sentence, number)
        for number, line in enumerate(text.splitlines())
        for sentence in _SENTENCE_END.split(line)
        if sentence.strip()
    )


@lru_cache(10_000)
def _sentence(text: str, line: int) -> Sentence:
    return Sentence(text, line, terms_of(text), bool(_DOUBT.search(text)))


def telling_words(text: str) -> dict[str, str]:
    """Each stem, with a word of the text that has it."""
    words = (word for words in clauses_of(text.casefold()) for word in words)
    return {term: word for word in words if (term := term_of(word))}
