"""An agent of an experiment: found by its name, with its options checked, ready to be built."""

import copy
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from twagents.agents import services
from twagents.agents.baseline import WithMemory
from twagents.agents.options import checked_options, options_model
from twagents.agents.plugins import Factory, find_factory
from twagents.agents.registry import BUILT_IN, BuiltIn, Needs
from twagents.errors import InputError
from twagents.extras import install_command, library_versions
from twagents.protocols import Agent


@dataclass(frozen=True)
class AgentSpec:
    name: str
    """As tables show it: a file's folder is left out."""
    label: str
    source: Factory
    options: dict[str, Any]
    """With defaults filled in."""
    wants: frozenset[str]
    """The services that its constructor names."""
    needs: Needs

    @property
    def built_in(self) -> BuiltIn:
        return BUILT_IN.get(self.name, BuiltIn(""))

    @property
    def libraries(self) -> tuple[str, ...]:
        """The distributions whose versions can change its results."""
        if self.name in BUILT_IN or self.source.file or not self.source.module:
            return self.built_in.libraries
        return tuple(packages_distributions().get(self.source.module.partition(".")[0], ()))

    def build(self, offered: services.Services) -> Agent:
        """A memory comes back inside the shared agent. Close it, then unwind `offered.cleanup`."""
        asked = {name: getattr(offered, name) for name in self.wants}
        made = self.source.load()(**asked, **copy.deepcopy(self.options))
        if _is_agent(made):
            return made
        return WithMemory(_as_memory(made), offered.meter, offered.prompter)

    def remark_on(self, agent: Agent) -> str:
        """What every table must say beside the label. A function's result is known only now."""
        unbounded = memory_of(agent) is agent and "prompter" not in self.wants
        if unbounded and self.name not in BUILT_IN:
            return "own prompt, recall not bounded"
        return self.needs.remark


def memory_of(agent: Agent) -> Any:
    """What may offer `contents`, `save`, `load` and `close`: its memory, or a whole agent."""
    return agent.memory if type(agent) is WithMemory else agent


def find_agent(name: Any, label: str | None, options: Mapping[str, Any]) -> AgentSpec:
    """Raises InputError for anything that would make every episode fail."""
    shown = display_name(name)
    built_in = BUILT_IN.get(name) if isinstance(name, str) else None
    if built_in and missing_libraries(built_in):
        raise InputError(f"{name} is not installed. {install_command(built_in.extra)}")
    try:
        source = find_factory(name)
        factory = source.load()
        parameters = inspect.signature(factory).parameters
    except InputError:
        raise
    except (Exception, SystemExit) as error:  # Importing runs the user's code.
        raise InputError(f"{shown} cannot be loaded: {type(error).__name__}: {error}") from error
    if inspect.isclass(factory) and not (
        _is_agent(factory) or _is_memory(factory) or _adapter_for(factory)
    ):
        raise InputError(f"{shown} needs `remember` and `recall`, or `observe` and `act`.")

    wants = (services.ALL if built_in else services.PUBLIC).intersection(parameters)
    if not built_in:
        wants -= options.keys()  # A plug-in's own `seed` or `model` option comes first.
    checked = checked_options(shown, options_model(factory, wants), options)
    needs = built_in.needs if built_in else _plugin_needs(factory, wants, checked)
    return AgentSpec(
        name=shown,
        label=label or shown.rpartition(":")[2],
        source=source,
        options=checked,
        wants=wants,
        needs=needs if isinstance(needs, Needs) else needs(checked),
    )


def display_name(name: Any) -> str:
    if isinstance(name, str):
        return Path(name).name
    return f"object:{getattr(name, '__name__', type(name).__name__)}"


def missing_libraries(built_in: BuiltIn) -> list[str]:
    return [name for name, found in library_versions(built_in.libraries).items() if not found]


def _plugin_needs(factory: Any, wants: frozenset[str], options: Mapping[str, Any]) -> Needs:
    calls_model = "model" in wants or "gateway" in wants
    size = options.get("embedding_size", getattr(factory, "embedding_size", None))
    return Needs(
        model=calls_model or not _is_agent(factory),
        tools=bool(getattr(factory, "needs_tools", False)),
        decision_calls=None if calls_model else int(not _is_agent(factory)),
        step_calls=None if calls_model else 0,
        embedding_size=size if isinstance(size, int) else None,
    )


def _is_agent(it: Any) -> bool:
    return hasattr(it, "observe") and hasattr(it, "act")


def _is_memory(it: Any) -> bool:
    return hasattr(it, "remember") and hasattr(it, "recall")


def _as_memory(made: Any) -> Any:
    if _is_memory(made):
        return made
    if adapter := _adapter_for(type(made)):
        return adapter(made)
    raise TypeError(f"{type(made).__name__} needs remember and recall, or observe and act.")


def _adapter_for(kind: type) -> Callable[[Any], Any] | None:
    from langchain_core.vectorstores import VectorStore
    from langgraph.store.base import BaseStore

    from twagents.memory import StoreMemory, VectorStoreMemory

    if issubclass(kind, BaseStore):
        return StoreMemory
    return VectorStoreMemory if issubclass(kind, VectorStore) else None
