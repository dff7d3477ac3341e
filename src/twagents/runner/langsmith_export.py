"""Sends finished traces to LangSmith. The driver does it, so workers need no key and no flush."""

import logging
import os
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from twagents.keys import without_keys
from twagents.libraries import TRACING_SWITCHES
from twagents.models.provider import Reply
from twagents.trace.events import EVENT, Call, Event, Played, Recall, ToolUse
from twagents.trace.files import Trace, read_trace

LAST_WAIT_SECONDS = 15
MOST_RUNS = 25_000
"""LangSmith refuses more runs than this in one trace."""
_SENDERS, _THREAD = 8, "twagents-langsmith"


@contextmanager
def langsmith_export(run: str, tell: Callable[[str], None]) -> Iterator[Callable[[Path], None]]:
    """Gives a function that takes the path of a new trace, and neither blocks nor raises."""
    exporter = _Exporter(run) if _is_on(tell) else None
    try:
        yield exporter.add if exporter else lambda path: None
        if exporter:
            exporter.wait(LAST_WAIT_SECONDS)
    finally:
        if exporter and (complaint := exporter.close()):
            tell(complaint)


def _is_on(tell: Callable[[str], None]) -> bool:
    values = {name: os.environ.get(name, "").strip().lower() for name in TRACING_SWITCHES}
    on = [name for name, value in values.items() if value in ("true", "1", "yes", "on")]
    off = [name for name, value in values.items() if value and name not in on]
    if on and off:
        # LangSmith's own rule lets an old LANGCHAIN_TRACING_V2 overrule a user who said no.
        tell(f"LangSmith is off: {on[0]} turns it on, but {off[0]} is {values[off[0]]}.")
    elif on and not (_setting("API_KEY") or _setting("ENDPOINT")):
        tell(f"LangSmith is off: {on[0]} turns it on, but LANGSMITH_API_KEY is not set.")
    else:
        return bool(on)
    return False


def _setting(name: str) -> str | None:
    """Read afresh: the library keeps the first value that it saw, perhaps from before `.env`."""
    found = (
        os.environ.get(f"{prefix}_{name}", "").strip() for prefix in ("LANGSMITH", "LANGCHAIN")
    )
    return next(filter(None, found), None)


def _not_ours(record: logging.LogRecord) -> bool:
    return record.threadName != _THREAD


class _Exporter:
    def __init__(self, run: str) -> None:
        self._run, self._project = run, _setting("PROJECT") or "twagents"
        self._address = _setting("ENDPOINT") or "https://api.smith.langchain.com"
        self._key = _setting("API_KEY")
        # Paths, not traces, so that an outage costs no memory.
        self._waiting: queue.SimpleQueue[tuple[Path, datetime] | None] = queue.SimpleQueue()
        self._settled = threading.Condition()
        self._added = self._tried = self._sent = 0
        self._cause, self._closed = "it was too slow", False
        # The client logs a traceback for each failure. One line at the end says enough.
        logging.getLogger("langsmith.client").addFilter(_not_ours)

    def add(self, path: Path) -> None:
        self._added += 1
        self._waiting.put((path, datetime.now(UTC)))
        if self._added <= _SENDERS:
            threading.Thread(target=self._work, name=_THREAD, daemon=True).start()

    def wait(self, seconds: float) -> None:
        with self._settled:
            self._settled.wait_for(lambda: self._tried == self._added, seconds)

    def close(self) -> str:
        """What the user should know."""
        self._closed = True
        for _ in range(_SENDERS):
            self._waiting.put(None)
        if not (missing := self._added - self._sent):
            return ""
        return (
            f"{missing} of {self._added} episode(s) may be missing in LangSmith: {self._cause}. "
            "The run's own traces are whole."
        )

    def _work(self) -> None:
        sender = None
        while (item := self._waiting.get()) and not self._closed:
            sent = False
            try:
                sender = sender or _Sender(self._address, self._key, self._project)
                sender.send(read_trace(item[0]), item[1], self._run)
                sent = True
            except Exception as error:  # Nothing that goes wrong here may end the run.
                self._cause = without_keys(str(error)).partition("\n")[0][:200]
            with self._settled:
                self._tried, self._sent = self._tried + 1, self._sent + sent
                self._settled.notify()


class _Sender:
    def __init__(self, address: str, key: str | None, project: str) -> None:
        from langsmith import Client
        from langsmith.utils import LangSmithNotFoundError

        # The client reports a failed upload to this callback alone.
        self._failures: list[Exception] = []
        self._client = Client(
            address,
            api_key=key,
            auto_batch_tracing=False,
            timeout_ms=(5000, 30_000),
            omit_traced_runtime_info=True,
            tracing_error_callback=self._failures.append,
        )
        try:
            self._project = self._client.read_project(project_name=project).id
        except LangSmithNotFoundError:
            self._project = self._client.create_project(project, upsert=True).id

    def send(self, trace: Trace, ended: datetime, run: str) -> None:
        self._failures.clear()
        for runs in _traces(trace, ended, run, self._project):
            root, began = runs[0]["id"], runs[0]["start_time"]
            self._client.batch_ingest_runs(create=runs)
            if self._failures:
                raise self._failures[0]
        # Only the last part gets the score, so that LangSmith's mean counts the episode once.
        if trace.start.scored and trace.end.status != "finished":  # A history has no points.
            self._client.create_feedback(
                root,
                "score",
                score=trace.end.score,
                comment=f"{trace.end.status}, of {trace.end.max_score} point(s)",
                trace_id=root,
                session_id=self._project,
                start_time=began,
                stop_after_attempt=4,
                extend_trace_retention=False,  # Longer retention is billed.
            )


def _traces(
    trace: Trace, ended: datetime, run: str, project: UUID
) -> Iterator[list[dict[str, Any]]]:
    """The runs of each part of the episode, its root first. Our durations are laid end to end."""
    start, end = trace.start, trace.end
    clock = ended - timedelta(seconds=end.seconds)
    metadata = start.model_dump(mode="json", exclude={"event", "format", "goal", "evidence"})
    outcome = end.model_dump(include={"status", "score", "max_score"})
    parts = _parts(trace.events)
    metadata |= {"run": run} | ({"thread_id": str(uuid4())} if len(parts) > 1 else {})
    for number, events in enumerate(parts, 1):
        which = f", part {number} of {len(parts)}" if len(parts) > 1 else ""
        steps = [
            EVENT.dump_python(step, exclude={"event"})
            for step in events
            if isinstance(step, Played)
        ]
        root = _timed(clock, 0) | {
            "name": f"{start.agent} on {start.game}{which}",
            "run_type": "chain",
            "inputs": {"goal": start.goal},
            "outputs": outcome | {"steps": steps},
            "error": end.reason or None,
            "extra": {"metadata": metadata},
        }
        runs = [root]
        for event in events:
            if isinstance(event, Call | Recall | ToolUse):
                seconds = 0 if isinstance(event, ToolUse) else event.seconds
                began = clock + timedelta(microseconds=1)
                child = _timed(began, seconds, f"{root['dotted_order']}.")
                runs.append(child | _child(event, start.model) | {"parent_run_id": root["id"]})
                clock = child["end_time"]
        root["end_time"] = max(clock, ended) if number == len(parts) else clock
        yield [part | {"trace_id": root["id"], "session_id": project} for part in runs]


def _parts(events: list[Event]) -> list[list[Event]]:
    """Each part's runs, with their root, fit one trace."""
    parts: list[list[Event]] = [[]]
    runs = 1
    for event in events:
        if isinstance(event, Call | Recall | ToolUse):
            if runs == MOST_RUNS:
                parts.append([])
                runs = 1
            runs += 1
        parts[-1].append(event)
    return parts


def _timed(began: datetime, seconds: float, parent_order: str = "") -> dict[str, Any]:
    from langsmith import uuid7_from_datetime

    name = uuid7_from_datetime(began)
    return {
        "id": name,
        "start_time": began,
        "end_time": began + timedelta(seconds=seconds),
        "dotted_order": f"{parent_order}{began:%Y%m%dT%H%M%S%fZ}{name}",
    }


def _child(event: Call | Recall | ToolUse, model: str | None) -> dict[str, Any]:
    if isinstance(event, ToolUse):
        return {
            "name": event.name,
            "run_type": "tool",
            "inputs": {"arguments": event.arguments},
            "outputs": {"result": event.result},
            "error": event.result if event.failed else None,
        }
    if isinstance(event, Recall):
        documents = [
            {"type": "Document", "page_content": item.text, "metadata": {"steps": item.steps}}
            for item in event.items
        ]
        return {
            "name": event.source,
            "run_type": "retriever",
            "inputs": {"query": event.query},
            "outputs": {"documents": documents},
        }
    message = Reply(content=event.content, tool_calls=event.tool_calls).as_message()
    outputs: dict[str, Any] = {"choices": [{"message": message}]}
    if event.input_tokens is not None and event.output_tokens is not None:
        outputs["usage_metadata"] = {
            "input_tokens": event.input_tokens,
            "output_tokens": event.output_tokens,
            "total_tokens": event.input_tokens + event.output_tokens,
        }
    provider, _, name = (model or "").partition(":")
    metadata = {"ls_provider": provider, "ls_model_name": name, "faults": event.faults}
    return {
        "name": event.purpose,
        "run_type": "llm",
        "inputs": {"messages": event.messages},
        "outputs": outputs,
        "extra": {"metadata": metadata | {"tools": event.tools}},
    }
