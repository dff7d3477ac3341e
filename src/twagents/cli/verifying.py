"""`twagents verify`: the checks of each entry of an experiment's games."""

from collections.abc import Iterator

from twagents.errors import at
from twagents.models.tokens import count_tokens
from twagents.runner.planning.plan import check_size, sweep
from twagents.runner.request import RunRequest
from twagents.suites.verify import Finding, verify_worlds


def verify_games(request: RunRequest) -> Iterator[tuple[str, int, list[Finding]]]:
    """For each entry: its name, how many worlds it has, and what was found."""
    experiment, planned = request.experiment, []
    with at(request.origin):
        check_size(experiment)
        for number, entry in enumerate(experiment.games):
            with at(f"games[{number}]"):
                planned.append([world for it in sweep(entry, experiment.seed) for world in it])
    for number, (entry, worlds) in enumerate(zip(experiment.games, planned, strict=True)):
        findings = verify_worlds(
            worlds,
            window=max(experiment.windows),
            memory_tokens=min(experiment.budgets),
            count_tokens=count_tokens,
            control=entry.control,
        )
        yield f"games[{number}] ({entry.suite})", len(worlds), findings
