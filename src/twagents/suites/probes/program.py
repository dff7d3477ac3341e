"""The Inform source that tells a world's story. One program holds all of its twins."""

import re
from collections.abc import Iterator, Sequence
from importlib.resources import files

from twagents.suites.probes.story import Story

TWIN_MARK = b"twin no."
"""Eight bytes in the compiled game. The one after them says which twin it plays."""

_PRINTABLE = re.compile(r"[A-Za-z0-9 .,:;?!'-]+")


def story_source(twins: Sequence[Story]) -> str:
    """Goes after the source that TextWorld writes for the room and the choices."""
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
