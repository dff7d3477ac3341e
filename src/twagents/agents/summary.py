"""A rolling summary: the usual answer to a full context."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from twagents.agents.prompt import Prompter
from twagents.memory.saved import read_items, write_items
from twagents.models.meter import Meter
from twagents.models.provider import Request
from twagents.protocols import Recalled, Situation, Step
from twagents.trace.events import Write
from twagents.trace.recorder import Recorder

_WORDS_PER_TOKEN = 0.6
_TASK = (
    "You keep the summary of a text game. Write it again so that it covers the new steps too. "
    "Keep every fact that could matter later, such as where things are, with exact names. "
    "Use at most {words} words. Reply with the summary and nothing else."
)


class Summary:
    """One summary of all steps so far, which the model rewrites as the game goes on."""

    def __init__(
        self,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        every: Annotated[int, Field(ge=1, le=1000, description="steps between rewrites")] = 1,
    ) -> None:
        self._meter, self._recorder, self._every = meter, recorder, every
        tokens = min(prompter.memory_tokens, meter.settings.reply_limit)
        self._task = _TASK.format(words=max(1, int(tokens * _WORDS_PER_TOKEN)))
        self._summary = ""
        self._new: list[Recalled] = []

    def remember(self, step: Step) -> None:
        self._new.append(Recalled(step.as_text(), (step.number,)))
        if len(self._new) >= self._every:
            self._rewrite()

    def recall(self, situation: Situation) -> list[Recalled]:
        return self.contents()

    def contents(self) -> list[Recalled]:
        return [*([Recalled(self._summary)] if self._summary else []), *reversed(self._new)]

    def save(self, folder: Path) -> None:
        write_items(
            folder, "summary", [self._summary, *((item.text, item.steps) for item in self._new)]
        )

    def load(self, folder: Path) -> None:
        self._summary, *new = read_items(folder, "summary")
        self._new = [Recalled(text, tuple(steps)) for text, steps in new]

    def _rewrite(self) -> None:
        steps, self._new = "\n".join(item.text for item in self._new), []
        so_far = f"Summary so far:\n{self._summary}\n\n" if self._summary else ""
        messages = [
            {"role": "system", "content": self._task},
            {"role": "user", "content": f"{so_far}New steps:\n{steps}\n\nWrite the new summary."},
        ]
        # An empty reply is marked as a faulty call, and must not wipe out all that came before.
        if text := self._meter.complete(Request(messages)).content.strip():
            action: Literal["create", "update"] = "update" if self._summary else "create"
            self._summary = text
            self._recorder.add(Write(store="summary", action=action, text=text))
