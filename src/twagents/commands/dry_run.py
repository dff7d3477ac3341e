"""`--dry-run`: shows what a run would play, and the most that it could cost."""

import math
from collections import Counter, defaultdict

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from twagents.commands import estimate
from twagents.commands.estimate import Bounds, Pending
from twagents.models.settings import Prices
from twagents.runner.driver import record_of
from twagents.runner.planning.plan import Plan
from twagents.runner.storage.folder import RunFolder
from twagents.suites import SUITES
from twagents.suites.suite import HasHistories

_MOST_LINES = 40


def print_dry_run(plan: Plan, folder: RunFolder, console: Console) -> None:
    """Refuses a folder that the run itself would refuse."""
    record_of(plan, folder)
    left = list(estimate.pending(plan, folder))
    by_label: dict[str, Bounds] = defaultdict(Bounds)
    for each in left:
        by_label[each.label] += each.bounds
    total = sum(by_label.values(), Bounds())

    def say(lines: list[str]) -> None:
        console.print("\n".join(lines), markup=False, highlight=False, soft_wrap=True)

    say([f"{total.episodes:,} episode(s) to play in {folder.path}"])
    if not left:
        return
    say(_one_by_one(left) if total.episodes <= _MOST_LINES else _grouped(left))
    headings = ("episodes", "calls", "input tokens at most", "output tokens at most")
    numbers = (
        Column(it, justify="right", overflow="fold") for it in (*headings, "dollars at most")
    )
    table = Table(Column("agent", overflow="fold"), *numbers, box=None, pad_edge=False)
    for label, bounds in [*by_label.items(), ("total", total)]:
        table.add_row(Text(label), *_cells(bounds, plan.experiment.model.prices))
    console.print("", table, "")
    if total.calls:
        say(["The bounds assume:", *(f"- {line}" for line in _assumptions(plan, left, total))])


def _one_by_one(left: list[Pending]) -> list[str]:
    return [
        f"  {it.label} on {it.episode.spec.name}, {it.episode.mode}, repeat {repeat}"
        for it in left
        for repeat in it.repeats
    ]


def _grouped(left: list[Pending]) -> list[str]:
    """A line for each setting of the options that differ within a suite."""
    values: dict[tuple[str, str], set[str]] = defaultdict(set)
    for spec in (it.episode.spec for it in left):
        for name, value in spec.options.items():
            values[spec.suite, name].add(str(value))
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for it in left:
        spec = it.episode.spec
        dials = [f"{k}={v}" for k, v in spec.options.items() if len(values[spec.suite, k]) > 1]
        groups[f"{' '.join([spec.suite, *dials])}, {it.episode.mode}"][it.label] += len(it.repeats)
    lines = [
        f"  {name}: {', '.join(f'{label} {count:,}' for label, count in counts.items())}"
        for name, counts in groups.items()
    ]
    more = len(lines) - _MOST_LINES
    return lines[:_MOST_LINES] + [f"  and {more:,} more setting(s)"] * (more > 0)


def _cells(bounds: Bounds, prices: Prices | None) -> list[str]:
    def most(value: float) -> str:
        return "no bound" if math.isinf(value) else f"{math.ceil(value):,}"

    calls = most(bounds.calls)
    if bounds.least_calls < bounds.calls < math.inf:
        calls = f"{bounds.least_calls:,} to {calls}"
    tokens = (most(bounds.input_tokens), most(bounds.output_tokens))
    return [f"{bounds.episodes:,}", calls, *tokens, _dollars(bounds, prices)]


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
        "(model.max_tokens). Most runs cost far less.",
        f"A token is {estimate.CHARACTERS_PER_TOKEN} characters or more, and a memory shows the "
        "model no more than memory_tokens at a time (full_history: all that it has seen).",
    ]
    if not all(isinstance(SUITES[it.episode.spec.suite], HasHistories) for it in left):
        lines.append(
            f"In a game that is no probe, a step has at most {estimate.STEP_TOKENS:,} tokens, the "
            f"goal {estimate.GOAL_TOKENS:,} and the command list {estimate.COMMANDS_TOKENS:,}."
        )
    if prices := model.prices:
        lines.append(
            f"{model.shown_name} costs ${prices.input:g} for a million input tokens and "
            f"${prices.output:g} for a million output tokens, with nothing cached."
        )
    else:
        lines.append(f"The prices of {model.shown_name} are unknown. Give them as model.prices.")
    if math.isinf(total.calls):
        lines.append("An agent that calls the model as it likes has no bound. Set a budget.")
    lines.append(
        "No agent crashes. The opening check, failed tries and a hosted embedder are not counted, "
        "and saved replies count as new calls."
    )
    return lines
