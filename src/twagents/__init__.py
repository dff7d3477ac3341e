"""A benchmark of memory for LLM agents, played in TextWorld."""

from typing import TYPE_CHECKING

from twagents.errors import InputError
from twagents.libraries import lazy_names, switch_telemetry_off
from twagents.protocols import Agent, Memory, Recalled, Situation, Step

if TYPE_CHECKING:
    from twagents.cli.benchmarking import bench
    from twagents.cli.running import run
    from twagents.cli.watching import watch
    from twagents.report import Results, load

switch_telemetry_off()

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
    Results="report",
    bench="cli.benchmarking",
    load="report",
    run="cli.running",
    watch="cli.watching",
)
