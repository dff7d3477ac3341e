"""Runs on a real cluster of two nodes, which lives on the loopback address."""

import json
import os
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from playing import experiment, rows, traces
from scripted import is_check

import twagents
from twagents.trace.events import Recall

KEY = "sk-dummy-key-for-the-cluster"
# Tells where it runs, and which files its process has opened.
WITNESS = """
import json, os, sys
import ray

opened = set()
if ray.is_initialized() and ray.get_runtime_context().get_actor_id():
    sys.addaudithook(lambda event, given: event == "open" and opened.add(str(given[0])))

class Witness:
    def remember(self, step):
        pass

    def recall(self, situation):
        games = [it for it in list(opened) if it.endswith((".z8", "game.json"))]
        drivers = (os.environ["DRIVERS_CACHE"], "{own}")
        cached = [it for it in list(opened) if it.startswith(drivers)]
        node = ray.get_runtime_context().get_node_id()
        return [json.dumps([node, bool(games), cached])]
"""
PLAIN = """
class Plain:
    def __init__(self):
        self.seen = []

    def remember(self, step):
        self.seen.append(step.observation)

    def recall(self, situation):
        return self.seen
"""


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    from twagents.runner.ray.session import on_loopback

    with pytest.MonkeyPatch.context() as patch, on_loopback() as options:
        patch.setenv("RAY_AUTH_MODE", "disabled")
        patch.setenv("RAY_TMPDIR", options["_temp_dir"])
        # The nodes get a cache of their own, and no key.
        with pytest.MonkeyPatch.context() as theirs:
            theirs.setenv("DRIVERS_CACHE", os.environ["TWAGENTS_CACHE"])
            theirs.setenv("TWAGENTS_CACHE", tempfile.mkdtemp(dir=options["_temp_dir"]))
            theirs.setenv("TMPDIR", options["_temp_dir"])
            started = Cluster(enable_token_auth=False)
            node = {"node_ip_address": "127.0.0.1", "resources": options["resources"]}
            started.add_node(include_dashboard=False, no_monitor=True, **node)
            started.add_node(**node)
        started.folder = Path(options["_temp_dir"])
        yield started
        started.shutdown()


def play(settings, out, **options):
    twagents.run(settings, out=out, quiet=True, **options)
    return rows(out)


@pytest.mark.extra("ray")
@pytest.mark.report
def test_a_cluster_gives_the_episodes_of_a_local_run(cluster, server, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    (tmp_path / "plain.py").write_text(PLAIN)
    agents = ["baseline", "retrieval", "langmem", f"{tmp_path}/plain.py:Plain"]
    embedder = {"name": "openai:words", "base_url": server.url}
    settings = experiment(server, agents=agents, embedder=embedder)
    local = play(settings, tmp_path / "local", workers=1)
    asked = len(server.requests)

    assert play(settings, tmp_path / "ray", ray=cluster.address) == local
    assert len(local) == 16
    assert {row["status"] for row in local} == {"won", "lost"}
    assert len(server.requests) == 2 * asked
    assert server.keys == {f"Bearer {KEY}"}
    written = [it for it in (*cluster.folder.rglob("*"), *tmp_path.rglob("*")) if it.is_file()]
    assert any(it.name.startswith("gcs_server") for it in written)
    assert not [it for it in written if KEY.encode() in it.read_bytes()]
    assert not list(cluster.folder.glob("twagents-*"))


@pytest.mark.extra("ray")
def test_a_cluster_reads_histories_as_a_local_run_does(cluster, tmp_path):
    settings = experiment(model="none", agents=["shuffled"], memory_tokens=[32, 128])
    assert play(settings, tmp_path / "ray", ray=cluster.address) == play(settings, tmp_path / "own")
    asked = [twagents.load(tmp_path / it).questions.recalled.tolist() for it in ("ray", "own")]
    assert asked[0] == asked[1]
    assert len(asked[0]) == 8


@pytest.mark.extra("ray")
def test_workers_use_both_nodes_and_none_of_the_drivers_files(cluster, server, tmp_path):
    (tmp_path / "witness.py").write_text(WITNESS.replace("{own}", str(tmp_path)))
    settings = experiment(server, agents=[f"{tmp_path}/witness.py:Witness"])
    play(settings, tmp_path / "run", ray=cluster.address)
    told = [json.loads(it.of(Recall)[0].items[0].text) for it in traces(tmp_path / "run")]
    assert len({node for node, _, _ in told}) == 2
    assert [(played, forbidden) for _, played, forbidden in told] == [(True, [])] * 4


@pytest.mark.extra("ray")
def test_a_lost_nodes_episodes_are_played_on_the_other(cluster, server, tmp_path):
    settings = experiment(model=server.settings(timeout=600), agents=["recent"], concurrency=4)
    whole = play(settings, tmp_path / "whole")
    (node,) = cluster.worker_nodes

    def pull_the_plug():
        raylet = psutil.Process(node.all_processes["raylet"][0].process.pid)
        workers = raylet.children(recursive=True)
        cluster.remove_node(node, allow_graceful=False)
        for worker in workers:  # They would outlive their raylet long enough to hand in a reply.
            with suppress(psutil.NoSuchProcess):
                worker.kill()

    lose, calls = threading.Barrier(4, pull_the_plug), []

    def lose_a_node_with_all_in_flight(body):
        if not is_check(body):
            calls.append(body)
            if len(calls) <= 4:
                lose.wait(timeout=500)

    server.fault = lose_a_node_with_all_in_flight
    assert play(settings, tmp_path / "broken", ray=cluster.address) == whole
    assert not cluster.worker_nodes
    assert len(calls) == 6


@pytest.mark.extra("ray")
def test_an_address_that_does_not_answer_is_refused_before_any_call(server, tmp_path):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(twagents.InputError, match=f"cannot reach {address}"):
            play(experiment(server), tmp_path, ray=address)
    with pytest.raises(twagents.InputError, match="must be local, auto"):
        play(experiment(server), tmp_path, ray="no-port")
    assert not server.keys


def test_a_missing_extra_names_its_install_command(server, tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "twagents.runner.ray.session", raising=False)
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(twagents.InputError, match=r'pip install "\.\[ray\]"'):
        play(experiment(server), tmp_path, ray="local")


@pytest.mark.extra("ray")
def test_the_embedded_model_is_refused_on_a_cluster_with_another_machine():
    from twagents.runner.ray.cluster import check_all_here

    with pytest.raises(twagents.InputError, match=r"the node at 203\.0\.113\.7 cannot reach"):
        check_all_here(["127.0.0.1", "203.0.113.7"], "local:some/model")
