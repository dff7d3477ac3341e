"""Whether keeping one end of the history, with no search at all, would be memory enough."""

from collections.abc import Callable, Iterable

from twagents.protocols import Step
from twagents.suites.playthrough import Twin
from twagents.suites.probes.verify.twins import evidence_steps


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
