"""Learns which words of a history are names, which of them are of a kind, and their nicknames."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Set

from twagents.memory.linked.sentences import Quote, term_of

_PHRASE = re.compile(
    r'(?:\b(\w+)(?: |"?[:=] ?\[?(?=")))?'
    r'(?:\b(?:an?|the|my|our|your|his|her|their) |(?<!\w)"(?=[\w -]{1,40}"(?!:)))'
    r"(?=(\w+)(?:[ -](\w+))?(?: (\w+))?)"
)
_CAPITALISED = re.compile(r"""([a-z] |[\"'=\u2018\u201c])?\b([^\W\d_a-z][^\W\d_]+)\b(?!\"?:)""")
_FEWEST_USES, _MOST_NEIGHBOURS = 3, 24
_MOST_TERMS_OF_A_NAMING, _MOST_NICKNAMES = 40, 6


def phrases_of(text: str) -> Iterator[tuple[str, str, str]]:
    """The term after each article or in each short quotation, and the words around it."""
    for found in _PHRASE.finditer(text.replace("_", " ").casefold()):
        before, first, second, third = found.groups("")
        if (term := term_of(first)) and (other := term_of(second)):
            yield f"{term} {other}", before, third
        elif term:
            yield term, before, second


class Names:
    """A name stands after an article or in quotation marks, and among varying words.

    That tells "the boiler" from "the other day", which is always used alike.
    """

    def __init__(self) -> None:
        self._said: set[str] = set()
        self._names: set[str] = set()
        self._counts = Counter[str]()
        self._uses: dict[str, set[tuple[str, str]]] = defaultdict(set)
        """The first few pairs of words between which it stood."""
        self._before: dict[str, Counter[str]] = defaultdict(Counter)
        """How often it followed each word."""
        self._first: dict[str, Quote] = {}
        """Of each capitalised word."""
        self._introduced: dict[str, list[str]] = defaultdict(list)
        """For each term, the capitalised words that were new in a sentence with it."""
        self.proper: set[str] = set()
        """The words that have a capital inside a sentence."""

    def add(self, quote: Quote) -> None:
        if (sentence := quote[1]).text in self._said:
            return
        self._said.add(sentence.text)
        for name, before, after in phrases_of(sentence.text):
            self._add_use(name, before, after)
        is_short = len(sentence.terms) <= _MOST_TERMS_OF_A_NAMING
        for is_inside, word in _CAPITALISED.findall(sentence.text):
            if word.istitle() and (term := term_of(word)):
                if is_inside:
                    self.proper.add(term)
                if term not in self._first:
                    self._first[term] = quote
                    for other in sentence.terms - {term} if is_short else ():
                        self._introduced[other].append(term)

    def __contains__(self, term: str) -> bool:
        return term in self._names

    def among(self, terms: Set[str]) -> frozenset[str]:
        """Without the words of a longer name."""
        names = frozenset(terms & self._names)
        return names.difference(*(name.split() for name in names if " " in name))

    def nicknames(self, name: str) -> dict[str, Quote]:
        """The proper names that were first used beside it. Of such a name, what it was given to."""
        given = self._introduced.get(name, [])[-_MOST_NICKNAMES:]
        found = {term: self._first[term] for term in given if term in self.proper}
        if name in self.proper:
            naming = self._first[name]
            if len(named := self.among(naming[1].terms) - {name}) == 1:
                found |= dict.fromkeys(named, naming)
        return {term: quote for term, quote in found.items() if term not in name.split()}

    def likeness(self, one: str, other: str) -> float:
        """From 0 to 1. Names of one kind share a word, or follow the same words."""
        if not set(one.split()).isdisjoint(other.split()):
            return 1
        if one not in self._before or other not in self._before:
            return 0
        first, second = self._before[one], self._before[other]
        shared = math.fsum(
            [math.sqrt(first[word] * second[word]) for word in first.keys() & second]
        )
        return shared and shared / math.sqrt(sum(first.values()) * sum(second.values()))

    def _add_use(self, name: str, before: str, after: str) -> None:
        self._counts[name] += 1
        count, uses, neighbours = self._counts[name], self._uses[name], self._before[name]
        if len(uses) < _FEWEST_USES:
            uses.add((before, after))
        if before not in ("", "and") and len(neighbours) < _MOST_NEIGHBOURS:
            neighbours[before] += 1
        # In "the rusty gate" and "the gate creaks", the name is "gate".
        is_whole = all(self._counts[word] <= count for word in name.split())
        if is_whole and len(uses) >= min(count, _FEWEST_USES):
            self._names.add(name)
        else:
            self._names.discard(name)
