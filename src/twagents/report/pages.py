"""Renders the HTML templates, which escape every value that they are given."""

from typing import Any

import jinja2

from twagents.analysis import wording
from twagents.report import answers
from twagents.report.escaping import shareable
from twagents.report.verdict import MEASURE_NAMES

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("twagents.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["shareable"] = shareable
_TEMPLATES.globals |= {"answers": answers, "wording": wording, "measure_names": MEASURE_NAMES}


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
