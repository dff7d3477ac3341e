"""Warns of memories that pay for text of their own, which no rule of ours can read."""

from collections import defaultdict

from twagents.agents.registry import BUILT_IN
from twagents.agents.spec import AgentSpec
from twagents.runner.planning.plan import Plan


def rewriting_notices(plan: Plan) -> list[str]:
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
