"""A result as one HTML file that needs no network."""

import base64
import hashlib
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from inspect_verdict.base import count, paused_collector
from inspect_verdict.render.badges import STANDINGS
from inspect_verdict.render.cases.listing import CaseList
from inspect_verdict.render.escaping import one_line, visible
from inspect_verdict.render.layout import filled_columns
from inspect_verdict.render.outlines.outline import Outline, Plot
from inspect_verdict.render.page_data import page_data

_SIGNATURE = "<!doctype html>\n<!-- inspect-verdict -->"
_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = (
    *("dom", "theme", "cases", "search", "filter", "groups", "verdict", "detail"),
    *("address", "row", "list", "controls", "print", "main"),
)
"""The parts of the page's script, which are joined in this order."""


@paused_collector()
def page(outline: Outline, cases: CaseList) -> str:
    """Draw an outline, with the data from which the page's script draws the cases."""
    parts = ((_TEMPLATES / "script" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    script = "\n".join(['"use strict";', *parts])
    return _template().render(
        signature=Markup(_SIGNATURE),
        outline=outline,
        style=Markup((_TEMPLATES / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        cases=page_data(cases, outline) if cases.cases else None,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        # A template is compiled for one use, so optimising it costs more than it saves.
        optimized=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Every string that a template prints passes through here, so none can be forgotten.
        finalize=lambda value: visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.filters.update(
        one_line=one_line, count=count, number="{:,}".format, place=_place, filled_columns=filled_columns
    )
    return environment.get_template("page.html", globals={"STANDINGS": STANDINGS})


def _place(value: float, plot: Plot) -> float:
    """How far along the plot's axis a value lies, from 0 to 100."""
    low, high = plot.ends
    return round(100 * min(max((value - low) / (high - low), 0), 1), 2)
