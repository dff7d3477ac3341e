"""Bounds on the calls, tokens and dollars of the episodes that a run has left to play."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace

from twagents.agents.spec import AgentSpec
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Episode, Job, Plan
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.probes.probe import Probe
from twagents.suites.suite import HasHistories

CHARACTERS_PER_TOKEN = 3
STEP_TOKENS, GOAL_TOKENS, COMMANDS_TOKENS = 1000, 300, 2000
"""What is assumed of a game whose text is unknown until it is built."""
OTHER_TOKENIZER = 1.25
"""`memory_tokens` is counted with our tokenizer, and billed by the model's."""
_HEADINGS, _REPLY_IN_STEP, _PROBE_COMMANDS = 50, 100, 200
_TOOLS, _TOOL_ANSWERS, _SAVING_PROMPT = 600, 200, 2000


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


@dataclass(frozen=True)
class _Shape:
    """The most that an episode shows and asks. Sizes are in tokens."""

    steps: int
    decisions: int
    step: int = STEP_TOKENS
    goal: int = GOAL_TOKENS
    commands: int = COMMANDS_TOKENS
    questions: int = 0


def pending(plan: Plan, folder: RunFolder) -> Iterator[Pending]:
    """Builds no game and calls no model."""
    experiment, begun = plan.experiment, folder.has_traces()
    every = list(range(experiment.repeats))
    for series in plan.series:
        episodes, history = tuple(series.episodes), 0
        has_evidence = all(isinstance(SUITES[it.spec.suite], HasHistories) for it in episodes)
        for episode in episodes:
            calls = any(plan.agents[label].needs.model for label in series.labels)
            shape = _shape(episode, experiment) if calls else _Shape(0, 0)
            history += shape.steps * shape.step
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
                    own = shape
                    if not plan.in_engine(label, episode):
                        asked = 1 if agent.built_in.budget == "ignored" else len(agent.budgets)
                        own = replace(shape, decisions=shape.questions * asked)
                    bounds = _episode(agent, own, history, experiment)
                    yield Pending(label, episode, left, bounds.times(len(left)))


def _shape(episode: Episode, experiment: Experiment) -> _Shape:
    suite, own_steps = SUITES[episode.spec.suite], experiment.max_steps
    if isinstance(suite, HasHistories) and not isinstance(suite, Probe):
        history = suite.history(episode.spec)
        step = max((_tokens(it.as_text()) for it in history.steps), default=0)
        asked = (" ".join((it.text, it.text, *it.choices)) for it in history.questions)
        goal = max(map(_tokens, asked), default=0)
        return _Shape(len(history.steps), 0, step, goal, 0, len(history.questions))
    if not isinstance(suite, Probe):
        openings = own_steps if experiment.on_loss == "restart" else 1
        return _Shape(openings + own_steps, own_steps)
    story = suite.story(episode.spec)
    if not episode.spec.scored:
        shown, decisions = len(story.steps), 0
    elif episode.mode == "guided":
        shown, decisions = len(story.steps), min(own_steps, experiment.choice_steps)
    else:
        shown, decisions = 1, own_steps
    # One step can hold the scene, an event and the question again.
    longest = story.scene + max(story.events, key=len, default="") + story.ending
    step = _tokens(longest) + _REPLY_IN_STEP
    return _Shape(
        shown + decisions,
        decisions,
        step,
        _tokens(story.goal),
        _PROBE_COMMANDS,
        int(episode.spec.scored),
    )


def _episode(agent: AgentSpec, shape: _Shape, history: int, experiment: Experiment) -> Bounds:
    needs, model = agent.needs, experiment.model
    if not needs.model:
        return Bounds(1)
    if needs.decision_calls is None or needs.step_calls is None:
        return Bounds(1, 0, math.inf, math.inf, math.inf)
    recalled = _recalled(agent, history)
    fixed = _tokens(experiment.instructions) + needs.context + _HEADINGS + recalled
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


def _recalled(agent: AgentSpec, history: int) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        cap = agent.options.get("history_tokens") or math.inf
        return min(history, cap * OTHER_TOKENIZER)
    return max(agent.budgets) * OTHER_TOKENIZER


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)
