"""What all providers share: a request that a server refuses is sent again in a plainer form."""

import json
import os
import re
from abc import ABC, abstractmethod
from collections import deque
from dataclasses import replace
from functools import partial
from typing import Any

from twagents.errors import InputError
from twagents.models.provider import PromptTooLongError, Reply, Request
from twagents.models.providers.failures import RefusedError, Server
from twagents.models.settings import THINKING_LIMIT, ModelSettings
from twagents.models.thoughts import without_thoughts

FORCED_CALL, JSON_MODE, JSON_SCHEMA = "forced_call", "json_mode", "json_schema"
ECHO, SYSTEM_ROLE, THINKING_OFF = "echo", "system_role", "thinking_off"
THINKING = "thinking"
"""An embedded model that was not trained to think lacks this, as it would never end a thought."""

_RANDOM_ID = re.compile(r"[A-Za-z0-9_-]{1,48}")
_MENTIONS = {
    FORCED_CALL: r"tool[_ ]?choice|forced? (tool|function)",
    JSON_MODE: r"format|json[_ ](object|mode)",
    JSON_SCHEMA: r"format|json[_ ]?schema|output_?config",
    ECHO: r"reasoning|extra_content|encrypted",
    SYSTEM_ROLE: r"system\W{0,2}(role|message|prompt)|role.{0,40}system|developer instruction"
    r"|roles must alternate",
    THINKING_OFF: r"thinking",
}
"""The features that a request can do without, and how a server's refusal names each."""
_SUSPECTS = (FORCED_CALL, JSON_MODE, JSON_SCHEMA, ECHO)
"""The features to try leaving out when a refusal names no cause."""
_NOT_LEARNT_IN_PLAY = {JSON_SCHEMA, ECHO}
"""A server may refuse one schema or one message, and take the next."""
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)


class BaseProvider(ABC):
    _server: Server
    _can_switch_thinking_off = False

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self.unsupported: frozenset[str] = frozenset()
        """The features that are left out of every request."""

    @abstractmethod
    def _send(self, request: Request, without: frozenset[str]) -> Reply:
        """One try. `request` has lost the features in `without`, apart from THINKING_OFF."""

    def complete(self, request: Request) -> Reply:
        reply, _, named = self._first_accepted(request)
        self.unsupported |= named - _NOT_LEARNT_IN_PLAY
        return reply

    def check(self, request: Request) -> Reply:
        """Like `complete`, for a request that stands for all of its kind."""
        reply, without, _ = self._first_accepted(request)
        self.unsupported = without
        settings = self._settings
        thought = reply.thought or without_thoughts(reply.content) != reply.content
        # It thinks unasked, so it needs the room of a model that is known to think.
        if thought and not (settings.thinks or settings.max_tokens or THINKING_OFF in without):
            self.unsupported |= {THINKING_OFF}
            try:
                return self.check(request)
            except (RefusedError, PromptTooLongError):
                if reply.cut:
                    raise
                self.unsupported = without  # It cannot write that much, and did not need to.
        return reply

    def _reply_limit(self, request: Request, without: frozenset[str]) -> int:
        settings = self._settings
        limit = settings.session_reply_limit if request.is_for_a_session else settings.reply_limit
        if THINKING_OFF not in without or settings.max_tokens:
            return limit
        room = settings.context // 2 if settings.context else THINKING_LIMIT
        return max(limit, min(THINKING_LIMIT, room))

    def _first_accepted(self, request: Request) -> tuple[Reply, frozenset[str], set[str]]:
        """The reply, the features that had to go, and those of them that the server named."""
        features, named = self._features(request), set[str]()
        forms, refusals = deque([self.unsupported]), dict[frozenset[str], RefusedError]()
        while forms:
            if (without := forms.popleft()) in refusals:
                continue
            try:
                reply = self._server.call(partial(self._send, _plainer(request, without), without))
            except RefusedError as refusal:
                refusals[without] = refusal
                left = [feature for feature in features if feature not in without]
                causes = [
                    feature
                    for feature in left
                    if re.search(_MENTIONS[feature], refusal.reason, re.I)
                ]
                named.update(causes)
                causes += [feature for feature in left if feature in _SUSPECTS]
                forms.extend(without | {cause} for cause in causes)
            else:
                unenforced = _format_feature(request) in without
                return _unfenced(reply) if unenforced else reply, without, named & without
        raise next(iter(refusals.values()))

    def _features(self, request: Request) -> list[str]:
        used = {
            FORCED_CALL: request.must_call,
            # The Responses API is asked for its reasoning in every request.
            ECHO: request.echoes or self._settings.chosen_api == "responses",
            SYSTEM_ROLE: any(message["role"] == "system" for message in request.messages),
            THINKING_OFF: self._can_switch_thinking_off and not self._settings.thinks,
        }
        return [
            feature
            for feature in _MENTIONS
            if used.get(feature) or feature == _format_feature(request)
        ]


def server_and_key(
    settings: ModelSettings, key: str | None, vendor: str, usual_address: str
) -> tuple[Server, str]:
    """What the settings leave out is read from the variables that begin with `vendor`."""
    address = settings.base_url or os.environ.get(f"{vendor}_BASE_URL")
    variable = settings.key_variable or f"{vendor}_API_KEY"
    key = key or os.environ.get(variable, "").strip()
    if not key and (settings.key_variable or not address):
        raise InputError(
            f"{settings.name} needs a key. Set {variable} in the environment or in .env, "
            "or give the model a base_url."
        )
    return Server(address or usual_address, variable, settings), key or "none"


def _format_feature(request: Request) -> str | None:
    kind = (request.response_format or {}).get("type")
    return {"json_object": JSON_MODE, "json_schema": JSON_SCHEMA}.get(str(kind))


def _plainer(request: Request, without: frozenset[str]) -> Request:
    messages = request.messages if ECHO in without else _with_echoes(request)
    response_format, feature = request.response_format, _format_feature(request)
    if response_format and feature in without:
        messages = _with_instruction(messages, _asking_for(response_format))
    if SYSTEM_ROLE in without:
        messages = _without_system_role(messages)
    return replace(
        request,
        messages=messages,
        must_call=request.must_call and FORCED_CALL not in without,
        response_format=response_format if feature and feature not in without else None,
    )


def _with_echoes(request: Request) -> list[dict[str, Any]]:
    """The messages, with the provider's own ids and fields back on the tool calls that it made."""
    ids: dict[str, str] = {}
    messages = []
    for message in request.messages:
        if message.get("tool_call_id") in ids:
            message = message | {"tool_call_id": ids[message["tool_call_id"]]}
        calls = []
        for call in message.get("tool_calls") or []:
            if echo := request.echoes.get(call.get("id")):
                fields = dict(echo.call)
                theirs = fields.pop("id", None)
                # A bare, random id says nothing, and ours keeps the prompt as the trace has it.
                has_more = echo.message or any(fields.values())
                is_bare = not has_more and _RANDOM_ID.fullmatch(str(theirs))
                # Some servers give every call one id, and refuse a history that repeats it.
                if isinstance(theirs, str) and not is_bare and theirs not in ids.values():
                    ids[call["id"]] = theirs
                function = fields.pop("function", {}) | call["function"]
                call = call | fields | {"id": ids.get(call["id"], call["id"]), "function": function}
                message = message | echo.message
            calls.append(call)
        messages.append(message | {"tool_calls": calls} if calls else message)
    return messages


def _asking_for(response_format: dict[str, Any]) -> str:
    schema = (response_format.get("json_schema") or {}).get("schema")
    following = f" that follows this schema: {json.dumps(schema)}" if schema else "."
    return f"Reply with nothing but one JSON object{following}"


def _with_instruction(messages: list[dict[str, Any]], text: str) -> list[dict[str, Any]]:
    if messages[0]["role"] != "system":
        return [{"role": "system", "content": text}, *messages]
    return [messages[0] | {"content": f"{text_of(messages[0])}\n\n{text}"}, *messages[1:]]


def _without_system_role(messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    joined: list[dict[str, Any]] = []
    for message in messages:
        if message["role"] not in ("system", "user"):
            joined.append(message)
        elif joined and joined[-1]["role"] == "user":
            joined[-1]["content"] += f"\n\n{text_of(message)}"
        else:
            joined.append({"role": "user", "content": text_of(message)})
    return joined


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return (
        content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
    )


def _unfenced(reply: Reply) -> Reply:
    """A model that is only asked for JSON likes to put it in a code block."""
    text = without_thoughts(reply.content).strip()
    if not text.startswith("{") and (fenced := _FENCED.search(text)):
        return reply.model_copy(update={"content": fenced[1].strip()})
    return reply
