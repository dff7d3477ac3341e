"""The one way to a model: every call is saved, counted and traced here."""

import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol, TypeVar

from twagents.models.provider import Provider, ProviderError, Reply, Request
from twagents.models.settings import ModelSettings
from twagents.models.stable import StableRequest
from twagents.models.text_calls import calls_in_text
from twagents.trace.events import Call, ToolCall
from twagents.trace.recorder import Recorder
from twagents.trace.text import encodable

MOST_REPLY_CHARACTERS = 1_000_000
_CHARACTERS_PER_TOKEN = 4
_Answer = TypeVar("_Answer")


class Replies(Protocol):
    """One episode's saved replies."""

    def saved(self, key: str) -> str | None: ...

    def permit(self) -> None:
        """Raises a ProviderError if no new call may be made."""
        ...

    def save(self, key: str, reply: str, tokens: int, dollars: float) -> None: ...


class Unsaved:
    """For calls outside a run."""

    def saved(self, key: str) -> str | None:
        return None

    def permit(self) -> None:
        pass

    def save(self, key: str, reply: str, tokens: int, dollars: float) -> None:
        pass


class _SavedReply(Reply):
    """A reply as it is saved, so that a replay reports the time and price of the real call."""

    seconds: float = 0.0
    dollars: float | None = None


class Meter:
    def __init__(
        self, provider: Callable[[], Provider], settings: ModelSettings, recorder: Recorder
    ) -> None:
        self.settings = settings
        self._provider = provider
        self._recorder = recorder
        self._lock = threading.Lock()
        self.waiting = 0
        """Calls that are with the provider now. Time spent there is not a hang of ours."""
        self.begin(Unsaved())

    def begin(self, replies: Replies) -> None:
        """Starts an episode."""
        self._replies = replies
        self._asked: Counter[str] = Counter()
        self.embedding_calls = 0
        self.replayed_seconds = 0.0
        """What the saved replies took when they were new, to be added to a clock's reading."""
        self.failure: ProviderError | None = None
        """Kept, because a library may swallow the exception and play on without its memory."""

    def clock(self) -> float:
        return time.perf_counter() + self.replayed_seconds

    def complete(self, request: Request) -> Reply:
        stable = StableRequest(request)
        with self._lock:
            # Counted per request, not per episode: a library's threads may call in any order.
            self._asked[stable.digest] += 1
            key = f"{stable.digest}-{self._asked[stable.digest]}"
        if text := self._replies.saved(key):
            saved = _SavedReply.model_validate_json(text)
            self.replayed_seconds += saved.seconds
        else:
            saved = self._call_provider(key, stable.request)
        return stable.with_real_ids(self._record(key, stable.request, saved))

    def embed(self, texts: list[str], fetch: Callable[[], list[list[float]]]) -> list[list[float]]:
        """Vectors from a hosted embedder, which are saved like replies."""
        key = "embed-" + hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:32]
        saved = self._replies.saved(key)
        if saved is None:
            saved = json.dumps(self._guarded(fetch))
            self._replies.save(key, saved, 0, 0.0)
        return json.loads(saved)

    def _guarded(self, call: Callable[[], _Answer]) -> _Answer:
        with self._lock:
            self.waiting += 1
        try:
            if self.failure:
                raise self.failure
            self._replies.permit()
            return call()
        except ProviderError as error:
            self.failure = error
            raise
        finally:
            with self._lock:
                self.waiting -= 1

    def _call_provider(self, key: str, request: Request) -> _SavedReply:
        started = time.perf_counter()
        reply = self._guarded(lambda: self._provider().complete(request))
        prices = self.settings.prices
        saved = _SavedReply(**dict(_bounded(reply)), seconds=time.perf_counter() - started)
        read, written = saved.input_tokens, saved.output_tokens
        if read is None or written is None:
            # The trace says unknown, but a budget must still run out.
            read = _rough_tokens(request.messages, request.tools)
            written = _rough_tokens(saved.content, [c.arguments for c in saved.tool_calls])
        elif prices:
            saved.dollars = prices.of(read, written, saved.cached_tokens)
        dollars = prices.of(read, written, saved.cached_tokens) if prices else 0.0
        self._replies.save(key, saved.model_dump_json(), read + written, dollars)
        return saved

    def _record(self, key: str, request: Request, saved: _SavedReply) -> Reply:
        written = [] if saved.tool_calls else calls_in_text(saved.content, request.tools)
        # A provider's own ids are random, and they come back in the next prompt.
        calls = [
            call.model_copy(update={"id": hashlib.sha256(f"{key}{at}".encode()).hexdigest()[:9]})
            for at, call in enumerate(saved.tool_calls or written)
        ]
        read = saved.input_tokens
        faults = {
            "empty": not calls and not saved.content.strip(),
            "cut_at_limit": saved.cut,
            "no_usage": read is None or saved.output_tokens is None,
            "tool_call_in_text": bool(written),
            "prompt_maybe_cut": read is not None
            and read >= 1024
            and 2 * read < _rough_tokens(request.messages),
        }
        self._recorder.add(
            Call(
                purpose=self._recorder.purpose,
                messages=list(request.messages),
                tools=[tool["function"]["name"] for tool in request.tools],
                content=saved.content,
                tool_calls=calls,
                input_tokens=read,
                output_tokens=saved.output_tokens,
                dollars=saved.dollars,
                seconds=round(saved.seconds, 4),
                faults=[name for name, found in faults.items() if found],
            )
        )
        content = "" if written else saved.content
        return saved.model_copy(update={"content": content, "tool_calls": calls})


def _rough_tokens(*parts: object) -> int:
    return len(json.dumps(parts, ensure_ascii=False)) // _CHARACTERS_PER_TOKEN


def _bounded(reply: Reply) -> Reply:
    texts = [reply.content, *(call.arguments for call in reply.tool_calls)]
    calls = [
        ToolCall(
            name=encodable(call.name[:200]),
            arguments=encodable(call.arguments[:MOST_REPLY_CHARACTERS]),
        )
        for call in reply.tool_calls
    ]
    return reply.model_copy(
        update={
            "content": encodable(reply.content[:MOST_REPLY_CHARACTERS]),
            "tool_calls": calls,
            "cut": reply.cut or max(map(len, texts)) > MOST_REPLY_CHARACTERS,
        }
    )
