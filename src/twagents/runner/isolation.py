"""Refuses a plug-in whose instances share what they remember, before anything is played."""

import queue
import time
from collections.abc import Iterable

from twagents.agents.spec import AgentSpec
from twagents.errors import InputError
from twagents.runner.playing.local import LocalLink
from twagents.runner.playing.messages import Check, Checked, Setup, ToDriver

_STARTUP_SECONDS = 300
_MOST_SECONDS = 120
"""A second instance may wait for ever for a lock that the first one holds."""


def refuse_shared_state(setup: Setup, agents: Iterable[AgentSpec]) -> list[str]:
    """Gives a notice for each plug-in that could not be checked.

    The check has a worker of its own, as a plug-in may keep what it is shown, hang or die.
    """
    seconds = min(setup.stall_seconds, _MOST_SECONDS)
    # The budgets and windows of one entry are the same memory.
    plugins = {(agent.entry, repr(agent.options)): agent for agent in agents if agent.is_plugin}
    waiting = list(plugins.values())
    sharing: list[str] = []
    unchecked: list[str] = []
    while waiting:
        inbox: queue.SimpleQueue[ToDriver | None] = queue.SimpleQueue()
        # A library complains of the check's stand-in model, and the user would blame their own.
        link = LocalLink(inbox.put, silent=True)
        try:
            link.send(setup)
            while waiting:
                agent = waiting.pop(0)
                link.send(Check(agent.label))
                if not (checked := _result(inbox, seconds)):
                    unchecked.append(agent.entry)
                    break
                if checked.shares_state and agent.entry not in sharing:
                    sharing.append(agent.entry)
        finally:
            link.close()
    if sharing:
        raise InputError(
            f"{', '.join(sharing)}: a second instance recalled a sentence that only the first was "
            "shown, so histories would leak into each other. Keep what it remembers on `self`, and "
            "not in a class attribute, a global or a default argument. Keep a lasting store in "
            "`scratch` or under `scope`."
        )
    return [
        f"{entry} was not checked for state that its instances share: the check died, or took over "
        f"{seconds:g} s. Shared state would leak between histories and void its results. "
        "Test it with twagents.conformance.check_memory."
        for entry in dict.fromkeys(unchecked)
    ]


def _result(inbox: "queue.SimpleQueue[ToDriver | None]", seconds: float) -> Checked | None:
    """None if the worker died or hung. The time counts from its first sign of life."""
    deadline = time.monotonic() + _STARTUP_SECONDS + seconds
    try:
        while message := inbox.get(timeout=max(0, deadline - time.monotonic())):
            if isinstance(message, Checked):
                return message
            deadline = min(deadline, time.monotonic() + seconds)
    except queue.Empty:
        pass
    return None
