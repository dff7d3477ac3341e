"""In a log, follows the names of a query: to what was last said of them, and from there on."""

from collections.abc import Iterator

from twagents.memory.linked.history import History
from twagents.memory.linked.mentions import Lead, Mentions, best_first
from twagents.memory.linked.parts import Parts
from twagents.memory.linked.query import Query

_NAME, _PAIR = 1.5, 2
"""What a term's rarity gains for being a name, and a name of two words."""
_MOST_SUBJECTS, _MOST_HOPS, _LEADS_OF_A_HOP, _MOST_CONTEXT = 3, 4, 4, 12
_HOP, _HOP_GAIN = 0.7, 0.6
"""The share of a mention's score that a hop gets, and what a further word of the query adds."""
_HOP_FOCUS, _ANSWERED = 1.3, 0.7
"""Weak mentions get few hops, and a word of the query that a mention has counts less in a hop."""
_CONTEXT, _NEEDED = 0.4, 0.95
"""That of the steps back to a heading, and of what a mention makes no sense without."""


class Trail:
    def __init__(self, query: Query, history: History, parts: Parts) -> None:
        self._query, self._history, self._parts = query, history, parts
        self._mentions = Mentions(query, history, parts)

    def leads(self) -> list[Lead]:
        subjects = self._subjects()
        leads: list[Lead] = []
        for subject in subjects:
            wanted = {stem: 1.0 for stem in self._query.related if stem not in subject.split()}
            others = set(subjects) - {subject}
            share = (self._weight(subject) / self._weight(subjects[0])) ** 2
            found = [
                lead.times(share) for lead in self._mentions.of(subject, wanted, beside=others)
            ]
            leads += found
            if self._parts.hop:
                leads += self._meanwhile(found, others)
            if found and (subject == subjects[0] or subject in self._history.titles):
                is_hopping = self._parts.hop and subject == subjects[0]
                leads += self._hops(subject, found, wanted) if is_hopping else ()
                latest = found[0] if others else max(found, key=lambda lead: lead.place)
                leads += self._context([found[0], latest]) if self._parts.headings else ()
        return best_first(leads)

    def _subjects(self) -> list[str]:
        """The rarest of the query's names, or else of its terms."""
        query, history = self._query, self._history
        known = {term for term in query.terms - query.date_terms if history.words.count(term)}
        phrases = query.capitalised & history.names.proper
        for phrase in query.phrases:
            phrases.add(phrase if phrase in known else phrase.split()[0])
        ranked = sorted(phrases & known or known, key=lambda term: (-self._weight(term), term))
        more = [
            term
            for term in ranked[1:]
            if term in phrases and (" " in term or term in history.names or term in history.titles)
        ]
        return [*ranked[:1], *more][:_MOST_SUBJECTS]

    def _weight(self, term: str) -> float:
        history = self._history
        gain = _NAME + _PAIR * (" " in term) if term in history.names else 0
        return history.words.rarity(term) + gain

    def _meanwhile(self, found: list[Lead], others: set[str]) -> Iterator[Lead]:
        """For a step with some of the query's names, what was last said of the rest by then."""
        for event in [lead for lead in found if others & lead.terms][:_MOST_HOPS]:
            for name in sorted(others - event.terms):
                places = self._mentions.places([name])
                for back, place in enumerate(places[places < event.place][:-3:-1].tolist()):
                    lead = self._mentions.at(place, name, {})
                    yield lead._replace(score=event.score * _NEEDED / (1 + back))

    def _hops(self, subject: str, found: list[Lead], wanted: dict[str, float]) -> Iterator[Lead]:
        """What was last said of the names that the best mentions link the subject to."""
        mentions, starts = self._mentions, dict[str, Lead]()
        weights = {
            name: self._weight(name) * (1 - mentions.likeness(name, subject) / 2)
            for lead in found
            for name in lead.names - self._query.terms
        }
        # A hop by a common name, such as that of a town, leads everywhere.
        usual = sorted(weights.values())[len(weights) * 2 // 3] if weights else 1
        for lead in found:
            if names := sorted(lead.names & weights.keys()):
                name = max(names, key=weights.__getitem__)
                starts.setdefault(name, lead.times(min(1, weights[name] / usual)))
        for name in sorted(starts, key=lambda name: -starts[name].score)[:_MOST_HOPS]:
            had = mentions.fits(starts[name].terms)
            lacking = {stem: 1 - _ANSWERED * had.get(stem, 0) for stem in wanted}
            for lead in mentions.of(name, lacking, via=subject)[:_LEADS_OF_A_HOP]:
                fits = mentions.fits(lead.terms)
                gain = sum(max(0, fits[stem] - had[stem]) for stem in fits if stem in wanted)
                share = min(0.99, _HOP + _HOP_GAIN * gain)
                yield lead.times(share * starts[name].score ** _HOP_FOCUS)

    def _context(self, found: list[Lead]) -> Iterator[Lead]:
        """The steps from each mention back to its heading."""
        entries = self._history.entries
        for lead in found:
            entry = entries[lead.place]
            has_own_heading = entry.headings and self._query.terms.isdisjoint(entry.title)
            if entry.section is None or has_own_heading:
                continue
            if len(places := range(lead.place - 1, entry.section - 1, -1)) <= _MOST_CONTEXT:
                quotes = tuple((place, entries[place].sentences[0]) for place in places)
                share = _CONTEXT if lead.names and not entry.headings else _NEEDED
                yield Lead(lead.score * share, quotes)
