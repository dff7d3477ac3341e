"""A rolling summary: the usual answer to a full context."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from twagents.agents.prompt import Prompter
from twagents.memory.saved import read_items, write_items
from twagents.memory.sessions import is_session, place_of, transcript
from twagents.models.meter import Meter
from twagents.models.provider import Request
from twagents.protocols import Recalled, Situation, Step
from twagents.tools.cut_replies import note_if_cut
from twagents.trace.events import Write
from twagents.trace.recorder import Recorder

_WORDS_PER_TOKEN = 0.6
_OF_A_GAME = (
    "You keep the summary of a text game. Write it again so that it covers the new steps too. "
    "Keep every fact that could matter later, such as where things are, with exact names."
)
_OF_A_CHAT = (
    "You keep the summary of a conversation. Write it again so that it covers the new steps too. "
    "Keep every fact that could matter later, with exact names and numbers, and who said it. "
    'Where dates are given, say when things happened, and turn words like "yesterday" into dates.'
)


class Summary:
    """One summary of all steps so far, which the model rewrites as they come."""

    def __init__(
        self,
        meter: Meter,
        prompter: Prompter,
        recorder: Recorder,
        every: Annotated[int, Field(ge=1, le=1000, description="steps between rewrites")] = 1,
    ) -> None:
        self._meter, self._recorder, self._every = meter, recorder, every
        tokens = min(prompter.memory_tokens, meter.settings.reply_limit)
        words, self._is_chat = max(1, int(tokens * _WORDS_PER_TOKEN)), prompter.is_chat
        self._task = (
            f"{_OF_A_CHAT if self._is_chat else _OF_A_GAME} "
            f"Use at most {words} words. Reply with the summary and nothing else."
        )
        self._summary = ""
        self._new: list[Step] = []

    def remember(self, step: Step) -> None:
        self._add([step])

    def remember_many(self, steps: Sequence[Step]) -> None:
        if is_session(steps, is_chat=self._is_chat):
            self._add(steps)
        else:
            for step in steps:
                self.remember(step)

    def recall(self, situation: Situation) -> list[Recalled]:
        return self.contents()

    def contents(self) -> list[Recalled]:
        new = [Recalled(step.as_text(), (step.number,)) for step in reversed(self._new)]
        return [Recalled(self._summary), *new] if self._summary else new

    def save(self, folder: Path) -> None:
        write_items(folder, "summary", [self._summary, *map(astuple, self._new)])

    def load(self, folder: Path) -> None:
        self._summary, *new = read_items(folder, "summary")
        # Earlier files hold a step as its text and a list with its number.
        self._new = [Step(row[1][0], None, row[0]) if len(row) == 2 else Step(*row) for row in new]

    def _add(self, steps: Sequence[Step]) -> None:
        self._new += steps
        if len(self._new) >= self._every:
            self._rewrite()

    def _rewrite(self) -> None:
        steps, self._new = self._new, []
        so_far = f"Summary so far:\n{self._summary}\n\n" if self._summary else ""
        new = f"New steps:\n{transcript(steps)}"
        messages = [
            {"role": "system", "content": self._task},
            {"role": "user", "content": f"{so_far}{new}\n\nWrite the new summary."},
        ]
        reply = self._meter.complete(Request(messages))
        note_if_cut(reply, self._recorder)
        # An empty reply must not wipe out all that came before.
        if text := reply.content.strip():
            action: Literal["create", "update"] = "update" if self._summary else "create"
            self._summary = text
            self._recorder.add(Write(store="summary", action=action, text=text))
        else:
            self._recorder.note("nothing_extracted", **place_of(steps))
