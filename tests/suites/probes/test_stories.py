"""What must hold of every probe's text, checked on descriptions that are never compiled."""

import math
import re
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import pytest

from twagents.suites import plan_worlds
from twagents.suites.probes import PROBES
from twagents.suites.probes.verify.shortcuts import off_chance, shortcut_wins

WORLDS = 1000
SETTINGS = [
    *((name, {}) for name in PROBES),
    ("order", {"ask": "first"}),
    ("route", {"ask": "shortcut"}),
]
FAR_SETTINGS = [
    ("recall", {"choices": 2, "distance": 2}),
    ("recall", {"choices": 8, "distance": 300}),
    ("interference", {"facts": 2, "choices": 8}),
    ("interference", {"facts": 200, "choices": 2}),
    ("update", {"changes": 1}),
    ("update", {"changes": 30, "choices": 8}),
    ("chain", {"hops": 8, "choices": 8}),
    ("order", {"events": 3, "choices": 2}),
    ("order", {"events": 200, "choices": 8}),
    ("route", {"rooms": 100}),
    ("route", {"rooms": 99, "ask": "shortcut"}),
    ("affordance", {"examples": 6, "choices": 3}),
    ("affordance", {"examples": 100, "choices": 6}),
    ("revisit", {"episodes": 12, "distance": 40}),
]


def label(value):
    return "-".join(f"{k}{v}" for k, v in value.items()) if isinstance(value, dict) else value


def read(episodes):
    return [step for story in episodes for step in story.steps], episodes[-1].evidence


def worlds(name, options, count):
    """For each world: the twin that is played, and all of its twins, as steps and evidence."""
    return _worlds(name, tuple(options.items()), count)


@cache
def _worlds(name, options, count):
    found = []
    for *_, spec in plan_worlds(name, dict(options), count, 0, Path()):
        twins = [read(episodes) for episodes in PROBES[name].twins(spec)]
        found.append((twins[spec.twin], twins))
    return found


def within_error(wins, games, chance):
    return abs(wins - games * chance) <= 4 * math.sqrt(games * chance * (1 - chance))


def words(text):
    return set(re.findall(r"\w+", text.lower()))


@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=label)
@pytest.mark.slow
class TestOverAThousandWorlds:
    def test_each_block_has_each_position_once_in_no_fixed_order(self, name, options):
        played = [evidence for (_, evidence), _ in worlds(name, options, WORLDS)]
        positions = [evidence.choices.index(evidence.answer) for evidence in played]
        blocks = [tuple(positions[first : first + 4]) for first in range(0, WORLDS, 4)]
        assert all(sorted(block) == [0, 1, 2, 3] for block in blocks)
        assert len(set(blocks)) > 20

    def test_no_word_of_a_name_is_right_more_often_than_chance(self, name, options):
        offered, right = Counter(), Counter()
        for (_, evidence), _ in worlds(name, options, WORLDS):
            times = Counter(word for choice in evidence.choices for word in choice.split())
            offered.update(word for word, count in times.items() if count == 1)
            right.update(word for word in evidence.answer.split() if times[word] == 1)
        assert len(offered) >= 4
        common = (word for word in offered if offered[word] >= 30)
        assert all(within_error(right[word], offered[word], 1 / 4) for word in common)

    def test_the_wording_of_the_question_says_nothing_of_the_position(self, name, options):
        positions = defaultdict(Counter)
        for (steps, evidence), _ in worlds(name, options, WORLDS):
            wording = tuple(steps[-1].split()[:3])
            positions[wording][evidence.choices.index(evidence.answer)] += 1
        for counts in positions.values():
            assert all(within_error(counts[n], counts.total(), 1 / 4) for n in range(4))

    def test_each_shortcut_is_within_sampling_error_of_chance(self, name, options):
        wins = [shortcut_wins(*played) for played, _ in worlds(name, options, WORLDS)]
        for shortcut in wins[0]:
            assert within_error(sum(each[shortcut] for each in wins), WORLDS, 1 / 4), shortcut

    def test_no_two_worlds_read_the_same(self, name, options):
        assert len({tuple(steps) for (steps, _), _ in worlds(name, options, WORLDS)}) == WORLDS


@pytest.mark.parametrize(("name", "options"), SETTINGS + FAR_SETTINGS, ids=label)
class TestAtAnyDials:
    def test_shortcuts_are_exactly_at_chance_over_the_twins(self, name, options):
        assert not [off for _, twins in worlds(name, options, 12) for off in off_chance(twins)]

    def test_only_its_own_step_holds_a_fact(self, name, options):
        for (steps, evidence), _ in worlds(name, options, 12):
            for fact in (*evidence.facts, *evidence.outdated):
                assert [step for step in steps if fact.text in step] == [fact.text]

    def test_the_recorded_distance_is_the_real_one(self, name, options):
        least = PROBES[name].options(**options).distance
        for (steps, evidence), _ in worlds(name, options, 12):
            places = [steps.index(fact.text) for fact in evidence.facts]
            assert places == sorted(places)
            assert len(steps) - 1 - places[-1] == evidence.distance >= least

    def test_twins_differ_only_in_evidence(self, name, options):
        for _, twins in worlds(name, options, 12):
            facts = {fact.text for _, known in twins for fact in known.facts + known.outdated}
            for texts in zip(*(steps for steps, _ in twins), strict=True):
                assert len(set(texts)) == 1 or facts.intersection(texts)

    def test_a_careful_reader_of_the_facts_alone_finds_the_answer(self, name, options):
        for _, twins in worlds(name, options, 12):
            for steps, evidence in twins:
                facts = [fact.text for fact in evidence.facts]
                named = READERS.get(name, by_last_fact)(facts, steps[-1], evidence.choices)
                assert named == [evidence.answer]

    def test_the_whole_history_leads_to_the_same_answer(self, name, options):
        for _, twins in worlds(name, options, 12):
            for steps, evidence in twins:
                needed = SELECTORS.get(name, about_the_thing)(steps[1:-1], steps[-1], evidence)
                assert needed == [fact.text for fact in evidence.facts]


def named_in(text, choices):
    return [choice for choice in choices if choice.partition(" ")[2] in text]


def by_last_fact(facts, question, choices):
    return [c for c in choices if re.search(rf"\b{c.partition(' ')[2]}\b", facts[-1])]


def by_first_fact(facts, question, choices):
    return by_last_fact(facts[:1], question, choices)


def by_dead_reckoning(facts, question, choices):
    compass = {"north": 1j, "east": 1, "south": -1j, "west": -1}
    here = sum(step for fact in facts for way, step in compass.items() if way in words(fact))
    return [f"go {way}" for way, step in compass.items() if here + step == 0]


def by_shared_property(facts, question, choices):
    shared = set.intersection(*(set(fact.split()[1:3]) for fact in facts))
    return [choice for choice in choices if shared & words(choice)]


READERS = {"order": by_first_fact, "route": by_dead_reckoning, "affordance": by_shared_property}


def about_the_thing(events, question, evidence):
    thing = re.search(r"(?:is|Is|holds) the ([\w ]+?)(?::| in )", question)[1]
    return [event for event in events if re.search(rf"\bthe {thing}\b", event)][-1:]


def from_hand_to_hand(events, question, evidence):
    chain = about_the_thing(events, question, evidence)
    holder = chain[0].split()[0]
    for event in events[events.index(chain[0]) + 1 :]:
        if event.startswith(f"{holder} "):
            chain.append(event)
            holder = event.rstrip(".").split()[-1]
    return chain


def by_order_of_sale(events, question, evidence):
    sales = [event for event in events if "sold" in words(event)]
    if not (landmark := re.search(r"before the ([\w ]+):", question)):
        return [sale for sale in sales if named_in(sale, evidence.choices)]
    [place] = [place for place, sale in enumerate(sales) if f" {landmark[1]} " in sale]
    return sales[place - 1 : place + 1]


def from_room_to_room(events, question, evidence):
    here, target = re.findall(r"to the (\w+ \w+)", question)
    walks = [re.search(r"rom the (\w+ \w+) .*to the (\w+ \w+)", event) for event in events]
    [first] = [place for place, walk in enumerate(walks) if walk and walk[1] == target]
    [last] = [place for place, walk in enumerate(walks) if walk and walk[2] == here]
    return events[first : last + 1]


SELECTORS = {
    "chain": from_hand_to_hand,
    "order": by_order_of_sale,
    "route": from_room_to_room,
    "affordance": lambda events, *_: [event for event in events if " makes the " in event],
}


def test_the_cue_of_recall_is_exactly_the_distance_away_and_its_place_varies():
    for distance in (1, 4, 100):
        games = [played for played, _ in worlds("recall", {"distance": distance}, 40)]
        assert {evidence.distance for _, evidence in games} == {distance}
        if distance > 1:
            assert len({steps.index(evidence.facts[0].text) for steps, evidence in games}) >= 3


@pytest.mark.parametrize(("name", "options"), SETTINGS, ids=label)
def test_at_distance_one_only_the_last_mention_is_off_chance(name, options):
    near = worlds(name, options | {"distance": 1}, 40)
    assert {shortcut for _, twins in near for shortcut, _ in off_chance(twins)} <= {
        "mentioned last"
    }


def test_a_long_wait_is_nearly_all_distinct():
    [((steps, _), _)] = worlds("recall", {"distance": 5000}, 1)
    assert len(set(steps)) > 0.98 * len(steps) > 4900


def test_later_links_of_a_chain_share_no_word_with_the_goal():
    for (spec,) in plan_worlds("chain", {"hops": 4}, 50, 0, Path()):
        story = PROBES["chain"].story(spec)
        first, *later = (words(fact.text) & words(story.goal) for fact in story.evidence.facts)
        assert first
        assert later == [set(), set(), set()]


def test_interference_names_what_it_wants_only_in_the_question():
    for (spec,) in plan_worlds("interference", {}, 50, 0, Path()):
        story = PROBES["interference"].story(spec)
        key = words(re.search(r" the (\w+ \w+) in", story.evidence.facts[0].text)[1])
        assert key <= words(story.ending)
        assert not key & words(f"{story.goal} {story.scene}")


def test_update_offers_the_place_that_was_true_before():
    for (_, evidence), _ in worlds("update", {"changes": 10}, 40):
        assert len(evidence.outdated) == 10
        [stale] = by_last_fact([evidence.outdated[-1].text], "", evidence.choices)
        assert stale != evidence.answer


def test_one_success_does_not_settle_an_affordance():
    for (_, evidence), _ in worlds("affordance", {}, 40):
        for fact in evidence.facts:
            assert len(by_shared_property([fact.text], "", evidence.choices)) == 2


def test_revisit_shows_its_fact_in_an_unscored_episode_and_never_in_the_last():
    [world] = plan_worlds("revisit", {"episodes": 3}, 1, 0, Path())
    *earlier, last = (PROBES["revisit"].story(spec) for spec in world)
    [fact] = last.evidence.facts
    assert [spec.scored for spec in world] == [False, False, True]
    assert len({spec.name for spec in world}) == 3
    assert [story.secrets.evidence for story in earlier] == [None, None]
    assert fact.earlier
    assert fact.text not in last.steps
    assert sum(fact.text in story.steps for story in earlier) == 1
