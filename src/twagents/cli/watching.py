"""`twagents.watch`: one agent on one world, in this process, shown step by step."""

from contextlib import nullcontext
from functools import cache
from typing import Any

from rich.console import Console

from twagents.cli.display import SideBySide, plain
from twagents.errors import InputError
from twagents.game import Game
from twagents.models.connect import Connection, check_model, connect
from twagents.models.meter import Replies
from twagents.models.settings import with_known_facts
from twagents.runner.planning import checks
from twagents.runner.planning.games import Games
from twagents.runner.planning.plan import Plan, make_plan
from twagents.runner.playing.job import JobPlayer
from twagents.runner.playing.messages import Ended, Play, Setup
from twagents.runner.request import ExperimentSource, RunRequest, make_request
from twagents.suites import BuiltGame
from twagents.suites.suite import History
from twagents.trace.files import Trace


def watch(
    experiment: ExperimentSource | Trace = None, *, agent: Any = None, model: str | None = None
) -> str:
    """Shows one agent on one world, each step beside what its memory stored and returned.

    It plays in this process, and saves nothing.

    Args:
        experiment: As for `twagents.run`; its first world is played. Or an episode's trace,
            which is shown and not played again.
        agent: Who plays, named as in an experiment. By default it is the experiment's first agent.
        model: Replaces the experiment's model, as in "openai:gpt-6-luna" or "none".

    Returns:
        The last episode's status, such as "won" or "finished".

    Raises:
        InputError: The settings are wrong.

    Example:
        >>> twagents.watch({"model": "none", "agents": ["recent"], "games": ["recall"]})
        >>> twagents.watch(results.trace("recent", results.episodes.game[0]))
    """
    if isinstance(experiment, Trace):
        if agent is not None or model is not None:
            raise InputError("A trace was played already. Leave out agent and model.")
        return _show(experiment)
    agents = None if agent is None else [agent]
    plan, games = first_world(make_request(experiment, model=model, agents=agents))
    job = next(plan.jobs())
    spec, settings = plan.agents[job.label], plan.experiment.model
    played = {episode.spec.name: games.of(job.label, episode) for episode in job.episodes}
    console, statuses = Console(), []
    display = SideBySide(console)

    def ended(result: Ended) -> None:
        display.flush()
        statuses.append(result.status)
        verdict = f"{job.label} on {result.episode.spec.name}: {result.status}"
        console.print(plain(f"{verdict}\n{result.reason}".strip(), "bold"))

    def replies(game: str) -> Replies:
        if goal := _goal_of(played[game]):
            console.print(plain(f"Goal: {goal}", "bold"))
        return Replies()

    checks.check_shared_models(plan.experiment.embedder, [spec], embedder=True)
    needs = spec.needs
    with connect(settings) if needs.model else nullcontext(Connection(settings)) as connection:
        if needs.model:
            connection = check_model(connection, tools=needs.tools, json_mode=needs.json_mode)
        setup = Setup.of(plan, connection)
        player = JobPlayer(
            setup, Play(number=0, job=job, games=played, replies={}), cache(connection.open)
        )
        player.recorder.onlooker = display
        player.play(replies, ended)
    return statuses[-1]


def _show(trace: Trace) -> str:
    console, start = Console(), trace.start
    display = SideBySide(console)
    if start.goal:
        console.print(plain(f"Goal: {start.goal}", "bold"))
    for event in trace.events:
        display(event)
    display.flush()
    console.print(plain(f"{start.agent} on {start.game}: {trace.end.status}", "bold"))
    return trace.end.status


def first_world(request: RunRequest) -> tuple[Plan, Games]:
    """A plan of the first games that share a memory, and those games, built."""
    experiment = request.experiment
    experiment = experiment.model_copy(update={"model": with_known_facts(experiment.model)})
    plan = make_plan(experiment, request.left_out)
    checks.check_settings(plan)
    plan.series = [series for series in plan.series if series.labels][:1]
    games = Games(plan, progress=False)
    checks.skip_unplayable(plan, games)
    return plan, games


def _goal_of(game: BuiltGame | History) -> str:
    if isinstance(game, History):
        return game.goal
    with Game(game.path) as opened:
        return opened.goal
