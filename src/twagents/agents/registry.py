"""The agents that come with twagents. Adding one takes a file and a line here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from twagents.libraries import library_versions
from twagents.memory import outdating
from twagents.trace.conditions import Role

SPACY_MODEL = "en_core_web_sm"
_ROOM_FOR_A_DECISION = 1024
# Fixed prompts with their tools, by `count_tokens`. A test measures them again.
_MEMENTO_TOKENS = 140
_EXTRACTION_TOKENS = 8550
_AGENTSCOPE_TOKENS = 480
_GRAPHITI_TOKENS = 2300
_MEMORIZZ_TOKENS = 5650
_MEMORIZZ_BARE_TOKENS = 3700


@dataclass(frozen=True)
class Needs:
    """What an agent needs and costs, with the options that it was given."""

    model: bool = True
    tools: bool = False
    json_mode: bool = False
    context: int = 0
    """Tokens of its own fixed prompt."""
    remark: str = ""
    """What every table must say beside its label."""
    decision_calls: int | None = 1
    """Model calls for one decision at most; None where nothing bounds them."""
    step_calls: int | None = 0
    """Model calls for remembering one step at most; None where nothing bounds them."""
    embedding_size: int | None = None
    """The size of the vectors that its store takes, if that is fixed."""
    by_session: bool = False
    """Whether `step_calls` counts the calls for one batch of a history, and not for one step.

    Steps that have no session and are no chat, as in a probe or a game, still count one by one.
    """
    usual_calls: int | None = None
    """The calls that one batch usually takes, if that is not `step_calls`."""
    game_calls: int | None = None
    """The most calls for one step of a probe or a game, if that is not `step_calls`."""
    embedded_calls: int = 0
    """The most short calls that it adds to a step or a batch, on the embedded model."""

    @property
    def smallest_context(self) -> int:
        return self.context + _ROOM_FOR_A_DECISION


@dataclass(frozen=True)
class BuiltIn:
    """A line of the registry."""

    target: str
    """`module:Class`, below the twagents package."""
    needs: Needs | Callable[[Mapping[str, Any]], Needs] = Needs()
    role: Role = "memory"
    version: int = 1
    """Raise it when the agent's prompts or behaviour change. Runs of another version refuse it."""
    libraries: tuple[str, ...] = ()
    """Distributions whose versions can change its results."""
    optional: tuple[str, ...] = ()
    """Distributions that the agent uses only if they are installed."""
    budget: Literal["ignored", "on_recall", "on_storing"] = "on_recall"
    """Where `memory_tokens` comes in. A memory that stores by it plays each budget apart."""
    without_model: str = ""
    """The options with which it needs no model to remember."""
    folders: tuple[str, ...] = ()
    """Options that name a folder, relative to the experiment file's, which is their default."""
    extra: str = ""
    licence: str = ""
    """The licence of the library that does the remembering."""
    secret: Literal["walkthrough", "evidence", "commands", None] = None
    """What a control must be told of a game."""


_ONE_CALL_A_BATCH = Needs(step_calls=1, by_session=True)


def _langmem(options: Mapping[str, Any]) -> Needs:
    # The manager gets three tries at a valid call; the agent gets one turn.
    saving = {"agent": 1, "static": 3, "both": 4}[options["control"]]
    needs = Needs(tools=True, decision_calls=options["max_turns"])
    if "semantic" not in options["stores"]:
        return replace(needs, remark="no extraction")
    # The manager is asked again about a session if it only changed old facts.
    needs = replace(needs, step_calls=6, by_session=True, usual_calls=1, game_calls=saving)
    return replace(needs, embedded_calls=outdating.MOST_CALLS)


def _memento(options: Mapping[str, Any]) -> Needs:
    turns = options["max_turns"]
    consults = turns - 1 if any(tool.prompt for tool in options["tools"]) else 0
    return replace(_ONE_CALL_A_BATCH, context=_MEMENTO_TOKENS, decision_calls=turns + consults)


def _mem0(options: Mapping[str, Any]) -> Needs:
    plain = [] if library_versions((SPACY_MODEL,))[SPACY_MODEL] else ["no spaCy model"]
    if options["infer"]:
        remark = ", ".join(plain)
        return replace(_ONE_CALL_A_BATCH, json_mode=True, context=_EXTRACTION_TOKENS, remark=remark)
    return Needs(remark=", ".join(["no extraction", *plain]))


def _agentscope(options: Mapping[str, Any]) -> Needs:
    mem0 = _mem0(options)
    if options["mode"] == "static_control":
        return replace(mem0, decision_calls=1 + options["infer"])
    # With extraction, each add_memory is a call too. These figures allow for one a reply.
    turns, automatic = options["max_turns"], options["mode"] == "both"
    return replace(
        mem0,
        tools=True,
        context=max(mem0.context, _AGENTSCOPE_TOKENS),
        decision_calls=turns + options["infer"] * (turns - 1 + automatic),
        step_calls=1 + options["infer"] * (1 + automatic),
        by_session=True,
    )


def _memorizz(options: Mapping[str, Any]) -> Needs:
    if options["tools"]:
        return Needs(tools=True, context=_MEMORIZZ_TOKENS, decision_calls=options["max_turns"])
    return Needs(context=_MEMORIZZ_BARE_TOKENS, remark="no tools")


def _graphiti(options: Mapping[str, Any]) -> Needs:
    if options["infer"]:
        return Needs(json_mode=True, context=_GRAPHITI_TOKENS, step_calls=None, by_session=True)
    return Needs(remark="no extraction, no graph")


_NO_MODEL = Needs(model=False, decision_calls=0)

BUILT_IN = {
    "baseline": BuiltIn("agents.baseline:Baseline", role="baseline", budget="ignored"),
    "retrieval": BuiltIn(
        "memory.episodic:EpisodicMemory",
        version=2,
        libraries=("chromadb", "fastembed", "bm25s"),
        licence="Apache-2.0",
    ),
    "langmem": BuiltIn(
        "agents.adapters.langmem:LangMem",
        _langmem,
        version=4,
        libraries=("langmem", "langgraph", "trustcall", "fastembed"),
        without_model="stores: [episodic]",
        licence="MIT",
    ),
    "linked": BuiltIn(
        "memory.linked:LinkedMemory",
        version=3,
        libraries=("fastembed", "bm25s", "py-rust-stemmers"),
    ),
    "summary": BuiltIn("agents.summary:Summary", _ONE_CALL_A_BATCH, version=2, budget="on_storing"),
    "memento": BuiltIn(
        "agents.memento.agent:Memento",
        _memento,
        version=3,
        libraries=("bm25s",),
    ),
    "mem0": BuiltIn(
        "agents.adapters.mem0:Mem0",
        _mem0,
        version=4,
        libraries=("mem0ai", "qdrant-client", "fastembed"),
        optional=(SPACY_MODEL,),
        without_model="infer: false",
        extra="mem0",
        licence="Apache-2.0",
    ),
    "agentscope": BuiltIn(
        "agents.adapters.agentscope:AgentScope",
        _agentscope,
        version=4,
        libraries=("agentscope", "mem0ai", "qdrant-client", "fastembed"),
        optional=(SPACY_MODEL,),
        without_model="mode: static_control, infer: false",
        extra="agentscope",
        licence="Apache-2.0",
    ),
    "memorizz": BuiltIn(
        "agents.adapters.memorizz:Memorizz",
        _memorizz,
        version=4,
        libraries=("memorizz", "fastembed"),
        extra="memorizz",
        licence="PolyForm-Noncommercial-1.0.0",
    ),
    "graphiti": BuiltIn(
        "agents.adapters.graphiti.memory:Graphiti",
        _graphiti,
        version=4,
        libraries=("graphiti-core", "kuzu", "fastembed"),
        without_model="infer: false",
        extra="graphiti",
        licence="Apache-2.0",
    ),
    "mempalace": BuiltIn(
        "agents.adapters.mempalace:MemPalace",
        version=2,
        libraries=("mempalace", "mcp", "chromadb", "fastembed"),
        extra="mempalace",
        licence="MIT",
    ),
    "mcp": BuiltIn(
        "agents.plugins.mcp.memory:McpMemory",
        Needs(remark="server's model calls not counted"),
        version=3,
        libraries=("mcp",),
        folders=("cwd",),
        extra="mcp",
    ),
    "full_history": BuiltIn(
        "agents.baseline:FullHistory",
        Needs(remark="past memory_tokens"),
        "control",
        budget="ignored",
    ),
    "recent": BuiltIn("memory.history:Recent", role="control"),
    "shuffled": BuiltIn("memory.history:Shuffled", role="control"),
    "oracle_memory": BuiltIn("agents.controls:OracleMemory", role="ceiling", secret="evidence"),
    "random": BuiltIn(
        "agents.controls:RandomChoice", _NO_MODEL, "control", budget="ignored", secret="commands"
    ),
    "walkthrough": BuiltIn(
        "agents.controls:Walkthrough", _NO_MODEL, "ceiling", budget="ignored", secret="walkthrough"
    ),
}
