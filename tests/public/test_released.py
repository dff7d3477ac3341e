"""All that the manual shows is still there. Additions pass."""

import re
from pathlib import Path

import pytest
from public import surface
from scripted import ScriptedServer

from twagents import InputError, Step
from twagents.yamlfile import read_yaml

pytestmark = pytest.mark.report

RELEASED = read_yaml(Path(__file__).with_name("released.yaml"))


def gone(section, offered):
    offered = {topic: set(names) for topic, names in offered}
    lost = [topic for topic in RELEASED[section] if topic not in offered]
    for topic, names in RELEASED[section].items():
        lost += [
            f"{topic}: {it}" for it in (names or "").split() if it not in offered.get(topic, ())
        ]
    return lost


def broken(module):
    """In the file, `.member` belongs to the last name before it."""
    reasons, owner = [], ""
    for name, call in re.findall(r"([.\w]+)(\(.*?\))?", RELEASED["python"][module]):
        owner, name = (owner, owner + name) if name.startswith(".") else (name, name)
        try:
            found = surface.find(f"{module}:{name}")
        except AttributeError:
            reasons.append(f"{name} is gone")
            continue
        if call:
            changes = surface.broken_calls(call[1:-1], surface.parameters(found))
            reasons += [f"{name}: {it}" for it in changes]
    return reasons


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    server, folder = ScriptedServer(), tmp_path_factory.mktemp("run")
    yield folder, surface.play(server, folder)
    server.close()


@pytest.mark.parametrize("module", RELEASED["python"])
def test_names_stay_and_take_the_same_calls(module):
    assert broken(module) == []


@pytest.mark.parametrize(
    "section", ["commands", "settings", "agents", "suites", "events", "checkout"]
)
def test_what_users_type_and_parse_stays(section):
    assert gone(section, getattr(surface, section)()) == []


def test_a_plug_in_gets_every_service(run):
    assert gone("services", surface.services(run[0])) == []


def test_a_run_writes_the_same_files(run):
    assert gone("run folder", surface.run_folder(run[0])) == []


def test_the_results_have_the_columns_of_their_files(run):
    for table in ("episodes", "questions"):
        columns = set(RELEASED["run folder"][f"{table}.csv"].split())
        assert columns - set(getattr(run[1], table)) == set()


def test_only_python_names_that_the_manual_shows_are_pinned():
    pages = [surface.ROOT / "README.md", *surface.ROOT.glob("docs/*.md")]
    shown = set(re.findall(r"\w+", "".join(page.read_text(encoding="utf-8") for page in pages)))
    without_parameters = re.sub(r"\(.*?\)", "", " ".join(RELEASED["python"].values()))
    assert set(re.findall(r"\w+", without_parameters)) - shown == set()


def test_plots_keep_their_names(run):
    results = run[1]
    for name in set(RELEASED["plots"].split()) - set(results.plots):
        with pytest.raises(InputError, match=f'no data for "{name}"'):
            results.plot(name)


def test_a_lost_method_or_flag_is_noticed(monkeypatch):
    monkeypatch.delattr(Step, "as_text")
    assert broken("twagents") == ["Step.as_text is gone"]
    fewer = [(name, set(flags) - {"--replay"}) for name, flags in surface.commands()]
    assert gone("commands", fewer) == ["run: --replay"]


@pytest.mark.parametrize(
    ("changed", "reasons"),
    [
        (lambda a, b=1, new=2, *, c=3, d=4: None, []),
        (lambda a=0, b=1, c=3: None, []),
        (lambda a, b=1: None, ["c is gone"]),
        (lambda a, new=2, b=1, *, c=3: None, ["the order differs"]),
        (lambda a, *, b=1, c=3: None, ["the order differs"]),
        (lambda a, b, *, c=3, d: None, ["b is now required", "d is now required"]),
    ],
)
def test_a_change_of_parameters_fails_only_if_it_breaks_a_call(changed, reasons):
    assert surface.broken_calls("a, b=, *, c=", surface.parameters(changed)) == reasons
