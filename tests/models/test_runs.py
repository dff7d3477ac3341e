"""Whole runs against servers that misbehave."""

import json

import pytest
from playing import experiment, rows
from scripted import completion, is_check, reader, say

import twagents


def test_a_budget_counts_the_thinking_that_only_the_total_shows(server, tmp_path):
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 1005}
    server.model = lambda body: completion(body, say("look"), usage=usage)
    settings = experiment(server, budget={"tokens": 2000}, concurrency=1)
    with pytest.warns(RuntimeWarning, match="budget"):
        twagents.run(settings, out=tmp_path, workers=1, quiet=True)
    assert len(server.requests) == 2


def test_langmem_wins_on_a_server_that_signs_its_calls_and_cannot_force_them(server, tmp_path):
    forced = []

    def signing(body):
        message = reader(body)
        for made in message.get("tool_calls", []):
            made["extra_content"] = {"signature": "c2ln"}
        return message

    def picky(body):
        if is_check(body):
            return (400, {}, {}) if "tool_choice" in body else None
        forced.append("tool_choice" in body)
        calls = [it for message in body["messages"] for it in message.get("tool_calls", [])]
        return None if all("c2ln" in json.dumps(it) for it in calls) else (400, {}, {})

    server.model, server.fault = signing, picky
    twagents.run(experiment(server, agents=["langmem"]), out=tmp_path, workers=1, quiet=True)
    assert {row["status"] for row in rows(tmp_path)} == {"won"}
    assert not any(forced), "the workers know what the check found"
