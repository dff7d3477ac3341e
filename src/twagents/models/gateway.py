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
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from twagents.keys import without_keys
from twagents.models import gateway_chat, gateway_responses
from twagents.models.gateway_chat import UnservedError
from twagents.models.meter import Meter
from twagents.models.provider import ProviderError, Reply, Request, stop_texts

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
    responses: gateway_responses.Responses = field(default_factory=gateway_responses.Responses)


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


class _Server(ThreadingTCPServer):  # An HTTPServer would look the host's name up.
    daemon_threads = True
    request_queue_size = 1024


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def _respond(self) -> None:
        try:
            status, answer = 200, self._answer()
            kind = "text/event-stream" if isinstance(answer, str) else "application/json"
            text = answer if isinstance(answer, str) else json.dumps(answer)
        except _RefusedError as refusal:
            status, kind = refusal.status, "application/json"
            text = json.dumps({"error": {"message": without_keys(str(refusal))}})
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _respond

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _answer(self) -> dict[str, Any] | str:
        """A JSON object, or the text of a stream of events."""
        length = self.headers.get("Content-Length", "" if self.command == "POST" else "0")
        fits = length.isdecimal() and int(length) <= _MOST_BYTES
        sent = self.rfile.read(int(length)) if fits else b""
        route = _routes.get(self.headers.get("Authorization", "").removeprefix("Bearer "))
        if route is None:
            raise _RefusedError(401, "the key is not that of a series in play.")
        with _refusal_noted(route.meter):
            if not fits:
                raise UnservedError(f"a body of unknown length, or of over {_MOST_BYTES:,} bytes")
            return _dispatch(route, self.command, urlsplit(self.path).path.rstrip("/"), sent)


def _dispatch(route: _Route, method: str, path: str, sent: bytes) -> dict[str, Any] | str:
    match method, path:
        case "POST", "/v1/chat/completions":
            return _chat(route, json.loads(sent))
        case "POST", "/v1/responses":
            return _responses(route, json.loads(sent))
        case "POST", "/v1/embeddings":
            return _embeddings(route, json.loads(sent))
        case "GET", "/v1/models":
            return {"object": "list", "data": [_model(Gateway.model)]}
        case "GET", _ if path.startswith("/v1/models/"):
            return _model(unquote(path.removeprefix("/v1/models/")))
        case "GET", _:
            # Libraries probe a server to learn its kind, and go on when they find nothing.
            raise _RefusedError(404, f"the gateway does not serve GET {path:.200}.")
    raise UnservedError(f"{method} {path}")


@contextmanager
def _refusal_noted(meter: Meter) -> Iterator[None]:
    """A library may swallow a refusal, so each goes into the trace."""
    try:
        yield
    except UnservedError as error:
        meter.failure = meter.failure or error
        refusal = _RefusedError(400, str(error))
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = without_keys(repr(error))[:200]
        refusal = _RefusedError(400, f"not a request in OpenAI's format ({cause}).")
    except _RefusedError as error:
        refusal = error
    else:
        return
    meter.note("gateway", refused=without_keys(str(refusal)))
    raise refusal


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


def _model(name: str) -> dict[str, Any]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "twagents"}


def _chat(route: _Route, body: dict[str, Any]) -> dict[str, Any] | str:
    answer = gateway_chat.write_answer(body, _replies(route, body))
    return gateway_chat.as_stream(answer) if body.get("stream") else answer


def _responses(route: _Route, body: dict[str, Any]) -> dict[str, Any] | str:
    reply = _replies(route, route.responses.as_chat(body))[0]
    answer = route.responses.write_answer(body, reply)
    return gateway_responses.as_stream(answer) if body.get("stream") else answer


def _replies(route: _Route, body: dict[str, Any]) -> list[Reply]:
    """The model's replies to a body in the format of chat completions."""
    requests, stops = gateway_chat.read_requests(body), stop_texts(body.get("stop"))
    if ignored := gateway_chat.unknown_fields(body):
        route.meter.note("gateway", ignored=ignored)
    with _failure_recorded(route.meter):
        replies = [route.complete(request).stopped_at(stops) for request in requests]
    if body.get("parallel_tool_calls") is False:
        return [reply.model_copy(update={"tool_calls": reply.tool_calls[:1]}) for reply in replies]
    return replies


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
