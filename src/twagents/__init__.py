"""A benchmark of memory for LLM agents, played in TextWorld."""

from twagents import telemetry
from twagents.errors import InputError
from twagents.protocols import Agent, Memory, Recalled, Situation, Step

telemetry.switch_off()

__all__ = ["Agent", "InputError", "Memory", "Recalled", "Situation", "Step"]
