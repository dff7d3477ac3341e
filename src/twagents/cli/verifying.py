"""`twagents verify`: the checks of each entry of an experiment's games."""

from pathlib import Path

import typer

from twagents.errors import at
from twagents.models.tokens import count_tokens
from twagents.runner.planning.plan import check_size, sweep
from twagents.runner.request import make_request
from twagents.suites.verify import verify_worlds


def verify_games(file: Path) -> bool:
    """Prints what the checks find in each entry of games. False if any check failed."""
    request, passed = make_request(file), True
    experiment, planned = request.experiment, []
    with at(request.origin):
        check_size(experiment)
        for number, entry in enumerate(experiment.games):
            with at(f"games[{number}]"):
                planned.append(
                    [world for worlds in sweep(entry, experiment.seed) for world in worlds]
                )
    for number, (entry, worlds) in enumerate(zip(experiment.games, planned, strict=True)):
        findings = verify_worlds(
            worlds,
            window=max(experiment.windows),
            memory_tokens=min(experiment.budgets),
            count_tokens=count_tokens,
            control=entry.control,
        )
        for finding in findings:
            typer.echo(f"{finding.level}: {finding.game}: {finding.message}")
        failures = sum(finding.level == "failure" for finding in findings)
        outcome = f"{failures} failure(s)" if failures else "ok"
        typer.echo(f"games[{number}] ({entry.suite}): {len(worlds)} world(s), {outcome}")
        passed = passed and not failures
    return passed
