"""An episode without the engine: an agent takes in a history, and is asked where it stands."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from twagents.protocols import Situation
from twagents.reader.answers import named_answer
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
            put_question(question, replace(situation, time=question.time or now), player)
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


def put_question(
    question: Question,
    situation: Situation,
    player: Player,
    by_rules: Callable[[Sequence[Recall]], str] | None = None,
) -> str | None:
    """At each budget. Gives the last choice, which `by_rules` makes where no model answers."""
    spec, recorder = player.spec, player.recorder
    player.catch_up()
    player.question = question
    recorder.add(Asked(question=question))
    answers = question.has_answer and not spec.is_read_in_histories
    if answers and situation.is_question:
        situation = replace(situation, commands=question.choices)
    once: list[Recall] = []
    reply, choice, seconds = None, None, 0.0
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
            if reply:
                choice = named_answer(reply, question)
            else:
                choice = by_rules(once) if by_rules and not answers else None
        recorder.add(Answer(memory_tokens=tokens, reply=reply, choice=choice, seconds=seconds))
    return choice
