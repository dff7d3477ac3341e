"""Models on Amazon Bedrock, through its Converse API."""

import base64
import json
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage
from pydantic import ValidationError

from twagents.errors import InputError
from twagents.libraries import from_extra
from twagents.models.provider import Reply, Request
from twagents.models.providers.base import FORCED_CALL, JSON_MODE, THINKING_OFF, BaseProvider
from twagents.models.providers.failures import Server, ServerError
from twagents.models.providers.langchain import THINKING_BLOCKS, messages_of, options_of
from twagents.models.providers.replies import MALFORMED, as_dict, is_cut, token_counts_with_cache
from twagents.models.settings import ModelSettings
from twagents.trace.events import ToolCall

with from_extra("bedrock"):
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
    from langchain_aws import ChatBedrockConverse

_MOST_CONNECTIONS = 4096


class BedrockProvider(BaseProvider):
    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        super().__init__(settings)
        if settings.model.startswith("arn:"):
            raise InputError(f"{settings.name}: give a model's or an inference profile's id.")
        # GPT takes "none" as an effort. Claude has a switch, and the others think only if asked.
        has_no_effort = settings.effort == "none" and "openai.gpt-" not in settings.model
        self._can_switch_thinking_off = "claude" in settings.model
        try:
            client = _open_client(settings)
            options: dict[str, Any] = {
                "model": settings.model,
                "client": client,
                "bedrock_client": client,  # Used for ARNs only; left out, it would be built.
                "reasoning_effort": None if has_no_effort else settings.effort,
                "disable_streaming": True,
            }
            chat = self._chat = ChatBedrockConverse(**options)
        except (BotoCoreError, ValueError) as error:
            raise InputError(f"{settings.name}: {error}") from error
        if not settings.thinks and (chat.profile or {}).get("temperature") is not False:
            chat.temperature = settings.temperature
        can_force = "any" in (chat.supports_tool_choice_values or ())
        self.unsupported = frozenset({JSON_MODE} if can_force else {JSON_MODE, FORCED_CALL})
        access = "your AWS credentials, and that the account may use this model in this region"
        self._server = Server(client.meta.endpoint_url, access, settings)

    def _send(self, request: Request, without: frozenset[str]) -> Reply:
        options = options_of(request, self._chat, self._reply_limit(request, without))
        if THINKING_OFF in self._features(request) and THINKING_OFF not in without:
            options["additional_model_request_fields"] = {"thinking": {"type": "disabled"}}
        messages = messages_of(request)
        for message in messages:
            if isinstance(message.content, list):
                message.content = [_redacted(block, base64.b64decode) for block in message.content]
        try:
            # `invoke` would use LangChain's global cache, and open a LangSmith trace of its own.
            result = self._chat._generate(messages, **options)
        except ClientError as error:
            facts = error.response.get("ResponseMetadata", {})
            status = 429 if "Throttling" in str(error) else facts.get("HTTPStatusCode", 500)
            if status == 424 and "tooluse" in str(error).lower():
                return MALFORMED
            raise ServerError(status, str(error), facts.get("HTTPHeaders")) from None
        except ValidationError as error:
            if "tool_calls" in error.errors()[0]["loc"]:
                return MALFORMED
            raise
        answer = result.generations[0].message
        assert isinstance(answer, AIMessage)
        return _read(answer)


def _read(message: AIMessage) -> Reply:
    calls = [
        ToolCall(name=call["name"], arguments=json.dumps(call["args"]))
        for call in message.tool_calls
    ]
    ending = message.response_metadata.get("stopReason")
    if ending == "malformed_tool_use":
        calls, ending = calls or MALFORMED.tool_calls, "tool_use"
    thinking = [
        _redacted(block, lambda data: base64.b64encode(data).decode())
        for block in message.content
        if isinstance(block, dict) and block["type"] == "reasoning_content"
    ]
    ids = [{"id": call["id"]} for call in message.tool_calls]
    return Reply(
        content=str(message.text),
        tool_calls=calls,
        cut=is_cut(ending),
        thought=bool(thinking),
        echo=json.dumps({"message": {THINKING_BLOCKS: thinking}, "calls": ids}),
        **message.response_metadata["counts"],
    )


def _redacted(block: Any, convert: Callable[[Any], Any]) -> Any:
    """Converts an encrypted thought, which is bytes to the client and text in a saved reply."""
    if data := as_dict(as_dict(block).get("reasoning_content")).get("redacted_content"):
        return block | {"reasoning_content": {"redacted_content": convert(data)}}
    return block


def _open_client(settings: ModelSettings) -> Any:
    session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
    if not session.region_name:
        raise InputError(
            f"{settings.name} needs a region. Set AWS_REGION in the environment or in .env."
        )
    if not os.environ.get("AWS_BEARER_TOKEN_BEDROCK") and not session.get_credentials():
        raise InputError(
            f"{settings.name} needs credentials. Set AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, in the environment or in .env."
        )
    config = Config(
        connect_timeout=min(settings.seconds_per_try, 60),
        read_timeout=settings.seconds_per_try,
        retries={"mode": "standard", "total_max_attempts": 1},
        max_pool_connections=_MOST_CONNECTIONS,
    )
    client = session.client("bedrock-runtime", endpoint_url=settings.base_url, config=config)
    client.meta.events.register("before-parse.bedrock-runtime.Converse", _take_usage)
    return client


def _take_usage(
    response_dict: dict[str, Any], customized_response_dict: dict[str, Any], **_: Any
) -> None:
    """Over missing or unsound usage, the clients would lose a reply that has been paid for."""
    with suppress(ValueError, AttributeError):
        answer = json.loads(response_dict["body"])
        usage = as_dict(answer.get("usage"))
        names = ("input", "cacheReadInput", "cacheWriteInput", "output", "total")
        counts = token_counts_with_cache(*(usage.get(f"{name}Tokens") for name in names))
        customized_response_dict["counts"] = counts  # It reaches the message's metadata unparsed.
        response_dict["body"] = json.dumps(answer | {"usage": {}}).encode()
