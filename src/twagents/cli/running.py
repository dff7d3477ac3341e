"""`twagents.run`, and what it shares with the command."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from twagents.errors import InputError
from twagents.runner.driver import Driver, Outcome, plan_of
from twagents.runner.planning.plan import Plan
from twagents.runner.request import ExperimentSource, RunRequest, make_request
from twagents.writing import visible

if TYPE_CHECKING:
    from twagents.report import Results

MOST_WORKERS = 1024


def run(
    experiment: ExperimentSource = None,
    *,
    out: str | Path | None = None,
    model: str | None = None,
    agents: Sequence[Any] | None = None,
    workers: int | None = None,
    dry_run: bool = False,
    replay: bool = False,
    ray: str | None = None,
    reader: str | None = None,
    quiet: bool = False,
) -> "Results | None":
    """Plays an experiment, or continues it, and writes its report, as `twagents run` does.

    Args:
        experiment: A YAML file, a run's folder, or the same settings as a mapping.
            None plays the quickstart.
        out: The run's folder. By default it is `logs/<file name>`.
        model: Replaces the experiment's model, as in "openai:gpt-6-luna" or "none".
        agents: Plays only these. Each is a label of the experiment, an agent's name or entry,
            or a memory's class.
        workers: How many processes play episodes.
        dry_run: Prints the episodes, their cost and their time, and plays nothing.
        replay: Plays the run again from its saved replies, and compares it with its traces.
        ray: A Ray cluster's address, or "local".
        reader: With "exact", memories may use the model, and no answer is asked of it.
        quiet: Prints nothing.

    Returns:
        The results, or None for a dry run. Episodes that did not finish, or that diverged in a
        replay, give a RuntimeWarning. So does a run that scored nothing.

    Raises:
        InputError: The settings are wrong, or do not fit the run that the folder holds.

    Example:
        >>> settings = {"model": "none", "agents": ["recent"], "games": ["recall"]}
        >>> results = twagents.run(settings, out="logs/first")
        >>> print(results.verdict())
    """
    request = make_request(
        experiment, out, model=model, agents=agents, replay=replay, reader=reader
    )
    results, complaint = execute(
        request, workers=workers, dry_run=dry_run, replay=replay, ray=ray, quiet=quiet
    )
    if complaint:
        warnings.warn(complaint, RuntimeWarning, stacklevel=2)
    return results


def execute(
    request: RunRequest,
    *,
    workers: int | None = None,
    dry_run: bool = False,
    replay: bool = False,
    ray: str | None = None,
    quiet: bool = False,
    check: Callable[[Plan, Console], None] | None = None,
    show: "Callable[[Results, Console], None] | None" = None,
) -> "tuple[Results | None, str]":
    """The results, and what to tell the user if episodes did not finish or none was scored.

    `check` may refuse the plan. It comes before anything is printed, written or paid for.
    """
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers: must be from 1 to {MOST_WORKERS}, not {workers}.")
    screen, status = Console(quiet=quiet), Console(stderr=True, quiet=quiet, soft_wrap=True)
    plan, folder = plan_of(request), request.folder
    if check:
        check(plan, screen)
    if dry_run:
        if replay:
            raise InputError("--dry-run does not go with --replay, which makes no model call.")
        from twagents.cli.dry_run import print_dry_run

        print_dry_run(plan, folder, screen, workers=workers)
        return None, ""
    with folder.locked():
        outcome = Driver(request, plan, status, replay=replay).play(workers, ray)

        from twagents.report import print_summary, write_episodes, write_report

        results = write_episodes(folder.path)
        if request.origin == "quickstart":
            from twagents.cli.errands import print_errands

            print_errands(results, screen)
        if not quiet:
            (show or print_summary)(results, screen)
        write_report(results)
    for problem in outcome.problems:
        status.print(visible(problem), markup=False, highlight=False)
    if replay and not outcome.diverged:
        played = " that it played" if outcome.unplayed else ""
        screen.print(f"The replay matches the run in every episode{played}.")
    if outcome.kept:
        screen.print(
            f"Played {outcome.played} episode(s), and kept {outcome.kept} from earlier runs."
        )
    if outcome.unplayed:
        screen.print(f"{outcome.unplayed} episode(s) not played, as the run stopped before them.")
    screen.print(f"Report: {folder.path / 'report.html'}", markup=False, soft_wrap=True)
    return results, visible(_complaint(outcome)) or _nothing_scored(results)


def _nothing_scored(results: "Results") -> str:
    games, asked = (
        rows[rows.status != "crashed"] for rows in (results.runs.games, results.runs.asked)
    )
    if (results.runs.sent.status != "crashed").any():
        return ""
    if games.won.notna().any() or asked.recalled.notna().any() or asked.correct.notna().any():
        return ""
    if (results.runs.played.status == "crashed").any():
        return "Nothing was scored, as the episodes crashed."
    return "Nothing was scored: a question needs evidence, or an answer and a model as reader."


def _complaint(outcome: Outcome) -> str:
    if outcome.diverged:
        return f"{outcome.diverged} episode(s) diverged in the replay."
    stop = f"Stopped: {outcome.stop}\n" if outcome.stop else ""
    again = "Run the same command to continue."
    if outcome.left:
        return f"{stop}{outcome.left} episode(s) did not finish. {again}"
    if outcome.ungraded:
        return f"{stop}The judge has not graded {outcome.ungraded} answer(s). {again}"
    return ""
