"""Decides whether a remembered text states a fact, word for word or in a paraphrase."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cached_property, lru_cache

from twagents.trace.evidence import Statement


class Verdict(IntEnum):
    """Ordered, so that `max` means "any" and `min` means "all"."""

    NO = 0
    UNKNOWN = 1
    YES = 2


_SENTENCE_END = re.compile(r"(?<=[.!?])[\"')\]]*\s+|\n+|\\n")
_CLAUSE_END = re.compile(r"[,;]|\b(?:and|but|while|whereas)\b", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_DOUBT = re.compile(r"\?|\b(?:if|whether|maybe|might|perhaps|either)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|no|never|neither|nor|nothing)\b|n['\u2019]t\b", re.IGNORECASE)
_PRONOUNS = frozenset({"it", "they", "this", "that", "he", "she"})
_JOINING = frozenset({"a", "an", "the", "or", "and", "in", "one"})
_SMALL = _JOINING | _PRONOUNS | {"is", "was", "are", "of", "to", "on", "at", "you", "i", "has", "s"}

_Words = tuple[str, ...]


@lru_cache(maxsize=512)
def _words(text: str) -> _Words:
    """Lower case and without a plural's s, which paraphrases add and drop freely."""
    return tuple(
        word[:-1] if len(word) > 4 and word.endswith("s") else word
        for word in _WORD.findall(text.casefold())
    )


def _places(words: _Words, term: str) -> list[range]:
    wanted = _words(term)
    if not wanted or wanted[0] not in words:
        return []
    starts = (at for at in range(len(words)) if words[at : at + len(wanted)] == wanted)
    return [range(at, at + len(wanted)) for at in starts]


def _has(words: _Words, terms: Iterable[str]) -> bool:
    return all(_places(words, term) for term in terms)


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if _WORD.search(sentence)]


def quotes(text: str, fact: Statement) -> bool:
    """Whether the text has the fact word for word, however its lines are wrapped."""
    return _spaced(fact.text) in _spaced(text)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


class Matcher:
    """Knows what one game said, so that its other sentences are never taken for the fact."""

    def __init__(self, said: Iterable[str], choices: Iterable[str]) -> None:
        self._said = said
        commands = [set(_words(choice)) for choice in choices]
        shared = set.intersection(*commands) if commands else set()
        self._choice_names = [command - shared for command in commands]
        self._row_words = _JOINING.union(*commands)

    @cached_property
    def _known(self) -> set[_Words]:
        return {_words(sentence) for text in self._said for sentence in _sentences(text)}

    def match(self, text: str, fact: Statement) -> Verdict:
        if quotes(text, fact):
            return Verdict.YES
        whole = _words(text)
        if not _has(whole, fact.key) and not _has(whole, fact.value):
            return Verdict.NO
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
        sentences = [each for each in sentences if not self._lists_options(each, fact)]
        best = max((self._in_sentence(each, fact, own) for each in sentences), default=Verdict.NO)
        return max(best, self._across_sentences(sentences, fact, own))

    def _in_sentence(self, sentence: str, fact: Statement, own: set[_Words]) -> Verdict:
        words = _words(sentence)
        key, value = _has(words, fact.key), _has(words, fact.value)
        if key and value:
            return self._claim(sentence, fact)
        # Half of the fact, in words that come from it: the other half may be there as a synonym.
        # This trace lacks an earlier episode's other sentences, which have the value too.
        half = key or (value and not fact.earlier)
        if half and not _names_rival(words, fact) and self._lead(words, fact, own) > 0:
            return Verdict.UNKNOWN
        return Verdict.NO

    def _claim(self, sentence: str, fact: Statement) -> Verdict:
        """For a sentence that has all of the fact's terms: does it join them?"""
        if _adds(_DOUBT, sentence, fact):
            return Verdict.UNKNOWN
        for rival in fact.rivals:
            left_behind = rf"\b(?:from|instead of) (?:the )?{re.escape(rival)}\b"
            sentence = re.sub(left_behind, "", sentence, flags=re.IGNORECASE)
        for part in (sentence, *_CLAUSE_END.split(sentence)):
            words = _words(part)
            against = _adds(_DENIAL, part, fact) or _names_rival(words, fact)
            if _has(words, (*fact.key, *fact.value)) and not against:
                return Verdict.YES
        return Verdict.UNKNOWN

    def _across_sentences(self, sentences: list[str], fact: Statement, own: set[_Words]) -> Verdict:
        """Terms that meet only in the whole text may or may not belong together."""
        parts = [_words(each) for each in sentences]
        key = any(_has(words, fact.key) and not _names_rival(words, fact) for words in parts)
        value = any(_has(at, fact.value) and self._lead(at, fact, own) >= 0 for at in parts)
        return Verdict.UNKNOWN if key and value else Verdict.NO

    def _lists_options(self, sentence: str, fact: Statement) -> bool:
        """Whether the sentence offers the choices, as the question does, and prefers none."""
        words = _words(sentence)
        named = sum(name <= set(words) for name in self._choice_names)
        if named > 1 and "?" in sentence:
            return True
        rivals = [place for rival in fact.rivals for place in _places(words, rival)]
        values = [place for term in fact.value for place in _places(words, term)]
        if not rivals or not values:
            return named > 1 and "or" in words
        if len(values) > len(fact.value) * max(len(_places(words, at)) for at in fact.rivals):
            return False
        options = {at for place in (*rivals, *values) for at in place}
        in_row = [at in options or word in self._row_words for at, word in enumerate(words)]

        def among_rivals(value: range) -> bool:
            first, last = value.start, value.stop
            while first > 0 and in_row[first - 1]:
                first -= 1
            while last < len(words) and in_row[last]:
                last += 1
            beside = {words[at.start : at.stop] for at in rivals if first <= at.start < last}
            return len(beside) >= (1 if "or" in words[first:last] else min(2, len(fact.rivals)))

        return all(map(among_rivals, values))

    def _lead(self, words: _Words, fact: Statement, own: set[_Words]) -> int:
        """How many more of the words are in the fact than in any other sentence of the game."""
        telling = set(words) - _SMALL
        shared = len(telling & set(_words(fact.text)))
        others = (len(telling.intersection(other)) for other in self._known - own)
        return shared - max(others, default=0)


def _names_rival(words: _Words, fact: Statement) -> bool:
    # A fact may name a rival itself, as in "moved from the red chest to the blue chest".
    own = _words(fact.text)
    return any(_places(words, rival) and not _places(own, rival) for rival in fact.rivals)


def _adds(pattern: re.Pattern[str], text: str, fact: Statement) -> bool:
    return len(pattern.findall(text)) > len(pattern.findall(fact.text))
