"""Which agent to take. Only established differences decide, and cost where they don't."""

from collections.abc import Iterator, Sequence

from twagents.analysis.outcomes import Figure
from twagents.analysis.recorded import RecordedAgent
from twagents.report.ranking import Ranking
from twagents.report.wording import MEASURES, amount, counted, listed

_NO_CHOICE = "These results don't show which memory to take."
_DEARER = 1.5
"""A smaller ratio of costs is no reason to choose."""


def advice(rankings: Sequence[Ranking]) -> list[str]:
    """Up to two sentences, from one ranking for each suite. None if there is nothing to compare."""
    first, *others = rankings
    if all(ranking.is_too_few for ranking in rankings):
        games = counted(sum(len(ranking.standing.games) for ranking in rankings), "game")
        tasks = first.figures[first.offered[0]].tasks
        if first.standing.history and not others:
            games = f"{counted(tasks, MEASURES[first.measure].task)} in {games}"
        why = f"The figures stand on {games}, so a lead may be luck, and equal figures are no tie."
        return ["Too few games to say which memory to take.", why]
    choices = {ranking: own for ranking in rankings if (own := _choice(ranking))}
    unranked = [
        agent in own.standing.apart
        for own in choices
        for agent in own.standing.ranked
        if agent not in own.order and agent.role != "baseline"
    ]
    which = "played the same games" if all(unranked) else "can be ranked"
    take = f"Of the memories that {which}, take" if unranked else "Take"
    if not choices:
        if not others and (first.limit or len(first.offered) < 2):
            return []
        if not others and (better := _better_than(first, first.offered[0], "control")):
            return [f"Take none of these: the control {better[0].name} does better."]
        return [_NO_CHOICE]
    if not others:
        taken, reason = _with_reason(first, choices[first])
        by_recall = ", going by recall alone" if first.measure == "recalled" else ""
        return [f"{take} {_names(taken, 'or')}{by_recall}{reason}."]
    places: dict[str, list[str]] = {}
    for ranking, own in choices.items():
        place = f"{MEASURES[ranking.measure].noun} on {ranking.standing.title}"
        places.setdefault(_names(own, "or"), []).append(place.removesuffix(" on errands"))
    said = [f"{take} {'; '.join(f'{who} for {listed(own)}' for who, own in places.items())}."]
    rest = [ranking.standing.title for ranking in rankings if ranking not in choices]
    return [*said, f"No choice is clear on {listed(rest)}."] if rest else said


def _choice(ranking: Ranking) -> list[RecordedAgent]:
    """Best first: only a ceiling beats them, and they beat `baseline`, or without it someone."""
    offered = ranking.offered
    unbeaten = [own for own in offered if not _better_than(ranking, own, "", "control", "rival")]
    baselines = [own for own in ranking.figures if own.role == "baseline" and [own] != unbeaten]
    floor = baselines or offered
    return [own for own in unbeaten if any(ranking.beats(own, other) for other in floor)]


def _better_than(ranking: Ranking, agent: RecordedAgent, *kinds: str) -> list[RecordedAgent]:
    return [
        other for other in ranking.figures if other.kind in kinds and ranking.beats(other, agent)
    ]


def _with_reason(ranking: Ranking, choice: list[RecordedAgent]) -> tuple[list[RecordedAgent], str]:
    """The choice, narrowed by cost, and the end of the sentence that names it."""
    first, *others = choice
    if others:
        if not (spent := _times_the_cost(ranking, others, first)):
            return choice, ": no difference between them is established"
        verb = "are" if others[1:] else "is"
        return [first], f": {_names(others)} {verb} not clearly worse, but took {spent}"
    return choice, next((f", though {doubt}" for doubt in _doubts(ranking, first)), "")


def _doubts(ranking: Ranking, agent: RecordedAgent) -> Iterator[str]:
    """What speaks against taking it, the gravest first."""
    for name, tokens in ranking.wins_at_budgets(agent):
        yield f"{name} beats it at {tokens} tokens"
    tested = [own for own in ranking.figures if ranking.test(agent, own) and own.role != "ceiling"]
    if close := [own for own in tested if not ranking.beats(agent, own)]:
        yield f"it does not clearly beat {_names(close, 'or')}"
    for budget in ranking.standing.budgets:
        means = {
            own: ranking.standing.by_budget[ranking.measure, own.name].get(budget, Figure()).mean
            for own in ranking.offered
        }
        if ahead := [own for own in means if means[own] > means[agent]]:
            yield f"at {budget:,} tokens it is not ahead of {_names(ahead, 'or')}"
    if (
        agent.rival
        and ranking.order
        and (spent := _times_the_cost(ranking, [agent], ranking.order[0]))
    ):
        yield f"it took {spent} as {ranking.order[0].name}"


def _times_the_cost(ranking: Ranking, dearer: list[RecordedAgent], cheap: RecordedAgent) -> str:
    """At the largest budget. Empty unless each of them costs much more."""
    costs = [own[max(own)] for own in (ranking.standing.costs[agent] for agent in (cheap, *dearer))]
    in_tokens = any(cost.tokens for cost in costs)
    least, *theirs = (cost.tokens if in_tokens else cost.seconds for cost in costs)
    if not all(cost >= _DEARER * least > 0 for cost in theirs):
        return ""
    times = ("at least " if dearer[1:] else "") + amount(min(theirs) / least)
    return f"{times} times {'as many tokens' if in_tokens else 'as long'}"


def _names(agents: Sequence[RecordedAgent], last: str = "and") -> str:
    return listed([own.name + (" (ours)" if own.is_ours else "") for own in agents], last)
