"""What release 1d60718 stored opens, continues and replays, with that release's prompts."""

import gzip
import shutil
from pathlib import Path

import pytest
import yaml
from playing import traces
from scripted import reader, say, text_of

import twagents
from twagents.trace.events import Call, Recall

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "stored")


def test_a_stored_run_replays_with_its_plugins(stored, capsys):
    results = twagents.run(stored / "run", replay=True, workers=1)
    assert "matches the run in every episode." in capsys.readouterr().out
    assert sorted(results.episodes.agent) == sorted(["Named", "Notes", "retrieval"] * 2)


def test_a_stored_run_continues_as_it_began_and_still_replays(stored, server):
    prose = "Hmm, the zebra is a fine animal"
    server.model = lambda body: reader(body) if "recognise" in text_of(body) else say(prose)
    settings = yaml.safe_load((stored / "study.yaml").read_bytes())
    settings["model"]["base_url"], settings["games"][0]["count"] = server.url, 3
    (stored / "study.yaml").write_text(yaml.safe_dump(settings))
    twagents.run(stored / "study.yaml", out=stored / "run", workers=1, quiet=True)

    new = {it.start.agent: it for it in traces(stored / "run") if it.start.format == 2}
    assert len(server.requests) == sum(len(it.of(Call)) for it in new.values()) == 6
    options = new["retrieval"].start.conditions.agent["options"]
    assert (options["queries"], options["top_k"], options["cutoff"]) == ("apart", 5, 0.5)
    assert [item.steps for item in new["Notes"].of(Recall)[0].items] == [()] * 8
    assert all(f"> {prose}" in text_of(dict(it.of(Call)[1])) for it in new.values())
    assert len(twagents.run(stored / "run", replay=True, workers=1, quiet=True).episodes) == 9


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("keep: 8", "keep: 7", r"Notes\.options\.keep"),
        ("[retrieval,", "[{name: retrieval, queries: one},", r"retrieval\.options\.queries"),
        ("[: self.keep]", "[:1]", r"Notes\.source"),
    ],
)
def test_a_stored_run_still_refuses_a_change(stored, old, new, named):
    for file in (stored / "study.yaml", stored / "notes.py"):
        file.write_text(file.read_text().replace(old, new))
    with pytest.raises(twagents.InputError, match=named):
        twagents.run(stored / "study.yaml", out=stored / "run", dry_run=True)


def test_a_stored_run_of_a_corrected_fault_opens_and_names_the_fault(stored):
    assert len(twagents.load(stored / "unawaited").episodes) == 1
    with pytest.raises(twagents.InputError, match=r"since been corrected.*never awaited"):
        twagents.run(stored / "unawaited", replay=True, quiet=True)


def test_a_memory_that_was_given_thoughts_does_not_continue(stored):
    record = stored / "run/experiment.yaml"
    settings = yaml.safe_load(record.read_bytes())
    settings["agents"][0] = {"name": "summary", "label": "retrieval", "every": 1}
    settings["recorded"]["agents"]["retrieval"] |= {
        "contestant": "summary",
        "options": {"every": 1},
        "versions": {},
    }
    record.write_text(yaml.safe_dump(settings, sort_keys=False))
    twagents.run(stored / "run", dry_run=True, quiet=True)
    path = next(stored.glob("run/retrieval/*.gz"))
    trace = gzip.decompress(path.read_bytes()).replace(b'"acting"', b'"remembering"')
    path.write_bytes(gzip.compress(trace.replace(b'"Hmm,', b'"<think>So.</think>')))
    with pytest.raises(twagents.InputError, match=r"since been corrected.*the model's thoughts"):
        twagents.run(stored / "run", dry_run=True, quiet=True)


def _part_of_probes(stored, labels, suites):
    """`probes` is the start of a run that SmolLM2 played. This plans only some of it."""
    record = stored / "probes/experiment.yaml"
    settings = yaml.safe_load(record.read_bytes())
    for agent in settings["agents"]:
        if agent["label"] not in labels:
            shutil.rmtree(record.parent / agent["label"])
    settings["agents"] = [agent for agent in settings["agents"] if agent["label"] in labels]
    settings["games"] = [{"suite": suite} for suite in suites]
    record.write_text(yaml.safe_dump(settings), encoding="utf-8")
    return record.parent


def test_a_stored_run_of_a_real_model_opens_with_every_contestant(stored):
    episodes = twagents.load(stored / "probes").episodes
    assert (episodes.agent.nunique(), len(episodes)) == (16, 26)
    assert set(episodes.status) == {"won", "lost"}


def test_a_stored_run_of_a_real_model_replays(stored, capsys):
    unchanged = ["baseline", "retrieval", "recent", "shuffled", "oracle_memory"]
    run = _part_of_probes(stored, unchanged, ["recall", "interference", "update"])
    assert len(twagents.run(run, replay=True, workers=1).episodes) == 15
    assert "matches the run in every episode." in capsys.readouterr().out


@pytest.mark.parametrize(
    ("label", "fault"),
    [
        ("langmem", "could update no fact"),
        pytest.param("mem0", "keyword search", marks=pytest.mark.extra("mem0")),
        pytest.param("agentscope_static", "keyword search", marks=pytest.mark.extra("agentscope")),
        pytest.param("memorizz", "recency", marks=pytest.mark.extra("memorizz")),
    ],
)
def test_a_library_with_a_corrected_fault_refuses_and_names_it(stored, label, fault):
    run = _part_of_probes(stored, [label], ["recall"])
    with pytest.raises(twagents.InputError, match=f"{label} played with a fault.*{fault}"):
        twagents.run(run, dry_run=True, quiet=True)
