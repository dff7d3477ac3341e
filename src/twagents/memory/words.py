"""Finds the words of a text, also in scripts that put no spaces between them."""

import re
from itertools import pairwise

import regex

# Korean has spaces, but joins its particles to the word.
_UNSPACED = (
    r"[[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
    r"&&\p{L}]"
)
_LETTER = rf"[[\p{{L}}\p{{N}}_]--{_UNSPACED}]"
_MARK = r"[\p{M}--[\ufe0e\ufe0f\u20e3]]"  # Without those that make an emoji.
_CHARACTER = regex.compile(rf"{_UNSPACED}\p{{M}}*", regex.V1)
_WORD = regex.compile(rf"{_CHARACTER.pattern}|{_LETTER}[{_LETTER}{_MARK}]*", regex.V1)


def words_of(text: str) -> list[str]:
    """In a script without spaces, each character with its marks counts as a word."""
    return re.findall(r"\w+", text) if text.isascii() else _WORD.findall(text)


def is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(_CHARACTER.match(word))


def search_words(text: str) -> list[str]:
    """Words of two letters or more. Without spaces: each character, and each two side by side."""
    words = words_of(text.lower())
    if text.isascii():
        return [word for word in words if len(word) > 1]
    pairs = ["".join(pair) for pair in pairwise(words) if all(map(is_unspaced, pair))]
    return [word for word in words if len(word) > 1 or is_unspaced(word)] + pairs
