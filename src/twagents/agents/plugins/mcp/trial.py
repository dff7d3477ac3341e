"""Tries a server before it plays: it must find what it stored, and keep sessions apart."""

import secrets
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass

from twagents.agents.plugins.mcp.answers import ToolError
from twagents.agents.plugins.mcp.session import Session
from twagents.agents.plugins.mcp.settings import KEEP_APART, Server
from twagents.errors import InputError
from twagents.protocols import Step

_FILLERS = ("Rain fell all night.", "Mara bought two lemons.", "A ferry leaves at noon.")
"""They go first, so that a server that indexes in the background falls behind."""
_WRITES = len(_FILLERS) + 1
_SECONDS_TO_INDEX = 20.0


@dataclass(frozen=True)
class Habits:
    """What the trial showed of a server."""

    no_match: str
    """Its answer to a search that finds nothing."""
    quotes: bool
    """Whether it returned the sentence as it was stored."""
    delay: float
    """Seconds until it found the trial's last write. 0 if it did so at once."""

    def patience(self, writes: int) -> float:
        """Seconds in which it should have indexed that many writes."""
        return 4 * self.delay * (1 + writes / _WRITES)


def try_out(server: Server) -> Habits:
    query = f"key of locker {secrets.randbelow(10**6)}"
    answer = str(10**6 + secrets.randbelow(10**6))
    sentence = f"The {query} is in box {answer}."

    def check_another() -> None:
        with closing(Session(server)) as other:
            if answer in other.answer_without_match(query):
                raise InputError(f"mcp: one episode found what another had stored. {KEEP_APART}")

    try:
        with closing(Session(server)) as first:
            first.no_match = no_match = first.answer_without_match(query)

            def found() -> list[str]:
                return [text for text in first.search(query, 512) if answer in text]

            steps = [
                Step(number, None, text, time=f"2026-01-01T00:0{number}")
                for number, text in enumerate((*_FILLERS, sentence))
            ]
            started = time.monotonic()
            for batch in [steps] if server.store.per_step else [[step] for step in steps]:
                first.store(batch)
            first.flush()
            texts, delay = found(), 0.0
            if not texts:
                if not wait_until(lambda: bool(found()), _SECONDS_TO_INDEX):
                    raise InputError(
                        f"mcp: {server.search.tool} did not find a sentence that "
                        f"{server.store.tool} had stored {_SECONDS_TO_INDEX:g} seconds before. "
                        "Check the arguments of both and `results`, and that the server does not "
                        "take longer to index."
                    )
                texts, delay = found(), time.monotonic() - started
            check_another()
        check_another()
    except ToolError as error:
        raise InputError(f"mcp: {error}") from None
    return Habits(no_match, any(sentence in text for text in texts), delay)


def wait_until(is_done: Callable[[], bool], seconds: float) -> bool:
    """Asks at least once, and ever less often."""
    end, pause = time.monotonic() + seconds, 0.02
    while not is_done():
        if (left := end - time.monotonic()) <= 0:
            return False
        time.sleep(min(pause, left))
        pause = min(2 * pause, 2)
    return True
