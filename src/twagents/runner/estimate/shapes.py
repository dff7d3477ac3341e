"""How much an episode shows and asks, at most and as a rule. No text of it is kept."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import fmean

from twagents.agents.batches import Batch
from twagents.agents.labels import as_item, labelled
from twagents.judge import prompt
from twagents.judge.grades import Case
from twagents.protocols import Step
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Episode
from twagents.suites import SUITES
from twagents.suites.guided_cooking import GuidedCooking
from twagents.suites.house import House
from twagents.suites.life.errand import SPARE_STEPS
from twagents.suites.life.suite import Errands, life_of
from twagents.suites.probes.probe import Probe
from twagents.suites.suite import HasHistories, History
from twagents.trace.evidence import Question

# The bounds. Sizes are in tokens.
CHARACTERS_PER_TOKEN = 3
STEP_TOKENS, GOAL_TOKENS, COMMANDS_TOKENS = 1000, 300, 2000
"""The most that is assumed of a game whose text is unknown until it is built."""
_REPLY_IN_STEP, _PROBE_COMMANDS = 100, 200

# The expected figures.
OPEN_ANSWER_TOKENS = 20
USUAL_CHARACTERS = 4
_USUAL_STEP, _USUAL_GOAL, _USUAL_COMMANDS = 60, 40, 100
_USUAL_QUESTION, _USUAL_CHOICES = 35, 20
_LABEL, _EVIDENCE, _COMMAND, _MESSAGE = 6, 50, 5, 4
_HOUSE_STEP, _HOUSE_QUESTIONS = 45, 75
_OPEN_WORDING, _DATE_WORDING = 20, 30
"""What the prompt says besides, at an open question and at a question that has a date."""

Batches = tuple[tuple[int, float], ...]
"""The steps and the tokens of each batch."""


@dataclass(frozen=True)
class Shape:
    """Sizes are in tokens."""

    steps: int
    decisions: int
    step: float = STEP_TOKENS
    goal: float = GOAL_TOKENS
    commands: float = COMMANDS_TOKENS
    reply: float = _COMMAND
    evidence: float = _EVIDENCE
    questions: int = 0
    """Those that a model can be asked."""
    open_questions: int = 0
    """Those of them that a judge may have to grade."""
    judge_prompt: float = 0
    """What a judge reads of one, without the reply."""
    unasked: int = 0
    """Questions without an answer. The memory is read at them, and no model is asked."""
    watched: int = 0
    """The steps that a script plays."""
    before: tuple[float, ...] = (0,)
    """The steps before each decision, or their mean."""
    batches: Batches | None = None
    """None for a probe or a game, where a memory pays for each step."""
    is_chat: bool = False


def shapes(episode: Episode, experiment: Experiment, *, for_model: bool) -> tuple[Shape, Shape]:
    """The episode's largest shape, and its usual shape. Without `for_model` they may be rough."""
    spec, own_steps = episode.spec, experiment.max_steps
    suite = SUITES[spec.suite]
    if isinstance(suite, Probe):
        return _of_probe(suite, episode, experiment)
    if isinstance(suite, GuidedCooking):
        acts, decisions = suite.outline(spec)
        most = Shape(steps=len(acts), decisions=0, commands=0, questions=len(decisions))
        before = tuple(decision.after for decision in decisions)
        return most, replace(
            most, step=_USUAL_STEP, goal=_USUAL_QUESTION, watched=len(acts), before=before
        )
    if isinstance(suite, House | Errands) and not (spec.content or for_model):
        # To build a fresh history can take longer than to play it.
        rough = Shape(spec.options["tokens"] // _HOUSE_STEP, 0, questions=_HOUSE_QUESTIONS)
        return rough, rough
    if episode.has_errands:
        return _of_errands(episode)
    if isinstance(suite, HasHistories):
        history = suite.history(spec)
        most, usual = _of_history(history, followed=episode.followed)
        if experiment.judge and usual.open_questions:
            cases = (Case.of(question, "") for question in history.questions if question.is_open)
            usual = replace(usual, judge_prompt=fmean(map(judge_prompt_tokens, cases)))
        return most, usual
    openings = own_steps if experiment.on_loss == "restart" else 1
    commands = 0 if experiment.commands == "hidden" else _USUAL_COMMANDS
    usual = Shape(
        1 + own_steps, own_steps, _USUAL_STEP, _USUAL_GOAL, commands, before=(own_steps / 2,)
    )
    return Shape(openings + own_steps, own_steps), usual


def most_tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_PER_TOKEN)


def usual_tokens(text: str) -> float:
    return len(text) / USUAL_CHARACTERS


def judge_prompt_tokens(case: Case) -> float:
    return sum(usual_tokens(message["content"]) + _MESSAGE for message in prompt.messages(case))


def _of_history(history: History, *, followed: bool) -> tuple[Shape, Shape]:
    asked = [question for question in history.questions if question.has_answer]
    texts = [step.as_text() for step in history.steps]
    labels = [len(labelled(as_item(step))) - len(step.as_text()) for step in history.steps]
    # A label is mostly digits, which take more tokens than words do.
    largest = [most_tokens(text) + label for text, label in zip(texts, labels, strict=True)]
    usual = [usual_tokens(text) + label / 2 for text, label in zip(texts, labels, strict=True)]
    has_times = any(step.time for step in history.steps)
    wordings = [
        _OPEN_WORDING * question.is_open + _DATE_WORDING * bool(has_times or question.time)
        for question in asked
    ]
    shown = list(zip(map(_as_shown, asked), wordings, strict=True)) or [("", 0)]
    has_sessions = history.is_chat or any(step.session for step in history.steps)
    batches = list(_batches(history, followed=followed))

    def batch_sizes(sizes: list[int] | list[float]) -> Batches | None:
        if not has_sessions:
            return None
        return tuple((len(batch), sum(sizes[step.number] for step in batch)) for batch in batches)

    most = Shape(
        steps=len(history.steps),
        decisions=0,
        step=max(largest, default=0),
        goal=max(most_tokens(text) + 2 * wording for text, wording in shown),
        commands=0,
        questions=len(asked),
        open_questions=sum(question.is_open for question in asked),
        unasked=len(history.questions) - len(asked),
        batches=batch_sizes(largest),
        is_chat=history.is_chat,
    )
    replies = [OPEN_ANSWER_TOKENS if question.is_open else _COMMAND for question in asked]
    return most, replace(
        most,
        step=fmean(usual or [0]),
        goal=fmean(usual_tokens(text) + wording for text, wording in shown),
        reply=fmean(replies or [0]),
        evidence=fmean(list(map(_evidence_tokens, asked)) or [0]),
        watched=len(history.steps),
        before=tuple(question.after + 1 for question in asked) or (0,),
        batches=batch_sizes(usual),
    )


def _of_errands(episode: Episode) -> tuple[Shape, Shape]:
    """The history has the steps of right choices. An agent's own come besides, if it fails."""
    life, free = life_of(episode.spec, with_statements=False), episode.mode == "free"
    most, usual = _of_history(life.as_history(), followed=episode.followed)
    errands = life.errands
    allowed = sum(errand.allowance(free=free) + 2 for errand in errands)
    second_tries = sum(errand.second_tries for errand in errands)
    choices = allowed if free else most.questions + second_tries
    # Each choice ends a batch.
    batches = (*(most.batches or ()), *[(1, most.step * allowed / choices)] * choices)
    commands = COMMANDS_TOKENS if free else 0
    most = replace(
        most, steps=most.steps + allowed, questions=choices, commands=commands, batches=batches
    )
    if free:
        usual, added = replace(usual, commands=_USUAL_COMMANDS), [(1, usual.step)] * allowed
    else:
        added = [(SPARE_STEPS, SPARE_STEPS * usual.step)] * second_tries
    return most, replace(usual, questions=choices, batches=(*(usual.batches or ()), *added))


def _as_shown(question: Question) -> str:
    """A question with choices stands twice in the prompt."""
    if not question.choices:
        return question.text
    return " ".join((question.text, question.text, *question.choices))


def _evidence_tokens(question: Question) -> float:
    passages = question.evidence[0] if question.evidence else ()
    return sum(usual_tokens(passage.text) + _LABEL for passage in passages)


def _batches(history: History, *, followed: bool) -> Iterator[list[Step]]:
    """As `Player` hands them over. Any question ends one, whether a model answers it or not."""
    ends = {question.after for question in history.questions}
    batch = Batch()
    for step in history.steps:
        if batch.ends_before(step):
            yield batch.take()
        batch.add(step)
        if step.number in ends:
            yield batch.take()
    if (history.questions or followed) and (rest := batch.take()):
        yield rest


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
    most = Shape(shown + decisions, decisions, step, goal, _PROBE_COMMANDS, questions=int(asked))
    told = usual_tokens(story.scene + "".join(story.events) + story.ending)
    usual = Shape(
        shown + needed,
        needed,
        step=told / len(story.steps) + _LABEL,
        goal=usual_tokens(story.goal + story.ending),
        commands=_USUAL_CHOICES,
        questions=int(asked),
        watched=shown,
        before=(shown + needed // 2,),
    )
    return most, usual
