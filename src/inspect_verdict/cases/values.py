"""Cell values as text, so that a number in Parquet and its spelling in CSV are one value."""

import re
from ast import Call, NodeTransformer, literal_eval, parse
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal
from io import StringIO
from tokenize import TokenError, generate_tokens
from typing import Any
from uuid import UUID

import msgspec

from inspect_verdict.base import VerdictError, canonical_json, clip

BOOLEAN_SPELLINGS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
"""How Python and spreadsheets write what JSON and Arrow write in lower case."""


@dataclass(frozen=True)
class UnreadableCell:
    """A spreadsheet cell whose text is unknown. It is an error only if its column is used."""

    problem: str


def text_of(value: Any) -> str:
    """A value as a delimited file would hold it. Null and NaN are the empty cell."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if value is None or (isinstance(value, float) and value != value):
        return ""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float | Decimal | date | time | UUID):
        return str(value)
    if isinstance(value, dict | list | tuple):
        try:
            return canonical_json(value).decode()
        except TypeError as error:
            raise VerdictError(f"{error}.") from error
    if isinstance(value, UnreadableCell):
        raise VerdictError(value.problem)
    raise VerdictError(f"a value of type {type(value).__name__} is neither text nor JSON.")


def metadata_as_text(value: Any) -> Any:
    """Metadata as it is digested: every scalar as text, and no key whose value is empty."""
    if isinstance(value, dict):
        return {str(key): plain for key, item in value.items() if (plain := metadata_as_text(item))}
    if isinstance(value, list | tuple):
        return [metadata_as_text(item) for item in value]
    text = text_of(value)
    return BOOLEAN_SPELLINGS.get(text, text)


def parse_cell(value: Any) -> Any:
    """The list or object in a cell, which a delimited file spells as JSON or, from pandas, as Python prints it."""
    if isinstance(value, UnreadableCell):
        raise VerdictError(value.problem)
    if not isinstance(value, str):
        return value
    try:
        return msgspec.json.decode(value) if value.strip() else None
    except msgspec.DecodeError as error:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, TokenError):
            if value.startswith(("[", "{")):
                return _parse_python_literal(value)
        raise VerdictError(f"{clip(value, 60)!r} is not JSON ({error}).") from error


def _parse_python_literal(text: str) -> Any:
    """A list or dict as Python prints it, or as NumPy does: `['a' 'b']`, and `array(['a', 'b'], dtype=object)`."""
    words = [token.string for token in generate_tokens(StringIO(text).readline) if token.string.strip()]
    ends = [
        word[-1] in "'\"]}" or word[-1].isdigit() or word[0].isdigit() or word in BOOLEAN_SPELLINGS for word in words
    ]
    # NumPy puts no comma between items, and Python would read two texts in a row as one.
    spaced = (
        f",{word}" if end and word[0] not in ",:]})" else word for end, word in zip([False, *ends], words, strict=False)
    )
    printed = literal_eval(_Unwrap().visit(parse("".join(spaced), mode="eval")))
    # JSON with a comma missing is a mistake. A long array is printed with "..." in its middle, and has lost items.
    if "..." in words or any(word[0] == '"' and "'" not in word for word in words):
        raise ValueError(text)
    return printed


class _Unwrap(NodeTransformer):
    def visit_Call(self, node: Call) -> Any:
        return self.visit(node.args[0]) if getattr(node.func, "id", None) == "array" and node.args else node


def parse_list(value: Any) -> Any:
    """The list of texts that a cell spells out, or else the cell as it is."""
    return (
        parse_cell(value) if isinstance(value, str) and re.match(r"""(?s)\[\s*(["'].*["']\s*)?\]$""", value) else value
    )


def items_of(value: Any) -> list[Any]:
    """List the items of a list or a tuple. Any other value is one item, and null is none."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def texts_of(value: Any) -> tuple[str, ...]:
    """Give a value, or each item of a list, as text. Blank ones are left out."""
    return tuple(filter(str.strip, map(text_of, items_of(value))))
