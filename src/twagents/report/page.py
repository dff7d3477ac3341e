"""Writes `report.html`: one file that works offline."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from twagents import keys
from twagents.analysis.diagnosis import CAUSES
from twagents.report import viewer
from twagents.report.answers import Link
from twagents.report.escaping import shareable
from twagents.report.packing import packed
from twagents.report.pages import render
from twagents.report.plot_style import looks
from twagents.report.results import Results
from twagents.writing import write_whole
from twagents.yamlfile import dump_yaml

_MEDIA = {
    ".csv": "text/csv",
    ".md": "text/markdown",
    ".tex": "application/x-tex",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".pdf": "application/pdf",
}
_SCRIPTS = ("elements.js", "unpack.js", "list.js", "steps.js", "viewer.js")


def write_report(results: Results, *, games: Sequence[str] = (), export: bool = False) -> Path:
    """Writes the report, `tables/` and `plots/` in the first run.

    `games` are shell patterns for games that the viewer must hold, however large the run.
    `export` adds SVG and PDF to the plots' PNG.
    """
    analysis = results._analysis
    runs = analysis.runs
    folder = runs.each[0].folder
    index, packs = viewer.contents(runs, analysis.packs, games)
    downloads: dict[str, dict[str, str]] = {}
    for path in analysis.write_files(folder, every_format=export):
        data = f"data:{_MEDIA[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
        downloads.setdefault(f"{path.parent.name}/{path.stem}", {})[path.name] = data
    styles, game_sets = looks(runs), _GameSets()
    index["agents"] = [
        {"name": name, "family": at.family, "title": at.title, "colour": styles[name]["color"]}
        for name, at in runs.agents.items()
    ]
    assets = files("twagents.report") / "templates"
    page = render(
        "report.html.jinja",
        analysis=analysis,
        runs=runs,
        models=sorted(set(runs.episodes.model.dropna())),
        downloads=downloads,
        colours={name: look["color"] for name, look in styles.items()},
        settings={run.name: _settings(run.settings) for run in runs.each},
        address=game_sets.address,
        # Called after all links are written, since these name the sets of games.
        index=lambda: packed(index | {"causes": CAUSES, "sets": [sorted(at) for at in game_sets]}),
        packs=packs,
        held=sum(pack >= 0 for pack in index["episodes"]["pack"]),
        most_megabytes=viewer.MOST_BYTES / 1e6,
        script="\n".join((assets / name).read_text(encoding="utf-8") for name in _SCRIPTS),
    )
    path = folder / "report.html"
    write_whole(path, page.encode(errors="replace"))
    return path


class _GameSets(dict[frozenset[str], int]):
    """An address names a set of games by its number."""

    def address(self, link: Link) -> str:
        fields = {name: value for name, value in link.items() if value != ""}
        if "games" in fields:
            fields["games"] = self.setdefault(fields["games"], len(self))
        return "#" + urlencode(fields | {"section": "traces"})


def _settings(settings: dict[str, Any]) -> str:
    """An old or edited record may still hold a key."""
    hidden, _ = keys.hidden(keys.map_texts(settings, shareable), "")
    return dump_yaml(hidden)
