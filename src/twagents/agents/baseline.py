"""The agents that make one model call for a decision."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from twagents.agents.prompt import Prompter
from twagents.memory.history import Recent
from twagents.models.meter import Meter
from twagents.models.provider import Request
from twagents.models.tokens import count_tokens
from twagents.protocols import Memory, Recalled, Situation, Step
from twagents.trace.recorder import Recorder

ASSUMED_CONTEXT = 8192
_TOKENIZER_MARGIN = 0.85
"""The share of a context that is filled, as the model's tokenizer may count more than ours."""


class Baseline:
    """Working memory only: the last `window` steps."""

    def __init__(self, meter: Meter, prompter: Prompter) -> None:
        self._meter, self._prompter = meter, prompter

    def observe(self, step: Step) -> None:
        pass

    def act(self, situation: Situation) -> str:
        messages = self._prompter.messages(situation, self._recall(situation))
        return self._meter.complete(Request(messages, commands=situation.commands)).content

    def _recall(self, situation: Situation) -> Sequence[Recalled]:
        return ()


class WithMemory(Baseline):
    """Baseline, and what one memory recalls within the budget."""

    def __init__(self, memory: Memory, meter: Meter, prompter: Prompter) -> None:
        super().__init__(meter, prompter)
        self.memory = memory

    def observe(self, step: Step) -> None:
        self.memory.remember(step)

    def _recall(self, situation: Situation) -> Sequence[Recalled]:
        budget = self._prompter.budget(situation)
        return budget.recall(lambda: self.memory.recall(situation), situation.as_text())


class FullHistory(WithMemory):
    """Every step that fits the model's context, whatever `memory_tokens` is."""

    def __init__(
        self,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        history_tokens: Annotated[
            int | None, Field(ge=1, description="a cap below the context of the model")
        ] = None,
    ) -> None:
        self._history = Recent()
        super().__init__(self._history, meter, prompter)
        self._recorder, self._history_tokens = recorder, history_tokens

    def contents(self) -> list[Recalled]:
        return self._history.contents()

    def _recall(self, situation: Situation) -> Sequence[Recalled]:
        tokens = self._room(situation)
        budget = self._prompter.budget(situation, tokens)
        kept = budget.recall(lambda: self.memory.recall(situation), "")
        if budget.dropped:
            self._recorder.note("history_dropped", steps=budget.dropped, history_tokens=tokens)
        return kept

    def _room(self, situation: Situation) -> int:
        model = self._meter.settings
        if self._history_tokens and not model.context:
            return self._history_tokens
        context = model.context or ASSUMED_CONTEXT
        fixed = sum(count_tokens(part["content"]) for part in self._prompter.messages(situation))
        room = int((context - min(model.reply_limit, context // 2)) * _TOKENIZER_MARGIN) - fixed
        return max(0, min(room, self._history_tokens or room))
