"""A split's rows as cases, each with its manifest entry."""

from collections.abc import Callable, Iterable

from msgspec.structs import force_setattr

from inspect_verdict.base import VerdictError, count, short_label
from inspect_verdict.cases.case import Case, CaseEntry
from inspect_verdict.cases.mapping import RowMapping, cases_of
from inspect_verdict.cases.sources.source import OpenedSource, PlacedRows

ProgressCallback = Callable[[str, int], None]
"""Told a split's name and the rows read so far."""


def read_split(
    data: OpenedSource,
    split: str,
    mapping: RowMapping | None,
    progress: ProgressCallback | None = None,
    frozen: Iterable[CaseEntry] = (),
) -> list[tuple[CaseEntry, Case]]:
    """Read the cases of one split, each with its manifest entry.

    A case without an id is named after its content, and its repeats get -2, -3 and so on.
    A case that a version 1 manifest has `frozen` with nulls in its tools keeps the digest that it has there.
    """
    rows = data.rows(split, mapping)
    if split in data.sizes and data.source.limit is None and not frozen:
        rows = _check_declared_size(rows, data, split)
    repeats: dict[str, int] = {}
    identified = []
    known: set[str] = set()
    for case in cases_of(_report_progress(rows, split, progress) if progress else rows, mapping):
        digest = case.digest
        if (
            frozen
            and (case.tools or case.expected_tool_calls)
            and digest not in (known := known or {e.digest for e in frozen})
        ):
            digest = first if (first := case.digest_with(lambda tools: tools)) in known else digest
        if not case.id:
            name = digest[:16]
            repeats[name] = number = repeats.get(name, 0) + 1
            # The case was made a moment ago, and nothing else holds it.
            force_setattr(case, "id", name if number == 1 else f"{name}-{number}")
        identified.append((CaseEntry(case.id, digest, case.source_id and short_label(case.source_id), case.tags), case))
    if not identified:
        raise VerdictError(f"The split {split!r} of {data.source} has no rows.")
    return identified


def _check_declared_size(rows: PlacedRows, data: OpenedSource, split: str) -> PlacedRows:
    """Refuse a split that differs in size from its card, as Datasets does. A file may have been cut short."""
    found = 0
    for row in rows:
        found += 1
        yield row
    if found != data.sizes[split]:
        raise VerdictError(
            f"The card of {data.source} gives the split {split!r} {count(data.sizes[split], 'row')}, and its files "
            f"hold {found:,}. Restore the files or correct num_examples; or take the rows that are there with --limit."
        )


def _report_progress(rows: PlacedRows, split: str, progress: ProgressCallback) -> PlacedRows:
    for number, row in enumerate(rows, 1):
        if not number % 200:
            progress(split, number)
        yield row
