"""Grades a reply in free text, as far as that takes no reading of prose."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime

from twagents.reader.choices import ARTICLES, named_choice
from twagents.reader.text import comparable
from twagents.trace.evidence import NOT_SEEN, Question

ABSTENTION = "I don't know."
"""What a model is told to reply where its memory does not tell."""
_PUNCTUATION = frozenset(".,;:!?*_\u3001\u3002")
_BARE_DECIMAL = re.compile(r"(?<![\w.])\.(?=\d)")
_MARK_AFTER_A_DIGIT = re.compile(r"(?<=\d)['\u2019](?=\d)")
"""As in a height of 5'11. Other quotation marks don't count."""
_DENIED = re.compile(
    r"(?:\b(?:not|no|never)|n['\u2019]t)\b.*?(?=[,;:!?]|\.(?!\d)| but |$)", re.I | re.M
)
_DATE_FORMS = ("%Y-%m-%d", "%d %B %Y", "%B %d %Y", "%d %b %Y", "%b %d %Y")
_MOST_WORDS_OF_A_DATE = 3
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def matches(reply: str, question: Question) -> bool | None:
    """Whether a reply to an open question is correct. None where only a judge can tell.

    Args:
        reply: The whole of what the model said.
        question: One without choices.

    Example:
        >>> question = Question(id="1", text="When?", ability="", after=0, answer="8 May 2024")
        >>> [matches(reply, question) for reply in ("2024-05-08", "I don't know.", "In May")]
        [True, False, None]
    """
    said, with_article = _words(reply), _words(reply, article=True)
    for answer in question.accepted:
        # In "A minor", the article is a name.
        wanted = _words(answer, article=answer.startswith("A "))
        if wanted in (said, with_article):
            return True
    if said in _ABSTENTIONS:
        return question.unanswerable
    return None if said else False


def named_answer(reply: str, question: Question) -> str | None:
    """The one choice or name that a reply gives. One that names several gives none.

    Args:
        reply: The whole of what the model said.
        question: With neither choices nor names, no reply gives any.

    Example:
        >>> names = [["attic"], ["cellar"]]
        >>> question = Question(id="1", text="Where?", ability="", after=0, names=names)
        >>> replies = ("It is in the attic now.", "Attic or cellar", "Sorry, I don't know.")
        >>> [named_answer(reply, question) for reply in replies]
        ['attic', None, 'not seen']
    """
    if not question.names:
        return named_choice(reply, question.choices) if question.choices else None
    said = f" {' '.join(_words(reply))} "
    # What follows a denial, up to the end of its clause, is not given as an answer.
    affirmed = f" {' '.join(_words(_DENIED.sub(' ', reply)))} "
    named = {own[0] for own in question.names if any(f" {name} " in affirmed for name in own)}
    if _ISO_DATE.fullmatch(question.names[0][0]):
        named.update(_ISO_DATE.findall(affirmed))
    declines = any(f" {' '.join(words)} " in said for words in (*_ABSTENTIONS, NOT_SEEN.split()))
    named.update([NOT_SEEN] if declines else [])
    return named.pop() if len(named) == 1 else None


def abstains(reply: str) -> bool:
    """Whether the reply says that it does not know, and nothing else."""
    return _words(reply) in _ABSTENTIONS


def token_f1(reply: str, question: Question) -> float | None:
    """The overlap of words with the nearest accepted answer. None if the question has none."""
    if question.unanswerable or not question.accepted:
        return None
    said = _words(reply, dates=False)
    if matches(reply, question):
        return 1.0
    return max(_f1(said, _words(answer, dates=False)) for answer in question.accepted)


def _f1(said: tuple[str, ...], wanted: tuple[str, ...]) -> float:
    shared = (Counter(said) & Counter(wanted)).total()
    return 2 * shared / (len(said) + len(wanted)) if shared else 0.0


def _words(text: str, *, dates: bool = True, article: bool = False) -> tuple[str, ...]:
    """Without punctuation and a leading article. A text that is one full date has one spelling."""
    text = _MARK_AFTER_A_DIGIT.sub(" ^ ", _BARE_DECIMAL.sub("0.", text))
    tokens = comparable(text).split()
    words = [token for token in tokens if token not in _PUNCTUATION] or tokens
    if len(words) > 1 and words[0] in ARTICLES and not article:
        words = words[1:]
    day = _date_of(words) if dates else None
    return (day.isoformat(),) if day else tuple(words)


def as_date(text: str) -> date | None:
    """If the text is one full date, and nothing else."""
    return _date_of(_words(text, dates=False))


def _date_of(words: Sequence[str]) -> date | None:
    if len(words) <= _MOST_WORDS_OF_A_DATE and any(map(str.isdigit, text := " ".join(words))):
        for form in _DATE_FORMS:
            with suppress(ValueError):
                return datetime.strptime(text, form).date()
    return None


_ABSTENTIONS = frozenset(
    _words(text)
    for text in (ABSTENTION, "I do not know.", "I don't remember.", "I do not remember.")
)
