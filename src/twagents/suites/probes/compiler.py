"""Writes a story as a TextWorld game: a `.z8` file and the `.json` that describes it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from textworld.generator.data import KnowledgeBase
from textworld.generator.game import Event, Game, Quest
from textworld.generator.inform7 import compile_inform7_game, generate_inform7_source
from textworld.generator.world import World
from textworld.logic import GameLogic, Proposition, Variable

from twagents.suites.probes.story import Story
from twagents.writing import cache_folder, write_whole

_CHECKSUM = slice(0x1C, 0x1E)
TWIN_MARK = b"twin no."
"""Eight bytes in the compiled game. The one after them says which twin it plays."""

_PRINTABLE = re.compile(r"[A-Za-z0-9 .,:;?!'-]+")


def write_game(twins: Sequence[Story], twin: int, path: Path) -> None:
    game = _game(twins[twin], twin)
    program = _compiled(generate_inform7_source(game) + story_source(twins))
    path.write_bytes(_set_twin(program, twin))
    game.save(str(path.with_suffix(".json")))


@cache
def _knowledge(verb: str) -> KnowledgeBase:
    document = files(__package__).joinpath("logic.twl").read_text(encoding="utf-8")
    return KnowledgeBase(GameLogic.parse(document.replace("VERB", verb)), text_grammars_path="")


def _game(story: Story, answer: int) -> Game:
    room = Variable("r_0", "r")
    facts = [Proposition("at", [Variable("P"), room]), Proposition("telling", [room])]
    options = [Variable(f"o_{position}", "o") for position in range(len(story.names))]
    for position, option in enumerate(options):
        facts.append(Proposition("at", [option, room]))
        facts.append(Proposition("right" if position == answer else "wrong", [option]))
    won, lost = (Event(conditions=[Proposition(end, [room])]) for end in ("solved", "failed"))
    world = World.from_facts(facts, kb=_knowledge(story.verb))
    game = Game(world, quests=[Quest(win_events=[won], fail_events=[lost], reward=1)])
    game.infos[room.name].name = "scene"
    game.infos[room.name].desc = story.scene
    for option, name in zip(options, story.names, strict=True):
        game.infos[option.name].name = name
        game.infos[option.name].desc = "Looking at it tells you nothing."
    game.objective = story.goal
    game.metadata["walkthrough"] = story.secrets.walkthrough
    return game


def _compiled(source: str) -> bytes:
    """Kept by its source, so that a world's twins cost one run of the compiler between them."""
    folder = cache_folder("programs")
    kept = folder / f"{hashlib.sha256(source.encode()).hexdigest()[:32]}.z8"
    checksum = kept.with_suffix(".sha256")
    with FileLock(kept.with_suffix(".lock")):
        with suppress(OSError):
            program = kept.read_bytes()
            if checksum.read_bytes() == hashlib.sha256(program).digest():
                return program
        with TemporaryDirectory(dir=folder) as scratch:
            fresh = Path(scratch) / "probe.z8"
            compile_inform7_game(source, str(fresh))
            program = fresh.read_bytes()
        write_whole(kept, program)
        write_whole(checksum, hashlib.sha256(program).digest())
    return program


def _set_twin(program: bytes, twin: int) -> bytes:
    if program.count(TWIN_MARK) != 1:
        raise RuntimeError("the compiled probe does not hold its twin's mark exactly once")
    patched = bytearray(program)
    patched[program.index(TWIN_MARK) + len(TWIN_MARK)] = twin
    # The header holds the sum of the file's bytes, and the byte that was set had been zero.
    checksum = (int.from_bytes(program[_CHECKSUM]) + twin) % 0x10000
    patched[_CHECKSUM] = checksum.to_bytes(2)
    return bytes(patched)


def story_source(twins: Sequence[Story]) -> str:
    """The Inform source that tells all twins' stories. It follows TextWorld's own source."""
    story = twins[0]
    rules = files(__package__).joinpath("rules.ni").read_text(encoding="utf-8")
    positions = [f"The position of o_{n} is {n}." for n in range(len(story.names))]
    routines = "\n".join(_routines(twins))
    return "\n\n".join([rules, *positions, *_grammar(story.verb), f"Include (-\n{routines}\n-).\n"])


def _grammar(verb: str) -> Iterator[str]:
    # Directions are the parser's own, and the rules turn going one into picking it.
    if verb != "go":
        yield f'Understand the command "{verb}" as something new.'
        yield f'Understand "{verb} [something]" as picking.'
    yield (
        f'After reading a command when the player\'s command matches "{verb}": '
        "ask for a name; reject the player's command."
    )


def _routines(twins: Sequence[Story]) -> Iterator[str]:
    """In Inform 6, whose strings take none of the 64 KB that Inform 7's tables must share."""
    story = twins[0]
    yield f"Array TwinMark -> {' '.join(map(str, TWIN_MARK))} 0;"
    yield f"Constant EVENT_COUNT = {len(story.events)};"
    yield f"Constant HAS_QUESTION = {int(story.evidence is not None)};"
    for part, fragments in enumerate(story.filler.fragments):
        strings = "\n".join(map(_string, fragments))
        yield f"Array Fragments{part} --> {strings};"
    yield f"[ TellEnding; print {_string(story.ending)}; ];"
    yield "[ Tell n; switch (n) {"
    for number, texts in enumerate(zip(*(twin.events for twin in twins), strict=True), 1):
        if len(set(texts)) > 1:
            cases = "\n".join(f"{twin}: print {_string(text)};" for twin, text in enumerate(texts))
            yield f"{number}: switch (TwinMark->8) {{ {cases} }} return;"
        elif texts[0] != story.filler.at(story.first_step + number):
            yield f"{number}: print {_string(texts[0])}; return;"
    composed = ', " ", '.join(
        f"(string) Fragments{part}-->((n + {story.first_step}) % {len(fragments)})"
        for part, fragments in enumerate(story.filler.fragments)
    )
    yield f'}} print {composed}, "."; ];'


def _string(text: str) -> str:
    if not _PRINTABLE.fullmatch(text):
        raise ValueError(f"a probe's text may hold only letters, digits and punctuation: {text!r}")
    return f'"{text}"'
