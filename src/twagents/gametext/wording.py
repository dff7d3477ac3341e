"""TextWorld's wording: what one text says by itself. All names are in lower case."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

OPPOSITE = {"north": "south", "east": "west", "south": "north", "west": "east"}
APPLIANCES = {"fry": "stove", "roast": "oven", "grill": "bbq"}
CUTS = ("slice", "dice", "chop")

_WAY = "|".join(OPPOSITE)
_NAME = r"[\w'-]+(?: [\w'-]+){0,4}?"
_COOKED, _CUT = "fried|roasted|grilled|burned", "sliced|diced|chopped"
_LABEL = re.compile(r"\[step (\d[\d, .]*)\] ?")
_PART = re.compile(r"^(?=\[step \d|> )", re.MULTILINE)
_RUN_ON = re.compile(r"^(> .+?) (?=-= |You |That)")
"""A command and its answer, from a memory that drops line breaks."""
_HEADING = re.compile(r"-= (.+?) =-")
_GOING = re.compile(rf"(?:(?:go|walk|run) (?:to )?(?:the )?)?({_WAY}|[nesw])")
_EXIT = re.compile(rf"(?:exit to the|going|leading) ({_WAY})\b")
_CLOSED_DOOR = re.compile(rf"there is a closed ({_NAME}) leading ({_WAY})\b")
_LOCKED = re.compile(rf"you have to unlock the ({_NAME}) with the ({_NAME}) first")
_BLOCKED = re.compile(r"you can't go that way|you have to (?:open|unlock) the")
_REFUSED = re.compile(
    r"you (?:can't|cannot|have to|need to|already|should cook|still miss|haven't|aren't|lack)"
    r"|you're carrying too many|can only|something still needs|\w+ (?:\w+ )?requires a"
    r"|(?:that|it|they)(?:'s|'re| is| are|) (?:already|fixed|plainly|hardly|locked|unlocked|seems?"
    r"|isn't|doesn't|can't|would)|the [^.\n]+ (?:is|are|has) (?:already|closed|fixed)"
)
_OPENED = re.compile(rf"you open the ({_NAME}), revealing")
_HANDLING = re.compile(rf"you (take|pick up|drop|put) the ({_NAME})(?: (?:from|on|into) |\.)")
_STAYING = re.compile(
    rf"(?:\A|\n|\. )you (?:take the|pick up|drop|put the|open|close|unlock|are carrying|"
    rf"(?:{_COOKED}|{'|'.join(CUTS)}) the)\b"
)
_WANTED = re.compile(rf"find the ({_NAME}) and take it")
_FATAL = re.compile(rf"if you take the ({_NAME}), you lose")
DIRECTION = re.compile(
    rf"(?:^ *|(?<=\. ))({'|'.join([*CUTS, *APPLIANCES])}) the ({_NAME})(\.|$)", re.MULTILINE
)


@dataclass(frozen=True)
class Said:
    """One step, or a part of one."""

    text: str
    """Without its command."""
    label: tuple[int, ...]
    """The steps that a label inside the recalled text names."""
    command: str | None
    room: str | None
    went: str | None
    """The direction that its command names."""
    stayed: bool
    """It shows that the player did not change rooms."""
    came_from: str | None
    exits: tuple[str, ...]
    closed_doors: tuple[tuple[str, str], ...]
    """Each door, and its direction."""
    locks: tuple[tuple[str, str], ...]
    """Each door, and its key."""
    opened: str | None
    """The container whose contents it reveals."""
    taken: tuple[str, ...]
    left: tuple[str, ...]


@dataclass(frozen=True)
class Mention:
    """What one text says of a thing. None where it is silent."""

    lies_here: bool = False
    carried: bool = False
    cooked: bool | None = None
    cut: bool | None = None


@lru_cache(maxsize=8192)
def parts_of(text: str) -> tuple[Said, ...]:
    """A recalled text may join several steps."""
    lines = text if "\n" in text else _RUN_ON.sub("\\1\n", text)
    parts = [_said(part) for part in _PART.split(lines.casefold()) if part.strip()]
    if len(parts) == 2 and parts[1].command and _HEADING.fullmatch(parts[0].text):
        context, step = parts[0].room, parts[1]
        if step.went:
            return (replace(step, came_from=context if step.room not in (None, context) else None),)
        return (replace(step, room=step.room or context),)
    return tuple(parts)


@lru_cache(maxsize=32768)
def mention(text: str, name: str) -> Mention | None:
    if name not in text:
        return None
    thing = rf"{re.escape(name)}(?![\w-])"
    if re.search(rf"you (?:{_COOKED}) the {thing}", text):
        return Mention(cooked=True)
    if re.search(rf"you (?:{'|'.join(CUTS)}) the {thing}", text):
        return Mention(cut=True)
    states = rf"raw|{_COOKED}|{_CUT}|open|opened|closed|locked|\w+ looking"
    listed = re.search(rf"\b(?:an?|some) ((?:(?:{states}) )*){thing}", text)
    if not listed:
        return None
    carried = "you are carrying" in text
    cooked, cut = (bool(re.search(words, listed[1])) for words in (_COOKED, _CUT))
    return Mention(not carried, carried, cooked, cut)


def is_cooking(goal: str) -> bool:
    return "cookbook" in goal.casefold()


def wanted_by(goal: str) -> tuple[str | None, list[str]]:
    """The thing that a goal says to take, and those that it says to leave."""
    wanted = _WANTED.search(goal.casefold())
    return wanted and wanted[1], _FATAL.findall(goal.casefold())


def is_refusal(observation: str) -> bool:
    """The game understood the command, and would not carry it out."""
    # What the parser assumed comes first, in brackets.
    return bool(_REFUSED.match(re.sub(r"^(?:\(.*\)\s+)+", "", observation.casefold())))


def _said(part: str) -> Said:
    label = _LABEL.match(part)
    text, command = part[label.end() if label else 0 :].strip(), None
    if text.startswith("> "):
        command, _, text = text[2:].partition("\n")
        command = command.strip()
    going = _GOING.fullmatch(command or "")
    went = going and next(way for way in OPPOSITE if way.startswith(going[1]))
    headings, opened, handled = (
        _HEADING.findall(text),
        _OPENED.search(text),
        _HANDLING.findall(text),
    )
    return Said(
        text=text,
        label=tuple(map(int, re.findall(r"\d+", label[1]))) if label else (),
        command=command,
        # A text with several headings does not say which of its things are where.
        room=headings[0] if len(set(headings)) == 1 else None,
        went=went,
        stayed=bool(_BLOCKED.search(text) if went else command or _STAYING.search(text)),
        came_from=None,
        exits=tuple(_EXIT.findall(text)),
        closed_doors=tuple(_CLOSED_DOOR.findall(text)),
        locks=tuple(_LOCKED.findall(text)),
        opened=opened and opened[1],
        taken=tuple(name for verb, name in handled if verb in ("take", "pick up")),
        left=tuple(name for verb, name in handled if verb in ("drop", "put")),
    )
