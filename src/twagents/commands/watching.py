"""`twagents.watch`: one agent on one world, in this process, shown step by step."""

from contextlib import nullcontext
from functools import cache
from typing import Any

from rich.console import Console

from twagents.commands.display import SideBySide, plain
from twagents.game import Game
from twagents.models.catalogue import with_known_facts
from twagents.models.connect import Connection, check_model, connect
from twagents.models.meter import Unsaved
from twagents.runner.driver import setup_of
from twagents.runner.overrides import Chosen, Given, choose
from twagents.runner.planning import preflight
from twagents.runner.planning.plan import Plan, make_plan
from twagents.runner.playing.job import Ended, Job, Task
from twagents.runner.playing.series import SeriesPlayer
from twagents.suites import BuiltGame, built_game


def watch(experiment: Given = None, *, agent: Any = None, model: str | None = None) -> str:
    """Plays an experiment's first world with `agent`, or with its first agent, and saves nothing.

    Shows each step beside what memory stored and returned. Returns the last episode's status.
    """
    plan, games = first_world(choose(experiment, None, model, None if agent is None else [agent]))
    series = next(plan.series())
    contestant, settings = plan.contestants[series.label], plan.experiment.model
    tasks = tuple(Task(stage, games[stage.spec.name], {}, False) for stage in series.stages)
    console, statuses = Console(), []
    display = SideBySide(console)

    def ended(episode: Ended) -> None:
        display.flush()
        statuses.append(episode.status)
        verdict = f"{series.label} on {episode.stage.spec.name}: {episode.status}"
        console.print(plain(f"{verdict}\n{episode.reason}".strip(), "bold"))

    def replies(task: Task) -> Unsaved:
        console.print(plain(f"Goal: {goal_of(task.game)}", "bold"))
        return Unsaved()

    preflight.load_shared_models(plan.experiment.embedder, [contestant], embedder=True)
    needs = contestant.needs
    with connect(settings) if needs.model else nullcontext(Connection(settings)) as connection:
        if needs.model:
            check_model(connection, tools=needs.tools)
        setup = setup_of(plan, connection)
        player = SeriesPlayer(setup, Job(0, series, tasks), cache(connection.open))
        player.recorder.onlooker = display
        player.play(replies, ended)
    return statuses[-1]


def first_world(chosen: Chosen) -> tuple[Plan, dict[str, BuiltGame]]:
    """A plan of the first games that share a memory, and those games, built."""
    experiment = chosen.experiment
    experiment = experiment.model_copy(update={"model": with_known_facts(experiment.model)})
    plan = make_plan(experiment, chosen.resting)
    preflight.check_settings(plan)
    plan.courses = [course for course in plan.courses if course.labels][:1]
    games = {stage.spec.name: built_game(stage.spec) for stage in plan.stages()}
    preflight.skip_unplayable(plan, games)
    return plan, games


def goal_of(game: BuiltGame) -> str:
    with Game(game.path) as opened:
        return opened.goal
