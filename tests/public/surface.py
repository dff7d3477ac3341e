"""Lists what twagents offers today, in the terms of `released.yaml`."""

import csv
import inspect
import re
import sqlite3
import tomllib
from contextlib import closing
from importlib import import_module
from pathlib import Path

import typer
from playing import RECALL, experiment, traces
from pydantic import TypeAdapter
from typer.testing import CliRunner

import twagents
from twagents.cli.app import app
from twagents.models.settings import EmbedderSettings, ModelSettings
from twagents.runner.planning.experiment import Experiment
from twagents.suites import SUITES
from twagents.trace.events import Event, Note

ROOT = Path(__file__).parents[2]


def find(name):
    """What a name such as `twagents.game:Game.step` stands for. A field is found as None."""
    module, _, path = name.partition(":")
    found = import_module(module)
    first, *rest = path.split(".")
    found = getattr(found, first)
    for part in rest:
        found = getattr(found, part, None) if part in members(found) else getattr(found, part)
    return found


def members(kind):
    """Methods, properties, fields, and the attributes that its methods set."""
    names = set()
    for base in kind.__mro__:
        if base.__module__.startswith("twagents"):
            names |= {*vars(base), *vars(base).get("__annotations__", ())}
            for targets in re.findall(
                r"^ +(self\.[\w., ]+?)(?::.*)? = ", inspect.getsource(base), re.M
            ):
                names |= set(re.findall(r"self\.(\w+)", targets))
    return names


def parameters(function):
    """As in `a, b=, *, c=`, where `=` marks one with a default."""
    bare = [
        it.replace(annotation=it.empty, default=it.empty if it.default is it.empty else "")
        for it in inspect.signature(function).parameters.values()
        if it.name != "self"
    ]
    return str(inspect.Signature(bare))[1:-1].replace("''", "")


def broken_calls(old, new):
    """Why a call that fitted the `old` parameters may not fit the `new` ones."""

    def parse(text):
        before, _, after = text.partition("*, ")
        return re.findall(r"[*\w]+", before), dict(re.findall(r"([*\w]+)(=?)", before + after))

    (old_order, was), (new_order, now) = parse(old), parse(new)
    reasons = [f"{it} is gone" for it in was if it not in now]
    if not reasons and new_order[: len(old_order)] != old_order:
        reasons.append("the order differs")
    required = [it for it, default in now.items() if not default and not it.startswith("*")]
    return reasons + [f"{it} is now required" for it in required if was.get(it, "=")]


def fields(schema, definitions=None):
    """A JSON schema's fields at any depth, as `model.prices.input` and `mode=free`."""
    definitions = definitions or schema.get("$defs", {})
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for choice in schema.get("enum", [schema["const"]] if "const" in schema else []):
        yield f"={choice}"
    for inner in [*schema.get("anyOf", []), *([schema["items"]] if schema.get("items") else [])]:
        yield from fields(inner, definitions)
    for name, inner in schema.get("properties", {}).items():
        yield f".{name}"
        yield from (f".{name}{it}" for it in fields(inner, definitions))


def names(schema, definitions=None):
    return [it.removeprefix(".") for it in fields(schema, definitions)]


def commands():
    for name, command in typer.main.get_command(app).commands.items():
        yield name, [flag for option in command.params for flag in option.opts]


def settings():
    yield "experiment", names(Experiment.model_json_schema())
    yield "model providers", ModelSettings.PROVIDERS
    yield "embedder providers", EmbedderSettings.PROVIDERS


def agents():
    """As `twagents list` shows them, which works without their extras."""
    shown = CliRunner().invoke(app, ["list"], env={"COLUMNS": "1000"}, catch_exceptions=False)
    for name, about in re.findall(r"^(\w+) *\n((?: .*\n)*)", shown.output, re.M):
        options = []
        for option, rest in re.findall(r"^    (\w+): (.*)", about, re.M):
            choices = re.search(r"\((\w+(?:, \w+)+)\) *$", rest)
            options += [
                option,
                *(f"{option}={it}" for it in (choices[1].split(", ") if choices else ())),
            ]
        if name not in SUITES:
            yield name, options


def suites():
    for name, suite in SUITES.items():
        yield name, names(suite.options.model_json_schema())


def events():
    schema = TypeAdapter(Event).json_schema()
    for name, place in schema["discriminator"]["mapping"].items():
        found = names({"$ref": place}, schema["$defs"])
        yield name, [it for it in found if it.partition("=")[0] != "event"]


def checkout():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    yield "make", re.findall(r"^(\w+):", (ROOT / "Makefile").read_text("utf-8"), re.M)
    yield "extras", project["optional-dependencies"]
    yield "scripts", project["scripts"]
    yield "config.py", re.findall(r"^([A-Z_]+) =", (ROOT / "config.py").read_text("utf-8"), re.M)
    yield "configs", [path.name for path in (ROOT / "configs").iterdir()]
    files = [ROOT / "config.py", *ROOT.glob("src/**/*.py")]
    source = "".join(it.read_text("utf-8") for it in files)
    yield "words that the source looks for or writes", re.findall(r'(?<=")[\w.]+(?=")', source)


def play(server, folder):
    witness = {"name": f"{Path(__file__).with_name('witness.py')}:Witness", "label": "witness"}
    agents = ["baseline", "recent", "oracle_memory", witness]
    games = [{**RECALL, "memory_scope": "series"}]
    embedder = {"name": "openai:scripted", "base_url": server.url}
    given = experiment(server, agents=agents, games=games, embedder=embedder)
    return twagents.run(given, out=folder, workers=1, quiet=True)


def services(folder):
    notes = [it for trace in traces(folder, "witness") for it in trace.of(Note)]
    return next(it.data for it in notes if it.name == "services").items()


def run_folder(folder):
    def listed(pattern):
        return sorted(it.name for it in folder.glob(pattern))

    yield "files", listed("[!.]*")
    yield "an agent's files", listed("witness/*")
    for table in ("episodes.csv", "questions.csv"):
        with (folder / table).open(encoding="utf-8-sig", newline="") as file:
            yield table, next(csv.reader(file))
    with closing(sqlite3.connect(folder / "responses.sqlite")) as replies:
        yield (
            "responses.sqlite",
            [
                it
                for (it,) in replies.execute("select name from sqlite_master where type = 'table'")
            ],
        )
