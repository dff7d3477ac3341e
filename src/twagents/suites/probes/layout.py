"""Turns the plots of a world's twins into stories, with the same filler and decoys in each."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from twagents.suites.probes.plot import Plot
from twagents.suites.probes.story import Filler, Story
from twagents.suites.probes.words import listed, mentions
from twagents.trace.evidence import Evidence, Passage

_VISIT_GOAL = "Watch what happens here, for you will come back. Type wait until the visit ends."
_VISIT_END = "The visit is over."

_Slots = list[str | None]
"""A text for each step, or None where filler goes."""
_STEPS_PER_DECOY = 8
_MOST_ROUNDS = 20


def lay_out(twins: Sequence[Plot], distance: int, rng: Random) -> list[tuple[Story, ...]]:
    """For each twin, the stories of its episodes. The answer of twin `n` is choice `n`."""
    filler = Filler.drawn(rng)
    before, after = _surroundings(_decoys(twins, distance, rng), distance, rng)
    return [
        _episodes(plot, _evidence(twins, answer, len(after)), before, after, filler)
        for answer, plot in enumerate(twins)
    ]


def _surroundings(decoys: list[str], distance: int, rng: Random) -> tuple[_Slots, _Slots]:
    gap = distance - 1
    # The lead-in grows with the distance, or keeping the first steps would be memory enough.
    lead = max(rng.randint(1, max(3, distance // 2)), len(decoys) - gap)
    early = round(len(decoys) * lead / (lead + gap))
    early = max(1, len(decoys) - gap, min(early, len(decoys) - 1))
    return _scattered(decoys[:early], lead, rng), _scattered(decoys[early:], gap, rng)


def _scattered(texts: list[str], steps: int, rng: Random) -> _Slots:
    places = dict(zip(rng.sample(range(steps), len(texts)), texts, strict=True))
    return [places.get(step) for step in range(steps)]


def _evidence(twins: Sequence[Plot], answer: int, gap: int) -> Evidence:
    plot = twins[answer]
    facts = sorted(plot.facts, key=plot.beats.index)
    last = plot.beats.index(facts[-1])
    # The end of a visit and the opening of the next are steps too.
    breaks = 2 * sum(end > last for end in plot.visits)
    choices = tuple(f"{plot.verb} {name}" for name in plot.names)
    return Evidence(
        facts=tuple(Passage(text=fact, earlier=bool(plot.visits)) for fact in facts),
        outdated=tuple(Passage(text=fact) for fact in plot.outdated),
        choices=choices,
        answer=choices[answer],
        distance=len(plot.beats) - last + breaks + gap,
        order=plot.order,
    )


def _episodes(
    plot: Plot, evidence: Evidence, before: _Slots, after: _Slots, filler: Filler
) -> tuple[Story, ...]:
    slots = [*before, *plot.beats, *after]
    cuts = [0, *(len(before) + end for end in plot.visits), len(slots)]
    stories = []
    for part, (start, end) in enumerate(pairwise(cuts)):
        asks = part == len(plot.visits)
        first_step = start + 2 * part
        told = enumerate(slots[start:end], first_step + 1)
        stories.append(
            Story(
                goal=plot.goal if asks else _VISIT_GOAL,
                scene=plot.scene,
                events=tuple(text or filler.at(step) for step, text in told),
                ending=plot.question if asks else _VISIT_END,
                verb=plot.verb,
                names=plot.names,
                evidence=evidence if asks else None,
                filler=filler,
                first_step=first_step,
            )
        )
    return tuple(stories)


def _decoys(twins: Sequence[Plot], distance: int, rng: Random) -> list[str]:
    """Events that name the choices, so that counting names says nothing of the answer.

    A cue names its answer, which would make that the choice mentioned most. So decoys name one
    choice so often, and another so seldom, that these two are the same in every twin. There are
    at least two decoys: one goes before the beats and one after, as the first and last mention.
    """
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
