"""Rows of delimited, JSON and YAML files and of workbooks, with every cell as it was written.

Datasets' own loaders change values (`NA`, `02134`, dates, whole numbers beside nulls), so they do not read these.
"""

import io
import lzma
import os
import re
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from importlib import import_module
from itertools import chain
from pathlib import PurePath
from typing import Any, BinaryIO, cast

import msgspec

from inspect_verdict.base import Location, VerdictError, is_url, listing, open_binary, read_error, redact
from inspect_verdict.cases.formats.delimited import delimited_rows, fold
from inspect_verdict.cases.values import parse_cell

Row = Mapping[str, Any]
Rows = Iterator[tuple[str, Row]]
"""Each row, after words that name its place for a message."""

TEXT_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
TABLES = (*TEXT_TABLES, ".parquet")
"""The formats that count as data in a folder under any name. Others there are more often notes or settings."""
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_YAML = (".yaml", ".yml")
NAMED_TABLES = (*TABLES, *WORKBOOKS, *_YAML)
"""The formats that are read when a file is named."""
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_NOT_DATA = ("config.json", "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json")
ABSENT: Any = object()


def uncompressed_name(name: str) -> str:
    """A file's name without an ending such as `.gz`."""
    return name.rpartition(".")[0] if name.lower().endswith(tuple(_CODECS)) else name


def suffix_of(path: Location) -> str:
    """The ending that tells a file's format, compressed or not."""
    name = os.fspath(path).partition("?")[0] if is_url(path) else os.fspath(path)
    return PurePath(uncompressed_name(name).lower()).suffix


def is_table(path: str) -> bool:
    """Whether a file of a dataset, by its relative path, holds rows that can be read."""
    parts = path.split("/")
    hidden = any(part.startswith((".", "~$", "__")) for part in parts)
    return suffix_of(path) in TABLES and parts[-1] not in _NOT_DATA and not hidden


def decompress(file: BinaryIO, name: str) -> BinaryIO:
    """The file's content, unpacked if its name says that it is compressed."""
    codec = _CODECS.get(PurePath(name.lower()).suffix)
    if codec in ("zstd", "lz4"):
        # Unlike zstandard's reader, Arrow's refuses a file that was cut short.
        return cast(BinaryIO, import_module("pyarrow").CompressedInputStream(file, codec))
    return cast(BinaryIO, import_module(codec).open(file)) if codec else file


def read_rows(
    path: Location, encoding: str | None = None, expected: Collection[str] = (), sheet: str | None = None
) -> Rows:
    """The rows of a delimited, JSON or YAML file, or of a workbook.

    Args:
        path: A local path or a URL.
        encoding: A text file's encoding. The default is UTF-8.
        expected: Likely names of columns, which help to find a header below a title.
        sheet: The sheet to read, in a workbook that has several.
    """
    name = redact(os.fspath(path))
    try:
        with open_binary(path) as file:
            yield from rows_in(file, name, encoding, expected, sheet=sheet)
    except OSError as error:
        raise read_error(name, error) from error


def rows_in(
    file: BinaryIO,
    name: str,
    encoding: str | None = None,
    expected: Collection[str] = (),
    header: bool = True,
    sheet: str | None = None,
    require_headings: bool = False,
) -> Rows:
    """The rows of an open file, read no further than they are asked for.

    Without a `header`, columns count from 1. With `require_headings`, a filled cell under no heading is an error.
    """
    suffix = suffix_of(name)
    if suffix in WORKBOOKS:
        from inspect_verdict.cases.formats.workbooks import workbook_rows

        yield from workbook_rows(decompress(file, name).read(), name, suffix, sheet, expected, header, require_headings)
        return
    if sheet is not None:
        raise VerdictError(f"{name} is not a workbook, so it has no sheet {sheet!r}. Leave out --sheet.")
    if suffix not in (*TEXT_TABLES, *_YAML, ".txt", ".tab"):
        raise VerdictError(f"{name} is not a table that can be read. Save it as CSV, .xlsx, JSON or YAML.")
    try:
        text = io.TextIOWrapper(decompress(file, name), encoding or "utf-8")
    except LookupError as error:
        raise VerdictError(f"There is no encoding {encoding!r}. Common ones are cp1252 and utf-16.") from error
    try:
        with text:
            first = text.readline().removeprefix("\ufeff")
            if "\0" in first:
                raise UnicodeError
            lines = chain([first], text)
            if "json" in suffix:
                yield from _json_rows(lines, name)
            elif suffix in _YAML:
                from inspect_verdict.cases.formats.yaml_text import yaml_document

                yield from _listed_rows(yaml_document("".join(lines), name), name)
            else:
                yield from delimited_rows(
                    lines, name, "," if suffix == ".csv" else "\t", expected, header, require_headings
                )
    except UnicodeError as error:
        raise VerdictError(
            f"{name} is not {encoding or 'UTF-8'} text. "
            "Save it as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error
    except (EOFError, zlib.error, lzma.LZMAError, RecursionError) as error:
        raise VerdictError(f"{name} cannot be read: {error}.") from error


def _json_rows(lines: Iterator[str], name: str) -> Rows:
    """The rows of JSON Lines or of one JSON document. The first line tells which, whatever the file is called."""
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    start, first = next(numbered, (0, ""))
    if not first:
        return
    try:
        row = decode(first)
    except msgspec.DecodeError as error:
        if suffix_of(name) != ".json" and first.lstrip()[0] != "[" and first.strip() != "{":
            raise VerdictError(_malformed(f"{name}, line {start}", first, error)) from error
        yield from _document_rows(first + "".join(lines), name)
        return
    second = next(numbered, None)
    if second is None and suffix_of(name) == ".json":
        yield from _document_rows(first, name)
        return
    yield f"{name}, line {start}", row
    for number, line in chain([second] if second else [], numbered):
        try:
            yield f"{name}, line {number}", decode(line)
        except msgspec.DecodeError as error:
            raise VerdictError(_malformed(f"{name}, line {number}", line, error)) from error


def _malformed(place: str, line: str, error: Exception) -> str:
    python_only = re.search(r"[:,[]\s*-?(NaN|Infinity)\b", line)
    advice = f"JSON has no {python_only[1]}; write null" if python_only else "Write one JSON object on each line"
    return f"{place}: {error}. {advice}."


def _document_rows(text: str, name: str) -> Rows:
    try:
        document = msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise VerdictError(f"{name}: {error}. Write a list of objects, or one object a line.") from error
    return _listed_rows(document, name)


def _listed_rows(document: Any, name: str) -> Rows:
    # A promptfoo configuration may assert more of every row than the row itself says.
    if isinstance(document, dict) and "tests" in document and "defaultTest" in document:
        raise VerdictError(f"{name}: promptfoo's defaultTest is not supported. Write its assertions into each test.")
    if isinstance(document, dict):
        document = _rows_of_object(document, name)
    for number, row in enumerate(document if isinstance(document, list) else [document], 1):
        if not isinstance(row, dict):
            raise VerdictError(f"{name}, row {number}: a row must be an object, with a key for each column.")
        yield f"{name}, row {number}", row


def _rows_of_object(document: dict[str, Any], name: str) -> list[Any]:
    parts = list(document.values())
    tables = [key for key, item in document.items() if isinstance(item, list) and item and type(item[0]) is dict]
    if len(tables) > 1:
        raise VerdictError(f"{name} holds several lists of rows ({listing(tables)}). Give each a file.")
    if parts and all(isinstance(part, list) for part in parts) and not tables:
        if len(set(map(len, parts))) > 1:
            raise VerdictError(f"{name} holds columns of different lengths. Give each a value for every row.")
        return [dict(zip(document, cells, strict=True)) for cells in zip(*parts, strict=True)]
    if parts and all(isinstance(part, dict) for part in parts):
        # pandas writes each column as an object from row numbers to cells.
        if all(part.keys() == parts[0].keys() for part in parts) and all(map(str.isdecimal, parts[0])):
            return [{column: part[row] for column, part in document.items()} for row in parts[0]]
        if len(parts) > 1:
            return [{"id": key, **row} for key, row in document.items()]
    if not tables:
        return [document]
    for key in chain(document, *(part for part in parts if isinstance(part, dict))):
        if fold(str(key)) in ("mustcontain", "mustnotcontain", "assert"):
            raise VerdictError(f"{name}: {key!r} is outside the rows, so it would not be checked. Write it in each.")
    return list(document[tables[0]])


def cell(row: Row, column: str) -> Any:
    """The value of a column, whatever its case and spacing. Dots reach into nested ones, and through lists."""
    value = find_cell(row, column)
    if value is ABSENT:
        raise VerdictError(no_column(column, row))
    return value


def find_cell(value: Any, column: str) -> Any:
    """The value of a column as `cell` finds it, or ABSENT where there is no such column."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with suppress(VerdictError):
            value = parse_cell(value)
    if isinstance(value, list):
        index, _, inner = column.partition(".")
        if index == ":-1":
            return find_cell(value[:-1], inner) if inner else value[:-1]
        if index.removeprefix("-").isdecimal():
            item = value[int(index)] if -len(value) <= int(index) < len(value) else ABSENT
            return find_cell(item, inner) if inner else item
        found = [item for item in (find_cell(item, column) for item in value) if item is not ABSENT]
        return found if found or not value else ABSENT
    if not isinstance(value, Mapping):
        return ABSENT
    if column in value:
        return value[column]
    if (key := key_of(value, column)) is not None:
        return value[key]
    outer, _, inner = column.partition(".")
    if not inner:
        return ABSENT
    nested = find_cell(value, outer)
    return None if nested is None or nested == "" else find_cell(nested, inner)


def key_of(row: Row, column: str) -> str | None:
    """How this row spells a column's name."""
    if column in row:
        return column
    keys = [key for key in row if fold(str(key)) == fold(column)]
    if len(keys) > 1:
        raise VerdictError(f"the column {column!r} could be {' or '.join(map(repr, keys))}. Name one exactly.")
    return keys[0] if keys else None


def no_column(column: str, row: Row) -> str:
    """The message for a column that a row lacks."""
    return f"there is no column {column!r}. The columns are: {listing(list(_names(row)), 60)}."


def _names(row: Row, prefix: str = "") -> Iterator[str]:
    for key, value in row.items():
        yield f"{prefix}{key}"
        inner = value[0] if isinstance(value, list) and value else value
        if isinstance(inner, Mapping) and not prefix:
            yield from _names(inner, f"{key}.")
