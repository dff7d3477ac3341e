"""The connection to a server. Nothing that the server says leaves it with a key in it."""

import json
import logging
import os
import secrets
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial, reduce
from typing import Any

from twagents.agents.plugins.mcp import answers
from twagents.agents.plugins.mcp.answers import ToolError, ToolUnavailableError
from twagents.agents.plugins.mcp.settings import Server, ToolCall, filled_in, filled_text
from twagents.errors import InputError, innermost, unknown
from twagents.keys import without_keys
from twagents.libraries import SWITCHES
from twagents.protocols import Step, items_that_fit

_LOG_BYTES = 4000
_MOST_BYTES = 128_000_000
_BAD_REQUESTS = (400, 413, 422)
"""The statuses that blame a call. Any other is the fault of the service, or of its address."""
_OPENING, _SHORTEST_ECHO = 40, 12
"""Characters by which an answer is known to quote a step."""
_QUERY, _SCOPE = "\0query", "\0scope"
_SDK_LOGGERS = ("mcp", "client", "httpx2", "httpcore2")


class _ServerOutputError(Exception):
    """The end of what the server printed, as the cause in a traceback."""


class Session:
    """One connection with a store of its own, and for a command, one process."""

    def __init__(self, server: Server, no_match: str | None = None) -> None:
        """`no_match` is what this server is known to answer when it finds nothing."""
        from anyio.from_thread import start_blocking_portal
        from mcp import Client

        # They would print what the server sent, cut at any place. Each failure is also raised.
        for logger in map(logging.getLogger, _SDK_LOGGERS):
            logger.handlers, logger.propagate = [logging.NullHandler()], False
        self._server, self.no_match, self._keys = server, no_match, server.secrets()
        self._stored: set[str] = set()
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
            with self._explained():
                transport = self._over_http() if server.url else self._over_pipes()
                self._client = self._enter(Client(transport))
                self._check_tools()
        except BaseException:
            # A failed connection may raise again as it closes, which would hide the cause.
            with suppress(ToolError, ToolUnavailableError):
                self.close()
            raise

    @property
    def about(self) -> dict[str, str]:
        """The server's name and version, if it gives them."""
        info = self._client.server_info
        return self._clean({"server": info.name, "version": info.version}) if info else {}

    def store(self, steps: Sequence[Step]) -> None:
        """One call. It takes several steps only if the settings have `per_step`."""
        texts, store = [step.as_text() for step in steps], self._server.store
        # A value that the history itself says is a word, and evidence may need it.
        self._keys = {
            key: name for key, name in self._keys.items() if not any(key in text for text in texts)
        }
        result = self._result(store, store.arguments_for(steps, self._own))
        # A session that is refused for one repeated step has lost its other steps.
        may_repeat = len(texts) == 1 or self._stored.issuperset(texts)
        self._check_write(store, result, texts, may_repeat=may_repeat)
        self._stored.update(texts)

    def flush(self) -> None:
        """Calls the tool that the settings name as `flush`, if they name one."""
        if use := self._server.flush:
            self._check_write(use, self.call(use, {}), (), may_repeat=False)

    def search(self, query: str, memory_tokens: int) -> list[str]:
        search, result = self._server.search, self._search(query, memory_tokens)
        said = self._said(result)
        remark = _without(said, query)
        if self._finds_nothing(result, query):
            return []
        if not search.results:
            return self._clean(answers.texts_of(result))
        try:
            found = answers.texts_at(answers.json_of(result), search.results.split("."))
            return self._clean(list(found))
        except LookupError as wanted:
            if answers.says_no_match(remark):
                return []
            raise _failure(
                search, f"expected {wanted} for `results`, and the server gave: {said}"
            ) from None

    def answer_without_match(self, query: str) -> str:
        """What a search of a store that is still empty answers, with a stand-in for the query."""
        result = self._search(query, 512)
        said = self._said(result)
        is_remark = not self._finds_nothing(result, query) and answers.is_prose(result)
        if is_remark and answers.is_passing(said):
            raise _failure(self._server.search, said)
        return said.replace(query, _QUERY).replace(self._own["scope"], _SCOPE)

    def call(self, use: ToolCall, values: dict[str, Any]) -> Any:
        result = self._result(use, filled_in(use.arguments, self._own | values))
        if result.is_error:
            raise _failure(use, self._said(result))
        return result

    def close(self) -> None:
        with self._explained():
            self._exits.close()

    def _search(self, query: str, memory_tokens: int) -> Any:
        limit = items_that_fit(memory_tokens)
        values = {"query": query, "limit": limit, "memory_tokens": memory_tokens}
        search = self._server.search
        return self._result(search, filled_in(search.arguments, self._own | values))

    def _result(self, use: ToolCall, arguments: dict[str, Any]) -> Any:
        with self._explained():
            return self._portal.call(self._client.call_tool, use.tool, arguments)

    def _check_write(
        self, use: ToolCall, result: Any, texts: Sequence[str], *, may_repeat: bool
    ) -> None:
        said = self._said(result)
        remark = reduce(_without, texts, said)
        in_words = answers.is_prose(result) and answers.opens_as_failure(remark)
        is_echo = bool(texts) and said[:_OPENING] in texts[0]
        failed = (in_words or answers.reports_failure(result)) and not is_echo
        if result.is_error or (failed and not (may_repeat and answers.says_repeat(remark))):
            raise _failure(use, said)

    def _finds_nothing(self, result: Any, query: str) -> bool:
        """Whether a search's result says so in place of memories. Raises if it is a failure."""
        said = self._said(result)
        remark = _without(said, query)
        is_usual = self.no_match is not None and said == (
            self.no_match.replace(_SCOPE, self._own["scope"]).replace(_QUERY, query)
        )
        # Without `results` each block is a memory, which may itself speak of a failure.
        in_words = answers.is_prose(result) and answers.opens_as_failure(remark)
        if not self._server.search.results:
            in_words &= len(result.content) == 1 and (
                answers.is_passing(remark) or remark.lower().startswith("error")
            )
        failed = result.is_error or in_words or answers.reports_failure(result)
        if not (is_usual or failed):
            return False
        if not result.is_error and any(said[:_OPENING] in text for text in self._stored):
            return not said  # It is a step's own text.
        if is_usual or answers.says_no_match(remark):
            return True
        raise _failure(self._server.search, said)

    def _said(self, result: Any) -> str:
        text = " ".join(answers.texts_of(result))
        if not text and result.structured_content is not None:
            text = json.dumps(result.structured_content, ensure_ascii=False)
        return self._clean(text)

    def _clean(self, value: Any) -> Any:
        return without_keys(value, self._keys)

    def _enter(self, context: Any) -> Any:
        return self._exits.enter_context(self._portal.wrap_async_context_manager(context))

    def _over_pipes(self) -> Any:
        from mcp import StdioServerParameters, stdio_client

        program, *arguments = (filled_text(word, self._own) for word in self._server.words)
        # A worker finds the processes that it must end by their TMPDIR.
        env = {
            name: os.environ[name] for name in ("TMPDIR", "PYTHONHASHSEED") if name in os.environ
        }
        env |= SWITCHES | {
            name: filled_text(value, self._own) for name, value in self._server.env.items()
        }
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
            headers={
                name: filled_text(value, self._own) for name, value in self._server.headers.items()
            },
            timeout=httpx2.Timeout(30, read=None),  # The run's `stall_seconds` bounds a call.
            event_hooks={"response": [note_status]},
        )
        url = filled_text(self._server.url or "", self._own)
        return streamable_http_client(
            url,
            http_client=self._enter(http),
            max_sse_event_size=_MOST_BYTES,
            keep_open_on_network_error=True,
        )

    def _check_tools(self) -> None:
        tools: dict[str, Any] = {}
        cursor = None
        while True:
            page = self._portal.call(partial(self._client.list_tools, cursor=cursor))
            tools |= {tool.name: tool.input_schema for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        for place in ("store", "search", "flush"):
            if not (use := getattr(self._server, place)):
                continue
            if use.tool not in tools:
                raise InputError(f"mcp: {place}: {unknown('tool', use.tool, tools)}")
            schema = tools[use.tool]
            known = schema.get("properties", use.arguments)
            # Most servers ignore an argument that they don't know, such as a misspelt limit.
            if not schema.get("additionalProperties") and (odd := use.arguments.keys() - known):
                raise InputError(f"mcp: {place}: {unknown('argument', min(odd), known)}")
            if lacking := [
                name for name in schema.get("required", ()) if name not in use.arguments
            ]:
                raise InputError(f"mcp: {place}: {use.tool} needs the argument {lacking[0]}.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Raises the SDK's failures as ours, with their innermost cause."""
        from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError

        try:
            yield
        except InputError as error:
            raise InputError(self._clean(str(error))) from None
        except (FileNotFoundError, PermissionError) as error:
            program = self._clean(self._server.words[0])
            raise InputError(f"mcp: {program} cannot be started ({error.strerror}).") from None
        except Exception as group:
            cause, status = innermost(group), self._refused_with
            said = self._message_of(cause)
            if status:
                said = f"the server answered HTTP {status}: {said}"
            is_lost = isinstance(cause, ConnectionClosedError | RequestTimeoutError)
            is_answer = isinstance(cause, MCPError | ValueError | RuntimeError) and not is_lost
            passing = status not in (None, *_BAD_REQUESTS) or not is_answer
            kind = ToolUnavailableError if passing or answers.is_passing(said) else ToolError
            if not (printed := self._printed()):
                raise kind(said) from None
            output = _ServerOutputError("\n".join(["The server printed:", *printed]))
            raise kind(f"{said} The server's last line: {printed[-1]}") from output

    def _message_of(self, error: BaseException) -> str:
        causes = [error, *filter(None, [error.__cause__])]
        # pydantic quotes its input, cut at a place that may be inside a key.
        said = [str(cause).partition("[type=")[0] or type(cause).__name__ for cause in causes]
        return " ".join(self._clean(": ".join(said)).split()).rstrip(".") + "."

    def _printed(self) -> list[str]:
        if self._log.closed:
            return []
        size = os.fstat(self._log.fileno()).st_size
        os.lseek(self._log.fileno(), max(0, size - _LOG_BYTES), os.SEEK_SET)
        tail = os.read(self._log.fileno(), _LOG_BYTES)
        # By whole lines, so that no key is cut and then missed.
        return self._clean(tail.decode(errors="replace")).splitlines()[size > _LOG_BYTES :]


def _without(said: str, sent: str) -> str:
    """An answer without its echo of our text, whose words say nothing about the server."""
    if len(sent) < _SHORTEST_ECHO:
        return said
    return said.replace(sent, "").replace(json.dumps(sent)[1:-1], "")


def _failure(use: ToolCall, said: str) -> Exception:
    kind = ToolUnavailableError if answers.is_passing(said[:_LOG_BYTES]) else ToolError
    return kind(f"{use.tool} failed: {' '.join(said[:_LOG_BYTES].split())}")
