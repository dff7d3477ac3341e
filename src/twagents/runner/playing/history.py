"""An episode without the engine: an agent takes in a history, and is asked where it stands."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from twagents.protocols import Situation
from twagents.reader.choices import named_choice
from twagents.runner.playing.messages import Rules
from twagents.runner.playing.player import Player
from twagents.suites.suite import History
from twagents.trace.events import Answer, Asked, Event, Recall
from twagents.trace.evidence import Question


def take_in(history: History, player: Player, rules: Rules) -> None:
    asked_after = defaultdict(list)
    for question in history.questions:
        asked_after[question.after].append(question)
    first = history.steps[0].number if history.steps else 0
    is_quest = bool(history.goal) and history.evidence is None
    now = None
    for step in (None, *history.steps):
        if step:
            now = step.time or now
            player.show(step, "game" if history.goal and step.number == first else "script")
        questions = asked_after[step.number if step else first - 1]
        if questions and is_quest:
            player.list_contents(items=False)
        for question in questions:
            situation = _situation(question, history, player, rules)
            _ask(question, replace(situation, time=question.time or now), player)
    if history.questions:
        player.list_contents(items=True)


def unanswered(history: History, budgets: Sequence[int], events: list[Event]) -> list[Event]:
    """The events of the questions that a crash kept from being put, so that they still count."""
    all_events: list[Event] = []
    for question in history.questions:
        all_events += [
            Asked(question=question),
            *(Answer(memory_tokens=tokens) for tokens in budgets),
        ]
    return all_events[sum(isinstance(event, Asked | Answer) for event in events) :]


def _situation(question: Question, history: History, player: Player, rules: Rules) -> Situation:
    window = player.working.steps
    if history.evidence is None:
        return Situation(question.text, question.text, window=window, is_question=True)
    commands = question.choices if rules.commands == "listed" else ()
    templates = history.templates if rules.commands == "templates" else ()
    return Situation(history.goal, question.text, commands, window, templates)


def _ask(question: Question, situation: Situation, player: Player) -> None:
    spec, recorder = player.spec, player.recorder
    player.catch_up()
    player.question = question
    recorder.add(Asked(question=question))
    answers = question.has_answer and not spec.is_read_in_histories
    if answers and situation.is_question:
        situation = replace(situation, commands=question.choices)
    once: list[Event] = []
    reply, seconds = None, 0.0
    for number, tokens in enumerate(spec.budgets):
        if number and spec.built_in.budget == "ignored":
            for event in once:  # The same prompt is not paid for again.
                recorder.add(event)
        else:
            start, started = len(recorder.events), player.clock()
            if answers:
                reply = player.act(replace(situation, memory_tokens=tokens))
            else:
                player.read(replace(situation, memory_tokens=tokens))
            seconds = round(player.clock() - started, 5)
            once = [event for event in recorder.events[start:] if isinstance(event, Recall)]
        choice = named_choice(reply, question.choices) if reply and question.choices else None
        recorder.add(Answer(memory_tokens=tokens, reply=reply, choice=choice, seconds=seconds))
