"""Rows of delimited, JSON and YAML files and of workbooks, with every cell as it was written.

Datasets' own loaders change values (`NA`, `02134`, dates, whole numbers beside nulls), so they do not read these.
"""

import io
import lzma
import os
import zlib
from collections.abc import Collection
from importlib import import_module
from itertools import chain
from pathlib import PurePath
from typing import BinaryIO, cast

from inspect_verdict.base import Location, VerdictError, is_url, open_binary, read_error, redact
from inspect_verdict.cases.formats.delimited import delimited_rows
from inspect_verdict.cases.formats.json_text import document_rows, json_rows
from inspect_verdict.cases.formats.rows import Rows

TEXT_TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
TABLES = (*TEXT_TABLES, ".parquet")
"""The formats that count as data in a folder under any name. Others there are more often notes or settings."""
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_YAML = (".yaml", ".yml")
NAMED_TABLES = (*TABLES, *WORKBOOKS, *_YAML)
"""The formats that are read when a file is named."""
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_NOT_DATA = ("config.json", "dataset_dict.json", "dataset_info.json", "dataset_infos.json", "state.json")


def uncompressed_name(name: str) -> str:
    """A file's name without an ending such as `.gz`."""
    return name.rpartition(".")[0] if name.lower().endswith(tuple(_CODECS)) else name


def suffix_of(path: Location) -> str:
    """The ending that tells a file's format, compressed or not."""
    name = os.fspath(path).partition("?")[0] if is_url(path) else os.fspath(path)
    return PurePath(uncompressed_name(name).lower()).suffix


def is_table(path: str) -> bool:
    """Whether a file of a dataset, by its relative path, holds rows that can be read."""
    parts = path.split("/")
    hidden = any(part.startswith((".", "~$", "__")) for part in parts)
    return suffix_of(path) in TABLES and parts[-1] not in _NOT_DATA and not hidden


def decompress(file: BinaryIO, name: str) -> BinaryIO:
    """The file's content, unpacked if its name says that it is compressed."""
    codec = _CODECS.get(PurePath(name.lower()).suffix)
    if codec in ("zstd", "lz4"):
        # Unlike zstandard's reader, Arrow's refuses a file that was cut short.
        return cast(BinaryIO, import_module("pyarrow").CompressedInputStream(file, codec))
    return cast(BinaryIO, import_module(codec).open(file)) if codec else file


def read_rows(
    path: Location, encoding: str | None = None, expected: Collection[str] = (), sheet: str | None = None
) -> Rows:
    """The rows of a delimited, JSON or YAML file, or of a workbook.

    Args:
        path: A local path or a URL.
        encoding: A text file's encoding. The default is UTF-8.
        expected: Likely names of columns, which help to find a header below a title.
        sheet: The sheet to read, in a workbook that has several.
    """
    name = redact(os.fspath(path))
    try:
        with open_binary(path) as file:
            yield from rows_in(file, name, encoding, expected, sheet=sheet)
    except OSError as error:
        raise read_error(name, error) from error


def rows_in(
    file: BinaryIO,
    name: str,
    encoding: str | None = None,
    expected: Collection[str] = (),
    header: bool = True,
    sheet: str | None = None,
    require_headings: bool = False,
) -> Rows:
    """The rows of an open file, read no further than they are asked for.

    Without a `header`, columns count from 1. With `require_headings`, a filled cell under no heading is an error.
    """
    suffix = suffix_of(name)
    if suffix in WORKBOOKS:
        from inspect_verdict.cases.formats.workbooks import workbook_rows

        yield from workbook_rows(decompress(file, name).read(), name, suffix, sheet, expected, header, require_headings)
        return
    if sheet is not None:
        raise VerdictError(f"{name} is not a workbook, so it has no sheet {sheet!r}. Leave out --sheet.")
    if suffix not in (*TEXT_TABLES, *_YAML, ".txt", ".tab"):
        raise VerdictError(f"{name} is not a table that can be read. Save it as CSV, .xlsx, JSON or YAML.")
    try:
        text = io.TextIOWrapper(decompress(file, name), encoding or "utf-8")
    except LookupError as error:
        raise VerdictError(f"There is no encoding {encoding!r}. Common ones are cp1252 and utf-16.") from error
    try:
        with text:
            first = text.readline().removeprefix("\ufeff")
            if "\0" in first:
                raise UnicodeError
            lines = chain([first], text)
            if "json" in suffix:
                yield from json_rows(lines, name, suffix)
            elif suffix in _YAML:
                from inspect_verdict.cases.formats.yaml_text import yaml_document

                yield from document_rows(yaml_document("".join(lines), name), name)
            else:
                yield from delimited_rows(
                    lines, name, "," if suffix == ".csv" else "\t", expected, header, require_headings
                )
    except UnicodeError as error:
        raise VerdictError(
            f"{name} is not {encoding or 'UTF-8'} text. "
            "Save it as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16."
        ) from error
    except (EOFError, zlib.error, lzma.LZMAError, RecursionError) as error:
        raise VerdictError(f"{name} cannot be read: {error}.") from error
