"""Lets a plug-in's methods be `async`."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Awaitable
from concurrent.futures import ThreadPoolExecutor
from functools import wraps
from typing import Any


class EventLoop:
    """One loop for a plug-in's whole life, since a client that it opens belongs to that loop."""

    def __init__(self) -> None:
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)

    def result_of(self, returned: Any) -> Any:
        if inspect.isasyncgen(returned):
            returned = _listed(returned)
        if not inspect.isawaitable(returned):
            return returned
        return _outside_any_loop(self._runner.run, _awaited(returned))

    def close(self) -> None:
        _outside_any_loop(self._runner.close)


class Awaiting:
    """Stands for a plug-in, and waits for whatever its methods return."""

    def __init__(self, plugin: Any, loop: EventLoop) -> None:
        self.__plugin, self.__loop = plugin, loop

    def __getattr__(self, name: str) -> Any:
        found = getattr(self.__plugin, name)
        if not callable(found):
            return found
        return wraps(found)(lambda *arguments: self.__loop.result_of(found(*arguments)))


async def _awaited(awaitable: Awaitable[Any]) -> Any:
    return await awaitable


async def _listed(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def _outside_any_loop(call: Any, *arguments: Any) -> Any:
    """A notebook has a loop running in this thread already."""
    if asyncio._get_running_loop() is None:
        return call(*arguments)
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(call, *arguments).result()
