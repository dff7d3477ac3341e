"""The parts of `linked` that can be turned off, to measure what each earns."""

from typing import NamedTuple


class Parts(NamedTuple):
    """docs/linked.md describes them."""

    meaning: bool = True
    related_words: bool = True
    neighbours: bool = True
    sources: bool = True
    dates: bool = True
    shorter: bool = True
    nicknames: bool = True
    trail: bool = True
    newer: bool = True
    doubt: bool = True
    sequels: bool = True
    hop: bool = True
    headings: bool = True
    excerpts: bool = True
