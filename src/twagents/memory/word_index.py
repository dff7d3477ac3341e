"""Word search over texts that keep arriving. Adding one costs the same however many there are."""

import math
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable

import numpy as np

_LENGTH_WEIGHT = 0.2


class WordIndex:
    """BM25 in which a term counts once in a text."""

    def __init__(self) -> None:
        self._holders: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lengths = array("f")

    def add(self, terms: Collection[str]) -> None:
        for term in terms:
            self._holders[term].append(len(self._lengths))
        self._lengths.append(len(terms))

    def scores(self, terms: Iterable[str]) -> np.ndarray:
        """One for each text, in the order in which they came."""
        lengths = np.array(self._lengths)
        scores = np.zeros_like(lengths)
        for term in sorted(it for it in terms if it in self._holders):
            holders = np.array(self._holders[term])
            scores[holders] += math.log((len(lengths) + 1) / (len(holders) + 0.5))
        return scores / (1 + _LENGTH_WEIGHT * (lengths / (lengths.mean() or 1) - 1))
