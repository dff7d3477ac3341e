"""Local servers that speak each provider's HTTP API."""

import json
from dataclasses import replace

import pytest
from scripted import ScriptedServer

from twagents.models.connect import Connection
from twagents.models.meter import Meter, Replies
from twagents.models.provider import Request
from twagents.models.settings import ModelSettings
from twagents.tools.tool import ACT_TOOL
from twagents.trace.recorder import Recorder

KEY = "dummy-key-for-tests"
ASK = Request([{"role": "system", "content": "Play."}, {"role": "user", "content": "Well?"}])
ACT = replace(ASK, tools=[ACT_TOOL.schema()], must_call=True)


def as_openai(messages, tools):
    functions = [{"function": {"name": name}} for name in tools]
    turns = [{"role": role, "content": text} for role, text in messages]
    return {"model": "", "messages": turns, "tools": functions}


def parts(message):
    """The text and the calls of a message in OpenAI's format."""
    functions = [it["function"] for it in message.get("tool_calls", [])]
    return message["content"] or "", [(it["name"], json.loads(it["arguments"])) for it in functions]


class OpenAI:
    name, path = "openai:scripted", "/chat/completions"
    too_long = (400, "This model's maximum context length is 8192 tokens.")
    counts = ("prompt_tokens", "completion_tokens")

    def read(self, body):
        turns = [(it["role"], it["content"]) for it in body["messages"]]
        return as_openai(turns, [tool["function"]["name"] for tool in body.get("tools", [])])

    def limits(self, body):
        return body["max_tokens"], body.get("temperature")

    def write(self, message, *, cut=False, usage=True):
        choice = {"message": message, "finish_reason": "length" if cut else "stop"}
        counts = {"prompt_tokens": 1000, "completion_tokens": 7}
        counts["prompt_tokens_details"] = {"cached_tokens": 400}
        return {"choices": [choice]} | ({"usage": counts} if usage else {})

    def end(self, answer, ending):
        answer["choices"][0]["finish_reason"] = ending

    def refuse(self, status, text):
        return status, {"error": {"message": text}}, {}


class Anthropic:
    name, path = "anthropic:claude-haiku-4-5", "/v1/messages"
    too_long = (400, "prompt is too long: 201234 tokens > 200000 maximum")
    counts = ("input_tokens", "output_tokens")

    def read(self, body):
        messages = [("system", body["system"])] if "system" in body else []
        for message in body["messages"]:
            content = message["content"]
            for block in [{"text": content}] if isinstance(content, str) else content:
                if block.get("type") == "tool_result":
                    messages.append(("tool", block["content"]))
                elif "text" in block:
                    messages.append((message["role"], block["text"]))
        return as_openai(messages, [tool["name"] for tool in body.get("tools", [])])

    def limits(self, body):
        return body["max_tokens"], body.get("temperature")

    def write(self, message, *, cut=False, usage=True):
        text, calls = parts(message)
        content = [{"type": "text", "text": text}] * bool(text) + [
            {"type": "tool_use", "id": "toolu_1", "name": name, "input": it} for name, it in calls
        ]
        counts = {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 7}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "claude",
            "content": content,
            "stop_reason": "max_tokens" if cut else "tool_use" if calls else "end_turn",
        } | ({"usage": counts} if usage else {})

    def end(self, answer, ending):
        answer["stop_reason"] = ending

    def refuse(self, status, text):
        error = {"type": "error", "error": {"type": "api_error", "message": text}}
        return status, error, {"retry-after-ms": "1"}


class Bedrock:
    name, path = "bedrock:amazon.nova-lite-v1:0", "/model/amazon.nova-lite-v1%3A0/converse"
    too_long = (400, "Input is too long for requested model.")
    counts = ("inputTokens", "outputTokens")

    def read(self, body):
        messages = [("system", block["text"]) for block in body.get("system", [])]
        for message in body["messages"]:
            for block in message["content"]:
                if "toolResult" in block:
                    messages.append(("tool", block["toolResult"]["content"][0]["text"]))
                elif "text" in block:
                    messages.append((message["role"], block["text"]))
        tools = body.get("toolConfig", {}).get("tools", [])
        return as_openai(messages, [tool["toolSpec"]["name"] for tool in tools])

    def limits(self, body):
        return body["inferenceConfig"]["maxTokens"], body["inferenceConfig"].get("temperature")

    def write(self, message, *, cut=False, usage=True):
        text, calls = parts(message)
        content = [{"text": text}] * bool(text) + [
            {"toolUse": {"toolUseId": "t1", "name": name, "input": it}} for name, it in calls
        ]
        counts = {"inputTokens": 600, "cacheReadInputTokens": 400, "outputTokens": 7}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": "max_tokens" if cut else "tool_use" if calls else "end_turn",
            "metrics": {"latencyMs": 1},
        } | ({"usage": counts | {"totalTokens": 1007}} if usage else {})

    def end(self, answer, ending):
        answer["stopReason"] = ending

    def refuse(self, status, text):
        kind = {
            400: "Validation",
            403: "AccessDenied",
            404: "ResourceNotFound",
            424: "ModelError",
            429: "Throttling",
            503: "ServiceUnavailable",
        }[status]
        return status, {"message": text}, {"x-amzn-ErrorType": f"{kind}Exception"}


class Ollama:
    name, path = "ollama:llama3.2:3b", "/api/chat"
    too_long = (400, "the input length exceeds the context length")
    counts = ("prompt_eval_count", "eval_count")

    def read(self, body):
        messages = [(it["role"], it.get("content")) for it in body["messages"]]
        return as_openai(messages, [tool["function"]["name"] for tool in body.get("tools", [])])

    def limits(self, body):
        return body["options"]["num_predict"], body["options"].get("temperature")

    def write(self, message, *, cut=False, usage=True):
        text, calls = parts(message)
        functions = [{"function": {"name": name, "arguments": it}} for name, it in calls]
        return {
            "model": "llama3.2:3b",
            "message": {"role": "assistant", "content": text, "tool_calls": functions},
            "done": True,
            "done_reason": "length" if cut else "stop",
        } | ({"prompt_eval_count": 1000, "eval_count": 7} if usage else {})

    def end(self, answer, ending):
        answer["done_reason"] = ending

    def refuse(self, status, text):
        return status, {"error": text}, {}


class Mock(ScriptedServer):
    """The scripted model behind another API. `faults` are served first, one each."""

    def __init__(self, api):
        super().__init__()
        self.api, self.bodies, self.faults = api, [], []
        self.fault = self._next_fault
        self.address = self.url.removesuffix("/v1")

    def _next_fault(self, body):
        self.bodies.append(body)
        return self.faults.pop(0) if self.faults else None

    def answer(self, path, body):
        assert path == self.api.path
        answer = super().answer(path, self.api.read(body))
        return self.api.write(answer["choices"][0]["message"])

    def settings(self, **changes):
        return {"name": self.api.name, "base_url": self.address, "retries": 0, **changes}

    def connection(self, **changes):
        return Connection(ModelSettings(**self.settings(**changes)))

    def reply(self, served, request=ASK, **changes):
        self.faults = [(200, served, {}) if isinstance(served, dict) else served]
        return self.connection(**changes).open().complete(request)

    def meter(self, connection=None, **changes):
        """A meter in front of this server, its saved replies, and its trace's events."""
        connection, recorder, kept = connection or self.connection(**changes), Recorder(), Kept()
        provider = connection.open()
        meter = Meter(lambda: provider, connection.settings, recorder)
        meter.begin(kept)
        return meter, kept, recorder.events


class Kept(Replies):
    def __init__(self):
        self.replies, self.costs = {}, []

    def saved(self, key):
        return self.replies.get(key)

    def save(self, key, reply, tokens, dollars):
        self.replies[key] = reply
        self.costs.append((tokens, dollars))


def marked(*apis):
    """Each with the extra that its provider needs."""
    return [
        it if it is OpenAI else pytest.param(it, marks=pytest.mark.extra(it.name.partition(":")[0]))
        for it in apis
    ]


def only(*apis):
    return pytest.mark.parametrize("mock", marked(*apis), indirect=True)
