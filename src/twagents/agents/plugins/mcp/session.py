"""The connection to a server, and its results and faults."""

import json
import os
import re
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

from twagents.agents.plugins.mcp.settings import Server, Store, filled_in, filled_text
from twagents.errors import InputError, unknown
from twagents.libraries import SWITCHES
from twagents.protocols import Step, items_that_fit

# A tool's error is only a text, so its words must tell a passing fault from a bug.
_PASSING = re.compile(
    r"time[d ]*out|rate.?limit|too many requests|unavailable|overloaded|connection|ECONN"
    r"|(?:HTTP|status|code)\W{1,3}(?:40[1238]|42[59]|5\d\d)\b",
    re.IGNORECASE,
)
_LOG_BYTES = 4000


class ToolError(Exception):
    """The server refused a call, or answered in another form than the experiment says."""


class ToolUnavailableError(Exception):
    """A fault that may pass. The runner knows it by its name."""


class Session:
    """One connection with a store of its own, and for a command, one process."""

    def __init__(self, server: Server) -> None:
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
            url, http_client=self._enter(http), keep_open_on_network_error=True
        )

    def _check_tools(self) -> None:
        tools: dict[str, Any] = {}
        cursor = None
        while True:
            page = self._guarded(
                self._portal.call, lambda start=cursor: self.client.list_tools(cursor=start)
            )
            tools |= {tool.name: tool.input_schema for tool in page.tools}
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
            if lacking := [
                name for name in schema.get("required", ()) if name not in use.arguments
            ]:
                raise InputError(f"mcp: {place}: {use.tool} needs the argument {lacking[0]}.")

    def call(self, use: Store, values: dict[str, Any]) -> Any:
        arguments = filled_in(use.arguments, self._own | values)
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


def _texts(result: Any) -> list[str]:
    blocks = (getattr(block, "resource", block) for block in result.content)
    return [block.text for block in blocks if hasattr(block, "text")]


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
