"""Models served by Ollama, which must not shorten a prompt unseen."""

import json
import os
from collections.abc import Generator
from typing import Any

from twagents.extras import from_extra
from twagents.models.catalogue import OLLAMA_CONTEXT
from twagents.models.provider import PromptTooLongError, Reply, Request
from twagents.models.providers.langchain import LangChainProvider
from twagents.models.settings import ModelSettings

with from_extra("ollama"):
    import httpx
    import tenacity
    from langchain_ollama import ChatOllama
    from ollama import ResponseError

_USUAL_CHARACTERS_PER_TOKEN, _MOST_CHARACTERS_PER_TOKEN = 4, 6
_ALWAYS_FITS = 4096
"""Characters. No model's context is so short, so a low count for fewer says nothing."""


class OllamaProvider(LangChainProvider):
    _credentials = "OLLAMA_API_KEY"
    _can_force = False

    def __init__(self, settings: ModelSettings, key: str | None = None) -> None:
        self._address = (
            settings.base_url or os.environ.get("OLLAMA_HOST") or "http://127.0.0.1:11434"
        )
        self._context, self._tries = settings.context or OLLAMA_CONTEXT, settings.retries + 1
        self._chat = ChatOllama(
            model=settings.model,
            base_url=self._address,
            temperature=settings.temperature,
            num_ctx=self._context,
            num_predict=settings.reply_limit,
            reasoning=settings.reasoning_effort or settings.reasoning,
            sync_client_kwargs={"timeout": settings.seconds_per_try, "auth": _WholePrompt()},
        )

    def _send(self, request: Request) -> Reply:
        # Ollama's client has no retries of its own.
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception(self._is_transient),
            stop=tenacity.stop_after_attempt(self._tries),
            wait=tenacity.wait_random_exponential(multiplier=0.5, max=30),
            reraise=True,
        )
        reply = retrying(super()._send, request)
        self._check_whole(request, reply)
        return reply

    def _is_transient(self, error: BaseException) -> bool:
        if not isinstance(error, ResponseError):
            return isinstance(error, ConnectionError | httpx.TransportError)
        lasting = self._is_malformed_call(error) or isinstance(
            self._explain(error), PromptTooLongError
        )
        return not lasting and (error.status_code in (408, 429) or error.status_code >= 500)

    def _check_whole(self, request: Request, reply: Reply) -> None:
        """An older server cuts a prompt whatever it is told. Only its token counts show that."""
        characters = sum(len(str(message.get("content") or "")) for message in request.messages)
        read = reply.input_tokens
        if read is None:
            cut = characters > self._context * _USUAL_CHARACTERS_PER_TOKEN
        else:
            too_few = characters > max(_ALWAYS_FITS, read * _MOST_CHARACTERS_PER_TOKEN)
            cut = too_few or read + (reply.output_tokens or 0) >= self._context
        if cut:
            raise PromptTooLongError(
                f"Ollama read {read or 'an unknown number of'} tokens of {characters:,} "
                f"characters, with model.context at {self._context:,}"
            )

    def _format(self, response_format: dict[str, Any]) -> dict[str, Any]:
        return {} if response_format.get("type") == "text" else {"response_format": response_format}

    def _status(self, error: Exception) -> int | None:
        return error.status_code if isinstance(error, ResponseError) else None

    def _is_malformed_call(self, error: Exception) -> bool:
        return "error parsing tool call" in str(error) or super()._is_malformed_call(error)


class _WholePrompt(httpx.Auth):
    """Adds switches that the client lacks, in the one hook where httpx lets a body change."""

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        # Unstreamed, a reply arrives whole or not at all, and the time-out covers all of it.
        body = json.loads(request.content) | {"truncate": False, "shift": False, "stream": False}
        headers = {k: v for k, v in request.headers.items() if k != "content-length"}
        yield httpx.Request(
            request.method, request.url, headers=headers, json=body, extensions=request.extensions
        )
