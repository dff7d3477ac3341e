"""Events that name the choices, so that counting names says nothing of the answer.

A cue names its answer, which would make that the choice mentioned most. So decoys name one choice
so often, and another so seldom, that these two are the same in every twin.
"""

from collections.abc import Sequence
from random import Random

from twagents.suites.probes.mentions import mentions
from twagents.suites.probes.plot import Plot
from twagents.suites.probes.words import listed

_STEPS_PER_DECOY = 8
_MOST_ROUNDS = 20


def write_decoys(twins: Sequence[Plot], distance: int, rng: Random) -> list[str]:
    """At least two: one to go before the beats and one after, as the first and last mention."""
    plot = twins[0]
    count = len(plot.names)
    groups = _groups(_mentions_needed(twins, rng), rng)
    # A long wait gets more. Whole rounds leave the differences between the counts as they are.
    rounds = min(distance // (_STEPS_PER_DECOY * count), _MOST_ROUNDS)
    groups += [[choice] for choice in range(count)] * rounds
    rng.shuffle(groups)
    wordings = rng.sample(plot.decoys, len(plot.decoys))
    return [
        wordings[place % len(wordings)].format(listed([plot.names[choice] for choice in group]))
        for place, group in enumerate(groups)
    ]


def _mentions_needed(twins: Sequence[Plot], rng: Random) -> list[int]:
    choices = range(len(twins[0].names))
    told = [mentions(twin.beats, twin.names) for twin in twins]
    counts = [[named.count(choice) for choice in choices] for named in told]
    if all(row == counts[0] for row in counts):
        return [1 for _ in choices]

    def to_pass(choice: int, other: int) -> int:
        lead = max(row[other] - row[choice] for row in counts)
        return max(0, needed[other] + lead + 1)

    needed = [0 for _ in choices]
    shuffled = rng.sample(choices, len(choices))
    least, *middle, most = sorted(shuffled, key=lambda choice: sum(row[choice] for row in counts))
    for choice in middle:
        needed[choice] = to_pass(choice, least)
    needed[most] = max(2, *(to_pass(most, other) for other in (least, *middle)))
    return needed


def _groups(needed: list[int], rng: Random) -> list[list[int]]:
    """Deals the mentions into as few events as can hold them with no name twice."""
    groups: list[list[int]] = [[] for _ in range(max(2, *needed))]
    for choice, times in enumerate(needed):
        rng.shuffle(groups)
        for group in sorted(groups, key=len)[:times]:
            group.insert(rng.randint(0, len(group)), choice)
    return groups
