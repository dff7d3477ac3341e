"""A contestant with its options checked, ready to be built for a series."""

import copy
import inspect
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from twagents.agents import services
from twagents.agents.one_call import WithMemory
from twagents.agents.options import checked_options, options_model
from twagents.agents.registry import BUILT_IN, Listing, Needs
from twagents.agents.sources import Source, find_source
from twagents.errors import InputError
from twagents.extras import install_command, library_versions
from twagents.protocols import Agent


@dataclass(frozen=True)
class Entered:
    """A contestant as built."""

    agent: Agent
    keeper: Any
    """The memory, or else the agent: whichever may offer contents, save, load and close."""
    remark: str
    cleanup: ExitStack
    """Ends the services that it was given. Unwind it after `close`."""


@dataclass(frozen=True)
class Contestant:
    name: str
    """As tables show it: a file's folder is left out."""
    label: str
    source: Source
    options: dict[str, Any]
    """With defaults filled in."""
    wants: frozenset[str]
    """The services that its constructor names."""
    needs: Needs

    @property
    def listing(self) -> Listing:
        return BUILT_IN.get(self.name, Listing(""))

    @property
    def libraries(self) -> tuple[str, ...]:
        """The distributions whose versions can change its results."""
        if self.name in BUILT_IN or self.source.file or not self.source.module:
            return self.listing.libraries
        return tuple(packages_distributions().get(self.source.module.partition(".")[0], ()))

    def build(self, offered: services.Services) -> Entered:
        with offered.cleanup as cleanup:
            asked = {name: getattr(offered, name) for name in self.wants}
            made = self.source.load()(**asked, **copy.deepcopy(self.options))
            if _is_agent(made):
                return Entered(made, made, self.needs.remark or self._caveat(), cleanup.pop_all())
            memory = _as_memory(made)
            agent = WithMemory(memory, offered.meter, offered.prompter)
            return Entered(agent, memory, self.needs.remark, cleanup.pop_all())

    def _caveat(self) -> str:
        if self.name in BUILT_IN:
            return ""
        return "own prompt, recall not bounded" if "prompter" not in self.wants else ""


def find_contestant(name: Any, label: str | None, options: Mapping[str, Any]) -> Contestant:
    """Raises InputError for anything that would make every episode fail."""
    shown = display_name(name)
    listing = BUILT_IN.get(name) if isinstance(name, str) else None
    if listing and missing_libraries(listing):
        raise InputError(f"{name} is not installed. {install_command(listing.extra)}")
    try:
        source = find_source(name)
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

    wants = (services.ALL if listing else services.PUBLIC).intersection(parameters)
    if not listing:
        wants -= options.keys()  # A plug-in's own `seed` or `model` option comes first.
    checked = checked_options(shown, options_model(factory, wants), options)
    needs = listing.needs if listing else _plugin_needs(factory, wants, checked)
    return Contestant(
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


def missing_libraries(listing: Listing) -> list[str]:
    return [name for name, found in library_versions(listing.libraries).items() if not found]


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
