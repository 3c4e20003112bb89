"""What a page carries of its cases: a list of all, and their texts in compressed blocks."""

import base64
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

from inspect_verdict.base import count
from inspect_verdict.decide import Finding, FindingKind
from inspect_verdict.render.casebook import Casebook, Lane
from inspect_verdict.render.facets import NOT_PASSED, facets_of
from inspect_verdict.render.marks import ORDER, STATUSES
from inspect_verdict.render.plain import inert_json, visible

LISTED = 200_000
"""The most cases in the list."""
DETAILED = 20_000
"""The most cases with their text."""
TEXT_BYTES = 60_000_000
"""The most that those take up before compression, which is what a browser must hold and search."""
CASE_BYTES = 5_000_000
"""The most that one of them takes up."""
BLOCK_BYTES = 250_000
_PER_FINDING = 50

T = TypeVar("T")


class PageData(NamedTuple):
    """`listing` and `first` are JSON that is safe in a script element. `packed` holds the other blocks of texts.

    The first block is not compressed, so that the page shows its first cases at once.
    """

    listing: str
    first: str
    packed: list[str]
    left_out: str


def page_data(cases: Casebook, findings: Sequence[Finding]) -> PageData:
    """Pack the cases for the page's script."""
    shown = lru_cache(maxsize=4096)(visible)
    first, packed, detailed = b"[]", list[str](), 0
    for block in _blocks(_texts(cases, shown)):
        data = b"[%b]" % b",".join(block)
        if detailed:
            packed.append(base64.b64encode(zlib.compress(data, 3)).decode())
        else:
            first = data
        detailed += len(block)
    index = msgspec.json.encode(_index(cases, findings))
    return PageData(
        inert_json(index.decode()), inert_json(first.decode()), packed, " ".join(_left_out(cases, detailed))
    )


def _index(cases: Casebook, findings: Sequence[Finding]) -> dict[str, Any]:
    """Graded scores can make every case a group of its own, so groups are arrays that point into shared tables."""
    listed, shown = cases.cases[:LISTED], cache(visible)
    groups = _numbered(case.group for case in listed)
    checks = _numbered(check for group in groups for check in group.checks)
    marks = _numbered(ORDER)
    return {
        "ids": [visible(case.id) for case in listed],
        "groupOf": [groups[case.group] for case in listed],
        "baselineOnly": [place for place, case in enumerate(listed) if case.candidate is None],
        "groups": [
            (
                *(g.run, marks[g.mark], g.words, [*map(checks.get, g.checks)], [*map(shown, g.tags)]),
                *(g.findings, g.blocking, g.ran),
            )
            for g in groups
        ],
        "checks": [(shown(check.name), marks[check.mark], check.note) for check in checks],
        "marks": ORDER,
        "notPassed": sorted(mark.word for mark in NOT_PASSED),
        "statuses": [(status, mark) for status, mark in STATUSES.items()],
        "findings": [(one.check and shown(one.check), one.kind is not FindingKind.NOTE) for one in findings],
        "runs": _all_visible(msgspec.to_builtins(list(map(_run, cases.lanes))), shown),
    }


def _run(lane: Lane) -> dict[str, object]:
    return {
        "id": lane.candidate.card.run.info.id,
        "title": lane.title,
        "name": lane.name,
        "show": lane.candidate.show_command,
        "showBaseline": lane.baseline and lane.baseline.show_command,
        "viewers": {side.label: side.viewers for side in (lane.candidate, lane.baseline) if side},
    }


def _numbered(items: Iterable[T]) -> dict[T, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _all_visible(value: Any, shown: Callable[[str], str]) -> Any:
    """JSON values with every string `shown`, so that none can be forgotten."""
    if type(value) is dict:
        return {shown(k): shown(v) if type(v) is str else _all_visible(v, shown) for k, v in value.items()}
    if type(value) is list or type(value) is tuple:
        return [shown(item) if type(item) is str else _all_visible(item, shown) for item in value]
    return value


def _wanted(cases: Casebook) -> list[int]:
    """The first few cases of every finding, so that a large one leaves room for the others, and then the rest."""
    ran = [place for place, case in enumerate(cases.cases[:LISTED]) if case.group.ran]
    seen: Counter[int] = Counter()
    first = []
    for place in ran:
        if wanted := [finding for finding in cases.cases[place].group.findings if seen[finding] < _PER_FINDING]:
            seen.update(wanted)
            first.append(place)
    return list(islice(dict.fromkeys([*first, *ran]), DETAILED))


def _texts(cases: Casebook, shown: Callable[[str], str]) -> Iterator[bytes]:
    """Each case that fits, as JSON: its place in the list, its sides and, if it did not pass, its facets."""
    wanted, room, size = _wanted(cases), TEXT_BYTES, 20
    while wanted:
        batch, wanted, read = wanted[:size], wanted[size:], 1
        for place, sheet in cases.sheets(batch).items():
            facets = facets_of(sheet, cases) if sheet.entry.group.mark in NOT_PASSED else None
            text = msgspec.json.encode(_all_visible(msgspec.to_builtins((place, sheet.sides, facets)), shown))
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


def _left_out(cases: Casebook, detailed: int) -> Iterator[str]:
    total = len(cases.cases)
    if total > LISTED:
        yield f"The list holds the first {LISTED:,} of {total:,} cases."
    if (ran := sum(case.group.ran for case in cases.cases)) > detailed:
        yield (
            f"This page has the text of {count(detailed, 'case')}, blocking ones first, and leaves out that of the "
            f"other {ran - detailed:,}, which `verdict show` prints. A page holds the text of up to {DETAILED:,} cases "
            f"or {TEXT_BYTES / 1e6:g} MB, and up to {CASE_BYTES / 1e6:g} MB for one case."
        )
    if unnamed := sum(lane.unnamed for lane in cases.lanes):
        yield f"Not listed: {count(unnamed, 'case')} that never ran, which the logs count but do not name."
