"""A memory server that speaks the Model Context Protocol."""

import json
import os
import re
import secrets
import shlex
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, DirectoryPath, Field, JsonValue, model_validator

from twagents.errors import InputError, unknown
from twagents.protocols import Situation, Step, items_that_fit
from twagents.telemetry import SWITCHES
from twagents.trace.recorder import Recorder

_FIELD = re.compile(r"\$?\{(\w+)\}")
_OF_INSTANCE = ("scope", "scratch")
_OF_STEP = ("text", "step", "time")
_OF_QUESTION = ("query", "limit", "memory_tokens")
# A tool's error is only a text, so its words must tell a passing fault from a bug.
_PASSING = re.compile(
    r"time[d ]*out|rate.?limit|too many requests|unavailable|overloaded|connection|ECONN"
    r"|(?:HTTP|status|code)\W{1,3}(?:40[1238]|42[59]|5\d\d)\b",
    re.IGNORECASE,
)
_KEEP_APART = (
    "Give each its own store: put {scratch}, an empty folder, in `command` or `env`, or put "
    "{scope}, a new name, in the `url`, the `headers`, or the arguments of both tools."
)
_LOG_BYTES = 4000
_CHECKING = threading.Lock()
_checked: set[str] = set()


class ToolError(Exception):
    """The server refused a call, or answered in another form than the experiment says."""


class ToolUnavailableError(Exception):
    """A fault that may pass. The runner knows it by its name."""


class Store(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tool: str
    arguments: dict[str, JsonValue] = {}


class Search(Store):
    results: str = ""
    """The keys that lead to the texts in a JSON result, joined by dots."""


class _Server(BaseModel):
    store: Store
    search: Search
    command: list[str] | str | None
    url: str | None
    env: dict[str, str]
    headers: dict[str, str]
    cwd: Path

    @model_validator(mode="after")
    def _can_work(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise InputError("mcp: give the server's `command` or its `url`, one of the two.")
        if self.headers if self.command else self.env:
            raise InputError("mcp: `env` goes with `command`, and `headers` with `url`.")
        if self.url and not self.url.startswith(("http://", "https://", "${")):
            raise InputError("url: must begin with http:// or https://.")
        try:
            address = _fields("mcp", [self.words, self.url, self.env, self.headers], ())
        except ValueError as error:
            raise InputError(f"command: {error}. Give it as a list of words.") from None
        stored = _fields("store", self.store.arguments, _OF_STEP)
        searched = _fields("search", self.search.arguments, _OF_QUESTION)
        if "text" not in stored:
            raise InputError('store: arguments must hold "{text}", in quotes, for the step.')
        if self.url and "scope" not in address | (stored & searched):
            raise InputError(f"all episodes would share this server's memories. {_KEEP_APART}")
        return self

    @property
    def words(self) -> list[str]:
        return shlex.split(self.command) if isinstance(self.command, str) else self.command or []


class McpMemory:
    """Any memory server that speaks the Model Context Protocol."""

    def __init__(
        self,
        recorder: Recorder,
        store: Annotated[Store, Field(description="the tool that stores, and its arguments")],
        search: Annotated[Search, Field(description="the tool that searches, and its arguments")],
        command: Annotated[list[str] | str | None, Field(description="starts the server")] = None,
        url: Annotated[str | None, Field(description="of a running server")] = None,
        env: Annotated[dict[str, str] | None, Field(description="for the command")] = None,
        headers: Annotated[dict[str, str] | None, Field(description="for the url")] = None,
        cwd: Annotated[DirectoryPath, Field(description="where the command runs")] = Path(),
    ) -> None:
        address = {"command": command, "url": url, "env": env, "headers": headers, "cwd": cwd}
        server = self.check_options({"store": store, "search": search, **address})
        with _CHECKING:
            if (settings := server.model_dump_json()) not in _checked:
                _check_stores_are_apart(server)
                _checked.add(settings)
        self._session = Session(server)
        if about := self._session.client.server_info:
            recorder.note("mcp_server", server=about.name, version=about.version)

    @staticmethod
    def check_options(options: Mapping[str, Any]) -> _Server:
        return _Server(**{**options, **{it: options[it] or {} for it in ("env", "headers")}})

    def remember(self, step: Step) -> None:
        self._session.store(step)

    def recall(self, situation: Situation) -> list[str]:
        return self._session.search(situation.query, situation.memory_tokens or 0)

    def close(self) -> None:
        self._session.close()


class Session:
    """One connection with a store of its own, and for a command, one process."""

    def __init__(self, server: _Server) -> None:
        from anyio.from_thread import start_blocking_portal
        from mcp import Client

        self._server = server
        self._refused_with: int | None = None
        self._exits = ExitStack()
        try:
            scratch = self._exits.enter_context(
                tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            )
            # Not the run's `scope`: an episode that is played again would find its later steps.
            self._own = {"scope": f"s{secrets.token_hex(8)}", "scratch": scratch}
            self._log = self._exits.enter_context(tempfile.TemporaryFile("a+"))  # noqa: SIM115
            self._portal = self._exits.enter_context(start_blocking_portal())
            transport = self._over_http() if server.url else self._over_pipes()
            self.client = self._guarded(self._enter, Client(transport))
            self._check_tools()
        except BaseException:
            self.close()
            raise

    def store(self, step: Step) -> None:
        values = {"text": step.as_text(), "step": step.number, "time": step.time}
        self.call(self._server.store, values)

    def search(self, query: str, memory_tokens: int) -> list[str]:
        search, limit = self._server.search, items_that_fit(memory_tokens)
        result = self.call(search, {"query": query, "limit": limit, "memory_tokens": memory_tokens})
        if not search.results:
            return _texts(result)
        found = result.structured_content
        if found is None:
            try:
                found = [json.loads(text) for text in _texts(result)]
            except ValueError:
                said = " ".join(_texts(result))
                raise ToolError(f"{search.tool} returned no JSON, but: {said}") from None
        return list(_texts_at(found, search.results.split(".")))

    def close(self) -> None:
        self._exits.close()

    def _enter(self, context: Any) -> Any:
        return self._exits.enter_context(self._portal.wrap_async_context_manager(context))

    def _over_pipes(self) -> Any:
        from mcp import StdioServerParameters, stdio_client

        program, *arguments = (_text(it, self._own) for it in self._server.words)
        # A worker finds the processes that it must end by their TMPDIR.
        env = {it: os.environ[it] for it in ("TMPDIR", "PYTHONHASHSEED") if it in os.environ}
        env |= SWITCHES | {name: _text(it, self._own) for name, it in self._server.env.items()}
        started = StdioServerParameters(
            command=program, args=arguments, env=env, cwd=self._server.cwd
        )
        return stdio_client(started, self._log)

    def _over_http(self) -> Any:
        import httpx2
        from mcp.client.streamable_http import streamable_http_client

        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._refused_with = response.status_code if response.is_error else None

        http = httpx2.AsyncClient(
            headers={name: _text(it, self._own) for name, it in self._server.headers.items()},
            timeout=httpx2.Timeout(30, read=None),  # The run's `stall_seconds` bounds a call.
            event_hooks={"response": [note_status]},
        )
        url = _text(self._server.url or "", self._own)
        return streamable_http_client(
            url, http_client=self._enter(http), keep_open_on_network_error=True
        )

    def _check_tools(self) -> None:
        tools: dict[str, Any] = {}
        cursor = None
        while True:
            page = self._guarded(
                self._portal.call, lambda at=cursor: self.client.list_tools(cursor=at)
            )
            tools |= {it.name: it.input_schema for it in page.tools}
            if not (cursor := page.next_cursor):
                break
        for place, use in (("store", self._server.store), ("search", self._server.search)):
            if use.tool not in tools:
                raise InputError(f"mcp: {place}: {unknown('tool', use.tool, tools)}")
            schema = tools[use.tool]
            known = schema.get("properties", use.arguments)
            # Most servers ignore an argument that they don't know, such as a misspelt limit.
            if not schema.get("additionalProperties") and (odd := use.arguments.keys() - known):
                raise InputError(f"mcp: {place}: {unknown('argument', min(odd), known)}")
            if lacking := [it for it in schema.get("required", ()) if it not in use.arguments]:
                raise InputError(f"mcp: {place}: {use.tool} needs the argument {lacking[0]}.")

    def call(self, use: Store, values: dict[str, Any]) -> Any:
        arguments = _filled(use.arguments, self._own | values)
        result = self._guarded(self._portal.call, self.client.call_tool, use.tool, arguments)
        if result.is_error:
            said = " ".join(_texts(result))
            kind = ToolUnavailableError if _PASSING.search(said) else ToolError
            raise kind(f"{use.tool} failed: {said}")
        return result

    def _guarded(self, call: Any, *arguments: Any) -> Any:
        try:
            return call(*arguments)
        except (FileNotFoundError, PermissionError) as error:
            program = self._server.words[0]
            raise InputError(f"mcp: {program} cannot be started ({error.strerror}).") from None
        except Exception as error:
            # The SDK leaves out the HTTP status, by which the runner knows a passing fault.
            error.status_code = self._refused_with  # type: ignore[attr-defined]
            size = os.fstat(self._log.fileno()).st_size
            if tail := os.pread(self._log.fileno(), _LOG_BYTES, max(0, size - _LOG_BYTES)):
                # By whole lines, so that no key is cut and then missed.
                lines = tail.decode(errors="replace").splitlines()[size > _LOG_BYTES :]
                error.add_note("\n".join(["The server printed:", *lines]))
            raise


def _check_stores_are_apart(server: _Server) -> None:
    """What one episode stores, it must find, and no other may: neither beside it nor after it."""
    query, answer = (
        f"key of locker {secrets.randbelow(10**6)}",
        str(10**6 + secrets.randbelow(10**6)),
    )

    def finds(session: Session) -> bool:
        return any(answer in text for text in session.search(query, 512))

    def another_finds() -> bool:
        with closing(Session(server)) as other:
            return finds(other)

    try:
        with closing(Session(server)) as first:
            first.store(Step(0, None, f"The {query} is in box {answer}.", time="2026-01-01T00:00"))
            if not finds(first):
                raise InputError(
                    f"mcp: {server.search.tool} did not find a sentence that {server.store.tool} "
                    "had just stored. Check the arguments of both, and `results`."
                )
            shared = another_finds()
        shared = shared or another_finds()
    except ToolError as error:
        raise InputError(f"mcp: {error}") from None
    if shared:
        raise InputError(f"mcp: one episode found what another had stored. {_KEEP_APART}")


def _fields(place: str, template: Any, allowed: tuple[str, ...]) -> set[str]:
    names = {it[1] for it in _FIELD.finditer(json.dumps(template)) if it[0][0] != "$"}
    if odd := names - {*allowed, *_OF_INSTANCE}:
        raise InputError(f"{place}: {unknown('field', min(odd), (*allowed, *_OF_INSTANCE))}")
    if bare := re.search(
        rf'\{{"({"|".join(allowed + _OF_INSTANCE)})": null\}}', json.dumps(template)
    ):
        raise InputError(f'{place}: write "{{{bare[1]}}}" in quotes, or YAML reads a mapping.')
    return names


def _filled(template: Any, values: Mapping[str, Any]) -> Any:
    """A field that stands alone keeps its type, and is left out where it has no value."""
    if isinstance(template, dict):
        filled = {name: _filled(it, values) for name, it in template.items()}
        return {name: it for name, it in filled.items() if it is not None or template[name] is None}
    if isinstance(template, list):
        return [_filled(it, values) for it in template]
    if not isinstance(template, str):
        return template
    alone = _FIELD.fullmatch(template) and template[0] != "$"
    return values[template[1:-1]] if alone else _text(template, values)


def _text(template: str, values: Mapping[str, Any]) -> str:
    """In one pass, so that braces in a step stay text."""

    def value(field: re.Match[str]) -> str:
        if field[0][0] != "$":
            return "" if values[field[1]] is None else str(values[field[1]])
        if field[1] not in os.environ:
            raise InputError(f"mcp: set {field[1]} in the environment or in .env.")
        return os.environ[field[1]]

    return _FIELD.sub(value, template)


def _texts(result: Any) -> list[str]:
    blocks = (getattr(it, "resource", it) for it in result.content)
    return [it.text for it in blocks if hasattr(it, "text")]


def _texts_at(found: Any, keys: list[str]) -> Iterator[str]:
    if isinstance(found, list):
        for each in found:
            yield from _texts_at(each, keys)
    elif keys and isinstance(found, dict) and keys[0] in found:
        yield from _texts_at(found[keys[0]], keys[1:])
    elif isinstance(found, str) and not keys:
        yield found
    else:
        wanted = f'the key "{keys[0]}"' if keys else "a text"
        raise ToolError(f"results: expected {wanted}, and the server gave {found!r}.")
