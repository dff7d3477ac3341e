"""Stores what the dry run expects `make entry` to cost for each library. It needs the extras."""

from pathlib import Path
from tempfile import TemporaryDirectory

import measured

from twagents.benchmark import ERRANDS_1, HOUSE_2, Benchmark
from twagents.models.settings import ModelSettings, with_known_facts
from twagents.runner.driver import plan_of
from twagents.runner.estimate.pending import pending
from twagents.runner.estimate.usage import Usage
from twagents.runner.request import make_request

MODEL = with_known_facts(ModelSettings(name="openai:gpt-6-luna"))
AGENTS = ["mem0", "agentscope", "langmem", "memorizz", "mempalace", "retrieval", "full_history"]


def expected(benchmark: Benchmark, agents: list[str]) -> dict[str, Usage]:
    with TemporaryDirectory() as folder:
        experiment = benchmark.experiment("small") | {"model": MODEL.name, "agents": agents}
        request = make_request(experiment, Path(folder, "run"))
        plan = plan_of(request)
        usage = dict.fromkeys(agents, Usage())
        for episode in pending(plan, request.folder):
            usage[plan.agents[episode.label].entry] += episode.expected
    return usage


def store(agent: str, by_benchmark: dict[str, Usage]) -> None:
    prices = MODEL.prices
    assert prices
    dollars = {name: usage.dollars(prices) for name, usage in by_benchmark.items()}
    measured.store(f"entry {agent}", calls=sum(by_benchmark.values(), Usage()).calls, **dollars)


def main() -> None:
    usage = {benchmark.title: expected(benchmark, AGENTS) for benchmark in (ERRANDS_1, HOUSE_2)}
    for agent in AGENTS:
        store(agent, {name: own[agent] for name, own in usage.items()})


if __name__ == "__main__":
    main()
