"""The leaderboard's tables, each under the name that a page asks for."""

from functools import cache
from itertools import combinations
from statistics import correlation

from twagents.benchmark import ERRANDS_1, HOUSE_2
from twagents.benchmark.entry import DataSet, Entry
from twagents.benchmark.leaderboard import MAIN, data_sets, in_order, published, ranked
from twagents.report import leaderboard, wording
from twagents.report.escaping import markdown
from twagents.report.leaderboard import NOT_RUN
from twagents.report.tables import Table
from twagents.report.wording import NOTHING, amount, duration

OURS = "linked"
Row = dict[str, str]


@cache
def entries() -> list[Entry]:
    found = published()
    return in_order(found, data_sets(found))


def main_data() -> list[DataSet]:
    return [data for data in data_sets(entries()) if data.name in MAIN]


def headline() -> str:
    lines = []
    for data in main_data():
        shares = {
            entry.name: wording.share(score.figure(data.measure), interval=False)
            for entry in entries()
            if (score := entry.on(data))
        }
        others = [entry for entry, _ in ranked(entries(), data) if entry.name != OURS]
        parts = [
            f"{shares[entry.name]} for {_name(entry)}"
            if OURS in shares
            else f"{_name(entry)} {NOT_RUN}"
            for entry in entries()
            if entry.name == OURS
        ]
        parts += [
            f"{shares[best.name]} for {_name(best)}, the best other memory ({len(others)} run)"
            for best in others[:1]
        ]
        if "recent" in shares:
            parts.append(f"{shares['recent']} with only the latest steps")
        what = "Errands done" if data.measure == "done" else "Evidence recalled"
        lines.append(f"- {what} on `{data.name}`: {'; '.join(parts) if shares else NOT_RUN}.")
    ours = leaderboard.tuning([entry for entry in entries() if entry.name == OURS])
    return "\n".join([*lines, "", *map(_text, ours)])


def board() -> tuple:
    table, captions = leaderboard.overview(entries(), data_sets(entries()))
    notes = (f"- {_text(note)}" for note in [*captions, *leaderboard.tuning(entries())])
    return _rows(table), "\n".join(notes)


def details() -> tuple:
    parts: list = []
    for data in data_sets(entries()):
        parts += [f"### {data.name}", _text(leaderboard.caption(data))]
        tables = leaderboard.by_budget(entries(), data), leaderboard.by_ability(entries(), data)
        parts += [_rows(table) for table in tables if table.rows and len(table.headings) > 1]
    return tuple(parts)


def lead() -> list[Row]:
    """Ours with 512 tokens, minus each other memory with 2,048."""
    others = [entry for entry in entries() if entry.is_memory and entry.name != OURS]
    rows = {entry.name: {"Against": _name(entry)} for entry in others}
    for data in main_data():
        scores = {entry.name: score for entry, score in ranked(entries(), data)}
        for entry in others:
            rows[entry.name][data.name] = NOTHING if entry.on(data) else NOT_RUN
        if ours := scores.pop(OURS, None):
            own = ours.outcomes(data.measure, memory_tokens=512)
            pairs = [
                (own, each.outcomes(data.measure, memory_tokens=2048)) for each in scores.values()
            ]
            for name, points in zip(scores, leaderboard.starred(pairs), strict=True):
                rows[name][data.name] = markdown(points)
    return list(rows.values())


def prediction() -> str:
    """How well the evidence recalled on `house-2` foretells the errands done on the same lives."""
    names = HOUSE_2.title, ERRANDS_1.title
    both = [entry for entry in entries() if entry.is_memory and set(names) <= set(entry.scores)]

    def shares(entry: Entry, budget: int) -> list[float]:
        return [
            entry.scores[name].figure(DataSet(name).measure, memory_tokens=budget).mean
            for name in names
        ]

    def correlated(points: list[list[float]]) -> str:
        return f"{correlation(*zip(*points, strict=True)):.2f}"

    def over(chosen: list[Entry]) -> str:
        by_budget = [[shares(entry, budget) for entry in chosen] for budget in HOUSE_2.budgets]
        pairs = [pair for points in by_budget for pair in combinations(points, 2)]
        alike = sum((one[0] - other[0]) * (one[1] - other[1]) > 0 for one, other in pairs)
        return (
            f"the two correlate at {correlated([point for own in by_budget for point in own])}. At "
            f"one budget, they put a pair of memories in the same order in {alike} of {len(pairs)} "
            "cases."
        )

    others = [entry for entry in both if entry.name != OURS]
    return (
        f"Over the {len(both)} memories that played both, at three budgets each, {over(both)}\n"
        f"Without `{OURS}`, {over(others)}"
    )


def costs() -> list[Row]:
    """On `house-2`, and on each other tier that an entry has played."""
    names = [data.name for data in data_sets(entries())]
    longer = [name for name in names if name.endswith(("-medium", "-large"))]
    columns = {
        "Remember a step": ("remember_seconds", duration),
        "Recall": ("recall_seconds", duration),
        "Own time": ("own_seconds", duration),
        "Embedder's time": ("embedding_seconds", duration),
        "Characters held": ("store_characters", amount),
    }
    rows = []
    for name in ("house-2", *longer):
        for entry in (entry for entry in entries() if entry.is_memory):
            row = {"Memory": _name(entry), "Data": f"`{name}`"}
            for heading, (key, write) in columns.items():
                value = entry.scores[name].costs.get(key) if name in entry.scores else NOT_RUN
                row[heading] = (
                    NOTHING if value is None else value if value == NOT_RUN else write(value)
                )
            rows.append(row)
    return rows


def code() -> list[Row]:
    return [
        {
            "Entry": f"`{entry.name}`",
            "Plays": f"`{entry.first.agent.contestant}`",
            "Its code": markdown(entry.code),
        }
        for entry in entries()
        if entry.first.agent.source
    ] or [{"Entry": NOTHING}]


def _name(entry: Entry) -> str:
    return f"`{entry.name}`{markdown(leaderboard.remarks(entry))}"


def _text(sentence: str) -> str:
    name, space, rest = sentence.partition(" ")
    is_name = name in {entry.name for entry in entries()}
    return f"`{name}`{space}{markdown(rest)}" if is_name else markdown(sentence)


def _rows(table: Table) -> list[Row]:
    names = {leaderboard.title(entry): _name(entry) for entry in entries()}
    headings = ["Memory", *map(markdown, table.headings[1:])]
    return [
        dict(zip(headings, [names[title], *map(markdown, cells)], strict=True))
        for title, *cells in table.rows
    ]


TABLES = {
    table.__name__: table for table in (headline, board, details, lead, prediction, costs, code)
}
