"""Finds why a quest was lost or left unfinished, by holding each prompt against the whole game."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from twagents.analysis.play import has_failed, shows_recipe, unread_share
from twagents.gametext.knowledge import Knowledge
from twagents.gametext.wording import APPLIANCES, is_cooking, parts_of, wanted_by
from twagents.trace.events import Contents, Item, Played, Recall
from twagents.trace.files import Trace

_LAST_STEPS = 20
_MISSING = "not_recalled"


def quest_cause(trace: Trace) -> str | None:
    """A key of `reader.CAUSES`. None for a win, an error, and a game that is no known quest."""
    start, status = trace.start, trace.end.status
    is_quest = is_cooking(start.goal) or wanted_by(start.goal)[0]
    if start.mode != "free" or not is_quest or status in ("won", "error"):
        return None
    if status == "crashed":
        return "crashed"
    if start.contestant in ("random", "walkthrough"):
        return "guessed"
    choices = _choices(trace)[-_LAST_STEPS:]
    if not choices:
        return "undetermined"
    if status == "lost":
        return choices[-1].why_fatal()
    causes = Counter(choice.why_wasted() for choice in choices if not choice.helped())
    if choices[-1].is_searching and 4 * causes.total() < len(choices):
        return "not_seen"
    return causes.most_common(1)[0][0] if causes else "undetermined"


def _choices(trace: Trace) -> list["_Choice"]:
    choices, steps = [], trace.of(Played)
    recalls: list[Recall] = []
    count = 0
    for event in trace.events:
        if isinstance(event, Recall):
            recalls.append(event)
        elif isinstance(event, Played):
            if event.by == "agent" and count:
                choices.append(_Choice(trace, steps, count, recalls))
            recalls, count = [], count + 1
    return choices


class _Choice:
    """One command, with what the game had shown before it and what the prompt held of that."""

    def __init__(
        self, trace: Trace, steps: Sequence[Played], index: int, recalls: Sequence[Recall]
    ) -> None:
        self._trace, self._steps, self._index, self._recalls = trace, steps, index, recalls
        self._step, self._before = steps[index], steps[index - 1]

    @property
    def is_searching(self) -> bool:
        """Something that it needs now has not been seen yet."""
        return None in self._needed.values()

    def helped(self) -> bool:
        step = self._step
        if step.score > self._before.score:
            return True
        if has_failed(step):
            return False
        if shows_recipe(step):
            return not self._shown.recipe.whole
        if self._way:
            return self._way in self._good_ways
        return (step.command or "").casefold().startswith(("open", "unlock", "take"))

    def why_wasted(self) -> str:
        shown, held = self._shown.recipe, self._held.recipe
        if shown.whole and held != shown:
            return "stale" if held.whole else self._missing()
        gaps = {self._gap(thing, room) for thing, room in self._needed.items() if room}
        if None in gaps or not self._needed:
            return "not_used"
        if gaps:
            return "stale" if "stale" in gaps else self._missing()
        if not set(self._ways_to_explore(self._held)) <= self._good_ways:
            return self._missing()
        return "not_used" if self._way and not has_failed(self._step) else "not_seen"

    def why_fatal(self) -> str:
        if not is_cooking(self._trace.start.goal):
            return "not_used"  # The goal names what must not be taken.
        shown, held, answer = self._shown.recipe, self._held.recipe, self._step.observation
        if not shown.whole:
            return "not_seen"
        said = f"{self._step.command}\n{answer}".casefold()
        food = next((name for name in shown.ingredients if name in said), "")
        if answer.startswith("You burned") and food:
            if self._held.is_cooked(food):
                return "not_used"
            return "stale" if self._held.was_seen_uncooked(food) else self._missing()
        is_cooked = (self._step.command or "").casefold().startswith("cook")
        right, stated = (
            (recipe.cooking if is_cooked else recipe.cutting).get(food) for recipe in (shown, held)
        )
        if held == shown or (stated and stated == right):
            return "not_used"
        return "stale" if stated or held.whole else self._missing()

    @cached_property
    def _shown(self) -> Knowledge:
        return self._knowledge(self._latest(self._index))

    @cached_property
    def _held(self) -> Knowledge:
        if any(recall.every_step for recall in self._recalls):
            return self._shown
        recalled = (item for recall in self._recalls for item in recall.items)
        return self._knowledge([*self._latest(self._trace.start.window), *recalled])

    @cached_property
    def _needed(self) -> dict[str, str | None]:
        """The things to go to next, and their rooms if seen. Empty if it can act where it is."""
        shown, visited = self._shown, set(self._shown.rooms.values())
        rooms = {thing: shown.room_of(thing) for thing in self._things()}
        return {thing: room if room in visited else None for thing, room in rooms.items()}

    @cached_property
    def _good_ways(self) -> set[str]:
        shown = self._shown
        ways = set(self._ways_to_explore(shown) if self.is_searching else ())
        for room in filter(None, self._needed.values()):
            if shown.here and (route := shown.plan.route(shown.here, room.__eq__)):
                ways.update(route[1])
        return ways

    @property
    def _way(self) -> str | None:
        return next((said.went for said in parts_of(self._step.text)), None)

    def _things(self) -> list[str]:
        shown, start = self._shown, self._trace.start
        if wanted := wanted_by(start.goal)[0]:
            return [wanted]
        recipe = shown.recipe
        if not recipe.whole:
            return ["cookbook"]
        # What the walkthrough never takes was in hand from the start.
        walkthrough = start.walkthrough or ()
        taken = "\n".join(command for command in walkthrough if command.startswith("take"))
        missing = [
            food
            for food in recipe.ingredients
            if not shown.was_carried(food) and (food in taken or not taken or shown.room_of(food))
        ]
        uncut = [food for food in recipe.cutting if food not in missing and not shown.is_cut(food)]
        if (uncut and shown.was_carried("knife")) or shown.has_meal:
            return []
        heat = [
            APPLIANCES[how]
            for food, how in recipe.cooking.items()
            if food not in missing and not shown.is_cooked(food)
        ]
        return [*missing, *(["knife"] if uncut else []), *heat] or ["kitchen"]

    def _gap(self, thing: str, room: str) -> str | None:
        """What keeps the prompt from leading to a thing that was seen."""
        held, conditions = self._held, self._trace.start.conditions
        is_listed = not conditions or conditions.shared.get("commands", "listed") == "listed"
        if room == self._shown.here and is_listed:
            return None
        if (stated := held.room_of(thing)) != room:
            return "stale" if stated else _MISSING
        leads = held.here and (held.here == room or held.plan.route(held.here, room.__eq__))
        return None if leads else _MISSING

    def _ways_to_explore(self, known: Knowledge) -> list[str]:
        here, barred = self._shown.here or "", self._shown.barred(self._shown.was_carried)
        ways = [way for way in self._shown.plan.exits[here] if (here, way) not in barred]
        return known.plan.ways_to_explore(here, ways, barred) if known.here else ways

    def _missing(self) -> str:
        """Undetermined if the prompt may have held it, in other words or unreported."""
        trace, start = self._trace, self._trace.start
        reports = start.rule_player or start.contestant == "baseline"
        reports = reports or any(isinstance(event, Recall | Contents) for event in trace.events)
        rewritten = unread_share(trace, self._recalls)
        return _MISSING if reports and not rewritten else "undetermined"

    def _latest(self, count: int) -> list[Item]:
        steps = self._steps[max(0, self._index - count) : self._index]
        return [Item(text=step.text, steps=(step.number,)) for step in steps]

    def _knowledge(self, texts: list[Item]) -> Knowledge:
        return Knowledge(texts, self._trace.start.goal, self._before.number)
