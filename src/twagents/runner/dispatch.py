"""Keeps the workers busy, and replaces those that die or hang."""

import queue
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from twagents.runner.planning.plan import Job
from twagents.runner.playing.messages import (
    Alive,
    Done,
    Ended,
    Halt,
    NewReply,
    Play,
    Saved,
    Setup,
    ToDriver,
    ToWorker,
)
from twagents.runner.storage.ledger import Ledger

_TRIES = 3
_STARTUP_SECONDS = 300


class Link(Protocol):
    """The driver's end of a worker."""

    def send(self, message: ToWorker) -> None:
        """Must not block."""
        ...

    def close(self) -> None: ...


OpenLink = Callable[[Callable[[ToDriver | None], None]], Link]
"""Starts a worker. The callback takes its messages, from any thread, and None when it is gone."""


@dataclass(eq=False)
class _Slot:
    """A worker's share of the concurrency, and the worker that has it now."""

    capacity: int
    link: Link | None = None
    jobs: dict[int, tuple[Play, int]] = field(default_factory=dict)
    """Each with the number of its try."""
    deadline: float = 0.0

    @property
    def has_room(self) -> bool:
        return len(self.jobs) < self.capacity and all(tries == 1 for _, tries in self.jobs.values())


class Dispatcher:
    def __init__(
        self, setup: Setup, ledger: Ledger, open_link: OpenLink, workers: int, concurrency: int
    ) -> None:
        self._setup, self._ledger, self._open_link = setup, ledger, open_link
        self._slots = [_Slot(len(range(index, concurrency, workers))) for index in range(workers)]
        self._inbox: queue.SimpleQueue[tuple[_Slot, ToDriver | None]] = queue.SimpleQueue()
        self._retries: deque[tuple[Job, int]] = deque()
        self._halted = False

    def play(self, work: Iterator[Job], on_episode: Callable[[], None]) -> None:
        try:
            self._fill(work)
            while any(slot.jobs for slot in self._slots) and not self._ledger.abandon_calls:
                try:
                    slot, message = self._inbox.get(timeout=1)
                except queue.Empty:
                    pass
                else:
                    if slot in self._slots:
                        self._handle(slot, message, on_episode)
                self._check_silence()
                self._fill(work)
        finally:
            for slot in self._slots:
                if slot.link:
                    slot.link.close()

    def _handle(
        self, slot: _Slot, message: ToDriver | None, on_episode: Callable[[], None]
    ) -> None:
        assert slot.link
        slot.deadline = time.monotonic() + self._setup.stall_seconds + 1
        match message:
            case NewReply():
                self._ledger.save_reply(slot.jobs[message.job][0], message)
                self._halt_if_stopping()
                slot.link.send(Saved(message.job, message.key))
            case Ended():
                self._ledger.save_episode(slot.jobs[message.job][0], message)
                self._halt_if_stopping()
                on_episode()
            case Done():
                del slot.jobs[message.job]
            case Alive() if message.stalled:
                self._replace(slot, message.stalled, "hung")
            case None:
                self._replace(slot, tuple(slot.jobs), "died")

    def _halt_if_stopping(self) -> None:
        if self._ledger.stop and not self._halted:
            self._halted = True
            for slot in self._slots:
                if slot.link:
                    slot.link.send(Halt())

    def _check_silence(self) -> None:
        if self._inbox.empty():
            for slot in list(self._slots):
                if slot.jobs and time.monotonic() > slot.deadline:
                    self._replace(slot, tuple(slot.jobs), "stopped answering")

    def _replace(self, slot: _Slot, suspects: tuple[int, ...], what: str) -> None:
        assert slot.link
        slot.link.close()
        self._slots[self._slots.index(slot)] = _Slot(slot.capacity)
        for number, (play, tries) in slot.jobs.items():
            if number in suspects and tries == _TRIES:
                self._ledger.give_up(play.job, f"its worker {what}, in each of {_TRIES} tries.")
            else:
                self._retries.append((play.job, tries + (number in suspects)))

    def _fill(self, work: Iterator[Job]) -> None:
        while not self._ledger.stop and (slots := [slot for slot in self._slots if slot.has_room]):
            slot = min(slots, key=lambda slot: len(slot.jobs))
            if self._retries:
                # A suspect runs alone, so that no other episode's calls are lost with it again.
                if self._retries[0][1] > 1 and slot.jobs:
                    return
                job, tries = self._retries.popleft()
            elif fresh := next(work, None):
                job, tries = fresh, 1
            else:
                return
            if play := self._ledger.rest_of(job):
                slot.jobs[play.number] = (play, tries)
                (slot.link or self._start(slot)).send(play)

    def _start(self, slot: _Slot) -> Link:
        slot.link = self._open_link(lambda message: self._inbox.put((slot, message)))
        slot.link.send(self._setup)
        slot.deadline = time.monotonic() + _STARTUP_SECONDS
        return slot.link
