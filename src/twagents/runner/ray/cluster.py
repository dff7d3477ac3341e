"""A Ray cluster as a run sees it: whether its nodes can play, and where each worker goes."""

import math
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import psutil

from twagents.errors import InputError
from twagents.libraries import from_extra
from twagents.runner.planning.plan import Plan
from twagents.runner.playing.messages import ToDriver

with from_extra("ray"):
    import ray
    from ray.exceptions import RayError
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from twagents.runner.ray.link import RayLink
from twagents.runner.ray.session import ray_session

_EPISODES_A_WORKER = 4
_MOST_USUAL_CONCURRENCY = 256
_CHECK_SECONDS = 120
_VARIABLES = {
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "bedrock": (
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AWS_BEARER_TOKEN_BEDROCK",
        "AWS_REGION",
        "AWS_DEFAULT_REGION",
    ),
    "ollama": ("OLLAMA_HOST", "OLLAMA_API_KEY"),
}


@contextmanager
def join_cluster(address: str, plan: Plan, *, replay: bool) -> Iterator["Cluster"]:
    """Raises InputError for a cluster that could not play the plan as this machine would."""
    experiment, agents = plan.experiment, plan.agents.values()
    calls = not replay and any(agent.needs.model for agent in agents)
    embedded = calls and experiment.model.provider == "local"
    with ray_session(address):
        nodes = _nodes()
        if not nodes:
            raise InputError(f"--ray: {address} has no node with a CPU. Start one, and run again.")
        if embedded:
            check_all_here([node["NodeManagerAddress"] for node in nodes], experiment.model.name)
        if address != "local":
            libraries = {name for agent in agents for name in agent.libraries}
            _check_installed(nodes, sorted({"textworld", "jericho", *libraries}))
        providers = () if replay else (experiment.model.provider, experiment.embedder.provider)
        names = {name for provider in providers for name in _VARIABLES.get(provider, ())}
        names.update(filter(None, [experiment.model.key_variable] if providers else []))
        yield Cluster({name: os.environ[name] for name in names if os.environ.get(name)}, embedded)


class Cluster:
    def __init__(self, variables: dict[str, str], embedded: bool) -> None:
        self._variables, self._embedded = variables, embedded
        self._nodes = _nodes()
        self._links: list[RayLink] = []

    def sizes(self, workers: int | None, concurrency: int | None, episodes: int) -> tuple[int, int]:
        """Workers and concurrency: as given, or else to suit the cluster."""
        cores = math.ceil(sum(node["Resources"]["CPU"] for node in self._nodes))
        usual = min(_EPISODES_A_WORKER * (workers or cores), _MOST_USUAL_CONCURRENCY)
        concurrency = concurrency or max(1 if self._embedded else usual, workers or 1)
        return min(workers or min(cores, episodes), concurrency), concurrency

    def open_link(self, deliver: Callable[[ToDriver | None], None]) -> RayLink:
        self._nodes = _nodes() or self._nodes
        busy = Counter(link.node for link in self._links if not link.closed)
        # Ray lists a dead node as alive for some seconds, and a try must not be wasted on it.
        losses = [link.node for link in self._links if link.lost]
        suspects = losses[-(len(self._nodes) - 1) :] if len(self._nodes) > 1 else []

        def load(node: dict[str, Any]) -> tuple[bool, float]:
            return node["NodeID"] in suspects, busy[node["NodeID"]] / node["Resources"]["CPU"]

        self._links.append(RayLink(min(self._nodes, key=load)["NodeID"], self._variables, deliver))
        return self._links[-1]


def check_all_here(addresses: Iterable[str], model: str) -> None:
    own = {interface.address for card in psutil.net_if_addrs().values() for interface in card}
    if others := [
        address for address in addresses if address not in own and not address.startswith("127.")
    ]:
        raise InputError(
            f"--ray: {model} is served on this machine's loopback address, which the node at "
            f"{others[0]} cannot reach. Serve the model where all nodes can, and name it "
            "openai:<model> with a base_url."
        )


def _nodes() -> list[dict[str, Any]]:
    return [node for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU")]


def _check_installed(nodes: list[dict[str, Any]], libraries: list[str]) -> None:
    """A node with other prompts or libraries would mix its results with the rest."""

    # Nested, so that it travels as code and runs on a node that lacks twagents.
    def installed() -> dict[str, str | None]:
        import hashlib
        from importlib import metadata, util
        from pathlib import Path

        found: dict[str, str | None] = dict.fromkeys(["twagents", *libraries])
        if (spec := util.find_spec("twagents")) and spec.origin:
            files = sorted(Path(spec.origin).parent.rglob("*.py"))
            digest = hashlib.sha256(b"".join(file.read_bytes() for file in files))
            found["twagents"] = f"source {digest.hexdigest()[:8]}"
        for name in libraries:
            found[name] = next(
                (distribution.version for distribution in metadata.distributions(name=name)), None
            )
        return found

    task = ray.remote(installed)
    places = (NodeAffinitySchedulingStrategy(node["NodeID"], soft=True) for node in nodes)
    asked = [task.options(num_cpus=0, scheduling_strategy=place).remote() for place in places]
    ours = installed()
    try:
        answers = ray.get(asked, timeout=_CHECK_SECONDS)
    except RayError as error:
        raise InputError(f"--ray: the cluster cannot run a task ({error!s:.300}).") from error
    for node, theirs in zip(nodes, answers, strict=True):
        for name in (name for name in ours if theirs[name] != ours[name]):
            raise InputError(
                f"--ray: {name} is {theirs[name] or 'not installed'} on the node at "
                f"{node['NodeManagerAddress']}, and {ours[name]} here. Install the same on all."
            )
