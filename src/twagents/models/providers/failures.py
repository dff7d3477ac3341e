"""What a server's failure means, and the retries and the time-out that all providers share.

The clients' own retries are off. They miss a failure that comes with the status 200, and their
time-outs cover one read of the socket, not the call.
"""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from time import monotonic, sleep, time
from typing import Any, TypeVar

from pydantic import ValidationError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    stop_after_attempt,
    wait_exponential,
    wait_random,
)

from twagents.keys import without_credentials, without_keys
from twagents.models.provider import AccessError, PromptTooLongError, ProviderError
from twagents.models.settings import ModelSettings

_MOST_BYTES = 128_000_000
_BACK_OFF = wait_exponential(multiplier=0.5, max=8) + wait_random(0, 0.25)
_LONGEST_DELAY = 120
"""A server that asks for a longer wait, in seconds, is not tried again."""
_TRANSIENT_STATUSES = (408, 409, 424, 425, 429)

_NO_CREDIT = re.compile(
    r"insufficient_quota|billing_hard_limit|credit balance|usage limits?\b|spend[_ ]limit", re.I
)
_OVER_QUOTA = re.compile(r"exceeded your current quota", re.I)
_DAILY = re.compile(r"per[-_ ]?(day|month)", re.I)
_BRIEF = re.compile(r"per[-_ ]?(minute|second)|\b[RT]PM\b", re.I)
_DELAY = re.compile(
    r"(?:retry_?Delay\W{1,8}|(?:retry|try again) (?:in|after) )(\d{1,9}(?:\.\d+)?) ?(ms|s)", re.I
)
_TOO_LONG = re.compile(
    r"(prompt|input) (is )?too long|input tokens exceeded|too many input tokens"
    r"|context[_ ](length|size|window|limit)|maximum model length"
    r"|input token count.{0,40} exceeds|maximum prompt length|input.{0,30} is too large",
    re.I,
)
_UNSUPPORTED = re.compile(
    r"(not|n't|no endpoints found that|un) ?(be |yet )?(support|implement|allow)", re.I
)
_PARAMETER = re.compile(
    r"tool[_ ]?choice|response[_ ]format|json[_ ](object|schema|mode)|system role", re.I
)

_Result = TypeVar("_Result")
_this_try = threading.local()


class ServerError(Exception):
    """An answer that is no reply. `status` is 200 where only its body says so."""

    def __init__(self, status: int, text: str, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.text, self.headers = status, text, headers or {}


class RefusedError(ProviderError):
    """The server will not take the request in this form. It may take another."""

    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class _TransientError(ProviderError):
    def __init__(self, message: str, delay: float | None = None) -> None:
        super().__init__(message)
        self.delay = delay


@dataclass(frozen=True)
class Server:
    address: str = field(repr=False)
    credentials: str
    """Where a user should look when access is refused."""
    settings: ModelSettings

    def __str__(self) -> str:
        return without_credentials(self.address)

    def call(self, send: Callable[[], _Result]) -> _Result:
        """Retries `send`, which raises a ServerError or anything else if it got no reply."""
        retrying = Retrying(
            retry=retry_if_exception(_is_worth_retrying),
            stop=stop_after_attempt(self.settings.retries + 1),
            wait=_seconds_to_wait,
            sleep=sleep,
            reraise=True,
        )
        try:
            return retrying(self._try, send)
        except _TransientError as error:
            raise ProviderError(str(error)) from error.__cause__

    def _try(self, send: Callable[[], _Result]) -> _Result:
        outcome: Future[_Result] = Future()

        def run() -> None:
            _this_try.deadline = monotonic() + self.settings.seconds_per_try
            try:
                outcome.set_result(send())
            except Exception as error:  # The clients and their HTTP libraries share no base class.
                outcome.set_exception(error)

        # A daemon, unlike a pool's thread, does not keep the process waiting for a stuck server.
        threading.Thread(target=run, daemon=True).start()
        if not wait([outcome], self.settings.seconds_per_try).done:
            raise _TransientError(f"{self} did not answer in time.")
        if (error := outcome.exception()) is None:
            return outcome.result()
        raise self._explain(error) from None

    def _explain(self, error: BaseException) -> Exception:
        if isinstance(error, ProviderError):
            return error
        for answer in (error, error.__cause__):  # A client may wrap what its hook raises.
            if isinstance(answer, ServerError):
                return self._explain_answer(answer)
        kind = type(error).__name__
        if "Timeout" in kind:
            return _TransientError(f"{self} did not answer in time.")
        if isinstance(error, ValidationError):
            # Its own text quotes the input, cut at a place that may be inside a key.
            cause = _excerpt(str(error.errors(include_input=False, include_url=False)))
        else:
            cause = _excerpt(str(error.__cause__ or error).replace(self.address, str(self)))
        if "Connect" in kind:
            return _TransientError(f"cannot reach {self} ({cause}). Is the server running?")
        return _TransientError(f"no usable reply from {self} ({kind}: {cause}).")

    def _explain_answer(self, error: ServerError) -> Exception:
        text = _unescaped(error.text)
        status = error.status if error.status != 200 else _status_in_body(text)
        detail = f"HTTP {error.status}: {_excerpt(text)}"
        message = f"{self} answered {detail}"
        if status in (401, 403):
            return AccessError(f"{self} refused the key ({detail}). Check {self.credentials}.")
        if status == 402 or _is_quota_used_up(text, error.headers):
            return AccessError(f"the quota at {self} is used up ({detail}).")
        if status == 413 or (status != 429 and _TOO_LONG.search(text)):
            return PromptTooLongError(detail)
        # Some servers refuse a parameter with 404 or 500.
        if status != 429 and _UNSUPPORTED.search(text) and _PARAMETER.search(text):
            return RefusedError(message, text)
        if status == 404 or "model identifier is invalid" in text:
            ends = "ends" if self.settings.provider in ("openai", "local") else "does not end"
            return AccessError(
                f"{self} does not know that model or path ({detail}). "
                f"Check the model's name, and that base_url {ends} in /v1."
            )
        if error.status == 200 or status in _TRANSIENT_STATUSES or status >= 500:
            return _TransientError(message, _delay(text, error.headers))
        return RefusedError(message, text)


def _is_worth_retrying(error: BaseException) -> bool:
    return isinstance(error, _TransientError) and (error.delay or 0) <= _LONGEST_DELAY


def _seconds_to_wait(state: RetryCallState) -> float:
    """As long as the server asked for, or else twice as long each time."""
    error = state.outcome and state.outcome.exception()
    return getattr(error, "delay", None) or _BACK_OFF(state)


def check_response(response: Any) -> None:
    """An httpx hook, which hangs up on a body that outlasts the try or would fill the memory.

    It also raises for a failing status. The clients' own exceptions differ, and Ollama's loses
    the headers, and with them `Retry-After`.
    """
    read = response.iter_bytes

    def limited(*arguments: Any, **options: Any) -> Iterator[bytes]:
        size = 0
        for chunk in read(*arguments, **options):
            size += len(chunk)
            if size > _MOST_BYTES:
                raise ValueError(f"a body of more than {_MOST_BYTES:,} bytes")
            if monotonic() > _this_try.deadline:
                raise TimeoutError
            yield chunk

    response.iter_bytes = limited
    if response.is_error:
        response.read()
        raise ServerError(response.status_code, response.text, response.headers)


def read_answer(response: Any) -> dict[str, Any]:
    """The body of an httpx response with the status 200, unless it reports a failure."""
    try:
        answer = json.loads(response.text)
    except ValueError:
        raise ValueError(f"not JSON: {response.text}") from None
    if not isinstance(answer, dict) or answer.get("error"):
        # A failed response repeats its request, whose words could be taken for the cause.
        repeats = isinstance(answer, dict) and answer.get("object") == "response"
        text = json.dumps({"error": answer["error"]}) if repeats else response.text
        raise ServerError(200, text, response.headers)
    return answer


def _unescaped(text: str) -> str:
    """JSON may write a key's characters as escapes, under which it would not be found."""
    with suppress(ValueError, RecursionError):
        return json.dumps(json.loads(text), ensure_ascii=False)
    return text


def _excerpt(text: str) -> str:
    return without_keys(text).strip()[:400]


def _status_in_body(text: str) -> int:
    """Proxies send 200 at once, and a failure's real status later. 500 where they name none."""
    code = re.search(r'"(?:code|status|status_code)": "?([45]\d\d)\b', text)
    return int(code[1]) if code else 500


def _is_quota_used_up(text: str, headers: Mapping[str, str]) -> bool:
    """Gemini has the same words for a minute's quota as for a day's, and a delay with both."""
    if _OVER_QUOTA.search(text) and _DAILY.search(text):
        return True
    if _BRIEF.search(text) or _DELAY.search(text):
        return False
    return bool(_NO_CREDIT.search(text) or (_OVER_QUOTA.search(text) and not _delay("", headers)))


def _delay(text: str, headers: Mapping[str, str]) -> float | None:
    """The seconds that the server asks for before the next try."""
    delays = []
    if asked := _DELAY.search(text):
        delays.append(float(asked[1]) / (1000 if asked[2].lower() == "ms" else 1))
    with suppress(KeyError, ValueError):
        delays.append(float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        delays.append(float(headers["retry-after"]))
    with suppress(KeyError, ValueError, OverflowError):
        delays.append(parsedate_to_datetime(headers["retry-after"]).timestamp() - time())
    return max((delay for delay in delays if delay > 0), default=None)
