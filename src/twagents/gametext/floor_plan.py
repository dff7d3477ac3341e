"""The rooms and passages that some texts show, and the ways through them."""

from collections import defaultdict
from collections.abc import Callable, Collection

from twagents.gametext.names import OPPOSITE


class FloorPlan:
    def __init__(self) -> None:
        self.exits: defaultdict[str, set[str]] = defaultdict(set)
        """By room."""
        self.leads_to: defaultdict[str, dict[str, str]] = defaultdict(dict)
        """By room and direction."""
        self.used: dict[tuple[str, str], int] = {}
        """By room and direction, the latest step that went through it, either way."""

    def add_walk(self, start: str | None, way: str, end: str | None, step: int) -> None:
        """Either end may be unknown."""
        for room, direction, other in ((start, way, end), (end, OPPOSITE[way], start)):
            if room:
                self.exits[room].add(direction)
                self.used[room, direction] = step
                if other:
                    self.leads_to[room][direction] = other

    def route(self, start: str, is_goal: Callable[[str], bool]) -> tuple[int, list[str]] | None:
        """The distance to the nearest goal among the other rooms, and each way that begins it."""
        reached, distance = {start}, 1
        front: dict[str, set[str]] = {}
        for way, room in self.leads_to[start].items():
            front.setdefault(room, set()).add(way)
        while front:
            if ways := {way for room, first in front.items() if is_goal(room) for way in first}:
                return distance, sorted(ways)
            reached.update(front)
            beyond: dict[str, set[str]] = {}
            for room, first in front.items():
                for other in set(self.leads_to[room].values()) - reached:
                    beyond.setdefault(other, set()).update(first)
            front, distance = beyond, distance + 1
        return None

    def ways_to_explore(
        self, here: str, ways: Collection[str], barred: Collection[tuple[str, str]] = ()
    ) -> list[str]:
        """Of `ways`: the untried, or those towards an untried exit, or the least recently used."""

        def has_untried(room: str) -> bool:
            exits = ((room, way) for way in self.exits[room])
            return any(exit_ not in self.used and exit_ not in barred for exit_ in exits)

        if untried := sorted(way for way in ways if (here, way) not in self.used):
            return untried
        route = self.route(here, has_untried)
        if onward := [way for way in route[1] if way in ways] if route else []:
            return onward
        return sorted(ways, key=lambda way: self.used[here, way])[:1]

    def ways_that_may_reach(self, here: str, ways: Collection[str], room: str) -> list[str]:
        """Exits with an unknown end that face such an exit of the room."""
        facing = {OPPOSITE[way] for way in self.exits[room] - self.leads_to[room].keys()}
        return sorted(way for way in ways if way in facing and way not in self.leads_to[here])
