"""The experiments that ship, and those that the manual shows, can be planned."""

import re

import pytest
import yaml
from figures import PAGES, ROOT
from playing import command

from twagents.runner.driver import plan_of
from twagents.runner.planning.experiment import Experiment, GameEntry
from twagents.runner.request import make_request


def with_its_extras(file):
    extras = set(re.findall("mem0|agentscope|memorizz", file.read_text(encoding="utf-8")))
    return pytest.param(file, id=file.name, marks=[pytest.mark.extra(it) for it in extras])


@pytest.mark.parametrize(
    "file", [with_its_extras(it) for it in sorted(ROOT.glob("configs/*.yaml"))]
)
def test_a_ready_experiment_gives_every_agent_games(file, tmp_path):
    assert all(plan_of(make_request(file, tmp_path)).episodes_by_label().values())


def test_the_examples_of_the_settings_page_can_be_planned(tmp_path):
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    examples = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.S))
    assert [len(plan_of(make_request(it, tmp_path)).series) for it in examples] == [34, 1, 24]


def test_the_settings_page_lists_each_ready_experiment_and_the_hosted_ones_bound(tmp_path):
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    assert set(re.findall(r"configs/(\w+)", page)) == {it.stem for it in ROOT.glob("configs/*")}
    said = command("run", ROOT / "configs/hosted.yaml", "--dry-run", cwd=tmp_path).stdout
    episodes, dollars = re.findall(r"^total +(\S+).* (\$\S+)", said, re.M)[0]
    assert f"counts {episodes} episodes, and bounds them at {dollars}." in page


def test_the_readmes_experiment_can_be_planned(tmp_path):
    (example,) = re.findall(r"```yaml\n(.*?)```", PAGES[0].read_text(encoding="utf-8"), re.S)
    assert all(
        plan_of(make_request(yaml.safe_load(example), tmp_path)).episodes_by_label().values()
    )


def test_the_settings_page_names_every_setting():
    page = (ROOT / "docs/experiments.md").read_text(encoding="utf-8")
    names = {*Experiment.model_fields, *GameEntry.model_fields} - {"format", "recorded"}
    assert [name for name in names if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda it: it.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text("utf-8")):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings
            ]


@pytest.mark.parametrize(
    ("name", "shown"), [("agents", "under the mat"), ("games", "look ("), ("linked", "blue pot")]
)
def test_the_first_python_example_of_a_page_runs(name, shown, capsys):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[0], {})
    assert shown in capsys.readouterr().out
