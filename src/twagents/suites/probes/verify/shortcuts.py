"""Ways to choose without understanding. A sound probe holds each of them at chance."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from twagents.suites.probes.words import mentions
from twagents.trace.evidence import Evidence


def _by_count(pick: Callable[[list[int]], int]) -> Callable[[list[int], int], list[int]]:
    def tied(named: list[int], choices: int) -> list[int]:
        counts = [named.count(choice) for choice in range(choices)]
        return [choice for choice, count in enumerate(counts) if count == pick(counts)]

    return tied


SHORTCUTS: dict[str, Callable[[list[int], int], list[int]]] = {
    "first listed": lambda named, choices: [0],
    "mentioned first": lambda named, choices: named[:1] or list(range(choices)),
    "mentioned last": lambda named, choices: named[-1:] or list(range(choices)),
    "mentioned most": _by_count(max),
    "mentioned least": _by_count(min),
}
"""From the mentions and the number of choices, to those among which the shortcut guesses."""


def shortcut_wins(steps: Sequence[str], evidence: Evidence) -> dict[str, Fraction]:
    """Each shortcut's chance in one game. `steps` run from the opening to the question."""
    # The opening and the question name every choice once, and would hide the first and the last.
    named = mentions(steps[1:-1], [choice.partition(" ")[2] for choice in evidence.choices])
    answer = evidence.choices.index(evidence.answer)
    guesses = {name: guess(named, len(evidence.choices)) for name, guess in SHORTCUTS.items()}
    return {name: Fraction(answer in among, len(among)) for name, among in guesses.items()}


def off_chance(twins: Sequence[tuple[Sequence[str], Evidence]]) -> Iterator[tuple[str, Fraction]]:
    """Exact, with no sampling: over a world's twins, each choice is the answer once."""
    wins = [shortcut_wins(steps, evidence) for steps, evidence in twins]
    for name in SHORTCUTS:
        rate = sum((each[name] for each in wins), Fraction()) / len(twins)
        if rate != Fraction(1, len(twins)):
            yield name, rate
