"""`linked`, a memory that needs no language model. docs/linked.md says how it searches."""

from twagents.memory.linked.memory import LinkedMemory

__all__ = ["LinkedMemory"]
