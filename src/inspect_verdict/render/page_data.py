"""The data that a page carries of its cases: a list of them all, and their texts in compressed blocks."""

import base64
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec
from markupsafe import Markup
from msgspec.structs import astuple

from inspect_verdict.base import count, natural
from inspect_verdict.decide import FindingKind
from inspect_verdict.render.badges import NOT_PASSED, ORDER, STATUSES
from inspect_verdict.render.cases.details import AttemptView, CaseSide
from inspect_verdict.render.cases.facets import Facets, facets_of
from inspect_verdict.render.cases.listing import CaseList, CaseView, ListedRun
from inspect_verdict.render.escaping import inert_json, visible
from inspect_verdict.render.outlines.outline import Outline

LISTED = 200_000
"""The most cases in the list."""
DETAILED = 20_000
"""The most cases with their text."""
TEXT_BYTES = 60_000_000
"""The most that those take up before compression, which is what a browser must hold and search."""
CASE_BYTES = 5_000_000
"""The most that one of them takes up."""
BLOCK_BYTES = 250_000
_CASES_PER_FINDING = 50

T = TypeVar("T")


class PageData(NamedTuple):
    """What the page's template needs of the cases.

    `listing` and `first_block` are JSON that is safe in a script element. The first block is not compressed, so
    that the page shows its first cases at once. `filters` are the buttons above the list, `runs`, `checks` and `tags`
    are the menus' values with their labels, and `named_by` counts the cases of the finding at each place.
    """

    listing: Markup
    first_block: Markup
    compressed_blocks: list[Markup]
    left_out: str
    filters: list[str]
    runs: dict[str, str]
    checks: dict[str, str]
    tags: dict[str, str]
    has_failures: bool
    named_by: Counter[int]


def page_data(cases: CaseList, outline: Outline) -> PageData:
    """Pack the cases for the page's script, and gather the choices that its filters offer."""
    first, compressed, detailed = b"[]", list[Markup](), 0
    for block in _blocks(_texts(cases)):
        data = b"[%b]" % b",".join(block)
        if detailed:
            compressed.append(Markup(base64.b64encode(zlib.compress(data, 3)).decode()))
        else:
            first = data
        detailed += len(block)
    statuses = Counter(case.status for case in cases.cases[:LISTED])
    badges = {badge for status in statuses for badge in (status.badge, *(check.badge for check in status.checks))}
    named_by: Counter[int] = Counter()
    for status, size in statuses.items():
        named_by.update(dict.fromkeys(status.findings, size))
    return PageData(
        listing=Markup(inert_json(msgspec.json.encode(_listing(cases, outline)).decode())),
        first_block=Markup(inert_json(first.decode())),
        compressed_blocks=compressed,
        left_out=" ".join(_left_out(cases, detailed)),
        filters=["All", *(["Blocking"] if cases.blocking else []), *(one.word for one in ORDER if one in badges)],
        runs={run.id: run.name for run in cases.runs},
        checks={check.name: check.name for status in statuses for check in status.checks if check.name},
        tags={tag: tag for tag in sorted({tag for status in statuses for tag in status.tags}, key=natural)},
        has_failures=not badges.isdisjoint(NOT_PASSED),
        named_by=named_by,
    )


def _listing(cases: CaseList, outline: Outline) -> dict[str, Any]:
    """The list of cases. Graded scores can give each its own status, so a status is an array of places in tables."""
    listed, shown = cases.cases[:LISTED], cache(visible)
    statuses = _numbered(case.status for case in listed)
    checks = _numbered(check for status in statuses for check in status.checks)
    badges = _numbered(ORDER)
    exceptions = {reason.finding for reason in outline.reasons() if reason.exception}
    return {
        "ids": [visible(case.id) for case in listed],
        "statusOf": [statuses[case.status] for case in listed],
        "baselineOnly": [place for place, case in enumerate(listed) if case.candidate is None],
        "statuses": [
            (
                *(one.run, badges[one.badge], one.words, [*map(checks.get, one.checks)], [*map(shown, one.tags)]),
                *(one.findings, one.blocking, one.ran),
            )
            for one in statuses
        ],
        "checks": [(shown(check.name), badges[check.badge], check.note) for check in checks],
        "badges": ORDER,
        "notPassed": sorted(badge.word for badge in NOT_PASSED),
        "verdictBadges": list(STATUSES.items()),
        "findings": [
            {
                "check": finding.check and shown(finding.check),
                "blocks": finding.kind is not FindingKind.NOTE,
                "exception": visible(finding.message) if place in exceptions else "",
            }
            for place, finding in enumerate(outline.findings)
        ],
        "runs": _all_visible(msgspec.to_builtins(list(map(_run, cases.runs))), shown),
    }


def _run(run: ListedRun) -> dict[str, object]:
    return {
        "id": run.id,
        "title": run.title,
        "name": run.name,
        "show": run.candidate.show_command,
        "showBaseline": run.baseline and run.baseline.show_command,
        "viewers": {side.label: side.viewers for side in (run.candidate, run.baseline) if side},
    }


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _all_visible(value: Any, shown: Callable[[str], str]) -> Any:
    """JSON values with every string `shown`, so that none can be forgotten."""
    if type(value) is dict:
        return {shown(k): shown(v) if type(v) is str else _all_visible(v, shown) for k, v in value.items()}
    if type(value) is list or type(value) is tuple:
        return tuple([shown(item) if type(item) is str else _all_visible(item, shown) for item in value])
    return value


def _field_escaper() -> Callable[[Any], Any]:
    """A function that makes all the text in a field `visible`. It is cached, since cases share most fields."""
    shown = lru_cache(maxsize=4096)(visible)

    @lru_cache(maxsize=4096, typed=True)
    def escaped(value: Any) -> Any:
        return visible(value) if type(value) is str else _all_visible(msgspec.to_builtins(value), shown)

    return escaped


def _case_json(place: int, view: CaseView, facets: Facets | None, escaped: Callable[[Any], Any]) -> bytes:
    sides = []
    for side in view.sides:
        attempts = tuple([AttemptView(*map(escaped, astuple(attempt))) for attempt in side.attempts])
        sides.append(CaseSide(side.label, visible(side.case), attempts, side.shown))
    return msgspec.json.encode((place, sides, facets and {escaped(key): escaped(own) for key, own in facets.items()}))


def _cases_to_carry(cases: CaseList) -> list[int]:
    """The first few cases of every finding, so that a large one leaves room for the others, and then the rest."""
    ran = [place for place, case in enumerate(cases.cases[:LISTED]) if case.status.ran]
    seen: Counter[int] = Counter()
    first = []
    for place in ran:
        if wanted := [finding for finding in cases.cases[place].status.findings if seen[finding] < _CASES_PER_FINDING]:
            seen.update(wanted)
            first.append(place)
    return list(islice(dict.fromkeys([*first, *ran]), DETAILED))


def _texts(cases: CaseList) -> Iterator[bytes]:
    """Each case that fits, as JSON: its place in the list, its sides and, if it did not pass, its facets."""
    escaped = _field_escaper()
    wanted, room, size = _cases_to_carry(cases), TEXT_BYTES, 20
    while wanted:
        batch, wanted, read = wanted[:size], wanted[size:], 1
        for place, view in cases.read(batch).items():
            facets = facets_of(view, cases) if view.case.status.badge in NOT_PASSED else None
            text = _case_json(place, view, facets, escaped)
            read += len(text)
            if len(text) <= CASE_BYTES:
                if (room := room - len(text)) < 0:
                    return
                yield text
        # Reading many cases at once is faster, but long transcripts must not fill the memory.
        size = max(min(size * 10, size * CASE_BYTES // read), 1)


def _blocks(texts: Iterable[bytes]) -> Iterator[list[bytes]]:
    block, size = [], 0
    for text in texts:
        block.append(text)
        if (size := size + len(text)) >= BLOCK_BYTES:
            yield block
            block, size = [], 0
    if block:
        yield block


def _left_out(cases: CaseList, detailed: int) -> Iterator[str]:
    total = len(cases.cases)
    if total > LISTED:
        yield f"The list holds the first {LISTED:,} of {total:,} cases."
    if (ran := sum(case.status.ran for case in cases.cases)) > detailed:
        yield (
            f"This page has the text of {count(detailed, 'case')}, blocking ones first, and leaves out that of the "
            f"other {ran - detailed:,}, which `verdict show` prints. A page holds the text of up to {DETAILED:,} cases "
            f"or {TEXT_BYTES / 1e6:g} MB, and up to {CASE_BYTES / 1e6:g} MB for one case."
        )
    if unnamed := sum(run.unnamed for run in cases.runs):
        yield f"Not listed: {count(unnamed, 'case')} that never ran, which the logs count but do not name."
