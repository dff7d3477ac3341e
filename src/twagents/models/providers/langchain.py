"""Writes a request as LangChain's integrations take it. They know each model's quirks."""

from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, convert_to_messages

from twagents.models.provider import Request

THINKING_BLOCKS = "thinking_blocks"
"""The field of an assistant's message that holds the content blocks to be sent back."""


def messages_of(request: Request) -> list[BaseMessage]:
    return convert_to_messages(map(_with_blocks, request.messages))


def _with_blocks(message: dict[str, Any]) -> dict[str, Any]:
    if not (blocks := message.get(THINKING_BLOCKS)):
        return message
    content = message.get("content") or []
    text = [{"type": "text", "text": content}] if isinstance(content, str) else content
    return {"role": "assistant", "content": blocks + text, "tool_calls": message["tool_calls"]}


def options_of(request: Request, chat: BaseChatModel, reply_limit: int) -> dict[str, Any]:
    options: dict[str, Any] = {"max_tokens": reply_limit}
    if request.tools:
        choice = "any" if request.must_call else None
        bound: Any = chat.bind_tools(request.tools, tool_choice=choice)
        options |= bound.kwargs
    if request.response_format:
        options["response_format"] = request.response_format
    return options
