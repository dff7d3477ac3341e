"""Checks the settings, the games and the model before a run starts."""

from collections import Counter
from collections.abc import Collection, Sequence
from urllib.parse import urlsplit

from twagents import keys
from twagents.agents.spec import AgentSpec
from twagents.errors import InputError, at, unknown
from twagents.keys import known_keys, without_keys
from twagents.models.connect import Connection, check_model
from twagents.models.provider import ProviderError
from twagents.models.settings import DEFAULT_EMBEDDER, EmbedderSettings, ModelSettings
from twagents.models.tokens import count_tokens
from twagents.primary import Primary
from twagents.runner.planning.games import Games
from twagents.runner.planning.plan import Episode, Plan
from twagents.suites import SUITES
from twagents.suites.suite import HasHistories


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
