"""Checks the settings, the games and the model before a run starts."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from urllib.parse import urlsplit

from twagents import keys
from twagents.agents.labels import as_item, cost
from twagents.agents.registry import BUILT_IN
from twagents.agents.spec import AgentSpec
from twagents.errors import InputError, at, unknown
from twagents.keys import known_keys, without_keys
from twagents.models.connect import Connection, check_model
from twagents.models.provider import ProviderError
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings
from twagents.models.tokens import count_tokens
from twagents.primary import Primary
from twagents.protocols import Step, items_that_fit
from twagents.runner.planning.games import Games
from twagents.runner.planning.plan import Episode, Plan, Series
from twagents.suites import SUITES
from twagents.suites.life.suite import Errands
from twagents.suites.registry import suite_of
from twagents.suites.suite import HasHistories, History
from twagents.trace.evidence import Question

_TOO_FEW_FIT, _ENOUGH_FIT = 0.8, 0.95
"""Shares of the questions whose evidence fits: a budget that we warn of, and one that we advise."""


def check_settings(plan: Plan) -> None:
    experiment, model = plan.experiment, plan.experiment.model
    sections = {"model": model, "judge": experiment.judge, "embedder": experiment.embedder}
    for name, section in sections.items():
        if section and any(key in urlsplit(section.base_url or "").path for key in known_keys()):
            raise InputError(
                f"{name}.base_url: holds a key, and is written to the run's folder. "
                "Give the address as OPENAI_BASE_URL, or its like, in the environment or in .env."
            )
    playing = [agent for agent in plan.agents.values() if agent.needs.model]
    for name, paid in (("model", model if playing else None), ("judge", experiment.judge)):
        if paid and experiment.budget and experiment.budget.dollars and not paid.prices:
            raise InputError(
                f"budget: the prices of {paid.name} are unknown. Give them as {name}.prices, "
                "{input: ..., output: ...} in dollars per million tokens, or budget in tokens."
            )
    for agent in playing:
        needed = agent.needs.smallest_context
        if agent.needs.context and model.context and needed > model.context:
            raise InputError(
                f"{agent.label} needs a context of {needed:,} tokens, of which its fixed "
                f"prompt takes {agent.needs.context:,}, and {model.name} has "
                f"{model.context:,}. Use another model, or raise model.context if it allows that."
            )


def check_primary(plan: Plan, left_out: Collection[str]) -> None:
    """A comparison that can't be made would otherwise show only after all was paid for."""
    for number, named in enumerate(plan.experiment.primary):
        with at(f"primary[{number}]"):
            if named in plan.experiment.primary[:number]:
                raise InputError("is named twice.")
            entries = {name.casefold() for name, _ in named.sides}
            if not any(
                f"{name} ".startswith(f"{omitted} ") for name in entries for omitted in left_out
            ):
                _check_comparison(plan, named)


def _check_comparison(plan: Plan, named: Primary) -> None:
    sides = []
    for name, budget in named.sides:
        names = {label: (label, agent.family or label) for label, agent in plan.agents.items()}
        labels = {
            label for label, own in names.items() if name.casefold() in map(str.casefold, own)
        }
        if not labels:
            raise InputError(unknown("agent", name, {family for _, family in names.values()}))
        if budget is not None and budget not in plan.experiment.budgets:
            raise InputError(f"{budget} is not among the experiment's memory_tokens.")
        sides.append(labels)
    shared = [series for series in plan.series if all(side & set(series.labels) for side in sides)]
    if not any(
        named.covers(episode.spec.suite, episode.spec.options)
        for series in shared
        for episode in series.episodes
    ):
        which = f" that fits {named.games}" if named.games else ""
        raise InputError(f"{named.agent} and {named.other} share no game{which}.")
    if named.measure == "correct" and plan.experiment.exact:
        raise InputError("measure: correct needs a model as reader.")


def rewriting_notices(plan: Plan) -> list[str]:
    """Warns of memories that pay for text of their own, which no rule of ours can read."""
    modes: dict[str, set[str]] = defaultdict(set)
    agents: dict[str, AgentSpec] = {}
    for series in plan.series:
        for agent in (plan.agents[label] for label in series.labels):
            if agent.exact and agent.needs.step_calls != 0:
                agents[agent.entry] = agent
                modes[agent.entry].update(episode.mode for episode in series.episodes)
    return [_rewriting_notice(agent, modes[entry]) for entry, agent in agents.items()]


def _rewriting_notice(agent: AgentSpec, modes: set[str]) -> str:
    # Each built-in memory that calls the model on a step stores what the model wrote.
    if agent.name in BUILT_IN:
        sentences = [f"{agent.entry} pays for model calls to write text of its own."]
    else:
        sentences = [f"{agent.entry} asks for the model, so it may write text of its own."]
    if "guided" in modes:
        sentences.append(
            "The exact reader checks only quotations: where such text takes their place, "
            '"recalled" is unknown, and above 5% unknown a memory has no rank. '
            'To rank it by "correct", start a new run with --reader model.'
        )
    if "free" in modes:
        sentences.append(
            "The rule player reads only the game's own sentences, and cannot use such text. "
            "To let the model play, start a new run with --reader model."
        )
    if options := agent.built_in.without_model:
        sentences.append(f"To store quotations only, use {{name: {agent.name}, {options}}}.")
    return " ".join(sentences)


def check_key(plan: Plan) -> None:
    """Finds a missing key before the games are built, which takes minutes. It makes no call."""
    model = plan.experiment.model
    playing = [plan.agents[label] for label, count in plan.episodes_by_label().items() if count]
    if model.provider != "local" and any(agent.needs.model for agent in playing):
        Connection(model).open()


def check_judge(judge: ModelSettings | None) -> None:
    """Finds a judge's wrong name or key, or its missing server, before the agents are paid for."""
    with at("judge"):
        if judge and judge.provider == "local":
            from twagents.models.embedded.server import check_server

            check_server(judge.model)
        elif judge:
            check_model(Connection(judge), tools=False)


def check_keys_of(agents: Sequence[AgentSpec]) -> None:
    """A run's own `experiment.yaml` names a variable in the place of each key of a plug-in."""
    for agent in agents:
        if names := keys.missing(agent.options):
            raise InputError(
                f"{agent.entry} was given a key, which the run's folder does not hold. Set "
                f"{', '.join(names)} in the environment or in .env, or run your own experiment."
            )


def skip_unplayable(plan: Plan, games: Games) -> list[str]:
    """Takes each control off the games that lack what it needs, and says so."""

    def lacks(label: str, episode: Episode) -> bool:
        secret, suite = plan.agents[label].built_in.secret, SUITES[episode.spec.suite]
        if secret == "evidence":
            return not isinstance(suite, HasHistories)
        if secret and not plan.in_engine(label, episode):
            return True
        return secret == "walkthrough" and not games.built(episode).secrets.walkthrough

    skipped: Counter[str] = Counter()
    examples = {}
    for series in plan.series:
        for label in list(series.labels):
            if episode := next(
                (episode for episode in series.episodes if lacks(label, episode)), None
            ):
                series.labels = [other for other in series.labels if other != label]
                skipped[label] += len(series.episodes)
                examples[label] = episode.spec.name
    notices = [
        f"{label} skips {count} game(s), such as {examples[label]}, "
        f"which has no {plan.agents[label].built_in.secret}."
        for label, count in skipped.items()
    ]
    if not any(series.labels for series in plan.series):
        raise InputError(f"nothing can be played: {' '.join(notices)}")
    return notices


def fitting_notices(plan: Plan, games: Games) -> list[str]:
    """Names the budgets that hold whole histories, and those too small for the evidence."""
    budgets = sorted(plan.experiment.budgets)
    sizes: dict[str, list[float]] = defaultdict(list)
    evidence: dict[str, list[int]] = defaultdict(list)
    for series in plan.series:
        steps: list[Step] = []
        for suite, history, window in _histories(plan, games, series):
            steps += history.steps
            if history.questions:
                last = max(question.after for question in history.questions)
                sizes[suite].append(_size(steps[: max(0, last - window + 1)], budgets[-1]))
            if history.is_chat:  # Our own suites keep their evidence short.
                asked = (question for question in history.questions if question.evidence)
                evidence[suite] += [_evidence_size(each, steps, window) for each in asked]
    return [
        *(text for suite, own in sizes.items() for text in _fit_whole(suite, own, budgets)),
        *(text for suite, own in evidence.items() for text in _too_small(suite, own, budgets)),
    ]


def _histories(plan: Plan, games: Games, series: Series) -> Iterator[tuple[str, History, int]]:
    """Each history's suite, the history as its series numbers it, and a memory's window."""
    labels = (label for label in series.labels if plan.agents[label].built_in.budget != "ignored")
    if not (label := next(labels, None)):
        return
    first = 0
    for episode in series.episodes:
        history = (
            Errands().history(episode.spec) if episode.has_errands else games.of(label, episode)
        )
        if not isinstance(history, History):
            return
        yield suite_of(episode.spec.suite), history.starting_at(first), plan.agents[label].window
        first += len(history.steps)


def _size(steps: Sequence[Step], most: int) -> float:
    """Their tokens, or infinity where it is plain that they pass `most`. Counting is slow."""
    words = itertools.accumulate(len(step.as_text().split()) for step in steps)
    if len(steps) > items_that_fit(most) or any(total > most for total in words):
        return math.inf
    return sum(map(cost, map(as_item, steps)))


def _evidence_size(question: Question, steps: Sequence[Step], window: int) -> int:
    """The tokens of its smallest set, with their labels. The window costs nothing."""
    return min(
        sum(
            cost(replace(as_item(steps[passage.step]), text=passage.text))
            for passage in passages
            if passage.step is not None and passage.step <= question.after - window
        )
        for passages in question.evidence
    )


def _fit_whole(suite: str, sizes: Sequence[float], budgets: Sequence[int]) -> Iterator[str]:
    budget = next((budget for budget in budgets if min(sizes) <= budget), None)
    if budget is not None:
        yield (
            f"On {suite}, {sum(size <= budget for size in sizes):,} of {len(sizes):,} histories "
            f"fit whole into {budget:,} tokens. At that budget or more, any memory that returns "
            "all its steps recalls everything there, as `shuffled` does. Lower memory_tokens, or "
            "use longer histories."
        )


def _too_small(suite: str, sizes: Sequence[int], budgets: Sequence[int]) -> Iterator[str]:
    def share(budget: int) -> float:
        return sum(size <= budget for size in sizes) / len(sizes)

    for budget in budgets:
        if sizes and share(budget) < _TOO_FEW_FIT:
            doubled = (2**power for power in itertools.count())
            enough = next(larger for larger in doubled if share(larger) >= _ENOUGH_FIT)
            yield (
                f"On {suite}, the evidence of {sum(size > budget for size in sizes):,} of "
                f"{len(sizes):,} questions can't fit into {budget:,} tokens, so not even "
                f"`oracle_memory` recalls it. With memory_tokens: {enough} it fits for "
                f"{share(enough):.0%}."
            )


def check_shared_models(
    settings: EmbedderSettings, agents: Sequence[AgentSpec], *, embedder: bool
) -> None:
    """Fetches the tokenizer and, if asked, tries the embedder, where these agents will use them."""
    if any(not agent.plays_alone and agent.role != "baseline" for agent in agents):
        count_tokens("")
    sized = [agent for agent in agents if agent.needs.embedding_size]
    if not embedder or not (sized or any("embedder" in agent.wants for agent in agents)):
        return
    from twagents.models.embedder import Embedder, download

    with at("embedder"):
        if settings.name == DEFAULT_EMBEDDER and not sized:  # It is pinned, and known to load.
            download(settings.model)
            return
        try:
            size = len(Embedder(settings).embed_query("ready"))
        except ProviderError as error:
            raise InputError(without_keys(str(error))) from error
    for agent in sized:
        if agent.needs.embedding_size != size:
            raise InputError(
                f"{agent.label} stores vectors of size {agent.needs.embedding_size:,}, and "
                f"{settings.name} makes them of size {size:,}. Change one of the two."
            )
