"""Today's code still plays logs/reference."""

import shutil

import numpy as np
import yaml
from figures import RUN
from playing import command
from study_tables import MAIN, PROBES

from twagents.models.embedder import Embedder
from twagents.trace.events import Recall, Write
from twagents.trace.files import read_trace


def test_the_libraries_miss_the_cue_by_our_query_as_the_study_says():
    def recalled(agent, name):
        return {item.text for item in read_trace(RUN / agent / name).of(Recall)[0].items}

    embedder, paths = Embedder(), sorted(RUN.glob("mem0/*"))
    assert len(paths) == 16
    for path in paths:
        trace, found = read_trace(path), recalled("mem0", path.name)
        assert found == recalled("agentscope_static", path.name) == recalled("memorizz", path.name)
        steps = np.array([write.text for write in trace.of(Write)[:-1]])  # The last is in view.
        vectors = np.array(embedder.embed_documents(list(steps)))
        joined, goal = (
            steps[np.argsort(-vectors @ embedder.embed_query(query))]
            for query in (trace.of(Recall)[0].query, trace.start.goal)
        )
        assert set(joined[: len(found)]) == found
        assert trace.start.evidence.facts[0].text in "".join(goal[:2])


def test_the_run_fits_in_15_megabytes():
    files = [*RUN.glob("*/*.jsonl*"), RUN / "responses.sqlite"]
    assert sum(file.stat().st_size for file in files) < 14_000_000  # and episodes.csv


def test_the_first_world_of_each_main_probe_replays(tmp_path):
    """A change of a prompt, a probe or a memory's ranking would void the study, and fails here."""
    settings = yaml.safe_load((RUN / "experiment.yaml").read_bytes())
    unchanged = [agent for agent in MAIN if agent != "langmem"]
    settings["agents"] = [agent for agent in settings["agents"] if agent["label"] in unchanged]
    settings["games"] = [{"suite": probe} for probe in PROBES]
    (tmp_path / "experiment.yaml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    shutil.copy(RUN / "responses.sqlite", tmp_path)
    for agent in unchanged:
        (tmp_path / agent).mkdir()
        for probe in PROBES:
            name = f"{agent}/{probe}-s{settings['seed']}-000.r0.jsonl.gz"
            shutil.copy(RUN / name, tmp_path / name)
    done = command("run", tmp_path, "--replay", "--workers", 1, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "matches the run" in done.stdout
