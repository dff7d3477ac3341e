"""`--dry-run`: shows what a run would play, its expected and highest cost, and its time."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twagents.models.settings import ModelSettings, Prices
from twagents.runner.driver import record_of
from twagents.runner.estimate import duration, shapes, usage
from twagents.runner.estimate.grading import Grading, grading
from twagents.runner.estimate.pending import Pending, pending
from twagents.runner.estimate.usage import Usage
from twagents.runner.planning.plan import Plan
from twagents.runner.planning.rewriting_notices import rewriting_notices
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.registry import suite_of
from twagents.suites.suite import HasHistories
from twagents.writing import visible

_MOST_LINES = 40
_UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}
_AMOUNTS = ("input tokens", "output tokens", "dollars")


def print_dry_run(plan: Plan, folder: RunFolder, console: Console, *, workers: int | None) -> None:
    """Refuses a folder that the run itself would refuse."""
    record_of(plan, folder)
    left = list(pending(plan, folder))

    def say(*lines: str) -> None:
        console.print(visible("\n".join(lines)), markup=False, highlight=False, soft_wrap=True)

    episodes = sum(len(each.repeats) for each in left)
    say(f"{episodes:,} episode(s) to play in {folder.path}")
    model, judge = plan.experiment.model, plan.experiment.judge
    graded = grading(plan.experiment, left, folder)
    if not left and not graded:
        return
    if left:
        say(*(_one_by_one(left) if episodes <= _MOST_LINES else _grouped(left)))
        _print_tables(left, model.prices, console)
    most, expected = _most(left), _expected(left)
    if agents_cost := most.calls and _cost(expected, most, model.prices):
        say(agents_cost)
    if judge and graded:
        say(*_judging(judge, graded))
        if agents_cost and model.prices and judge.prices:
            both = expected.dollars(model.prices) + graded.expected.dollars(judge.prices)
            say(f"The agents and the judge together: about ${both:,.2f}.")
    time, *speeds = _time(plan, left, graded, workers)
    say(time, "")
    if most.calls:
        say("The bounds assume:", *(f"- {line}" for line in _assumptions(plan, left, most)))
        say("The expected figures assume:", *(f"- {line}" for line in _expectations(plan, left)))
    say("The time assumes:", *(f"- {line}" for line in speeds))
    for notice in rewriting_notices(plan):
        say("", notice)


def _most(left: list[Pending]) -> Usage:
    return sum((each.most for each in left), Usage())


def _expected(left: list[Pending]) -> Usage:
    return sum((each.expected for each in left), Usage())


def _print_tables(left: list[Pending], prices: Prices | None, console: Console) -> None:
    by_label: dict[str, list[Pending]] = defaultdict(list)
    for each in left:
        by_label[each.label].append(each)
    groups = [*by_label.items(), ("total", left)]
    headings = ["episodes", "calls", *(f"{amount} at most" for amount in _AMOUNTS)]
    highest = prices and _with_cache_writes(prices)
    console.print("", _table(headings, [(name, _cells(own, highest)) for name, own in groups]), "")
    if _most(left).calls:
        headings = [f"{amount} expected" for amount in ("calls", *_AMOUNTS)]
        rows = [(name, _rounded(_expected(own), prices)) for name, own in groups]
        console.print(_table(headings, rows), "")


def _cost(expected: Usage, most: Usage, prices: Prices | None) -> str:
    """Empty if it is unknown."""
    if not (prices and most.is_known):
        return ""
    highest = _dollars(most, _with_cache_writes(prices))
    return f"Expected: about {_dollars(expected, prices)}. At most: {highest}."


def _judging(judge: ModelSettings, graded: Grading) -> list[str]:
    expected = graded.expected
    cost = _cost(expected, graded.most, judge.prices)
    return [
        f"The judge, {judge.shown_name}, is billed apart: up to {expected.calls:,.0f} calls, with "
        f"about {_two_digits(expected.input_tokens)} input tokens.",
        f"  {graded.to_come:,} for open answers to come, {graded.saved:,} for saved replies and "
        f"{graded.checking:,} for its check. A match, an abstention or a repeat will take none.",
        f"  {cost or 'Its prices are unknown. Give them as judge.prices.'}",
    ]


def _with_cache_writes(prices: Prices) -> Prices:
    """A provider may write every prompt to its cache unasked, and charge more for that."""
    return prices.model_copy(update={"input": max(prices.input, prices.cache_write or 0)})


def _table(headings: Sequence[str], rows: list[tuple[str, list[str]]]) -> Table:
    numbers = (Column(heading, justify="right", overflow="fold") for heading in headings)
    # With a width of its own, the headings wrap before a label does.
    labels = Column("agent", overflow="fold", width=min(18, max(len(label) for label, _ in rows)))
    table = Table(labels, *numbers, box=None, pad_edge=False)
    for label, cells in rows:
        table.add_row(Text(label), *cells)
    return table


def _one_by_one(left: list[Pending]) -> list[str]:
    return [
        f"  {each.label} on {each.episode.spec.name}, {each.episode.mode}, repeat {repeat}"
        for each in left
        for repeat in each.repeats
    ]


def _grouped(left: list[Pending]) -> list[str]:
    """A line for each setting of the options that differ within a suite."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for spec in (each.episode.spec for each in left):
        for name, value in spec.options.items():
            values[spec.suite, name].add(str(value))
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for each in left:
        spec = each.episode.spec
        dials = [
            f"{option}={value}"
            for option, value in spec.options.items()
            if len(values[spec.suite, option]) > 1
        ]
        name = " ".join([suite_of(spec.suite), *dials])
        groups[f"{name}, {each.episode.mode}"][each.label] += len(each.repeats)
    lines = [
        f"  {name}: {', '.join(f'{label} {count:,}' for label, count in counts.items())}"
        for name, counts in groups.items()
    ]
    if len(lines) > _MOST_LINES:
        return [*lines[:_MOST_LINES], f"  and {len(lines) - _MOST_LINES:,} more setting(s)"]
    return lines


def _cells(left: list[Pending], prices: Prices | None) -> list[str]:
    def shown(value: float) -> str:
        return "no bound" if math.isinf(value) else f"{math.ceil(value):,}"

    most, least_calls = _most(left), sum(each.least_calls for each in left)
    calls = shown(most.calls)
    if least_calls < most.calls < math.inf:
        calls = f"{least_calls:,} to {calls}"
    episodes = shown(sum(len(each.repeats) for each in left))
    tokens = (shown(most.input_tokens), shown(most.output_tokens))
    return [episodes, calls, *tokens, _dollars(most, prices)]


def _rounded(expected: Usage, prices: Prices | None) -> list[str]:
    """Tokens to two digits, which is more than is known."""
    if not expected.is_known:
        return ["unknown"] * 4
    tokens = map(_two_digits, (expected.input_tokens, expected.output_tokens))
    return [f"{expected.calls:,.0f}", *tokens, _dollars(expected, prices)]


def _two_digits(count: float) -> str:
    return f"{float(f'{count:.2g}'):,.0f}"


def _dollars(amount: Usage, prices: Prices | None) -> str:
    if not amount.calls or (prices and not prices.input and not prices.output):
        return "$0.00"
    if prices is None:
        return "unknown"
    return f"${amount.dollars(prices):,.2f}" if amount.is_known else "no bound"


def _time(
    plan: Plan, left: list[Pending], graded: Grading | None, workers: int | None
) -> list[str]:
    """The sentence on the time, and then what it assumes."""
    model, judge = plan.experiment.model, plan.experiment.judge
    at_once = duration.episodes_at_once(plan.experiment, left, workers)
    known = _expected([each for each in left if each.expected.is_known])
    seconds = duration.own_seconds(plan, left, workers, at_once)
    seconds += duration.model_seconds(known, model, at_once)
    lines = [_speed(model, at_once)] if known.calls else []
    if judge and graded:
        at_once = plan.experiment.concurrency or duration.HOSTED_CONCURRENCY
        seconds += duration.model_seconds(graded.expected, judge, at_once)
        lines.append(f"The judge: {_speed(judge, at_once)}")
    sentence = f"Time: roughly {_span(seconds)}, and it can be several times more or less."
    if not _expected(left).is_known:
        sentence = (
            f"Time: unknown. Without the calls that can't be estimated, roughly {_span(seconds)}."
        )
    return [
        sentence,
        *lines,
        f"A step or a read of a memory takes {1000 * duration.HARNESS_SECONDS:g} ms of one core, "
        f"{1000 * duration.EMBEDDING_SECONDS:g} ms more with the embedder and "
        f"{1000 * duration.ENGINE_SECONDS:g} ms more in the engine. The games are built already.",
    ]


def _speed(model: ModelSettings, at_once: int) -> str:
    speed = duration.speed_of(model)
    rates = f"reads {speed.prompt_tokens:,} and writes {speed.reply_tokens:,} tokens a second"
    if model.provider == "local":
        return f"{model.shown_name} {rates}, as on two cores, and reads each prompt whole."
    return (
        f"{model.shown_name} starts a call in {speed.call_seconds:g} s, {rates}, and serves "
        f"{at_once:,} call(s) at once (concurrency) with no rate limit."
    )


def _span(seconds: float) -> str:
    """In the largest unit of which there are two."""
    unit = next((unit for unit, size in _UNITS.items() if seconds >= 2 * size), "seconds")
    return f"{_two_digits(seconds / _UNITS.get(unit, 1))} {unit}"


def _assumptions(plan: Plan, left: list[Pending], most: Usage) -> list[str]:
    model = plan.experiment.model
    lines = [
        f"Every episode takes all its steps, and every reply all {model.reply_limit:,} tokens "
        "(model.max_tokens).",
        f"A token is {shapes.CHARACTERS_PER_TOKEN} characters or more, and a memory shows the "
        "model no more than memory_tokens at a time (full_history: what fits the context).",
    ]
    if not all(isinstance(SUITES[each.episode.spec.suite], HasHistories) for each in left):
        lines.append(
            f"In a game that is no probe, a step has at most {shapes.STEP_TOKENS:,} tokens, the "
            f"goal {shapes.GOAL_TOKENS:,} and the command list {shapes.COMMANDS_TOKENS:,}."
        )
    if prices := model.prices:
        lines.append(
            f"{model.shown_name} costs ${prices.input:g} for a million input tokens and "
            f"${prices.output:g} for a million output tokens, with nothing cached."
        )
        if (highest := _with_cache_writes(prices).input) > prices.input:
            lines.append(f"Each prompt is written to the cache, at ${highest:g} a million tokens.")
    else:
        lines.append(f"The prices of {model.shown_name} are unknown. Give them as model.prices.")
    if not most.is_known:
        lines.append("An agent that calls the model as it likes has no bound. Set a budget.")
    lines.append(
        "No agent crashes. The opening check, failed tries and a hosted embedder are not counted, "
        "and saved replies count as new calls."
    )
    return lines


def _expectations(plan: Plan, left: list[Pending]) -> list[str]:
    lines = [
        f"Texts have their usual length, and an open answer {shapes.OPEN_ANSWER_TOKENS} tokens. "
        f"With tools, a question takes {usage.QUESTION_TURNS} calls and a move of free play "
        f"{usage.PLAYING_TURNS}.",
        "A memory fills its budget once it has seen that much. What it writes about a session has "
        f"{usage.WRITTEN_SHARE:.0%} of the session's length.",
    ]
    if any(each.episode.mode == "free" for each in left):
        lines.append("Free play takes all its steps. A model that wins or loses sooner costs less.")
    if any(each.episode.has_errands and each.episode.mode != "free" for each in left):
        lines.append("An errand's first room is wrong. A model that is right at once costs less.")
    if plan.experiment.model.thinks:
        lines.append(
            f"The model thinks for {usage.THINKING_TOKENS} tokens a call. That is a guess: "
            "play a few games first."
        )
    return lines
