"""Reads a query against a history: its sources, its dates, its terms and the words like them."""

import numpy as np

from twagents.memory.linked.dates import day_of, period_in
from twagents.memory.linked.history import History, column
from twagents.memory.linked.names import phrases_of
from twagents.memory.linked.parts import Parts
from twagents.memory.linked.sentences import clauses_of, telling_words, term_of, terms_of
from twagents.protocols import Situation

_LEAST_OF_A_NAME = 0.7
_DAYS_OF_NEWS = 14


class Query:
    def __init__(self, situation: Situation, history: History, parts: Parts) -> None:
        self.text, self._history = situation.query, history
        self.in_view = {step.number for step in situation.window}
        today = day_of(situation.time) or history.days[-1]
        self.period = period_in(self.text, today) if parts.dates else None
        self.date_terms = terms_of(self.period.words if self.period else "")
        words = [word for words in clauses_of(self.text) for word in words]
        self.capitalised = {term_of(word) for word in words if not word.islower()} - {""}
        self.phrases = [phrase for phrase, _, _ in phrases_of(self.text)]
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
        """For each stem, the history's stems that are like it, and how much."""

    def elsewhere(self, places: np.ndarray) -> np.ndarray:
        """How rare the named sources are that each step is not from."""
        words, lacking = self._history.words, np.zeros(len(places))
        for term, indexed in self.sources.items():
            # A word that nearly all steps have is a source only if it is written as a name.
            weight = max(words.rarity(indexed), _LEAST_OF_A_NAME * (term in self.capitalised))
            lacking += weight * ~words.has(indexed, places)
        return lacking

    def in_period(self, places: np.ndarray) -> np.ndarray:
        """1 on the named days, and less in the days after, when people still tell of them."""
        if not self.period:
            return np.zeros(len(places))
        days = column(self._history.days)[places]
        return (days >= self.period.first) * (1 - (days - self.period.last) / _DAYS_OF_NEWS).clip(
            0, 1
        )

    def _sources(self) -> dict[str, str]:
        history, terms = self._history, sorted(terms_of(self.text))
        count = history.words.count
        # "Bath" may be a source, and "the bath towel" is still none.
        things = {word for phrase in self.phrases for word in phrase.split()} - self.capitalised
        steady = {
            term: term
            for term in terms
            if history.layout.is_source(term) and things.isdisjoint(term.split())
        }
        speakers = {
            term: f"@{term}"
            for term in terms
            if term in self.capitalised and 2 * count(f"@{term}") > count(term)
        }
        return speakers | steady
