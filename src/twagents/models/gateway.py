"""An OpenAI-compatible endpoint on loopback, for libraries that bring their own client."""

import base64
import json
import os
import secrets
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import TCPServer, ThreadingMixIn
from typing import TYPE_CHECKING, Any

from twagents.keys import without_keys
from twagents.models.meter import Meter
from twagents.models.provider import ProviderError, Reply, Request, chat_request

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

_HOST = "127.0.0.1"
_MOST_BYTES = 64_000_000
_STARTING = threading.Lock()


@dataclass(frozen=True)
class Gateway:
    """What an OpenAI client needs to reach the run's model and embedder through the meter."""

    base_url: str
    api_key: str = field(repr=False)
    """Identifies one memory's meter, and stops working when that memory is closed."""
    model: str = "twagents"
    """Any name will do: the experiment chooses the model and the embedder."""


@dataclass(frozen=True)
class _Route:
    meter: Meter
    embedder: "Embeddings"
    complete: Callable[[Request], Reply]


class _RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


_routes: dict[str, _Route] = {}


@contextmanager
def open_gateway(
    meter: Meter, embedder: "Embeddings", complete: Callable[[Request], Reply] | None = None
) -> Iterator[Gateway]:
    """Chat requests go to `complete` if it is given, and else straight to the meter."""
    with _STARTING:
        port = _serve()
    token = secrets.token_urlsafe(24)
    _routes[token] = _Route(meter, embedder, complete or meter.complete)
    try:
        yield Gateway(f"http://{_HOST}:{port}/v1", token)
    finally:
        del _routes[token]


@cache
def _serve() -> int:
    # Clients obey HTTP_PROXY even for loopback, and no proxy could reach this endpoint.
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if direct != "*":
        os.environ["no_proxy"] = f"{direct},{_HOST}" if direct else _HOST
    server = _Server((_HOST, 0), _Handler)
    threading.Thread(target=server.serve_forever, args=[60], daemon=True).start()
    return server.server_address[1]


class _Server(ThreadingMixIn, HTTPServer):
    daemon_threads = True
    request_queue_size = 1024

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would look the host's name up.


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        try:
            status, (kind, text) = 200, self._answer()
        except _RefusedError as refusal:
            status, kind = refusal.status, "application/json"
            text = json.dumps({"error": {"message": without_keys(str(refusal))}})
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self) -> tuple[str, str]:
        length = self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > _MOST_BYTES:
            raise _RefusedError(413, f"send a Content-Length of at most {_MOST_BYTES:,}.")
        sent = self.rfile.read(int(length))
        route = _routes.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        if route is None:
            raise _RefusedError(401, "the key is not that of a series in play.")
        if self.path not in ("/v1/chat/completions", "/v1/embeddings"):
            raise _RefusedError(404, "only /v1/chat/completions and /v1/embeddings are served.")
        try:
            body = json.loads(sent)
            if self.path == "/v1/embeddings":
                return "application/json", json.dumps(_embeddings(route, body))
            return _chat(route, body)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise _RefusedError(
                400, f"not a request in OpenAI's format ({without_keys(repr(error))[:200]})."
            ) from None


@contextmanager
def _failure_recorded(meter: Meter) -> Iterator[None]:
    """A failure on our side ends the episode as an `error`, even if the library hides it."""
    try:
        yield
    except Exception as error:
        ours = error if isinstance(error, ProviderError) else ProviderError(f"gateway: {error!r}")
        meter.failure = meter.failure or ours
        # Our retries are used up, and clients do not retry this status.
        raise _RefusedError(424, str(ours)) from None


def _chat(route: _Route, body: dict[str, Any]) -> tuple[str, str]:
    request = chat_request({**body, "messages": list(map(_text_message, body["messages"]))})
    if not request.messages or not all(tool["function"]["name"] for tool in request.tools):
        raise ValueError("no message, or a tool without a name")
    with _failure_recorded(route.meter):
        reply = route.complete(request)
    message = reply.as_message()
    reason = "tool_calls" if reply.tool_calls else "length" if reply.cut else "stop"
    choice = {"index": 0, "finish_reason": reason}
    answer: dict[str, Any] = {"id": "twagents", "created": 0, "model": body.get("model", "")}
    if reply.input_tokens is not None and reply.output_tokens is not None:
        answer["usage"] = {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
    if not body.get("stream"):
        answer |= {"object": "chat.completion", "choices": [{**choice, "message": message}]}
        return "application/json", json.dumps(answer)
    for index, call in enumerate(message.get("tool_calls", [])):
        call["index"] = index
    answer |= {"object": "chat.completion.chunk", "choices": [{**choice, "delta": message}]}
    return "text/event-stream", f"data: {json.dumps(answer)}\n\ndata: [DONE]\n\n"


def _text_message(message: dict[str, Any]) -> dict[str, Any]:
    """The form of a message that every provider takes, and that the diagnosis can read."""
    content = message.get("content") or ""
    if not isinstance(content, str):
        content = "\n".join(part["text"] for part in content)
    role = "system" if message["role"] == "developer" else message["role"]
    calls = {key: message[key] for key in ("tool_calls", "tool_call_id") if message.get(key)}
    return {"role": role, "content": content, **calls}


def _embeddings(route: _Route, body: dict[str, Any]) -> dict[str, Any]:
    texts = [body["input"]] if isinstance(body["input"], str) else list(body["input"])
    if not texts:
        raise ValueError("no input")
    # A library that swallowed one of these refusals would play on with an empty memory.
    with _failure_recorded(route.meter):
        if not all(isinstance(text, str) for text in texts):
            raise ProviderError(
                "the gateway embeds texts, not tokens. "
                "In LangChain, set check_embedding_ctx_length=False."
            )
        vectors: list[Any] = route.embedder.embed_documents(texts)
        size = len(vectors[0])
        if (asked := body.get("dimensions")) not in (None, size):
            raise ProviderError(f"vectors of size {asked} were asked for; the run's have {size}.")
    if body.get("encoding_format") == "base64":
        vectors = [
            base64.b64encode(struct.pack(f"<{size}f", *vector)).decode() for vector in vectors
        ]
    data = [
        {"object": "embedding", "index": index, "embedding": vector}
        for index, vector in enumerate(vectors)
    ]
    usage = {"prompt_tokens": 0, "total_tokens": 0}
    return {"object": "list", "model": body.get("model", ""), "data": data, "usage": usage}
