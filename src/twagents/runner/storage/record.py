"""A run's `experiment.yaml`, and the check that a continued run would not mix results."""

import os
import platform
from typing import Any

import yaml
from pydantic_core import to_jsonable_python

from twagents.agents.fingerprint import fingerprint
from twagents.agents.spec import AgentSpec
from twagents.errors import InputError
from twagents.extras import library_versions
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.plan import Plan
from twagents.runner.planning.reading import read_experiment
from twagents.runner.storage.folder import RunFolder
from twagents.trace.files import read_trace, trace_paths
from twagents.writing import write_whole

_FREE = {"format", "agents", "games", "repeats", "concurrency", "budget", "stall_seconds"}
_FREE_IN_MODEL = {"base_url", "timeout", "retries"}
_LIBRARIES = ("twagents", "textworld", "jericho", "openai", "xllamacpp")


def read_record(folder: RunFolder) -> Experiment | None:
    if not folder.experiment.exists():
        if folder.has_traces():
            raise InputError(f"{folder.path}: has .jsonl files, but is no run. Change --out.")
        return None
    earlier = read_experiment(folder.experiment)
    if earlier.recorded is None:
        raise InputError(f"{folder.experiment}: a run would overwrite this file. Change --out.")
    return earlier


def check_continues(plan: Plan, earlier: Experiment, folder: RunFolder, *, code: bool) -> None:
    """With `code`, changed prompts, plug-ins and libraries count too."""
    before, now = _conditions(earlier), _conditions(plan.experiment)
    known = (earlier.recorded or {}).get("agents", {})
    for label, description in _describe(plan).items():
        if label in known:
            for key in description if code else ("contestant", "options"):
                before[f"agents.{label}.{key}"] = known[label].get(key)
                now[f"agents.{label}.{key}"] = description[key]
    if change := _difference(before, now) or _lost_game(plan, folder):
        raise InputError(
            f"{folder.path} holds results that this would mix with: {change}. "
            "Change it back, or start a new run with --out."
        )


def write_record(
    plan: Plan, earlier: Experiment | None, folder: RunFolder, skipped: list[str]
) -> None:
    """Agents that played in earlier runs of this folder stay on record."""
    agents = {
        entry.label: entry for entry in (earlier.agents if earlier else ()) if entry.label
    } | {
        label: entry.model_copy(update={"label": label, **_options(agent)})
        for entry, (label, agent) in zip(plan.experiment.agents, plan.agents.items(), strict=True)
    }
    home = folder.path.resolve()
    whole = plan.experiment.model_copy(update={"agents": list(agents.values())})
    moved = whole.with_paths(lambda path: os.path.relpath(path, home))
    settings = moved.model_dump(mode="json", exclude={"agents", "games"})
    settings["agents"] = [
        dict(entry) | {"name": _recorded_name(entry.name, plan.agents.get(str(entry.label)))}
        for entry in moved.agents
    ]
    settings["games"] = [
        game.model_dump(mode="json", exclude_defaults=True) for game in moved.games
    ]
    past = (earlier and earlier.recorded) or {}
    settings.pop("recorded")
    settings["recorded"] = {
        "versions": {"python": platform.python_version(), **library_versions(_LIBRARIES)},
        "planned": past.get("planned", {}) | plan.episodes_by_label(),
        "skipped": skipped,
        "agents": past.get("agents", {}) | _describe(plan),
    }
    text = yaml.safe_dump(_plain(settings), sort_keys=False, allow_unicode=True, width=100)
    write_whole(folder.experiment, text.encode())


def _recorded_name(name: Any, agent: AgentSpec | None) -> str:
    return name if isinstance(name, str) or not agent else agent.name


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, fallback=lambda it: f"<{type(it).__name__}>")


def _options(agent: AgentSpec) -> dict[str, Any]:
    """A plug-in's option may be a key, which must reach no file."""
    return {
        name: _plain(value)
        for name, value in agent.options.items()
        if not name.lower().endswith(("api_key", "password", "secret", "_token"))
    }


def _describe(plan: Plan) -> dict[str, dict[str, Any]]:
    entries = zip(plan.experiment.agents, plan.agents.values(), strict=True)
    return {
        agent.label: {
            "contestant": agent.name,
            "options": _options(agent),
            "versions": library_versions(agent.libraries),
            **fingerprint(entry.name, agent.source),
        }
        for entry, agent in entries
    }


def _conditions(experiment: Experiment) -> dict[str, Any]:
    settings = experiment.model_dump(mode="json", exclude={*_FREE, "recorded"})
    for section in ("model", "embedder"):
        settings[section] = {k: v for k, v in settings[section].items() if k not in _FREE_IN_MODEL}
    settings["model"]["name"] = experiment.model.shown_name
    return settings


def _difference(before: Any, now: Any, key: str = "") -> str | None:
    if isinstance(before, dict) and isinstance(now, dict):
        changes = (_difference(before.get(it), now.get(it), f"{key}.{it}") for it in now | before)
        return next(filter(None, changes), None)
    return None if before == now else f"{key[1:]} was {before!r:.60} and is now {now!r:.60}"


def _lost_game(plan: Plan, folder: RunFolder) -> str | None:
    episodes = {episode.spec.name: episode for episode in plan.episodes()}
    for path in trace_paths(folder.path):
        start = read_trace(path).start
        episode = episodes.get(start.game)
        if start.repeat >= plan.experiment.repeats:
            return f"repeats is {plan.experiment.repeats}, and more have been played"
        if episode is None:
            return f"games no longer has {start.game} (a run can gain games, not lose them)"
        if episode.mode != start.mode:
            return f"the mode of {start.game} was {start.mode} and is now {episode.mode}"
        if (episode.cluster, episode.part) != (start.cluster, start.part):
            return f"memory_scope or series gives {start.game} another place in a series"
    return None
