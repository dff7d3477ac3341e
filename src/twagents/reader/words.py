"""Cuts text into words and sentences, and knows the small words of English."""

import re
from collections.abc import Iterator
from functools import lru_cache

Words = tuple[str, ...]

WORD = re.compile(r"[^\W_]+")
ARTICLES = frozenset({"a", "an", "the"})
COPULAS = frozenset({"is", "are", "was", "were", "be", "been", "s"})
PREPOSITIONS = frozenset({"in", "inside", "into", "within", "on", "onto", "at", "to"})
PRONOUNS = frozenset({"it", "they", "them", "this", "that", "which", "he", "she"})
SMALL = ARTICLES | COPULAS | PREPOSITIONS | PRONOUNS
SMALL |= {"and", "or", "of", "one", "you", "i", "has", "from", "by", "with", "for"}

_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')\]]*\s+|\n+")
_TOKEN = re.compile(r"[^\W_]+|[-=]+>|\u2192|[:=|(\u2013\u2014]|\s-\s")


def spaced(text: str) -> str:
    """Its words, in lower case and each between spaces: a quote is then a substring."""
    return f" {' '.join(WORD.findall(text)).casefold()} "


def sentences(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    start = 0
    for end in _SENTENCE_END.finditer(text):
        if WORD.search(text, start, end.start()):
            yield start, end.start()
        start = end.end()
    if WORD.search(text, start):
        yield start, len(text)


def spaced_sentences(text: str) -> set[str]:
    return {spaced(text[start:end]) for start, end in sentences(text)}


def stem(word: str) -> str:
    """Without the s of a plural or a verb, which paraphrases add and drop freely."""
    return word[:-1] if len(word) > 3 and word.endswith("s") and word not in SMALL else word


@lru_cache(maxsize=4096)
def tokens(text: str) -> Words:
    """Stems without articles. An arrow reads "to", and any sign that pairs two terms ":"."""
    found = (
        stem(token) if token.isalnum() else "to" if token[-1] in ">\u2192" else ":"
        for token in _TOKEN.findall(text.casefold())
    )
    return tuple(token for token in found if token not in ARTICLES)


def places(words: Words, term: Words) -> list[range]:
    if not term or term[0] not in words:
        return []
    starts = (at for at in range(len(words)) if words[at : at + len(term)] == term)
    return [range(at, at + len(term)) for at in starts]


def telling(words: Words) -> set[str]:
    return {word for word in words if word not in SMALL and word != ":" and not word.isdigit()}
