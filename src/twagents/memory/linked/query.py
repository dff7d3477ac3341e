"""Reads a query against a history: its sources, its dates, its terms and the words like them."""

import numpy as np

from twagents.memory.linked.dates import day_of, period_in
from twagents.memory.linked.history import History, column
from twagents.memory.linked.parts import Parts
from twagents.memory.linked.sentences import clauses_of, telling_words, term_of, terms_of
from twagents.protocols import Situation


class Query:
    def __init__(self, situation: Situation, history: History, parts: Parts) -> None:
        self.text, self._history = situation.query, history
        self.in_view = {step.number for step in situation.window}
        today = day_of(situation.time) or history.days[-1]
        self.period = period_in(self.text, today) if parts.dates else None
        words = [word for words in clauses_of(self.text) for word in words]
        self.capitalised = {term_of(word) for word in words if not word.islower()} - {""}
        self.sources = self._sources() if parts.sources else {}
        """Each term that names a source, with the term of the index that its steps have."""
        # A source's name stands in all its steps, so it narrows the search and ranks nothing.
        self.terms = frozenset(
            term for term in terms_of(self.text) if self.sources.keys().isdisjoint(term.split())
        )
        self.topic = " ".join(
            word for word in self.text.split() if self.sources.keys().isdisjoint(terms_of(word))
        )
        self.related = {
            stem: history.related(stem, word) if parts.related_words else {stem: 1.0}
            for stem, word in sorted(telling_words(self.text).items())
            if stem in self.terms
        }
        """For each stem, the history's stems that are like it, with their cosines."""

    def elsewhere(self, places: np.ndarray) -> np.ndarray:
        """How rare the named sources are that each step is not from."""
        words = self._history.words
        lacking = (words.rarity(term) * ~words.has(term, places) for term in self.sources.values())
        return sum(lacking, np.zeros(len(places)))

    def in_period(self, places: np.ndarray) -> np.ndarray:
        """1 on the named days, and less in the days after, when people still tell of them."""
        if not self.period:
            return np.zeros(len(places))
        days = column(self._history.days)[places]
        return (days >= self.period.first) * (1 - (days - self.period.last) / 14).clip(0, 1)

    def _sources(self) -> dict[str, str]:
        history, terms = self._history, sorted(terms_of(self.text))
        count = history.words.count
        steady = {term: term for term in terms if history.layout.is_source(term)}
        # "Ash" may be a source, and "the ash tray" is still none.
        names = history.names.among(set(terms) - steady.keys())
        inside = {word for name in names for word in name.split()} - self.capitalised
        speakers = {
            term: f"@{term}"
            for term in terms
            if term in self.capitalised and 2 * count(f"@{term}") > count(term)
        }
        return {term: own for term, own in (speakers | steady).items() if term not in inside}
