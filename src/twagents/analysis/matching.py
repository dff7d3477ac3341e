"""Decides whether a remembered text states a fact, word for word or in a paraphrase."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property

from twagents.trace.evidence import Fact


class Match(IntEnum):
    """Ordered, so that `max` means "any" and `min` means "all"."""

    NO = 0
    MAYBE = 1
    YES = 2


_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')\]]*\s+|\n+|\\n")
_CLAUSE_END = re.compile(r"[,;]|\b(?:and|but|while|whereas)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|nor|if|whether|which of|maybe|might|perhaps|either)\b|n['’]t\b|\?",  # noqa: RUF001
    re.IGNORECASE,
)
_PRONOUNS = frozenset({"it", "they", "this", "that", "he", "she"})
_JOINING = frozenset({"a", "an", "the", "or", "and", "in", "to", "one"})
_SMALL = _JOINING | _PRONOUNS | {"is", "was", "are", "of", "on", "at", "you", "i", "has", "s"}

_Words = tuple[str, ...]


def _words(text: str) -> _Words:
    """Lower case and without a plural's s, which paraphrases add and drop freely."""
    return tuple(
        word[:-1] if len(word) > 4 and word.endswith("s") else word
        for word in _WORD.findall(text.casefold())
    )


def _places(words: _Words, term: str) -> list[range]:
    wanted = _words(term)
    starts = (at for at in range(len(words)) if wanted and words[at : at + len(wanted)] == wanted)
    return [range(at, at + len(wanted)) for at in starts]


def _has(words: _Words, terms: Iterable[str]) -> bool:
    return all(_places(words, term) for term in terms)


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if _WORD.search(sentence)]


def quotes(text: str, fact: Fact) -> bool:
    """Whether the text has the fact word for word, however its lines are wrapped."""
    return _spaced(fact.text) in _spaced(text)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


class Matcher:
    """Knows what one game said, so that its other sentences are never taken for the fact."""

    def __init__(self, said: Iterable[str], choices: Iterable[str]) -> None:
        self._said = said
        self._choice_words = {word for choice in choices for word in _words(choice)}

    @cached_property
    def _known(self) -> set[_Words]:
        return {_words(sentence) for text in self._said for sentence in _sentences(text)}

    def match(self, text: str, fact: Fact) -> Match:
        if quotes(text, fact):
            return Match.YES
        whole = _words(text)
        if not _has(whole, fact.key) and not _has(whole, fact.value):
            return Match.NO
        own = {_words(sentence) for sentence in _sentences(fact.text)}
        sentences: list[str] = []
        for sentence in _sentences(text):
            words = _words(sentence)
            if words in self._known and words not in own:
                continue
            if sentences and words[0] in _PRONOUNS and not _has(_words(sentences[-1]), fact.value):
                sentences[-1] += f" {sentence}"
            else:
                sentences.append(sentence)
        best = max((self._in_sentence(each, fact, own) for each in sentences), default=Match.NO)
        return max(best, self._across_sentences(sentences, fact))

    def _in_sentence(self, sentence: str, fact: Fact, own: set[_Words]) -> Match:
        words = _words(sentence)
        if self._lists_options(words, fact):
            return Match.NO
        key, value = _has(words, fact.key), _has(words, fact.value)
        if key and value:
            return self._claim(sentence, fact)
        # Half of the fact, in words that come from it: the other half may be there as a synonym.
        if (key or value) and not _names_rival(words, fact) and self._comes_from(words, fact, own):
            return Match.MAYBE
        return Match.NO

    def _claim(self, sentence: str, fact: Fact) -> Match:
        """For a sentence that has all of the fact's terms: does it join them?"""
        doubted = len(_DOUBT.findall(sentence)) > len(_DOUBT.findall(fact.text))
        if not doubted and not _names_rival(_words(sentence), fact):
            return Match.YES
        for clause in _CLAUSE_END.split(sentence):
            words = _words(clause)
            if _has(words, fact.key) and not _DOUBT.search(clause):
                value, rival = _has(words, fact.value), _names_rival(words, fact)
                if value and not rival:
                    return Match.YES
        return Match.MAYBE

    def _across_sentences(self, sentences: list[str], fact: Fact) -> Match:
        """Terms that meet only in the whole text may or may not belong together."""
        parts = [words for words in map(_words, sentences) if not self._lists_options(words, fact)]
        key = any(_has(words, fact.key) and not _names_rival(words, fact) for words in parts)
        return Match.MAYBE if key and any(_has(words, fact.value) for words in parts) else Match.NO

    def _lists_options(self, words: _Words, fact: Fact) -> bool:
        """Whether the value stands in a row with its rivals, as it does in the question."""
        rivals = [place for rival in fact.rivals for place in _places(words, rival)]
        taken = {at for place in rivals for at in place}
        values = [place for term in fact.value for place in _places(words, term)]
        taken |= {at for place in values for at in place}
        in_row = _JOINING | self._choice_words
        for value in values:
            first, last = value.start, value.stop
            while first > 0 and (first - 1 in taken or words[first - 1] in in_row):
                first -= 1
            while last < len(words) and (last in taken or words[last] in in_row):
                last += 1
            beside = {words[at.start : at.stop] for at in rivals if first <= at.start < last}
            enough = 1 if "or" in words[first:last] or len(fact.rivals) == 1 else 2
            if len(beside) >= enough:
                return True
        return False

    def _comes_from(self, words: _Words, fact: Fact, own: set[_Words]) -> bool:
        """Whether the words are nearer to the fact than to anything else that the game said."""
        telling = set(words) - _SMALL
        shared = len(telling & set(_words(fact.text)))
        return all(len(telling.intersection(other)) < shared for other in self._known - own)


def _names_rival(words: _Words, fact: Fact) -> bool:
    # A fact may name a rival itself, as in "moved from the red chest to the blue chest".
    own = _words(fact.text)
    return any(_places(words, rival) and not _places(own, rival) for rival in fact.rivals)
