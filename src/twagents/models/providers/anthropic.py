"""Claude, through Anthropic's Messages API."""

import os
from typing import Any

from twagents.errors import InputError
from twagents.extras import from_extra
from twagents.models.provider import Reply, Request
from twagents.models.providers.langchain import LangChainProvider
from twagents.models.settings import ModelSettings

with from_extra("anthropic"):
    import anthropic
    from langchain_anthropic import ChatAnthropic


class AnthropicProvider(LangChainProvider):
    _credentials = "ANTHROPIC_API_KEY"
    _can_force = True

    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        base_url = settings.base_url or os.environ.get("ANTHROPIC_BASE_URL")
        key = key or os.environ.get("ANTHROPIC_API_KEY", "").strip()
        if not key and not base_url:
            raise InputError(
                f"{settings.name} needs a key. Set ANTHROPIC_API_KEY in the environment or in .env."
            )
        self._address = base_url or "https://api.anthropic.com"
        options: dict[str, Any] = {
            "model": settings.model,
            "api_key": key or "none",
            "base_url": self._address,
            "max_tokens": settings.reply_limit,
            "timeout": settings.seconds_per_try,
            "max_retries": settings.retries,
            "reasoning_effort": settings.reasoning_effort,
        }
        try:
            chat = self._chat = ChatAnthropic(**options)
        except ValueError as error:
            raise InputError(f"{settings.name}: {error}") from error
        # The later models refuse a temperature. LangChain's profiles say which take one.
        if not settings.reasons and (not chat.profile or chat.profile.get("temperature")):
            chat.temperature = settings.temperature

    def _send(self, request: Request) -> Reply:
        forced = request.must_call and self._can_force
        try:
            return super()._send(request)
        except anthropic.BadRequestError as error:
            # Models that always think refuse a forced call, and no public list names them all.
            if not (forced and "tool_choice" in str(error)):
                raise
            self._can_force = False
            return super()._send(request)

    def _status(self, error: Exception) -> int | None:
        return error.status_code if isinstance(error, anthropic.APIStatusError) else None
