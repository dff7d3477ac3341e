"""Models on Amazon Bedrock, through its Converse API."""

import os
from typing import Any

from twagents.errors import InputError
from twagents.extras import from_extra
from twagents.models.providers.langchain import LangChainProvider
from twagents.models.settings import ModelSettings

with from_extra("bedrock"):
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError
    from langchain_aws import ChatBedrockConverse

_MOST_CONNECTIONS = 4096


class BedrockProvider(LangChainProvider):
    _credentials = "your AWS credentials, and that the account may use this model in this region"

    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        if settings.model.startswith("arn:"):
            raise InputError(f"{settings.name}: give a model's or an inference profile's id.")
        try:
            client = _open_client(settings)
            options: dict[str, Any] = {
                "model": settings.model,
                "client": client,
                "bedrock_client": client,  # Used for ARNs only; left out, it would be built.
                "max_tokens": settings.reply_limit,
                "reasoning_effort": settings.reasoning_effort,
                "disable_streaming": True,
            }
            chat = self._chat = ChatBedrockConverse(**options)
        except (BotoCoreError, ValueError) as error:
            raise InputError(f"{settings.name}: {error}") from error
        if not settings.reasons and (chat.profile or {}).get("temperature") is not False:
            chat.temperature = settings.temperature
        self._address = client.meta.endpoint_url
        self._can_force = "any" in (chat.supports_tool_choice_values or ())

    def _status(self, error: Exception) -> int | None:
        if not isinstance(error, ClientError):
            return None
        return error.response.get("ResponseMetadata", {}).get("HTTPStatusCode")

    def _is_malformed_call(self, error: Exception) -> bool:
        refused = self._status(error) == 424 and "tooluse" in str(error).lower()
        return refused or super()._is_malformed_call(error)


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
        retries={"mode": "standard", "total_max_attempts": settings.retries + 1},
        max_pool_connections=_MOST_CONNECTIONS,
    )
    client = session.client("bedrock-runtime", endpoint_url=settings.base_url, config=config)
    client.meta.events.register("after-call.bedrock-runtime.Converse", _allow_missing_usage)
    return client


def _allow_missing_usage(parsed: dict[str, Any], **_: Any) -> None:
    # LangChain would raise a KeyError, and lose a reply that has been paid for.
    parsed.setdefault("usage", {})
