"""Things are sold one by one. Every choice is sold, so only the order tells."""

from random import Random
from typing import Literal, Self

from pydantic import Field, model_validator

from twagents.suites.probes.plot import HOW_TO_PLAY, ChoiceDials, Plot
from twagents.suites.probes.probe import Probe
from twagents.suites.probes.words import articles, listed

_SCENES = ("You are at an auction.", "You stand in a busy shop.", "You watch a market stall.")
_SALES = ("The {} is sold.", "Now the {} is sold.", "The {} is sold to a stranger.")
_PREFACES = ("It is time to choose.", "Now you must choose.", "Here is the question.")


class OrderDials(ChoiceDials):
    events: int = Field(5, ge=3, le=200, description="Events in the sequence; more than choices.")
    ask: Literal["first", "before"] = Field(
        "before", description="Which choice came first, or which came just before a named event."
    )

    @model_validator(mode="after")
    def _has_room_for_the_choices(self) -> Self:
        if self.events <= self.choices:
            raise ValueError(f"events must be more than choices ({self.choices})")
        return self


def _plot(dials: OrderDials, rng: Random, answer: int) -> Plot:
    landmark, *things = articles(rng, dials.events)
    names, sequence = things[: dials.choices], things[dials.choices :]
    shifts = rng.sample(range(1, dials.choices), dials.choices - 1)
    shifts.insert(0 if dials.ask == "first" else rng.randrange(dials.choices), 0)
    ranked = [names[(answer + shift) % dials.choices] for shift in shifts]
    places = sorted(rng.sample(range(len(things)), dials.choices))
    for place, name in zip(places, ranked, strict=True):
        sequence.insert(place, name)
    if dials.ask == "first":
        sequence.insert(rng.randint(0, len(sequence)), landmark)
        needed, asked = ranked, "Which of these was sold first"
    else:
        sequence.insert(sequence.index(names[answer]) + 1, landmark)
        needed, asked = [names[answer], landmark], f"What was sold just before the {landmark}"
    sale = rng.choice(_SALES)
    return Plot(
        goal=f"Watch the order in which things are sold. {HOW_TO_PLAY}",
        scene=rng.choice(_SCENES),
        beats=tuple(sale.format(thing) for thing in sequence),
        facts=tuple(sale.format(thing) for thing in needed),
        question=f"{rng.choice(_PREFACES)} {asked}: {listed(names, 'or')}?",
        verb="choose",
        names=tuple(names),
        order=True,
    )


ORDER = Probe("order", "Know what happened first, or just before something.", OrderDials, _plot)
