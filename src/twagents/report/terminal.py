"""What a run or a benchmark ends with in the terminal. All of it fits 80 columns."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.segment import SegmentLines
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text

from twagents.analysis.outcomes import Figure
from twagents.analysis.recorded import EXACT_READER
from twagents.analysis.standings import Standing
from twagents.benchmark.entry import Entry
from twagents.benchmark.leaderboard import data_sets
from twagents.benchmark.scores import measure_of
from twagents.errors import InputError, unknown
from twagents.report import leaderboard, terminal_changes, wording
from twagents.report.escaping import one_line
from twagents.report.results import Results, scores
from twagents.report.tables import Table, readable
from twagents.report.wording import NOTHING, percent

MOST_SCORE_LINES = 36
"""`bench` adds the paths of the report and of the scores, and may note a part and kept episodes."""
_HEADING_WIDTH = 15
_LABEL_WIDTH = 16
_MEANS = ("Agent", "Won", "Steps", "Invalid", "Calls", "Tokens in", "Tokens out", "Dollars")
_COSTS = ("Agent", "Budget", "Episodes", "Seconds", "Calls", "Tokens", "Dollars", "Embedding calls")
_TIMES = ("Agent", "Budget", "Remembering tokens", "Remembering dollars", "Remembering time")
_ANSWER_TIME = "Answer (median / p95)"
_TROUBLES = ("Agent", "No choice", "Crashed", "Errors", "Not played")
_BESIDE_A_SCORE: dict[str, tuple[str, Callable[[Any], str]]] = {
    "reworded": ("Reworded", percent),
    "unknown": ("Unknown", percent),
    "outdated": ("Outdated", percent),
    "invented": ("Invented", percent),
    "recalled_tokens": ("Tokens used", wording.amount),
    "evidence_share": ("Evidence in them", percent),
}


def print_summary(results: Results, console: Console) -> None:
    """Prints any crashes, the figures by budget, the costs, and then the verdict.

    Args:
        results: From `twagents.load` or `twagents.run`.
        console: Where to print.

    Example:
        print_summary(twagents.load("logs/first"), rich.console.Console())
    """
    verdict, runs = results.findings, results.runs
    parts = [_paragraph(verdict.crashes, "bold red")]
    if any(len(standing.budgets) > 1 for standing in verdict.shown):
        parts += [_done_by_budget(console, own) for own in verdict.shown if "done" in own.figures]
        table = readable(runs, "recalled", results.recalled())
        for suite in dict.fromkeys(row[0] for row in table.rows):
            own = Table(table.headings[1:], [row[1:] for row in table.rows if row[0] == suite])
            parts.append(_grid(console, f"{suite}: share of questions (95% CI), by budget", own))
    if runs.has_histories:
        table = readable(runs, "costs", results.costs())
        scope = "" if runs.costs_compare else ", on each agent's own games"
        parts.append(_grid(console, f"Mean cost of an episode{scope}", table.only(_COSTS)))
        if _ANSWER_TIME in table.headings:
            title = "Remembering a whole episode, and answering one question"
            parts.append(_grid(console, title, table.only([*_TIMES, _ANSWER_TIME])))
    if (table := readable(runs, "summary", results.summary())).rows:
        scope = ", on each agent's own games" if runs.uneven else ""
        parts.append(_grid(console, f"Means per episode{scope}", table.only(_MEANS)))
        if any(cell != "0" for row in table.only(_TROUBLES[1:]).rows for cell in row):
            title = "Episodes without a choice or a result"
            parts.append(_grid(console, title, table.only(_TROUBLES)))
    for part in terminal_changes.in_detail(verdict):
        parts.append(_grid(console, "", part) if isinstance(part, Table) else _paragraph(part))
    parts += [_paragraph(paragraph) for paragraph in verdict.findings]
    parts += [_grid(console, "", verdict.table), _notes(verdict.notes)]
    console.print(Group(*parts))


def print_scores(results: Results, console: Console, standing: Sequence[str] = ()) -> None:
    """Prints `scores` and the verdict. Where the lines run out, the least needed parts go.

    Args:
        results: Of a run of histories.
        console: Where to print.
        standing: A paragraph on where its memories would stand on the leaderboard.

    Example:
        print_scores(twagents.load("logs/bench-small"), rich.console.Console())
    """
    verdict, found = results.findings, scores(results)
    known = verdict.runs.families
    order = sorted(found, key=lambda name: (known[name].control, -(found[name]["score"] or 0)))
    agents = {known[name].title_with_role: found[name] for name in order}
    answered = {name: own["correct"] for name, own in agents.items() if own["correct"]}
    is_of_errands = measure_of(results.runs) == "done"
    player = " and ".join(dict.fromkeys(filter(None, (agent.player for agent in known.values()))))
    scored = f"Errands done, by {player}" if is_of_errands else f"Recalled, by {EXACT_READER}"
    measures = {scored: agents, "Correct": answered}
    part = "kind" if is_of_errands else "ability"
    # Each part, in the order of the screen, with its turn in getting lines.
    parts = [(0, _paragraph(verdict.crashes[:3], "bold red"))]
    for title, own in measures.items():
        parts.append((1, _grid(console, f"{title}: score and budgets", _scores(own))))
    for title, own in measures.items():
        parts.append((5, _grid(console, f"{title}: each {part}", _columns(own, "by_ability"))))
    costs = _columns(agents, "cost_by_budget", _cost)
    parts.append((4, _grid(console, "Cost of one history, at each budget", costs)))
    parts.append((3, _paragraph(list(standing))))
    parts += [(3, _paragraph(paragraph)) for paragraph in verdict.findings]
    parts.append((6, _paragraph(terminal_changes.in_brief(verdict))))
    parts.append((2, _notes(verdict.notes)))
    lines = [console.render_lines(part, pad=False) for _, part in parts]
    left, complete = MOST_SCORE_LINES - 1, True
    for place in sorted(range(len(parts)), key=lambda place: parts[place][0]):
        if len(lines[place]) > left:
            lines[place], complete = lines[place][:left] if parts[place][0] <= 2 else [], False
        left -= len(lines[place])
    console.print(SegmentLines([line for own in lines for line in own], new_lines=True), end="")
    if not complete:
        console.print("The report and scores.json have more than fits here.", highlight=False)


def print_leaderboard(entries: Sequence[Entry], name: str | None, console: Console) -> None:
    """Prints the entries on all data sets, or on one in detail.

    Args:
        entries: Such as the published ones.
        name: That of a data set, as in `house-2`.
        console: Where to print.

    Example:
        print_leaderboard(published(), "errands-1", rich.console.Console())
    """
    columns = data_sets(entries)
    if name is None:
        overviews = leaderboard.overviews(entries)
        parts = [_grid(console, each.title, each.table) for each in overviews]
        notes = ["Each score is a mean over budgets, with its 95% interval."]
        notes += [caption for each in overviews for caption in each.captions]
    elif chosen := [data for data in columns if data.name == name]:
        notes = ["A star marks a paired difference that is established, with Holm's correction."]
        parts = []
        for data in chosen:
            parts.append(
                _grid(console, leaderboard.caption(data), leaderboard.by_budget(entries, data))
            )
            parts.append(_grid(console, "Each ability", leaderboard.by_ability(entries, data)))
    else:
        known = {data.name for data in columns}
        raise InputError(f"--benchmark: {unknown('benchmark', name, known)}")
    console.print(Group(*parts, _notes([*notes, *leaderboard.tuning(entries)])))


def _done_by_budget(console: Console, standing: Standing) -> RenderableType:
    rows = [
        [
            agent.title_with_role,
            *map(wording.share, standing.by_budget["done", agent.name].values()),
        ]
        for agent in standing.figures["done"]
    ]
    table = Table(["Agent", *(f"{budget:,} tokens" for budget in standing.budgets)], rows)
    return _grid(console, f"{standing.title}: share done (95% CI), by budget", table)


def _scores(agents: dict[str, dict[str, Any]]) -> Table:
    budgets = _columns(agents, "by_budget")
    extras = [
        key for key in _BESIDE_A_SCORE if any(own.get(key) is not None for own in agents.values())
    ]
    rows = []
    for own, (name, *shares) in zip(agents.values(), budgets.rows, strict=True):
        score = "unfinished" if own.get("errors") or own.get("not_played") else NOTHING
        if own["score"] is not None:
            figure = Figure(own["score"], own["low"], own["high"], own.get("unknown", 0))
            score = wording.share(figure)
        rows.append([name, score, *shares, *(_BESIDE_A_SCORE[key][1](own[key]) for key in extras)])
    headings = [*budgets.headings[1:], *(_BESIDE_A_SCORE[key][0] for key in extras)]
    return Table(["Agent", "Score (95% CI)", *headings], rows)


def _columns(agents: dict[str, dict[str, Any]], field: str, write: Callable = percent) -> Table:
    """A column for each budget or ability that an agent has in this field of its scores."""
    keys = dict.fromkeys(key for own in agents.values() for key in own[field])
    rows = [[name, *map(write, map(own[field].get, keys))] for name, own in agents.items()]
    return Table(["Agent", *(f"{int(key):,}" if key.isdecimal() else key for key in keys)], rows)


def _cost(cost: dict[str, Any] | None) -> str:
    if not cost or cost["seconds"] is None:
        return NOTHING
    if cost["model_calls"]:
        return f"{wording.amount(cost['tokens'])} tokens"
    return wording.duration(cost["seconds"])


def _grid(console: Console, title: str, table: Table) -> RenderableType:
    if not table.rows or len(table.headings) < 2:
        return Group()
    heading = [Text(one_line(title), style="bold")] if title else []
    return Group(*heading, *(part for grid in _grids(table, console.width) for part in (grid, "")))


def _grids(table: Table, most: int) -> Iterator[Grid]:
    """The first columns name a row. Figures that don't fit beside them go in a grid below."""
    headings, rows, words = table.headings, table.rows, max(1, table.numeric.index(True))
    # A long heading wraps between its words, and a word is never cut short.
    widths = [
        max(
            map(
                cell_len,
                [heading[:_HEADING_WIDTH], *heading.split(), *(row[place] for row in rows)],
            )
        )
        for place, heading in enumerate(headings)
    ]
    names = min(widths[0], _LABEL_WIDTH) + sum(width + 2 for width in widths[1:words])
    parts: list[list[int]] = [[]]
    for place in range(words, len(headings)):
        if parts[-1] and names + sum(widths[each] + 2 for each in (*parts[-1], place)) > most:
            parts.append([])
        parts[-1].append(place)
    for part in parts:
        # Only the label gives way when the line is short: a cut number would be another number.
        grid = Grid(show_edge=False, box=box.SIMPLE_HEAD, pad_edge=False, padding=(0, 0, 0, 1))
        grid.add_column(headings[0], overflow="fold", min_width=8)
        for place in (*range(1, words), *part):
            heading, is_word = Text(one_line(headings[place])), place < words
            grid.add_column(heading, justify="left" if is_word else "right", width=widths[place])
        for row in rows:
            grid.add_row(*(Text(one_line(row[place])) for place in (*range(words), *part)))
        yield grid


def _notes(notes: list[str]) -> RenderableType:
    return _paragraph(["Keep in mind", *notes] if notes else [], rest="yellow")


def _paragraph(sentences: list[str], lead: str = "bold", rest: str = "") -> RenderableType:
    """`lead` is the style of the first sentence. The others follow as a list."""
    if not sentences:
        return Group()
    grid = Grid.grid(Column(), Column(overflow="fold"), padding=(0, 1))
    for sentence in sentences[1:]:
        grid.add_row(" -", Text(one_line(sentence), style=rest))
    return Group(Text(one_line(sentences[0]), style=lead), *([grid] if sentences[1:] else []), "")
