"""Rows of Excel and OpenDocument workbooks, with each cell as the text that the sheet shows.

A cell's number format decides that text (0.5 may show as 50%), so each reader here is one that reports it.
"""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from functools import partial
from io import BytesIO, StringIO
from itertools import islice
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from inspect_verdict.base import VerdictError, listing, suggest
from inspect_verdict.cases.formats.cells import shown_text
from inspect_verdict.cases.formats.delimited import (
    SAMPLE_LINES,
    column_names,
    find_header,
    refuse_cells_without_heading,
    repeats_header,
)
from inspect_verdict.cases.formats.rows import fold
from inspect_verdict.cases.values import UnreadableCell

Cells = list[str | UnreadableCell]


class _Merge(NamedTuple):
    """A merged cell: the rows and columns that it covers, counted from 0."""

    rows: range
    columns: range


class _Sheet(NamedTuple):
    visible: bool
    rows: Callable[[], Iterator[Cells]]
    merges: Callable[[], Iterator[_Merge]]


Sheets = dict[str, _Sheet]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_VALUE_TYPE = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}value-type"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_MERGED_RANGE = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([^"']+)""")
_UNCALCULATED = UnreadableCell(
    "holds a formula that was never calculated. Open the file in a spreadsheet, and save it."
)


def workbook_rows(
    content: bytes,
    name: str,
    suffix: str,
    sheet: str | None,
    expected: Collection[str],
    has_header: bool,
    require_headings: bool,
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each row of one sheet, after its place. The sheet is the one that is named, or the only one with content."""
    try:
        with warnings.catch_warnings(action="ignore"):
            rows, merges = _chosen_sheet({".xls": _xls, ".ods": _ods}.get(suffix, _xlsx)(content), name, sheet)
    except VerdictError:
        raise
    except Exception as error:
        raise VerdictError(
            f"{name} cannot be read as {suffix} ({error}). Save it again in that format with no password, or as CSV."
        ) from error
    texts = [[cell if isinstance(cell, str) else "?" for cell in row] for row in rows]
    if not rows:
        return
    titles, data_above = (
        find_header(texts[:SAMPLE_LINES], set(map(fold, expected)) - {""}) if has_header else (-1, False)
    )
    if data_above:
        raise VerdictError(
            f"{name}, row {titles + 1}: the header has rows above it that may be data. "
            "Move it to the top, or delete them if they are a title."
        )
    _number_wide_headings(texts, titles, merges)
    numbered = [str(column + 1) for column in range(max(map(len, rows)))]
    header = column_names(texts[titles], f"{name}, row {titles + 1}") if has_header else numbered
    _fill_down(rows, [merge for merge in merges if merge.rows.start > titles])
    for number in range(titles + 1, len(rows)):
        if not "".join(texts[number]).strip():
            continue
        place = f"{name}, row {number + 1}"
        if has_header and len(header) > 1 and repeats_header(texts[number][: len(header)], header):
            raise VerdictError(f"{place}: the header occurs again. Delete that row.")
        if require_headings:
            refuse_cells_without_heading(texts[number], header, place)
        cells = zip(header, [*rows[number], *[""] * len(header)], strict=False)
        yield place, {column: _with_column(cell, column) for column, cell in cells if column}


def _number_wide_headings(texts: list[list[str]], titles: int, merges: list[_Merge]) -> None:
    """Name each further filled column under a merged heading NAME_2, NAME_3 and so on. Unnamed, it would be lost."""
    for first, *others in (merge.columns for merge in merges if merge.rows.start == titles):
        header = texts[titles]
        filled = [at for at in others if any("".join(row[at : at + 1]).strip() for row in texts[titles + 1 :])]
        for number, column in enumerate(filled, 2):
            header += [""] * (column + 1 - len(header))
            header[column] = header[first] and f"{header[first].strip()}_{number}"


def _fill_down(rows: list[Cells], merges: list[_Merge]) -> None:
    """Give a merged cell's text to every row that it is shown in. A file stores it in the first alone."""
    for merge in merges:
        block, column = rows[merge.rows.start : merge.rows.stop], merge.columns.start
        for row in block:
            row += [""] * (column + 1 - len(row))
            row[column] = block[0][column]


def _with_column(cell: str | UnreadableCell, column: str) -> str | UnreadableCell:
    if isinstance(cell, str):
        return cell.replace("\r\n", "\n")
    return UnreadableCell(f"the cell under {column!r} {cell.problem}")


def _chosen_sheet(sheets: Sheets, name: str, wanted: str | None) -> tuple[list[Cells], list[_Merge]]:
    if wanted is not None:
        found = [wanted] if wanted in sheets else [title for title in sheets if fold(title) == fold(wanted)]
        if len(found) != 1:
            raise VerdictError(f"{name} has no sheet {wanted!r}. {suggest(wanted, sheets)}")
    else:
        found = [title for title, sheet in sheets.items() if sheet.visible and any(map(any, sheet.rows()))]
        if len(found) > 1:
            raise VerdictError(f"{name} has several sheets: {listing(found, 20)}. Name one with --sheet.")
    rows = list(sheets[found[0]].rows()) if found else []
    return (rows, list(sheets[found[0]].merges())) if any(map(any, rows)) else ([], [])


def _error(code: object) -> UnreadableCell:
    return UnreadableCell(f"holds the error {code}. Mend its formula, or format it as text and type it again.")


def _xlsx(content: bytes) -> Sheets:
    from openpyxl import load_workbook
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.worksheet.cell_range import CellRange

    reader = ExcelReader(BytesIO(content), read_only=True, data_only=True)
    reader.read()
    values, formulas = reader.wb, load_workbook(BytesIO(content), read_only=True)

    def text(cell: Any, written: Any) -> str | UnreadableCell:
        if cell.data_type == "e":
            return _error(cell.value)
        if cell.value is None and cell.data_type == "n" and written.data_type == "f":
            return _UNCALCULATED
        # Excel writes a carriage return as an escape, which openpyxl leaves in place.
        value = cell.value.replace("_x000D_", "\r") if isinstance(cell.value, str) else cell.value
        return shown_text(value, cell.number_format or "")

    def rows(title: str) -> Iterator[Cells]:
        # Some programs store a wrong size for a sheet, and openpyxl would stop there.
        for book in (values, formulas):
            book[title].reset_dimensions()
        for cells, written in zip(values[title].rows, formulas[title].rows, strict=True):
            yield list(map(text, cells, written))

    def merges(title: str) -> Iterator[_Merge]:
        # openpyxl reports them only for a workbook that it loads whole, with an object for every cell.
        path = next(part.target for sheet, part in reader.parser.find_sheets() if sheet.name == title)
        for reference in _MERGED_RANGE.findall(reader.archive.read(path)):
            area = CellRange(reference.decode())
            yield _Merge(range(area.min_row - 1, area.max_row), range(area.min_col - 1, area.max_col))

    return {
        sheet.title: _Sheet(sheet.sheet_state == "visible", partial(rows, sheet.title), partial(merges, sheet.title))
        for sheet in values.worksheets
    }


def _xls(content: bytes) -> Sheets:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=StringIO())

    def text(cell: Any) -> str | UnreadableCell:
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return _error(xlrd.error_text_from_code.get(value))
        if cell.ctype == xlrd.XL_CELL_DATE:
            value = xlrd.xldate_as_datetime(value, book.datemode)
        return shown_text(value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str or "unknown")

    def rows(sheet: Any) -> Iterator[Cells]:
        return (list(map(text, row)) for row in sheet.get_rows())

    def merges(sheet: Any) -> Iterator[_Merge]:
        return (_Merge(range(top, end), range(left, right)) for top, end, left, right in sheet.merged_cells)

    return {one.name: _Sheet(not one.visibility, partial(rows, one), partial(merges, one)) for one in book.sheets()}


def _ods(content: bytes) -> Sheets:
    """Read an OpenDocument workbook. It stores the text that each cell shows, so no format needs to be applied."""
    with ZipFile(BytesIO(content)) as archive:
        document = fromstring(archive.read("content.xml"))
    return {
        table.attrib[f"{_TABLE}name"]: _Sheet(True, partial(_ods_rows, table), partial(_ods_merges, table))
        for table in document.iter(f"{_TABLE}table")
    }


def _ods_rows(table: Element) -> Iterator[Cells]:
    def cells(row: Element) -> Cells:
        return _expand_repeats(
            [(_ods_cell(cell), int(cell.get(f"{_TABLE}number-columns-repeated", 1))) for cell in row]
        )

    rows = table.iter(f"{_TABLE}table-row")
    return iter(_expand_repeats([(cells(row), int(row.get(f"{_TABLE}number-rows-repeated", 1))) for row in rows]))


def _ods_merges(table: Element) -> Iterator[_Merge]:
    top = 0
    for row in table.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            if height := cell.get(f"{_TABLE}number-rows-spanned"):
                width = cell.get(f"{_TABLE}number-columns-spanned", 1)
                yield _Merge(range(top, top + int(height)), range(left, left + int(width)))
            left += int(cell.get(f"{_TABLE}number-columns-repeated", 1))
        top += int(row.get(f"{_TABLE}number-rows-repeated", 1))


def _expand_repeats(runs: list[tuple[Any, int]]) -> list[Any]:
    """Each item as often as it is repeated, without the empty ones that pad a sheet to a million rows."""
    used = max((index + 1 for index, (item, _) in enumerate(runs) if item), default=0)
    return [item for item, times in islice(runs, used) for _ in range(times)]


def _ods_cell(cell: Element) -> str | UnreadableCell:
    text = "\n".join(map(_ods_text, cell.findall(f"{_TEXT}p")))
    if cell.get(_VALUE_TYPE) == "error":
        return _error(text)
    stored = (cell.get(f"{_OFFICE}{kind}value") for kind in ("", "string-", "date-", "boolean-"))
    if cell.find(f"{_TEXT}p") is None:
        return next(filter(None, stored), _UNCALCULATED if cell.get(f"{_TABLE}formula") else "")
    return text


def _ods_text(element: Element) -> str:
    spaces = {f"{_TEXT}s": " " * int(element.get(f"{_TEXT}c", 1)), f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}
    return spaces.get(element.tag, element.text or "") + "".join(
        _ods_text(part) + (part.tail or "") for part in element
    )
