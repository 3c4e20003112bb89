"""Rows of delimited and JSON Lines files, with every cell as it was written."""

import csv
import io
from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

import msgspec

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location, read_bytes
from inspect_verdict.base.text import suggest

Row = Mapping[str, Any]
DELIMITED = (".csv", ".tsv")
TEXT_TABLES = (*DELIMITED, ".jsonl")


def read_rows(path: Location) -> Iterator[tuple[str, Row]]:
    """Each row of the file, after words that name its place for a message."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise VerdictError(f"{path} is not UTF-8 (byte {error.start}). Save it as UTF-8.") from error
    suffix = PurePath(path).suffix.lower()
    if suffix in DELIMITED:
        reader = csv.DictReader(io.StringIO(text, newline=""), delimiter="\t" if suffix == ".tsv" else ",")
        for row in reader:
            if None in row or None in row.values():
                raise VerdictError(f"{path}, line {reader.line_num}: the row has more or fewer cells than the header.")
            yield f"{path}, line {reader.line_num}", row
        return
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield f"{path}, line {number}", msgspec.json.decode(line, type=dict[str, Any])
            except msgspec.DecodeError as error:
                raise VerdictError(f"{path}, line {number}: {error}.") from error


def cell(row: Row, column: str) -> Any:
    """The value of a column; dots reach into nested ones."""
    if column in row:
        return row[column]
    outer, _, inner = column.partition(".")
    if inner and isinstance(row.get(outer), Mapping):
        return cell(row[outer], inner)
    raise VerdictError(f"there is no column {column!r}. {suggest(column, row)}")
