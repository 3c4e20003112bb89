"""Outputs that were recorded outside Inspect, for replay."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from msgspec import Struct

from inspect_verdict.base import Location, VerdictError, clip
from inspect_verdict.cases.case import Case, ToolCall
from inspect_verdict.cases.fields.tools import calls_of
from inspect_verdict.cases.formats.rows import ABSENT, Row, cell, find_cell, fold, no_column
from inspect_verdict.cases.formats.tables import read_rows, suffix_of
from inspect_verdict.cases.leaks import words
from inspect_verdict.cases.values import parse_cell, parse_list, text_of, texts_of


class SystemReply(Struct, frozen=True):
    """What a system answered, what it called and what it retrieved.

    `tool_calls` and `context` are None when they were not observed, and empty when there was none.
    """

    output: str
    tool_calls: tuple[ToolCall, ...] | None = None
    context: tuple[str, ...] | None = None


class Recording(SystemReply, frozen=True):
    """The recorded reply to one trial."""

    asked: str = ""
    """The row's `input`, if it is plain text."""
    earlier: tuple[SystemReply, ...] = ()
    """The replies to a conversation's turns before the last."""

    def fits(self, question: str) -> bool:
        """Whether the row's input may be this question. A recorder can keep a whole prompt, or its first words."""
        asked, question = (" ".join(["", *words(text), ""]) for text in (self.asked, question))
        return not self.asked or asked in question or question in asked


class Recordings:
    """A file's rows, found by case id or by input text. A row without an epoch is the first epoch only."""

    def __init__(self, path: Location, output: str = "output", key: str | None = None) -> None:
        rows = _rows(path, output, key)
        first = rows[0][1]
        key = key or ("input" if find_cell(first, "id") is ABSENT and find_cell(first, "input") is not ABSENT else "id")
        # An id such as "7" may also be another case's whole input, so a column of known meaning is read one way only.
        self._by_id, self._by_input = fold(key) != "input", not key.casefold().endswith("id")
        answered = any(find_cell(row, output) is not ABSENT for _, row in rows)
        if not answered and (output != "output" or all(find_cell(row, "tool_calls") is ABSENT for _, row in rows)):
            raise VerdictError(f"{rows[0][0]}: {no_column(output, first)}")
        # An empty cell cannot say whether the answer was empty or lost, so it measures nothing.
        empty_is_lost = suffix_of(path) not in (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
        self._rows: dict[tuple[str, int], Recording | None] = {}
        for place, row in rows:
            try:
                trial = (_key(row, key), _epoch(row))
                recording = _recording(row, output, empty_is_lost)
            except VerdictError as error:
                raise VerdictError(f"{place}: {error}") from error
            if self._rows.setdefault(trial, recording) != recording:
                raise VerdictError(
                    f"{place}: {clip(trial[0], 60)!r} was already recorded differently. "
                    "Keep one row, tell cases apart in an `id` column, or number the trials in an `epoch` column."
                )

    def find(self, case_id: str, text: str, epoch: int = 1) -> Recording | None:
        """The recording for a trial, by its case's id or else by its input. None if there is none."""
        if self.has_id(case_id, epoch):
            return self._rows[case_id, epoch]
        return self._rows.get((text.strip(), epoch)) if self._by_input else None

    @cached_property
    def questions(self) -> set[str]:
        """The input text of every row that has one."""
        return {recording.asked for recording in self._rows.values() if recording and recording.asked}

    def has_id(self, case_id: str, epoch: int) -> bool:
        """Whether a row has this id and epoch."""
        return self._by_id and (case_id, epoch) in self._rows


def shared_questions(cases: Iterable[Case]) -> set[str]:
    """The texts that several cases ask with a different context, choices, media, tools or conversation."""
    askers = defaultdict(list)
    for case in cases:
        askers[case.question.strip()].append(case)
    return {text for text, found in askers.items() if len(found) > 1 and len(set(map(prompt_digest, found))) > 1}


def prompt_digest(case: Case) -> str:
    """A digest of all that the model is shown."""
    text = case.input.strip() if isinstance(case.input, str) else case.input
    return Case(input=text, media=case.media, choices=case.choices, context=case.context, tools=case.tools).digest


def _rows(path: Location, output: str, key: str | None) -> list[tuple[str, Row]]:
    try:
        rows = list(read_rows(path, expected=[output, key] if key else [output, "id", "input"]))
    except VerdictError as error:
        if isinstance(error.__cause__, UnicodeError):
            raise VerdictError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        raise
    if not rows:
        raise VerdictError(f"{path} has no rows.")
    place, first = rows[0]
    named = any(find_cell(first, column) is not ABSENT for column in (output, key or "id", "input"))
    flat = not any(isinstance(answer, list | dict) for answer in first.values())
    if len(rows) == 1 and suffix_of(path) == ".json" and flat and not named:
        # One object from ids to answers, as SQuAD's predictions are.
        return [(place, {key or "id": name, output: answer}) for name, answer in first.items()] or rows
    return rows


def _key(row: Row, column: str) -> str:
    if not (key := text_of(cell(row, column)).strip()):
        raise VerdictError(f"{column!r} is empty, so the row belongs to no case.")
    return key


def _optional(row: Row, column: str) -> Any:
    value = find_cell(row, column)
    return None if value is ABSENT else value


def _epoch(row: Row) -> int:
    text = text_of(_optional(row, "epoch")).strip().removesuffix(".0") or "1"
    if not text.isdecimal() or len(text) > 9 or int(text) < 1:
        raise VerdictError(f"the epoch is {clip(text, 20)!r}. Epochs are whole numbers that count from 1.")
    return int(text)


def _recording(row: Row, output: str, empty_is_lost: bool) -> Recording | None:
    answer, calls = _optional(row, output), calls_of(_optional(row, "tool_calls"))
    if isinstance(answer, dict):
        for part in ("", "message.", "choices.0.message."):
            if find_cell(answer, f"{part}role") == "assistant":
                raise VerdictError(
                    f"{output!r} is a whole reply. Name its text: -T replay_output={output}.{part}content"
                )
    blank = isinstance(answer, str) and not answer.strip()
    lost = answer is None or (blank and (empty_is_lost or bool(_optional(row, "error"))))
    asked = _optional(row, "input")
    plain = isinstance(asked, str) and not asked.startswith(("[", "{"))
    if lost and not calls:
        return None
    context = _optional(row, "context")
    unobserved = empty_is_lost and isinstance(context, str) and not context.strip()
    earlier = parse_cell(_optional(row, "earlier_outputs")) or []
    if not isinstance(earlier, list) or not all(isinstance(text, str) for text in earlier):
        raise VerdictError("'earlier_outputs' must be a list of texts, one for each turn before the last.")
    passages = None if unobserved else passages_of(context)
    return Recording(text_of(answer), calls, passages, asked.strip() if plain else "", tuple(map(SystemReply, earlier)))


def passages_of(value: Any) -> tuple[str, ...] | None:
    """The retrieved texts in a reply's `context`, which is one or a list. None if it is null."""
    return None if value is None else texts_of(parse_list(value))
