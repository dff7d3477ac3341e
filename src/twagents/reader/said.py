"""All that a history said, so that its own text is never taken for a memory's rewriting.

Each index is made when it is first needed: a memory that returns whole steps needs none.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

from twagents.reader.words import (
    COPULAS,
    PREPOSITIONS,
    Words,
    spaced,
    spaced_sentences,
    telling,
    tokens,
)


class Said:
    def __init__(self, steps: Iterable[str], first: int, besides: Iterable[str]) -> None:
        self.steps = dict(enumerate(steps, first))
        """The text of each step, by its number."""
        self.texts = {*self.steps.values(), *besides}

    @cached_property
    def sentences(self) -> dict[str, int]:
        """Each distinct sentence, `spaced`, with a number of its own."""
        return {sentence: number for number, sentence in enumerate(sorted(self.times_said))}

    @cached_property
    def times_said(self) -> Counter[str]:
        """For each sentence, the number of different texts that have it."""
        return Counter(sentence for text in self.texts for sentence in spaced_sentences(text))

    def begins_a_sentence(self, words: str) -> bool:
        """The last word may be cut short."""
        start = words.rstrip()
        at = bisect_left(self._sorted, start)
        return at < len(self._sorted) and self._sorted[at].startswith(start)

    def whole_steps(self, words: str) -> Iterator[tuple[int, int]]:
        """Where a `spaced` text quotes a whole step, taking the longest at each place."""
        at = 0
        while (after := words.find(" ", at + 1)) > 0:
            for length in self._lengths.get(words[at + 1 : after], ()):
                end = at + length - 1
                if words[end : end + 1] == " " and words[at : end + 1] in self._spaced:
                    yield at, end
                    after = end
                    break
            at = after

    def has_words(self, words: Words) -> bool:
        return self._vocabulary.issuperset(_plain(words))

    def has_pairs(self, words: Words) -> list[bool]:
        """For each two neighbouring words, whether they are ever neighbours in the history."""
        return [hash(pair) in self._pairs for pair in _pairs(words)]

    def scrambles(self, words: Words) -> bool:
        """Whether these are just the words of one step or sentence, in another order."""
        orders = self._orders.get(hash(frozenset(words) - {":"}))
        return orders is not None and hash(_plain(words)) not in orders

    def most_shared(self, words: set[str], without: Iterable[str]) -> int:
        """The most of the words that any one sentence has, leaving out those `without`."""
        others = (1 << len(self.sentences)) - 1
        for sentence in without:
            if sentence in self.sentences:
                others &= ~(1 << self.sentences[sentence])
        having = [others]  # At `n`, a bit for each sentence that has at least `n` of the words.
        for word in words:
            bits = self._sentences_with.get(word, 0)
            pairs = zip(having, [*having[1:], 0], strict=True)
            having = [others, *filter(None, (more | (fewer & bits) for fewer, more in pairs))]
        return len(having) - 1

    @cached_property
    def _sorted(self) -> list[str]:
        return list(self.sentences)

    @cached_property
    def _spaced(self) -> set[str]:
        return {spaced(text) for text in self.texts}

    @cached_property
    def _lengths(self) -> dict[str, list[int]]:
        """By first word, the lengths of the steps that open with it, longest first."""
        lengths = defaultdict(set)
        for text in self._spaced:
            lengths[text[1 : text.index(" ", 1)]].add(len(text))
        return {word: sorted(found, reverse=True) for word, found in lengths.items()}

    @cached_property
    def _tokens(self) -> list[Words]:
        return [tokens(sentence) for sentence in self.sentences]

    @cached_property
    def _vocabulary(self) -> set[str]:
        return {word for words in self._tokens for word in words}

    @cached_property
    def _pairs(self) -> set[int]:
        return {hash(pair) for words in self._tokens for pair in _pairs(words)}

    @cached_property
    def _orders(self) -> dict[int, set[int]]:
        orders = defaultdict(set)
        for words in (*self._tokens, *map(tokens, self._spaced)):
            orders[hash(frozenset(words))].add(hash(words))
        return orders

    @cached_property
    def _sentences_with(self) -> dict[str, int]:
        bits: dict[str, int] = defaultdict(int)
        for number, words in enumerate(self._tokens):
            for word in telling(words):
                bits[word] |= 1 << number
        return bits


def _plain(words: Words) -> Words:
    return tuple(word for word in words if word != ":")


def _pairs(words: Words) -> Iterator[tuple[str, str]]:
    """Alike for "the ruby is in" and "ruby into". Two words with a colon between are no pair."""
    kept = ("in" if word in PREPOSITIONS else word for word in words if word not in COPULAS)
    return (pair for pair in pairwise(kept) if ":" not in pair)
