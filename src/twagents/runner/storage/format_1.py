"""Reads the record of a run of format 1 in today's terms, so that it continues and replays."""

import inspect
from pathlib import Path
from typing import Any

from twagents.agents import keys
from twagents.agents.fingerprint import source_digest_in_format_1
from twagents.agents.options import is_recorded_as
from twagents.agents.registry import BUILT_IN
from twagents.agents.spec import AgentSpec
from twagents.errors import InputError
from twagents.runner.planning.experiment import Experiment
from twagents.runner.storage.folder import RunFolder

_NOT_RECORDED = ("api_key", "password", "secret", "_token")
"""Format 1 left out the options whose names end so."""


def with_true_names(record: Experiment) -> Experiment:
    """A plug-in's own `name` or `label` parameter overwrote that of its entry."""
    described = (record.recorded or {}).get("agents") or {}
    if record.format != 1 or len(described) != len(record.agents):
        return record
    agents = []
    for entry, (label, agent) in zip(record.agents, described.items(), strict=True):
        name = agent.get("contestant", entry.name)
        name = entry.name if Path(entry.name).name == name else name
        agents.append(entry.model_copy(update={"name": name, "label": label}))
    return record.model_copy(update={"agents": agents})


def description(old: dict[str, Any], now: dict[str, Any], name: Any, spec: AgentSpec) -> dict:
    """The old description of an agent, with today's form wherever it says the same."""
    options = {**spec.built_in.defaults_in_format_1, **old.get("options", {})}
    upgraded = {"contestant": old.get("contestant"), "role": now["role"], "version": 1}
    if spec.name not in BUILT_IN:
        parameters = inspect.signature(spec.factory.load()).parameters.values()
        unset = {it.name for it in parameters if is_recorded_as(it.default, options.get(it.name))}
        options = {key: value for key, value in options.items() if key not in unset}
        same = old.get("source") == source_digest_in_format_1(name, spec.factory)
        upgraded["source"] = now["source"] if same else old.get("source")
    same_options = {
        key: value
        for key, value in now["options"].items()
        if key.lower().endswith(_NOT_RECORDED)
        or is_recorded_as(spec.options[key], options.get(key))
    }
    options = keys.nameless(keys.hidden(options, spec.entry)[0]) | same_options
    return upgraded | {"options": options, "versions": old.get("versions")}


def refuse_if_corrected(spec: AgentSpec, folder: RunFolder) -> None:
    """An agent whose stored results came from a fault can be neither continued nor replayed."""
    factory = spec.factory.load()
    methods = ("remember", "recall", "observe", "act", "contents", "save", "load")
    if any(inspect.iscoroutinefunction(getattr(factory, it, None)) for it in methods):
        raise InputError(
            f"{folder.path}: {spec.label} played with a fault that has since been corrected: its "
            "async methods were never awaited. Play it in a new run with --out, or leave it out "
            "with --agents."
        )
