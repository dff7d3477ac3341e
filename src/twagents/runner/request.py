"""What the user asked to run: an experiment with the flags applied, and its folder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dotenv import find_dotenv, load_dotenv

from twagents.agents.spec import display_name
from twagents.errors import InputError, at
from twagents.runner.planning.experiment import (
    QUICKSTART,
    AgentEntry,
    Experiment,
    absolute_path,
    parse_experiment,
    read_experiment,
)
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.record import refuse_format_1

ExperimentSource = str | Path | Mapping[str, Any] | None


@dataclass(frozen=True)
class RunRequest:
    experiment: Experiment
    folder: RunFolder
    origin: str
    """What messages call the experiment."""
    left_out: set[str]
    """The labels, in lower case, that `agents` left out. Entries of games may still name them."""

    def names(self, label: str) -> bool:
        """Whether the label is that of one of its agents, or of a swept value of one."""
        labels = map(_label, self.experiment.agents)
        return any(re.fullmatch(rf"{re.escape(own)}( \w+=.*)?", label.casefold()) for own in labels)


def make_request(
    source: ExperimentSource,
    out: str | Path | None = None,
    model: str | None = None,
    agents: Sequence[Any] | None = None,
    *,
    replay: bool = False,
    reader: str | None = None,
    origin: str = "experiment",
) -> RunRequest:
    """Takes the arguments of `twagents.run`. `origin` is what messages call a mapping."""
    if isinstance(source, Mapping):
        default = Path("logs/experiment")
        load_keys()
        with at(origin):
            experiment = parse_experiment(source, Path())
    else:
        file = _expanded(source or (out if replay and out else QUICKSTART))
        if file.is_dir():
            file = file / "experiment.yaml"
        origin = "quickstart" if file == QUICKSTART else str(file)
        load_keys(file.parent)
        experiment = read_experiment(file)
        if experiment.recorded:
            refuse_format_1(experiment, file.parent)
            experiment = experiment.with_paths(partial(_moved, file.parent))
        default = file.parent if experiment.recorded else Path("logs", file.stem)
    if model:
        experiment = _with_model(experiment, model)
    if reader:
        with at("--reader"):
            experiment = experiment.model_copy(update={"reader": _parsed(reader=reader).reader})
    left_out: set[str] = set()
    if agents is not None:
        experiment, left_out = _with_agents(experiment, agents)
    if experiment.recorded:
        # A run begun with --agents records only those, and its games may name the others.
        named = {
            name.strip().casefold() for entry in experiment.games for name in entry.agents or ()
        }
        named |= {
            name.casefold() for comparison in experiment.primary for name, _ in comparison.sides
        }
        left_out |= named - set(map(_label, experiment.agents))
    return RunRequest(experiment, RunFolder(_expanded(out or default)), origin, left_out)


def load_keys(beside: Path | None = None) -> None:
    """The environment wins over an experiment's `.env`, and that over the working folder's."""
    for file in (beside and beside / ".env", find_dotenv(usecwd=True)):
        try:
            if file:
                load_dotenv(file, encoding="utf-8-sig")
        except UnicodeEncodeError:
            raise InputError(
                f"{file}: has letters that the locale lacks. Set PYTHONUTF8=1."
            ) from None
        except ValueError:
            raise InputError(f"{file}: not UTF-8 text. Save it as UTF-8.") from None


def _expanded(path: str | Path) -> Path:
    absolute = absolute_path(Path(path), Path())
    return Path(absolute if str(path).startswith("~") else path)


def _moved(run: Path, file: Path) -> str:
    """A file that is gone may have moved with its run: into its folder, or the two above that."""
    run = run.resolve()
    if (run / file).exists():
        return str(run / file)
    places = (folder / file.name for folder in (run, *run.parents[:2]))
    return str(next(filter(Path.is_file, places), run / file))


def _parsed(**settings: Any) -> Experiment:
    """Flags are checked like the file's settings, with paths relative to the working folder."""
    return parse_experiment({"agents": ["baseline"], "games": ["recall"], **settings}, Path())


def _with_model(experiment: Experiment, name: str) -> Experiment:
    with at("--model"):
        named, old = _parsed(model=name).model, experiment.model
    if named.name == old.name:
        return experiment
    # An address belongs to its provider; prices, context and reasoning belong to one model.
    kept = ["temperature", "max_tokens", "timeout", "retries"]
    kept += ["base_url", "key_variable"] if named.provider == old.provider else []
    model = named.model_copy(update={key: getattr(old, key) for key in kept})
    return experiment.model_copy(update={"model": model})


def _with_agents(experiment: Experiment, wanted: Sequence[Any]) -> tuple[Experiment, set[str]]:
    """A label of the experiment picks that agent, with its options. Anything else is added."""
    agents = {_label(entry): entry for entry in experiment.agents}
    with at("--agents"):
        asked = _parsed(agents=wanted).agents
    picked = {_label(entry) for entry in asked}
    if len(picked) < len(asked):
        raise InputError("--agents: two agents have the same label.")
    for entry in asked:
        bare = entry.model_fields_set == {"name"} and isinstance(entry.name, str)
        if not (bare and _label(entry) in agents):
            agents[_label(entry)] = entry
    kept = [entry for label, entry in agents.items() if label in picked]
    return experiment.model_copy(update={"agents": kept}), agents.keys() - picked


def _label(entry: AgentEntry) -> str:
    return (entry.label or display_name(entry.name).rpartition(":")[2]).casefold()
