"""How long a run takes, roughly."""

import os
from dataclasses import dataclass

from twagents.models.settings import DEFAULT_MODEL, ModelSettings
from twagents.runner.estimate.pending import Pending
from twagents.runner.estimate.usage import Usage
from twagents.runner.planning.experiment import HOSTED_CONCURRENCY, Experiment
from twagents.runner.planning.plan import Plan

HARNESS_SECONDS, EMBEDDING_SECONDS, ENGINE_SECONDS = 0.002, 0.01, 0.006
"""For one step or one read of a memory, on one core."""
_STARTING_SECONDS = 10
"""For the workers to start, and for the report."""


@dataclass(frozen=True)
class Speed:
    """A model's seconds for a call of any size, and the tokens that it takes in a second."""

    call_seconds: float
    prompt_tokens: int
    reply_tokens: int

    def seconds(self, usage: Usage) -> float:
        reading = usage.input_tokens / self.prompt_tokens
        return usage.calls * self.call_seconds + reading + usage.output_tokens / self.reply_tokens


_HOSTED = Speed(call_seconds=0.5, prompt_tokens=10_000, reply_tokens=60)
# Measured on two cores, for SmolLM2 and SmolLM3.
_DEFAULT_EMBEDDED = Speed(call_seconds=0, prompt_tokens=45, reply_tokens=17)
_OTHER_EMBEDDED = Speed(call_seconds=0, prompt_tokens=20, reply_tokens=10)


def speed_of(model: ModelSettings) -> Speed:
    if model.provider != "local":
        return _HOSTED
    return _DEFAULT_EMBEDDED if model.name == DEFAULT_MODEL else _OTHER_EMBEDDED


def episodes_at_once(experiment: Experiment, left: list[Pending], workers: int | None) -> int:
    """As the driver chooses it. The episodes of one memory come one after another."""
    jobs = len({(each.label, each.series, repeat) for each in left for repeat in each.repeats})
    usual = max(HOSTED_CONCURRENCY, workers or 1)
    return max(1, min(experiment.concurrency or usual, jobs))


def model_seconds(usage: Usage, model: ModelSettings, at_once: int) -> float:
    """The embedded model answers one request at a time, however many wait."""
    return speed_of(model).seconds(usage) / (1 if model.provider == "local" else at_once)


def own_seconds(plan: Plan, left: list[Pending], workers: int | None, at_once: int) -> float:
    """Of the harness, the embedder and the engine, on the cores that the run will use."""
    seconds = 0.0
    for each in left:
        embeds = "embedder" in plan.agents[each.label].wants
        seconds += (each.steps + each.reads) * (HARNESS_SECONDS + EMBEDDING_SECONDS * embeds)
        seconds += each.steps * ENGINE_SECONDS * plan.in_engine(each.label, each.episode)
    cores = os.cpu_count() or 1
    return _STARTING_SECONDS + seconds / min(cores, workers or cores, at_once)
