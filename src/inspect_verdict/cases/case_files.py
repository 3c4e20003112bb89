"""A table or a manifest that is named on the command line, and the columns that are read from it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, explaining_errors, is_url, listing, suggest
from inspect_verdict.cases.formats.rows import fold
from inspect_verdict.cases.formats.tables import NAMED_TABLES, suffix_of
from inspect_verdict.cases.guessing import (
    assertion_columns,
    columns_in,
    describe_columns,
    guess_columns,
    unused_columns,
)
from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.cases.mapping import Columns
from inspect_verdict.cases.sources.opening import is_manifest, open_source, reopen
from inspect_verdict.cases.sources.source import DataSource


def is_cases_file(task: object) -> bool:
    """Whether something that is named as a task is a table or a manifest, going by its name."""
    return isinstance(task, str | os.PathLike) and suffix_of(task) in NAMED_TABLES


def unread_assertions(frozen: CaseManifest) -> list[str]:
    """The assertion columns in the local file of a manifest that was built without assertions."""
    if frozen.columns and not frozen.columns.assertions and os.path.isfile(frozen.source.path or ""):
        # A file that cannot be read gets its message when the cases are read.
        with suppress(VerdictError):
            present = columns_in(reopen(frozen.source, list(frozen.splits)), {"named": frozen.columns.names})
            return assertion_columns(present, frozen.columns.names)
    return []


def open_cases(
    path: str, given: Mapping[str, Any], sheet: str | None = None, encoding: str | None = None, split: str | None = None
) -> tuple[CaseManifest, list[str]]:
    """Load a manifest, or build that of a table of tests. Also gives the table's columns that are not used.

    Args:
        path: The manifest or the table.
        given: The columns that the user has named, by field. The others go by their usual names.
        sheet: The sheet to read, in a workbook that has several.
        encoding: The encoding of a text table.
        split: The name for a table's one split.
    """
    with explaining_errors(path):
        is_frozen = suffix_of(path) == ".json" if is_url(path) else is_manifest(path)
    if is_frozen:
        if given or sheet or encoding:
            raise VerdictError(f"{path} is a manifest, which has its own columns, sheet and encoding. Leave those out.")
        frozen = CaseManifest.load(path)
        if unread := unread_assertions(frozen):
            raise VerdictError(
                f"{path} was built without the assertions in {listing(unread)}, so they would not be checked. "
                "Build it again with --assertions, or rename those columns."
            )
        return frozen, []
    for field in given.keys() - set(Columns.__struct_fields__):
        raise VerdictError(f"A case has no field {field!r}. {suggest(field, Columns.__struct_fields__)}")
    given = {field: tuple(names) if isinstance(names, list) else names for field, names in given.items()}
    splits = [split] if split else []
    present = columns_in(open_source(path, DataSource(encoding=encoding, sheet=sheet), splits), given)
    try:
        columns = guess_columns(present, given, tests=True)
    except VerdictError as error:
        raise VerdictError(f"{path}: {error}") from error
    return CaseManifest.build(path, columns, splits, encoding=encoding, sheet=sheet), unused_columns(columns, present)


def choose_columns(
    source: str, splits: Sequence[str], settings: DataSource, given: Mapping[str, Any]
) -> tuple[Columns, list[str]]:
    """Choose the columns for a build: those that are named, and those of a table of tests that go by their names.

    Also gives lines that describe the choice, if any of it was guessed.

    Args:
        source: The path or name of the data.
        splits: The splits to build, or none for all.
        settings: How to read the data.
        given: The value of each field of `Columns`. Where `assertions` is None, the data decides.
    """
    given = dict(given)
    tests = given.pop("assertions")
    if given["input"] and (tests is False or not os.path.isfile(source)):
        return Columns(**given, assertions=bool(tests)), []
    named = Columns(**{**given, "input": given["input"] or ""})
    try:
        present = columns_in(open_source(source, settings, splits), given)
    except VerdictError:
        if not given["input"]:
            raise
        # The build reads the named columns alone, and has its own message if it cannot.
        return replace(named, assertions=bool(tests)), []
    tests = bool(assertion_columns(present, named.names)) if tests is None else tests
    conversation = next((name for name in present if fold(name) == "conversation" and name not in named.names), None)
    if not given["input"]:
        columns = guess_columns(present, given, tests or conversation is not None)
    elif tests:
        columns = replace(named, assertions=True, conversation=named.conversation or conversation)
    else:
        return named, []
    return columns, list(describe_columns(columns, present))
