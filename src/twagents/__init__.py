"""A benchmark of memory for LLM agents, played in TextWorld."""

from typing import TYPE_CHECKING

from twagents import telemetry
from twagents.errors import InputError
from twagents.lazy import lazy_names
from twagents.protocols import Agent, Memory, Recalled, Situation, Step

if TYPE_CHECKING:
    from twagents.analysis import Results, load
    from twagents.commands.benchmarking import bench
    from twagents.commands.running import run
    from twagents.commands.watching import watch

telemetry.switch_off()

__all__ = [
    "Agent",
    "InputError",
    "Memory",
    "Recalled",
    "Results",
    "Situation",
    "Step",
    "bench",
    "load",
    "run",
    "watch",
]
__getattr__ = lazy_names(
    __name__,
    Results="analysis",
    bench="commands.benchmarking",
    load="analysis",
    run="commands.running",
    watch="commands.watching",
)
