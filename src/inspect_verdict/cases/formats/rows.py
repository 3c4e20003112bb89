"""A row of a table, and finding a column's value in it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

from inspect_verdict.base import VerdictError, listing
from inspect_verdict.cases.values import parse_cell

Row = Mapping[str, Any]
Rows = Iterator[tuple[str, Row]]
"""Each row, after words that name its place for a message."""

ABSENT: Any = object()
"""What `find_cell` gives for a column that the row lacks."""


@lru_cache(maxsize=1024)
def fold(name: str) -> str:
    """A column's name without what people vary: letter case, and spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]+", "", name).casefold()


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
