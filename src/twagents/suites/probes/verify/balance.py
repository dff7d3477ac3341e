"""Whether the answers of the twins that are played favour a position or a name."""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import comb

from twagents.trace.evidence import Evidence

# A sound study offers hundreds of names, and none of them should fail by luck.
_BEYOND_LUCK = 1e-7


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
