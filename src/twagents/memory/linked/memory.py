"""A memory that needs no language model: it searches steps, and follows the links between them."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from langchain_core.embeddings import Embeddings

from twagents.memory.linked.excerpts import excerpt
from twagents.memory.linked.history import History
from twagents.memory.linked.mentions import Lead, best_first
from twagents.memory.linked.parts import Parts
from twagents.memory.linked.query import Query
from twagents.memory.linked.search import Search
from twagents.memory.linked.sentences import Quote, Sentence
from twagents.memory.linked.trail import Trail
from twagents.memory.saved import read_items, read_vectors, write_items
from twagents.models.embedder import Embedder
from twagents.protocols import Recalled, Situation, Step, items_that_fit

_FEWEST_HITS = 90
_BYTES_A_TOKEN, _LONGEST_WITHOUT_A_BUDGET = 4, 200
_SEARCH_BESIDE_A_TRAIL = 0.4


class LinkedMemory:
    """Steps found by words and meaning, and by following names, corrections and dates.

    Args:
        embedder: Any LangChain `Embeddings`. By default, the embedded all-MiniLM-L6-v2.

    Example:
        >>> memory = LinkedMemory()
        >>> memory.remember(Step(0, None, "Ana: My passport is at the office."))
        >>> memory.remember(Step(1, None, "Ben: It is raining."))
        >>> memory.recall(Situation(goal="Find the passport.", observation=""))[0].text
        'Ana: My passport is at the office.'
    """

    _parts = Parts()

    def __init__(self, embedder: Embeddings | None = None) -> None:
        self._history = History(embedder or Embedder())

    def remember(self, step: Step) -> None:
        self._add(step)
        self._history.embed_new_words()

    def recall(self, situation: Situation) -> list[Recalled]:
        return list(self._search(situation)) if self._history.entries else []

    def contents(self) -> list[Recalled]:
        steps = (entry.step for entry in self._history.entries)
        return [Recalled(step.as_text(), (step.number,)) for step in steps]

    def save(self, folder: Path) -> None:
        history, rows, saved = self._history, [], set()
        for entry in history.entries:
            text = entry.step.as_text()
            vectors = None if text in saved else history.texts.vectors(text).tolist()
            rows.append([astuple(entry.step), vectors])
            saved.add(text)
        write_items(folder, "linked", rows)
        words = [[stem, history.stems.vectors(stem)[0].tolist()] for stem in history.stems]
        write_items(folder, "linked-words", words)

    def load(self, folder: Path) -> None:
        for fields, vectors in read_items(folder, "linked"):
            self._add(Step(*fields), read_vectors(vectors))
        if Path(folder, "linked-words.json").exists():
            self._history.add_words(dict(read_items(folder, "linked-words")))

    def _add(self, step: Step, vectors: list[list[float]] | None = None) -> None:
        if step.as_text().strip():
            self._history.add(step, vectors)

    def _search(self, situation: Situation) -> Iterator[Recalled]:
        history, parts = self._history, self._parts
        tokens = situation.memory_tokens or _LONGEST_WITHOUT_A_BUDGET
        count = max(_FEWEST_HITS, items_that_fit(tokens) // 4)
        history.embed_new_words()
        query = Query(situation, history, parts)
        search = Search(query, history, parts, count)
        in_log = search.is_in_log()
        trail = Trail(query, history, parts).leads() if in_log and parts.trail else []
        hits = [
            Lead(_SEARCH_BESIDE_A_TRAIL / (1 + rank / 3), _matching(history, place, query))
            for rank, place in enumerate(search.ranked(in_log=in_log))
        ]
        # The search only adds steps. Of one that the trail found, it would add chance matches.
        wanted = _sentences_by_place(best_first(trail + hits)) | _sentences_by_place(trail)
        for place, own in list(wanted.items())[:count]:
            entry = history.entries[place]
            # What someone wrote is read as a whole, if the budget can hold it.
            is_whole = not (in_log and parts.excerpts) or entry.step.role
            if is_whole and history.lengths[place] <= tokens * _BYTES_A_TOKEN:
                text = entry.step.as_text()
            else:
                text = excerpt(entry, own, query.sources.keys())
            yield Recalled(text, (entry.step.number,))


def _matching(history: History, place: int, query: Query) -> tuple[Quote, ...]:
    """The step's sentences that match the query at least half as well as its best."""
    sentences, rarity = history.entries[place].sentences, history.words.rarity
    scores = [math.fsum(map(rarity, query.terms & sentence.terms)) for sentence in sentences]
    least = max(scores) / 2
    return tuple((place, each) for each, own in zip(sentences, scores, strict=True) if own >= least)


def _sentences_by_place(leads: list[Lead]) -> dict[int, set[Sentence]]:
    """In the order of the leads. A far weaker lead does not lengthen the excerpt of a step."""
    sentences: dict[int, set[Sentence]] = defaultdict(set)
    best: dict[int, float] = {}
    for lead in leads:
        for place, sentence in lead.quotes:
            if lead.score >= best.setdefault(place, lead.score) / 3:
                sentences[place].add(sentence)
    return sentences
