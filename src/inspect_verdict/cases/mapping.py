"""Turning rows into cases."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.case import Case
from inspect_verdict.cases.tables import Row, cell


class Columns(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Which column fills each field of a case. A column enters a case only if it is named here."""

    input: str
    target: str | None = None
    target_pattern: str | None = None
    id: str | None = None
    source_id: str | None = None
    context: str | None = None
    choices: str | None = None
    tags: tuple[str, ...] = ()
    metadata: tuple[str, ...] = ()

    def case(self, row: Row) -> Case:
        text = "".join(_texts(row, self.input))
        if not text.strip():
            raise VerdictError(f"the input {self.input!r} is empty.")
        return Case(
            id="".join(_texts(row, self.id)),
            input=text,
            target=tuple(self._extract(target) for target in _texts(row, self.target)),
            choices=_texts(row, self.choices),
            context=_texts(row, self.context),
            tags=tuple(tag for column in self.tags for tag in _texts(row, column)),
            source_id="".join(_texts(row, self.source_id)) or None,
            metadata={column: cell(row, column) for column in self.metadata},
        )

    def _extract(self, target: str) -> str:
        if self.target_pattern is None:
            return target
        found = re.search(self.target_pattern, target)
        if found is None:
            raise VerdictError(f"the target does not match {self.target_pattern!r}.")
        return found[1 if found.re.groups else 0].strip()


def _texts(row: Row, column: str | None) -> tuple[str, ...]:
    value = None if column is None else cell(row, column)
    return tuple(str(item) for item in (value if isinstance(value, list) else [value]) if item not in (None, ""))


def cases_of(rows: Iterable[tuple[str, Row]], columns: Columns) -> list[Case]:
    """The rows' cases. One without an id is named after its content, and its repeats get -2, -3 and so on."""
    cases = []
    repeats: Counter[str] = Counter()
    for place, row in rows:
        try:
            case = columns.case(row)
        except VerdictError as error:
            raise VerdictError(f"{place}: {error}") from error
        if not case.id:
            name = case.digest[:16]
            repeats[name] += 1
            case = replace(case, id=name if repeats[name] == 1 else f"{name}-{repeats[name]}")
        cases.append(case)
    return cases
