"""Learns how a history lays out its steps: who or where each is from, and which open a section."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from itertools import zip_longest
from typing import NamedTuple

from twagents.memory.linked.sentences import Sentence, term_of, terms_of
from twagents.memory.words import words_of

# A few words that open a step, after any time or mark: "Ana: ", "<Ana> ", "[9:30] Ana: ".
_LABEL = re.compile(r"[\d\s:./\[\](<*@]*[^\W\d]\w*(?:[ .'-]\w+){0,3}\**(?::\s|[>\]\n\uff1a])")
# Words with the marks around them, and with their key if they are a value, as in "topic: Rent".
_FIELD = re.compile(r"((?:\"?\w+\"?[:=] ?)?[^\w\s]{0,8} ?)(\w+(?:[ ',-]{1,2}\w+)*)( ?[^\w\s]*)")
_MOST_TITLE_WORDS = 12
_STEADY = 0.8
_NO_TERMS = frozenset[str]()


def label_of(text: str) -> str:
    """The name that opens a text, with its marks, or ""."""
    found = _LABEL.match(text)
    return found[0] if found else ""


class Top(NamedTuple):
    """What stands above a step's text."""

    frame: tuple[Sentence, ...]
    """Its fields and its headings."""
    headings: tuple[Sentence, ...]
    title: frozenset[str]
    """The terms of its headings."""


class _Title(NamedTuple):
    sentence: Sentence
    words: str
    shape: str
    """The marks around the words, and whether they begin with a capital."""


class _Runs:
    """Tells what comes in runs: a step that has it nearly always follows one that had it too."""

    def __init__(self, fewest: int) -> None:
        self._fewest = fewest
        self._last: Set[str] = set()
        self._seen, self._repeated = Counter[str](), Counter[str]()

    def add(self, items: Set[str]) -> None:
        self._seen.update(items)
        self._repeated.update(items & self._last)
        self._last = items

    def is_steady(self, item: str) -> bool:
        return self._repeated[item] >= max(self._fewest, _STEADY * (self._seen[item] - 1))


class Layout:
    """It knows no spelling of a source or a heading, and tells them apart by how they recur.

    A source, such as a place or a channel, stays for many steps. A title whose shape every step
    has is a field, such as a command. Any other title above a text is a heading.
    """

    def __init__(self) -> None:
        self._terms, self._shapes = _Runs(fewest=6), _Runs(fewest=1)
        self._last_titles: Set[str] = set()

    def add(self, sentences: Sequence[Sentence], terms: Set[str], *, has_command: bool) -> Top:
        """Takes in the next step. If its command is known, it has no other field."""
        self._terms.add(terms)
        command, sentences = (sentences[:1], sentences[1:]) if has_command else ((), sentences)
        own = [sentence for sentence in sentences if not self._is_only_source(sentence.terms)]
        titles, shapes = [], Counter[str]()
        for title in _titles(own):
            if not self._is_only_source(terms_of(title.words)):
                # A step may have a field and a heading of one shape.
                shapes[title.shape] += 1
                titles.append(title._replace(shape=f"{title.shape}{shapes[title.shape]}"))
        self._shapes.add({title.shape for title in titles})
        last, self._last_titles = self._last_titles, {title.words for title in titles}
        headings = [
            title
            for title in titles
            if title.words not in last and (has_command or not self._shapes.is_steady(title.shape))
        ]
        return Top(
            (*command, *(title.sentence for title in titles)),
            tuple(title.sentence for title in headings),
            terms_of("\n".join(title.words for title in headings)) if headings else _NO_TERMS,
        )

    def is_source(self, term: str) -> bool:
        return self._terms.is_steady(term)

    def _is_only_source(self, terms: Set[str]) -> bool:
        return bool(terms) and all(map(self.is_source, terms))


def _titles(sentences: Sequence[Sentence]) -> Iterator[_Title]:
    """Short lines and fields at the top of a step. What ends a step is its text, and no title."""
    for sentence, after in zip_longest(sentences, sentences[1:]):
        fields, count = list(_FIELD.finditer(sentence.text)), len(words_of(sentence.text))
        if after:
            is_apart = after.line > sentence.line or count == 1
            is_text = sentence.is_closed and not (is_apart and count <= _MOST_TITLE_WORDS)
        else:
            is_text = sentence.is_closed or len(fields) > 1 or len(sentences) > 1
        if is_text:
            inside = fields[:-1] if sentence.is_closed else []
            fields = [
                field
                for field in inside
                if field[1].strip() or all(map(term_of, words_of(field[2])))
            ]
        for before, words, marks in (field.groups() for field in fields):
            if len(words_of(words)) <= _MOST_TITLE_WORDS and not words[0].isdigit():
                yield _Title(sentence, words, f"{before}{words[0].isupper()}{marks}")
        if is_text:
            return
