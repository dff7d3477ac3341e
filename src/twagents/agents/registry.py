"""The contestants that come with twagents. Adding one takes a file and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

_ROOM_FOR_A_DECISION = 1024


@dataclass(frozen=True)
class Needs:
    """What a contestant needs and costs, with the options that it was given."""

    model: bool = True
    tools: bool = False
    context: int = 0
    """Tokens of its own fixed prompt."""
    remark: str = ""
    """What every table must say beside its label."""
    decision_calls: int | None = 1
    """Model calls for one decision at most; None where nothing bounds them."""
    step_calls: int | None = 0
    """The same for remembering one step."""

    @property
    def smallest_context(self) -> int:
        return self.context + _ROOM_FOR_A_DECISION


@dataclass(frozen=True)
class Listing:
    target: str
    """`module:Class`, below the twagents package."""
    needs: Needs | Callable[[Mapping[str, Any]], Needs] = Needs()
    libraries: tuple[str, ...] = ()
    """Distributions whose versions can change its results."""
    wording: tuple[str, ...] = ()
    """Further modules of ours that hold words of its prompts."""
    extra: str = ""
    licence: str = ""
    """Of the library that does the remembering."""
    secret: Literal["walkthrough", "evidence", "commands", None] = None
    """What a control must be told of a game."""


def _langmem(options: Mapping[str, Any]) -> Needs:
    # The manager gets three tries at a valid call; the agent gets one turn.
    saving = {"agent": 1, "static": 3, "both": 4}[options["control"]]
    return Needs(
        tools=True,
        decision_calls=options["max_turns"],
        step_calls=saving if "semantic" in options["stores"] else 0,
    )


_NO_MODEL = Needs(model=False, decision_calls=0)

BUILT_IN = {
    "baseline": Listing("agents.one_call:Baseline"),
    "retrieval": Listing(
        "memory.episodic:EpisodicMemory",
        libraries=("chromadb", "fastembed", "bm25s"),
        licence="Apache-2.0",
    ),
    "langmem": Listing(
        "agents.langmem:LangMem",
        _langmem,
        libraries=("langmem", "langgraph", "trustcall", "fastembed"),
        wording=("memory.semantic", "tools.tool", "tools.react"),
        licence="MIT",
    ),
    "full_history": Listing("agents.one_call:FullHistory", Needs(remark="past memory_tokens")),
    "recent": Listing("memory.history:Recent"),
    "shuffled": Listing("memory.history:Shuffled"),
    "oracle_memory": Listing("agents.controls:OracleMemory", secret="evidence"),
    "random": Listing("agents.controls:RandomChoice", _NO_MODEL, secret="commands"),
    "walkthrough": Listing("agents.controls:Walkthrough", _NO_MODEL, secret="walkthrough"),
}
