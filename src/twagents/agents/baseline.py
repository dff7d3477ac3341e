"""The agents that make one model call for a decision."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field

from twagents.agents.labels import as_item, cost
from twagents.agents.prompt import Prompter
from twagents.memory.history import Recent
from twagents.models.meter import Meter
from twagents.models.provider import Request
from twagents.models.settings import ModelSettings
from twagents.models.tokens import count_tokens
from twagents.protocols import Latest, Recalled, Situation, Step
from twagents.trace.events import Recall
from twagents.trace.recorder import Recorder

ASSUMED_CONTEXT = 8192
_TOKENIZER_MARGIN = 0.85
"""The share of a context that is filled, as the model's tokenizer may count more than ours."""


def history_room(model: ModelSettings) -> int:
    """The tokens of the model's context that `full_history` fills with its prompt."""
    context = model.context or ASSUMED_CONTEXT
    return int((context - min(model.reply_limit, context // 2)) * _TOKENIZER_MARGIN)


class Baseline:
    """Working memory only: the last `window` steps."""

    def __init__(self, meter: Meter, prompter: Prompter) -> None:
        self._meter, self._prompter = meter, prompter

    def observe(self, step: Step) -> None:
        pass

    def act(self, situation: Situation) -> str:
        messages = self._prompter.messages(situation, self.read(situation))
        return self._meter.complete(Request(messages, commands=situation.commands)).content

    def read(self, situation: Situation) -> Sequence[Recalled]:
        """What memory adds to the prompt. The exact reader calls this in place of `act`."""
        return ()


class WithMemory(Baseline):
    """Baseline, and what one memory recalls within the budget."""

    def __init__(self, memory: Any, meter: Meter, prompter: Prompter) -> None:
        super().__init__(meter, prompter)
        self.memory = memory

    def observe(self, step: Step) -> None:
        self.memory.remember(step)

    def read(self, situation: Situation) -> Sequence[Recalled]:
        budget = self._prompter.budget(situation)
        asked = replace(situation, commands=()) if situation.is_question else situation
        return budget.recall(lambda: self.memory.recall(asked), situation.query)


class FullHistory(WithMemory):
    """Every step that fits the model's context, whatever `memory_tokens` is."""

    def __init__(
        self,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        exact: bool,
        history_tokens: Annotated[
            int | None, Field(ge=1, description="a cap below the context of the model")
        ] = None,
    ) -> None:
        self._history = Recent()
        super().__init__(self._history, meter, prompter)
        self._recorder, self._history_tokens = recorder, history_tokens
        self._exact, self._tokens = exact, 0

    def observe(self, step: Step) -> None:
        super().observe(step)
        if self._exact:
            self._tokens += cost(as_item(step))

    def contents(self) -> list[Recalled]:
        return self._history.contents()

    def read(self, situation: Situation) -> Sequence[Recalled]:
        if self._exact and not self._history_tokens and situation.is_question:
            # Listed at every question, the steps would make the trace grow with their square.
            self._recorder.add(Recall(every_step=True, tokens=self._tokens))
            return self.contents()
        tokens = (self._history_tokens or self._tokens) if self._exact else self._room(situation)
        budget = self._prompter.budget(situation, tokens)
        kept = budget.recall(lambda: Latest(self.contents()[::-1]), "")
        if budget.dropped:
            self._recorder.note("history_dropped", steps=budget.dropped, history_tokens=tokens)
        return kept

    def _room(self, situation: Situation) -> int:
        model = self._meter.settings
        if self._history_tokens and not model.context:
            return self._history_tokens
        fixed = sum(count_tokens(part["content"]) for part in self._prompter.messages(situation))
        room = history_room(model) - fixed
        return max(0, min(room, self._history_tokens or room))
