"""The `twagents` command. Each subcommand imports what it needs, so that `--help` is quick."""

import io
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NoReturn

import typer

from twagents.errors import InputError, at
from twagents.libraries import collect_garbage_less_often
from twagents.writing import visible

UNFINISHED, BAD_INPUT = 1, 2
_CONTINUE = "Finished episodes and saved replies are kept: run the same command to continue."
_READER = "exact: memories may use the model, and no answer is asked of it."
_DryRun = Annotated[
    bool, typer.Option("--dry-run", help="List the episodes, and estimate their cost and time.")
]
_FailOnCrash = Annotated[
    bool, typer.Option("--fail-on-crash", help="Exit with 1 if an agent crashed.")
]

app = typer.Typer(
    help="Which memory should your agent have? A benchmark played in TextWorld.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.command()
def run(
    experiment: Annotated[
        Path | None, typer.Argument(help="An experiment file. Without one: the quickstart.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder.", show_default="logs/<file name>")
    ] = None,
    model: Annotated[str | None, typer.Option(help="Such as openai:gpt-6-luna, or none.")] = None,
    agents: Annotated[str | None, typer.Option(help="Only these, with commas between.")] = None,
    workers: Annotated[int | None, typer.Option(help="Processes that play episodes.")] = None,
    dry_run: _DryRun = False,
    replay: Annotated[
        bool, typer.Option("--replay", help="Play a run again from its saved replies.")
    ] = False,
    ray: Annotated[str | None, typer.Option(help="A Ray cluster's address, or local.")] = None,
    reader: Annotated[str | None, typer.Option(help=_READER)] = None,
    fail_on_crash: _FailOnCrash = False,
) -> None:
    """Play an experiment, or continue it, and write its report."""
    with _resumable():
        from twagents.cli.running import execute
        from twagents.runner.request import make_request

        names = (
            None if agents is None else [name.strip() for name in agents.split(",") if name.strip()]
        )
        request = make_request(
            experiment, out, model=model, agents=names, replay=replay, reader=reader
        )
        results, complaint = execute(
            request, workers=workers, dry_run=dry_run, replay=replay, ray=ray
        )
    if fail_on_crash and results and (crashes := (results.episodes.status == "crashed").sum()):
        complaint = f"{crashes} episode(s) crashed. {complaint}".strip()
    if complaint:
        _fail(complaint)


@app.command()
def bench(
    agents: Annotated[list[str], typer.Argument(help="Named as in an experiment.")],
    benchmark: Annotated[str, typer.Option(help="house-1, house-2 or errands-1.")] = "house-1",
    tier: Annotated[str, typer.Option(help="small, medium or large.")] = "small",
    count: Annotated[
        int | None, typer.Option(help="Play only the first histories. The score is then a part.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Draw fresh histories in place of the frozen ones.")
    ] = None,
    model: Annotated[str, typer.Option(help="Such as openai:gpt-6-luna.")] = "none",
    reader: Annotated[str | None, typer.Option(help=_READER)] = None,
    dry_run: _DryRun = False,
    budget: Annotated[
        float | None,
        typer.Option(metavar="DOLLARS", help="Stop at this cost. Needed above an expected $5."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder.", show_default="logs/bench-...")
    ] = None,
    fail_under: Annotated[
        float | None, typer.Option(help="Exit with 1 if a memory scores less, from 0 to 1.")
    ] = None,
    fail_on_crash: _FailOnCrash = False,
    workers: Annotated[int | None, typer.Option(help="Processes that play episodes.")] = None,
) -> None:
    """Score memories on a benchmark, by default with no language model."""
    with _resumable():
        from twagents.cli.benchmarking import score

        _, complaint = score(
            agents,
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
        )
    if complaint:
        _fail(complaint)


@app.command()
def leaderboard(
    entries: Annotated[
        list[Path] | None, typer.Argument(help="Entries to show beside the published ones.")
    ] = None,
    benchmark: Annotated[
        str | None, typer.Option(help="Only this one, in detail, such as errands-1 or locomo.")
    ] = None,
    check: Annotated[
        Path | None,
        typer.Option(
            metavar="ENTRY.json",
            help="Run this entry's code, and exit with 1 unless it gives the same verdicts. "
            "A published entry's name will do.",
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="For --check: your copy of LoCoMo or BEAM.")
    ] = None,
    python: Annotated[
        Path | None, typer.Option(help="For --check: the interpreter of a plug-in's environment.")
    ] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="For --check: as for run.")] = None,
) -> None:
    """Show the published scores, or check an entry."""
    benchmark = benchmark and benchmark.strip().lower()
    if check and entries:
        raise InputError("--check takes one entry. Check each in a command of its own.")
    if check:
        from twagents.cli.checking import check as check_entry

        if not check_entry(check, benchmark, data=data, python=python, workers=workers):
            raise typer.Exit(UNFINISHED)
        return
    from rich.console import Console

    from twagents.benchmark.entry import read_entry
    from twagents.benchmark.leaderboard import published
    from twagents.report.terminal import print_leaderboard

    # Named by their files, so that none passes for a published one.
    given = [read_entry(file).model_copy(update={"name": str(file)}) for file in entries or ()]
    print_leaderboard([*published(), *given], benchmark, Console())


@app.command()
def submit(
    run: Annotated[Path, typer.Argument(help="The folder of a finished run.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="ENTRY.json",
            help="An entry that exists gains this score.",
            show_default="<agent>.json",
        ),
    ] = None,
    agent: Annotated[str | None, typer.Option(help="Which, if the run has several.")] = None,
    tuned_on: Annotated[
        str | None, typer.Option(help='The data that it was tuned on, or "nothing".')
    ] = None,
    code: Annotated[str | None, typer.Option(help="Where to get a plug-in's code.")] = None,
    note: Annotated[
        str | None, typer.Option(help='Stands beside its name, such as "no extraction".')
    ] = None,
    control: Annotated[
        bool | None, typer.Option(help="It only frames the results, and gets no rank.")
    ] = None,
) -> None:
    """Write a run's score as an entry of the leaderboard, with a badge. Nothing is sent."""
    from twagents.cli.submitting import submit as write

    write(run, out, agent, tuned_on=tuned_on, code=code, note=note, control=control)


@app.command()
def report(
    runs: Annotated[list[Path], typer.Argument(help="Folders of runs.")],
    game: Annotated[
        list[str] | None, typer.Option(help="Put games that match this pattern in the viewer.")
    ] = None,
    between: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="BEFORE AFTER", help="List what changed between these two agents."),
    ] = None,
) -> None:
    """Write report.html, plots and tables into the first folder."""
    from rich.console import Console

    from twagents.report import print_summary, write_episodes, write_report

    results = write_episodes(*runs)
    with at("--between"):
        results = results.between(*between) if between else results
    print_summary(results, Console())
    typer.echo(f"Report: {write_report(results, games=game or (), export=True)}")


@app.command()
def verify(experiment: Annotated[Path, typer.Argument(help="An experiment file.")]) -> None:
    """Check, with no model, that each game can be won and each probe needs memory."""
    from twagents.cli.verifying import verify_games

    if not verify_games(experiment):
        raise typer.Exit(UNFINISHED)


@app.command()
def play(
    game: Annotated[
        str, typer.Argument(help="A suite, or a game's .z8, .json or .ulx file.")
    ] = "recall",
    options: Annotated[
        list[str] | None, typer.Argument(help="The suite's options, such as distance=8.")
    ] = None,
    agent: Annotated[
        str | None, typer.Option(help="Watch this agent play.", show_default="you play")
    ] = None,
    model: Annotated[str | None, typer.Option(help="The agent's model.")] = None,
    base_url: Annotated[str | None, typer.Option(help="The model's server.")] = None,
    seed: Annotated[int, typer.Option(help="Another seed gives another game.")] = 0,
) -> None:
    """Play a game yourself, or watch an agent play it with its memory beside it."""
    from twagents.cli.playing import play_game

    if not play_game(game, options or [], agent=agent, model=model, base_url=base_url, seed=seed):
        raise typer.Exit(UNFINISHED)


@app.command("list")
def list_() -> None:
    """Show the agents and suites, and their options."""
    from rich.console import Console

    from twagents.cli.listing import print_catalogue

    print_catalogue(Console())


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        _fail(f"Interrupted. {_CONTINUE}")
    except OSError as error:
        _fail(f"Stopped: {_cause(error)}. {_CONTINUE}")


def _fail(complaint: str) -> NoReturn:
    typer.echo(visible(complaint), err=True)
    raise typer.Exit(UNFINISHED)


def _cause(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)


def main() -> None:
    collect_garbage_less_often()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, a pipe or a file gets an encoding that lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except InputError as error:
        typer.echo(visible(f"twagents: {error}"), err=True)
        sys.exit(BAD_INPUT)
    except OSError as error:
        typer.echo(visible(f"twagents: {_cause(error)}."), err=True)
        sys.exit(UNFINISHED)
