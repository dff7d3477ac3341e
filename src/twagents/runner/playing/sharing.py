"""Finds out whether one instance of a plug-in can recall what another one was shown."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from twagents.models.meter import Meter
from twagents.models.provider import Reply, Request
from twagents.models.settings import ModelSettings
from twagents.models.stable import new_scope
from twagents.protocols import Situation, Step
from twagents.runner.playing.messages import Setup
from twagents.runner.playing.player import Player
from twagents.suites import Secrets
from twagents.trace.recorder import Recorder

_WORD = "zolvarine"
_QUESTION = "Which locker holds the sextant?"
_MOST_ITEMS = 100_000


class _Echo:
    """Stands for the model at no cost. A memory that stores its replies still stores the word."""

    def complete(self, request: Request) -> Reply:
        return Reply(content=str(request.messages[-1].get("content") or ""))


def shares_state(setup: Setup, label: str) -> bool:
    """An instance that raises or finds nothing passes: the run will show what is wrong with it."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with _instance(setup, label, folder) as first:
            _show(first, 0, f"The sextant is in the {_WORD} locker.")
            with _instance(setup, label, folder) as beside:
                # A constructor may have emptied what the two share.
                _show(first, 1, f"The {_WORD} locker holds the sextant.")
                if _knows_the_word(beside):
                    return True
        # A memory may write to a shared file only when it is closed.
        with _instance(setup, label, folder) as later:
            return _knows_the_word(later)


@contextmanager
def _instance(setup: Setup, label: str, folder: str) -> Iterator[Player]:
    recorder = Recorder()
    meter = Meter(_Echo, ModelSettings(), recorder)
    player = Player(setup.agents[label], setup, meter, recorder)
    with suppress(Exception):
        player.build(Path(tempfile.mkdtemp(dir=folder)), 0, new_scope(), Secrets())
    try:
        yield player
    finally:
        with suppress(Exception):
            player.close()


def _show(player: Player, number: int, text: str) -> None:
    with suppress(Exception):
        player.show(Step(number, None, text, watched=True), "script")
        player.catch_up()


def _knows_the_word(player: Player) -> bool:
    """It is asked before a step of its own too, which may overwrite the other's."""
    found = _answer(player)
    _show(player, 2, "Four lockers stand in the cabin.")
    return _WORD in (found + _answer(player)).casefold()


def _answer(player: Player) -> str:
    window, tokens = player.working.steps, max(player.spec.budgets)
    asked = Situation(_QUESTION, _QUESTION, window=window, memory_tokens=tokens, is_question=True)
    memory, returned, first = player.memory, None, len(player.recorder.events)
    with suppress(Exception):
        if hasattr(memory, "recall"):
            returned = player.for_memory(lambda: list(islice(memory.recall(asked), _MOST_ITEMS)))
        else:  # The recorder has its prompts.
            returned = player.act(asked)
    return repr([returned, player.recorder.events[first:]])
