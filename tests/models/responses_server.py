"""The scripted model as one of OpenAI's current models. The SDK's types check both directions."""

from collections.abc import Iterator
from functools import cache

from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from pydantic import TypeAdapter
from scripted import ScriptedServer

NO_TOOLS = (
    "Function tools with reasoning_effort are not supported for this model in "
    "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to "
    "'none'."
)


@cache
def request_type():
    return TypeAdapter(ResponseCreateParamsNonStreaming)


def refusal(text, status=400):
    return status, {"error": {"message": text, "type": "invalid_request_error"}}, {}


def response(*output, **changes):
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 400, "cache_write_tokens": 500},
        "output_tokens": 70,
        "output_tokens_details": {"reasoning_tokens": 60},
        "total_tokens": 1070,
    }
    answer = {"id": "resp_1", "object": "response", "created_at": 0, "model": "any", "tools": []}
    answer |= {"tool_choice": "auto", "parallel_tool_calls": True, "status": "completed"}
    answer |= {"output": output, "usage": usage, **changes}
    return Response.model_validate(answer).model_dump(mode="json", by_alias=True)


def thought(name):
    return {"type": "reasoning", "id": f"rs_{name}", "summary": [], "encrypted_content": "c2VhbA"}


def said(text, **changes):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    return item | {"content": content, **changes}


def called(number, name, arguments="{}"):
    ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
    return {"type": "function_call", **ids, "name": name, "arguments": arguments}


class ResponsesServer(ScriptedServer):
    """It refuses tools on chat completions, and a tool loop that has lost its reasoning."""

    def __init__(self):
        super().__init__()
        self.bodies, self.answers, self.fault = [], [], self._refuse

    def _refuse(self, body):
        if "messages" in body and body.get("tools"):
            return refusal(NO_TOOLS)
        if "max_output_tokens" not in body:
            return None
        self.bodies.append(body)
        read_whole(request_type().validate_python(body))
        if self.answers:
            answer = self.answers.pop(0)
            return (200, answer, {}) if isinstance(answer, dict) else answer
        items = body["input"]
        for index, item in enumerate(items):
            if item.get("type") == "function_call":
                wanted = thought(item.get("id", "").removeprefix("fc_"))
                if wanted not in items[:index]:
                    return refusal("A function_call came without its required reasoning item.")
        return None

    def answer(self, path, body):
        if path != "/v1/responses":
            return super().answer(path, body)
        turns = [
            {"role": item.get("role", "tool"), "content": item.get("content", item.get("output"))}
            for item in body["input"]
            if item.get("type") not in ("reasoning", "function_call")
        ]
        tools = [{"function": tool} for tool in body.get("tools", [])]
        chat = {"model": body["model"], "messages": turns, "tools": tools}
        message = super().answer(path, chat)["choices"][0]["message"]
        number = len(body["input"])
        calls = [called(number, **call["function"]) for call in message.get("tool_calls", [])]
        return response(thought(number), *(calls or [said(message["content"])]))


def read_whole(value):
    """Pydantic checks an iterable only as it is read."""
    if isinstance(value, dict | list | Iterator):
        for part in value.values() if isinstance(value, dict) else value:
            read_whole(part)
