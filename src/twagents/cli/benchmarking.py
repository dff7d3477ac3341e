"""`twagents bench`: any agents on the benchmark, as one score each."""

import hashlib
import json
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console

from twagents.cli.running import execute
from twagents.errors import InputError, at, unknown
from twagents.runner.request import make_request
from twagents.suites import SUITES, plan_worlds
from twagents.suites.house import BENCHMARK, TIERS, House, content_hash
from twagents.suites.house.files import digest_of
from twagents.writing import write_whole
from twagents.yamlfile import parse_yaml

BUDGETS = [128, 512, 2048]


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

    `agents` is one agent or a list, as in an experiment. Bad input raises InputError. Episodes that
    did not finish, or a score below `fail_under`, give a warning.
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
    from twagents.report import print_scores, scores

    tier = tier.strip().lower()
    if tier not in TIERS:
        raise InputError(f"--tier: {unknown('tier', tier, TIERS)}")
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under: a score runs from 0 to 1, so {fail_under:g} is none.")
    tokens, count = TIERS[tier]
    options = {"tier": tier} if seed is None else {"tokens": tokens}
    experiment = {
        "model": model,
        "agents": [_entry(agent) for agent in agents],
        "games": [{"suite": "house", "count": count, **options}],
        "memory_tokens": BUDGETS,
        "seed": seed or 0,
    }
    name = f"bench-{tier}" if seed is None else f"bench-{tier}-seed{seed}"
    request = make_request(experiment, out or Path("logs", name), reader=reader, origin="bench")
    results, complaint = execute(request, workers=workers, quiet=quiet, show=print_scores)
    assert results is not None
    exact = request.experiment.exact
    written: dict[str, Any] = {
        "format": 1,
        "benchmark": BENCHMARK,
        "tier": tier,
        "seed": seed,
        "content_hash": content_hash(tier) if seed is None else _hash_of(options, count, seed),
        "reader": "exact" if exact else "model",
        "model": request.experiment.model.shown_name,
        "agents": scores(results),
    }
    path = request.folder.path / "scores.json"
    write_whole(path, json.dumps(written, indent=2, ensure_ascii=False).encode() + b"\n")
    Console(quiet=quiet).print(f"Scores: {path}", markup=False, soft_wrap=True)
    if fail_under is not None:
        named = {it: own for it, own in written["agents"].items() if request.names(it)}
        complaint = "\n".join(filter(None, [complaint, *_below(named, fail_under)]))
    return written, complaint


def _entry(agent: Any) -> Any:
    """On the command line, options come as in a file: "{name: retrieval, top_k: 10}"."""
    if isinstance(agent, str) and agent.lstrip().startswith("{"):
        with at(agent):
            return parse_yaml(agent.encode(errors="replace"), keep_spelling=True)
    return agent


def _hash_of(options: Mapping[str, Any], count: int, seed: int) -> str:
    house = SUITES["house"]
    assert isinstance(house, House)
    worlds = plan_worlds("house", options, count, seed, Path())
    return hashlib.sha256(
        "".join(digest_of(house.history(it)) for (it,) in worlds).encode()
    ).hexdigest()


def _below(agents: dict[str, Any], least: float) -> list[str]:
    """Controls only frame a result, so they count only if no memory was named."""
    judged = {name: it for name, it in agents.items() if it["role"] == "memory"} or agents
    return [
        f"{name} has no score, as some histories did not finish."
        if it["score"] is None
        else f"{name} scores {it['score']:.3f}, below --fail-under {least:g}."
        for name, it in judged.items()
        if it["score"] is None or it["score"] < least
    ]
