"""TextWorld's wording: what one text says by itself. All names are in lower case."""

import re
from dataclasses import dataclass
from functools import lru_cache

from twagents.gametext.names import OPPOSITE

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


class Said:
    """What one step, or a part of one, says."""

    def __init__(self, part: str) -> None:
        label = _LABEL.match(part)
        self.label = tuple(map(int, re.findall(r"\d+", label[1]))) if label else ()
        """The steps that a label inside the recalled text names."""
        text, command = part[label.end() if label else 0 :].strip(), None
        if text.startswith("> "):
            command, _, text = text[2:].partition("\n")
            command = command.strip()
        self.command, self.text = command, text
        headings = _HEADING.findall(text)
        # A text with several headings does not say which of its things are where.
        self.room: str | None = headings[0] if len(set(headings)) == 1 else None
        going = _GOING.fullmatch(command or "")
        self.went = going and next(way for way in OPPOSITE if way.startswith(going[1]))
        """The direction that its command names."""
        self.stayed = bool(_BLOCKED.search(text) if going else command or _STAYING.search(text))
        """It shows that the player did not change rooms."""
        self.came_from: str | None = None
        self.exits: list[str] = _EXIT.findall(text)
        self.closed_doors: list[tuple[str, str]] = _CLOSED_DOOR.findall(text)
        """Each door, and its direction."""
        self.locks: list[tuple[str, str]] = _LOCKED.findall(text)
        """Each door, and its key."""
        self.opened = opened[1] if (opened := _OPENED.search(text)) else None
        """The container whose contents it reveals."""
        handled = _HANDLING.findall(text)
        self.taken = [name for verb, name in handled if verb in ("take", "pick up")]
        self.left = [name for verb, name in handled if verb in ("drop", "put")]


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
    parts = [Said(part) for part in _PART.split(lines.casefold()) if part.strip()]
    if len(parts) == 2 and parts[1].command and _HEADING.fullmatch(parts[0].text):
        context, step = parts[0].room, parts[1]
        if not step.went:
            step.room = step.room or context
        elif step.room not in (None, context):
            step.came_from = context
        return (step,)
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
