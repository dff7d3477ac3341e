"""Memories that work on their own: each has `remember(step)` and `recall(situation)`."""

from typing import TYPE_CHECKING

from twagents.libraries import lazy_names

if TYPE_CHECKING:
    from twagents.memory.episodic import EpisodicMemory
    from twagents.memory.history import WorkingMemory
    from twagents.memory.linked import LinkedMemory
    from twagents.memory.semantic import SemanticMemory
    from twagents.memory.store import StoreMemory, VectorStoreMemory

__all__ = [
    "EpisodicMemory",
    "LinkedMemory",
    "SemanticMemory",
    "StoreMemory",
    "VectorStoreMemory",
    "WorkingMemory",
]
__getattr__ = lazy_names(
    __name__,
    EpisodicMemory="episodic",
    LinkedMemory="linked",
    SemanticMemory="semantic",
    StoreMemory="store",
    VectorStoreMemory="store",
    WorkingMemory="history",
)
