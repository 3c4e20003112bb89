"""A decision as one HTML file that needs no network."""

import base64
import hashlib
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from inspect_verdict.base import count, natural, paused_collector
from inspect_verdict.render.casebook import Casebook
from inspect_verdict.render.facets import NOT_PASSED
from inspect_verdict.render.marks import ORDER, STANDINGS
from inspect_verdict.render.outline import Outline, Plot
from inspect_verdict.render.page_data import LISTED, page_data
from inspect_verdict.render.plain import one_line, visible

SIGNATURE = "<!doctype html>\n<!-- inspect-verdict -->"

_TEMPLATES = Path(__file__).with_name("templates")
_SCRIPTS = (
    *("dom", "theme", "cases", "search", "filter", "groups", "verdict", "sheet"),
    *("address", "row", "list", "controls", "print", "main"),
)
"""The parts of the page's script, which are joined in this order."""


@paused_collector()
def page(outline: Outline, cases: Casebook) -> str:
    parts = ((_TEMPLATES / "script" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    script = "\n".join(['"use strict";', *parts])
    html = _templates().get_template("page.html")
    return html.render(
        signature=Markup(SIGNATURE),
        outline=outline,
        style=Markup((_TEMPLATES / "page.css").read_text("utf-8")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        answers={lane.candidate.card.run.info.id: lane.mark for lane in cases.lanes if cases.lanes[1:]},
        book=_book(outline, cases) if cases.cases else None,
    )


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        # Every string that a template prints passes through here, so none can be forgotten.
        finalize=lambda value: visible(value) if isinstance(value, str) and not isinstance(value, Markup) else value,
    )
    environment.filters.update(one_line=one_line, count=count, number="{:,}".format, place=_place)
    environment.globals.update(STANDINGS=STANDINGS)
    return environment


def _place(value: float, plot: Plot) -> float:
    """How far along the plot's axis a value lies, from 0 to 100."""
    low, high = plot.ends
    return round(100 * min(max((value - low) / (high - low), 0), 1), 2)


def _book(outline: Outline, cases: Casebook) -> dict[str, Any]:
    """The cases' data, and the choices that their filters offer."""
    groups = Counter(case.group for case in cases.cases[:LISTED])
    marks = {mark for group in groups for mark in (group.mark, *(check.mark for check in group.checks))}
    sizes: Counter[int] = Counter()
    for group, size in groups.items():
        sizes.update(dict.fromkeys(group.findings, size))
    data = page_data(cases, outline.findings)
    return {
        "index": Markup(data.listing),
        "first": Markup(data.first),
        "packed": map(Markup, data.packed),
        "left_out": data.left_out,
        "shows": ["All", *(["Blocking"] if cases.blocking else []), *(mark.word for mark in ORDER if mark in marks)],
        "runs": [(lane.candidate.card.run.info.id, lane.name) for lane in cases.lanes],
        "checks": list({c.name: (c.name, c.name) for group in groups for c in group.checks if c.name}.values()),
        "tags": [(tag, tag) for tag in sorted({tag for group in groups for tag in group.tags}, key=natural)],
        "groupable": not marks.isdisjoint(NOT_PASSED),
        "sizes": sizes,
    }
