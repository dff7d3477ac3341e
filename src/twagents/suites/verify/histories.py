"""The checks of histories that are no probes: `house`, guided cooking, users' logs and LoCoMo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from twagents.progress import tracked
from twagents.suites.guided_cooking import WIDEST_WINDOW, GuidedCooking
from twagents.suites.guided_cooking.verify import quest_faults
from twagents.suites.house import House
from twagents.suites.house.facts import SMALLEST_BUDGET
from twagents.suites.house.generator import build_houses, house_games
from twagents.suites.house.suite import is_of_a_life
from twagents.suites.house.verify_answers import answer_faults
from twagents.suites.house.verify_evidence import evidence_faults
from twagents.suites.life.houses.plan import HousePlan
from twagents.suites.life.questions import possible_answers
from twagents.suites.life.suite import Errands, life_of
from twagents.suites.life.suite import build_houses as build_houses_of_lives
from twagents.suites.life.verify import life_faults
from twagents.suites.suite import Finding, GameSpec, HasHistories, History, Level
from twagents.suites.verify.guessers import Guessers
from twagents.trace.evidence import Passage, Question

_IDS_NAMED = 5


def verify_histories(
    suite: HasHistories,
    specs: Sequence[GameSpec],
    window: int,
    memory_tokens: int,
    count_tokens: Callable[[str], int],
    progress: bool,
) -> Iterator[Finding]:
    """What voids a result on our own questions only limits one on other people's."""
    is_ours = isinstance(suite, House | GuidedCooking | Errands)
    level: Level = "failure" if is_ours else "warning"
    lives = [spec for spec in specs if isinstance(suite, Errands) or is_of_a_life(spec)]
    suite.prepare(specs, progress)
    build_houses_of_lives(lives, progress)
    if isinstance(suite, House):
        build_houses([spec for spec in specs if spec not in lives], progress)

    def cost(passages: Sequence[Passage]) -> int:
        lines = (f"[step {passage.step}] {passage.text}" for passage in passages)
        return sum(count_tokens(line) + 1 for line in lines)

    # To know which foods and verbs a quest has named is to remember part of its recipe.
    guessers = Guessers(WIDEST_WINDOW if isinstance(suite, GuidedCooking) else None)
    for spec in tracked(specs, "Checking histories", progress):
        history = suite.history(spec)
        life = life_of(spec) if spec in lives else None
        guessers.add(_with_names_as_choices(history, life.houses) if life else history)
        faults = list(_within_window(history, window))
        if life:
            faults += life_faults(life)
        elif isinstance(suite, House):
            faults += _over_budget(history, SMALLEST_BUDGET, cost)
            faults += (*answer_faults(history, house_games(spec)), *evidence_faults(history))
        elif isinstance(suite, GuidedCooking):
            faults += quest_faults(history, spec)
        yield from (Finding(spec.name, level, fault) for fault in faults)
        for notice in _over_budget(history, memory_tokens, cost):
            if notice not in faults:
                yield Finding(spec.name, "warning", notice)
    for (guesser, ability), tally in guessers.tallies().items():
        if tally.beats_chance:
            message = (
                f"{ability}: {guesser} is right in {tally.wins / tally.questions:.0%} of "
                f"{tally.questions}, where chance is {tally.expected / tally.questions:.0%}"
            )
            yield Finding(specs[0].name, level, message)


def _with_names_as_choices(history: History, houses: Sequence[HousePlan]) -> History:
    """Where a model gets no choices, a guesser may still know the answers that are possible."""
    questions = (
        question.model_copy(update={"choices": possible_answers(question, houses)})
        if question.names
        else question
        for question in history.questions
    )
    return replace(history, questions=tuple(questions))


def _within_window(history: History, window: int) -> Iterator[str]:
    seen = [
        question
        for question in history.questions
        if any(
            all((passage.step or 0) > question.after - window for passage in each)
            for each in question.evidence
        )
    ]
    if seen:
        yield f"a window of {window} holds the evidence, so no memory is needed: {_ids(seen)}"


def _over_budget(
    history: History, tokens: int, cost: Callable[[Sequence[Passage]], int]
) -> Iterator[str]:
    answerable = (question for question in history.questions if question.evidence)
    if long := [question for question in answerable if cost(question.evidence[0]) > tokens]:
        yield f"the evidence does not fit {tokens} tokens, even for `oracle_memory`: {_ids(long)}"


def _ids(questions: Sequence[Question]) -> str:
    more = len(questions) - _IDS_NAMED
    named = ", ".join(question.id for question in questions[:_IDS_NAMED])
    return f"question {named}" + (f" and {more} more" if more > 0 else "")
