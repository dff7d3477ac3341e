"""A capped ReAct loop, as a LangGraph graph, that always ends in a command."""

import json
from collections.abc import Callable
from typing import Any, TypedDict

from langgraph.graph import END, StateGraph

from twagents.errors import unknown
from twagents.models.meter import Meter
from twagents.models.provider import ACT, Reply, Request
from twagents.tools.cut_replies import with_closed_call
from twagents.tools.tool import ACT_TOOL, MOST_CALLS_A_TURN, BadCallError, Tool
from twagents.trace.events import ToolCall, ToolUse
from twagents.trace.recorder import Recorder


class _State(TypedDict):
    messages: list[dict[str, Any]]
    commands: tuple[str, ...]
    offer: Callable[[], list[Tool]]
    act: Tool
    tools: list[Tool]
    reply: Reply
    turns: int
    looping: bool
    """The model has repeated its last turn, so it is offered nothing more but `act`."""
    command: str | None


class ReactLoop:
    def __init__(self, meter: Meter, recorder: Recorder, max_turns: int) -> None:
        self._meter, self._recorder, self._max_turns = meter, recorder, max_turns
        graph = StateGraph(_State)
        graph.add_node("think", self._think)
        graph.add_node("use_tools", self._use_tools)
        graph.set_entry_point("think")
        graph.add_edge("think", "use_tools")
        graph.add_conditional_edges(
            "use_tools", lambda state: "think" if state["command"] is None else END
        )
        self._graph = graph.compile()

    def decide(
        self,
        messages: list[dict[str, Any]],
        commands: tuple[str, ...],
        offer: Callable[[], list[Tool]],
        act: Tool = ACT_TOOL,
    ) -> str:
        """`offer` gives each turn's tools besides `act`. The last turn has `act` alone."""
        start: Any = {"messages": messages, "commands": commands, "offer": offer, "act": act}
        start |= {"turns": 0, "tools": [], "reply": Reply(), "looping": False}
        return self._graph.invoke(start, {"recursion_limit": 2 * self._max_turns + 2})["command"]

    def one_turn(self, messages: list[dict[str, Any]], tool: Tool) -> None:
        """The model may call `tool`, and sees no answer."""
        reply = self._meter.complete(Request(messages, [tool.schema()], must_call=True))
        for call in reply.tool_calls[:MOST_CALLS_A_TURN]:
            self._run(call, [tool])

    def _think(self, state: _State) -> dict[str, Any]:
        turns = state["turns"] + 1
        last = state["looping"] or turns == self._max_turns
        tools = [state["act"]] if last else [*state["offer"](), state["act"]]
        request = Request(
            state["messages"],
            [tool.schema() for tool in tools],
            must_call=True,
            commands=state["commands"],
            earlier_tools=[tool.schema() for tool in state["tools"]] if last else [],
        )
        reply = self._meter.complete(request)
        if state["act"].is_free_text:
            reply = with_closed_call(reply, ACT, keep_cut_text=True)
        looping = _calls(reply) == _calls(state["reply"])
        return {"reply": reply, "tools": tools, "turns": turns, "looping": looping}

    def _use_tools(self, state: _State) -> dict[str, Any]:
        reply = state["reply"]
        calls = reply.tool_calls[:MOST_CALLS_A_TURN]
        uses = [self._run(call, state["tools"]) for call in calls]
        command = next((use.result for use in uses if use.name == ACT and not use.failed), None)
        if command is None and (not calls or state["turns"] >= self._max_turns):
            command = reply.content
        said = reply.model_copy(update={"tool_calls": list(map(_sendable, calls))}).as_message()
        answers = [
            {"role": "tool", "tool_call_id": call.id, "content": use.result}
            for call, use in zip(calls, uses, strict=True)
        ]
        return {"messages": [*state["messages"], said, *answers], "command": command}

    def _run(self, call: ToolCall, tools: list[Tool]) -> ToolUse:
        by_name = {tool.name: tool for tool in tools}
        try:
            if call.name not in by_name:
                raise BadCallError(unknown("tool", call.name, by_name))
            result, failed = by_name[call.name].call(call.arguments), False
        except BadCallError as error:
            result, failed = f"Error: {error}", True
        use = ToolUse(name=call.name, arguments=call.arguments, result=result, failed=failed)
        self._recorder.add(use)
        return use


def _calls(reply: Reply) -> list[tuple[str, str]]:
    return [(call.name, call.arguments) for call in reply.tool_calls]


def _sendable(call: ToolCall) -> ToolCall:
    """Servers refuse a history with a malformed call, which would make the slip an `error`."""
    try:
        sound = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        sound = False
    name = call.name if call.name.isascii() and call.name.isidentifier() else "unknown"
    return ToolCall(id=call.id, name=name[:64], arguments=call.arguments if sound else "{}")
