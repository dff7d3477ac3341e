"""Writes `report.html`: one file that works offline."""

import base64
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from twagents.analysis.diagnosis import CAUSES
from twagents.analysis.escaping import shareable
from twagents.analysis.pages import render
from twagents.analysis.plot_style import looks
from twagents.analysis.results import Results
from twagents.analysis.viewer import embedded_episodes
from twagents.writing import write_whole
from twagents.yamlfile import dump_yaml


def write_report(results: Results, *, games: Sequence[str] = (), export: bool = False) -> Path:
    """Writes the report, `tables/` and `plots/` in the first run.

    `games` are shell patterns for games that the viewer must hold, however large the run.
    `export` adds SVG and PDF to the plots' PNG.
    """
    analysis = results._analysis
    runs = analysis.runs
    folder = runs.each[0].folder
    episodes = embedded_episodes(runs, games)
    images = {
        path.stem: base64.b64encode(path.read_bytes()).decode()
        for path in analysis.write_files(folder, every_format=export)
        if path.suffix == ".png"
    }
    assets = files("twagents.analysis") / "templates"
    page = render(
        "report.html.jinja",
        analysis=analysis,
        runs=runs,
        models=sorted(set(runs.episodes.model.dropna())),
        images=images,
        settings={run.name: _settings(run.settings) for run in runs.each},
        viewer={
            "episodes": episodes,
            "causes": CAUSES,
            "colours": [[agent, look["color"]] for agent, look in looks(runs).items()],
        },
        style=(assets / "report.css").read_text(encoding="utf-8"),
        script=(assets / "viewer.js").read_text(encoding="utf-8"),
    )
    path = folder / "report.html"
    write_whole(path, page.encode(errors="replace"))
    return path


def _settings(settings: dict[str, Any]) -> str:
    def cleaned(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: "(hidden)" if _is_secret(str(key)) and each else cleaned(each)
                for key, each in value.items()
            }
        if isinstance(value, list):
            return [cleaned(each) for each in value]
        return shareable(value) if isinstance(value, str) else value

    return dump_yaml(cleaned(settings))


def _is_secret(key: str) -> bool:
    return key.lower().endswith(("key", "token", "secret", "password", "authorization"))
