"""Checks a life against the engine, and its evidence against its own text."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from twagents.game import Game
from twagents.reader import Reader, Verdict
from twagents.suites.life.facts import KEY, PLACE, RECIPE, ROOM, Truth, Value, fact, hops
from twagents.suites.life.generator import open_houses
from twagents.suites.life.houses import names
from twagents.suites.life.houses.plan import HousePlan
from twagents.suites.life.life import Life
from twagents.suites.life.questions import SMALLEST_BUDGET, label_cost
from twagents.suites.life.visit import Visit
from twagents.suites.life.wordings import WORDINGS
from twagents.trace.events import Item
from twagents.trace.evidence import Question

_OF_OTHER_RECIPES = [form for acts in WORDINGS.values() for form in acts["other recipe"]]
_OF_REPAIRS = [form for acts in WORDINGS.values() for form in acts["repaired"]]
_IN_TWO_PARTS = [
    form.split("|") for acts in WORDINGS.values() for form in (*acts["unsaid"], *acts["slip"])
]
_SENTENCE_END = re.compile(r"(?<=[.?]) |\n")


def life_faults(life: Life) -> Iterator[str]:
    with open_houses(life.houses) as games:
        yield from _errand_faults(life, games)
        reader = Reader({step.number: step.observation for step in life.steps})
        truth: Truth = {}
        applied = 0
        for question in sorted([*life.choices, *life.questions], key=lambda each: each.after):
            # Here a fact's version is the step at which it last changed.
            while applied < len(life.changes) and life.changes[applied][0] <= question.after:
                step, name, value = life.changes[applied]
                truth[name], applied = Value(value, step), applied + 1
            faults = chain(
                _question_faults(life, question, truth, games), _reading_faults(question, reader)
            )
            yield from (f"question {question.id}: {fault}" for fault in faults)


def _errand_faults(life: Life, games: dict[str, Game]) -> Iterator[str]:
    for errand in life.errands:
        answers: list[str] = []
        plan = life.plan_of(errand)
        show = lambda _, answer, __, answers=answers: answers.append(answer)  # noqa: E731
        visit = Visit(games[plan.name], plan, dict(errand.truth), errand.lent, show)
        if errand.is_done(visit):
            yield f"errand {errand.id}: it is done before it begins"
        errand.do_legwork(visit, errand.right_answer)
        steps = life.steps[errand.first + 1 : errand.first + 1 + len(answers)]
        if not errand.is_done(visit) or len(answers) > errand.allowance(free=False):
            yield f"errand {errand.id}: the right choices do not get it done within its allowance"
        elif not all(
            answer in step.observation for answer, step in zip(answers, steps, strict=True)
        ):
            yield f"errand {errand.id}: its steps are not the engine's"


def _question_faults(
    life: Life, question: Question, truth: Truth, games: dict[str, Game]
) -> Iterator[str]:
    for passage in question.passages:
        text = life.steps[passage.step or 0].observation
        if (passage.step or 0) > question.after or not all(
            map(text.__contains__, passage.text.split("\n"))
        ):
            yield f"step {passage.step} does not hold its passage"
    if question.evidence and label_cost(question.evidence[0]) > SMALLEST_BUDGET:
        yield f"the evidence does not fit {SMALLEST_BUDGET} tokens"
    if question.unanswerable:
        if any(f" {thing} " in question.text for plan in life.houses for thing in plan.things):
            yield "its thing is in a house"
        return
    assert question.fact is not None
    relations, subject = question.fact.relation.split(), question.fact.subject[0]
    if not set(relations) <= {PLACE, ROOM, KEY, RECIPE}:
        yield from _event_faults(life, question)
        return
    plan = next(plan for plan in life.houses if subject in _subjects(plan))
    subjects = _subjects(plan)
    own = {name: value for name, value in truth.items() if name.partition(" of ")[2] in subjects}
    if not _engine_agrees(games[plan.name], plan, own, relations, subject, question.answer or ""):
        yield f'the engine does not say "{question.answer}"'
    elif step := _unlisted_step(life, question, hops(relations, subject, own), own):
        yield f"step {step} also tells the answer, and is no evidence"
    for passages in question.evidence:
        told = " ".join(passage.text for passage in passages).lower()
        if subject not in told or (question.answer or "") not in told:
            yield "a set of evidence does not name its subject and its answer"


def _reading_faults(question: Question, reader: Reader) -> Iterator[str]:
    """A memory that returns just the evidence must get a yes, whatever the steps' layout."""
    for passages in question.evidence:
        items = [Item(text=passage.text, steps=(passage.step or 0,)) for passage in passages]
        if reader.settles(question, items) is not Verdict.YES:
            yield "the exact reader does not accept a set of its evidence"


def _subjects(plan: HousePlan) -> set[str]:
    return {*plan.things, *plan.furniture, *plan.foods.values()}


def _engine_agrees(
    game: Game, plan: HousePlan, truth: Truth, relations: Sequence[str], subject: str, answer: str
) -> bool:
    answers: list[str] = []
    visit = Visit(game, plan, truth, (), lambda _, text, __: answers.append(text))
    for relation in relations:
        if relation in (PLACE, ROOM):
            subject = visit.holder(subject)
        elif relation == KEY:
            visit.do(f"take {answer} from {names.RACK}")
            visit.walk(visit.holder(subject))
            visit.do(f"unlock {subject} with {answer}")
            return answers[-1].startswith("You unlock")
        else:
            visit.walk(names.KITCHEN)
            visit.do(f"take {names.KNIFE} from {names.COUNTER}")
            for food in plan.foods.values():
                visit.prepare(food, answer if food == subject else truth[fact(RECIPE, food)].name)
            visit.do("prepare meal")
            return visit.holder(names.MEAL) == "yourself"
    return subject == answer


def _unlisted_step(life: Life, question: Question, path: list[str], truth: Truth) -> int | None:
    """One since a fact last changed that names its subject and value, in one sentence or two."""
    listed = {passage.step for passage in chain(*question.evidence)}
    for name in path:
        value, subject = truth[name], name.partition(" of ")[2]
        called = re.compile(rf"\b({subject}|{life.nicknames.get(subject, subject)})\b")
        told = re.compile(rf"\b{value.name}\b")
        # These name any verb, whatever the recipe says.
        idle = [form.format(food=subject, verb=value.name) for form in _OF_OTHER_RECIPES]
        in_two_parts = _in_two_parts(called.pattern, value.name)
        for step in life.steps[value.version + 1 : question.after + 1]:
            if step.number in listed or value.name not in step.observation:
                continue
            before = life.steps[step.number - 1].observation
            for found in in_two_parts.finditer(f"{before}\n{step.observation}"):
                if found.end() > len(before):
                    return step.number
            for sentence in _SENTENCE_END.split(step.observation):
                is_idle = any(form in sentence for form in idle)
                if called.search(sentence) and told.search(sentence) and not is_idle:
                    return step.number
    return None


def _in_two_parts(thing: str, place: str) -> re.Pattern[str]:
    """Finds a first part that names the thing, if the next one gives it the place."""
    fields = {"thing": thing, "place": place, "other": r"\w+ \w+"}
    # What stands between the two is a layout's, and so has no sentence's end.
    forms = (f"{re.escape(first)}[^.?]*?{re.escape(second)}" for first, second in _IN_TWO_PARTS)
    return re.compile(re.sub(r"\\\{(\w+)\\\}", lambda field: fields[field[1]], "|".join(forms)))


def _event_faults(life: Life, question: Question) -> Iterator[str]:
    """A count or a date follows from the dates of the steps, which the engine does not know."""
    assert question.fact is not None
    [passages] = question.evidence
    days = [str(life.steps[passage.step or 0].time)[:10] for passage in passages]
    if question.fact.relation == "date":
        name = fact(KEY, question.fact.subject[0])
        last = max(step for step, own, _ in life.changes if own == name and step <= question.after)
        is_right = question.answer == days[0] == str(life.steps[last].time)[:10]
    else:
        thing, month = question.fact.subject
        steps = (step for step in life.steps[: question.after + 1] if str(step.time)[:7] == month)
        texts = [step.observation for step in steps if thing in step.observation]
        repairs = sum(form.format(thing=thing) in text for form in _OF_REPAIRS for text in texts)
        is_right = question.answer == str(repairs) == str(len(passages))
    if not is_right:
        yield f'the dates of the steps do not give "{question.answer}"'
