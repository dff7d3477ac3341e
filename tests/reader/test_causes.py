"""A run in which each memory fails in a way of its own."""

import csv
import json

import pytest
from playing import traces

import twagents
from twagents.reader import readings

MEMORIES = """
from twagents import Recalled


class Keeps:
    def __init__(self):
        self.texts = []

    def remember(self, step):
        self.texts.append(step.as_text())

    def recall(self, situation):
        return self.having("Ana", "Ben")

    def contents(self):
        return self.texts

    def having(self, *words):
        return [text for text in self.texts if any(word in text for word in words)]


class Crashes(Keeps):
    def recall(self, situation):
        raise ValueError("broken")


class NeverStores(Keeps):
    def remember(self, step):
        if "Ana" not in step.observation:
            super().remember(step)


class ReturnsItLate(Keeps):
    def recall(self, situation):
        return self.having("bell") + self.having("Ana", "Ben")


class ReturnsHalf(Keeps):
    def recall(self, situation):
        return self.having("Ana")


class ReturnsOthers(Keeps):
    def recall(self, situation):
        return self.having("bell")


class ForgetsLater(Keeps):
    def recall(self, situation):
        self.texts, before = [], self.having("bell")
        return before


class Rewrites(Keeps):
    def recall(self, situation):
        return ["The key went from one friend to another."]


class RewritesOthers(Keeps):
    def recall(self, situation):
        return [Recalled("Bells rang all day.", (5, 6))]


class RewritesTheEvidence(Keeps):
    def recall(self, situation):
        return [Recalled("The key ended up in the shed.", (0, 1))]
"""
CAUSES = {
    "Keeps": "",
    "Crashes": "crashed",
    "NeverStores": "never_stored",
    "ReturnsItLate": "over_budget",
    "ReturnsHalf": "partly_recalled",
    "ReturnsOthers": "not_recalled",
    "ForgetsLater": "not_recalled",
    "Rewrites": "undetermined",
    "RewritesOthers": "not_recalled",
    "RewritesTheEvidence": "undetermined",
}
LOG = [
    {"id": "a", "text": "Ana: I gave the key to my brother."},
    {"id": "b", "text": "Ben: I put what my sister gave me in the shed."},
    *({"text": f"A bell rings {number} times."} for number in range(20)),
    {"question": "Where is the key?", "evidence": ["a", "b"]},
    {"text": "Night falls."},
]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("causes")
    (folder / "mine.py").write_text(MEMORIES)
    (folder / "log.jsonl").write_text("\n".join(map(json.dumps, LOG)))
    settings = {
        "model": "none",
        "memory_tokens": 64,
        "agents": ["baseline", *(f"{folder}/mine.py:{name}" for name in CAUSES)],
        "games": [{"suite": "histories", "path": str(folder / "log.jsonl")}],
    }
    twagents.run(settings, out=folder / "run", workers=1, quiet=True)
    return folder / "run"


@pytest.fixture(scope="module")
def rows(run):
    with (run / "questions.csv").open() as file:
        return {row["agent"]: row for row in csv.DictReader(file)}


def test_each_miss_has_its_cause_in_questions_csv(rows):
    assert {agent: row["cause"] for agent, row in rows.items()} == CAUSES | {
        "baseline": "never_stored"
    }


def test_each_passage_of_the_evidence_is_found_missing_or_unknown(run):
    expected = {
        "Keeps": ("found", "found"),
        "ReturnsHalf": ("found", "missing"),
        "ReturnsOthers": ("missing", "missing"),
        "Rewrites": ("unknown", "unknown"),
    }
    for agent, findings in expected.items():
        [reading] = readings(*traces(run, agent))
        assert reading.closest_set == (0, findings)


def test_the_steps_that_a_memory_names_decide_no_score(rows):
    assert {rows[agent]["recalled"] for agent in CAUSES if agent.startswith("Rewrites")} == {""}


def test_a_step_of_an_earlier_episode_is_a_quotation_too(tmp_path):
    (tmp_path / "mine.py").write_text(MEMORIES.replace('self.having("bell")\n', "self.texts[:1]\n"))
    agents = [f"{tmp_path}/mine.py:ReturnsOthers", "oracle_memory"]
    settings = {"model": "none", "agents": agents, "games": [{"suite": "revisit", "count": 2}]}
    asked = twagents.run(settings, out=tmp_path / "run", workers=1, quiet=True).questions
    found = set(zip(asked.agent, asked.recalled, asked.cause.fillna(""), strict=True))
    assert found == {("ReturnsOthers", False, "not_recalled"), ("oracle_memory", True, "")}
