"""A memory that needs no language model: it searches steps, and follows the links between them."""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from langchain_core.embeddings import Embeddings

from twagents.memory.passages import Passage, terms_of
from twagents.memory.saved import read_items, read_vectors, write_items
from twagents.memory.words import is_unspaced
from twagents.models.embedder import Embedder, embed_in_parts
from twagents.protocols import Recalled, Situation, Step, items_that_fit

_FEWEST_HITS, _MOST_HOPS = 60, 20
_LENGTH_WEIGHT = 0.2


@dataclass(frozen=True)
class Weights:
    """What each part counts for. docs/linked.md says what each adds; 0 or False turns it off."""

    meaning: float = 0.45
    """The weight of the embedding's cosine. The word search has the rest."""
    neighbours: float = 1.0
    other_speaker: float = 0.4
    other_place: float = 0.8
    """What a step loses if the query names a source, and not the step's own."""
    headings: bool = True
    older: float = 0.3
    """What a step can lose to later ones that match the same terms."""
    hop: float = 0.8
    context: int = 12
    """The most steps that lead from a heading to the best hit."""
    excerpts: bool = True


class _Entry(NamedTuple):
    step: Step
    passage: Passage
    terms: Set[str]
    """The step's own terms, and those of the heading that it follows."""
    section: int | None
    """The place of the last heading before it, with no other source since."""


class _Hit(NamedTuple):
    score: float
    terms: Set[str]
    """The terms by which the step was found. They decide which of its sentences are kept."""


class LinkedMemory:
    """Steps found by words and meaning, with their neighbours, context and a second hop.

    Args:
        embedder: Any LangChain `Embeddings`. By default, the embedded all-MiniLM-L6-v2.

    Example:
        >>> memory = LinkedMemory()
        >>> memory.remember(Step(0, None, "The brass key lies under the mat."))
        >>> memory.remember(Step(1, "go north", "Rain falls on the lane."))
        >>> memory.recall(Situation(goal="Find the key.", observation=""))[0].text
        'The brass key lies under the mat.'
    """

    _weights = Weights()

    def __init__(self, embedder: Embeddings | None = None) -> None:
        self._embedder = embedder or Embedder()
        self._entries: list[_Entry] = []
        self._words = WordIndex()
        self._passages: dict[str, tuple[int, Passage]] = {}
        """Each distinct text, with its row of `_starts`."""
        self._vectors = array("f")
        self._starts = array("i", [0])
        """Each text's first vector, and the count of all. A long text has one for each part."""
        self._source_numbers: dict[str, int] = {}
        # For each entry:
        self._rows, self._sources, self._is_chat = array("i"), array("i"), array("b")
        self._last: tuple[tuple[str, int], list[Recalled]] | None = None

    def remember(self, step: Step) -> None:
        self._add(step)

    def recall(self, situation: Situation) -> list[Recalled]:
        if not self._entries:
            return []
        # A question comes once for each budget.
        key = situation.query, max(_FEWEST_HITS, items_that_fit(situation.memory_tokens or 0) // 4)
        if not self._last or self._last[0] != key:
            self._last = key, list(self._search(*key))
        return list(self._last[1])

    def contents(self) -> list[Recalled]:
        return [Recalled(entry.passage.text, (entry.step.number,)) for entry in self._entries]

    def save(self, folder: Path) -> None:
        vectors, saved = self._matrix().tolist(), set()
        rows = []
        for entry, row in zip(self._entries, self._rows, strict=True):
            own = vectors[self._starts[row] : self._starts[row + 1]]
            rows.append([astuple(entry.step), None if row in saved else own])
            saved.add(row)
        write_items(folder, "linked", rows)

    def load(self, folder: Path) -> None:
        for fields, vectors in read_items(folder, "linked"):
            self._add(Step(*fields), read_vectors(vectors))

    def _add(self, step: Step, saved: list[list[float]] | None = None) -> None:
        if not (text := step.as_text()).strip():
            return
        if text not in self._passages:
            vectors = np.array(saved or embed_in_parts(self._embedder, text), "f4")
            for vector in vectors:
                unit = vector if saved else vector / (np.linalg.norm(vector) or 1)
                self._vectors.frombytes(unit.tobytes())
            self._starts.append(self._starts[-1] + len(vectors))
            self._passages[text] = len(self._passages), Passage(text)
        row, passage = self._passages[text]
        section = None
        if self._entries and (before := self._entries[-1]).passage.source == passage.source:
            section = len(self._entries) - 1 if before.passage.heading else before.section
        terms = passage.terms
        if section is not None and passage.heading and self._weights.headings:
            terms = terms | terms_of(self._entries[section].passage.heading)
        self._entries.append(_Entry(step, passage, terms, section))
        self._words.add(terms)
        self._rows.append(row)
        numbers = self._source_numbers
        self._sources.append(numbers.setdefault(passage.source, len(numbers)))
        self._is_chat.append(section is None and not passage.heading)
        self._last = None

    def _search(self, query: str, count: int) -> Iterator[Recalled]:
        query, named = self._without_sources(query)
        terms = terms_of(query)
        hits = self._newest_first(_best(self._scores(query, terms, named), count), terms)
        first = next(iter(hits))
        if not self._is_chat[first]:
            for index, hop in self._hops(first, hits[first]):
                if index not in hits or hits[index].score < hop.score:
                    hits[index] = hop
        rest = sorted(hits, key=lambda index: (-hits[index].score, -index))
        found = self._excerpt(first, terms)[1]
        leading = dict.fromkeys(self._context(first), terms | found)
        for index in dict.fromkeys([first, *leading, *rest]):
            text, _ = self._excerpt(index, leading.get(index) or hits[index].terms)
            yield Recalled(text, (self._entries[index].step.number,))

    def _without_sources(self, query: str) -> tuple[str, list[int]]:
        """A source's name stands in all its steps, so it narrows the search and ranks nothing."""
        named, folded = [], query.casefold()
        for name, number in self._source_numbers.items():
            if name and name in folded:
                edge = "" if is_unspaced(name) else r"\b"
                query, count = re.subn(rf"(?i){edge}{re.escape(name)}{edge}", ",", query)
                named += [number] * bool(count)
        return query, named

    def _scores(self, query: str, terms: Set[str], named: list[int]) -> np.ndarray:
        weights, is_chat = self._weights, np.array(self._is_chat, bool)
        asked = np.array(self._embedder.embed_query(query.replace(",", "")), "f4")
        of_best_parts = np.maximum.reduceat(self._matrix() @ asked, self._starts[:-1])
        cosines = of_best_parts[np.array(self._rows)]
        own = weights.meaning * _of_best((cosines - cosines.mean()).clip(0))
        own += (1 - weights.meaning) * _of_best(self._words.scores(terms))
        # In a conversation, an answer follows the turn that has the question's words.
        near = np.convolve(own, [0.2, 0.25, 0, 0.5, 0.2])[2:-2]
        scores = own + weights.neighbours * near * is_chat
        if named:
            loss = np.where(is_chat, weights.other_speaker, weights.other_place)
            scores *= 1 - loss * ~np.isin(self._sources, named)
        return _of_best(scores)

    def _newest_first(self, scores: dict[int, float], terms: Set[str]) -> dict[int, _Hit]:
        """Best first. Of steps that match the query alike, a later one may outdate an earlier."""
        later: Counter[tuple[str, frozenset[str]]] = Counter()
        hits = {}
        for index in sorted(scores, reverse=True):
            entry = self._entries[index]
            alike = entry.passage.source, frozenset(terms & entry.terms)
            loss = 0 if self._is_chat[index] else self._weights.older * (1 - 1 / (1 + later[alike]))
            hits[index] = _Hit(scores[index] * (1 - loss), terms)
            later[alike] += 1
        return dict(sorted(hits.items(), key=lambda pair: -pair[1].score))

    def _hops(self, start: int, hit: _Hit) -> Iterator[tuple[int, _Hit]]:
        """Steps of its source that have its new terms, or the query's terms that it lacks."""
        new = self._excerpt(start, hit.terms)[1] - hit.terms
        lacking = hit.terms - self._entries[start].terms
        scores = self._words.scores(new) + 2 * self._words.scores(lacking)
        scores *= np.array(self._sources) == self._sources[start]
        scores *= 1 + 3 / (1 + abs(np.arange(len(scores), dtype="f4") - start) / 20)
        scores[start] = 0
        for index, score in _best(_of_best(scores), _MOST_HOPS).items():
            if weighted := hit.score * self._weights.hop * score:
                yield index, _Hit(weighted, hit.terms | new)

    def _context(self, index: int) -> range:
        """The entries between this one and its heading, if the heading is near."""
        section = self._entries[index].section
        if section is None or index - section > self._weights.context:
            return range(0)
        return range(index - 1, section - 1, -1)

    def _excerpt(self, index: int, terms: Set[str]) -> tuple[str, Set[str]]:
        passage = self._entries[index].passage
        return passage.excerpt(terms) if self._weights.excerpts else (passage.text, passage.terms)

    def _matrix(self) -> np.ndarray:
        return np.frombuffer(self._vectors, "f4").reshape(
            self._starts[-1], -1 if self._passages else 0
        )


def _of_best(scores: np.ndarray) -> np.ndarray:
    return scores / max(float(scores.max()), 1e-9)


def _best(scores: np.ndarray, count: int) -> dict[int, float]:
    """The best scores by index; the later wins a tie. Rounding makes all processors agree."""
    keys = np.round(scores.astype("f8") * 1e5) * len(scores) + np.arange(len(scores))
    places = np.argpartition(-keys, min(count, len(scores) - 1))[:count]
    return {int(index): round(float(scores[index]), 5) for index in places}


class WordIndex:
    """BM25 in which a term counts once in a text. Adding a text takes constant time."""

    def __init__(self) -> None:
        self._holders: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._lengths = array("f")

    def add(self, terms: Collection[str]) -> None:
        for term in terms:
            self._holders[term].append(len(self._lengths))
        self._lengths.append(len(terms))

    def scores(self, terms: Iterable[str]) -> np.ndarray:
        """A score for each text, in the order in which the texts were added."""
        lengths = np.array(self._lengths)
        scores = np.zeros_like(lengths)
        for term in sorted(term for term in terms if term in self._holders):
            holders = np.array(self._holders[term])
            scores[holders] += math.log((len(lengths) + 1) / (len(holders) + 0.5))
        return scores / (1 + _LENGTH_WEIGHT * (lengths / (lengths.mean() or 1) - 1))
