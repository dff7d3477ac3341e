"""Ways to choose without understanding: by mentions, by position or by name. None may win."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import comb

from twagents.suites.probes.words import mentions
from twagents.trace.evidence import Evidence

# A sound study offers hundreds of names, and none of them should fail by luck.
_BEYOND_LUCK = 1e-7


def shortcut_wins(steps: Sequence[str], evidence: Evidence) -> dict[str, Fraction]:
    """Each shortcut's chance in one game. `steps` run from the opening to the question."""
    # The opening and the question name every choice once, and would hide the first and the last.
    named = mentions(steps[1:-1], [choice.partition(" ")[2] for choice in evidence.choices])
    choices = list(range(len(evidence.choices)))
    counts = [named.count(choice) for choice in choices]
    guesses = {
        "first listed": [0],
        "mentioned first": named[:1] or choices,
        "mentioned last": named[-1:] or choices,
        "mentioned most": [choice for choice in choices if counts[choice] == max(counts)],
        "mentioned least": [choice for choice in choices if counts[choice] == min(counts)],
    }
    answer = evidence.choices.index(evidence.answer)
    return {name: Fraction(answer in among, len(among)) for name, among in guesses.items()}


def off_chance(twins: Sequence[tuple[Sequence[str], Evidence]]) -> Iterator[tuple[str, Fraction]]:
    """Exact, with no sampling: over a world's twins, each choice is the answer once."""
    wins = [shortcut_wins(steps, evidence) for steps, evidence in twins]
    for name in wins[0]:
        rate = sum((each[name] for each in wins), Fraction()) / len(twins)
        if rate != Fraction(1, len(twins)):
            yield name, rate


def imbalances(games: Sequence[Evidence]) -> Iterator[str]:
    """For games with the same number of choices."""
    count = len(games[0].choices)
    positions = Counter(game.choices.index(game.answer) for game in games)
    [(usual, times)] = positions.most_common(1)
    if times - min(positions[position] for position in range(count)) > 1:
        yield (
            f"the answers are not balanced: the answer is choice {usual + 1} in {times} of "
            f"{len(games)} games"
        )
    offered = Counter(
        word for game in games for choice in game.choices for word in _own(choice, game)
    )
    right = Counter(word for game in games for word in _own(game.answer, game))
    for word, wins in right.items():
        if _at_least(wins, offered[word], count) < _BEYOND_LUCK:
            yield (
                f'the answers are not balanced: the choice with "{word}" in its name is right in '
                f"{wins} of the {offered[word]} games that offer it"
            )


def _own(choice: str, game: Evidence) -> list[str]:
    others = {word for other in game.choices if other != choice for word in other.split()}
    return [word for word in choice.split() if word not in others]


def _at_least(wins: int, games: int, choices: int) -> float:
    """The chance of so many wins by guessing."""
    ways = sum(comb(games, n) * (choices - 1) ** (games - n) for n in range(wins, games + 1))
    return ways / choices**games
