from dataclasses import replace
from pathlib import Path

import pytest

from twagents.suites import build_games, plan_worlds
from twagents.suites.probes import PROBES
from twagents.suites.verify import verify_worlds, window_holds_evidence


def plan(name, count=1, **options):
    return plan_worlds(name, options, count, 0, Path())


NEAR = plan("recall", distance=1, choices=2)
FAR = plan("recall", distance=40, choices=2)


def verify(worlds, **settings):
    usual = {"window": 1, "memory_tokens": 1, "count_tokens": lambda text: len(text.split())}
    return verify_worlds(worlds, **usual | settings, progress=False)


@pytest.fixture(scope="module")
def built():
    """In one go, since each call starts its own worker processes."""
    worlds = [world for name in PROBES for world in plan(name)]
    specs = [replace(spec, twin=twin) for world in worlds for spec in world for twin in range(4)]
    specs += [replace(spec, twin=twin) for (spec,) in NEAR + FAR for twin in range(2)]
    build_games(specs, progress=False)


@pytest.mark.parametrize("name", PROBES)
def test_every_probe_passes(built, name):
    assert verify(plan(name)) == []


def test_a_window_that_holds_the_cue_is_refused_unless_it_is_a_control(built):
    worlds = NEAR
    [warning] = verify(worlds, window=2, control=True)
    assert (warning.level, warning.game) == ("warning", worlds[0][0].name)
    assert '"mentioned last" wins 100%' in warning.message
    [failure] = [each for each in verify(worlds, window=2) if each.level == "failure"]
    assert "a window of 2 holds the evidence" in failure.message
    assert verify(worlds, window=1) == [warning]


def test_it_warns_if_one_end_of_the_history_always_holds_the_cue(built):
    worlds = FAR
    story = PROBES["recall"].story(worlds[0][0])
    cue = story.steps.index(story.evidence.facts[0].text)

    def warnings(steps):
        findings = verify(worlds, memory_tokens=steps, count_tokens=lambda text: 1)
        return [each.message for each in findings if each.level == "warning"]

    assert warnings(cue) == []
    assert f"the first {cue + 1} tokens" in warnings(cue + 1)[0]
    assert "the first and the last 40 tokens" in warnings(40)[0]


@pytest.mark.parametrize("distance", [1, 4, 1000])
def test_the_window_holds_the_cue_only_if_it_is_longer_than_the_distance(distance):
    [(spec,)] = plan("recall", distance=distance)
    assert not window_holds_evidence(spec, distance)
    assert window_holds_evidence(spec, distance + 1)


def test_a_later_event_that_rules_a_choice_out_counts_as_in_the_window():
    specs = [spec for (spec,) in plan("order", count=12)]
    far = [spec for spec in specs if PROBES["order"].story(spec).evidence.distance > 4]
    assert far
    assert all(window_holds_evidence(spec, 5) for spec in far)


def test_a_game_that_asks_nothing_has_no_evidence_to_hold():
    [(earlier, _)] = plan("revisit")
    [(cooking,)] = plan("cooking")
    assert not window_holds_evidence(earlier, 100)
    assert not window_holds_evidence(cooking, 100)
