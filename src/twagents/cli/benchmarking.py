"""`twagents bench`: any agents on the benchmark, as one score each."""

import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from twagents.benchmark import HOUSE_1
from twagents.cli.running import execute
from twagents.errors import InputError, at
from twagents.reader import VERSION
from twagents.runner.request import make_request
from twagents.writing import write_whole
from twagents.yamlfile import parse_yaml


def bench(
    agents: Sequence[Any] | Any,
    *,
    tier: str = "small",
    seed: int | None = None,
    model: str | Mapping[str, Any] = "none",
    reader: str | None = None,
    out: str | Path | None = None,
    fail_under: float | None = None,
    workers: int | None = None,
    quiet: bool = False,
) -> dict[str, Any]:
    """Does what `twagents bench` does, and returns what it writes to `scores.json`.

    Bad input raises InputError. Episodes that did not finish give a warning.

    Args:
        agents: One agent or a list, named as in an experiment. A class will do too.
        tier: `small`, `medium` or `large`.
        seed: Draws fresh histories, in place of the frozen ones.
        model: A name or a section, as in an experiment. It also answers the questions.
        reader: `exact` leaves the model to the memories, and asks it no question.
        out: The run's folder, by default `logs/bench-<tier>`.
        fail_under: Gives a warning if a named memory scores less, or has no score.
        workers: How many episodes are played at once.
        quiet: Prints nothing.

    Example:
        twagents.bench(["retrieval", MyMemory])["agents"]["retrieval"]["score"]
    """
    listed = list(agents) if isinstance(agents, list | tuple) else [agents]
    scores, complaint = score(listed, tier, seed, model, reader, out, fail_under, workers, quiet)
    if complaint:
        warnings.warn(complaint, RuntimeWarning, stacklevel=2)
    return scores


def score(
    agents: list[Any],
    tier: str,
    seed: int | None,
    model: str | Mapping[str, Any],
    reader: str | None,
    out: str | Path | None,
    fail_under: float | None,
    workers: int | None,
    quiet: bool = False,
) -> tuple[dict[str, Any], str]:
    """The scores, and what to tell the user if the command is to fail."""
    from twagents.benchmark.scores import FORMAT
    from twagents.report import print_scores, scores

    tier = tier.strip().lower()
    with at("--tier"):
        experiment = HOUSE_1.experiment(tier, seed)
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under: a score runs from 0 to 1, so {fail_under:g} is none.")
    experiment = {"model": model, "agents": list(map(_entry, agents)), **experiment}
    name = f"bench-{tier}" if seed is None else f"bench-{tier}-seed{seed}"
    request = make_request(experiment, out or Path("logs", name), reader=reader, origin="bench")
    results, complaint = execute(request, workers=workers, quiet=quiet, show=print_scores)
    assert results is not None
    exact = request.experiment.exact
    written: dict[str, Any] = {
        "format": FORMAT,
        "benchmark": HOUSE_1.title,
        "tier": tier,
        "seed": seed,
        "content_hash": HOUSE_1.content_hash(tier, seed),
        "reader": "exact" if exact else "model",
        "reader_version": VERSION,
        "model": request.experiment.model.shown_name,
        "agents": scores(results),
    }
    path = request.folder.path / "scores.json"
    write_whole(path, json.dumps(written, indent=2, ensure_ascii=False).encode() + b"\n")
    Console(quiet=quiet).print(f"Scores: {path}", markup=False, soft_wrap=True)
    named = {label: own for label, own in written["agents"].items() if request.names(label)}
    complaints = [complaint, *_crashed(named)]
    if fail_under is not None:
        complaints += _below(named, fail_under)
    return written, "\n".join(filter(None, complaints))


def _entry(agent: Any) -> Any:
    """On the command line, options come as in a file: "{name: retrieval, top_k: 10}"."""
    if isinstance(agent, str) and agent.lstrip().startswith("{"):
        with at(agent):
            return parse_yaml(agent.encode(errors="replace"), keep_spelling=True)
    return agent


def _always_crashed(own: dict[str, Any]) -> bool:
    return own["score"] is None and own["crashes"] and not (own["errors"] or own["not_played"])


def _crashed(agents: dict[str, Any]) -> list[str]:
    return [
        f"{name} has no score, as it crashed in every history."
        for name, own in agents.items()
        if _always_crashed(own)
    ]


def _below(agents: dict[str, Any], least: float) -> list[str]:
    """Controls only frame a result, so they count only if no memory was named."""
    judged = {name: own for name, own in agents.items() if own["role"] == "memory"} or agents
    return [
        f"{name} has no score, as some histories did not finish."
        if own["score"] is None
        else f"{name} scores {own['score']:.3f}, below --fail-under {least:g}."
        for name, own in judged.items()
        if not _always_crashed(own) and (own["score"] is None or own["score"] < least)
    ]
