"""What `linked` recalls of `house-1` at 512 tokens, when its headings and names are laid out anew.

python benchmarks/linked_layouts.py [LAYOUT ...] [--count N] [--frozen]

To add a layout, write a function of a step's four parts and enter it in LAYOUTS.
"""

import argparse
import re
from dataclasses import replace

from linked_scoring import histories, recalled

from twagents.reader.text import comparable

TOKENS, LEAST, MOST_LOST = 512, 0.9, 0.05
STEP = re.compile(r"(.+)\n> (.+)\n(?:-= (.+) =-\n)?((?s:.*))")
HEADING = re.compile(r"-= (.+) =-")


def lines(*parts):
    """A step that describes no room has None for it."""
    return "\n".join(filter(None, parts))


def labelled(house, command, room, text):
    return lines(house, f"> {command}", room and f"Room: {room}", text)


def inline(house, command, room, text):
    return lines(f"[{house}] > {command}", f"({room}) {text}" if room else text)


def fields(house, command, room, text):
    return lines(f"site={house}", f"input={command}", room and f"area={room.lower()}", text)


def signed(house, command, room, text):
    return lines(command, room and room.upper(), text, f"-- {house}")


def path(house, command, room, text):
    return lines(f"{house} / {room}" if room else house, f"$ {command}", text)


def prose(house, command, room, text):
    return lines(f"In {house} you type: {command}.", room and f"This is the {room}.", text)


def record(house, command, room, text):
    values = {"at": house, "did": command, "in": room, "saw": " ".join(text.split())}
    return "{" + ", ".join(f'"{key}": "{value}"' for key, value in values.items() if value) + "}"


def markdown(house, command, room, text):
    return lines(f"## {house}", f"**{command}**", room and f"### {room}", text)


def tagged(house, command, room, text):
    return lines(f'<step place="{house}">', command, room and f"<room>{room}</room>", text)


def channel(house, command, room, text):
    return lines(f"#{house} | player: {command}", f"game: *{room}* {text}" if room else text)


def hyphenated(house):
    return house.lower().replace(" ", "-")


def slug(house):
    return house.lower().replace(" ", "_")


def one_word(house):
    return house.replace(" House", "field")


LAYOUTS = {
    "labelled": (labelled, str),
    "inline": (inline, str),
    "fields": (fields, slug),
    "signed": (signed, one_word),
    "path": (path, str),
    "prose": (prose, str),
    "record": (record, str),
    # These three were written after the version was fixed. Never tune on them.
    "markdown": (markdown, str.upper),
    "tagged": (tagged, str),
    "channel": (channel, hyphenated),
}
"""Each with how it spells the name of a house, in steps and in questions."""


def laid_out(history, layout, spell):
    parts = {step.number: STEP.fullmatch(step.observation).groups() for step in history.steps}
    texts = {number: layout(spell(house), *rest) for number, (house, *rest) in parts.items()}
    houses = re.compile("|".join(sorted({house for house, *_ in parts.values()})))

    def renamed(text):
        return houses.sub(lambda found: spell(found[0]), text)

    def quoted(text, step):
        """The same words, which the step now has among other marks."""
        own = [HEADING.sub(r"\1", renamed(line)).removeprefix("> ") for line in text.split("\n")]
        # To the reader, a sign is a part of the word that it touches.
        own = [f"#{line}" if f"#{line}" in texts[step] else line for line in own]
        if lost := [line for line in own if comparable(line) not in comparable(texts[step])]:
            raise SystemExit(f"{layout.__name__} leaves {lost[0]!r} out of step {step}.")
        return "\n".join(own)

    def moved(passages):
        return tuple(
            passage.model_copy(
                update={
                    "text": quoted(passage.text, passage.step),
                    "wordings": tuple(quoted(each, passage.step) for each in passage.wordings),
                }
            )
            for passage in passages
        )

    questions = [
        question.model_copy(
            update={
                "text": renamed(question.text),
                "evidence": tuple(map(moved, question.evidence)),
                "outdated": moved(question.outdated),
            }
        )
        for question in history.questions
    ]
    steps = [replace(step, observation=texts[step.number]) for step in history.steps]
    return replace(history, steps=steps, questions=questions)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("layouts", nargs="*", metavar="LAYOUT", help=", ".join(LAYOUTS))
    parser.add_argument("--count", type=int, default=16, help="histories")
    parser.add_argument("--frozen", action="store_true", help="`small`, in place of a tuning seed")
    options = parser.parse_args()
    if unknown := set(options.layouts) - set(LAYOUTS):
        parser.error(f"no layout {min(unknown)}. There are: {', '.join(LAYOUTS)}.")
    length = {"tier": "small"} if options.frozen else {"tokens": 32000}
    played = histories("house", options.count, **length)
    [usual] = recalled(played, TOKENS, by_ability=True)
    print(f"as played: {usual:.1%}", flush=True)
    worst = usual
    for name in options.layouts or LAYOUTS:
        rewritten = (laid_out(history, *LAYOUTS[name]) for history in played)
        [share] = recalled(rewritten, TOKENS, by_ability=True)
        print(f"{name}: {share:.1%} ({100 * (share - usual):+.1f} points)", flush=True)
        worst = min(worst, share)
    return int(usual < LEAST or usual - worst > MOST_LOST)


if __name__ == "__main__":
    raise SystemExit(main())
