"""A decision as one HTML file that needs no network."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from itertools import islice
from typing import Any, TypeVar

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import count
from inspect_verdict.judging.codec import from_json
from inspect_verdict.render.casebook import Casebook
from inspect_verdict.render.marks import ORDER, STANDINGS, STATUSES
from inspect_verdict.render.outline import Outline, Plot
from inspect_verdict.render.plain import TEXT_LIMIT, abridged, inert_json, one_line, visible
from inspect_verdict.render.verdicts import VerdictView, view_of

SIGNATURE = "<!doctype html>\n<!-- inspect-verdict -->"

LISTED = 200_000
"""The most cases in the list."""
DETAILED = 2000
"""The most cases with their text."""
DETAIL_SIZE = 12_000_000
"""The most characters that those take up."""
_PER_FINDING = 50
_TAG_CHOICES = 200

T = TypeVar("T")


def page(outline: Outline, cases: Casebook) -> str:
    style, script = ((files(__package__) / "templates" / name).read_text("utf-8") for name in ("page.css", "page.js"))
    html = _templates().get_template("page.html")
    return html.render(
        signature=Markup(SIGNATURE),
        outline=outline,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        book=_book(cases) if cases.cases else None,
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
    environment.filters.update(verdict=_verdict, abridged=abridged)
    environment.globals.update(STANDINGS=STANDINGS, STATUSES=STATUSES)
    return environment


def _place(value: float, plot: Plot) -> float:
    """How far along the plot's axis a value lies, from 0 to 100."""
    low, high = plot.ends
    return round(100 * min(max((value - low) / (high - low), 0), 1), 2)


def _verdict(stored: str) -> VerdictView | None:
    """None for a record that cannot be read. The gate has already counted it as the grader's error."""
    try:
        return view_of(from_json(stored))
    except VerdictError:
        return None


def _book(cases: Casebook) -> dict[str, Any]:
    """What the page's script needs to list the cases, and the markup of those that are there in full."""
    listed = cases.cases[:LISTED]
    groups = _numbered(case.group for case in listed)
    checks = _numbered(check for group in groups for check in group.checks)
    marks = _numbered(mark for group in groups for mark in (group.mark, *(check.mark for check in group.checks)))
    tags = Counter(tag for case in listed for tag in case.group.tags)
    shown = cache(visible)
    # Graded scores can make every case a group of its own, so groups are arrays that point into shared tables.
    data = {
        "ids": [visible(case.id) for case in listed],
        "groupOf": [groups[case.group] for case in listed],
        "groups": [
            (
                g.run,
                marks[g.mark],
                g.words,
                [*map(checks.get, g.checks)],
                [*map(shown, g.tags)],
                g.findings,
                g.blocking,
                g.ran,
            )
            for g in groups
        ],
        "checks": [(shown(check.name), marks[check.mark], check.note) for check in checks],
        "marks": list(marks),
        "runs": [{"title": visible(lane.title), "show": visible(lane.candidate.show_command)} for lane in cases.lanes],
    }
    details = dict(_details(cases))
    return {
        "data": Markup(inert_json(msgspec.json.encode(data).decode())),
        "details": details.values(),
        "shows": [
            "All",
            *(["Blocking"] if cases.blocking else []),
            *(mark.word for mark in ORDER if mark in marks),
        ],
        "runs": [lane.title for lane in cases.lanes],
        "checks": list(dict.fromkeys(check.name for check in checks if check.name)),
        "tags": sorted(tag for tag, _ in tags.most_common(_TAG_CHOICES)),
        "sizes": Counter(place for case in listed for place in case.group.findings),
        "left_out": " ".join(_left_out(cases, len(details))),
    }


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _details(cases: Casebook) -> Iterator[tuple[int, Markup]]:
    """The first few cases of every finding, so that a large one leaves room for the others, and then the rest."""
    ran = [place for place, case in enumerate(cases.cases[:LISTED]) if case.group.ran]
    seen: Counter[int] = Counter()
    first = []
    for place in ran:
        if wanted := [finding for finding in cases.cases[place].group.findings if seen[finding] < _PER_FINDING]:
            seen.update(wanted)
            first.append(place)
    template, room = _templates().get_template("case.html"), DETAIL_SIZE
    for place, sheet in cases.sheets(islice(dict.fromkeys([*first, *ran]), DETAILED)).items():
        markup = Markup(template.render(place=place, sheet=sheet))
        if (room := room - len(markup)) < 0:
            return
        yield place, markup


def _left_out(cases: Casebook, detailed: int) -> Iterator[str]:
    total = len(cases.cases)
    if total > LISTED:
        yield f"The list holds the first {LISTED:,} of {total:,} cases."
    if (ran := sum(case.group.ran for case in cases.cases)) > detailed:
        yield (
            f"To stay small, this page has the text of {count(detailed, 'case')}, blocking ones first, and leaves out "
            f"that of the other {ran - detailed:,}: search finds those by id and tag only, and `verdict show` prints "
            f"them. Texts over {TEXT_LIMIT:,} characters lose their middle."
        )
    if unnamed := sum(lane.unnamed for lane in cases.lanes):
        yield f"Not listed: {count(unnamed, 'case')} that never ran, which the logs count but do not name."
