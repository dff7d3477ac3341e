"""A server as a memory, once its episodes are shown to be kept apart."""

import secrets
import threading
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

from pydantic import DirectoryPath, Field

from twagents.agents.plugins.mcp.session import Session, ToolError
from twagents.agents.plugins.mcp.settings import KEEP_APART, Search, Server, Store
from twagents.errors import InputError
from twagents.protocols import Situation, Step
from twagents.trace.recorder import Recorder

_CHECKING = threading.Lock()
_checked: set[str] = set()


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
    def check_options(options: Mapping[str, Any]) -> Server:
        return Server(**{**options, **{name: options[name] or {} for name in ("env", "headers")}})

    def remember(self, step: Step) -> None:
        self._session.store(step)

    def recall(self, situation: Situation) -> list[str]:
        return self._session.search(situation.query, situation.memory_tokens or 0)

    def close(self) -> None:
        self._session.close()


def _check_stores_are_apart(server: Server) -> None:
    """A session must find what it stored. No other session may, at the same time or later."""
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
        raise InputError(f"mcp: one episode found what another had stored. {KEEP_APART}")
