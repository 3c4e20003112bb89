"""Outputs that were recorded outside Inspect, for replay."""

from pathlib import PurePath
from typing import Any

import msgspec
from msgspec import Struct

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location
from inspect_verdict.base.text import clip
from inspect_verdict.cases.case import ToolCall
from inspect_verdict.cases.tables import DELIMITED, Row, cell, read_rows


class Recording(Struct, frozen=True):
    """`tool_calls` is None when no trace was observed."""

    output: str
    tool_calls: tuple[ToolCall, ...] | None


class Recordings:
    """A file's rows, found by case id or by input text. A row without an epoch is the first epoch only."""

    def __init__(self, path: Location, output: str = "output", key: str | None = None) -> None:
        self._rows: dict[tuple[str, int], Recording | None] = {}
        # An empty cell cannot say whether the answer was empty or lost, so it measures nothing.
        absent = (None, "") if PurePath(path).suffix.lower() in DELIMITED else (None,)
        rows = list(read_rows(path))
        if not rows:
            raise VerdictError(f"{path} has no rows.")
        key = key or ("id" if "id" in rows[0][1] or "input" not in rows[0][1] else "input")
        if all(_optional(row, output) is None and "tool_calls" not in row for _, row in rows):
            self._read(rows[0][0], rows[0][1], output)
        for place, row in rows:
            try:
                trial = (str(self._read(place, row, key)).strip(), int(row.get("epoch") or 1))
                calls = _calls(row.get("tool_calls"))
            except (msgspec.MsgspecError, TypeError, ValueError) as error:
                raise error if isinstance(error, VerdictError) else VerdictError(f"{place}: {error}.") from None
            text = _optional(row, output)
            recording = Recording("" if text is None else str(text), calls) if text not in absent or calls else None
            if self._rows.setdefault(trial, recording) != recording:
                raise VerdictError(
                    f"{place}: {clip(trial[0], 60)!r} was already recorded differently. "
                    "Keep one row, or number them in an `epoch` column."
                )

    def find(self, case_id: str, text: str, epoch: int = 1) -> Recording | None:
        return self._rows.get((case_id, epoch)) or self._rows.get((text.strip(), epoch))

    @staticmethod
    def _read(place: str, row: Row, column: str) -> Any:
        try:
            return cell(row, column)
        except VerdictError as error:
            raise VerdictError(f"{place}: {error}") from error


def _optional(row: Row, column: str) -> Any:
    try:
        return cell(row, column)
    except VerdictError:
        return None


def _calls(trace: Any) -> tuple[ToolCall, ...] | None:
    if isinstance(trace, str):
        trace = msgspec.json.decode(trace) if trace.strip() else None
    return None if trace is None else msgspec.convert(trace, tuple[ToolCall, ...])
