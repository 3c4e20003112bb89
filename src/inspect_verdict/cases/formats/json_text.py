"""Rows of JSON and JSON Lines, in each shape that people and libraries write."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec

from inspect_verdict.base import VerdictError, listing
from inspect_verdict.cases.formats.rows import Rows, fold


def json_rows(lines: Iterator[str], name: str, suffix: str) -> Rows:
    """The rows of JSON Lines or of one JSON document. The first line tells which, whatever the file is called."""
    decode = msgspec.json.Decoder(dict[str, Any]).decode
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    start, first = next(numbered, (0, ""))
    if not first:
        return
    try:
        row = decode(first)
    except msgspec.DecodeError as error:
        if suffix != ".json" and first.lstrip()[0] != "[" and first.strip() != "{":
            raise VerdictError(_malformed(f"{name}, line {start}", first, error)) from error
        yield from _parse_document(first + "".join(lines), name)
        return
    second = next(numbered, None)
    if second is None and suffix == ".json":
        yield from _parse_document(first, name)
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


def _parse_document(text: str, name: str) -> Rows:
    try:
        document = msgspec.json.decode(text)
    except msgspec.DecodeError as error:
        raise VerdictError(f"{name}: {error}. Write a list of objects, or one object a line.") from error
    return document_rows(document, name)


def document_rows(document: Any, name: str) -> Rows:
    """Give the rows of a decoded JSON or YAML document."""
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
