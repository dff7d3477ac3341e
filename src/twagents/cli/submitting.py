"""`twagents submit`: one agent of a run, as an entry of the leaderboard."""

import platform
import re
import shutil
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.console import Console

from twagents.agents.spec import AgentSpec
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import Runs
from twagents.benchmark import MEAN_OVER
from twagents.benchmark.entry import Agent, Entry, Environment, Score, read_entry, write_entry
from twagents.benchmark.environment import installed, installed_for
from twagents.benchmark.from_run import LOCAL_PATH, PUBLISHED_HISTORIES, score_of
from twagents.errors import InputError, at, unknown
from twagents.keys import without_keys
from twagents.libraries import library_versions
from twagents.report import leaderboard
from twagents.runner.planning.experiment import Experiment
from twagents.runner.planning.sweeps import agents_of
from twagents.runner.request import make_request
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.record import describe_agent
from twagents.runner.storage.replies import ReplyFile
from twagents.writing import visible, write_whole

_FIXED = ["window", "instructions", "commands", "max_steps", "choice_steps", "on_loss"]
_FIXED += ["memory_scope", "repeats", "judge"]
_PLAY_AGAIN = "Submit it where it was played, or play it again in a new run."


def submit(run: Path, out: Path | None, label: str | None, **about: Any) -> None:
    """Writes an entry and its badge. `about` has the entry's own fields, or None to keep them."""
    for field, text in about.items():
        if isinstance(text, str) and LOCAL_PATH.search(text):
            flag = field.replace("_", "-")
            raise InputError(f"--{flag}: holds a path of this machine, and an entry is public.")
    runs = Runs([run], mean_over=MEAN_OVER)
    request = make_request(run)
    with at(run):
        agent = _chosen_agent(runs, label)
        _refuse_other_settings(request.experiment)
        name, score = score_of(runs, agent.name)
        if LOCAL_PATH.search(score.label):
            raise InputError(f"the label {score.label} holds a path. Play it with another label.")
        python = _unchanged_agent(request.experiment, agent).factory.python
        score.environment = Environment(**installed())
        score.plugin_environment = Environment(**installed_for(python)) if python else None
        score.replies = _replies(request.folder, runs, agent.name)
        if score.replies and score.suite in PUBLISHED_HISTORIES:
            raise InputError(
                f"a check would need its saved replies, which may quote {score.suite}. Submit a "
                "run with no model and a local embedder, or one of `twagents bench`."
            )
    file = (out or Path(re.sub(r"\W+", "-", score.label) + ".json")).expanduser()
    entry = _with_score(file, name, score)
    given = {field: value for field, value in about.items() if value is not None}
    entry = entry.model_copy(update=without_keys(given))
    badge = file.with_name(f"{file.stem}-{name}.svg")
    write_entry(entry, file)
    write_whole(badge, leaderboard.badge(entry, name).encode())
    lines = [f"Entry: {file}, with {', '.join(entry.scores)}", f"Badge: {badge}"]
    if entry.is_memory and not entry.tuned_on:
        lines.append('Say what it was tuned on with --tuned-on, even if that is "nothing".')
    if score.agent.source and not entry.code:
        lines.append("An entry holds no code. Say where to get your plug-in with --code.")
    lines += ["For a README beside them:", leaderboard.readme_line(entry, name, badge.name)]
    Console().out(visible("\n".join(lines)), highlight=False)


def _chosen_agent(runs: Runs, label: str | None) -> RecordedAgent:
    agents = runs.families
    if label is not None:
        named = [agent for name, agent in agents.items() if name.casefold() == label.casefold()]
        if not named:
            raise InputError(f"--agent: {unknown('agent', label, agents)}")
        return named[0]
    memories = [agent for agent in agents.values() if agent.role == "memory"]
    if len(candidates := memories or list(agents.values())) != 1:
        raise InputError(f"an entry is of one agent. Name it with --agent: {', '.join(agents)}.")
    return candidates[0]


def _refuse_other_settings(experiment: Experiment) -> None:
    for setting in _FIXED:
        if getattr(experiment, setting) != Experiment.model_fields[setting].default:
            raise InputError(
                f"{setting}: all entries are played with its default. Play a new run without it."
            )


def _unchanged_agent(experiment: Experiment, agent: RecordedAgent) -> AgentSpec:
    """An entry gets the versions of today, so they must be those that played."""
    recorded = agent.run.recorded.get("versions") or {}
    versions = library_versions(tuple(recorded)) | {"python": platform.python_version()}
    for name, version in recorded.items():
        if version != versions[name]:
            raise InputError(
                f"was played with {name} {version}, and this is {versions[name]}. {_PLAY_AGAIN}"
            )
    # A sweep adds its values to the label.
    entry = max(
        (each for each in experiment.agents if f"{agent.unswept} ".startswith(f"{each.label} ")),
        key=lambda each: len(str(each.label)),
    )
    if entry.name.startswith("object:"):
        raise InputError(
            f"{agent.name} was a Python object, so nobody could check it. "
            "Put it in a file, and play it as file.py:Class."
        )
    spec = agents_of(experiment.model_copy(update={"agents": [entry]}))[agent.unswept]
    now = Agent(**describe_agent(spec, entry.name))
    if change := Agent(**agent.conditions.agent).change_to(now, agent.name):
        raise InputError(f"its memory has changed since it played: {change}. {_PLAY_AGAIN}")
    return spec


def _replies(folder: RunFolder, runs: Runs, name: str) -> dict[str, dict[str, dict[str, str]]]:
    played = runs.played[runs.played.family == name]
    found: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    with TemporaryDirectory() as scratch:
        # Opening the file would write to it.
        for file in folder.path.glob(f"{folder.replies.name}*"):
            shutil.copyfile(file, Path(scratch, file.name))
        with closing(ReplyFile(RunFolder(Path(scratch)).replies)) as saved:
            for label, game, calls in zip(
                played.agent, played.game, played.model_calls, strict=True
            ):
                if replies := saved.of(label, game, 0):
                    found[label][game] = replies
                elif calls:
                    raise InputError(
                        f"{folder.replies.name} lacks the replies for {game}, which a check needs. "
                        "Put the file back, or play a new run."
                    )
    return dict(found)


def _with_score(file: Path, name: str, score: Score) -> Entry:
    """The entry in the file, if there is one, with this score in place of any on the same data."""
    if not file.exists():
        return Entry(name=file.stem, scores={name: score})
    with at("--out"):
        entry = read_entry(file)
    for other, kept in entry.scores.items():
        change = kept.agent.change_to(score.agent, score.label)
        if (kept.model, kept.settings.embedder) != (score.model, score.settings.embedder):
            change = "the model or the embedder differs"
        if change and other != name:
            raise InputError(
                f"{file}: its score on {other} is of another memory: {change}. "
                "Delete the file, or change --out."
            )
    return entry.model_copy(update={"scores": entry.scores | {name: score}})
