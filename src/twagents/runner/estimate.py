"""What a run's unplayed episodes will cost: at most, and as expected. `--dry-run` prints it."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass, replace
from statistics import fmean

from twagents.agents.spec import AgentSpec
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Episode, Job, Plan
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.guided_cooking import GuidedCooking
from twagents.suites.probes.probe import Probe
from twagents.suites.suite import HasHistories, History

# The bounds. Sizes are in tokens.
CHARACTERS_PER_TOKEN = 3
STEP_TOKENS, GOAL_TOKENS, COMMANDS_TOKENS = 1000, 300, 2000
"""The most that is assumed of a game whose text is unknown until it is built."""
_OTHER_TOKENIZER = 1.25
"""`memory_tokens` is counted with our tokenizer, and billed by the model's."""
_MOST_HEADINGS, _MOST_TOOLS, _TOOL_ANSWERS, _MOST_SAVING_PROMPT = 50, 600, 200, 2000
_REPLY_IN_STEP, _PROBE_COMMANDS = 100, 200

# The expected figures.
TURNS, THINKING_TOKENS = 3, 500
_USUAL_CHARACTERS = 4
_USUAL_STEP, _USUAL_GOAL, _USUAL_COMMANDS = 60, 40, 100
_USUAL_QUESTION, _USUAL_CHOICES = 35, 20
_USUAL_HEADINGS, _USUAL_TOOLS, _USUAL_SAVING_PROMPT = 35, 180, 200
_LABEL, _EVIDENCE, _COMMAND, _TOOL_CALL, _NOTE = 6, 50, 5, 25, 40


@dataclass(frozen=True)
class Shape:
    """How much an episode shows and asks. Sizes are in tokens."""

    steps: int
    decisions: int
    step: float = STEP_TOKENS
    goal: float = GOAL_TOKENS
    commands: float = COMMANDS_TOKENS
    questions: int = 0
    watched: int = 0
    """The steps that a script plays."""
    before: float = 0
    """The steps before a decision, on average."""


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
        has_evidence = all(
            isinstance(SUITES[episode.spec.suite], HasHistories) for episode in episodes
        )
        for episode in episodes:
            calls = any(plan.agents[label].needs.model for label in series.labels)
            most, usual = _shapes(episode, experiment) if calls else (Shape(0, 0), Shape(0, 0))
            history += most.steps * most.step
            for label in series.labels:
                agent = plan.agents[label]
                if agent.built_in.secret == "evidence" and not has_evidence:
                    continue
                left = every
                if begun:
                    left = [
                        repeat
                        for repeat in every
                        if not folder.is_finished(Job(label, repeat, episodes), episode)
                    ]
                if left:
                    bounds = _bounds(
                        agent, _with_decisions(most, plan, label, episode), history, experiment
                    )
                    expected = bounds
                    if 0 < bounds.calls < math.inf:
                        own = _with_decisions(usual, plan, label, episode)
                        expected = Bounds(1, 0, *_expected_usage(agent, own, earlier, experiment))
                    yield Pending(
                        label, episode, left, bounds.times(len(left)), expected.times(len(left))
                    )
            earlier += usual.steps * usual.step


def _with_decisions(shape: Shape, plan: Plan, label: str, episode: Episode) -> Shape:
    """The shape with the decisions that this agent puts to its model."""
    agent = plan.agents[label]
    if plan.in_engine(label, episode):
        return shape
    asked = 1 if agent.built_in.budget == "ignored" else len(agent.budgets)
    return replace(shape, decisions=shape.questions * asked)


def _bounds(agent: AgentSpec, shape: Shape, history: float, experiment: Experiment) -> Bounds:
    needs, model = agent.needs, experiment.model
    if not needs.model:
        return Bounds(episodes=1)
    if needs.decision_calls is None or needs.step_calls is None:
        return Bounds(episodes=1, calls=math.inf, input_tokens=math.inf, output_tokens=math.inf)
    recalled = _most_recalled(agent, history)
    fixed = _most_tokens(experiment.instructions) + needs.context + _MOST_HEADINGS + recalled
    turn = model.reply_limit + _TOOL_ANSWERS

    def read(calls: int, first: float) -> float:
        """Each call of a loop also reads the turns before it."""
        return sum(min(first + index * turn, model.context or math.inf) for index in range(calls))

    window = min(agent.window * shape.step, history)
    deciding = fixed + shape.goal + window + shape.commands + _MOST_TOOLS * needs.tools
    saving = fixed + _MOST_SAVING_PROMPT + shape.step
    loops = [
        (shape.decisions, needs.decision_calls, deciding),
        (shape.steps, needs.step_calls, saving),
    ]
    calls = sum(count * calls_each for count, calls_each, _ in loops)
    return Bounds(
        episodes=1,
        least_calls=min(1, shape.decisions * needs.decision_calls),
        calls=calls,
        input_tokens=sum(
            count * read(calls_each, first) for count, calls_each, first in loops if count
        ),
        output_tokens=calls * model.reply_limit,
    )


def _most_recalled(agent: AgentSpec, history: float) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        cap = agent.options.get("history_tokens") or math.inf
        return min(history, cap * _OTHER_TOKENIZER)
    return max(agent.budgets) * _OTHER_TOKENIZER


def _expected_usage(
    agent: AgentSpec, shape: Shape, earlier: float, experiment: Experiment
) -> tuple[float, float, float]:
    """Calls, input tokens and output tokens. `earlier` is the tokens of the series so far."""
    needs, model = agent.needs, experiment.model
    seen = earlier + shape.before * shape.step
    fixed = _usual_tokens(experiment.instructions) + needs.context
    prompt = fixed + _USUAL_HEADINGS + shape.goal + shape.commands + _USUAL_TOOLS * needs.tools
    window = min(agent.window, max(1, shape.before)) * shape.step
    recalled = _usual_recalled(agent, max(0, seen - window))
    turns = min(TURNS, needs.decision_calls or 0)
    reply = _TOOL_CALL if turns > 1 else _COMMAND
    # In a loop the first call asks for the memories, and each later one reads the turns before it.
    reads = (
        prompt + window + (recalled if index or turns == 1 else 0) + 2 * index * reply
        for index in range(turns)
    )
    deciding = sum(min(tokens, model.context or math.inf) for tokens in reads)
    # An agent that saves with a tool does so within its turns, once it plays.
    in_turns = needs.tools and needs.step_calls == 1
    saves = (shape.watched if in_turns else shape.steps) if needs.step_calls else 0
    calls = shape.decisions * turns + saves
    read = shape.decisions * deciding + saves * (fixed + _USUAL_SAVING_PROMPT + shape.step)
    written = shape.decisions * turns * reply + saves * _NOTE
    written += calls * THINKING_TOKENS * model.thinks
    return calls, read, min(written, calls * model.reply_limit)


def _usual_recalled(agent: AgentSpec, seen: float) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        return min(seen, agent.options.get("history_tokens") or math.inf)
    if agent.built_in.secret == "evidence":
        seen = min(seen, _EVIDENCE)
    return fmean(min(seen, budget) for budget in agent.budgets)


def _shapes(episode: Episode, experiment: Experiment) -> tuple[Shape, Shape]:
    """The episode's largest shape, and its usual shape."""
    suite, own_steps = SUITES[episode.spec.suite], experiment.max_steps
    if isinstance(suite, Probe):
        return _of_probe(suite, episode, experiment)
    if isinstance(suite, GuidedCooking):
        acts, decisions = suite.outline(episode.spec)
        most = Shape(steps=len(acts), decisions=0, commands=0, questions=len(decisions))
        before = fmean(decision.after for decision in decisions)
        return most, replace(
            most, step=_USUAL_STEP, goal=_USUAL_QUESTION, watched=len(acts), before=before
        )
    if isinstance(suite, HasHistories):
        return _of_history(suite.history(episode.spec))
    openings = own_steps if experiment.on_loss == "restart" else 1
    commands = 0 if experiment.commands == "hidden" else _USUAL_COMMANDS
    usual = Shape(
        1 + own_steps, own_steps, _USUAL_STEP, _USUAL_GOAL, commands, before=own_steps / 2
    )
    return Shape(openings + own_steps, own_steps), usual


def _most_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def _usual_tokens(text: str) -> float:
    return len(text) / _USUAL_CHARACTERS


def _of_history(history: History) -> tuple[Shape, Shape]:
    texts = [step.as_text() for step in history.steps] or [""]
    asked = [
        " ".join((question.text, question.text, *question.choices))
        for question in history.questions
    ] or [""]
    most = Shape(
        steps=len(history.steps),
        decisions=0,
        step=max(map(_most_tokens, texts)),
        goal=max(map(_most_tokens, asked)),
        commands=0,
        questions=len(history.questions),
    )
    return most, replace(
        most,
        step=fmean(map(_usual_tokens, texts)) + _LABEL,
        goal=fmean(map(_usual_tokens, asked)),
        watched=len(history.steps),
        before=fmean([question.after + 1 for question in history.questions] or [0]),
    )


def _of_probe(suite: Probe, episode: Episode, experiment: Experiment) -> tuple[Shape, Shape]:
    story, own_steps, asked = suite.story(episode.spec), experiment.max_steps, episode.spec.scored
    if not asked:
        shown, decisions, needed = len(story.steps), 0, 0
    elif episode.mode == "guided":
        shown, decisions, needed = len(story.steps), min(own_steps, experiment.choice_steps), 1
    else:
        shown, decisions, needed = 1, own_steps, own_steps
    # One step can hold the scene, an event and the question again.
    longest = story.scene + max(story.events, key=len, default="") + story.ending
    step, goal = _most_tokens(longest) + _REPLY_IN_STEP, _most_tokens(story.goal)
    most = Shape(shown + decisions, decisions, step, goal, _PROBE_COMMANDS, int(asked))
    told = _usual_tokens(story.scene + "".join(story.events) + story.ending)
    usual = Shape(
        shown + needed,
        needed,
        step=told / len(story.steps) + _LABEL,
        goal=_usual_tokens(story.goal + story.ending),
        commands=_USUAL_CHOICES,
        questions=int(asked),
        watched=shown,
        before=shown + needed // 2,
    )
    return most, usual
