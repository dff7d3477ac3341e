"""The form in which quotations are compared.

It ignores letter case, white space, quotation marks and Unicode form. Every other character counts.
"""

import re
import unicodedata
from bisect import bisect_left
from functools import lru_cache
from itertools import accumulate

import regex

_QUOTATION_MARKS = regex.compile(r"[\p{Quotation_Mark}`]")
_IDEOGRAPH = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
# A sign belongs to the word that it touches, so that "C" is not found in "C++", nor "5" in "-5".
_IN_WORD = rf"[[\p{{L}}\p{{N}}\p{{M}}\p{{Sc}}\p{{So}}\p{{Sk}}\p{{Cf}}+\-\u2212#%&@]--{_IDEOGRAPH}]"
_TOKEN = regex.compile(rf"(?:{_IN_WORD}+|(?<=\d)[.,:](?=\d))+|\S", regex.VERSION1)
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])\s|(?<=\u3002)")
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|[nrt"'\\/])""")


def comparable(text: str) -> str:
    """Its tokens, each between spaces. A quotation is then a substring of its source."""
    return f" {' '.join(_TOKEN.findall(_folded(text)))} "


def sentences(text: str) -> list[str]:
    """Its sentences and lines, each made `comparable`."""
    found = map(_comparable_sentence, _SENTENCE_END.split(_folded(text)))
    return [sentence for sentence in found if sentence.strip()]


def unescaped(text: str) -> str:
    """Without the escapes of a JSON string."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        return chr(int(code[1:], 16)) if code[1:] else "\n" if code in "nrt" else code

    # JSON writes a character such as an emoji as two surrogates.
    halves = _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


class Tokens:
    """A recalled text. `text` is its comparable form, and each offset into that is a space."""

    def __init__(self, recalled: str) -> None:
        self.tokens: list[str] = []
        self._words: list[int] = []
        self._lines: list[int] = []
        for line_number, line in enumerate(_folded(recalled).splitlines()):
            for word in line.split():
                first = len(self.tokens)
                for token in _word_tokens(word):
                    # Chinese and Japanese have no spaces, and about two characters to a word.
                    is_ideograph = len(token) == 1 and token >= "\u3040" and token.isalpha()
                    first = len(self.tokens) // 2 * 2 if is_ideograph else first
                    self.tokens.append(token)
                    self._words.append(first)
                    self._lines.append(line_number)
        self.text = f" {' '.join(self.tokens)} "
        self.offsets = [0, *accumulate(len(token) + 1 for token in self.tokens)]

    def index(self, offset: int) -> int:
        """Of the token that follows the offset."""
        return bisect_left(self.offsets, offset)

    def count_words(self, start: int, end: int) -> int:
        """Of the tokens from `start` to `end`. As written, so a date or a score is one word."""
        indexes = range(start, end)
        return len({self._words[n] for n in indexes if any(map(str.isalnum, self.tokens[n]))})

    def joins_a_word(self, index: int, direction: int) -> bool:
        """Whether a word stands beside this token on its line, with at most a comma between."""
        other = index + direction
        if self.tokens[other : other + 1] == [","]:
            other += direction
        is_beside = 0 <= other < len(self.tokens) and self._lines[other] == self._lines[index]
        return is_beside and self.tokens[other][0].isalpha()


def _folded(text: str) -> str:
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return _QUOTATION_MARKS.sub("", folded)


@lru_cache(maxsize=65536)
def _comparable_sentence(folded: str) -> str:
    return f" {' '.join(_TOKEN.findall(folded))} "


@lru_cache(maxsize=65536)
def _word_tokens(word: str) -> list[str]:
    return _TOKEN.findall(word)
