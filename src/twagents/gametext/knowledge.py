"""What some texts state about a quest, once their step labels have ordered and joined them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property

from twagents.gametext.floor_plan import FloorPlan
from twagents.gametext.names import OPPOSITE
from twagents.gametext.recipe import Recipe, read_recipe
from twagents.gametext.wording import Mention, Said, mention, parts_of
from twagents.protocols import Recalled, named_steps
from twagents.trace.events import Item

Text = Recalled | Item
_UNLABELLED = -(10**9)
"""Where texts with no label begin: before all steps, and two apart, so that none joins another."""


class Knowledge:
    def __init__(
        self, texts: Iterable[Text], goal: str, now: int, in_view: Collection[str] = ()
    ) -> None:
        """`now` is the current step, and `in_view` the things that the commands name."""
        self._now, self._in_view = now, in_view
        steps: defaultdict[int, list[Said]] = defaultdict(list)
        for step, said in _placed(texts):
            if step <= now:
                steps[step].append(said)
        # A memory may hold earlier games, and attempts that were lost.
        opening = goal.casefold()
        openings = (n for n, parts in steps.items() if any(_opens(said, opening) for said in parts))
        began = max(openings, default=_UNLABELLED)
        self._steps = {n: steps[n] for n in sorted(steps) if n >= began or n < 0}
        self.plan = FloorPlan()
        self.rooms: dict[int, str] = {}
        """By step, the room in which it ended."""
        self._came_by: dict[int, str] = {}
        self._join()

    @property
    def here(self) -> str | None:
        # The goal says where the cookbook is.
        return self.rooms.get(self._now) or ("kitchen" if "cookbook" in self._in_view else None)

    @property
    def came_by(self) -> str | None:
        """The exit of this room through which the player entered."""
        return self._came_by.get(self._now)

    @cached_property
    def recipe(self) -> Recipe:
        return read_recipe((said.text for _, said in self._parts()), self._in_view)

    @property
    def has_meal(self) -> bool:
        return any("adding the meal to your inventory" in said.text for _, said in self._parts())

    @cached_property
    def keys(self) -> dict[str, str]:
        """By locked door."""
        return dict(lock for _, said in self._parts() for lock in said.locks)

    @cached_property
    def closed_doors(self) -> dict[tuple[str, str], str]:
        """By room and direction, each door that was closed when it was seen."""
        seen = ((self.rooms.get(step), said) for step, said in self._parts() if said.closed_doors)
        return {(room, way): door for room, said in seen if room for door, way in said.closed_doors}

    def barred(self, is_held: Callable[[str], bool]) -> list[tuple[str, str]]:
        """By room and direction, the locked doors whose keys the player lacks."""
        locked = {door for door, key in self.keys.items() if not is_held(key)}
        return [exit_ for exit_, door in self.closed_doors.items() if door in locked]

    def room_of(self, name: str) -> str | None:
        """Where a thing was last seen or left. None if it has been taken since."""
        if name in ("cookbook", "kitchen"):
            return "kitchen"
        return self._room_of(name, through_furniture=True)

    def was_carried(self, name: str) -> bool:
        """Whether the latest word of a thing is that the player has it."""
        for _, said in self._parts(latest_first=True):
            found = mention(said.text, name)
            if name in said.left or (found and found.lies_here):
                return False
            if found or name in said.taken:
                return True
        return False

    def is_cut(self, name: str) -> bool:
        states = (found.cut for *_, found in self._mentions(name))
        return next((cut for cut in states if cut is not None), False)

    def is_cooked(self, name: str) -> bool | None:
        """False only if it was seen uncooked and every command since is known. Twice burns it."""
        for step, said, found in self._mentions(name):
            if found.cooked:
                return True
            if found.cooked is False and step >= 0 and (said.command or said.room or found.carried):
                since = [self._command(later) for later in range(step + 1, self._now + 1)]
                cooking = (text for text in since if text and text.startswith("cook"))
                return False if all(since) and not any(name in text for text in cooking) else None
        return None

    def was_seen_uncooked(self, name: str) -> bool:
        return any(found.cooked is False for *_, found in self._mentions(name))

    def _join(self) -> None:
        for step, parts in self._steps.items():
            before = self.rooms.get(step - 1)
            room = went = None
            stayed = False
            for said in parts:
                room, went = room or said.room, went or said.went
                before, stayed = before or said.came_from, stayed or said.stayed
            if went and not stayed:
                self.plan.add_walk(before if before != room else None, went, room, step)
                self._came_by[step] = OPPOSITE[went]
            elif stayed and (not room or before in (None, room)):
                room = room or before
                if step - 1 in self._came_by:
                    self._came_by[step] = self._came_by[step - 1]
            if room:
                self.rooms[step] = room
                self.plan.exits[room].update(way for said in parts for way in said.exits)

    def _room_of(self, name: str, *, through_furniture: bool) -> str | None:
        for step, said in self._parts(latest_first=True):
            if name not in said.text:
                continue
            found = mention(said.text, name)
            if name in said.taken or (found and found.carried):
                return None
            if name in said.left or (found and found.lies_here):
                room = self.rooms.get(step)
                if not room and said.opened and through_furniture:
                    room = self._room_of(said.opened, through_furniture=False)
                if room:
                    return room
        return None

    def _command(self, step: int) -> str | None:
        return next((said.command for said in self._steps.get(step, ()) if said.command), None)

    def _mentions(self, name: str) -> Iterator[tuple[int, Said, Mention]]:
        """Latest first."""
        for step, said in self._parts(latest_first=True):
            if found := mention(said.text, name):
                yield step, said, found

    def _parts(self, *, latest_first: bool = False) -> Iterator[tuple[int, Said]]:
        steps = reversed(self._steps.items()) if latest_first else self._steps.items()
        return ((step, said) for step, parts in steps for said in parts)


def _placed(texts: Iterable[Text]) -> Iterator[tuple[int, Said]]:
    """Each part of each text at the steps that the prompt's label names, and at no others."""
    unlabelled = _UNLABELLED
    for text in texts:
        parts, steps = parts_of(text.text), named_steps(text.steps)
        is_run = bool(steps) and steps[-1] - steps[0] + 1 == len(parts)
        for index, said in enumerate(parts):
            own = (steps[0] + index,) if is_run else steps if len(parts) == 1 else ()
            if not (said.label or own):
                unlabelled += 2
            for step in said.label or own or (unlabelled,):
                yield step, said


def _opens(said: Said, goal: str) -> bool:
    return not said.command and bool(said.room and goal) and said.text.startswith(goal)
