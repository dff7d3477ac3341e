"""Bounds on the calls, tokens and dollars of the episodes that a run has left to play."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

from twagents.agents.spec import AgentSpec
from twagents.cli.expected import expected_usage
from twagents.cli.shapes import Shape, most_tokens, shapes
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Episode, Job, Plan
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.suite import HasHistories

OTHER_TOKENIZER = 1.25
"""`memory_tokens` is counted with our tokenizer, and billed by the model's."""
_HEADINGS, _TOOLS, _TOOL_ANSWERS, _SAVING_PROMPT = 50, 600, 200, 2000


@dataclass(frozen=True)
class Bounds:
    """All but the first two are upper bounds, and infinite where there is none."""

    episodes: int = 0
    least_calls: int = 0
    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0

    def __add__(self, other: "Bounds") -> "Bounds":
        return Bounds(*map(sum, zip(vars(self).values(), vars(other).values(), strict=True)))

    def times(self, count: int) -> "Bounds":
        return Bounds(*(value * count for value in astuple(self)))


@dataclass(frozen=True)
class Pending:
    """The unfinished repeats of one agent on one game."""

    label: str
    episode: Episode
    repeats: list[int]
    bounds: Bounds
    expected: Bounds
    """Holds what is expected in the place of each upper bound."""


def pending(plan: Plan, folder: RunFolder) -> Iterator[Pending]:
    """Builds no game and calls no model."""
    experiment, begun = plan.experiment, folder.has_traces()
    every = list(range(experiment.repeats))
    for series in plan.series:
        episodes, history, earlier = tuple(series.episodes), 0.0, 0.0
        has_evidence = all(isinstance(SUITES[it.spec.suite], HasHistories) for it in episodes)
        for episode in episodes:
            calls = any(plan.agents[label].needs.model for label in series.labels)
            most, usual = shapes(episode, experiment) if calls else (Shape(0, 0), Shape(0, 0))
            history += most.steps * most.step
            for label in series.labels:
                agent = plan.agents[label]
                if agent.built_in.secret == "evidence" and not has_evidence:
                    continue
                left = every
                if begun:
                    left = [
                        n for n in every if not folder.is_finished(Job(label, n, episodes), episode)
                    ]
                if left:
                    bounds = _episode(agent, _met(most, plan, label, episode), history, experiment)
                    expected = bounds
                    if 0 < bounds.calls < math.inf:
                        own = _met(usual, plan, label, episode)
                        expected = Bounds(1, 0, *expected_usage(agent, own, earlier, experiment))
                    yield Pending(
                        label, episode, left, bounds.times(len(left)), expected.times(len(left))
                    )
            earlier += usual.steps * usual.step


def _met(shape: Shape, plan: Plan, label: str, episode: Episode) -> Shape:
    """The shape with the decisions that this agent puts to its model."""
    agent = plan.agents[label]
    if plan.in_engine(label, episode):
        return shape
    asked = 1 if agent.built_in.budget == "ignored" else len(agent.budgets)
    return replace(shape, decisions=shape.questions * asked)


def _episode(agent: AgentSpec, shape: Shape, history: float, experiment: Experiment) -> Bounds:
    needs, model = agent.needs, experiment.model
    if not needs.model:
        return Bounds(1)
    if needs.decision_calls is None or needs.step_calls is None:
        return Bounds(1, 0, math.inf, math.inf, math.inf)
    recalled = _recalled(agent, history)
    fixed = most_tokens(experiment.instructions) + needs.context + _HEADINGS + recalled
    turn = model.reply_limit + _TOOL_ANSWERS

    def read(calls: int, first: float) -> float:
        """Each call of a loop also reads the turns before it."""
        return sum(min(first + at * turn, model.context or math.inf) for at in range(calls))

    window = min(agent.window * shape.step, history)
    deciding = fixed + shape.goal + window + shape.commands + _TOOLS * needs.tools
    saving = fixed + _SAVING_PROMPT + shape.step
    loops = [
        (shape.decisions, needs.decision_calls, deciding),
        (shape.steps, needs.step_calls, saving),
    ]
    calls = sum(count * each for count, each, _ in loops)
    return Bounds(
        episodes=1,
        least_calls=min(1, shape.decisions * needs.decision_calls),
        calls=calls,
        input_tokens=sum(count * read(each, first) for count, each, first in loops if count),
        output_tokens=calls * model.reply_limit,
    )


def _recalled(agent: AgentSpec, history: float) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        cap = agent.options.get("history_tokens") or math.inf
        return min(history, cap * OTHER_TOKENIZER)
    return max(agent.budgets) * OTHER_TOKENIZER
