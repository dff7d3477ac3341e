"""From an experiment's entries of agents to the agents that play: one for each swept value."""

import inspect
import itertools
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from twagents import keys
from twagents.agents.options import OBJECT
from twagents.agents.plugins.factory import find_factory
from twagents.agents.plugins.interpreter.factory import interpreter_of
from twagents.agents.registry import BUILT_IN
from twagents.agents.spec import AgentSpec, find_agent
from twagents.errors import InputError, at
from twagents.runner.planning.experiment import MOST_AGENTS, AgentEntry, Experiment


def agents_of(experiment: Experiment) -> dict[str, AgentSpec]:
    """By label. Each has all the budgets: `by_budget` splits those that cannot share an episode."""
    found: dict[str, AgentSpec] = {}
    for number, entry in enumerate(experiment.agents):
        with at(f"agents[{number}]"):
            taken = {
                name.casefold() for agent in found.values() for name in (agent.label, agent.entry)
            }
            for spec in _variants(entry, experiment):
                if twice := [name for name in (spec.entry, spec.label) if name.casefold() in taken]:
                    raise InputError(f'two agents are called "{twice[0]}". Give one a label.')
                found[spec.label] = spec
                if len(found) > MOST_AGENTS:
                    raise InputError(
                        f"the sweeps make more than the limit of {MOST_AGENTS} agents."
                    )
    return found


def by_budget(spec: AgentSpec) -> list[AgentSpec]:
    label = spec.label
    return [
        replace(spec, label=f"{label} memory_tokens={tokens}", family=label, budgets=(tokens,))
        for tokens in spec.budgets
    ]


def swept_options(entry: AgentEntry) -> dict[str, list[Any]]:
    """Empty also where `sweep` is an option of a plug-in's own."""
    extra = entry.model_extra or {}
    if "sweep" not in extra or _takes_sweep(entry):
        return {}
    sweep = extra["sweep"]
    if not isinstance(sweep, Mapping) or not sweep:
        raise InputError("sweep: name options and list their values, as in {top_k: [2, 8]}.")
    for name, values in sweep.items():
        if not isinstance(values, list | tuple) or not values:
            raise InputError(f"sweep: {name}: list its values, as in [2, 8].")
        if name == "python" and interpreter_of(entry.name, {name: values[0]}):
            raise InputError("sweep: python cannot be swept. Give each its own entry and label.")
        if name in extra:
            raise InputError(f"sweep: {name} is given outside the sweep too.")
    if math.prod(map(len, sweep.values())) > MOST_AGENTS:
        raise InputError(f"sweep: makes more than the limit of {MOST_AGENTS} agents.")
    return {str(name): list(values) for name, values in sweep.items()}


def _variants(entry: AgentEntry, experiment: Experiment) -> Iterator[AgentSpec]:
    sweep, options = swept_options(entry), dict(entry.model_extra or {})
    if sweep:
        del options["sweep"]
    if experiment.recorded is not None:
        if objects := [name for name, value in options.items() if OBJECT in repr(value)]:
            raise InputError(
                f"{objects[0]} was a Python object, which no file can hold. "
                "Continue this run from Python, as it was begun."
            )
        options = keys.restored(options)
    for values in itertools.product(*sweep.values()):
        chosen = dict(zip(sweep, values, strict=True))
        spec = find_agent(entry.name, entry.label, options | chosen)
        spec = replace(_reading(spec, experiment), budgets=experiment.budgets)
        label = " ".join([spec.label, *(_shown(spec, name) for name in sweep)])
        if len(experiment.windows) == 1:
            yield replace(spec, label=label, window=experiment.windows[0])
        else:
            yield from (
                replace(spec, label=f"{label} window={window}", window=window)
                for window in experiment.windows
            )


def _reading(spec: AgentSpec, experiment: Experiment) -> AgentSpec:
    if experiment.exact:
        spec = spec.read_exactly()
    if experiment.model.provider == "none":
        spec = spec.without_model()
    if spec.needs.model and experiment.model.provider == "none":
        options = spec.built_in.without_model
        raise InputError(
            f"{spec.label} needs a language model to remember, and `model` is none. Name a model "
            "and add `reader: exact` (or --model NAME --reader exact), or leave it out."
            + (f" It needs none as {{name: {spec.name}, {options}}}." if options else "")
        )
    return spec


def _shown(spec: AgentSpec, option: str) -> str:
    value = spec.recorded_options()[0].get(option)
    if keys.missing(value):
        raise InputError(f"sweep: {option} holds a key, which a label would show.")
    plain = isinstance(value, str) and value.isprintable()
    return f"{option}={value if plain else json.dumps(value, ensure_ascii=False)}"


def _takes_sweep(entry: AgentEntry) -> bool:
    if isinstance(entry.name, str) and entry.name in BUILT_IN:
        return False
    if interpreter_of(entry.name, entry.model_extra or {}):  # It must not be imported here.
        return False
    try:
        parameters = inspect.signature(find_factory(entry.name).load()).parameters
    except (Exception, SystemExit):  # `find_agent` says what is wrong.
        return False
    open_ended = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    is_sweep = isinstance((entry.model_extra or {})["sweep"], Mapping)
    return "sweep" in parameters or (open_ended and not is_sweep)
