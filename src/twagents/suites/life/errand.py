"""An errand: what it asks, the choices in it, and the legwork that follows from each choice."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from pydantic import BaseModel

from twagents.gametext.names import METHODS
from twagents.suites.life.chronicle import Session
from twagents.suites.life.facts import KEY, PLACE, RECIPE, ROOM, Statements, Truth, fact, hops
from twagents.suites.life.houses import names
from twagents.suites.life.houses.plan import HousePlan
from twagents.suites.life.kinds import Kind
from twagents.suites.life.visit import Visit
from twagents.trace.evidence import HouseFact, Question

SPARE_STEPS = 3
"""Enough to look into one wrong room on the way."""
_ROOMS_TRIED = 2


class Choice(NamedTuple):
    text: str
    offered: tuple[str, ...]
    subject: str
    relations: tuple[str, ...]
    """They lead from the subject to the answer."""

    def answer(self, truth: Truth) -> str:
        return truth[hops(self.relations, self.subject, truth)[-1]].name

    def as_question(
        self, name: str, ability: str, after: int, statements: Statements, truth: Truth
    ) -> Question:
        path = hops(self.relations, self.subject, truth)
        answer = self.answer(truth)
        return Question(
            id=name,
            text=self.text,
            ability=ability,
            after=after,
            evidence=statements.evidence(path, truth),
            outdated=statements.outdated(path, truth),
            choices=self.offered,
            answer=answer,
            fact=HouseFact(
                house="",
                relation=" ".join(self.relations),
                subject=(self.subject,),
                value=(answer,),
            ),
        )


def which_room(thing: str, offered: tuple[str, ...] = ()) -> Choice:
    return Choice(f"Which room is the {thing} in now?", offered, thing, (PLACE, ROOM))


def which_key(thing: str, offered: tuple[str, ...] = ()) -> Choice:
    text = f"Which key opens the furniture that the {thing} is in now?"
    return Choice(text, offered, thing, (PLACE, KEY))


Choose = Callable[[Choice], str | None]
"""Gives one of the values on offer. With None, the errand is given up."""


class Errand(BaseModel):
    id: str
    kind: Kind
    thing: str = ""
    session: Session
    truth: Truth
    """Of its house, when it begins."""
    lent: tuple[str, ...]
    first: int
    """In the life as the script plays it, the step that sends the agent off."""
    shortest: int = 0
    """The script's steps, where every choice is right."""

    def goal(self, plan: HousePlan) -> str:
        to_tray = f"put it on the {names.TRAY} in the {names.HALL}."
        return {
            "fetch": f"Fetch the {self.thing}, and {to_tray}",
            "unlock": f"The {self.thing} is locked away. Get it out, and {to_tray}",
            "cook": "Cook the house's recipe: cut the {cut} and cook the {cook} as it says, and "
            "prepare the meal.".format_map(plan.foods),
            "put_back": f"Take the {self.thing} from the {names.TRAY}, and put it back into the "
            "furniture that you fetched it from.",
        }[self.kind]

    def allowance(self, *, free: bool) -> int:
        """In free play the agent must find its way too."""
        return (2 * self.shortest if free else self.shortest) + SPARE_STEPS

    def choices(self, plan: HousePlan) -> list[Choice]:
        """In their order, where each is answered rightly."""
        thing, room = self.thing, which_room(self.thing, tuple(sorted(plan.exits)))
        if self.kind == "unlock":
            return [which_key(thing, plan.keys), room]
        if self.kind == "put_back":
            return [
                Choice(
                    f"Which piece of furniture was the {thing} in when you fetched it?",
                    plan.furniture,
                    thing,
                    (PLACE,),
                )
            ]
        if self.kind == "cook":
            asking = "How does the recipe now say to {} the {}?".format
            foods = plan.foods.items()
            return [Choice(asking(way, food), METHODS[way], food, (RECIPE,)) for way, food in foods]
        return [room]

    @property
    def second_tries(self) -> int:
        """The choices that wrong ones can add: a wrong room is asked for again."""
        return _ROOMS_TRIED - 1 if self.kind in ("fetch", "unlock") else 0

    def right_answer(self, choice: Choice) -> str:
        return choice.answer(self.truth)

    def is_done(self, visit: Visit) -> bool:
        """The engine says so."""
        if self.kind == "cook":
            return visit.holder(names.MEAL) == "yourself"
        is_back = self.kind == "put_back"
        wanted = self.truth[fact(PLACE, self.thing)].name if is_back else names.TRAY
        return visit.holder(self.thing) == wanted

    def do_legwork(self, visit: Visit, choose: Choose) -> None:
        """Does what the choices say, right or wrong."""
        choices = self.choices(visit.plan)
        if self.kind == "cook":
            _cook(visit, choices, choose)
        elif self.kind == "put_back":
            _put_back(visit, choices[0], choose)
        elif self.kind == "fetch":
            _fetch(visit, choices[0], choose)
        elif key := choose(choices[0]):
            visit.do(f"take {key} from {names.RACK}")
            _fetch(visit, choices[1], choose, key)


def _fetch(visit: Visit, choice: Choice, choose: Choose, key: str = "") -> None:
    """With a key it looks only into locked furniture, and without one only into the rest."""
    for _ in range(_ROOMS_TRIED):
        if not (room := choose(choice)):
            return
        visit.walk(room)
        for piece in visit.furniture():
            if (piece in visit.plan.locked) != bool(key) or (key and not visit.unlock(piece, key)):
                continue
            visit.open(piece)
            if choice.subject in visit.things_in(piece):
                visit.take(choice.subject, piece)
                visit.walk(names.HALL)
                visit.do(f"put {choice.subject} on {names.TRAY}")
                return
        if choice.answer(visit.truth) == room:
            return  # It was the key that was wrong.
        choice = choice._replace(offered=tuple(other for other in choice.offered if other != room))


def _put_back(visit: Visit, choice: Choice, choose: Choose) -> None:
    if piece := choose(choice):
        visit.do(f"take {choice.subject} from {names.TRAY}")
        visit.walk(visit.truth[fact(ROOM, piece)].name)
        if piece in visit.plan.locked:
            visit.do(f"open {piece}")
        else:
            visit.open(piece)
            visit.insert(choice.subject, piece)


def _cook(visit: Visit, choices: Sequence[Choice], choose: Choose) -> None:
    visit.walk(names.KITCHEN)
    visit.do(f"take {names.KNIFE} from {names.COUNTER}")
    for choice in choices:
        if not (verb := choose(choice)):
            return
        visit.prepare(choice.subject, verb)
    visit.do("prepare meal")
