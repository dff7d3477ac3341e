"""Runs every check on the worlds of a probe."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from twagents.progress import tracked
from twagents.suites.building import build_games
from twagents.suites.playthrough import check_walkthrough, play
from twagents.suites.probes import PROBES
from twagents.suites.probes.verify.cheats import cheats
from twagents.suites.probes.verify.shortcuts import imbalances, off_chance
from twagents.suites.probes.verify.twins import (
    Twin,
    ends_holding_evidence,
    evidence_faults,
    twin_leaks,
    window_leak,
)
from twagents.suites.suite import Finding, World
from twagents.trace.evidence import Evidence


def verify_probes(
    worlds: Sequence[World],
    window: int,
    memory_tokens: int,
    count_tokens: Callable[[str], int],
    *,
    control: bool,
    progress: bool,
) -> Iterator[Finding]:
    twins_of = {world[-1].name: _twin_worlds(world) for world in worlds}
    every_twin = [spec for twins in twins_of.values() for twin in twins for spec in twin]
    build_games(every_twin, progress=progress)

    # Of the twin that a run plays: its name, its evidence, and the ends of history that hold that.
    by_settings: dict[str, list[tuple[str, Evidence, set[str]]]] = defaultdict(list)
    for *_, last in tracked(worlds, "Checking games", progress):
        twins, failures = _play_twins(last.name, twins_of[last.name])
        yield from failures or _check_twins(last.name, twins, None if control else window)
        if not failures:
            twin = twins[last.twin]
            ends = ends_holding_evidence(twin, window, memory_tokens, count_tokens)
            settings = json.dumps([last.suite, last.options], sort_keys=True)
            by_settings[settings].append((last.name, twin.evidence, ends))
    for games in by_settings.values():
        names, evidence, ends_of_each = zip(*games, strict=True)
        yield from (Finding(names[0], "failure", fault) for fault in imbalances(evidence))
        if not control and (ends := set.intersection(*ends_of_each)):
            where = f"all {len(games)} games with these settings" if games[1:] else "this game"
            message = (
                f"in {where}, the {' and the '.join(sorted(ends))} {memory_tokens} tokens of "
                "history hold the evidence, so a memory needs no search. Raise the distance or "
                "lower `memory_tokens`"
            )
            yield Finding(names[0], "warning", message)


def _twin_worlds(world: World) -> list[World]:
    count = len(PROBES[world[-1].suite].twins(world[-1]))
    return [tuple(replace(spec, twin=twin) for spec in world) for twin in range(count)]


def _play_twins(name: str, worlds: Sequence[World]) -> tuple[list[Twin], list[Finding]]:
    twins = []
    for world in worlds:
        episodes = tuple(map(play, world))
        if failures := [
            fault for played in episodes for fault in check_walkthrough(played, probe=True)
        ]:
            return [], failures
        if not (evidence := episodes[-1].game.secrets.evidence):
            return [], [Finding(name, "failure", "the probe's last game records no evidence")]
        twins.append(Twin(episodes, evidence))
    return twins, []


def _check_twins(name: str, twins: Sequence[Twin], window: int | None) -> Iterator[Finding]:
    faults = [fault for twin in twins for fault in evidence_faults(twin)] + list(twin_leaks(twins))
    # The later checks play the twins in step, which takes twins that are alike.
    if faults:
        yield from (Finding(name, "failure", fault) for fault in dict.fromkeys(faults))
        return
    if window is not None and (leak := window_leak(twins, window)):
        yield Finding(name, "failure", leak)
    yield from (Finding(name, "failure", cheat) for cheat in cheats(twins))

    read = [([turn.observation for turn in twin.history], twin.evidence) for twin in twins]
    no_room = twins[0].episodes[-1].spec.options["distance"] == 1
    for shortcut, rate in off_chance(read):
        message = (
            f'the choice "{shortcut}" wins {float(rate):.0%} of the twins, '
            f"where chance is {twins[0].evidence.chance:.0%}"
        )
        if shortcut == "mentioned last" and no_room:
            yield Finding(name, "warning", f"{message}: at distance 1 no decoy can follow the cue")
        else:
            yield Finding(name, "failure", message)
