"""Delimited text as people save it: finding the separator and the header, and refusing ragged rows."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice, pairwise, takewhile, zip_longest
from typing import NamedTuple

from inspect_verdict.base import VerdictError, clip, count
from inspect_verdict.cases.formats.rows import fold

_SEPARATORS = ",;\t|"
SAMPLE_LINES = 200
_MOST_TITLE_ROWS = 30
_LONGEST_CELL = 2**28


class _Layout(NamedTuple):
    fit: tuple[int, bool, float, int]
    separator: str
    titles: int
    """Records above the header."""
    spaced: bool
    data_above: bool
    """Whether what comes before the header looks like rows of the table, as after sorting a whole sheet."""


def delimited_rows(
    lines: Iterator[str],
    name: str,
    usual: str,
    expected: Collection[str],
    has_header: bool = True,
    require_headings: bool = False,
) -> Iterator[tuple[str, dict[str, str]]]:
    """Read a delimited file, giving each row after words that name its place.

    `usual` is the separator that the file's name implies, and `expected` columns help to find the header.
    With `require_headings`, a filled cell under no heading is an error.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    sample = list(islice(lines, SAMPLE_LINES))
    separators = usual + _SEPARATORS.replace(usual, "")
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?\n', sample[0], re.IGNORECASE)):
        separators, sample[0] = declared[1], "\n"
    wanted = set(map(fold, expected if has_header else ())) - {""}
    layout = max((_layout(sample, separator, wanted) for separator in separators), key=lambda layout: layout.fit)
    reader = csv.reader(chain(sample, lines), delimiter=layout.separator, skipinitialspace=layout.spaced, strict=True)
    line = 1
    try:
        if has_header:
            header = column_names(next(islice(reader, layout.titles, None), []), f"{name}, line {reader.line_num}")
        else:
            first = next((cells for cells in csv.reader(sample, reader.dialect) if "".join(cells).strip()), [])
            header = [str(number) for number in range(1, len(first) + 1)]
        if has_header and layout.data_above:
            raise VerdictError(
                f"{name}, line {reader.line_num}: the header has rows above it that may be data. "
                "Move it to the top, or delete them if they are a title."
            )
        model = "the header" if has_header else "the first row"
        unnamed, width = "" in header, len(header)
        last = header[-1].casefold() if width > 1 and has_header else None
        line = reader.line_num + 1
        for cells in reader:
            if cells and (cells[0].strip() or "".join(cells).strip()):
                if len(cells) != width:
                    raise VerdictError(
                        f"{name}, line {line}: the row has {count(len(cells), 'cell')} and {model} {width}. "
                        f"Give every row each cell, and put quotes around any that holds {layout.separator!r}."
                    )
                if cells[-1].strip().casefold() == last and repeats_header(cells, header):
                    raise VerdictError(f"{name}, line {line}: the header occurs again. Delete that line.")
                if reader.line_num > line and layout.separator == "\t" and _holds_whole_rows(cells):
                    raise VerdictError(
                        f"{name}, lines {line} to {reader.line_num}: these are either one row or several with stray "
                        "quotes. Save the table as CSV or JSON Lines."
                    )
                row = dict(zip(header, cells, strict=False))
                if unnamed:
                    del row[""]
                    if require_headings:
                        refuse_cells_without_heading(cells, header, f"{name}, line {line}")
                yield f"{name}, line {line}", row
            line = reader.line_num + 1
    except csv.Error as error:
        raise VerdictError(
            f'{name}, line {line}: a quote is not closed where its cell ends ({error}). Inside quotes, write " as "".'
        ) from error


def refuse_cells_without_heading(cells: list[str], header: list[str], place: str) -> None:
    """Raise if a filled cell has no heading. The row numbers that pandas and R write in the first column need none."""
    for number, (cell, heading) in enumerate(zip_longest(cells, header, fillvalue=""), 1):
        if cell.strip() and not heading and not (number == 1 and cell.strip().isdecimal()):
            raise VerdictError(
                f"{place}: column {number} holds {clip(cell, 60)!r} and has no heading, so it would not be checked. "
                "Give it one, such as must_not_contain_2 or notes; or delete it."
            )


def repeats_header(cells: list[str], header: list[str]) -> bool:
    """Whether a row is the header again, as in files joined end to end, whatever its byte-order mark and case."""
    return [fold(cell.strip('\ufeff"')) for cell in cells] == list(map(fold, header))


def _holds_whole_rows(cells: list[str]) -> bool:
    """Whether a quoted cell has swallowed the rows below it, as happens in files of tabs that never quote."""
    return len(cells) > 1 and all(line.count("\t") == len(cells) - 1 for line in "\t".join(cells).split("\n"))


def column_names(cells: list[str], place: str) -> list[str]:
    """The names in a header row. Raises if one occurs twice."""
    names = [cell.strip() for cell in cells]
    seen: set[str] = set()
    for name in filter(None, names):
        if name in seen:
            raise VerdictError(f"{place}: the column {name!r} occurs twice. Rename one.")
        seen.add(name)
    return names


def _layout(sample: list[str], separator: str, wanted: set[str]) -> _Layout:
    """How well the sample reads with this separator: expected names found, then evenness, then width."""
    records = list(csv.reader(sample, delimiter=separator, skipinitialspace=True))
    filled = [sum(bool(cell.strip()) for cell in record) for record in records]
    if not any(filled):
        return _Layout((0, False, 0, 0), separator, 0, False, False)
    titles, data_above = find_header(records, wanted)
    width = len(records[titles])
    table = [record for record, cells in zip(records[titles:], filled[titles:], strict=True) if cells]
    evenness = sum(len(record) == width for record in table) / sum(map(bool, filled))
    named = len(wanted.intersection(map(fold, records[titles])))
    fit = (named, width > 1, evenness, width)
    return _Layout(fit, separator, titles, _has_space_after_separators(sample, separator, titles), data_above)


def find_header(records: list[list[str]], wanted: set[str]) -> tuple[int, bool]:
    """The number of records above the header, and whether those look like data. `wanted` are folded column names."""
    filled = [sum(bool(cell.strip()) for cell in record) for record in records]
    if not any(filled):
        return 0, False
    found = [len(wanted.intersection(map(fold, record))) for record in records[:_MOST_TITLE_ROWS]]
    titles = _named_header(found, filled, len(wanted))
    if titles is None:
        titles = _likely_header(filled)
    return titles, _data_above(filled, found, titles)


def _data_above(filled: list[int], found: list[int], titles: int) -> bool:
    above, width = filled[:titles], filled[titles]
    if any(cells >= width or cells > max(2, width / 2) for cells in takewhile(bool, reversed(above))):
        return True
    # A blank row sets a title apart, but also one table from another. One label beside its value is still a title.
    full_rows = sum(cells >= width > 1 for cells in above)
    earlier_header = any(names and min(pair) > 1 for names, pair in zip(found, pairwise(above), strict=False))
    return earlier_header or full_rows > (1 if width == 2 else 0)


def _has_space_after_separators(sample: list[str], separator: str, titles: int) -> bool:
    """Whether a space follows every separator, as in typed files. Otherwise a leading space is part of its cell."""
    outside_quotes = "\n".join("".join(sample[titles:]).split('"')[::2])
    return f"{separator} " in outside_quotes and not re.search(
        "{0}[^ \n{0}]".format(re.escape(separator)), outside_quotes
    )


def _named_header(found: list[int], filled: list[int], wanted: int) -> int | None:
    """The record with most expected names. A data row that happens to hold one is no wider than the rows above."""
    candidates = [
        number
        for number, names in enumerate(found)
        if names and (names == wanted > 1 or max(filled[:number], default=0) < filled[number])
    ]
    return max(candidates, key=lambda number: (found[number], filled[number] > 1), default=None)


def _likely_header(filled: list[int]) -> int:
    """The first record after any title: rows of one cell above a wider table, or narrow rows above a blank one."""
    first = next(number for number, cells in enumerate(filled) if cells)
    rows = [cells for cells in filled if cells]
    if 2 * sum(cells > 1 for cells in rows) < len(rows) and filled[-1] < 2:
        return first
    header = next(number for number, cells in enumerate(filled) if cells > 1)
    for number in range(header + 2, min(len(filled), header + 8)):
        if not filled[number - 1] and filled[number] > max(filled[:number]) + 1:
            return number
    return header
