"""`twagents list`: the agents and suites that there are, and their options."""

import inspect
import json
from importlib.metadata import entry_points

from pydantic import BaseModel
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from twagents.agents import services
from twagents.agents.options import options_model
from twagents.agents.plugins.factory import ENTRY_POINTS, find_factory
from twagents.agents.registry import BUILT_IN, BuiltIn, Needs
from twagents.agents.spec import missing_libraries
from twagents.libraries import install_command
from twagents.suites import SUITES


def print_catalogue(console: Console) -> None:
    console.rule("Agents")
    for name, built_in in BUILT_IN.items():
        factory = find_factory(name).load()
        options = options_model(factory, services.ALL)
        summary = inspect.cleandoc(factory.__doc__ or "").partition("\n")[0]
        _print_entry(console, name, f"{summary}\n{_needs(built_in, options)}", options)
    for point in entry_points(group=ENTRY_POINTS):
        _print_entry(console, point.name, f"A plug-in: {point.value}", None)
    console.rule("Suites")
    for name, suite in SUITES.items():
        kind = "A probe. " if suite.is_probe else ""
        _print_entry(console, name, f"{kind}{suite.summary}", suite.options)


def _needs(built_in: BuiltIn, options: type[BaseModel]) -> str:
    needs = built_in.needs
    if not isinstance(needs, Needs):
        needs = needs(dict(options()))
    facts = ["Installed."]
    if missing_libraries(built_in):
        facts = [f"Not installed. {install_command(built_in.extra)}"]
    if needs.model:
        facts.append("Needs tool calling." if needs.tools else "Needs no tool calling.")
        facts.append(f"Smallest context: {needs.smallest_context:,} tokens.")
    if built_in.licence:
        facts.append(f"Licence of its library: {built_in.licence}.")
    return " ".join(facts)


def _print_entry(console: Console, name: str, about: str, options: type[BaseModel] | None) -> None:
    console.print(Text(name, "bold"))
    console.print(Padding(Text(about), (0, 0, 0, 2), expand=False))
    table = Table.grid(padding=(0, 2))
    for option, field in (options.model_fields if options else {}).items():
        default = "(required)" if field.is_required() else json.dumps(field.default, default=str)
        choices = [
            choice
            for choice in getattr(field.annotation, "__args__", ())
            if isinstance(choice, str)
        ]
        words = (field.description or "") + (f" ({', '.join(choices)})" if choices else "")
        table.add_row(Text(f"{option}: {default}", "cyan"), Text(words))
    if table.rows:
        console.print(Padding(table, (0, 0, 0, 4), expand=False))
