"""An episode without the engine: an agent takes in a history, and is asked where it stands."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from twagents.protocols import Situation
from twagents.runner.playing.messages import Rules
from twagents.runner.playing.player import Player
from twagents.suites.suite import History
from twagents.trace.events import Answer, Asked, Event, Recall
from twagents.trace.evidence import Question

_ARTICLES = frozenset({"a", "an", "the"})


def take_in(history: History, player: Player, rules: Rules) -> None:
    asked_after = defaultdict(list)
    for question in history.questions:
        asked_after[question.after].append(question)
    first = history.steps[0].number if history.steps else 0
    is_quest = bool(history.goal) and history.evidence is None
    for step in (None, *history.steps):
        if step:
            player.show(step, "game" if history.goal and step.number == first else "script")
        questions = asked_after[step.number if step else first - 1]
        if questions and is_quest:
            player.list_contents(items=False)
        for question in questions:
            _ask(question, _situation(question, history, player, rules), player)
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


def named_choice(reply: str, choices: Sequence[str]) -> str | None:
    """The one choice that a reply gives, in full or by its telling words. A hedge gives none."""
    named = {choice: _words(choice) for choice in choices}
    lines = [line for line in reply.splitlines() if _words(line).strip()]
    # A model that explains itself gives its choice on the first line or on the last.
    for text in (reply, *lines[-1:], *lines[:1]):
        if exact := [choice for choice, words in named.items() if words == _words(text)]:
            return next((choice for choice in exact if choice == text.strip()), exact[0])
    for text in (reply, *lines[-1:]):
        said, found = _words(text), []
        for choice in sorted(choices, key=lambda choice: -len(named[choice])):
            if named[choice].strip() and named[choice] in said:
                found.append(choice)
                said = said.replace(named[choice], " | ")
        if found:
            if len(found) == 1 and not re.search(r" (?:not|isn t|never) (?:\w+ )?\|", said):
                return found[0]
        elif (
            said.strip()
            and len(part := [choice for choice in choices if said in named[choice]]) == 1
        ):
            return part[0]
    return None


def _words(text: str) -> str:
    words = re.findall(r"[^\W_]+", text.casefold())
    return f" {' '.join([word for word in words if word not in _ARTICLES] or words)} "


def _situation(question: Question, history: History, player: Player, rules: Rules) -> Situation:
    window = player.working.steps
    if history.evidence is None:
        return Situation(question.text, question.text, window=window, is_question=True)
    commands = question.choices if rules.commands == "listed" else ()
    templates = history.templates if rules.commands == "templates" else ()
    return Situation(history.goal, question.text, commands, window, templates)


def _ask(question: Question, situation: Situation, player: Player) -> None:
    spec, recorder = player.spec, player.recorder
    player.question = question
    recorder.add(Asked(question=question))
    answers = bool(question.choices) and not spec.exact
    if answers and situation.is_question:
        situation = replace(situation, commands=question.choices)
    once: list[Event] = []
    reply = None
    for number, tokens in enumerate(spec.budgets):
        if number and spec.built_in.budget == "ignored":
            for event in once:  # The same prompt is not paid for again.
                recorder.add(event)
        else:
            start = len(recorder.events)
            if answers:
                reply = player.act(replace(situation, memory_tokens=tokens))
            else:
                player.read(replace(situation, memory_tokens=tokens))
            once = [event for event in recorder.events[start:] if isinstance(event, Recall)]
        choice = None if reply is None else named_choice(reply, question.choices)
        recorder.add(Answer(memory_tokens=tokens, reply=reply, choice=choice))
