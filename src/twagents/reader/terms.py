"""Decides whether a clause joins a statement's terms as the statement does."""

from collections.abc import Iterable
from itertools import pairwise

from twagents.reader.words import COPULAS, PREPOSITIONS, SMALL, Words, places, telling, tokens
from twagents.trace.evidence import Statement

_HOLDING = set(tokens("has have had holds held holding contains contained containing got with"))
_PLACING = set(
    tokens(
        "put placed places hid hides hidden stored stores stowed kept keeps left leaves lies lay"
        " lying sits rests located location found find moved moves dropped drops carried carries"
        " took takes taken picked gave gives given handed hands passed passes go went goes walked"
        " walks leads led made makes works worked ended ends up over all everything things objects"
        " items someone somebody can will still also too back way there here where we saw seen but"
    )
)
LINKS = SMALL | _HOLDING | _PLACING | {":"}
"""Words that can join a thing to its place or its holder, and add nothing of their own."""
_BACKWARDS = _HOLDING | COPULAS | {":", "by", "from", "lie", "sit", "put", "hid", "hide"}
_LEADING = PREPOSITIONS | {":", "with"}
_OPPOSITE = {"north": "south", "south": "north", "east": "west", "west": "east"}


class Terms:
    def __init__(self, statement: Statement, rivals: Iterable[str]) -> None:
        self.text = tokens(statement.text)
        self.key = self._phrases(statement.key)
        self.value = self._phrases(statement.value)
        # A statement may name a rival itself: "moved from the red chest to the blue chest".
        self.rivals = [it for it in map(tokens, rivals) if it and not places(self.text, it)]
        self.words = {word for term in (*self.key, *self.value) for word in term}
        found = [at for term in self.value for at in places(self.text, term)]
        is_place = found and PREPOSITIONS.intersection(self.text[: found[-1].start][-1:])
        self._noun = telling(self.text[found[-1].stop :][:1]) if is_place else set()
        self._allowed = LINKS | set(self.text)
        self._origin = self._origin_in(self.text) if self.is_way else None

    @property
    def is_way(self) -> bool:
        """It gives the direction from one place to another."""
        return len(self.key) == 2 and len(self.value) == 1 and self.value[0][0] in _OPPOSITE

    def has_key(self, words: Words) -> bool:
        return all(places(words, term) for term in self.key)

    def has_value(self, words: Words) -> bool:
        return all(places(words, term) for term in self.value)

    def rivals_in(self, words: Words) -> int:
        return sum(bool(places(words, rival)) for rival in self.rivals)

    def only_places(self, words: Words) -> bool:
        """Whether it names no thing of its own, as in "and then in the oak chest"."""
        named = {word for rival in self.rivals for word in rival}
        return telling(words) <= LINKS | self._noun | named | self.words

    def without_departures(self, words: Words) -> Words:
        """Without "from the tin chest", which says where a thing no longer is."""
        for term in (*self.rivals, *self.value) if not self.is_way else ():
            for lead in (("from",), ("instead", "of"), ("out", "of")):
                for at in places(words, (*lead, *term))[::-1]:
                    gone = term in self.rivals or "to" in words[at.stop :] or lead != ("from",)
                    if gone and not places(self.text, (*lead, *term)):
                        stop = at.stop + bool(self._noun.intersection(words[at.stop :][:1]))
                        words = words[: at.start] + words[stop:]
        return words

    def way_in(self, words: Words) -> bool | None:
        """Whether the words give this way, from either end. None if they give no way."""
        ways = [word for word in words if word in _OPPOSITE]
        if (
            len(ways) != 1
            or not self.has_key(words)
            or not telling(words) <= self._allowed | {*ways}
        ):
            return None
        if (origin := self._origin_in(words)) is None:
            return None
        return (ways[0] if origin == self._origin else _OPPOSITE[ways[0]]) == self.value[0][0]

    def joined_in(self, words: Words) -> bool:
        spans = self._spans(words)
        own = self._spans(self.text)
        if spans is None or own is None:
            return False
        for (first, before), (second, after) in pairwise(spans):
            gap = words[before.stop : after.start]
            if not self._links(gap, first, second, own):
                return False
        # A word of its own beside a term may make it another thing: "the fake ruby".
        start, stop = spans[0][1].start, spans[-1][1].stop
        return telling(words[:start][-1:] + words[stop:][:1]) <= self._allowed and self._ends(words)

    def leads_to_a_place(self, words: Words) -> bool:
        """Whether a value or a rival follows "in", "to", a colon or the like."""
        starts = (at.start for term in (*self.value, *self.rivals) for at in places(words, term))
        return any(_LEADING.intersection(words[:start][-1:]) for start in starts)

    def _ends(self, words: Words) -> bool:
        """Whether "oak" is followed by its "chest", by "one" or by nothing."""
        ends = (words[at.stop :][:1] for at in places(words, self.value[-1]))
        return not self._noun or any({*after} <= self._noun | {"one", ":"} for after in ends)

    def _links(
        self, gap: Words, first: Words, second: Words, own: list[tuple[Words, range]]
    ) -> bool:
        one, other = dict(own)[first], dict(own)[second]
        own_gap = self.text[one.stop : other.start]
        forwards = one.start < other.start
        if forwards and gap == own_gap:
            return True
        gap = tuple(word for word in gap if not word.endswith("ly") or word in self._allowed)
        if not telling(gap) <= self._allowed or LINKS.isdisjoint(gap) or {"or", "for"} & {*gap}:
            return False
        if gap[-1] not in PREPOSITIONS | _BACKWARDS | _PLACING | {*own_gap[-1:]}:
            return False
        if forwards:
            return {"from", "by", "of"}.intersection(gap) <= {*own_gap} or len(own) > 2
        # "Boris gives it to Anna" has the terms of "Anna gives it to Boris".
        return gap[-1] in _BACKWARDS or (len(own) > 2 and gap[-1] in PREPOSITIONS)

    def _spans(self, words: Words) -> list[tuple[Words, range]] | None:
        found = [(term, places(words, term)) for term in (*self.key, *self.value)]
        if not all(at for _, at in found):
            return None
        return sorted(((term, at[0]) for term, at in found), key=lambda each: each[1].start)

    def _origin_in(self, words: Words) -> Words | None:
        """Which of the two places a way starts from."""
        one, other = sorted(self.key, key=lambda term: [at.start for at in places(words, term)])
        leads = [words[: at.start][-1:] for term in (one, other) for at in places(words, term)[:1]]
        if len(leads) < 2:
            return None
        if leads[1] in (("from",), ("of",)):
            return other if leads[0] != leads[1] else None
        return (
            one
            if leads[0] != ("to",) and (leads[0] in (("from",), ("of",)) or leads[1] == ("to",))
            else None
        )

    def _phrases(self, terms: Iterable[str]) -> list[Words]:
        """Terms that stand side by side are one name: a red cup and a blue jug are no red jug."""
        phrases: list[Words] = []
        for term in filter(None, map(tokens, terms)):
            if phrases and places(self.text, phrases[-1] + term):
                phrases[-1] += term
            else:
                phrases.append(term)
        return phrases
