"""Which of an agent's options are keys."""

import pytest
from pydantic import SecretStr

from twagents import keys
from twagents.agents.options import as_json
from twagents.values import as_meant


@pytest.mark.parametrize(
    "options",
    [
        {"login": SecretStr("MARK")},
        {"graph": {"auth": ["neo4j", "MARK"]}},
        {"openai_key": "MARK-1"},
        {"env": {"SERVICE_TOKEN": "MARK"}},
        {"headers": [["X-Api-Key", "MARK"]]},
        {"store": "host=db user=ana password=MARK"},
        {"url": "redis://:MARK@cache.invalid:6379"},
        {"anything": "sk-MARK-0123456789"},
        {"command": ["serve", "--token=MARK"]},
    ],
    ids=str,
)
def test_a_key_is_hidden_and_comes_back_from_the_environment(options, monkeypatch):
    recorded, found = keys.hidden(as_json(as_meant(as_json(options))), "my agent")
    assert "MARK" not in repr(recorded)
    assert sorted(keys.missing(keys.restored(recorded))) == sorted(found)
    for name, value in found.items():
        monkeypatch.setenv(name, value)
    assert keys.restored(recorded) == as_json(options)


def test_settings_that_only_sound_like_keys_stay_on_record():
    options = {"max_tokens": 5, "tokenizer": "gpt2", "sort_key": "time", "keywords": ["chest"]}
    options |= {"auth": "none", "headers": {"Accept": "application/json"}, "author": "Ana"}
    assert keys.hidden(options, "agent") == (options, {})
