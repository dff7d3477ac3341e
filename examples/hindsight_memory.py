"""Hindsight's engine on a database of its own, as a twagents plug-in. See docs/libraries.md."""

import asyncio
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import asyncpg
import hindsight_api
import pg0

from twagents import Recalled, Situation, Step

BANK = "history"
START = datetime(2026, 1, 1, tzinfo=UTC)
SETTINGS = {
    "EMBEDDINGS_PROVIDER": "openai",
    # Its own reranker is one more model, and scores 300 candidates for each search.
    "RERANKER_PROVIDER": "rrf",
    # The graph search lists the neighbours of the best matches, and not those matches. Without a
    # reranker, the neighbours would then come first. Turn both on together.
    "ENABLE_GRAPH_RETRIEVAL": "false",
    # Exact search. An approximate index is built at random, so no two runs would agree.
    "VECTOR_INDEX_MIN_ROWS": "1000000000",
    "OTEL_TRACES_ENABLED": "false",
    "SKIP_LLM_VERIFICATION": "true",
    "DB_POOL_SLOW_ACQUIRE_THRESHOLD_SECONDS": "60",
    # The run has its own time-out and retries. A second try would be paid twice.
    "LLM_MAX_RETRIES": "0",
    "LLM_TIMEOUT": "86400",
    "LLM_MAX_CONCURRENT": "1",
}
# Hindsight breaks ties by a memory's id, which is random unless it comes from the content.
IDS_FROM_CONTENT = """
CREATE FUNCTION set_id() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    NEW.id := md5(concat(NEW.metadata, NEW.text));
    WHILE EXISTS (SELECT FROM memory_units WHERE id = NEW.id) LOOP
        NEW.id := md5(NEW.id::text);
    END LOOP;
    RETURN NEW;
END $$;
CREATE TRIGGER set_id BEFORE INSERT ON memory_units FOR EACH ROW
    WHEN (NEW.fact_type <> 'observation') EXECUTE FUNCTION set_id();
"""
# The subshell outlives the plug-in, and cleans up when its input ends: after a kill too.
SERVE = """
exec 3<&0
(
    trap '' PIPE
    "$0" start --port "$PORT" --password "$PASSWORD" \
        -c fsync=off -c unix_socket_directories="$HOME" >/dev/null && echo ready && cat <&3
    "$0" drop --force >/dev/null 2>&1
    rm -rf "$HOME"
) &
"""


class Hindsight:
    """Hindsight with `none` as its language model: it keeps each step as it is."""

    remark = "no extraction, no reranker, no graph"

    def __init__(self, gateway: SimpleNamespace) -> None:
        # It reads its settings from the environment, where yours could switch on tracing.
        for name in [name for name in os.environ if name.startswith("HINDSIGHT_API_")]:
            del os.environ[name]
        settings = SETTINGS | self.model_settings(gateway)
        os.environ.update({f"HINDSIGHT_API_{name}": value for name, value in settings.items()})
        from hindsight_api.engine.embeddings import OpenAIEmbeddings
        from hindsight_api.engine.task_backend import SyncTaskBackend

        self.steps_of: dict[str, list[int]] = {}
        """The steps of each stored content, by the key in its metadata."""
        self.key_of: dict[str, str] = {}
        self.now = START
        self.run = asyncio.new_event_loop().run_until_complete
        self.context = hindsight_api.RequestContext()
        self.database, url = start_database()
        embeddings = OpenAIEmbeddings(
            gateway.api_key, gateway.model, gateway.base_url, max_retries=0, timeout=86_400
        )
        self.engine = hindsight_api.MemoryEngine(
            url, embeddings=embeddings, task_backend=SyncTaskBackend()
        )
        self.run(self.engine.initialize())
        connection = self.run(asyncpg.connect(url))
        self.run(connection.execute(IDS_FROM_CONTENT))
        self.run(connection.close())

    def model_settings(self, gateway: SimpleNamespace) -> dict[str, str]:
        return {"LLM_PROVIDER": "none"}

    def remember(self, step: Step) -> None:
        self.remember_many([step])

    def remember_many(self, steps: list[Step]) -> None:
        self.now = time_of(steps[-1])
        if contents := self.as_contents(steps):
            self.run(
                self.engine.retain_batch_async(
                    BANK, contents, document_id=str(steps[0].number), request_context=self.context
                )
            )

    def as_contents(self, steps: list[Step]) -> list[dict[str, Any]]:
        """One for each step. Of a session it would make chunks that fit no small budget."""
        contents = []
        for step in steps:
            text = step.as_text()
            if text not in self.key_of and text.strip():  # Copies would fill the budget.
                self.key_of[text] = str(step.number)
                contents.append(as_content(text, step))
            if text in self.key_of:
                self.steps_of.setdefault(self.key_of[text], []).append(step.number)
        return contents

    def recall(self, situation: Situation) -> list[Recalled]:
        if not self.steps_of:  # The bank does not exist yet.
            return []
        in_view = {step.as_text() for step in situation.window}
        found = self.run(
            self.engine.recall_async(
                BANK,
                situation.query,
                max_tokens=situation.memory_tokens + sum(map(len, in_view)),
                question_date=parsed(situation.time) if situation.time else self.now,
                request_context=self.context,
            )
        )
        facts = [fact for fact in found.results if fact.text not in in_view]
        return [self.as_item(fact.text, fact.metadata) for fact in facts]

    def contents(self) -> list[Recalled]:
        if not self.steps_of:
            return []
        listing = self.engine.list_memory_units(BANK, limit=10**9, request_context=self.context)
        units = self.run(listing)["items"]
        items = [self.as_item(unit["text"], unit["metadata"]) for unit in units]
        return sorted(items, key=lambda item: (item.steps, item.text))

    def as_item(self, text: str, metadata: dict[str, str] | None) -> Recalled:
        # An observation, which Hindsight draws from several facts, has no metadata.
        return Recalled(text, tuple(self.steps_of[metadata["key"]]) if metadata else ())

    def close(self) -> None:
        self.run(self.engine.close())
        self.database.communicate()


class ExtractingHindsight(Hindsight):
    """Has the run's model extract facts from each session, and draw observations from them."""

    remark = "no reranker, no graph"

    def model_settings(self, gateway: SimpleNamespace) -> dict[str, str]:
        return {
            "LLM_PROVIDER": "openai",
            "LLM_BASE_URL": gateway.base_url,
            "LLM_API_KEY": gateway.api_key,
            "LLM_MODEL": gateway.model,
        }

    def as_contents(self, steps: list[Step]) -> list[dict[str, Any]]:
        lines = [
            f"{step.role}: {step.as_text()}" if step.role else step.as_text() for step in steps
        ]
        self.steps_of[str(steps[0].number)] = [step.number for step in steps]
        return [as_content("\n".join(lines), steps[0])]


def as_content(text: str, step: Step) -> dict[str, Any]:
    return {"content": text, "event_date": time_of(step), "metadata": {"key": str(step.number)}}


def time_of(step: Step) -> datetime:
    """The step's time, or else a minute a step. The real clock would spoil a replay."""
    return parsed(step.time) if step.time else START + timedelta(minutes=step.number)


def parsed(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time.replace(tzinfo=time.tzinfo or UTC)


def start_database() -> tuple[subprocess.Popen[bytes], str]:
    """Starts the PostgreSQL that comes with Hindsight. Gives its process and its address."""
    # PostgreSQL does not run as root, and another user cannot reach the run's `scratch`.
    home, owner = tempfile.mkdtemp(prefix="hindsight-", dir="/tmp"), {}
    program = shutil.copy(Path(pg0.__file__).parent / "bin/pg0", home)
    if os.geteuid() == 0:
        owner = {"user": "nobody", "group": 65534, "extra_groups": []}
        shutil.chown(home, "nobody")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port, password = free.getsockname()[1], secrets.token_hex()
    variables = {"HOME": home, "TMPDIR": home, "PORT": str(port), "PASSWORD": password}
    shell = subprocess.Popen(
        ["/bin/sh", "-c", SERVE, program],
        cwd=home,
        env={"PATH": os.defpath, **variables},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        **owner,
    )
    if not shell.stdout.readline():
        raise ConnectionError("Hindsight's PostgreSQL did not start. Its reason is printed above.")
    return shell, f"postgresql://postgres:{password}@127.0.0.1:{port}/postgres"
