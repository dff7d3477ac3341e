"""Reads the record of a run of format 1 in today's terms, so that it continues and replays."""

import inspect
from pathlib import Path
from typing import Any

from twagents import keys
from twagents.agents.options import is_recorded_as
from twagents.agents.plugins.fingerprint import source_digest_in_format_1
from twagents.agents.registry import BUILT_IN
from twagents.agents.spec import AgentSpec
from twagents.errors import InputError
from twagents.models.embedding_recipe import recipe_of
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings
from twagents.models.thoughts import without_thoughts
from twagents.runner.planning.experiment import Experiment
from twagents.runner.storage.folder import RunFolder
from twagents.trace.events import Call
from twagents.trace.files import read_trace, trace_paths

_NOT_RECORDED = ("api_key", "password", "secret", "_token")
"""Format 1 left out the options whose names end so."""


def model_as_it_was(model: ModelSettings) -> ModelSettings:
    """The usual limit of a reply did not follow `reasoning_effort`."""
    if model.max_tokens or model.reasons or not model.thinks:
        return model
    return model.model_copy(update={"max_tokens": 256 if model.provider == "local" else 1024})


def upgraded(record: Experiment) -> Experiment:
    """A plug-in's own `name` or `label` parameter overwrote that of its entry."""
    described = (record.recorded or {}).get("agents") or {}
    if record.format != 1 or len(described) != len(record.agents):
        return record
    agents = []
    for entry, (label, agent) in zip(record.agents, described.items(), strict=True):
        name = agent.get("contestant", entry.name)
        name = entry.name if Path(entry.name).name == name else name
        agents.append(entry.model_copy(update={"name": name, "label": label}))
    return record.model_copy(update={"agents": agents, "model": model_as_it_was(record.model)})


def description(old: dict[str, Any], now: dict[str, Any], name: Any, spec: AgentSpec) -> dict:
    """The old description of an agent, with today's form wherever it says the same."""
    options = {**spec.built_in.defaults_in_format_1, **old.get("options", {})}
    known = {"contestant": old.get("contestant"), "role": now["role"], "version": 1}
    if spec.name not in BUILT_IN:
        parameters = inspect.signature(spec.factory.load()).parameters.values()
        unset = {it.name for it in parameters if is_recorded_as(it.default, options.get(it.name))}
        options = {key: value for key, value in options.items() if key not in unset}
        same = old.get("source") == source_digest_in_format_1(name, spec.factory)
        known["source"] = now["source"] if same else old.get("source")
    same_options = {
        key: value
        for key, value in now["options"].items()
        if key.lower().endswith(_NOT_RECORDED)
        or is_recorded_as(spec.options[key], options.get(key))
    }
    options = keys.nameless(keys.hidden(options, spec.entry)[0]) | same_options
    return known | {"options": options, "versions": old.get("versions")}


def refuse_if_corrected(spec: AgentSpec, record: Experiment, folder: RunFolder, code: bool) -> None:
    """Results that came from a fault must not mix with new ones. Some can still be replayed."""
    factory, fault = spec.factory.load(), spec.built_in.fault_in_format_1
    methods = ("remember", "recall", "observe", "act", "contents", "save", "load")
    if any(inspect.iscoroutinefunction(getattr(factory, it, None)) for it in methods):
        fault = "its async methods were never awaited"
    elif "embedder" in spec.wants and _was_misread(record.embedder):
        fault = f"{record.embedder.name} ran without its own pooling or prefixes"
    elif code and spec.needs.step_calls != 0 and _stored_thoughts(spec, folder):
        fault = "its memory was given the model's thoughts"
    if fault:
        raise InputError(
            f"{folder.path}: {spec.label} played with a fault that has since been corrected: "
            f"{fault}. Play it in a new run with --out, or leave it out with --agents."
        )


def _was_misread(embedder: EmbedderSettings) -> bool:
    if embedder.provider != "local" or embedder.name == DEFAULT_EMBEDDER:
        return False
    recipe = recipe_of(embedder.model)
    return recipe.pooling != "MEAN" or bool(recipe.query_prefix or recipe.document_prefix)


def _stored_thoughts(spec: AgentSpec, folder: RunFolder) -> bool:
    own = (it for it in trace_paths(folder.path) if it.parent == folder.of_agent(spec.label))
    calls = (call for path in own for call in read_trace(path).of(Call))
    texts = (call.content for call in calls if call.purpose == "remembering")
    return any(without_thoughts(text) != text for text in texts)
