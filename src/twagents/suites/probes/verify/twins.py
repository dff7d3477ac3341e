"""Compares what a world's twins showed. Whatever differs between them tells the answer."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from twagents.game import Turn
from twagents.protocols import Step
from twagents.suites.playthrough import Playthrough
from twagents.trace.evidence import Evidence


@dataclass(frozen=True)
class Twin:
    """One twin of a probe's world, whose walkthroughs have all won."""

    episodes: tuple[Playthrough, ...]
    evidence: Evidence

    @property
    def history(self) -> tuple[Turn, ...]:
        """Every step of every episode, up to and including the question."""
        return tuple(turn for episode in self.episodes for turn in episode.turns)[:-1]


def differing_steps(twins: Sequence[Twin]) -> list[int]:
    steps = zip(*(twin.history for twin in twins), strict=False)
    return [step for step, turns in enumerate(steps) if len(set(turns)) > 1]


def evidence_steps(twin: Twin) -> list[int]:
    """The steps that show one of the twin's facts."""
    return [
        step
        for step, turn in enumerate(twin.history)
        if any(fact.text in turn.observation for fact in twin.evidence.facts)
    ]


def evidence_faults(twin: Twin) -> Iterator[str]:
    """Where the record that the controls and the diagnosis trust is not what the game does."""
    evidence, history = twin.evidence, twin.history
    for fact in (*evidence.facts, *evidence.outdated):
        times = sum(fact.text in turn.observation for turn in history)
        if times != 1:
            yield f'the fact "{fact.text}" is shown {times} times, not once'
    if (steps := evidence_steps(twin)) and len(history) - 1 - steps[-1] != evidence.distance:
        actual = len(history) - 1 - steps[-1]
        yield f"the last fact is {actual} steps before the question, not {evidence.distance}"
    if (chosen := twin.episodes[-1].turns[-1].command) != evidence.answer:
        yield f'the walkthrough wins by "{chosen}", but the answer on record is "{evidence.answer}"'
    for choice in evidence.choices:
        if choice not in history[-1].commands:
            yield f'the choice "{choice}" is not listed at the question'


def twin_leaks(twins: Sequence[Twin]) -> Iterator[str]:
    if len({twin.evidence.choices for twin in twins}) > 1:
        yield "the choices, or their order, give the answer away: they differ between twins"
    elif sorted(twin.evidence.answer for twin in twins) != sorted(twins[0].evidence.choices):
        choices, answers = twins[0].evidence.choices, [twin.evidence.answer for twin in twins]
        usual = max(choices, key=answers.count)
        yield (
            f"the answer is choice {choices.index(usual) + 1} in {answers.count(usual)} of "
            f"{len(twins)} twins, so that position wins without memory"
        )
    if len({tuple(episode.goal for episode in twin.episodes) for twin in twins}) > 1:
        yield "the goal gives the answer away: it differs between twins"
    if len({len(twin.history) for twin in twins}) > 1:
        yield "the number of steps gives the answer away: it differs between twins"
    elif leak := next(_step_leaks(twins), None):
        yield leak


def window_leak(twins: Sequence[Twin], window: int) -> str | None:
    telling = differing_steps(twins) + [step for twin in twins for step in evidence_steps(twin)]
    distance = len(twins[0].history) - 1 - max(telling, default=0)
    if not telling or window <= distance:
        return None
    return (
        f"a window of {window} holds the evidence, which is {distance} steps before the question. "
        "Raise the distance, lower the window, or mark the games with `control: true`"
    )


def _step_leaks(twins: Sequence[Twin]) -> Iterator[str]:
    facts = {fact.text for twin in twins for fact in twin.evidence.facts + twin.evidence.outdated}
    histories = [twin.history for twin in twins]
    for step in differing_steps(twins):
        turns = [history[step] for history in histories]
        if len({turn.commands for turn in turns}) > 1:
            yield f"the command list gives the answer away: it differs between twins at step {step}"
        if len({(turn.command, turn.score, turn.invalid) for turn in turns}) > 1:
            yield f"the walkthrough or the score differs between twins at step {step}"
        if not any(fact in turn.observation for fact in facts for turn in turns):
            yield f"step {step} is no evidence, yet differs between twins: {turns[0].observation!r}"


def ends_holding_evidence(
    twin: Twin, window: int, memory_tokens: int, count_tokens: Callable[[str], int]
) -> set[str]:
    """Which of `first` and `last` hold every fact. The window is free, as it is for an agent."""
    history = twin.history
    recallable = range(max(0, len(history) - window))
    needed = set(evidence_steps(twin)).intersection(recallable)

    def holds(steps: Iterable[int]) -> bool:
        missing, spent = set(needed), 0
        for step in steps:
            turn = history[step]
            spent += count_tokens(Step(step, turn.command or None, turn.observation).as_text())
            if not missing or spent > memory_tokens:
                break
            missing.discard(step)
        return not missing

    ends = {"first": recallable, "last": recallable[::-1]}
    return {end for end, steps in ends.items() if holds(steps)}
