"""Reads the command out of a reply, as models write them."""

import re
import unicodedata
from collections.abc import Collection, Iterator

from twagents.game.guard import MAX_CHARACTERS, MAX_WORDS, spell_out
from twagents.models.thoughts import THOUGHT_END, without_thoughts

_USUAL_VERBS = frozenset(
    {"close", "drop", "eat", "examine", "go", "insert", "lock", "open", "put", "take", "unlock"}
    | {"chop", "cook", "dice", "drink", "prepare", "slice"}
    | {"goal", "help", "inventory", "look", "wait"}
)
# A command stands at one end of a reply. Reading no more than this bounds the work.
_EDGE = 4000

_TAG_NAME = r"(?:(?:my|next|final|best|chosen)[-_ ]?)?(?:action|command|cmd|answer|move|choice)"
_OPENING = rf"(?:<\|?(?:{_TAG_NAME}|begin_of_box)(?: [^<>\n]{{1,80}})?\|?>|\[{_TAG_NAME}\])"
# BALROG asks for <|ACTION|>go east<|END|>. A server may drop the closing tag, as a stop text.
_TAGGED = re.compile(
    rf"{_OPENING}\s?(?P<tag>[^<\[\s][^<\[]{{0,200}})(?:</|<\||<end>|\[/|\[end\])"
    rf"|^{_OPENING}\s?(?P<open>[^<\[\n]{{1,200}})\Z"
    r"|\A<\|?\w{1,20}\|?>(?P<whole>[^<{]{1,200})<[|/]{1,2}\w{1,20}\|?>\Z"
    r"|\\boxed\{(?:\\text\w{0,2}\{)?(?P<box>[^{}]{1,200})\}",
    re.I | re.M,
)
_MARKED = re.compile(
    rf"{_TAGGED.pattern}"
    r"|[\"'](?:action|command)[\"'] ?: ?(?P<quote>[\"'])(?P<field>[^\n]{1,200}?)(?P=quote) ?[,}\n]"
    r"|\bact\((?:command ?= ?)?(?P<call>[^\n()]{1,200})\)"
    r"|(?:^|(?<=[.!?] ))[-#>*_ ]{0,8}(?:(?:my|the|next|final|best|chosen) ){0,3}"
    r"(?:action|command|answer|move|choice)(?: is)?[*_ ]{0,3}:[*_]{0,2}\s{0,4}"
    r"(?:```\w{0,12}\n)?(?P<label>[^\n]+)",
    re.I | re.M,
)
_IMAGINED = re.compile(r"^[*_# ]{0,4}observation[*_]{0,2}:", re.I | re.M)
_QUOTED = re.compile(r"`([^`\n]{1,200})`|\"([^\"\n]{1,200})\"|\*\*([^*\n]{1,200})\*\*")
_BULLET = re.compile(r"^(?:\d{1,2}[.)] |[-+•] )")
_INTENTION = re.compile(
    r"^(?:(?:so|now|next|therefore|okay|ok),? )?"
    r"(?:i will|i'll|i should|i would|i (?:choose|want|need|decide) to|i choose|let's|let me) "
    r"(?:now )?",
    re.I,
)
_NEGATION = re.compile(r"\b(?:not|never|cannot|avoid|instead of)\b|n't\b", re.I)
_ASIDE = re.compile(r" \([a-z][^()]{0,200} [^()]{1,200}\)\.?$", re.I | re.M)
_SENTENCE_END = re.compile(r"[.!?:] ")
_PROSE = re.compile(r"[.,;:!?]")
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2010\u2011", "''\"\"--", "\u200b\u200c\u200d\u2060\ufeff"
)


def read_command(reply: str, verbs: Collection[str] = _USUAL_VERBS) -> str:
    """The command that a reply gives, or else the reply's beginning.

    The result is short and printable, but not yet known to be safe to send.

    Args:
        reply: A model's raw reply. Its thinking is dropped.
        verbs: The game's verbs, which tell a command from the prose around it.

    Example:
        >>> read_command("The hall is empty, so I will try another room. **Action:** n")
        'go north'
    """
    text = _without_thoughts(reply).strip()
    if len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]}...\n...{text[-_EDGE:]}"
    text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    lines = [re.sub(r"[ \t]+", " ", line).strip() for line in text.splitlines()]
    text = _ASIDE.sub("", "\n".join(line for line in lines if line))
    command = spell_out(_bare(_choose(_last_marked(text) or text, verbs)), verbs)
    if len(command) > MAX_CHARACTERS:
        command = f"{command[:MAX_CHARACTERS]}..."
    return "".join(character if character.isprintable() else "\ufffd" for character in command)


def _without_thoughts(reply: str) -> str:
    """The decision is what follows the last thought."""
    return without_thoughts(THOUGHT_END.split(reply)[-1])


def _last_marked(text: str) -> str | None:
    """Some models go on to imagine the game's answer and their next command. That is ignored."""
    if not (first := _MARKED.search(text)):
        return None
    imagined = _IMAGINED.search(text, first.end())
    *_, last = _MARKED.finditer(text[: imagined.start()] if imagined else text)
    # A label may stand before a tag, and takes only the tag's first line.
    if last["label"] and (tagged := _TAGGED.search(text, last.start("label"))):
        last = tagged if tagged.start() < last.end() else last
    return last[str(last.lastgroup)]


def _choose(text: str, verbs: Collection[str]) -> str:
    lines = [line for line in text.split("\n") if _bare(line) and not re.fullmatch(r"```\w*", line)]
    if not lines:
        return ""
    undecided = ", ".join(map(_bare, lines)) if _is_command(lines[0], verbs) else lines[0]
    return next((text for text in _candidates(lines, verbs) if _is_command(text, verbs)), undecided)


def _candidates(lines: list[str], verbs: Collection[str]) -> Iterator[str]:
    """Likeliest first. Of several commands that stand equal, as in a list, none is offered."""
    commands = [line for line in lines if _is_command(line, verbs)]
    if sum(bool(_BULLET.match(line)) for line in commands) > 1:
        commands = [line for line in commands if not _BULLET.match(line)]
    if commands[:1] == lines[:1] or len(set(map(_bare, commands))) == 1:
        yield from commands[:1]
    elif commands[-1:] == lines[-1:]:
        yield lines[-1]
    # "go east. go west" is a chain of commands, to be refused whole.
    if not _is_command(_SENTENCE_END.split(_BULLET.sub("", lines[-1]))[0], verbs):
        yield _INTENTION.sub("", _bare(_SENTENCE_END.split(lines[-1])[-1]))
    if _NEGATION.search(text := "\n".join(lines)):
        return
    spans = ["".join(groups) for groups in _QUOTED.findall(text)]
    quoted = {_bare(span).lower(): span for span in spans if _is_command(span, verbs)}
    if len(quoted) == 1 and not _is_command(_SENTENCE_END.split(lines[0])[0], verbs):
        yield from quoted.values()


def _is_command(text: str, verbs: Collection[str]) -> bool:
    command = spell_out(_bare(text), verbs)
    words = command.split(" ")
    return words[0] in verbs and len(words) <= MAX_WORDS and not _PROSE.search(command)


def _bare(text: str) -> str:
    """Without a bullet, a prompt, emphasis, quotes or a full stop."""
    text = _BULLET.sub("", text.strip()).replace("**", "").replace("`", "").replace('"', "")
    return " ".join(filter(None, text.lstrip(">#*_'[ ").rstrip(".!*_'] ").split(" ")))
