"""Plays a guided quest again, asks the engine for each answer, and finds each evidence anew."""

from collections.abc import Iterator, Mapping

from twagents.game.interpreter import Interpreter
from twagents.suites.building import built_game
from twagents.suites.guided_cooking.script import command_for
from twagents.suites.house.verify_answers import read_facts, read_state, read_ways
from twagents.suites.house.verify_evidence import faults_of_sets
from twagents.suites.suite import GameSpec, History
from twagents.trace.evidence import HouseFact, Question


def quest_faults(history: History, spec: GameSpec) -> Iterator[str]:
    engine = Interpreter(built_game(spec).path)
    shown: dict[int, str] = {}
    for step in history.steps:
        reply = engine.send(step.command) if step.command else engine.restart()
        if reply.text != step.observation:
            yield f"step {step.number} is not what the game replies"
            return
        shown[step.number] = step.as_text()
        for question in (asked for asked in history.questions if asked.after == step.number):
            faults = _faults(question, engine, spec, shown)
            yield from (f"question {question.id}: {fault}" for fault in faults)
    if reply.outcome != "won":
        yield "the script does not win"


def _faults(
    question: Question, engine: Interpreter, spec: GameSpec, steps: Mapping[int, str]
) -> Iterator[str]:
    fact = question.fact
    assert fact is not None
    right = [name for name in fact.offered if _is_right(name, fact, engine, spec)]
    choices = [choice for choice in question.choices if set(right) & set(choice.split())]
    if tuple(right) != fact.value or choices != [question.answer]:
        yield f'the game\'s answer is "{", ".join(right) or "none of the choices"}"'
    if set(fact.offered) & set(question.text.removesuffix("?").split()):
        yield "its text names a choice"
    yield from faults_of_sets(question, fact, steps)


def _is_right(choice: str, fact: HouseFact, engine: Interpreter, spec: GameSpec) -> bool:
    if fact.relation == "missing":
        is_ingredient = any(each[:2] == ("base", choice) for each in read_facts(spec))
        return is_ingredient and choice not in engine.attempt("inventory").text
    if fact.relation == "room":
        return read_state(engine).rooms.get(fact.subject[0]) == choice
    if fact.relation == "way":
        arrives = f"-= {fact.subject[1].title()} =-" in engine.attempt(f"go {choice}").text
        return arrives and read_ways(spec).get(fact.subject) == choice
    done = engine.attempt(command_for(choice, fact.subject[0]))
    return "Your score has just gone up" in done.text and not done.outcome
