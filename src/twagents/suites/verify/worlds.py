"""Runs every check on the worlds of one entry of an experiment."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from rich.console import Console
from rich.progress import track

from twagents.suites.building import build_games
from twagents.suites.playthrough import check_walkthroughs, play
from twagents.suites.probes import Probe
from twagents.suites.probes.verify.cheats import cheats
from twagents.suites.probes.verify.shortcuts import imbalances, off_chance
from twagents.suites.probes.verify.twins import (
    Twin,
    ends_holding_evidence,
    evidence_faults,
    twin_leaks,
    window_leak,
)
from twagents.suites.registry import SUITES
from twagents.suites.suite import Finding, GameSpec, HasHistories
from twagents.suites.verify.histories import verify_histories
from twagents.trace.evidence import Evidence

World = tuple[GameSpec, ...]


@dataclass(frozen=True)
class _Played:
    """What is kept of the twin that a run plays, for the checks that span worlds."""

    name: str
    evidence: Evidence
    ends: set[str]


def verify_worlds(
    worlds: Sequence[World],
    *,
    window: int,
    memory_tokens: int,
    count_tokens: Callable[[str], int],
    control: bool = False,
    progress: bool = True,
) -> list[Finding]:
    """Builds and plays the games. With `control`, the evidence may be within easy reach."""
    suite = SUITES[worlds[0][0].suite] if worlds else None
    if suite and not suite.is_probe and isinstance(suite, HasHistories):
        return verify_histories(
            suite,
            [spec for world in worlds for spec in world],
            window=None if control else window,
            memory_tokens=memory_tokens,
            count_tokens=count_tokens,
            progress=progress,
        )
    twins_of = {world[-1].name: _twin_worlds(world) for world in worlds}
    every_twin = [spec for twins in twins_of.values() for twin in twins for spec in twin]
    build_games(every_twin, progress=progress)

    findings: list[Finding] = []
    by_settings: dict[str, list[_Played]] = defaultdict(list)
    for world in track(
        worlds, "Checking games", console=Console(stderr=True), disable=not progress
    ):
        last = world[-1]
        if not SUITES[last.suite].is_probe:
            findings += check_walkthroughs([play(spec) for spec in world], probe=False)
            continue
        twins, failures = _play_twins(last.name, twins_of[last.name])
        findings += failures or _check_twins(last.name, twins, None if control else window)
        if not failures:
            twin = twins[last.twin]
            ends = ends_holding_evidence(twin, window, memory_tokens, count_tokens)
            settings = json.dumps([last.suite, last.options], sort_keys=True)
            by_settings[settings].append(_Played(last.name, twin.evidence, ends))
    for games in by_settings.values():
        findings += _check_together(games, None if control else memory_tokens)
    return findings


def _twin_worlds(world: World) -> list[World]:
    suite = SUITES[world[-1].suite]
    if not isinstance(suite, Probe):
        return [world]
    count = len(suite.twins(world[-1]))
    return [tuple(replace(spec, twin=twin) for spec in world) for twin in range(count)]


def _play_twins(name: str, worlds: Sequence[World]) -> tuple[list[Twin], list[Finding]]:
    twins = []
    for world in worlds:
        episodes = tuple(map(play, world))
        if failures := list(check_walkthroughs(episodes, probe=True)):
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


def _check_together(games: Sequence[_Played], memory_tokens: int | None) -> Iterator[Finding]:
    name = games[0].name
    for imbalance in imbalances([game.evidence for game in games]):
        yield Finding(name, "failure", imbalance)
    ends = sorted(set.intersection(*(game.ends for game in games)))
    if ends and memory_tokens is not None:
        where = f"all {len(games)} games with these settings" if len(games) > 1 else "this game"
        message = (
            f"in {where}, the {' and the '.join(ends)} {memory_tokens} tokens of history hold the "
            "evidence, so a memory needs no search. Raise the distance or lower `memory_tokens`"
        )
        yield Finding(name, "warning", message)
