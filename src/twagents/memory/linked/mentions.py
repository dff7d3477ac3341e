"""In a log, ranks what was said of one name by how likely it is to be the word that still holds."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Set
from functools import cache, reduce
from typing import NamedTuple

import numpy as np

from twagents.memory.linked.history import History
from twagents.memory.linked.parts import Parts
from twagents.memory.linked.query import Query
from twagents.memory.linked.sentences import Quote, Sentence

_LATEST, _HOP_LATEST, _FITTING = 16, 9, 6
"""The mentions that are read: the latest, and the older ones with most of the query's words."""
_BESIDE = 20
"""There, another name of the query counts for more than any of its words."""
_UNRELATED, _SAME = 0.07, 0.6
"""The likeness of two words in meaning."""
_PEER, _USUAL_KIND = 0.5, 0.35
"""The likeness from which two names are of one kind, and that which is assumed of new names."""
_FIT, _HOP_FIT = 0.7, 1.5
"""What a rare word of the query adds to the log of a mention's score."""
_BARE, _DOUBTFUL, _APART, _REPEATED = 0.35, 0.5, 0.3, 0.4
"""What is left of a mention that has no other name, that doubts, that lacks the query's other
names, or that says what a later one says."""
_OLDER, _HOP_OLDER = 0.35, 0.6
"""How much each later statement weighs against it."""
_HALVING_STEPS = 4
_LAST_WORD = 0.6
"""The least that the latest mention gets."""


class Lead(NamedTuple):
    score: float
    quotes: tuple[Quote, ...]
    names: frozenset[str] = frozenset()
    """Those that it links its subject to."""
    terms: frozenset[str] = frozenset()

    @property
    def place(self) -> int:
        return self.quotes[0][0]

    def times(self, factor: float) -> "Lead":
        return Lead(self.score * factor, *self[1:])


def best_first(leads: Iterable[Lead]) -> list[Lead]:
    return sorted(leads, key=lambda lead: -round(lead.score, 6))


class Mentions:
    def __init__(self, query: Query, history: History, parts: Parts) -> None:
        self._query, self._history, self._parts = query, history, parts
        self.likeness = cache(history.names.likeness)
        self._names_in = cache(lambda each: history.names.among(each.terms - query.sources.keys()))
        self._related = {
            stem: {
                other: min(1, (likeness - _UNRELATED) / (_SAME - _UNRELATED))
                * min(1, history.words.rarity(stem) / 3)
                for other, likeness in related.items()
                if likeness > _UNRELATED
            }
            for stem, related in query.related.items()
            if stem not in query.date_terms
        }

    def fits(self, terms: Set[str]) -> dict[str, float]:
        """For each word of the query, how nearly these terms have it."""
        return {
            stem: max(map(related.__getitem__, related.keys() & terms), default=0)
            for stem, related in self._related.items()
        }

    def places(self, names: Iterable[str]) -> np.ndarray:
        """Of the steps with one of the names, from the query's sources and days if any are."""
        places = reduce(np.union1d, map(self._history.words.holders, names))
        elsewhere = self._query.elsewhere(places)
        places = places[elsewhere < elsewhere.min() + 0.3]
        dated = self._query.in_period(places) > 0.8
        return places[dated] if dated.any() else places

    def of(
        self,
        name: str,
        wanted: Mapping[str, float],
        *,
        beside: Set[str] = frozenset(),
        via: str = "",
    ) -> list[Lead]:
        """Best first, from 1 down.

        Args:
            name: The subject.
            wanted: How much each word of the query counts.
            beside: The query's other names.
            via: The subject whose mention led to this one.
        """
        nicknames = self._history.nicknames(name) if self._parts.nicknames else {}
        places = self.places([name, *nicknames])
        latest = _HOP_LATEST if via else _LATEST
        older, words = places[:-latest], self._history.words
        worth = {stem: share * words.rarity(stem) for stem, share in wanted.items()}
        worth |= dict.fromkeys(sorted(beside), _BESIDE)
        fit = sum((own * words.has(term, older) for term, own in worth.items()), 0.0 * older)
        fitting = np.sort(older[np.argsort(fit, kind="stable")[-_FITTING:]])
        leads = [
            self.at(place, name, nicknames, via)
            for place in [*fitting.tolist(), *places[-latest:].tolist()][::-1]
            if self._history.entries[place].step.number not in self._query.in_view
        ]
        if self._parts.sequels and not via:
            leads = list(self._with_sequels(leads, name, {name, *nicknames}))
        weight = _HOP_FIT if via else _FIT

        def likely(lead: Lead) -> Lead:
            fit = sum(wanted.get(stem, 0) * own for stem, own in self.fits(lead.terms).items())
            share = _APART if beside.isdisjoint(lead.terms) else 1
            entry = self._history.entries[lead.place]
            # Two headings are linked more surely, and in fewer words, if few steps part them.
            if entry.section is not None and name in entry.title and beside & lead.terms:
                share /= 1 + (lead.place - entry.section - 1) / _HALVING_STEPS
            return lead.times(math.exp(weight * fit) * share)

        leads = _from_one(list(map(likely, leads)))
        # A query that names its days wants all that happened on them.
        if self._parts.newer and not self._query.period:
            leads = _from_one(list(self._aged(leads, name, beside, via)))
        return best_first(leads)

    def at(self, place: int, name: str, nicknames: Mapping[str, Quote], via: str = "") -> Lead:
        """What one step says of the name."""
        entries, called = self._history.entries, {name, *nicknames}
        entry = entries[place]
        said = [sentence for sentence in entry.sentences if not called.isdisjoint(sentence.terms)]
        terms = entry.title.union(*(sentence.terms for sentence in said))
        if entry.headings and entry.section is not None and (not said or name in entry.title):
            terms |= entries[entry.section].title
        # The others of its own kind are only listed with it.
        names = frozenset(
            other
            for sentence in said
            for other in self._names_in(sentence)
            if called.isdisjoint(other.split())
            and all(self.likeness(other, each) < _PEER for each in (via, name) if each)
        )
        quotes = [(place, sentence) for sentence in said or entry.headings]
        if name not in terms:
            quotes += [nicknames[other] for other in sorted(called & terms)]
        score = 1 if names or (said and entry.headings) else _BARE
        is_doubtful = self._parts.doubt and all(sentence.is_doubtful for sentence in said)
        return Lead(score * (_DOUBTFUL if is_doubtful else 1), tuple(quotes), names, terms)

    def _with_sequels(self, leads: list[Lead], name: str, called: Set[str]) -> Iterator[Lead]:
        """An answer or a correction does not repeat its subject. It has only the other name."""
        usual = Counter(other for lead in leads for other in sorted(lead.names)).most_common(3)
        for lead in leads:
            last = [sentence for place, sentence in lead.quotes if place == lead.place][-1]
            after = self._after(lead.place, last)
            terms, names = (after[-1][1].terms, self._names_in(after[-1][1])) if after else ((), ())
            if len(names) == 1 and lead.names.isdisjoint(names) and called.isdisjoint(terms):
                [other] = names
                kinds = [self.likeness(other, each) for each, _ in usual if each != other]
                if max([_USUAL_KIND, *kinds]) > self.likeness(other, name):
                    yield Lead(1, (*after, *lead.quotes), frozenset(names), lead.terms.union(terms))
            yield lead

    def _after(self, place: int, sentence: Sentence) -> list[Quote]:
        """The sentences that come next in the session, up to the first with a name."""
        entry, *following = self._history.entries[place : place + 2]
        quotes = [(place, each) for each in entry.sentences[entry.sentences.index(sentence) + 1 :]]
        for other in following:
            if other.step.session == entry.step.session and not other.headings:
                quotes += [
                    (place + 1, each)
                    for each in other.sentences
                    if each.is_closed or self._names_in(each)
                ]
        for index, (_, each) in enumerate(quotes[:2]):
            if names := self._names_in(each):
                # A name that the next sentence has too is a subject of its own.
                is_subject = any(
                    names & self._names_in(later) for _, later in quotes[index + 1 : index + 2]
                )
                return [] if is_subject else quotes[: index + 1]
        return []

    def _aged(self, leads: list[Lead], name: str, beside: Set[str], via: str) -> Iterator[Lead]:
        """Takes the latest first. Each likely statement may outdate or repeat the earlier ones."""
        said, older = Counter[Hashable](), _HOP_OLDER if via else _OLDER
        # What has the query's other names too is outdated only by the like.
        later = {True: 0.0, False: 0.0}
        for index, lead in enumerate(leads):
            # "Red pen" and "green pen" are two things, and neither outdates the other.
            names = self._history.names.among(lead.terms)
            varieties = {other for other in names if other.endswith(f" {name}")}
            title = self._history.entries[lead.place].title if via else None
            news: Iterable[Hashable] = varieties or title or lead.names
            is_event = not beside.isdisjoint(lead.terms)
            if is_event or not news:
                news = [lead.terms]
            score = lead.score * _REPEATED ** min(said[each] for each in news)
            least = 0 if index or via else _LAST_WORD
            yield lead._replace(score=max(least, score / (1 + later[is_event] * older)))
            later[is_event] += 0 if varieties else score
            said.update(dict.fromkeys(news, lead.score))


def _from_one(leads: list[Lead]) -> list[Lead]:
    best = max((lead.score for lead in leads), default=1)
    return [lead.times(1 / best) for lead in leads]
