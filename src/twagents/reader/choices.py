"""Finds which choice a model's reply names."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex

from twagents.reader.text import comparable

_Words = tuple[str, ...]

ARTICLES = frozenset({"a", "an", "the"})
_DENIALS = regex.compile(
    r"not|no|never|neither|nor|cannot|(?:is|was|do|does|did|ca|could)nt|[不没非]"
)
_CLAUSE_ENDS = frozenset(".,;:!?()[]*_-\u2013\u2014\u3001\u3002\u0964\u060c") | {"because", "but"}
_EMPHASIS = re.compile(r"(\*\*|__)(.+?)\1(?![*_])")
_TAGGED = re.compile(r"<\|?\w+\|?>(.+?)<[|/]\w+\|?>")
_ANSWER = re.compile(r"^\W*(?:final )?answer\W{0,3}:(.+)", re.IGNORECASE | re.MULTILINE)
_LABELLED = re.compile(r"\(?(\w{1,2})[.):]\s+(.+)", re.DOTALL)
_UNSPACED = regex.compile(r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\p{M}*")


def named_choice(reply: str, choices: Sequence[str]) -> str | None:
    """The one choice that a reply gives. A hedge or a denial gives none.

    A choice may be named in full, without its articles, or by its label. One word counts only
    where it ends a clause, so that "I have no information" is not the choice "no".
    """
    if reply.strip() in choices:
        return reply.strip()
    # Emphasis sets its text apart, as a clause's end does.
    reply = _TAGGED.sub(r"**\1**", reply)
    plain = _EMPHASIS.sub(r"\2", reply)
    marked = _EMPHASIS.sub(r"\2 ;", reply)
    forms = _forms(choices)
    lines = [line for line in plain.splitlines() if any(map(str.isalnum, line))]
    answers = _ANSWER.findall(plain)[-1:]
    # A model that explains itself gives its choice on the first line or on the last.
    for text in (*answers, plain, *lines[-1:], *lines[:1]):
        words = _words(text)
        if named := forms.get(words) or forms.get(_trimmed(words)):
            return _as_spelt(named, text)
    for text in (*answers, marked, *lines[-1:]):
        mentioned = {_as_spelt(named, text) for named in _mentions(text, forms)}
        if len(mentioned) == 1:
            return mentioned.pop()
        if not mentioned and (choice := _shortened(_trimmed(_words(text)), choices)):
            return choice
    return None


def _words(text: str) -> _Words:
    return tuple(comparable(_UNSPACED.sub(r" \g<0> ", text)).split())


def _trimmed(words: _Words) -> _Words:
    kept = [index for index, word in enumerate(words) if word not in _CLAUSE_ENDS]
    return words[kept[0] : kept[-1] + 1] if kept else ()


def _forms(choices: Sequence[str]) -> dict[_Words, list[str]]:
    """The choices that each form stands for. A short form counts only if it stands for one."""
    full, short = defaultdict(list), defaultdict(set)
    for choice in choices:
        full[_words(choice)].append(choice)
        labelled = _LABELLED.fullmatch(choice)
        for text in labelled.groups() if labelled else [choice]:
            words = _trimmed(_words(text))
            short[words].add(choice)
            short[tuple(word for word in words if word not in ARTICLES)].add(choice)
    unique = {words: list(named) for words, named in short.items() if words and len(named) == 1}
    return unique | full


def _mentions(text: str, forms: dict[_Words, list[str]]) -> Iterator[list[str]]:
    """From left to right, the longest at each place."""
    words = tuple(word for line in text.splitlines() for word in (*_words(line), ";"))
    longest_first = sorted(filter(None, forms), key=len, reverse=True)
    index, is_denied = 0, False
    while index < len(words):
        form = next(
            (form for form in longest_first if words[index : index + len(form)] == form), ()
        )
        following = words[index + len(form) : index + len(form) + 1]
        is_named = len(form) > 1 or (form and following and following[0] in {*_CLAUSE_ENDS, "or"})
        if is_named and not is_denied:
            yield forms[form]
        elif not is_named and words[index] in _CLAUSE_ENDS:
            is_denied = False
        elif not is_named and _DENIALS.fullmatch(words[index]):
            is_denied = True
        index += len(form) if is_named else 1


def _as_spelt(named: list[str], text: str) -> str | None:
    """Of choices that differ only in letter case, quotation marks or Unicode form."""
    if len(named) == 1:
        return named[0]
    said = unicodedata.normalize("NFC", text)
    spellings = {unicodedata.normalize("NFC", choice): choice for choice in named}
    either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    found = re.findall(rf"(?<!\w)(?:{either})(?!\w)", said)
    return spellings[found[-1]] if found else None


def _shortened(words: _Words, choices: Sequence[str]) -> str | None:
    """The one choice of which the whole reply is a part, as "garden" is of "garden shed"."""
    said = [word for word in words if word not in ARTICLES]
    holding = [choice for choice in choices if f" {' '.join(said)} " in comparable(choice)]
    if not said or len(holding) != 1:
        return None
    left_out = set(_words(holding[0])).difference(said)
    return None if any(map(_DENIALS.fullmatch, left_out)) else holding[0]
