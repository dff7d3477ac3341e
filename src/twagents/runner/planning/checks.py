"""Checks the settings, the games and the model before a run starts."""

from collections import Counter
from collections.abc import Mapping, Sequence

from twagents.agents.spec import AgentSpec
from twagents.errors import InputError, at
from twagents.models.connect import Connection
from twagents.models.provider import ProviderError
from twagents.models.settings import EmbedderSettings
from twagents.models.tokens import count_tokens
from twagents.runner.planning.plan import Plan
from twagents.suites import SUITES, BuiltGame
from twagents.trace.text import without_keys


def check_settings(plan: Plan) -> None:
    experiment, model = plan.experiment, plan.experiment.model
    playing = [it for it in plan.agents.values() if it.needs.model]
    if playing and experiment.budget and experiment.budget.dollars and not model.prices:
        raise InputError(
            f"budget: the prices of {model.name} are unknown. Give them as model.prices, "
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


def check_key(plan: Plan) -> None:
    """Finds a missing key before the games are built, which takes minutes. It makes no call."""
    model = plan.experiment.model
    playing = [plan.agents[label] for label, n in plan.episodes_by_label().items() if n]
    if model.provider != "local" and any(it.needs.model for it in playing):
        Connection(model).open()


def skip_unplayable(plan: Plan, games: Mapping[str, BuiltGame]) -> list[str]:
    """Takes each control off the games that lack what it needs, and says so."""
    skipped: Counter[tuple[str, str]] = Counter()
    examples = {}
    for series in plan.series:
        for label in list(series.labels):
            secret = plan.agents[label].built_in.secret
            for spec in (episode.spec for episode in series.episodes):
                if (secret == "evidence" and not SUITES[spec.suite].is_probe) or (
                    secret == "walkthrough" and not games[spec.name].secrets.walkthrough
                ):
                    series.labels = [other for other in series.labels if other != label]
                    skipped[label, str(secret)] += len(series.episodes)
                    examples[label] = spec.name
                    break
    notices = [
        f"{label} skips {count} game(s), such as {examples[label]}, which has no {secret}."
        for (label, secret), count in skipped.items()
    ]
    if not any(series.labels for series in plan.series):
        raise InputError(f"nothing can be played: {' '.join(notices)}")
    return notices


def load_shared_models(
    settings: EmbedderSettings, agents: Sequence[AgentSpec], *, embedder: bool
) -> None:
    """Loads the tokenizer and, if asked, the embedder, where these agents will use them."""
    if any(it.needs.model and it.name != "baseline" for it in agents):
        count_tokens("")
    if embedder and any("embedder" in it.wants or it.needs.embedding_size for it in agents):
        from twagents.models.embedder import Embedder

        with at("embedder"):
            try:
                size = len(Embedder(settings).embed_query("ready"))
            except ProviderError as error:
                raise InputError(without_keys(str(error))) from error
        for it in agents:
            if it.needs.embedding_size not in (None, size):
                raise InputError(
                    f"{it.label} stores vectors of size {it.needs.embedding_size:,}, and "
                    f"{settings.name} makes them of size {size:,}. Change one of the two."
                )
