"""An index of words and one of vectors. Adding to either takes constant time."""

import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

import numpy as np

_MOST_HOLDERS, _FEW_HOLDERS = 4000, 300
"""A search reads only the latest steps that have a term. One that more have tells little."""
_SPARE_ROWS = 100


class WordIndex:
    """For each term, the places of the texts that have it."""

    def __init__(self) -> None:
        self._holders: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._size = 0

    def add(self, terms: Iterable[str]) -> None:
        for term in terms:
            self._holders[term].append(self._size)
        self._size += 1

    def count(self, term: str) -> int:
        return len(self._holders.get(term, ()))

    def rarity(self, term: str) -> float:
        return math.log((self._size + 1) / (self.count(term) + 0.5))

    def holders(self, term: str, *, few: bool = False) -> np.ndarray:
        """The latest, in rising order."""
        most = _FEW_HOLDERS if few else _MOST_HOLDERS
        return np.array(self._holders.get(term, ())[-most:], int)

    def has_since(self, term: str, place: int) -> bool:
        return term in self._holders and self._holders[term][-1] >= place

    def has(self, term: str, places: np.ndarray) -> np.ndarray:
        """Whether each of these texts has the term."""
        if term not in self._holders:
            return np.zeros(len(places), bool)
        holders = np.frombuffer(self._holders[term], "i")
        return holders.take(holders.searchsorted(places.astype("i")), mode="clip") == places


class VectorIndex:
    """Unit vectors by key. A long text has several, and counts by its best."""

    def __init__(self) -> None:
        self._rows: dict[str, range] = {}
        self._keys: list[str] = []
        self._numbers, self._sum = array("f"), np.zeros(1)
        self._signs: list[array[int]] = []

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def add(self, key: str, vectors: Sequence[Sequence[float]]) -> None:
        self._rows[key] = range(len(self._keys), len(self._keys) + len(vectors))
        for vector in np.array(vectors, "f4"):
            # Dividing again would change the last digits of one that was saved.
            length = np.linalg.norm(vector)
            unit = vector / length if length and abs(length - 1) > 1e-5 else vector
            self._keys.append(key)
            self._numbers.frombytes(unit.tobytes())
            self._sum = self._sum + unit
            signs = _signs(unit).tolist()
            self._signs = self._signs or [array("Q") for _ in signs]
            for column, bits in zip(self._signs, signs, strict=True):
                column.append(bits)

    def vectors(self, key: str) -> np.ndarray:
        return self._matrix()[self._rows[key]]

    def nearest(self, vector: np.ndarray, count: int) -> dict[str, float]:
        """With their likeness. The signs, 32 times less to read, choose which are compared."""
        differences = np.zeros(len(self._keys), "u2")
        for column, bits in zip(self._signs, _signs(vector), strict=True):
            differences += np.bitwise_count(np.frombuffer(column, "u8") ^ bits)
        most = np.bincount(differences).cumsum().searchsorted(count + _SPARE_ROWS)
        rows = np.flatnonzero(differences <= most)[-2 * (count + _SPARE_ROWS) :]
        likeness = self._likeness(vector, rows).round(4)
        best = np.argsort(likeness, kind="stable")[-count:]
        keys = map(self._keys.__getitem__, rows[best].tolist())
        return dict(zip(keys, likeness[best].tolist(), strict=True))

    def likeness(self, vector: np.ndarray, keys: Sequence[str]) -> np.ndarray:
        ranges = [self._rows[key] for key in keys]
        starts = list(accumulate(map(len, ranges[:-1]), initial=0))
        return np.maximum.reduceat(self._likeness(vector, np.array([*chain(*ranges)])), starts)

    def _likeness(self, vector: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The cosine, stretched so that its mean is 0: embedders differ much in that mean."""
        unit = vector / (np.linalg.norm(vector) or 1)
        usual = float(self._sum @ unit) / len(self._keys)
        return (self._matrix()[rows] @ unit - usual) / max(1 - usual, 1e-3)

    def _matrix(self) -> np.ndarray:
        return np.frombuffer(self._numbers, "f4").reshape(len(self._keys), -1)


def _signs(vector: np.ndarray) -> np.ndarray:
    bits = np.packbits(vector > 0).tobytes()
    return np.frombuffer(bits + bytes(-len(bits) % 8), "u8")
