"""Which values are keys, and how they are hidden."""

import pytest
from pydantic import SecretStr

from twagents import keys
from twagents.agents.options import as_json
from twagents.trace.events import Note
from twagents.trace.recorder import events_without_keys
from twagents.values import typed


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
    recorded, found = keys.hidden(as_json(typed(as_json(options))), "my agent")
    assert "MARK" not in repr(recorded)
    assert sorted(keys.missing(keys.restored(recorded))) == sorted(found)
    for name, value in found.items():
        monkeypatch.setenv(name, value)
    assert keys.restored(recorded) == as_json(options)


def test_settings_that_only_sound_like_keys_stay_on_record():
    options = {"max_tokens": 5, "tokenizer": "gpt2", "sort_key": "time", "keywords": ["chest"]}
    options |= {"auth": "none", "headers": {"Accept": "application/json"}, "author": "Ana"}
    assert keys.hidden(options, "agent") == (options, {})


def test_a_key_that_was_added_is_hidden_in_texts_events_options_and_files(monkeypatch):
    monkeypatch.setattr(keys, "_added", {})
    monkeypatch.setenv("MY_PAT", "MARK-0123")
    assert keys.without_keys("refused MARK-0123") == "refused MARK-0123"
    keys.add_keys({"MY_PAT": "MARK-0123"})
    assert keys.without_keys("refused MARK-0123") == "refused $MY_PAT"
    (note,) = events_without_keys([Note(name="sent", data={"MARK-0123": ["a MARK-0123"]})])
    assert note.data == {"$MY_PAT": ["a $MY_PAT"]}
    assert keys.hidden({"text": "a MARK-0123"}, "agent")[0] == {"text": "a <key from $MY_PAT>"}
    assert keys.hidden_in_file(b"\xff MARK-0123") == b"\xff <key from $MY_PAT>"
    assert keys.restored_in_file(b"\xff <key from $MY_PAT>") == b"\xff MARK-0123"


def test_an_address_is_shown_without_its_password_and_query():
    text = "Is https://ana:p@ss?@db.invalid/v1?code=MARK up? Ask ana@db.invalid."
    assert keys.without_credentials(text) == "Is https://db.invalid/v1 up? Ask ana@db.invalid."
