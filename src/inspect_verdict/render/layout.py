"""The tables, wrapped lines and cases that terminal views are made of."""

import shutil
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from click import style

from inspect_verdict.decide import Finding
from inspect_verdict.render.badges import KINDS, Badge
from inspect_verdict.render.escaping import for_terminal, one_line

COLOURS = {"good": "green", "bad": "red", "unsure": "yellow", "neutral": "blue"}


def filled_columns(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """The names of the columns that are not empty throughout."""
    return [name for name in (rows[0] if rows else ()) if any(row[name] for row in rows)]


def table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """A table as aligned lines. The first `left` columns are text, and the rest numbers."""
    cells = [[one_line(cell, 60) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  " + "  ".join(cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        for row in cells
    ]
    return [style(lines[0].rstrip(), dim=True), *map(str.rstrip, lines[1:])] if rows else []


def named_table(rows: Sequence[Mapping[str, str]], left: int = 1) -> list[str]:
    """A table of rows that name their columns, without the columns that are empty throughout."""
    header = filled_columns(rows)
    return table(header, [[row[name] for name in header] for row in rows], left)


def _wrap(text: str, indent: int) -> list[str]:
    width = min(max(shutil.get_terminal_size((120, 24)).columns, 60), 120) - indent
    lines = textwrap.wrap(one_line(text), width, break_long_words=False, break_on_hyphens=False)
    return [for_terminal(" " * indent + line) for line in lines]


def note_lines(notes: Sequence[str]) -> list[str]:
    """Notes, dimmed and wrapped."""
    return [style(line, dim=True) for note in notes for line in _wrap(note, 2)]


def badged_lines(badge: Badge, text: str) -> list[str]:
    """Wrapped text with a badge's word in its margin."""
    first, *rest = _wrap(text, 11)
    return [f"  {style(badge.word.lower().ljust(7), fg=COLOURS[badge.tone])}  {first.lstrip()}", *rest]


def finding_lines(findings: Sequence[Finding]) -> list[str]:
    """A blank line and then each finding, or nothing if there is none."""
    lines = [line for finding in findings for line in badged_lines(KINDS[finding.kind], finding.message)]
    return ["", *lines] if lines else []


def case_lines(case_id: str, fields: Mapping[str, str | None], remark: str = "") -> Iterator[str]:
    """A case in brief, with one line for each of its `fields` that has text."""
    shown = {name: text for name, text in fields.items() if text}
    yield ""
    yield f"  case {style(one_line(case_id, 80), bold=True)} {one_line(remark, 160)}".rstrip()
    for name, text in shown.items():
        yield f"    {style(name.ljust(max(map(len, shown))), dim=True)}  {one_line(text, 100)}"
