"""A server as a memory, once its episodes are shown to be kept apart."""

import re
import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import DirectoryPath, Field

from twagents.agents.plugins.mcp.answers import ToolError, ToolUnavailableError
from twagents.agents.plugins.mcp.session import Session
from twagents.agents.plugins.mcp.settings import Search, Server, Store, ToolCall
from twagents.agents.plugins.mcp.trial import Habits, try_out, wait_until
from twagents.protocols import Situation, Step
from twagents.trace.recorder import Recorder

_CHECKING = threading.Lock()
_habits: dict[str, Habits] = {}
_LONGEST_QUERY, _SHORTEST_PART = 500, 40
_LONGEST_WAIT = 300
"""Seconds: half the time after which a run takes an episode for hung."""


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
        flush: Annotated[
            ToolCall | None, Field(description="the tool that returns once all is indexed")
        ] = None,
    ) -> None:
        address = {"command": command, "url": url, "env": env, "headers": headers, "cwd": cwd}
        server = self.check_options({"store": store, "search": search, "flush": flush, **address})
        with _CHECKING:
            if (settings := server.model_dump_json()) not in _habits:
                _habits[settings] = try_out(server)
        self._recorder, self._habits = recorder, _habits[settings]
        self._session = Session(server, self._habits.no_match)
        self._steps: list[Step] = []
        """Those that were stored since the server was last searched for one."""
        self._letters: list[str] = []
        """Of each step before them."""
        if server.store.per_step:
            self.remember_many = self._store
        if about := self._session.about:
            recorder.note("mcp_server", **about)

    @staticmethod
    def check_options(options: Mapping[str, Any]) -> Server:
        return Server(**{**options, **{name: options[name] or {} for name in ("env", "headers")}})

    def remember(self, step: Step) -> None:
        self._store([step])

    def flush(self) -> None:
        self._session.flush()
        if self._habits.delay:
            self._look_for_latest_step()

    def recall(self, situation: Situation) -> list[str]:
        return self._session.search(situation.query, situation.memory_tokens or 0)

    def close(self) -> None:
        try:
            # Only now, as a search may change what the server recalls.
            if self._habits.quotes and not self._habits.delay:
                with suppress(ToolError, ToolUnavailableError):
                    self._look_for_latest_step()
        finally:
            self._session.close()

    def _store(self, steps: list[Step]) -> None:
        self._session.store(steps)
        self._steps += steps

    def _look_for_latest_step(self) -> None:
        """Waits as long as the server's indexing may take, and notes a step that does not show."""
        seconds = min(self._habits.patience(len(self._steps)), _LONGEST_WAIT)
        step = self._take_latest_new_step()
        if step and not wait_until(lambda: self._finds(step.as_text()), seconds):
            self._recorder.note("step_not_found", step=step.number)

    def _take_latest_new_step(self) -> Step | None:
        """Not one such as "Thanks!", which an earlier step holds: it would seem indexed at once."""
        steps, self._steps = self._steps, []
        self._letters += [_letters(step.as_text()) for step in steps]
        for index in range(-1, -len(steps) - 1, -1):
            wanted = self._letters[index][:_LONGEST_QUERY]
            if wanted and not any(wanted in earlier for earlier in self._letters[:index]):
                return steps[index]
        return None

    def _finds(self, text: str) -> bool:
        """A server may return a text in parts, in a frame, or escaped."""
        wanted = _letters(text)
        parts = (_letters(found) for found in self._session.search(text[:_LONGEST_QUERY], 512))
        return any(
            wanted[:_LONGEST_QUERY] in part or (len(part) > _SHORTEST_PART and part in wanted)
            for part in parts
        )


def _letters(text: str) -> str:
    text = re.sub(r"\\u([\da-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), text)
    return re.sub(r"\\[nrt]|[\W_]", "", text).casefold()
