"""What changed, in sentences and tables: the same in the terminal and in the report."""

from collections.abc import Iterator, Sequence
from typing import Any

from twagents.analysis.changes import GAINED, LOST, Change
from twagents.analysis.comparisons import MEMORIES
from twagents.analysis.outcomes import ESTABLISHED, NOT_ESTABLISHED
from twagents.analysis.runs import Runs
from twagents.reader import CAUSES
from twagents.report import wording
from twagents.report.tables import Cell, Link, Table, readable
from twagents.report.wording import MEASURES, counted, listed


def by_pair(changes: Sequence[Change]) -> list[tuple[list[str], list[Change]]]:
    """For each two agents: a title with what to know about it, and their changes."""
    pairs: dict[tuple[str, str], list[Change]] = {}
    for change in changes:
        pairs.setdefault((change.before.name, change.after.name), []).append(change)
    return [(_title(own[0]), own) for own in pairs.values()]


def _title(change: Change) -> list[str]:
    title = f"What changed from {change.before.title_with_role} to {change.after.title_with_role}"
    if change.compares == MEMORIES:
        return [title]
    old, new = change.before.conditions, change.after.conditions
    differences = [
        key if key == "instructions" else f"{key} ({old.shared.get(key)} to {new.shared.get(key)})"
        for key in old.differing(new)
    ]
    return [
        f"{title}: a comparison of {change.compares}, not of memories",
        f"The agent is the same. The runs differ in {listed(differences)}.",
    ]


def sentences(change: Change) -> list[str]:
    """The counts, the paired difference, and why the two disagree if they do."""
    whole, pairs = next(change.counts.itertuples()), change.pairs
    opening = f"In {MEASURES[change.measure].noun} on {change.suite}"
    opening = opening.replace("errands done on errands", "errands done")
    if pairs.empty:
        return [f"{opening}, the two have nothing in common to pair."]
    scope = counted(pairs.task.nunique(), MEASURES[change.measure].task)
    if (budgets := pairs.memory_tokens.nunique()) > 1:
        scope += f" at {budgets} budgets"
    if (repeats := pairs.repeat.nunique()) > 1:
        scope += f" in {repeats} repeats"
    scope = f"{whole.of:,} ({scope})" if budgets * repeats > 1 else scope
    found = [f"{opening}: {whole.gained:,} gained and {whole.lost:,} lost, of {scope}."]
    if whole.finding not in (ESTABLISHED, NOT_ESTABLISHED):
        found.append(f"The difference can't be tested: {whole.finding}.")
    elif whole.difference or len(change.items):
        found.append(
            f"The difference is {whole.finding}: {wording.in_points(whole.difference)} "
            f"({wording.interval(whole.low, whole.high)}; {wording.corrected_p(whole.p_holm)}; "
            f"{counted(whole.games, 'game')})."
        )
        net, tested = round((whole.gained - whole.lost) / whole.of, 12), whole.difference
        if f"{net:.1%}" != f"{tested:.1%}":
            found.append(
                f"Gained minus lost makes {100 * net:+.1f} points. The difference is "
                f"{100 * tested:+.1f}, because in it {listed(list(_reasons(change)))}."
            )
    if whole.unknown:
        found.append(f"Neither gained nor lost, as a verdict is unknown: {whole.unknown:,}.")
    if change.unpaired:
        found.append(
            f"Left out of the counts, as only one of the two has them: {change.unpaired:,}."
        )
    return found


def _reasons(change: Change) -> Iterator[str]:
    """Why a difference is not gained minus lost, as a share of the pairs."""
    pairs = change.pairs
    if pairs.groupby("cell").size().nunique() > 1:
        yield "each ability weighs alike"
    if pairs.rise[pairs.unknown + pairs.unknown_before > 0].any():
        yield "an unknown verdict counts as a miss"
    if not pairs.rise.isin([-1, 0, 1]).all():
        yield "the size of each change counts"
    shared = change.rows[change.rows.groupby("task").agent.transform("nunique") == 2]
    sizes = shared.groupby(["agent", "task"]).size()
    if sizes.nunique() > 1 or sizes.sum() > 2 * len(pairs):
        yield "each side has the mean of all its repeats"
    worlds = shared.groupby(["agent", "cluster"]).task.nunique()
    if shared.task.nunique() == shared.game.nunique() and worlds.nunique() > 1:
        yield "each world weighs alike"


def tables(runs: Runs, change: Change) -> list[Table]:
    """The counts by ability, if there are several, and by cause, if any is known."""
    abilities = readable(runs, "changes_by_ability", change.counts[1:])
    shown = ["Ability", "Out of", "Gained", "Lost", "Unknown", "Change (95% CI)", "Finding"]
    causes = [
        [cause_text(change, cause), *(f"{sum(own == name):,}" for name in (GAINED, LOST))]
        for cause, own in change.items.groupby("cause").change
    ]
    headings = ["Cause of the miss", "Gained", "Lost"]
    return [abilities.only(shown), Table(headings, causes if change.items.cause.any() else [])]


def cause_text(change: Change, cause: str) -> str:
    # A question that a model answered correctly has no cause, even if its evidence did not come.
    none = "not recalled, yet answered" if change.measure == "recalled" else wording.NOTHING
    return CAUSES.get(cause, none)


def listing(change: Change, kind: str) -> Table:
    """Those that were gained, or lost, with a link to the viewer at each budget where they were."""
    budgets = sorted(set(change.pairs.memory_tokens))
    has_repeats = change.pairs.repeat.any()
    lines: dict[tuple, dict[int, Any]] = {}
    for item in change.items[change.items.change == kind].itertuples():
        lines.setdefault((item.task, item.repeat, item.cause), {})[item.memory_tokens] = item
    rows: list[list[str]] = []
    for items in lines.values():
        first = next(iter(items.values()))
        game = f"{first.game}, repeat {first.repeat}" if has_repeats else first.game
        row = [first.ability or wording.NOTHING, cause_text(change, first.cause)]
        row += [first.text, game] if first.item else [game]
        row[2] = Cell(row[2], _link(first))
        row += [Cell(kind, _link(items[size])) if size in items else "" for size in budgets]
        rows.append(row)
    task = MEASURES[change.measure].task.capitalize()
    headings = ["Ability", "Cause of the miss", *dict.fromkeys([task, "Game"])]
    return Table([*headings, *(f"{budget:,} tokens" for budget in budgets)], rows)


def _link(item: Any) -> Link:
    link = {"game": item.game, "mode": item.mode, "repeat": item.repeat, "question": item.item}
    link |= {"left": item.label_before, "right": item.label, "at": item.memory_tokens}
    return link | {"section": "stage"}
