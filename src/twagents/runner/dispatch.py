"""Keeps the workers busy, and replaces those that die or hang."""

import queue
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Protocol

from twagents.runner.planning.plan import Series
from twagents.runner.playing.job import (
    Alive,
    Done,
    Ended,
    Halt,
    Job,
    NewReply,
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
class _Seat:
    """A worker's share of the concurrency, and the worker that has it now."""

    capacity: int
    link: Link | None = None
    jobs: dict[int, tuple[Job, int]] = field(default_factory=dict)
    """Each with the number of its try."""
    deadline: float = 0.0

    @property
    def has_room(self) -> bool:
        return len(self.jobs) < self.capacity and all(n < _TRIES for _, n in self.jobs.values())


class Dispatcher:
    def __init__(
        self, setup: Setup, ledger: Ledger, open_link: OpenLink, workers: int, concurrency: int
    ) -> None:
        self._setup, self._ledger, self._open_link = setup, ledger, open_link
        self._seats = [_Seat(len(range(at, concurrency, workers))) for at in range(workers)]
        self._inbox: queue.SimpleQueue[tuple[_Seat, ToDriver | None]] = queue.SimpleQueue()
        self._retries: deque[tuple[Series, int]] = deque()
        self._halted = False

    def play(self, work: Iterator[Series], on_episode: Callable[[], None]) -> None:
        try:
            self._fill(work)
            while any(seat.jobs for seat in self._seats) and not self._ledger.at_once:
                try:
                    seat, message = self._inbox.get(timeout=1)
                except queue.Empty:
                    pass
                else:
                    if seat in self._seats:
                        self._handle(seat, message, on_episode)
                self._check_silence()
                self._fill(work)
        finally:
            for seat in self._seats:
                if seat.link:
                    seat.link.close()

    def _handle(
        self, seat: _Seat, message: ToDriver | None, on_episode: Callable[[], None]
    ) -> None:
        assert seat.link
        seat.deadline = time.monotonic() + self._setup.stall_seconds + 1
        match message:
            case NewReply():
                self._ledger.save_reply(seat.jobs[message.job][0], message)
                self._halt_if_stopping()
                seat.link.send(Saved(message.job, message.key))
            case Ended():
                self._ledger.save_episode(seat.jobs[message.job][0], message)
                self._halt_if_stopping()
                on_episode()
            case Done():
                del seat.jobs[message.job]
            case Alive() if message.stalled:
                self._replace(seat, message.stalled, "hung")
            case None:
                self._replace(seat, tuple(seat.jobs), "died")

    def _halt_if_stopping(self) -> None:
        if self._ledger.stop and not self._halted:
            self._halted = True
            for seat in self._seats:
                if seat.link:
                    seat.link.send(Halt())

    def _check_silence(self) -> None:
        if self._inbox.empty():
            for seat in list(self._seats):
                if seat.jobs and time.monotonic() > seat.deadline:
                    self._replace(seat, tuple(seat.jobs), "stopped answering")

    def _replace(self, seat: _Seat, suspects: tuple[int, ...], what: str) -> None:
        assert seat.link
        seat.link.close()
        self._seats[self._seats.index(seat)] = _Seat(seat.capacity)
        for number, (job, tries) in seat.jobs.items():
            if number in suspects and tries == _TRIES:
                self._ledger.give_up(job.series, f"its worker {what}, in each of {_TRIES} tries.")
            else:
                self._retries.append((job.series, tries + (number in suspects)))

    def _fill(self, work: Iterator[Series]) -> None:
        while not self._ledger.stop and (seats := [it for it in self._seats if it.has_room]):
            seat = min(seats, key=lambda it: len(it.jobs))
            if self._retries:
                # A last try runs alone, so that it is not lost to another episode's fault.
                if self._retries[0][1] == _TRIES and seat.jobs:
                    return
                series, tries = self._retries.popleft()
            elif fresh := next(work, None):
                series, tries = fresh, 1
            else:
                return
            if job := self._ledger.job(series):
                seat.jobs[job.number] = (job, tries)
                (seat.link or self._start(seat)).send(job)

    def _start(self, seat: _Seat) -> Link:
        seat.link = self._open_link(lambda message: self._inbox.put((seat, message)))
        seat.link.send(self._setup)
        seat.deadline = time.monotonic() + _STARTUP_SECONDS
        return seat.link
