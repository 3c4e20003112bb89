"""Telling from their names which columns hold a case."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec

from inspect_verdict.base import VerdictError, listing
from inspect_verdict.cases.fields.assertions import CHECKED_FIELDS, HEADINGS, fills_other_field, kind_of
from inspect_verdict.cases.formats.rows import fold
from inspect_verdict.cases.mapping import Columns
from inspect_verdict.cases.sources.source import OpenedSource

_NAMES = {
    "input": ("input", "question", "prompt", "query", "problem", "instruction"),
    "target": CHECKED_FIELDS["target"],
    "id": ("id", "case_id", "question_id", "sample_id"),
    "source_id": ("source_id", "document_id", "doc_id"),
    "context": ("context", "passage"),
    "choices": ("choices", "options"),
}
_SAMPLE_ROWS = 1000
_TAGS = ("tag", "tags", "category", "topic")
_USUAL = (*(name for names in (_NAMES | CHECKED_FIELDS).values() for name in names), *_TAGS, *HEADINGS)


def columns_in(data: OpenedSource, given: Mapping[str, Any]) -> list[str]:
    """The names of the columns in a source's first rows. `given` are the fields that the user has named."""
    named = [name for names in given.values() for name in (names if isinstance(names, tuple) else [names])]
    # Naming the likely columns lets the reader find a header below a title. A JSON row may leave a column out.
    likely = Columns("", metadata=(*_USUAL, *(name for name in named if isinstance(name, str))))
    names: dict[str, None] = {}
    for _, row, _ in islice(data.rows(data.splits[0], likely), _SAMPLE_ROWS):
        for name, value in row.items():
            # promptfoo's YAML keeps a test's input under "vars".
            nested = name == "vars" and isinstance(value, dict)
            names |= dict.fromkeys([f"vars.{inner}" for inner in value] if nested else [name])
    if not names:
        raise VerdictError(f"{data.source} has no rows.")
    return list(names)


def assertion_columns(present: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    """The columns that hold assertions, leaving out those that are `taken` for another field."""
    return [name for name in present if kind_of(name) and not fills_other_field(name, tuple(taken))]


def guess_columns(present: Sequence[str], given: Mapping[str, Any], tests: bool = False) -> Columns:
    """The mapping of a table's columns. A field that is not given needs exactly one column of a usual name.

    Args:
        present: The table's columns.
        given: The fields that the user has named. An empty name leaves its field out.
        tests: Whether it is a table of tests, whose assertions and conversations are read and which needs no target.
    """
    fields = {field: value for field, value in given.items() if value not in (None, ())}
    taken = {fold(name) for value in fields.values() for name in (value if isinstance(value, tuple) else [str(value)])}

    def named(usual: Sequence[str]) -> list[str]:
        wanted = set(map(fold, usual)) - taken
        return [name for name in present if fold(name.removeprefix("vars.")) in wanted and not kind_of(name)]

    if tests and "input" not in fields and not named(_NAMES["input"]):
        fields |= _lone_input(present, taken)
    for field, usual in (_NAMES | CHECKED_FIELDS if tests else _NAMES).items():
        flag = f"--{field.replace('_', '-')}"
        if field not in fields and (found := named(usual)):
            if len(found) > 1:
                raise VerdictError(f"the {field} could be {' or '.join(map(repr, found))}. Name one with {flag}.")
            fields[field] = found[0]
        if (field == "input" or (field == "target" and not tests)) and not fields.get(field):
            raise VerdictError(f"no column is clearly the {field}. Name one with {flag}: {listing(present, 30)}.")
    if "choices" not in fields:
        fields["choices"] = _spread_choices([name for name in present if fold(name) not in taken]) or ""
    fields.setdefault("tags", tuple(named(_TAGS)))
    fields.setdefault("assertions", tests)
    named_fields = {field: value for field, value in fields.items() if value not in ("", ("",))}
    left_out: dict[str, Any] = {field: "" for field in CHECKED_FIELDS if tests and field in fields}
    return Columns(**left_out | named_fields)


def describe_columns(columns: Columns, present: Sequence[str]) -> Iterator[str]:
    """Lines that say which column fills which field, and which are not used."""
    asserting = assertion_columns(present, columns.names) if columns.assertions else []
    fields = {**msgspec.to_builtins(columns), "assertions": asserting}.items()
    yield "; ".join(
        f"{field}: {names if isinstance(names, str) else ', '.join(names)}" for field, names in fields if names
    )
    if unused := unused_columns(columns, present):
        yield f"not used: {listing(unused, 12)}"


def unused_columns(columns: Columns, present: Sequence[str]) -> list[str]:
    """The columns that fill no field and hold no assertion."""
    used = {fold(name) for column in columns.names for name in (column, column.partition(".")[0])}
    return [name for name in present if fold(name) not in used and not (columns.assertions and kind_of(name))]


def _lone_input(present: Sequence[str], taken: set[str]) -> dict[str, str]:
    """The input of a table in which one column alone has no known meaning, as promptfoo's variable has."""
    known = {*map(fold, _USUAL), *taken, "description", "metadata"}
    left = [name for name in present if fold(name) not in known and not kind_of(name) and not name.startswith("__")]
    return {"input": left[0]} if len(left) == 1 else {}


def _spread_choices(present: Sequence[str]) -> tuple[str, ...]:
    """The columns that each hold a choice, such as A to D or option_1 to option_4.

    Without them a letter would be judged as the answer itself.
    """
    marked = {
        found[1] or found[2]: name
        for name in present
        if (found := re.fullmatch(r"(?:option|choice|answer)?([a-j])|(?:option|choice)(\d)", fold(name)))
    }
    marks = "".join(sorted(marked))
    in_order = any(series.startswith(marks) for series in ("abcdefghij", "0123456789", "123456789"))
    return tuple(marked[mark] for mark in marks) if len(marks) > 1 and in_order else ()
