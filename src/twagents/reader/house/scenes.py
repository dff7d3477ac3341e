"""Takes a recalled text apart into scenes: what it says of one house at one moment."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from twagents.reader.house.claims import Claim, read_claims
from twagents.reader.house.coding import NAMES, encode, named, plain_words

_COMMAND = re.compile(
    r"> (look|inventory|go D\d+|[a-z]+ [HT]\d+(?: (?:from|on|into|with) [HTK]\d+)?)\b"
)
_HEADING = re.compile(r"-= (R\d+) =-")
_SENTENCE = re.compile(r"[^\n.!?;]+\??")
_STAMP = re.compile(r"(?:\( )?(?:\bat )?\bsteps? (\d+)(?: [):,])?")
_HOUSE = re.compile(r"(?:\b(?:in|of|at|for) )?(?:the )?(?:\( )?X\d+(?: [):,]| s\b)?")
_ARRIVAL = re.compile(
    r"(?:(?:^|\b(?:entered|reached|(?:are|am|re|m|now|arrived?) in) )(?:an? |the )?"
    r"|\b(?:went|walked|moved|go) (?:(D\d+) )?(?:to|into) (?:the )?)(R\d+)(?: :)?$"
)
_DEED = re.compile(
    r"(?:you |i )?(?:take|took|pick|picked|put|insert|drop|dropped|open|opened|close|closed|"
    r"unlock|unlocked|chop|dice|slice|cook|fried|grilled|roasted) (?:up )?(?:the )?[HT]\d"
)
_RECIPE = re.compile(r"\b(?:recipe|directions)\b")
_PRONOUN = re.compile(
    r"(?:(?<=put )|(?<=moved )|(?<=placed ))it\b|^it(?= (?:is|was|s) (?:now|on|in)\b)"
)


@dataclass
class Scene:
    house: str | None = None
    stamp: int | None = None
    """The step number that its own text gives."""
    room: str | None = None
    """The room that it describes."""
    way: str | None = None
    """The direction in which it was told to go."""
    stays: bool = False
    """It shows that the player did something other than walk."""
    furniture: set[str] = field(default_factory=set)
    claims: list[Claim] = field(default_factory=list)
    is_recipe: bool = False
    trial: tuple[str, str] | None = None
    """The lock and the key of its command."""
    outcome: str | None = None
    """Whether the key `fits` or `fails`."""
    unclear: list[str] = field(default_factory=list)
    """Its coded sentences that have names but no claim."""
    sentences: list[str] = field(default_factory=list)

    @property
    def words(self) -> str:
        return plain_words(" ".join(self.sentences))

    def joined(self, other: "Scene") -> "Scene":
        """Two parts of one step."""
        ours, theirs = vars(self), vars(other)
        both = {
            key: value + theirs[key] if isinstance(value, list) else value or theirs[key]
            for key, value in ours.items()
        }
        return replace(Scene(**both), furniture=self.furniture | other.furniture)


def read_scenes(text: str) -> list[Scene]:
    """A house's name holds for the sentences after it, until another is named."""
    scenes = [Scene()]
    thing = ""
    for sentence in _sentences(text):
        scene = scenes[-1]
        houses, stamp = named(sentence, "X"), _STAMP.search(sentence)
        bare = " ".join(_HOUSE.sub("", _STAMP.sub("", sentence)).split())
        if thing and not named(bare, "T"):
            bare = _PRONOUN.sub(thing, bare)
        thing = [thing, *re.findall(r"T\d+", bare)][-1]
        if _ends(scene, houses, bare) or (stamp and scene.stamp is not None):
            scenes.append(scene := Scene(scene.house))
        if houses:
            scene.house = houses[0] if len(houses) == 1 else None
        if stamp:
            scene.stamp = int(stamp[1][:18])
        scene.sentences.append(sentence)
        _take_in(scene, bare)
    return scenes


def _sentences(text: str) -> Iterator[str]:
    # A memory may have joined the lines of a step.
    coded = _HEADING.sub(r"\n-= \1 =-\n", _COMMAND.sub(r"\n> \1\n", encode(text)))
    coded = re.sub(r"(X\d+ \n(?=>)|directions :)", r"\n\1", coded)
    for sentence in map(str.strip, _SENTENCE.findall(coded)):
        if len(named(sentence, "X")) > 1:
            yield from re.split(r" (?:, )?(?:and|but|while) | , (?=in X)", sentence)
        elif sentence:
            yield sentence


def _ends(scene: Scene, houses: list[str], sentence: str) -> bool:
    """Whether the sentence is of another house or moment than the scene so far."""
    if not (scene.room or scene.way or scene.stays or scene.claims or scene.unclear):
        return False
    if houses and (houses != [scene.house] or not sentence):
        return True
    if sentence.startswith(">") or (scene.room and _DEED.match(sentence)):
        return True
    arrival = _HEADING.match(sentence) or _ARRIVAL.search(sentence)
    if arrival and named(arrival[0], "R") != [scene.room]:
        return bool(scene.room or scene.claims or scene.furniture)
    return False


def _take_in(scene: Scene, sentence: str) -> None:
    scene.furniture.update(named(sentence, "H"))
    scene.is_recipe |= bool(_RECIPE.search(sentence))
    if command := _COMMAND.fullmatch(sentence):
        sentence = command[1]
        scene.way = next(iter(named(sentence, "D")), None)
        scene.stays = not scene.way
    if trial := re.fullmatch(r"unlock (H\d+) with (K\d+)", sentence):
        scene.trial = NAMES[trial[1]], NAMES[trial[2]]
    elif re.fullmatch(r"you unlock the H\d+", sentence):
        scene.outcome = "fits"
    elif sentence == "that doesn't seem to fit the lock":
        scene.outcome = "fails"
    elif sentence == "you can't go that way":
        scene.stays, scene.way = True, None
    elif heading := _HEADING.fullmatch(sentence):
        scene.room = NAMES[heading[1]]
    elif len(named(sentence, "RHT")) == 1 and (arrival := _ARRIVAL.search(sentence)):
        scene.room, scene.way = NAMES[arrival[2]], NAMES.get(arrival[1], scene.way)
    elif named(sentence) and not sentence.endswith("?"):
        # A line cut from a recipe has lost its heading.
        may_direct = scene.is_recipe or bool(re.fullmatch(r"[a-z]+ the T\d+", sentence))
        if (claims := read_claims(sentence, may_direct)) is None:
            scene.unclear.append(sentence)
        scene.claims += claims or []
    scene.stays |= bool(_DEED.match(sentence)) and not scene.room
