"""The one way to a model: every call is saved, counted and traced here."""

import hashlib
import json
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeVar

from twagents.keys import without_keys
from twagents.models.embedding_meter import EmbeddingMeter
from twagents.models.provider import Echo, NoModelError, Provider, ProviderError, Reply, Request
from twagents.models.settings import NO_MODEL, ModelSettings
from twagents.models.stable import StableRequest
from twagents.models.text_calls import CALL_MARK, calls_in_text
from twagents.models.thoughts import without_thoughts
from twagents.trace.events import Call, Recall, Remember, ToolCall
from twagents.trace.recorder import Recorder

MOST_REPLY_CHARACTERS = 1_000_000
_CHARACTERS_PER_TOKEN = 4
_JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_Answer = TypeVar("_Answer")


class Replies:
    """One episode's saved replies. This base saves none, and serves the calls outside a run."""

    def saved(self, key: str) -> str | None:
        return None

    def permit(self) -> None:
        """Raises a ProviderError if no new call may be made."""

    def save(self, key: str, reply: str, tokens: int, dollars: float) -> None:
        pass


class _SavedReply(Reply):
    """A reply as it is saved, so that a replay reports the time and price of the real call."""

    seconds: float = 0.0
    dollars: float | None = None
    text_calls: tuple[ToolCall, ...] = ()
    """Calls that the model wrote as text."""


class Meter:
    def __init__(
        self, provider: Callable[[], Provider], settings: ModelSettings, recorder: Recorder
    ) -> None:
        self._uncounted_seconds = 0.0
        self.settings = settings
        self._provider = provider
        self._recorder = recorder
        self._lock = threading.Lock()
        self._echoes: dict[str, Echo] = {}
        """The meter keeps these, as libraries drop unknown fields and may store the others."""
        self.aliases: dict[str, str] = {}
        """For a name that is new in each run, the one that requests carry in its place."""
        self.embedding = EmbeddingMeter()
        self.is_reading_a_session = False
        self.waiting = 0
        """Calls that are with the provider now. Time spent there is not a hang of ours."""
        self.begin(Replies())

    def begin(self, replies: Replies) -> None:
        """Starts an episode."""
        self._replies = replies
        self._asked: Counter[str] = Counter()
        self.embedding_calls = self.embedding.tokens = 0
        self.embedding.seconds = 0.0
        self.cut_texts: set[int] = set()
        """The hashes of the documents whose end was not embedded, as they were too long."""
        self.replayed_seconds = 0.0
        """What the saved replies took when they were new, to be added to a clock's reading."""
        self.failure: ProviderError | None = None
        """The last failure, kept because a library may swallow it and play on without memory."""

    def clock(self) -> float:
        return self.embedding.clock() + self.replayed_seconds - self._uncounted_seconds

    @contextmanager
    def timing(self, event: Recall | Remember) -> Iterator[None]:
        """Adds the block's time to the event, and says how much of it was the embedder's."""
        started, embedded = self.clock(), self.embedding.seconds
        yield
        embedding = self.embedding.seconds - embedded
        event.seconds = round(event.seconds + self.clock() - started, 6)
        event.embedding_seconds = round(event.embedding_seconds + embedding, 6)

    @contextmanager
    def off_the_clock(self) -> Iterator[None]:
        started = self.clock()
        try:
            yield
        finally:
            self._uncounted_seconds += self.clock() - started

    def note(self, name: str, **data: Any) -> None:
        """Traces something about a call that did not reach the model as it was made."""
        self._recorder.note(name, **data)

    def complete(self, request: Request) -> Reply:
        if self.settings.provider == NO_MODEL:
            self.failure = self.failure or NoModelError()
            raise self.failure
        stable = StableRequest(request, self.aliases)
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

    def with_aliases(self, text: str) -> str:
        for name, alias in self.aliases.items():
            text = text.replace(name, alias)
        return text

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
        ids = [
            call.get("id")
            for message in request.messages
            for call in message.get("tool_calls") or []
        ]
        request = replace(
            request,
            echoes={call_id: self._echoes[call_id] for call_id in ids if call_id in self._echoes},
            is_for_a_session=self.is_reading_a_session,
        )
        reply = self._guarded(lambda: self._provider().complete(request))
        saved = _to_save(reply, request, time.perf_counter() - started)
        prices = self.settings.prices
        read, written = reply.input_tokens, reply.output_tokens
        counted = read is not None and written is not None
        if read is None or written is None:
            # The trace says unknown, but a budget must still run out.
            read = _rough_tokens(request.messages, request.tools)
            arguments = [call.arguments for call in reply.tool_calls]
            written = _rough_tokens(reply.content, arguments, reply.echo if reply.thought else "")
        cache = (saved.cached_tokens, saved.cache_write_tokens)
        dollars = prices.of(read, written, *cache) if prices else 0.0
        if prices and counted:
            saved.dollars = dollars
        self._replies.save(key, saved.model_dump_json(), read + written, dollars)
        return saved

    def _record(self, key: str, request: Request, saved: _SavedReply) -> Reply:
        written = saved.text_calls
        # A provider's own ids are random, and they come back in the next prompt.
        calls = [
            call.model_copy(update={"id": hashlib.sha256(f"{key}{index}".encode()).hexdigest()[:9]})
            for index, call in enumerate(saved.tool_calls or written)
        ]
        if saved.echo:
            echo = json.loads(saved.echo)
            for call, fields in zip(calls, echo["calls"] + [{}] * len(calls), strict=False):
                self._echoes[call.id] = Echo(echo["message"], fields)
        unread = not written and request.tools and CALL_MARK.search(saved.content)
        read = saved.input_tokens
        faults = {
            "empty": not calls and not saved.content.strip(),
            "cut_at_limit": saved.cut,
            "no_usage": read is None or saved.output_tokens is None,
            "tool_call_in_text": bool(written or (unread and not calls)),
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
        return saved.model_copy(update={"content": content, "tool_calls": calls, "echo": ""})


def _rough_tokens(*parts: object) -> int:
    return len(json.dumps(parts, ensure_ascii=False)) // _CHARACTERS_PER_TOKEN


def _to_save(reply: Reply, request: Request, seconds: float) -> _SavedReply:
    """Cleaned before it is saved, not after: a replay must give agents what the run gave them."""
    content = reply.content if _is_json_object(reply.content) else without_thoughts(reply.content)
    texts = [content, *(call.arguments for call in reply.tool_calls)]
    content = _clean(content)
    calls = list(map(_clean_call, reply.tool_calls))
    written = [] if calls else list(map(_clean_call, calls_in_text(content, request.tools)))
    changes: dict[str, Any] = {
        "content": content,
        "tool_calls": calls,
        "cut": reply.cut or max(map(len, texts)) > MOST_REPLY_CHARACTERS,
        "echo": _clean_echo(reply.echo) if reply.echo and (calls or written) else "",
    }
    return _SavedReply(**(dict(reply) | changes), seconds=seconds, text_calls=tuple(written))


def _is_json_object(text: str) -> bool:
    """In a JSON object a thought's tag is part of a value, and cutting there would break it."""
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict)
    return False


def _clean(text: str) -> str:
    return without_keys(text)[:MOST_REPLY_CHARACTERS]


def _clean_call(call: ToolCall) -> ToolCall:
    return ToolCall(name=_clean(call.name)[:200], arguments=_clean(call.arguments))


def _clean_echo(echo: str) -> str:
    """Hides keys inside JSON strings only, as a key of digits could also match a number."""
    return _JSON_STRING.sub(lambda text: json.dumps(without_keys(json.loads(text[0]))), echo)
