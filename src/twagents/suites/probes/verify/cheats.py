"""Tries to win a probe without memory: by choosing early, carrying, going back or reading."""

from collections.abc import Iterator, Sequence

from twagents.game.interpreter import Output
from twagents.suites.probes.verify.explorer import Explorer
from twagents.suites.probes.verify.twins import Twin, differing_steps, evidence_steps

_READS = ("look", "inventory", "goal", "help", "score", "listen", "smell", "think", "wait", "undo")
_INSPECTIONS = ("examine", "search", "look under", "touch", "listen to")
_HANDLINGS = ("take", "open", "enter", "push", "pull")
_DIRECTIONS = ("n", "ne", "e", "se", "s", "sw", "w", "nw", "up", "down", "in", "out")
_MOST_PLACES = 100


def cheats(twins: Sequence[Twin]) -> Iterator[str]:
    """Walks the last episode, taking all that it can wherever evidence is shown."""
    games = [twin.episodes[-1] for twin in twins]
    explorer = Explorer([played.game.path for played in games])
    commands = [turn.command for turn in games[0].turns[1:-1]]
    earlier = len(twins[0].history) - 1 - len(commands)
    telling = {step - earlier for twin in twins for step in evidence_steps(twin)}
    telling |= {step - earlier for step in differing_steps(twins)}
    choices, last = twins[0].evidence.choices, len(commands) - 1

    carried: list[str] = []
    for step, command in enumerate(commands):
        if step in telling or step in (0, last):
            if early := _early_choice(explorer, choices):
                yield f'"{early}" settles or betrays the answer at step {step}, before the question'
                return
            carried += _take_all(explorer)
        # A way back that closes only at the question would still shorten the distance.
        if step == last > max(telling, default=-1) and (leak := _search(explorer, carried)):
            yield leak
            return
        explorer.send(command)
    yield from _choice_faults(explorer, twins)
    if leak := _search(explorer, carried, choosing=True):
        yield leak


def _differ(outputs: Sequence[Output]) -> bool:
    return len({(output.text, output.score) for output in outputs}) > 1


def _early_choice(explorer: Explorer, choices: Sequence[str]) -> str | None:
    for choice in choices:
        outputs = explorer.attempt(choice)
        if _differ(outputs) or outputs[0].outcome:
            return choice
    return None


def _take_all(explorer: Explorer) -> Iterator[str]:
    for thing in explorer.things():
        outputs = explorer.attempt(f"take {thing}")
        if any(act.startswith("taking") for output in outputs for act in output.succeeded):
            explorer.send(f"take {thing}")
            yield thing


def _choice_faults(explorer: Explorer, twins: Sequence[Twin]) -> Iterator[str]:
    for choice in twins[0].evidence.choices:
        for number, (twin, output) in enumerate(zip(twins, explorer.attempt(choice), strict=True)):
            if choice != twin.evidence.answer and output.outcome != "lost":
                yield f'the wrong choice "{choice}" does not lose in twin {number}'
                return


def _search(explorer: Explorer, carried: Sequence[str], *, choosing: bool = False) -> str | None:
    """Looks, here and wherever it can get to, for a command that the twins answer differently."""
    seen: set[tuple[str, ...]] = set()

    def visit(path: tuple[str, ...]) -> str | None:
        place = tuple(out.text for look in ("look", "inventory") for out in explorer.attempt(look))
        if place in seen:
            return None
        seen.add(place)
        if len(seen) > _MOST_PLACES:
            return f"over {_MOST_PLACES} places can be reached, too many to rule out a way back"
        things = explorer.things()
        reads = [*_READS, *(f"{verb} {thing}" for verb in _INSPECTIONS for thing in things)]
        moves = [f"go {way}" for way in _DIRECTIONS]
        moves += [f"{verb} {thing}" for verb in _HANDLINGS for thing in things]
        replies: set[str] = set()
        for command in (*reads, *moves):
            with explorer.undone():
                outputs = explorer.send(command)
                if choosing and all(output.outcome for output in outputs):
                    continue
                if _differ(outputs):
                    return _name_leak((*path, command), outputs[0].text, carried)
                # Most moves get one of a few stock refusals, and one look after each is enough.
                goes_on = command in moves and not outputs[0].outcome
                goes_on = goes_on and (bool(outputs[0].succeeded) or outputs[0].text not in replies)
                replies.add(outputs[0].text)
                if goes_on and (leak := visit((*path, command))):
                    return leak
        return None

    return visit(())


def _name_leak(path: Sequence[str], shown: str, carried: Sequence[str]) -> str:
    verb, noun = path[-1].partition(" ")[0], path[-1].rpartition(" ")[2]
    if verb == "goal":
        leak = "the goal gives the answer away"
    elif any(command.startswith(("go ", "enter ", "undo")) for command in path):
        leak = "there is a way back to the evidence"
    elif verb == "inventory" or noun in carried:
        leak = "the evidence can be carried"
    else:
        leak = "the evidence can be read again"
    commands = ", then ".join(f'"{command}"' for command in path)
    return f"{leak}: {commands} shows {shown!r} in one twin and not in another"
