"""The episodes that are left to play, each with its estimate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from twagents.runner.estimate.shapes import Shape, shapes
from twagents.runner.estimate.usage import Usage, expected_usage, most_usage
from twagents.runner.planning.plan import Episode, Job, Plan, Series
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.suite import HasHistories


@dataclass(frozen=True)
class Pending:
    """The unfinished repeats of one agent on one game. The amounts are for all of them."""

    label: str
    episode: Episode
    series: str
    """The name of the first game that the memory lives through."""
    repeats: list[int]
    least_calls: int
    most: Usage
    expected: Usage
    open_replies: int
    """The replies that a judge may have to grade."""
    judge_prompt: float
    """The tokens that it reads for one, without the reply."""
    steps: int
    reads: int
    """How often the memory is asked."""


def pending(plan: Plan, folder: RunFolder) -> Iterator[Pending]:
    """Calls no model, and holds one history at a time.

    It builds no game, but for the fresh histories of `house` that a model will read.
    """
    every, begun = list(range(plan.experiment.repeats)), folder.has_traces()
    for series in plan.series:
        episodes = tuple(series.episodes)
        left = {
            (label, episode.spec.name): [
                repeat
                for repeat in every
                if not folder.is_finished(Job(label, repeat, episodes), episode)
            ]
            if begun
            else every
            for label in series.labels
            for episode in episodes
            if _can_play(plan, label, series)
        }
        if any(left.values()):
            yield from _of_series(plan, series, left)


def _can_play(plan: Plan, label: str, series: Series) -> bool:
    """As far as can be told without the games, a control has what it needs."""
    secret = plan.agents[label].built_in.secret
    if secret == "evidence":
        return all(isinstance(SUITES[each.spec.suite], HasHistories) for each in series.episodes)
    return not secret or all(plan.in_engine(label, each) for each in series.episodes)


def _of_series(
    plan: Plan, series: Series, left: dict[tuple[str, str], list[int]]
) -> Iterator[Pending]:
    experiment, history, earlier = plan.experiment, 0.0, 0.0
    for_model = any(plan.agents[label].needs.model for label in series.labels)
    for episode in series.episodes:
        largest, usual = shapes(episode, experiment, for_model=for_model)
        history += largest.steps * largest.step
        for label in series.labels:
            if not (repeats := left.get((label, episode.spec.name))):
                continue
            agent, count = plan.agents[label], len(repeats)
            in_engine = plan.in_engine(label, episode)
            times_asked = 1 if agent.built_in.budget == "ignored" else len(agent.budgets)
            most, own = (
                shape if in_engine else _asked(shape, times_asked) for shape in (largest, usual)
            )
            answers = not agent.is_read_in_histories
            expected = expected_usage(agent, own, earlier, experiment, free=episode.mode == "free")
            yield Pending(
                label,
                episode,
                series=series.episodes[0].spec.name,
                repeats=repeats,
                least_calls=count * min(1, most.decisions * (agent.needs.decision_calls or 0)),
                most=most_usage(agent, most, history, experiment).times(count),
                expected=expected.times(count),
                open_replies=count * answers * own.open_questions * times_asked,
                judge_prompt=own.judge_prompt,
                steps=count * own.steps,
                reads=count * (own.decisions + own.unasked * times_asked),
            )
        earlier += usual.steps * usual.step


def _asked(shape: Shape, times: int) -> Shape:
    return replace(shape, decisions=shape.questions * times)
