"""Which values are keys, and how they are hidden."""

import json
from urllib.parse import quote, quote_plus

import pytest
from pydantic import SecretStr, create_model

from twagents import InputError, keys
from twagents.agents.options import as_json, checked_options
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
        {"command": "serve --api-key MARK --port 80"},
        {"command": "serve --password 'MARK two' --auth-token=MARK-three"},
        {"command": "SERVICE_PAT=MARK serve -H 'Authorization: token MARK-two'"},
        {"command": ["sh", "-c", "serve --key MARK-1"]},
        {"command": ["serve", "--config", '{"apiKey": "MARK"}']},
        {"command": ["docker", "run", "-e", "LOGIN=MARK-login", "image", "MARK81f2c90d"]},
        {"env": {"LOGIN": "MARK-login"}},
        {"url": "https://host.invalid/s/MARK81f2c90d/mcp?code=MARK-code"},
        {"command": ["serve", "MARK-twice"], "env": {"TOKEN": "MARK-twice"}},
    ],
    ids=str,
)
def test_a_key_is_hidden_and_comes_back_from_the_environment(options, monkeypatch):
    recorded, found = keys.hidden(as_json(typed(as_json(options))), "my agent")
    assert "MARK" not in repr(recorded)
    assert set(keys.missing(keys.restored(recorded))) == set(found)
    for name, value in found.items():
        monkeypatch.setenv(name, value)
    assert keys.restored(recorded) == as_json(options)


def test_settings_that_only_sound_like_keys_stay_on_record():
    options = {"max_tokens": 5, "tokenizer": "gpt2", "sort_key": "time", "keywords": ["chest"]}
    options |= {"auth": "none", "headers": {"Accept": "application/json"}, "author": "Ana"}
    assert keys.hidden(options, "agent") == (options, {})


def test_a_servers_settings_and_templates_stay_on_record():
    options = {
        "command": "npx -y @scope/server-memory@2026.8.31 /tmp/ab123456cd/x.js --key ${PAT} "
        "--model claude-3-5-sonnet-20241022 --max-tokens 4096",
        "env": {"NOTES": "{scratch}/a.db", "EMBEDDER": "all-MiniLM-L6-v2", "STAGE": "production"},
        "url": "https://ana:${PW}@host.invalid:8000/v1/{scope}?token=${PAT}&limit=10",
        "store": {"tool": "add", "arguments": {"name": "step {step}", "kind": "conversation"}},
    }
    assert keys.hidden(options, "agent") == (options, {})


def test_a_change_is_noticed_in_what_may_be_a_setting_and_not_in_a_named_key():
    def recorded(**env):
        return keys.nameless(keys.hidden({"env": env}, "agent")[0])

    assert recorded(RANKER="cross-encoder") != recorded(RANKER="plain-cosine")
    assert recorded(API_KEY="first-key") == recorded(API_KEY="second-key")


def test_a_key_is_hidden_however_it_is_escaped():
    key = 'MARK/+"é'
    text = f"{json.dumps(key)} {quote(key)} {quote_plus(key)} {key!r}"
    assert "MARK" not in keys.without_keys(text, {key: "PAT"})


def test_an_option_of_the_wrong_type_is_refused_without_its_key():
    model = create_model("Options", headers=(dict[str, str], ...))
    with pytest.raises(InputError, match=r"^headers: should be a valid dictionary\.$"):
        checked_options("mcp", model, {"headers": "Authorization: Bearer MARK"})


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
