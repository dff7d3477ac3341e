"""`--dry-run`: shows what a run would play, what it should cost, and the most that it could."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twagents.models.settings import Prices
from twagents.runner import estimate
from twagents.runner.driver import record_of
from twagents.runner.estimate import Bounds, Pending
from twagents.runner.planning.checks import rewriting_notices
from twagents.runner.planning.plan import Plan
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.registry import suite_of
from twagents.suites.suite import HasHistories
from twagents.writing import visible

_MOST_LINES = 40
_AMOUNTS = ("input tokens", "output tokens", "dollars")


def print_dry_run(plan: Plan, folder: RunFolder, console: Console) -> None:
    """Refuses a folder that the run itself would refuse."""
    record_of(plan, folder)
    left = list(estimate.pending(plan, folder))
    by_label: dict[str, Bounds] = defaultdict(Bounds)
    usual: dict[str, Bounds] = defaultdict(Bounds)
    for pending in left:
        by_label[pending.label] += pending.bounds
        usual[pending.label] += pending.expected
    total, likely = sum(by_label.values(), Bounds()), sum(usual.values(), Bounds())

    def say(lines: list[str]) -> None:
        console.print(visible("\n".join(lines)), markup=False, highlight=False, soft_wrap=True)

    say([f"{total.episodes:,} episode(s) to play in {folder.path}"])
    if not left:
        return
    say(_one_by_one(left) if total.episodes <= _MOST_LINES else _grouped(left))
    prices = plan.experiment.model.prices
    highest = prices and _with_cache_writes(prices)
    headings = ("episodes", "calls", *(f"{amount} at most" for amount in _AMOUNTS))
    rows = [
        (label, _cells(bounds, highest)) for label, bounds in [*by_label.items(), ("total", total)]
    ]
    console.print("", _table(headings, rows), "")
    if not total.calls:
        return
    rows = [
        (label, _rounded(bounds, prices)) for label, bounds in [*usual.items(), ("total", likely)]
    ]
    console.print(_table([f"{amount} expected" for amount in ("calls", *_AMOUNTS)], rows), "")
    if prices and total.calls < math.inf:
        say([f"Expected: about {_dollars(likely, prices)}. At most: {_dollars(total, highest)}.\n"])
    say(["The bounds assume:", *(f"- {line}" for line in _assumptions(plan, left, total))])
    say(["The expected figures assume:", *(f"- {line}" for line in _expectations(plan, left))])
    for notice in rewriting_notices(plan):
        say(["", notice])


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
        f"  {pending.label} on {pending.episode.spec.name}, {pending.episode.mode}, repeat {repeat}"
        for pending in left
        for repeat in pending.repeats
    ]


def _grouped(left: list[Pending]) -> list[str]:
    """A line for each setting of the options that differ within a suite."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for spec in (pending.episode.spec for pending in left):
        for name, value in spec.options.items():
            values[spec.suite, name].add(str(value))
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for pending in left:
        spec = pending.episode.spec
        dials = [
            f"{option}={value}"
            for option, value in spec.options.items()
            if len(values[spec.suite, option]) > 1
        ]
        name = " ".join([suite_of(spec.suite), *dials])
        groups[f"{name}, {pending.episode.mode}"][pending.label] += len(pending.repeats)
    lines = [
        f"  {name}: {', '.join(f'{label} {count:,}' for label, count in counts.items())}"
        for name, counts in groups.items()
    ]
    if len(lines) > _MOST_LINES:
        return [*lines[:_MOST_LINES], f"  and {len(lines) - _MOST_LINES:,} more setting(s)"]
    return lines


def _cells(bounds: Bounds, prices: Prices | None) -> list[str]:
    def most(value: float) -> str:
        return "no bound" if math.isinf(value) else f"{math.ceil(value):,}"

    calls = most(bounds.calls)
    if bounds.least_calls < bounds.calls < math.inf:
        calls = f"{bounds.least_calls:,} to {calls}"
    tokens = (most(bounds.input_tokens), most(bounds.output_tokens))
    return [f"{bounds.episodes:,}", calls, *tokens, _dollars(bounds, prices)]


def _rounded(usage: Bounds, prices: Prices | None) -> list[str]:
    """To two digits, which is more than is known."""
    if math.isinf(usage.calls):
        return ["unknown"] * 4
    counts = (usage.calls, usage.input_tokens, usage.output_tokens)
    return [*(f"{float(f'{count:.2g}'):,.0f}" for count in counts), _dollars(usage, prices)]


def _dollars(bounds: Bounds, prices: Prices | None) -> str:
    if not bounds.calls or (prices and not prices.input and not prices.output):
        return "$0.00"
    if prices is None:
        return "unknown"
    if math.isinf(bounds.calls):
        return "no bound"
    dollars = prices.of(math.ceil(bounds.input_tokens), math.ceil(bounds.output_tokens))
    return f"${math.ceil(100 * dollars) / 100:,.2f}"


def _assumptions(plan: Plan, left: list[Pending], total: Bounds) -> list[str]:
    model = plan.experiment.model
    lines = [
        f"Every episode takes all its steps, and every reply all {model.reply_limit:,} tokens "
        "(model.max_tokens).",
        f"A token is {estimate.CHARACTERS_PER_TOKEN} characters or more, and a memory shows the "
        "model no more than memory_tokens at a time (full_history: all that it has seen).",
    ]
    if not all(isinstance(SUITES[pending.episode.spec.suite], HasHistories) for pending in left):
        lines.append(
            f"In a game that is no probe, a step has at most {estimate.STEP_TOKENS:,} tokens, the "
            f"goal {estimate.GOAL_TOKENS:,} and the command list {estimate.COMMANDS_TOKENS:,}."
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
    if math.isinf(total.calls):
        lines.append("An agent that calls the model as it likes has no bound. Set a budget.")
    lines.append(
        "No agent crashes. The opening check, failed tries and a hosted embedder are not counted, "
        "and saved replies count as new calls."
    )
    return lines


def _expectations(plan: Plan, left: list[Pending]) -> list[str]:
    lines = [
        f"Texts and replies have their usual length, a decision with tools takes {estimate.TURNS} "
        "calls, and a memory fills its budget once it has seen that much."
    ]
    if any(pending.episode.mode == "free" for pending in left):
        lines.append("Free play takes all its steps. A model that wins or loses sooner costs less.")
    if plan.experiment.model.thinks:
        lines.append(
            f"The model thinks for {estimate.THINKING_TOKENS} tokens a call. That is a guess: "
            "play a few games first."
        )
    return lines
