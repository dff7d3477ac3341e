"""`twagents bench`: any agents on a benchmark, as one score each."""

import json
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from twagents.benchmark import BENCHMARKS, ERRANDS_1, HOUSE_1
from twagents.cli.running import execute
from twagents.cli.spending import check_cost
from twagents.errors import InputError, at, unknown
from twagents.reader import VERSION
from twagents.runner.driver import record_of
from twagents.runner.planning.plan import Plan
from twagents.runner.request import make_request
from twagents.runner.storage.folder import RunFolder
from twagents.runner.storage.record import read_record
from twagents.writing import write_whole
from twagents.yamlfile import parse_yaml

if TYPE_CHECKING:
    from twagents.report import Results


def bench(
    agents: Sequence[Any] | Any,
    *,
    benchmark: str = "house-1",
    tier: str = "small",
    count: int | None = None,
    seed: int | None = None,
    model: str | Mapping[str, Any] = "none",
    reader: str | None = None,
    dry_run: bool = False,
    budget: float | None = None,
    out: str | Path | None = None,
    fail_under: float | None = None,
    fail_on_crash: bool = False,
    workers: int | None = None,
    quiet: bool = False,
) -> dict[str, Any] | None:
    """Does what `twagents bench` does, and returns what it writes to `scores.json`.

    Bad input raises InputError, and so does an expected cost above $5 without a `budget`.
    Episodes that did not finish give a warning.

    Args:
        agents: One agent or a list, named as in an experiment. A class will do too.
        benchmark: `house-1`, `house-2` or `errands-1`.
        tier: `small`, `medium` or `large`.
        count: Plays only the first histories. The scores are then marked as a `part`.
        seed: Draws fresh histories, in place of the frozen ones.
        model: A name or a section, as in an experiment. It also answers, and does errands.
        reader: `exact` leaves the model to the memories, and asks it no question.
        dry_run: Prints the episodes, their cost and their time, plays nothing, and returns None.
        budget: The dollars at which the run stops, with all that its folder has cost so far.
        out: The run's folder, by default `logs/bench-<benchmark>-<tier>`, and for `house-1`
            `logs/bench-<tier>`.
        fail_under: Gives a warning if a named memory scores less, or has no score.
        fail_on_crash: Gives a warning if a named agent crashed in any history.
        workers: How many episodes are played at once.
        quiet: Prints nothing.

    Example:
        twagents.bench(["retrieval", MyMemory])["agents"]["retrieval"]["score"]
    """
    scores, complaint = score(
        list(agents) if isinstance(agents, list | tuple) else [agents],
        benchmark=benchmark,
        tier=tier,
        count=count,
        seed=seed,
        model=model,
        reader=reader,
        dry_run=dry_run,
        budget=budget,
        out=out,
        fail_under=fail_under,
        fail_on_crash=fail_on_crash,
        workers=workers,
        quiet=quiet,
    )
    if complaint:
        warnings.warn(complaint, RuntimeWarning, stacklevel=2)
    return scores


def score(
    agents: list[Any],
    *,
    benchmark: str,
    tier: str,
    count: int | None,
    seed: int | None,
    model: str | Mapping[str, Any],
    reader: str | None,
    dry_run: bool,
    budget: float | None,
    out: str | Path | None,
    fail_under: float | None,
    fail_on_crash: bool,
    workers: int | None,
    quiet: bool = False,
) -> tuple[dict[str, Any] | None, str]:
    """The scores, and what to tell the user if the command is to fail."""
    from twagents.benchmark.scores import FORMAT
    from twagents.report import print_scores, scores
    from twagents.report.leaderboard import standing

    if not (chosen := BENCHMARKS.get(benchmark.strip().lower())):
        raise InputError(f"--benchmark: {unknown('benchmark', benchmark, BENCHMARKS)}")
    tier = tier.strip().lower()
    with at("--tier"):
        whole = chosen.histories(tier)
    histories = whole if count is None else count
    _check_numbers(histories=histories, whole=whole, budget=budget, fail_under=fail_under)
    part = f"the first {histories} of {whole} histories" if histories < whole else ""
    experiment = {
        "model": _entry(model),
        "agents": list(map(_entry, agents)),
        **chosen.experiment(tier, seed, count=histories),
        **({"budget": {"dollars": budget}} if budget else {}),
    }
    name = f"bench-{tier}" if chosen is HOUSE_1 else f"bench-{chosen.title}-{tier}"
    name += "" if seed is None else f"-seed{seed}"
    default = Path("logs", f"{name}-count{histories}" if part else name)
    request = make_request(experiment, out or default, reader=reader, origin="bench")

    def check(plan: Plan, console: Console) -> None:
        record_of(plan, request.folder)
        _refuse_smaller_parts(plan, request.folder, histories)
        if not dry_run:
            check_cost(plan, request.folder, console)

    def show(results: "Results", console: Console) -> None:
        if part:
            warning = f"A part, and not the score on {chosen.title}: {part}."
            console.print(warning, style="bold yellow", highlight=False, soft_wrap=True)
        print_scores(results, console, standing(results.runs))

    results, complaint = execute(
        request, workers=workers, dry_run=dry_run, quiet=quiet, check=check, show=show
    )
    if results is None:
        return None, ""
    model_name = request.experiment.model.shown_name
    player = "rule" if request.experiment.exact else model_name
    written: dict[str, Any] = {
        "format": FORMAT,
        "benchmark": chosen.title,
        "tier": tier,
        "part": {"histories": histories, "of": whole} if part else None,
        "seed": seed,
        "content_hash": chosen.content_hash(tier, seed, count=histories),
        "reader": "exact" if request.experiment.exact else "model",
        "reader_version": VERSION,
        "model": model_name,
        "player": player if chosen is ERRANDS_1 else None,
        "agents": scores(results),
    }
    path = request.folder.path / "scores.json"
    write_whole(path, json.dumps(written, indent=2, ensure_ascii=False).encode() + b"\n")
    judged = "" if fail_under is None else ", and --fail-under judged only those"
    remark = f" (a part: {part}{judged})" if part else ""
    Console(quiet=quiet).print(f"Scores: {path}{remark}", markup=False, soft_wrap=True)
    named = {label: own for label, own in written["agents"].items() if request.names(label)}
    complaints = [complaint, *_crashed(named, even_once=fail_on_crash)]
    if fail_under is not None:
        complaints += _below(named, fail_under, part)
    return written, "\n".join(filter(None, complaints))


def _check_numbers(
    *, histories: int, whole: int, budget: float | None, fail_under: float | None
) -> None:
    if not 1 <= histories <= whole:
        raise InputError(f"--count: must be from 1 to this tier's {whole}, not {histories}.")
    if budget is not None and not 0 < budget < math.inf:
        raise InputError(f"--budget: give dollars above 0, not {budget:g}.")
    if fail_under is not None and not 0 <= fail_under <= 1:
        raise InputError(f"--fail-under: a score runs from 0 to 1, so {fail_under:g} is none.")


def _refuse_smaller_parts(plan: Plan, folder: RunFolder, histories: int) -> None:
    """Earlier agents stay in a folder's scores, where their part would pass for a larger one."""
    earlier = read_record(folder) if folder.has_traces() else None
    for label, planned in ((earlier and earlier.recorded) or {}).get("planned", {}).items():
        if label not in plan.agents and 0 < planned < histories:
            raise InputError(
                f"{folder.path}: {label} has played only the first {planned} of these {histories} "
                "histories, and its score would stand beside the others. Name it too, or change "
                "--out."
            )


def _entry(given: Any) -> Any:
    """On the command line, options come as in a file: "{name: retrieval, top_k: 10}"."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        with at(given):
            return parse_yaml(given.encode(errors="replace"), keep_spelling=True)
    return given


def _always_crashed(own: dict[str, Any]) -> bool:
    return own["score"] is None and own["crashes"] and not (own["errors"] or own["not_played"])


def _crashed(agents: dict[str, Any], *, even_once: bool) -> list[str]:
    return [
        f"{name} has no score, as it crashed in every history."
        if _always_crashed(own)
        else f"{name} crashed in {own['crashes']} episode(s)."
        for name, own in agents.items()
        if _always_crashed(own) or (even_once and own["crashes"])
    ]


def _below(agents: dict[str, Any], least: float, part: str) -> list[str]:
    """Controls only frame a result, so they count only if no memory was named."""
    judged = {name: own for name, own in agents.items() if own["role"] == "memory"} or agents
    where = f" on {part}" if part else ""
    return [
        f"{name} has no score, as some histories did not finish."
        if own["score"] is None
        else f"{name} scores {own['score']:.3f}{where}, below --fail-under {least:g}."
        for name, own in judged.items()
        if not _always_crashed(own) and (own["score"] is None or own["score"] < least)
    ]
