"""Stands between a library's own agent loop and the meter, and holds it to the run's rules.

The library is given the latest step, so that steps are what it stores. The model is shown the
shared prompt in that step's place, and ends its turns with `act`, as in our own ReAct loop.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from twagents.models.meter import Meter
from twagents.models.provider import ACT, Reply, Request
from twagents.models.stable import without_ids
from twagents.tools.cut_replies import note_if_cut, with_closed_call
from twagents.tools.tool import ACT_TOOL, MOST_CALLS_A_TURN, BadCallError, Tool
from twagents.trace.events import ToolCall, ToolUse
from twagents.trace.recorder import Recorder

SILENCE = "(no reply)"
"""Stands for an empty reply, to which a library would answer with a retry or words of its own."""

Review = Callable[[ToolCall, str], tuple[str, bool]]
"""From a tool's result: what the model is shown of it, and whether the call failed."""


class Turns:
    def __init__(self, meter: Meter, recorder: Recorder, max_turns: int, review: Review) -> None:
        self._meter, self._recorder = meter, recorder
        self._max_turns, self._review = max_turns, review
        self.watch("")

    def watch(self, step: str, tool: str = "") -> None:
        """Starts a watched step: one turn in which only `tool` can be called, or else no call."""
        self._step, self._prompt, self._tool = step, step, tool
        self._commands: tuple[str, ...] = ()
        self._left, self._withheld, self._act = 1, "", ACT_TOOL
        self._final = None if tool else SILENCE
        self._open: dict[str, ToolCall] = {}
        self._shown: dict[str, str] = {}

    def decide(
        self,
        step: str,
        prompt: str,
        commands: tuple[str, ...],
        withheld: str = "",
        act: Tool = ACT_TOOL,
    ) -> None:
        """Starts a decision, in which the tool `withheld` is not offered."""
        self.watch(step)
        self._prompt, self._commands, self._withheld = prompt, commands, withheld
        self._left, self._final, self._act = self._max_turns, None, act

    @property
    def finished(self) -> bool:
        return self._final is not None

    def __call__(self, request: Request) -> Reply:
        if self._open and not any(
            message.get("tool_call_id") in self._open for message in request.messages
        ):
            with self._recorder.remembering():  # A tool that is running asks the model itself.
                return self._meter.complete(request)
        request = replace(request, messages=self._as_shown(request.messages))
        if self._final is not None:
            return Reply(content=self._final)
        self._left -= 1
        reply = self._meter.complete(self._offer(request))
        if self._tool:
            note_if_cut(reply, self._recorder)
            reply = with_closed_call(reply, self._tool)
        elif self._act.is_free_text:
            reply = with_closed_call(reply, ACT, keep_cut_text=True)
        calls = reply.tool_calls[:MOST_CALLS_A_TURN]
        acts = [call for call in calls if call.name == ACT]
        others = [call for call in calls if call.name != ACT]
        if self._tool:
            self._final = SILENCE
        elif acts or not others or not self._left:
            self._final = self._command(acts, reply.content).strip() or SILENCE
        if not others:
            return reply.model_copy(update={"content": self._final, "tool_calls": []})
        self._open = {call.id: call for call in others}
        return reply.model_copy(update={"tool_calls": others})

    def _offer(self, request: Request) -> Request:
        if self._tool:
            tools = [tool for tool in request.tools if tool["function"]["name"] == self._tool]
        elif request.tools:
            own = [tool for tool in request.tools if tool["function"]["name"] != self._withheld]
            tools = [*(own if self._left else []), self._act.schema()]
        else:
            tools = []
        return replace(request, tools=tools, must_call=bool(tools), commands=self._commands)

    def _command(self, acts: list[ToolCall], content: str) -> str:
        for call in acts:
            try:
                result, failed = self._act.call(call.arguments), False
            except BadCallError as error:
                result, failed = f"Error: {error}", True
            self._record(call, result, failed)
            if not failed:
                return result
        return content

    def _as_shown(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        shown = [dict(message) for message in messages]
        asking = next(message for message in shown if message["role"] == "user")
        before, step, after = asking["content"].rpartition(self._step)
        if not step:
            raise RuntimeError("the library's prompt does not hold the step that it was given.")
        asking["content"] = f"{before}{self._prompt}{after}"
        for message in shown:
            key = message.get("tool_call_id", "")
            if call := self._open.pop(key, None):
                self._shown[key], failed = self._review(call, message["content"])
                self._record(call, self._shown[key], failed)
            message["content"] = self._shown.get(key, message["content"])
        return shown

    def _record(self, call: ToolCall, result: str, failed: bool) -> None:
        arguments, result = without_ids(call.arguments), without_ids(result)
        self._recorder.add(
            ToolUse(name=call.name, arguments=arguments, result=result, failed=failed)
        )
