"""Ranks whole steps by their words and meaning, and in a conversation by the turns around them."""

import re

import numpy as np

from twagents.memory.linked.dates import asks_when, tells_when
from twagents.memory.linked.history import History, column
from twagents.memory.linked.parts import Parts
from twagents.memory.linked.query import Query

# What each adds to the log of the odds that a step is the one that is wanted.
_WORDS, _PAIRS, _MEANING, _TOPIC = 6, 1.1, 3.6, 1.2
_SOURCE, _USER, _PERIOD, _WHEN, _LENGTH = 3.5, 3, 4.7, 2, 2
_LIKENESS = 20
"""That of meaning, where it alone chooses the steps that are scored."""
_NEAR = {-6: 0.35, -4: 0.5, -3: 0.5, -2: 0.65, -1: 0.8, 0: 1, 1: 0.5, 2: 0.5, 4: 0.35}
"""How much a word counts for a turn, by where it was said: a reply omits the question's words."""
_REACH = 6
_UNRELATED = 0.13
"""The likeness of two words that have nothing to do with each other."""
_NICKNAME = 0.5
_ASKS_FOR_A_REPLY = re.compile(r"(?i)\b(?:did you|you (?:said|told|gave|wrote|\w+ed)|assistant)\b")
_SHORT, _LONG_TURN, _LONGEST = 300, 400, 3000
"""Bytes. Length counts little below the first, and no more above the last."""


class Search:
    """Scores only the steps that the indexes suggest, so its time does not follow the history."""

    def __init__(self, query: Query, history: History, parts: Parts, count: int) -> None:
        self._query, self._history, self._parts, self._count = query, history, parts, count
        self._size = len(history.entries)
        # What a user told is known from nowhere else. A model can give its answer again.
        self._prefers_user = parts.sources and not _ASKS_FOR_A_REPLY.search(query.text)

    def is_in_log(self) -> bool:
        """Whether the steps that have the query's words are a log, and no conversation."""
        worth = self._worth(dict.fromkeys(self._query.terms, 1.0), add=True)
        best = self._best(worth, 5)
        return self._history.is_log_around(best if len(best) else [self._size - 1])

    def ranked(self, *, in_log: bool) -> list[int]:
        """The places of the best steps."""
        query, parts = self._query, self._parts
        near = _NEAR if parts.neighbours and not in_log else {0: 1}
        words = [self._word(stem, in_log) for stem in query.related]
        pairs = self._worth({term: 1 for term in query.terms if " " in term}, add=True)
        vector = self._history.embed_query(query.topic or query.text)
        places = self._candidates(sum(words, pairs), vector, reach=2 if len(near) > 1 else 0)
        around = places[:, None] + list(near)
        lengths = column(self._history.lengths)
        # A long turn has words enough of its own, and lends few.
        lent = (_LONG_TURN / lengths.take(around, mode="clip")).clip(0, 1)
        shares = np.where(around == places[:, None], 1, lent * list(near.values()))
        found = sum(((word[around] * shares).max(1) for word in words), 0.0 * places)
        most = found.max() or 1
        meaning = _of_best(self._history.likeness(vector, places).clip(0)) * parts.meaning
        scores = _WORDS * found / most + _PAIRS * pairs[places] / most + _MEANING * meaning
        if len(near) > 1:
            scores += _TOPIC * self._topic(scores, places)
        if parts.dates and asks_when(query.text):
            steps = (self._history.entries[place].step for place in places)
            scores += _WHEN * np.array([tells_when(step.observation) for step in steps])
        if parts.shorter:
            scores -= _LENGTH * np.log(_SHORT + lengths[places].clip(0, _LONGEST))
        return _highest(scores + self._narrowing(places), places, self._count).tolist()

    def _word(self, stem: str, in_log: bool) -> np.ndarray:
        """What each step earns for this word of the query, or for the one that is most like it."""
        history, related = self._history, {} if in_log else self._query.related[stem]
        shares = {
            other: (likeness - _UNRELATED) / (1 - _UNRELATED) for other, likeness in related.items()
        }
        if self._parts.nicknames:
            shares |= dict.fromkeys(history.nicknames(stem), _NICKNAME)
        return self._worth(shares | {stem: 1}, most=history.words.rarity(stem))

    def _worth(
        self, shares: dict[str, float], most: float = np.inf, *, add: bool = False
    ) -> np.ndarray:
        """By place. The zeros at its end also stand for the places before the first."""
        words, worth = self._history.words, np.zeros(self._size + _REACH, "f4")
        for term, share in sorted(shares.items()):
            if share > 0:
                places = words.holders(term, few=share < 1)
                own = share * min(most, words.rarity(term))
                worth[places] = worth[places] + own if add else worth[places].clip(own)
        return worth

    def _candidates(self, worth: np.ndarray, vector: np.ndarray, reach: int) -> np.ndarray:
        history, period = self._history, self._query.period
        alike = history.nearest(vector, 4 * self._count)
        meaning = _LIKENESS * history.likeness(vector, alike) + self._narrowing(alike)
        found = [self._best(worth, self._count), _highest(meaning, alike, self._count)]
        if period:
            days = column(history.days)
            dated = np.flatnonzero((days >= period.first) & (days <= period.last))
            found.append(dated[-self._count :])
        places = np.concatenate(found)[:, None] + np.arange(-reach, reach + 1)
        return np.unique(places.clip(0, self._size - 1))

    def _best(self, worth: np.ndarray, count: int) -> np.ndarray:
        places = np.flatnonzero(worth)
        scores = _WORDS * _of_best(worth[places]) + self._narrowing(places)
        return _highest(scores, places, count)

    def _narrowing(self, places: np.ndarray) -> np.ndarray:
        query = self._query
        from_user = column(self._history.from_user)[places] * self._prefers_user
        elsewhere = query.elsewhere(places).clip(0, 1.5)
        return _PERIOD * query.in_period(places) + _USER * from_user - _SOURCE * elsewhere

    def _topic(self, scores: np.ndarray, places: np.ndarray) -> np.ndarray:
        """How much the talk around each turn is about the query."""
        strong = np.zeros(self._size + _REACH)
        strong[places] = scores**2
        return _of_best(strong[places[:, None] + np.arange(1 - _REACH, _REACH)].sum(1))


def _of_best(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max(initial=0) or 1)


def _highest(scores: np.ndarray, places: np.ndarray, count: int) -> np.ndarray:
    """Best first, and of equals the later. Rounding makes all processors agree."""
    keys = -(np.round(scores * 1e3).astype(int) << 32) - places
    best = np.argpartition(keys, count)[:count] if count < len(keys) else np.arange(len(keys))
    return places[best[np.argsort(keys[best])]]
