"""The run's metered model as a LangChain chat model, for libraries and plug-ins."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.messages.tool import default_tool_parser
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from twagents.models.meter import Meter
from twagents.models.provider import chat_request, stop_texts


class MeteredChat(BaseChatModel):
    """The experiment fixes temperature and reply length; a caller's own are ignored."""

    meter: Meter

    @property
    def _llm_type(self) -> str:
        return "twagents"

    def bind_tools(
        self, tools: Sequence[Any], *, tool_choice: Any = None, **kwargs: Any
    ) -> Runnable[Any, AIMessage]:
        return self.bind(tools=list(map(convert_to_openai_tool, tools)), tool_choice=tool_choice)

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        reply = self.meter.complete(
            chat_request({**kwargs, "messages": convert_to_openai_messages(messages)})
        ).stopped_at(stop_texts(stop))
        calls, invalid = default_tool_parser(reply.as_message().get("tool_calls", []))
        message = AIMessage(reply.content, tool_calls=calls, invalid_tool_calls=invalid)
        if reply.input_tokens is not None and reply.output_tokens is not None:
            message.usage_metadata = {
                "input_tokens": reply.input_tokens,
                "output_tokens": reply.output_tokens,
                "total_tokens": reply.input_tokens + reply.output_tokens,
            }
        return ChatResult(generations=[ChatGeneration(message=message)])
