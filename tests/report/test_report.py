import base64
import csv
import gzip
import io
import json
import re
from pathlib import Path

import matplotlib
import pandas as pd
import pytest
from analysis.synthetic import free_play, history, probe, record, varied, write_run
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from twagents.agents.registry import BUILT_IN
from twagents.analysis import load, write_episodes, write_report
from twagents.errors import InputError
from twagents.report import answers, viewer
from twagents.report.plots import PLOTS, pareto_front
from twagents.suites import SUITES
from twagents.suites.house import questions as house_questions
from twagents.suites.life import questions as life_questions
from twagents.suites.probes import PROBES
from twagents.trace.conditions import Conditions
from twagents.yamlfile import read_yaml


def embedded(report):
    """The game of each episode that the viewer can open."""
    text = re.search(r'id="index"[^>]*>(.*?)</script>', report.read_text(encoding="utf-8"))
    episodes = json.loads(gzip.decompress(base64.b64decode(text[1])))["episodes"]
    return [at for at, pack in zip(episodes["game"], episodes["pack"], strict=True) if pack >= 0]


@pytest.mark.parametrize(
    ("traces", "says"),
    [
        ([], "No episode has been played yet."),
        ([probe(status="error"), probe("baseline", status="error")], "No episode has a result"),
        ([probe(scored=False)], "No episode has a result"),
        ([probe()], "retrieval reached 100% on 1 game"),
        ([probe("random", calls=[]), probe("walkthrough", calls=[])], "only controls played"),
        ([probe("a", "g0"), probe("b", "g1", "crashed")], "no finished game in common"),
        ([free_play(at, max_score=0, scores=(0,)) for at in "ab"], "every memory has 0%"),
    ],
)
def test_a_report_is_written_however_little_there_is(tmp_path, traces, says):
    page = write_report(load(write_run(tmp_path, traces, planned={"late": 2}))).read_text("utf-8")
    assert says in page
    assert "Not played yet: 2 episodes (late 2)" in page
    assert not re.search(r">\s*(nan|None)\b", page)


def test_a_report_leaves_matplotlib_as_it_was(tmp_path):
    before = dict(dict.items(matplotlib.rcParams))
    write_report(load(write_run(tmp_path, [probe()])))
    assert dict(dict.items(matplotlib.rcParams)) == before
    assert (tmp_path / "plots" / "ranking.png").read_bytes().startswith(b"\x89PNG")


def test_a_report_holds_no_folder_and_no_secret(tmp_path):
    reason = f'Traceback:\n  File "{tmp_path}/m.py", line 1\nOSError: {tmp_path}/store.db'
    model = {"name": f"local:{tmp_path}/m.gguf", "base_url": "http://me:hunter2@127.0.0.1:1/v1"}
    agents = [{"name": f"{tmp_path}/m.py:M", "label": "retrieval", "api_key": "sk-hunter3"}]
    traces = [probe(status="crashed", reason=reason, model=model["name"])]
    page = write_report(load(write_run(tmp_path, traces, model=model, agents=agents))).read_text()
    assert str(tmp_path.parent) not in page
    assert "hunter2" not in page
    assert "hunter3" not in page
    assert "http://127.0.0.1:1/v1" in page
    assert "m.gguf" in page


def test_a_large_run_embeds_whole_games_and_any_that_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setattr(viewer, "MOST_BYTES", 5000)
    results = load(write_run(tmp_path, record("a", 10, 12) + record("b", 2, 12)))
    report = write_report(results)
    games, page = embedded(report), report.read_text(encoding="utf-8")
    assert 3000 < sum(map(len, re.findall(r'class="pack"[^>]*>(.*?)</script>', page))) <= 5000
    assert all(games.count(game) == 2 for game in games)
    assert "g011" not in games
    assert f"holds {len(games)} of the 24 episodes" in page
    assert "twagents report DIR --game NAME" in page
    assert "g011" in embedded(write_report(results, games=["*11"]))
    with pytest.raises(InputError, match='No game matches "h"'):
        write_report(results, games=["h"])


def test_labels_stay_text_in_every_export(tmp_path):
    label = "=SUM(A1) top_k 5% $x^$ a|b"
    run = write_run(tmp_path, record(label, 1, 3) + record("[x]", 2, 3))
    write_episodes(run)
    results = load(run)
    written = results.export(tmp_path)
    assert {path.suffix for path in written} == {".csv", ".md", ".tex", ".png", ".svg", ".pdf"}
    for path in tmp_path.rglob("*.csv"):
        cells = [cell for row in csv.reader(io.StringIO(path.read_text("utf-8"))) for cell in row]
        assert f"'{label}" in cells
        assert label not in cells
    latex = (tmp_path / "tables" / "summary.tex").read_text("utf-8")
    assert r"=SUM(A1) top\_k 5\% \$x\textasciicircum{}\$ a\textbar{}b" in latex.replace(r" \\", "")
    assert "\n{[}x] &" in latex
    assert r"top\_k 5% \$x^\$ a\|b |" in (tmp_path / "tables" / "summary.md").read_text("utf-8")
    assert label in set(results.episodes.agent)


def test_a_notebook_shows_labels_as_text_and_plots_as_images(tmp_path):
    results = load(write_run(tmp_path, [probe("<b>x</b>")]))
    assert "&lt;b&gt;x" in results._repr_html_()
    assert "<b>" not in results._repr_html_()
    assert results.plot("ranking")._repr_png_().startswith(b"\x89PNG")


def test_an_earlier_export_is_never_left_with_old_data(tmp_path):
    write_report(load(write_run(tmp_path, [probe(status="lost")])), export=True)
    (tmp_path / "plots" / "ranking.svg").write_text("old")
    write_report(load(write_run(tmp_path, [probe(status="won")])))
    assert "<svg" in (tmp_path / "plots" / "ranking.svg").read_text("utf-8")
    assert not list((tmp_path / "plots").glob("causes.*"))


@pytest.mark.slow
def test_every_plot_keeps_its_text_inside_and_each_agent_its_colour(tmp_path):
    agents = ["baseline", "_$a$", "a very long label " * 4, *(f"memory {at}" for at in range(9))]
    asked = [history(at, verdicts={128: "un", 512: "yn"}, model="made-up") for at in agents]
    results = load(write_run(tmp_path, [*varied(agents, 10), *asked]))
    colours = {}
    for name in PLOTS.keys() - {"map"}:  # Nobody changes rooms here.
        figure = results.plot(name)
        renderer = FigureCanvasAgg(figure).get_renderer()
        figure.draw(renderer)
        whole, page = figure.get_tightbbox(renderer), figure.bbox_inches
        assert page.contains(*whole.min) and page.contains(*whole.max), name
        assert any(text.get_text().endswith(r"_\$a\$") for text in figure.findobj(Text)), name
        if name in ("dials", "tradeoff", "progress"):
            handles = figure.legends[0].legend_handles
            colours[name] = [handle.get_color() for handle in handles[: len(agents)]]
    assert colours["dials"] == colours["tradeoff"] == colours["progress"]
    assert len(set(colours["dials"])) == len(agents)


def test_score_over_steps_carries_a_finished_episode_forward(tmp_path):
    traces = [free_play(game="short", scores=(4,)), free_play(game="long", scores=(0, 2, 0))]
    (line,) = load(write_run(tmp_path, traces)).plot("progress").axes[0].lines
    assert list(line.get_ydata()) == [0, 0.5, 0.75, 0.5]


def test_the_pareto_front_drops_whoever_pays_more_for_no_more():
    table = pd.DataFrame({"cost": [10, 10, 20, 30, 40], "score": [0.1, 0.2, 0.2, 0.9, 0.5]})
    assert list(pareto_front(table).index) == [1, 3]


def test_a_memory_has_its_colour_whoever_else_played(tmp_path):
    def colours(*agents):
        folder = tmp_path / agents[0]
        results = load(write_run(folder, [probe(agent) for agent in agents]))
        axes = results.plot("ranking").axes[0]
        names = [label.get_text() for label in axes.get_yticklabels()]
        return dict(zip(names, (bar.get_facecolor() for bar in axes.patches), strict=True))

    first, second = colours("mine", "linked", "mem0"), colours("yours", "mem0", "linked", "mine")
    assert first.keys() == {"mine", "linked (ours)", "mem0"}
    assert first.items() < second.items()
    assert len(set(second.values())) == 4


def test_the_glossary_has_each_agent_ability_and_probe():
    glossary = read_yaml(Path(answers.__file__).with_name("glossary.yaml"))
    assert glossary["agents"].keys() == BUILT_IN.keys()
    assert set(glossary["abilities"]["house"]) == set(house_questions.ABILITIES)
    assert set(glossary["abilities"]["house-2"]) == set(life_questions.ABILITIES)
    assert set(PROBES) <= glossary["suites"].keys() <= SUITES.keys()


def test_a_users_own_ability_and_two_versions_of_a_memory_are_explained(tmp_path):
    def played(label, top_k):
        conditions = Conditions(shared={}, agent={"options": {"top_k": top_k, "cutoff": 0}})
        own = {"contestant": "retrieval", "suite": "histories", "abilities": ["where", "why"]}
        return history(label, conditions=conditions, **own)

    page = write_report(load(write_run(tmp_path, [played("few", 2), played("many", 9)]))).read_text(
        "utf-8"
    )
    assert "where</dt><dd>For example: Where is parcel 0?" in page
    assert re.search(r"many</dt><dd>Stores each step[^<]* Here with top_k: 9\.<", page)
