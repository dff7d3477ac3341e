"""An OpenAI-compatible server with no model, cheap enough to share two cores with its clients.

It answers with a listed command at random, leaving out those that can end a cooking game, so that
every client plays the same number of steps.
"""

import asyncio
import json
import multiprocessing
import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection

_LISTED = re.compile(r"^Commands:\n(.+?)(?:\n\n|\Z)", re.M | re.S)
_FINAL = ("cook", "eat", "drink", "slice", "dice", "chop", "prepare")
_HEADER = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"


@dataclass(frozen=True)
class StubServer:
    url: str
    _pipe: Connection

    def answered(self) -> list[float]:
        """When each request that listed commands was answered, since this was last asked."""
        self._pipe.send(None)
        return self._pipe.recv()


@contextmanager
def stub_server(delay: float = 0.0) -> Iterator[StubServer]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=_run, args=(theirs, delay))
    process.start()
    try:
        yield StubServer(f"http://127.0.0.1:{ours.recv()}/v1", ours)
    finally:
        process.kill()


def _run(pipe: Connection, delay: float) -> None:
    asyncio.run(_serve(pipe, delay))


async def _serve(pipe: Connection, delay: float) -> None:
    rng, times = random.Random(0), []

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(head.lower().partition(b"content-length:")[2].split()[0])
                prompt = json.loads(await reader.readexactly(length))["messages"][-1]["content"]
                await asyncio.sleep(delay)
                command = "ready"
                if listed := _LISTED.search(prompt):
                    safe = [it for it in listed[1].split("\n") if not it.startswith(_FINAL)]
                    command = rng.choice(safe)
                    times.append(time.monotonic())
                body = _completion(command, len(prompt) // 4)
                writer.write(_HEADER % len(body) + body)

    def report() -> None:
        pipe.recv()
        pipe.send(times)
        times.clear()

    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=1024)
    asyncio.get_running_loop().add_reader(pipe.fileno(), report)
    pipe.send(server.sockets[0].getsockname()[1])
    await server.serve_forever()


def _completion(content: str, prompt_tokens: int) -> bytes:
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 3}
    return json.dumps({"id": "c", "model": "stub", "choices": [choice], "usage": usage}).encode()
