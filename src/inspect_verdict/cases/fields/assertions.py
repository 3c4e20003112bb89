"""Reading what a row asserts about its reply: from our columns, or from promptfoo's."""

import csv
import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from inspect_verdict.base import VerdictError, canonical_json, clip
from inspect_verdict.cases.case import Assertion
from inspect_verdict.cases.formats.rows import Row, fold
from inspect_verdict.cases.values import BOOLEAN_SPELLINGS, items_of, parse_cell, parse_list, text_of, texts_of

KINDS = ("must_contain", "must_not_contain", "regex", "json_schema", "rubric")
HEADINGS = (*KINDS, "__expected", "__expected1", "assert")
"""The names of assertion columns, by which a header is found below a title."""
# "output" and "response" are left out: they hold a model's answer as often as the right one.
CHECKED_FIELDS = {
    "target": (
        *("target", "answer", "answers", "label", "reference", "ideal", "gold", "ground_truth"),
        *("expected", "expected_output", "expected_answer", "correct_answer", "reference_answer"),
        *("best_answer", "answer_key", "ground_truth_answer", "gold_answer", "ideal_answer", "true_answer"),
    ),
    "conversation": ("conversation", "conversation_id"),
    "expected_tool_calls": ("expected_tool_calls",),
}
"""The other fields of a case that decide what is checked, with the usual names of their columns."""
_FIELD_BY_FOLDED_NAME = {fold(name): field for field, names in CHECKED_FIELDS.items() for name in names}
_BY_FOLDED_NAME = {fold(kind): kind for kind in (*KINDS, "assert")}
_NUMBERED = re.compile(r"[.#(]?\d+\)?\Z")
_REMARK = re.compile(r"[(\[].*")
_VERB = "(?:i?contain|include|say|mention|have|appear)s?(?:any|all)?"
_WORDS = "(?:words?|keywords?|phrases?|terms?|text)"
_OTHER_WORDINGS = {
    "must_not_contain": rf"(?:must|should|do|does|can|may)?(?:not|n.?t|never){_VERB}"
    rf"|(?:forbidden|banned|prohibited|disallowed){_WORDS}?|(?:must|should)(?:not|avoid|exclude)",
    "must_contain": rf"(?:must|should){_VERB}|i?contains(?:any|all)?|(?:required|expected)(?:{_WORDS}|{_VERB})",
    "regex": "regularexpression|(?:must|should)match|regexpattern",
    "expected": "expected(?:response|reply|result)s?",
    "expected_tool_calls": "expectedtool(?:s|call)?",
    "assert": "asserts|assertions?",
}
"""For a column's name, a pattern of the folded headings that people write in its place."""
_SEPARATOR = re.compile(r"""\w.*(?:[\n;|，、]|(?<!\d),|,(?!\d)).*\w|\A\[\s*["'“‘„]""", re.DOTALL)  # noqa: RUF001
"""Finds what may be a list: a separator between words, which the comma in 1,200 is not, or a bracket and a quote."""

_PROMPTFOO_KINDS = {
    **dict.fromkeys(("equals", "starts-with", "contains", "icontains", "regex"), True),
    **dict.fromkeys(("contains-any", "contains-all", "icontains-any", "icontains-all", "is-json"), True),
    **dict.fromkeys(("llm-rubric", "grade"), False),
}
"""The kinds that are read, and whether `not-` may precede each."""
_PROMPTFOO_CELL = re.compile(r"(?s)([a-z][a-z0-9-]*)(\([^()]*\))?\s*(?::(?!//)(.*))?")
_BARE_KIND = re.compile(r"(?:not-)?(?:(?:is|contains|context|answer)-[a-z-]+|moderation|guardrails|perplexity)")
_CHANGES_THE_TEST = ("__prefix", "__suffix", "__threshold", "__config", "__provideroutput", "threshold", "options")
"""promptfoo's columns and keys that change what is asked or what passes, so that leaving one out would mislead."""


@lru_cache(maxsize=1024)
def kind_of(column: str) -> str | None:
    """The kind of assertion that a column holds, going by its name. None for any other column."""
    stem = _stem(column)
    return "__expected" if stem == "expected" and column.strip().startswith("__") else _BY_FOLDED_NAME.get(stem)


@lru_cache(maxsize=1024)
def fills_other_field(column: str, taken: tuple[str, ...]) -> bool:
    """Whether a column is one of those that fill other fields. `__expected` is not a spelling of `expected`."""
    return column in taken or (kind_of(column) != "__expected" and fold(column) in map(fold, taken))


def _stem(column: str) -> str:
    return _NUMBERED.sub("", fold(column))


def assertions_of(row: Row, taken: tuple[str, ...], unmapped: tuple[str, ...]) -> tuple[Assertion, ...]:
    """A row's assertions, in an order that no arrangement of its columns changes.

    Args:
        row: The row, with all of its columns.
        taken: The names of the columns that fill other fields of the case.
        unmapped: Those of the `CHECKED_FIELDS` that were neither given a column nor left out on purpose.
    """
    found: list[Assertion] = []
    for column, value in row.items():
        if fills_other_field(name := str(column), taken):
            continue
        kind = kind_of(name)
        if kind is None:
            if (problem := _problem_with(name, "assert" in row, unmapped)) and text_of(value).strip():
                raise VerdictError(problem)
        elif kind == "assert":
            found += (one for item in items_of(parse_cell(value)) for one in _from_promptfoo_object(item))
        elif kind == "json_schema":
            found += [Assertion(kind, (_schema(value),))] if text_of(value).strip() else []
        else:
            value = value.strip() if isinstance(value, str) else value
            value = value if kind == "regex" else parse_list(value)
            if kind == "must_not_contain" and isinstance(value, str):
                _refuse_loose_list(value)
            for item in items_of(value):
                if isinstance(item, dict):
                    raise VerdictError(f"{name} holds {clip(text_of(item), 60)}, which is not text. Put it in quotes.")
            for text in _texts(value):
                found += _from_promptfoo_cell(text) if kind == "__expected" else [_make_assertion(kind, text)]
    return tuple(sorted(set(found)))


def refuse_file_references(*texts: str) -> None:
    """Raise if a text that would be sent is promptfoo's name for a file, in place of that file's content."""
    for text in texts:
        if re.match(r"\s*file://\S", text):
            raise VerdictError(
                f"{clip(text, 60)!r} refers to a file, which is not read. Write the file's text in the row; "
                "or, to send this very address, put a word before it."
            )


def _refuse_loose_list(text: str) -> None:
    """Refuse a banned phrase that may be a list. Read as one phrase, it would let every reply pass."""
    if _SEPARATOR.search(text):
        raise VerdictError(
            f"must_not_contain {clip(text, 60)!r} may be one phrase or several. "
            'Write a JSON list, with straight quotes: ["one, whole phrase"] or ["one", "another"].'
        )


@lru_cache(maxsize=1024)
def _problem_with(column: str, beside_assert: bool, unmapped: tuple[str, ...]) -> str | None:
    """Why a column that asserts nothing cannot just be passed over: its rows would pass with less checked."""
    name = column.strip().lower().partition(":")[0]
    if name in _CHANGES_THE_TEST and (beside_assert or name.startswith("__")):
        return f"promptfoo's {column!r} is not supported. Write its effect into the row, and delete it."
    stem = _stem(_REMARK.sub("", column))
    field = _FIELD_BY_FOLDED_NAME.get(stem)
    if field and (field in unmapped or stem != fold(column)):
        return (
            f"the column {column!r} would not be read, so its rows would pass with less checked. "
            f"Name it with --{field.replace('_', '-')}, building the manifest again if you have one; or rename it."
        )
    worded = [meant for meant, pattern in _OTHER_WORDINGS.items() if re.fullmatch(pattern, stem)]
    close = [_BY_FOLDED_NAME[one] for one in get_close_matches(stem, list(map(fold, KINDS)), n=1, cutoff=0.82)]
    if meant := next(iter(worded + close), None):
        return f"the column {column!r} asserts nothing. Name it {meant}, or else something less like that."
    return None


def _texts(value: Any) -> list[str]:
    return [text.strip() for text in texts_of(value)]


def _make_assertion(kind: str, text: str, negated: bool = False) -> Assertion:
    if kind == "regex":
        try:
            re.compile(text)
        except re.error as error:
            raise VerdictError(f"{clip(text, 60)!r} is not a regular expression ({error}).") from error
    # A spreadsheet turns a typed "true" into TRUE, and these two kinds ignore letter case.
    return Assertion(kind, (BOOLEAN_SPELLINGS.get(text, text) if kind.startswith("must") else text,), negated)


def _schema(value: Any) -> str:
    """Give a cell's JSON Schema as text. A file's name is refused, since the digest must cover what is checked."""
    schema = parse_cell(value)
    if not isinstance(schema, dict):
        raise VerdictError(
            f'{clip(text_of(value), 60)!r} is not a JSON Schema. Write one, such as {{"type": "object"}}.'
        )
    return canonical_json(schema).decode()


def _from_promptfoo_cell(text: str) -> Iterator[Assertion]:
    """Read a cell that is `KIND: VALUE`, a kind that needs no value, or else text that the reply must equal."""
    found = _PROMPTFOO_CELL.fullmatch(text)
    if found and (found[2] or found[3] is not None or _BARE_KIND.fullmatch(found[1])):
        kind, value = found[1], (found[3] or "").strip()
        return _from_promptfoo(kind + (found[2] or ""), value)
    return _from_promptfoo("equals", text)


def _from_promptfoo_object(item: Any) -> Iterator[Assertion]:
    if not isinstance(item, dict) or "type" not in item:
        raise VerdictError(f"{clip(text_of(item), 60)!r} is not an assertion. Give it a type and a value.")
    if others := sorted(item.keys() - {"type", "value", "metric"}):
        raise VerdictError(f"an assertion's {others[0]!r} is not supported. Give only its type and value.")
    return _from_promptfoo(str(item["type"]), item.get("value"))


def _comma_separated(value: Any) -> Any:
    """The items of a list that is written as JSON, or as text with commas between, where quotes keep an item whole."""
    value = parse_list(value)
    if not isinstance(value, str):
        return value
    return [item for line in csv.reader(value.splitlines(), skipinitialspace=True) for item in line]


def _from_promptfoo(name: str, value: Any) -> Iterator[Assertion]:
    kind = name.removeprefix("not-")
    negated = kind != name
    if kind not in _PROMPTFOO_KINDS or (negated and not _PROMPTFOO_KINDS[kind]):
        raise VerdictError(
            f"the assertion {name!r} is not supported. Use one of {', '.join(_PROMPTFOO_KINDS)}; "
            'or, if the reply should be this very text, write "equals: " before it.'
        )
    texts = _texts(_comma_separated(value) if kind.endswith(("-any", "-all")) else [value])
    for text in texts:
        if text.startswith(("file://", "package:")) or re.search(r"\{\{.*\}\}", text):
            raise VerdictError(f"{clip(text, 60)!r} refers to a file or a variable. Write the value itself in the row.")
    if kind != "is-json" and not kind.endswith(("-any", "-all")) and isinstance(value, list | dict):
        raise VerdictError(f"the assertion {name!r} takes one text. Put its value in quotes, or write one for each.")
    if kind == "is-json":
        yield Assertion("json_schema", (_schema(value) if texts else "{}",), negated)
    elif not texts:
        raise VerdictError(f'the assertion {name!r} has no value. Write "{name}: VALUE".')
    elif kind in ("regex", "llm-rubric", "grade"):
        yield _make_assertion("regex" if kind == "regex" else "rubric", texts[0], negated)
    else:
        yield Assertion(kind, tuple(texts), negated)
