"""Writes `report.html`: one file that works offline."""

import base64
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2

from twagents import keys
from twagents.analysis.recorded import RecordedAgent
from twagents.analysis.runs import ALL
from twagents.analysis.standings import Standing
from twagents.reader import CAUSES
from twagents.report import changes, viewer, wording
from twagents.report.escaping import shareable
from twagents.report.packing import packed
from twagents.report.plot_style import looks
from twagents.report.tables import Link, Table, readable
from twagents.report.verdict import Verdict, apart, cost_text, cost_unit
from twagents.writing import visible, write_whole
from twagents.yamlfile import dump_yaml

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("twagents.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["shareable"] = shareable


def render(template: str, **values: Any) -> str:
    """Fills a template, which escapes every value that it is given."""
    functions = (apart, cost_text, cost_unit, differences, grids, link_to)
    named = {function.__name__: function for function in functions}
    modules = {"changes": changes, "wording": wording}
    page = _TEMPLATES.get_template(template, globals=named | modules)
    return visible(page.render(values))


def write(
    path: Path,
    verdict: Verdict,
    tables: dict[str, Table],
    exported: Sequence[Path],
    index: dict[str, Any],
    packs: list[str],
) -> Path:
    """The files in `exported` become downloads. `index` and `packs` are from `viewer.contents`."""
    runs, game_sets = verdict.runs, _GameSets()
    downloads: dict[str, dict[str, str]] = {}
    for file in exported:
        media = "image/png" if file.suffix == ".png" else "application/octet-stream"
        data = f"data:{media};base64,{base64.b64encode(file.read_bytes()).decode()}"
        downloads.setdefault(f"{file.parent.name}/{file.stem}", {})[file.name] = data
    colours = {name: look["color"] for name, look in looks(runs).items()}
    index["agents"] = [
        {"name": name, "family": agent.family, "title": agent.title, "colour": colours[name]}
        for name, agent in runs.agents.items()
    ]
    page = render(
        "report.html.jinja",
        verdict=verdict,
        tables=tables,
        runs=runs,
        models=sorted(set(runs.episodes.model.dropna())),
        downloads=downloads,
        colours=colours,
        settings={run.name: _settings(run.settings) for run in runs.each},
        address=game_sets.address,
        # Called after all links are written, since these name the sets of games.
        index=lambda: packed(index | {"causes": CAUSES, "sets": list(map(sorted, game_sets))}),
        packs=packs,
        held=sum(pack >= 0 for pack in index["episodes"]["pack"]),
        most_megabytes=viewer.MOST_BYTES / 1e6,
        script=viewer.script(),
    )
    write_whole(path, page.encode(errors="replace"))
    return path


def link_to(standing: Standing, agent: RecordedAgent, measure: str) -> Link:
    """Leads from a figure to the games or questions behind it."""
    link: Link = {"agent": agent.name, "suite": "" if standing.suite == ALL else standing.suite}
    if standing.history or measure == "recalled":
        link |= {"list": "questions", "ability": standing.ability}
    if standing.suite == ALL or (agent not in standing.apart and standing.leaves_games_out):
        link["games"] = standing.games_of(agent)
    return link


def differences(verdict: Verdict, standing: Standing) -> Iterator[Table]:
    """For each measure, the comparisons with the leader or with `baseline`."""
    for ranking in verdict.rankings[standing]:
        baselines = [agent for agent in ranking.order if agent.role == "baseline"]
        ends = [agent.name for agent in (*ranking.order[:1], *baselines)]
        rows = ranking.differences
        rows = rows[rows.agent.isin(ends) | rows.other.isin(ends)]
        yield readable(verdict.runs, "comparisons", rows)


def grids(verdict: Verdict) -> Iterator[tuple[str, list[Standing], list[RecordedAgent]]]:
    """A measure, its columns and its rows: for the abilities of each suite, and for the suites."""
    suites = [standing for standing in verdict.shown if not standing.history]
    for parts in (*([own, *own.abilities] for own in verdict.shown if own.abilities), suites):
        for measure in wording.MEASURES:
            columns = [part for part in parts if measure in part.measures]
            if len(columns) > 1:
                wholes = [column for column in columns if not column.ability]
                agents = [agent for whole in wholes for agent in verdict.in_order(whole)]
                yield measure, columns, list(dict.fromkeys(agents))


class _GameSets(dict[frozenset[str], int]):
    """An address names a set of games by its number."""

    def address(self, link: Link) -> str:
        fields: dict[str, Any] = {
            name: visible(value) if isinstance(value, str) else value
            for name, value in link.items()
            if value != ""
        }
        if "games" in fields:
            fields["games"] = self.setdefault(fields["games"], len(self))
        return "#" + urlencode({"section": "traces"} | fields)


def _settings(settings: dict[str, Any]) -> str:
    """An old or edited record may still hold a key."""
    hidden, _ = keys.hidden(keys.map_texts(settings, shareable), "")
    return dump_yaml(hidden)
