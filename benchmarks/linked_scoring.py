"""Scores `linked` in one process, with the harness's own budget and reader."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from twagents import Situation
from twagents.agents.budget import RecallBudget
from twagents.agents.labels import Labels
from twagents.memory import LinkedMemory
from twagents.memory.linked.parts import Parts
from twagents.models.embedder import Embedder
from twagents.models.meter import Meter
from twagents.models.settings import ModelSettings
from twagents.reader.reader import Reader, Verdict
from twagents.suites import SUITES, plan_worlds
from twagents.trace.events import Item
from twagents.trace.recorder import Recorder

TUNING_SEED = 901


def histories(suite, count, **options):
    specs = [spec for (spec,) in plan_worlds(suite, options, count, TUNING_SEED, Path())]
    SUITES[suite].prepare(specs, progress=False)
    return [SUITES[suite].history(spec) for spec in specs]


def new_meter():
    """An embedder that has one keeps its vectors in the cache."""
    return Meter(lambda: None, ModelSettings(), Recorder())


def situations(history, memory):
    """Tells the memory each step, and stops at each question that has evidence."""
    asked_after = defaultdict(list)
    for question in history.questions:
        asked_after[question.after] += [question] if question.evidence else []
    for step in history.steps:
        memory.remember(step)
        for question in asked_after[step.number]:
            text, time = question.text, question.time or step.time
            yield question, Situation(text, text, window=(step,), is_question=True, time=time)


def recalled(histories, tokens, *, by_ability, variants=(Parts(),)):  # noqa: B008
    """The share recalled by each variant. `by_ability` weighs the abilities alike."""
    verdicts = [defaultdict(list) for _ in variants]
    for history in histories:
        meter, labels = new_meter(), Labels()
        memory = LinkedMemory(Embedder(meter=meter))
        reader = Reader({step.number: step.as_text() for step in history.steps})
        for step in history.steps:
            labels.add(step)
        for question, situation in situations(history, memory):
            for parts, own in zip(variants, verdicts, strict=True):
                memory._parts = parts
                items = _prompt(memory, situation, tokens, meter, labels)
                is_recalled = reader.settles(question, items) is Verdict.YES
                own[question.ability if by_ability else ""].append(is_recalled)
    return [fmean(map(fmean, own.values())) for own in verdicts]


def _prompt(memory, situation, tokens, meter, labels):
    recorder, situation = Recorder(), replace(situation, memory_tokens=tokens)
    budget = RecallBudget(tokens, situation, meter, recorder, labels)
    budget.recall(lambda: memory.recall(situation), situation.query)
    window = [Item(text=step.as_text(), steps=(step.number,)) for step in situation.window]
    return [*window, *recorder.events[-1].items]
