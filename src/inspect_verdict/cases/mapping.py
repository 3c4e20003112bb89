"""Turning rows into cases."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any
from unicodedata import normalize

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import VerdictError, clip, suggest
from inspect_verdict.cases.case import Case
from inspect_verdict.cases.fields.assertions import CHECKED_FIELDS, assertions_of, refuse_file_references
from inspect_verdict.cases.fields.choices import TARGET_FORMATS, choices_of, targets_are_letters, with_letter_targets
from inspect_verdict.cases.fields.conversations import all_assertions, join_conversations
from inspect_verdict.cases.fields.media import Fetch, media_of
from inspect_verdict.cases.fields.messages import chat_in, prompt_of
from inspect_verdict.cases.fields.tools import calls_of, definitions_of
from inspect_verdict.cases.formats.rows import ABSENT, Row, find_cell, key_of, no_column
from inspect_verdict.cases.values import (
    BOOLEAN_SPELLINGS,
    items_of,
    metadata_as_text,
    parse_cell,
    parse_list,
    text_of,
    texts_of,
)

Names = str | tuple[str, ...]


class Columns(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Which columns fill each field of a case. A column enters a case only if it is named here."""

    input: str
    target: Names | None = None
    target_pattern: str | None = None
    id: str | None = None
    source_id: str | None = None
    context: Names | None = None
    choices: Names | None = None
    tags: Names = ()
    metadata: Names = ()
    media: Names = ()
    tools: str | None = None
    expected_tool_calls: str | None = None
    target_as: str | None = None
    """How a target names a choice: letter, index, number or text. By default, the one way that fits every row."""
    json_columns: Names = ()
    """Columns whose text is JSON, which is how a delimited file holds a list of targets or a conversation."""
    assertions: bool = False
    """Whether columns such as `must_contain` are read as the row's assertions, whichever of them the table has.

    A column that is named like a target, a conversation or expected tool calls must then be read too. To leave one out,
    give its field as "".
    """
    conversation: str | None = None
    """The column whose value is shared by the rows that are the turns of one case."""

    def __post_init__(self) -> None:
        if self.target_as is not None and self.target_as not in TARGET_FORMATS:
            raise VerdictError(
                f"A target cannot be read as {self.target_as!r}. {suggest(self.target_as, TARGET_FORMATS)}"
            )
        if self.target_pattern is not None and not self.target:
            raise VerdictError("A target pattern needs a target column. Name one with --target.")
        try:
            re.compile(self.target_pattern or "")
        except re.error as error:
            raise VerdictError(f"The target pattern {self.target_pattern!r} is not valid: {error}.") from error

    @property
    def names(self) -> tuple[str, ...]:
        """Every column that is read."""
        single = (self.input, self.id, self.source_id, self.tools, self.expected_tool_calls, self.conversation)
        several = (self.target, self.context, self.choices, self.tags, self.metadata, self.media)
        return tuple(dict.fromkeys(name for names in (*single, *several) for name in _as_tuple(names)))


RowMapping = Columns | Callable[[Any], Case]


def _as_tuple(names: Names | None) -> tuple[str, ...]:
    return (names,) if names and isinstance(names, str) else tuple(names or ())


def cases_of(rows: Iterable[tuple[str, Any, Fetch | None]], mapping: RowMapping | None) -> list[Case]:
    """A case for each row of a split, given with its place and the way to its media files."""
    reader = _ColumnReader(mapping) if isinstance(mapping, Columns) else None
    cases, places, conversations = [], [], []
    for place, row, fetch in rows:
        try:
            if reader and not isinstance(row, Case):
                case = reader.case(row, fetch)
            else:
                case = _normalize_case(mapping(row) if callable(mapping) and not isinstance(row, Case) else row, fetch)
            if not case.media and isinstance(case.input, str) and not case.input.strip():
                raise VerdictError("the input is empty. Fill it in, or delete the row.")
            conversations.append(reader.conversation(row) if reader and not isinstance(row, Case) else "")
        except VerdictError as error:
            raise VerdictError(f"{place}: {error}") from error
        cases.append(case)
        places.append(place)
    if reader and cases:
        reader.check_columns(len(cases), places[0])
        if reader.choices:
            cases = with_letter_targets(cases, places, reader.columns.target_as)
        if reader.columns.assertions or reader.columns.conversation:
            return _refuse_rows_without_assertions(join_conversations(cases, places, conversations))
    if not reader and not targets_are_letters(cases):
        return with_letter_targets(cases, places, None)
    return cases


def _refuse_rows_without_assertions(placed: list[tuple[str, Case]]) -> list[Case]:
    for place, case in placed:
        if not any(all_assertions(case)):
            raise VerdictError(
                f"{place}: the row has no assertion, so any reply would pass. "
                "Give it a target, must_contain, must_not_contain, regex, json_schema or rubric; or delete it."
            )
    return [case for _, case in placed]


class _ColumnReader:
    """Reads one split. A JSON row may leave out an optional column, but some row must have it."""

    def __init__(self, columns: Columns) -> None:
        self.columns = columns
        self.targets, self.choices, self.context = map(_as_tuple, (columns.target, columns.choices, columns.context))
        self.tags, self.metadata, self.media = map(_as_tuple, (columns.tags, columns.metadata, columns.media))
        self._pattern = None if columns.target_pattern is None else re.compile(columns.target_pattern)
        self._json = _as_tuple(columns.json_columns)
        if unused := [name for name in self._json if name not in columns.names]:
            raise VerdictError(f"The JSON column {unused[0]!r} fills no field. {suggest(unused[0], columns.names)}")
        other_checks = columns.expected_tool_calls or columns.assertions
        only_target = self.targets if len(self.targets) == 1 and not other_checks else ()
        self._taken = columns.names
        self._unmapped = tuple(field for field in CHECKED_FIELDS if getattr(columns, field) is None)
        self._required = {columns.input, None if columns.conversation else columns.id, *only_target}
        self._spelling = {name: name for name in columns.names}
        self._absences: Counter[str] = Counter()
        self._example: Row = {}
        # Few tags and sources recur on many rows, so each is read once.
        self._tags_of, self._label_of = cache(_tags), cache(_label)

    def case(self, row: Row, fetch: Fetch | None) -> Case:
        """The case that one row holds."""
        columns, cell = self.columns, self._cell
        if not hasattr(row, "get"):
            raise VerdictError(f"a row must be a mapping or a Case, and this is a {type(row).__name__}.")
        prompt = cell(row, columns.input)
        if isinstance(prompt, str) and prompt.startswith("["):
            prompt = chat_in(prompt)
        media = media_of([cell(row, name) for name in self.media], fetch) if self.media else ()
        if not isinstance(prompt, str):
            prompt, media = prompt_of(prompt, media, fetch)
            if not isinstance(prompt, str) and prompt[-1].role == "assistant":
                raise VerdictError(
                    "the conversation ends with the assistant's answer, which the model would be shown. "
                    f"Use --input {columns.input}.:-1, and for that answer --target {columns.input}.-1.content."
                )
        target = self._texts(row, self.targets)
        if self._pattern:
            target = tuple(_extract(self._pattern, text) for text in target or ("",))
        choices: tuple[str, ...] = ()
        if self.choices:
            choices, letters = choices_of([cell(row, name) for name in self.choices])
            if columns.target_as in (None, "letter"):
                target = tuple(letters.get(text, text) for text in target)
        name = text_of(cell(row, columns.id)).strip() if columns.id else ""
        if columns.id and not name and not self.conversation(row):
            raise VerdictError(f"the id {columns.id!r} is empty.")
        calls = columns.expected_tool_calls
        source = cell(row, columns.source_id) if columns.source_id else ""
        context = self._texts(row, self.context) if self.context else ()
        if columns.assertions:
            refuse_file_references(
                *([prompt] if isinstance(prompt, str) else [one.content for one in prompt]), *context
            )
        return Case(
            id=name,
            input=prompt,
            media=media,
            target=target,
            choices=choices,
            context=context,
            tools=definitions_of(cell(row, columns.tools)) if columns.tools else (),
            expected_tool_calls=calls_of(cell(row, calls)) if calls else None,
            tags=self._tags(row) if self.tags else (),
            source_id=(self._label_of if isinstance(source, str) else _label)(source) or None,
            metadata=_metadata({name: cell(row, name) for name in self.metadata}) if self.metadata else {},
            assertions=assertions_of(row, self._taken, self._unmapped) if columns.assertions else (),
        )

    def conversation(self, row: Row) -> str:
        """The name of the conversation that the row is a turn of, or "" for none."""
        return _label(self._cell(row, self.columns.conversation)) if self.columns.conversation else ""

    def check_columns(self, rows: int, place: str) -> None:
        """Raise if a named column was in none of the rows."""
        for name, absences in self._absences.items():
            if absences >= rows:
                raise VerdictError(f"{place}: {no_column(name, self._example)}")

    def _cell(self, row: Row, name: str) -> Any:
        value = row.get(self._spelling[name], ABSENT)
        if value is ABSENT:
            if "." not in name:
                self._spelling[name] = key_of(row, name) or name
            value = find_cell(row, name)
            if value is ABSENT:
                if name in self._required:
                    raise VerdictError(no_column(name, row))
                self._absences[name] += 1
                self._example = self._example or row
                return None
        return parse_cell(value) if name in self._json else value

    def _tags(self, row: Row) -> tuple[str, ...]:
        tags: tuple[str, ...] = ()
        for name in self.tags:
            value = self._cell(row, name)
            found = (self._tags_of if isinstance(value, str) else _tags)(value)
            tags = tuple(sorted({*tags, *found})) if tags else found
        return tags

    def _texts(self, row: Row, names: tuple[str, ...]) -> tuple[str, ...]:
        texts: tuple[str, ...] = ()
        for name in names:
            value = self._cell(row, name)
            if isinstance(value, str):
                texts += (value,) if value.strip() else ()
            elif _has_text_part(value) and (name in self.targets or isinstance(value, dict)):
                raise VerdictError(f"{name!r} is a nested column. Name the part to use, such as {name}.text.")
            else:
                texts += texts_of(value)
        return texts


def _has_text_part(value: Any) -> bool:
    """Whether a value holds its texts under `text`, as SQuAD's answers do in either of their layouts."""
    if isinstance(value, list):
        return bool(value) and all(isinstance(item, dict) and "text" in item for item in value)
    return isinstance(value, dict) and isinstance(value.get("text"), list)


def _label(value: Any) -> str:
    """A tag or a source id, without the stray spaces or the Mac's accents that would make a second one of it."""
    text = normalize("NFC", text_of(value).strip())
    return BOOLEAN_SPELLINGS.get(text, text)


def _tags(value: Any) -> tuple[str, ...]:
    return tuple(sorted(set(map(_label, items_of(parse_list(value)))) - {""}))


def _metadata(values: dict[str, Any]) -> dict[str, Any]:
    metadata_as_text(values)  # Fails on what cannot be digested, while the row can still be named.
    return values


def _extract(pattern: re.Pattern[str], target: str) -> str:
    found = pattern.search(target)
    if found is None or not (kept := (found[1 if pattern.groups else 0] or "").strip()):
        raise VerdictError(f"the target {clip(target, 60)!r} does not match the pattern {pattern.pattern!r}.")
    return kept


def _normalize_case(case: Any, fetch: Fetch | None) -> Case:
    """A case from Python, in the form that a row with the same values would take."""
    if not isinstance(case, Case):
        raise VerdictError(f"expected a Case, not a {type(case).__name__}. Give Columns, or a function that makes one.")
    prompt, media = prompt_of(case.input, media_of(case.media, fetch), fetch)
    return replace(
        case,
        id=text_of(case.id).strip(),
        input=prompt,
        media=media,
        target=texts_of(case.target),
        choices=choices_of([case.choices])[0],
        context=texts_of(case.context),
        tools=definitions_of(case.tools),
        expected_tool_calls=calls_of(case.expected_tool_calls),
        tags=_tags(case.tags),
        source_id=_label(case.source_id) or None,
        metadata=_metadata(case.metadata),
    )
