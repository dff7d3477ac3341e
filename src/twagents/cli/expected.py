"""What an episode is likely to cost."""

import math
from statistics import fmean

from twagents.agents.spec import AgentSpec
from twagents.cli.shapes import Shape, usual_tokens
from twagents.runner.planning.experiment import Experiment

TURNS, THINKING_TOKENS = 3, 500
_HEADINGS, _TOOLS, _EVIDENCE, _SAVING_PROMPT = 35, 180, 50, 200
_COMMAND, _TOOL_CALL, _NOTE = 5, 25, 40


def expected_usage(
    agent: AgentSpec, shape: Shape, earlier: float, experiment: Experiment
) -> tuple[float, float, float]:
    """Calls, input tokens and output tokens. `earlier` is the tokens of the series so far."""
    needs, model = agent.needs, experiment.model
    seen = earlier + shape.before * shape.step
    fixed = usual_tokens(experiment.instructions) + needs.context
    prompt = fixed + _HEADINGS + shape.goal + shape.commands + _TOOLS * needs.tools
    window = min(agent.window, max(1, shape.before)) * shape.step
    recalled = _recalled(agent, max(0, seen - window))
    turns = min(TURNS, needs.decision_calls or 0)
    reply = _TOOL_CALL if turns > 1 else _COMMAND
    # In a loop the first call asks for the memories, and each later one reads the turns before it.
    reads = (
        prompt + window + (recalled if at or turns == 1 else 0) + 2 * at * reply
        for at in range(turns)
    )
    deciding = sum(min(it, model.context or math.inf) for it in reads)
    # An agent that saves with a tool does so within its turns, once it plays.
    in_turns = needs.tools and needs.step_calls == 1
    saves = (shape.watched if in_turns else shape.steps) if needs.step_calls else 0
    calls = shape.decisions * turns + saves
    read = shape.decisions * deciding + saves * (fixed + _SAVING_PROMPT + shape.step)
    written = shape.decisions * turns * reply + saves * _NOTE
    written += calls * THINKING_TOKENS * model.thinks
    return calls, read, min(written, calls * model.reply_limit)


def _recalled(agent: AgentSpec, seen: float) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        return min(seen, agent.options.get("history_tokens") or math.inf)
    if agent.built_in.secret == "evidence":
        seen = min(seen, _EVIDENCE)
    return fmean(min(seen, budget) for budget in agent.budgets)
