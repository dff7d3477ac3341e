"""An agent of an experiment: found by its name, with its options checked, ready to be built."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from twagents import keys
from twagents.agents import services
from twagents.agents.baseline import WithMemory
from twagents.agents.options import (
    arguments,
    as_json,
    checked_options,
    options_model,
)
from twagents.agents.plugins.awaiting import Awaiting, EventLoop
from twagents.agents.plugins.factory import (
    NEEDS_METHODS,
    Factory,
    find_factory,
    is_agent,
    is_memory,
)
from twagents.agents.plugins.interpreter.factory import in_interpreter, interpreter_of
from twagents.agents.plugins.prompter import for_plugin
from twagents.agents.registry import BUILT_IN, BuiltIn, Needs
from twagents.agents.sealed import sealed
from twagents.errors import InputError
from twagents.keys import add_keys
from twagents.libraries import install_command, library_versions
from twagents.protocols import Agent
from twagents.trace.conditions import Role


@dataclass(frozen=True)
class AgentSpec:
    name: str
    """The name that tables show, without a file's folder."""
    label: str
    factory: Factory
    options: dict[str, Any]
    """All options of a built-in agent, with defaults. For a plug-in, only those that were given."""
    wants: frozenset[str]
    """The services that its constructor names."""
    needs: Needs
    is_memory: bool
    """Whether it is a memory and not a whole agent, as far as can be told before it is built."""
    can_be_read: bool
    """Whether the agent has a `recall` that the exact reader can call."""
    defaults: frozenset[str] = frozenset()
    """Options that may change when a run is resumed: a folder, or one given its default."""
    entry: str = ""
    """The label of its entry in the experiment. A sweep makes several agents of one entry."""
    family: str = ""
    """The label without the budget, if the agent plays one budget of a sweep."""
    window: int = 1
    budgets: tuple[int, ...] = (512,)
    exact: bool = False
    """Whether the exact reader reads its memory, so that no model is asked for an answer."""

    @property
    def role(self) -> Role:
        uncapped = self.exact and self.name == "full_history" and not self.options["history_tokens"]
        return "ceiling" if uncapped else self.built_in.role

    @property
    def is_plugin(self) -> bool:
        return self.name not in BUILT_IN

    @property
    def is_read_in_histories(self) -> bool:
        """With no model to answer a history's questions, only a plug-in's `recall` is scored."""
        return self.exact or (self.is_plugin and self.plays_alone)

    @property
    def plays_alone(self) -> bool:
        """Whether the agent chooses its commands with no model, whatever the reader."""
        return not self.exact and not self.needs.model

    @property
    def runs_apart(self) -> bool:
        """Whether each instance starts a process or a session. That start is not timed."""
        return bool(self.factory.python) or self.built_in.extra in ("mcp", "mempalace")

    @property
    def stores_by_budget(self) -> bool:
        if self.name in BUILT_IN:
            return self.built_in.budget == "on_storing"
        return "prompter" in self.wants

    def recorded_options(self) -> tuple[dict[str, Any], dict[str, str]]:
        """Its options as a file may hold them, and the keys that were taken out."""
        return keys.hidden(as_json(self.options), self.entry or self.label)

    def read_exactly(self) -> "AgentSpec":
        """The same agent under the exact reader, where only its memory may call the model."""
        if not self.needs.model:
            return self
        if not self.can_be_read:
            raise InputError(
                f"{self.label} is a whole agent that needs a model to choose, and has no `recall` "
                "for the exact reader. Give it one, or play it with a model and `reader: model`."
            )
        needs = Needs(model=False, remark=self.needs.remark, decision_calls=0)
        if self.needs.step_calls != 0:
            needs = replace(self.needs, decision_calls=None if self.needs.step_calls is None else 0)
        needs = replace(needs, embedding_size=self.needs.embedding_size)
        return replace(self, needs=needs, exact=True)

    def without_model(self) -> "AgentSpec":
        """The same agent under `model: none`. A plug-in may want the gateway only to embed."""
        if self.name in BUILT_IN or "model" in self.wants or self.needs.tools:
            return self
        return replace(self, needs=replace(self.needs, model=False, decision_calls=0, step_calls=0))

    @property
    def built_in(self) -> BuiltIn:
        return BUILT_IN.get(self.name, BuiltIn(""))

    @property
    def libraries(self) -> tuple[str, ...]:
        """The distributions whose versions can change its results."""
        source = self.factory
        if self.name in BUILT_IN or source.file or source.python or not source.module:
            return (*self.built_in.libraries, *self.built_in.optional)
        return tuple(packages_distributions().get(source.module.partition(".")[0], ()))

    def build(self, offered: services.Services) -> Agent:
        """A memory comes back inside the shared agent. Close it, then unwind `offered.cleanup`."""
        asked = {name: getattr(offered, name) for name in self.wants}
        prompter, deciding = for_plugin(offered.prompter, offered.recorder)
        if self.is_plugin:
            narrowed = {"prompter": prompter, "recorder": sealed(offered.recorder, only=["note"])}
            asked = {name: narrowed.get(name, service) for name, service in asked.items()}
        factory, loop = self.factory.load(), EventLoop()
        offered.cleanup.callback(loop.close)
        made = loop.result_of(factory(**arguments(factory, self.options) | asked))
        is_whole = is_agent(made)
        made = made if is_whole else _as_memory(made)
        if self.is_plugin:
            made = Awaiting(made, loop)
            if is_whole and "prompter" in self.wants:
                vars(made).update(act=deciding(made.act))
        return made if is_whole else WithMemory(made, offered.meter, offered.prompter)

    def remark_on(self, agent: Agent) -> str:
        """The remark beside the label in tables. It depends on the agent that was built."""
        unbounded = memory_of(agent) is agent and "prompter" not in self.wants
        if unbounded and self.is_plugin:
            return "own prompt, recall not bounded"
        return self.needs.remark


def memory_of(agent: Agent) -> Any:
    """The object that may offer the optional methods, such as `flush`: a memory, or the agent."""
    return agent.memory if type(agent) is WithMemory else agent


def find_agent(name: Any, label: str | None, options: Mapping[str, Any]) -> AgentSpec:
    """Raises InputError for anything that would make every episode fail."""
    shown = display_name(name)
    built_in = BUILT_IN.get(name) if isinstance(name, str) else None
    if built_in and missing_libraries(built_in):
        raise InputError(f"{name} is not installed. {install_command(built_in.extra)}")
    complaint = ""
    try:
        source = find_factory(name)
        if python := interpreter_of(name, options):
            options = {key: value for key, value in options.items() if key != "python"}
            source, complaint = in_interpreter(source, python, options, services.PUBLIC)
        factory = source.load()
        parameters = inspect.signature(factory).parameters
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # Importing runs the user's code.
        raise InputError(f"{shown} cannot be loaded: {type(error).__name__}: {error}") from error
    if inspect.isclass(factory) and not (
        is_agent(factory) or is_memory(factory) or _adapter_for(factory)
    ):
        raise InputError(f"{shown} {NEEDS_METHODS}")

    wants = (services.ALL if built_in else services.PUBLIC).intersection(parameters)
    defaults = {
        key: parameter.default
        for key, parameter in parameters.items()
        if parameter.default is not parameter.empty
    }
    if not built_in:
        wants -= options.keys()  # A plug-in's own `seed` or `model` option comes first.
    checked = checked_options(shown, options_model(factory, wants), options)
    if complaint:
        raise InputError(complaint)
    if built_in and hasattr(factory, "check_options"):
        factory.check_options(checked)
    needs = built_in.needs if built_in else _plugin_needs(factory, wants, checked)
    given = checked if built_in else {key: checked[key] for key in options}
    same = {key for key in given.keys() & defaults if as_json(given[key]) == as_json(defaults[key])}
    label = label or shown.rpartition(":")[2]
    spec = AgentSpec(
        name=shown,
        label=label,
        entry=label,
        factory=source,
        options=given,
        wants=wants,
        needs=needs if isinstance(needs, Needs) else needs(checked),
        is_memory=not is_agent(factory),
        can_be_read=bool(built_in) or not is_agent(factory) or hasattr(factory, "recall"),
        defaults=frozenset(built_in.folders if built_in else same),
    )
    add_keys(spec.recorded_options()[1])
    return spec


def display_name(name: Any) -> str:
    if isinstance(name, str):
        return Path(name).name
    return f"object:{getattr(name, '__name__', type(name).__name__)}"


def missing_libraries(built_in: BuiltIn) -> list[str]:
    return [name for name, found in library_versions(built_in.libraries).items() if not found]


def _plugin_needs(factory: Any, wants: frozenset[str], options: Mapping[str, Any]) -> Needs:
    calls_model = "model" in wants or "gateway" in wants
    size = options.get("embedding_size", getattr(factory, "embedding_size", None))
    remark = getattr(factory, "remark", "")
    return Needs(
        remark=remark if isinstance(remark, str) else "",
        model=calls_model or not is_agent(factory),
        tools=bool(getattr(factory, "needs_tools", False)),
        decision_calls=None if calls_model else int(not is_agent(factory)),
        step_calls=None if calls_model else 0,
        embedding_size=size if isinstance(size, int) else None,
        by_session=hasattr(factory, "remember_many"),
    )


def _as_memory(made: Any) -> Any:
    if is_memory(made):
        return made
    if adapter := _adapter_for(type(made)):
        return adapter(made)
    raise TypeError(f"{type(made).__name__} {NEEDS_METHODS}")


def _adapter_for(kind: type) -> Callable[[Any], Any] | None:
    from langchain_core.vectorstores import VectorStore
    from langgraph.store.base import BaseStore

    from twagents.memory import StoreMemory, VectorStoreMemory

    if issubclass(kind, BaseStore):
        return StoreMemory
    return VectorStoreMemory if issubclass(kind, VectorStore) else None
