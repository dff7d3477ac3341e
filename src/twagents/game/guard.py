"""Decides which commands may reach the interpreter.

It lists what is allowed. The interpreter hangs or crashes on some characters, and every game
has verbs that write files, change the rules or print the hidden state.
"""

import re
import string
from collections.abc import Collection, Iterable

# The interpreter cuts its input at 198 bytes, and Inform's parser at 120 characters or 15 words.
MAX_CHARACTERS = 119
MAX_WORDS = 15
NO_COMMAND = "No command was given."
ONE_AT_A_TIME = "Give one command at a time, for one thing."

_ALWAYS = frozenset({"examine", "goal", "help", "inventory", "look", "wait"})
_DIRECTIONS = {
    spelling: f"go {direction}"
    for direction in ("north", "south", "east", "west")
    for spelling in (direction, direction[0])
}
_WHOLE = {"i": "inventory", "inv": "inventory", "l": "look", "z": "wait", **_DIRECTIONS}
_SYNONYMS = {
    "x": "examine",
    "read": "examine",
    "get": "take",
    "pick up": "take",
    "shut": "close",
    "walk": "go",
}
_NO_VERB = frozenset({"a", "hmm", "i", "it", "my", "sorry", "that", "the", "there", "this", "we"})
_WORD = re.compile(r"[\w-]+")
_PLAIN = frozenset(string.ascii_letters + string.digits + " '-")
# Frotz treats a backslash as a control key; the others make Inform start a new command.
_NEVER = frozenset('\\.,"')
_SEVERAL = re.compile(
    r"[.,;]|(?<![^ ])(?:and|then|all|every(?:thing)?|each|both|but|except)(?![^ ])"
)


def spell_out(command: str, verbs: Collection[str]) -> str:
    """Turns `n` into `go north` and `X key` into `examine key`, unless the game has that verb."""
    verb, space, rest = command.partition(" ")
    if verb.lower() in verbs:
        return verb.lower() + space + rest
    lowered = command.lower()
    for synonym, meaning in _SYNONYMS.items():
        if lowered.startswith(f"{synonym} "):
            return meaning + command[len(synonym) :]
    return _WHOLE.get(lowered, command)


class Guard:
    def __init__(self, templates: Collection[str], names: Iterable[str]) -> None:
        self.verbs = _ALWAYS | {template.split()[0].lower() for template in templates}
        fixed_words = (part for template in templates for part in re.split(r"\{.*?\}", template))
        phrases = {phrase.strip().lower() for phrase in (*names, *fixed_words)}
        self._characters = _PLAIN | (set("".join(phrases)) & set(string.punctuation) - _NEVER)
        self._with_joining_words = sorted(filter(_SEVERAL.search, phrases), key=len, reverse=True)

    def is_prose(self, refused: str) -> bool:
        """Whether a refused text is no try at a command, as a short one with an unknown verb is."""
        words = refused.lower().split(" ")
        if len(refused) > MAX_CHARACTERS or len(words) > MAX_WORDS:
            return True
        if words[0].rstrip(".,;") in self.verbs:
            return False
        return len(words) > 4 or words[0] in _NO_VERB or not all(map(_WORD.fullmatch, words))

    def refusal(self, command: str) -> str | None:
        """What to tell the player, or None if the command is safe to send."""
        words = command.split(" ")
        if not command:
            return NO_COMMAND
        if len(command) > MAX_CHARACTERS or len(words) > MAX_WORDS:
            return "That is too long for a command."
        if words[0].rstrip(".,;") not in self.verbs:
            return "That's not a verb I recognise."
        outside_names = command.lower()
        for phrase in self._with_joining_words:
            outside_names = outside_names.replace(phrase, "it")
        if _SEVERAL.search(outside_names):
            return ONE_AT_A_TIME
        if not self._characters.issuperset(command):
            return "A command is plain words, with no other characters."
        return None
