"""Writes `report.html`: one file that works offline."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import jinja2

from twagents import keys
from twagents.reader import CAUSES
from twagents.report import answers, changes, viewer, wording
from twagents.report.escaping import shareable
from twagents.report.packing import packed
from twagents.report.plot_style import Plot, as_svgs, colour
from twagents.report.tables import Link, Table
from twagents.report.verdict import Verdict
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
    modules = {"answers": answers, "changes": changes, "wording": wording}
    page = _TEMPLATES.get_template(template, globals=modules)
    return visible(page.render(values))


def write(
    path: Path,
    verdict: Verdict,
    tables: dict[str, Table],
    plots: dict[str, Plot],
    exported: Sequence[Path],
    index: dict[str, Any],
    packs: list[str],
) -> Path:
    """The files in `exported` become downloads. `index` and `packs` are from `viewer.contents`."""
    runs, game_sets = verdict.runs, _GameSets()
    downloads: dict[str, dict[str, str]] = {}
    for file in exported:
        data = (
            f"data:application/octet-stream;base64,{base64.b64encode(file.read_bytes()).decode()}"
        )
        downloads.setdefault(f"{file.parent.name}/{file.stem}", {})[file.name] = data
    index["agents"] = [
        {"name": name, "family": agent.family, "title": agent.title, "colour": colour(agent)}
        for name, agent in runs.agents.items()
    ]
    page = render(
        "report.html.jinja",
        verdict=verdict,
        tables=tables,
        runs=runs,
        models=sorted(set(runs.episodes.model.dropna())),
        downloads=downloads,
        plots={name: (plot.caption, *as_svgs(plot)) for name, plot in plots.items()},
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
