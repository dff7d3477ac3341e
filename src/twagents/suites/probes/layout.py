"""Turns the plots of a world's twins into stories, with the same filler and decoys in each."""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

from twagents.suites.probes.decoys import write_decoys
from twagents.suites.probes.filler import Filler
from twagents.suites.probes.plot import Plot
from twagents.suites.probes.story import Story
from twagents.trace.evidence import Evidence

_VISIT_GOAL = "Watch what happens here, for you will come back. Type wait until the visit ends."
_VISIT_END = "The visit is over."

_Slots = list[str | None]
"""A text for each step, or None where filler goes."""


def lay_out(twins: Sequence[Plot], distance: int, rng: Random) -> list[tuple[Story, ...]]:
    """For each twin, the stories of its episodes. The answer of twin `n` is choice `n`."""
    filler = Filler.drawn(rng)
    before, after = _surroundings(write_decoys(twins, distance, rng), distance, rng)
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

    facts = sorted(plot.facts, key=lambda fact: plot.beats.index(fact.text))
    last = plot.beats.index(facts[-1].text)
    # The end of a visit and the opening of the next are steps too.
    breaks = 2 * sum(end > last for end in plot.visits)
    choices = tuple(f"{plot.verb} {name}" for name in plot.names)
    return Evidence(
        facts=tuple(fact.model_copy(update={"earlier": bool(plot.visits)}) for fact in facts),
        outdated=plot.outdated,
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
