"""The calls and tokens of one agent in one episode: at most, and as expected."""

import math
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from statistics import fmean

from twagents.agents.baseline import history_room
from twagents.agents.spec import AgentSpec
from twagents.models.settings import ModelSettings, Prices
from twagents.runner.estimate.shapes import Batches, Shape, most_tokens, usual_tokens
from twagents.runner.planning.experiment import Experiment

# The bounds. Sizes are in tokens.
_OTHER_TOKENIZER = 1.25
"""`memory_tokens` is counted with our tokenizer, and billed by the model's."""
_MOST_HEADINGS, _MOST_TOOLS, _TOOL_ANSWERS, _MOST_SAVING_PROMPT = 50, 600, 200, 2000

# The expected figures.
QUESTION_TURNS, PLAYING_TURNS = 2, 3
"""The calls of an agent with tools: it searches and then answers. In free play it also saves."""
THINKING_TOKENS = 500
WRITTEN_SHARE = 0.5
"""What a memory writes about a batch, against the batch's own length."""
_USUAL_HEADINGS, _USUAL_TOOLS, _USUAL_SAVING_PROMPT = 35, 180, 200
_KNOWN_FACTS = 400
"""A memory is shown some of what it holds already, beside a batch."""
_TOOL_CALL, _NOTE = 25, 40


@dataclass(frozen=True)
class Usage:
    """An amount is infinite where it has no bound, or can't be estimated."""

    calls: float = 0
    input_tokens: float = 0
    output_tokens: float = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    def times(self, count: float) -> "Usage":
        return Usage(*(amount * count for amount in astuple(self)))

    @property
    def is_known(self) -> bool:
        return math.isfinite(self.calls)

    def dollars(self, prices: Prices) -> float:
        """Rounded up to a cent, with nothing cached. The usage must be known."""
        exact = prices.of(math.ceil(self.input_tokens), math.ceil(self.output_tokens))
        return math.ceil(100 * exact) / 100


UNKNOWN = Usage(math.inf, math.inf, math.inf)
_EMBEDDED_CALL, _EMBEDDED_SHARE = Usage(1, 335, 12), 0.7
"""One of `Needs.embedded_calls`, and the share of them that a session takes, as on SmolLM3."""


def most_usage(agent: AgentSpec, shape: Shape, history: float, experiment: Experiment) -> Usage:
    """`history` is the tokens of the series up to the end of this episode."""
    needs, model = agent.needs, experiment.model
    if not needs.model:
        return Usage()
    if needs.decision_calls is None or needs.step_calls is None:
        return UNKNOWN
    fixed = (
        most_tokens(experiment.instructions)
        + _MOST_HEADINGS
        + _most_recalled(agent, history, model)
    )

    def loop(calls: int, first: float, reply: int = model.reply_limit) -> Usage:
        """Each call of a loop also reads the turns before it."""
        turn = reply + _TOOL_ANSWERS
        read = sum(min(first + index * turn, model.context or math.inf) for index in range(calls))
        return Usage(calls, read, calls * reply)

    # A memory's own prompt is for remembering. The shared agent asks the questions.
    own = _MOST_TOOLS * needs.tools + (0 if agent.is_memory else needs.context)
    window = min(agent.window * shape.step, history)
    deciding = loop(needs.decision_calls, fixed + own + shape.goal + window + shape.commands)
    prompt = fixed + needs.context + _MOST_SAVING_PROMPT
    asking = loop(1, _MOST_TOOLS).times(needs.embedded_calls * (model.provider == "local"))
    if needs.by_session and shape.batches is not None:
        calls, reply = needs.step_calls, model.session_reply_limit
        saving = sum(
            (loop(calls, prompt + size, reply) + asking for _, size in shape.batches), Usage()
        )
    else:
        saving = loop(needs.game_calls or needs.step_calls, prompt + shape.step) + asking
        saving = saving.times(shape.steps)
    return deciding.times(shape.decisions) + saving


def expected_usage(
    agent: AgentSpec, shape: Shape, earlier: float, experiment: Experiment, *, free: bool
) -> Usage:
    """`earlier` is the tokens of the series before this episode. `free` means free play."""
    needs, model = agent.needs, experiment.model
    if not needs.model:
        return Usage()
    if needs.decision_calls is None or needs.step_calls is None:
        return UNKNOWN
    turns = min(needs.decision_calls, PLAYING_TURNS if free else _question_turns(agent))
    deciding = _decision(agent, shape, earlier, experiment, turns).times(shape.decisions)
    return with_thinking(deciding + _remembering(agent, shape, earlier, experiment), model)


def with_thinking(usage: Usage, model: ModelSettings) -> Usage:
    written = usage.output_tokens + usage.calls * THINKING_TOKENS * model.thinks
    return Usage(
        usage.calls, usage.input_tokens, min(written, usage.calls * model.session_reply_limit)
    )


def _question_turns(agent: AgentSpec) -> int:
    """With static control, LangMem and AgentScope search before the call and offer no search."""
    static = (
        agent.options.get("control") == "static" or agent.options.get("mode") == "static_control"
    )
    return 1 if static else QUESTION_TURNS


def _decision(
    agent: AgentSpec, shape: Shape, earlier: float, experiment: Experiment, turns: int
) -> Usage:
    needs, model = agent.needs, experiment.model
    # Where a library extracts as JSON, the fixed prompt is that of the extraction.
    own = _USUAL_TOOLS * needs.tools + (0 if needs.json_mode else needs.context)
    prompt = usual_tokens(experiment.instructions) + own + _USUAL_HEADINGS
    prompt += shape.goal + shape.commands
    reply = _TOOL_CALL if turns > 1 else 0

    def read(before: float) -> float:
        window = min(agent.window, max(1, before)) * shape.step
        seen = max(0, earlier + before * shape.step - window)
        recalled = _usual_recalled(agent, shape, seen, history_room(model) - prompt - window, model)
        # In a loop the first call asks for the memories, and later ones read the turns before.
        calls = (
            prompt + window + (recalled if index or turns == 1 else 0) + 2 * index * reply
            for index in range(turns)
        )
        return sum(min(tokens, model.context or math.inf) for tokens in calls)

    return Usage(turns, fmean(map(read, shape.before)), turns * reply + shape.reply * bool(turns))


def _remembering(agent: AgentSpec, shape: Shape, earlier: float, experiment: Experiment) -> Usage:
    needs, model = agent.needs, experiment.model
    if not needs.step_calls:
        return Usage()
    prompt, short_calls = usual_tokens(experiment.instructions) + _USUAL_SAVING_PROMPT, 0.0
    if needs.by_session and shape.batches is not None:
        batches, calls, known = shape.batches, needs.usual_calls or needs.step_calls, _KNOWN_FACTS
        if model.provider == "local" and not shape.is_chat:
            short_calls = len(batches) * needs.embedded_calls * _EMBEDDED_SHARE
    else:
        # An agent that saves with a tool does so within its turns, once it plays.
        in_turns = needs.tools and (needs.game_calls or needs.step_calls) == 1
        steps = shape.watched if in_turns else shape.steps
        batches, calls, known = ((1, shape.step),) * steps, 1, 0
    sizes = list(_gathered(batches, agent.options.get("every", 1)))
    read = written = 0.0
    held = earlier * WRITTEN_SHARE
    for size in sizes:
        new = max(_NOTE, size * WRITTEN_SHARE)
        shown, reply = min(held, known), new
        if agent.stores_by_budget:  # It reads all that it holds, and writes it again.
            shown, reply = (min(tokens, max(agent.budgets)) for tokens in (held, held + new))
        tokens = calls * (prompt + size) + needs.context + shown
        read += min(tokens, calls * (model.context or math.inf))
        written += min(reply, model.session_reply_limit)
        held += new
    return Usage(len(sizes) * calls, read, written) + _EMBEDDED_CALL.times(short_calls)


def _gathered(batches: Batches, every: int) -> Iterator[float]:
    """The tokens of each call of a memory that waits for `every` steps, as `summary` can."""
    steps, tokens = 0, 0.0
    for count, size in batches:
        steps, tokens = steps + count, tokens + size
        if steps >= every:
            yield tokens
            steps, tokens = 0, 0.0


def _history_limit(agent: AgentSpec, room: float, model: ModelSettings) -> float:
    cap = agent.options.get("history_tokens")
    return cap if cap and not model.context else max(0, min(room, cap or room))


def _most_recalled(agent: AgentSpec, history: float, model: ModelSettings) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        return min(history, _history_limit(agent, history_room(model), model) * _OTHER_TOKENIZER)
    return max(agent.budgets) * _OTHER_TOKENIZER


def _usual_recalled(
    agent: AgentSpec, shape: Shape, seen: float, room: float, model: ModelSettings
) -> float:
    if agent.role == "baseline":
        return 0
    if agent.name == "full_history":
        return min(seen, _history_limit(agent, room, model))
    if agent.built_in.secret == "evidence":
        seen = min(seen, shape.evidence)
    return fmean(min(seen, budget) for budget in agent.budgets)
