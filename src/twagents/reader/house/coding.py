"""Replaces each name in a text by a code, so that patterns can speak of kinds of name.

"On the shelf you see a red apple." becomes "on the H3 you see a T12 .". The letters are X for a
house, R for a room, H for furniture, T for a thing, K for a key and D for a direction.
"""

import re

from twagents.gametext import names

_BY_LETTER = {
    "X": names.HOUSES,
    "R": names.ROOMS,
    "H": (*names.SUPPORTERS, *names.CONTAINERS, *names.COOKERS),
    "T": names.THINGS,
    "K": names.KEYS,
    "D": tuple(names.OPPOSITE),
}
NAMES = {
    f"{letter}{number}": name
    for letter, each in _BY_LETTER.items()
    for number, name in enumerate(each)
}
_CODES = {name.lower(): code for code, name in NAMES.items()}
_ALIASES = {"refrigerator": "fridge", "couch": "sofa", "parlour": "parlor"}
_CODES |= {alias: _CODES[name] for alias, name in _ALIASES.items()}

_HOUSE_ALONE = re.compile(
    rf"\b({'|'.join(name.split()[0] for name in names.HOUSES)})\b(?![ _](?i:house))"
)
_TOKEN = re.compile(r"-=|=-|->|\n|[^\W_]+(?:'t)?|[>,:;.!?=()]")
_COLOR = "|".join(names.COLORS)
_COLORS = rf"(?:{_COLOR})(?:(?:,| and|, and) (?:{_COLOR}))+"
_KINDS = {form: kind for kind, plural in names.KINDS.items() for form in (plural, kind)}
_KIND = "|".join(_KINDS)
_SHARED_NOUN = re.compile(rf"\b(?:{_COLORS} ({_KIND})|({_KIND})(?::| are| were| \() ?{_COLORS})\b")


def encode(text: str) -> str:
    """In lower case but for the codes, with one space between tokens. Line breaks are tokens."""
    text = _HOUSE_ALONE.sub(r"\1 House", text).lower()
    text = text.replace("\u2019", "'").replace("\u2192", "->").replace("\\n", "\n")
    words = _TOKEN.findall(_SHARED_NOUN.sub(_spell_out, text))
    coded, at = [], 0
    while at < len(words):
        length = next((n for n in (3, 2, 1) if " ".join(words[at : at + n]) in _CODES), 0)
        coded.append(_CODES[" ".join(words[at : at + length])] if length else words[at])
        at += length or 1
    return " ".join(coded)


def named(coded: str, letters: str = "RHTKD") -> list[str]:
    """The names with these letters, each once, in order."""
    return list(dict.fromkeys(NAMES[code] for code in re.findall(rf"[{letters}]\d+", coded)))


def plain_words(text: str) -> str:
    """What a text and its coded form have in common, by which a quote is known."""
    decoded = " ".join(NAMES.get(word, word) for word in text.split())
    return " ".join(re.findall(r"[^\W_]+", decoded.lower()))


def _spell_out(match: re.Match[str]) -> str:
    """Makes "red and green apples" into "red apple, green apple"."""
    kind = _KINDS[match[1] or match[2]]
    listed = ", ".join(f"{color} {kind}" for color in re.findall(_COLOR, match[0]))
    return listed if match[1] else f": {listed}"
