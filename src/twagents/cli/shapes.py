"""How much an episode shows and asks: at most, and usually."""

import math
from dataclasses import dataclass
from statistics import fmean

from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Episode
from twagents.suites import SUITES
from twagents.suites.guided_cooking import GuidedCooking
from twagents.suites.probes.probe import Probe
from twagents.suites.suite import HasHistories, History

CHARACTERS_PER_TOKEN = 3
STEP_TOKENS, GOAL_TOKENS, COMMANDS_TOKENS = 1000, 300, 2000
"""The most that is assumed of a game whose text is unknown until it is built."""
_REPLY_IN_STEP, _PROBE_COMMANDS = 100, 200
_USUAL_CHARACTERS = 4
_USUAL_STEP, _USUAL_GOAL, _USUAL_COMMANDS = 60, 40, 100
_USUAL_QUESTION, _USUAL_CHOICES = 35, 20
_LABEL = 6


@dataclass(frozen=True)
class Shape:
    """Sizes are in tokens."""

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


def shapes(episode: Episode, experiment: Experiment) -> tuple[Shape, Shape]:
    """The largest and the usual one."""
    suite, own_steps = SUITES[episode.spec.suite], experiment.max_steps
    if isinstance(suite, Probe):
        return _of_probe(suite, episode, experiment)
    if isinstance(suite, GuidedCooking):
        acts, decisions = suite.outline(episode.spec)
        steps, asked, before = len(acts), len(decisions), fmean(it.after for it in decisions)
        usual = Shape(steps, 0, _USUAL_STEP, _USUAL_QUESTION, 0, asked, steps, before)
        return Shape(steps, 0, commands=0, questions=asked), usual
    if isinstance(suite, HasHistories):
        return _of_history(suite.history(episode.spec))
    openings = own_steps if experiment.on_loss == "restart" else 1
    commands = 0 if experiment.commands == "hidden" else _USUAL_COMMANDS
    usual = Shape(
        1 + own_steps, own_steps, _USUAL_STEP, _USUAL_GOAL, commands, before=own_steps / 2
    )
    return Shape(openings + own_steps, own_steps), usual


def most_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def usual_tokens(text: str) -> float:
    return len(text) / _USUAL_CHARACTERS


def _of_history(history: History) -> tuple[Shape, Shape]:
    texts = [it.as_text() for it in history.steps] or [""]
    asked = [" ".join((it.text, it.text, *it.choices)) for it in history.questions] or [""]
    steps, questions = len(history.steps), len(history.questions)
    most = Shape(steps, 0, max(map(most_tokens, texts)), max(map(most_tokens, asked)), 0, questions)
    step, goal = (fmean(map(usual_tokens, it)) for it in (texts, asked))
    before = fmean([it.after + 1 for it in history.questions] or [0])
    return most, Shape(steps, 0, step + _LABEL, goal, 0, questions, steps, before)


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
    step, goal = most_tokens(longest) + _REPLY_IN_STEP, most_tokens(story.goal)
    most = Shape(shown + decisions, decisions, step, goal, _PROBE_COMMANDS, int(asked))
    told = usual_tokens(story.scene + "".join(story.events) + story.ending)
    usual = Shape(
        shown + needed,
        needed,
        step=told / len(story.steps) + _LABEL,
        goal=usual_tokens(story.goal + story.ending),
        commands=_USUAL_CHOICES,
        questions=int(asked),
        watched=shown,
        before=shown + needed // 2,
    )
    return most, usual
