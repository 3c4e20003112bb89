"""Where a manifest's data is, and reading the rows of each split from there."""

import os
import posixpath
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO

from msgspec import Struct

from inspect_verdict.base import VerdictError, is_url, open_binary, read_bytes, read_error, suggest
from inspect_verdict.cases.fields.assertions import HEADINGS
from inspect_verdict.cases.fields.media import Fetch
from inspect_verdict.cases.formats.tables import rows_in, suffix_of
from inspect_verdict.cases.mapping import Columns, RowMapping
from inspect_verdict.cases.sources import hub
from inspect_verdict.cases.sources.card import Layout, Loader

PlacedRows = Iterator[tuple[str, Any, Fetch | None]]


class DataSource(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Where a manifest's data is, and how to read it.

    That is a path or URL; or a Hub repository with its commit and files; or neither, for objects in Python.
    """

    path: str | None = None
    hub: str | None = None
    config: str | None = None
    revision: str | None = None
    """What was asked for. Only `commit` is ever read."""
    commit: str | None = None
    within: str | None = None
    """The file or folder of the repository that was named, or "." for all of it."""
    files: Layout = {}
    loader: Loader | None = None
    encoding: str | None = None
    header: bool = True
    limit: int | None = None
    """The rows taken from the start of each split."""
    sheet: str | None = None

    @property
    def location(self) -> str | None:
        """The path or URL from which it can be opened again, or None for objects in Python."""
        return self.path or (self.hub and f"hf://datasets/{self.hub}/{self.within or '.'}".removesuffix("/."))

    @property
    def read_options(self) -> dict[str, Any]:
        """The settings that say how its files are read, wherever they are."""
        return {"encoding": self.encoding, "header": self.header, "limit": self.limit, "sheet": self.sheet}

    def __str__(self) -> str:
        if self.hub:
            return f"{self.hub}{f' ({self.config})' if self.config else ''} at {(self.commit or '')[:12]}"
        return self.path or "data given in Python"


@dataclass(frozen=True)
class OpenedSource:
    """An open source: for each split, either its files or its rows in memory."""

    source: DataSource
    files: Layout
    objects: Mapping[str, Any]
    skipped_files: Sequence[str] = ()
    """Tables in a folder that are in no split."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The number of rows that the dataset's card declares for each split."""

    @property
    def splits(self) -> list[str]:
        return sorted([*self.files, *self.objects])

    def rows(self, split: str, mapping: RowMapping | None) -> PlacedRows:
        """Each row of a split, with words that name its place and the way to fetch its media."""
        if split not in self.splits:
            raise VerdictError(f"There is no split {split!r} in {self.source}. {suggest(split, self.splits)}")
        columns = mapping if isinstance(mapping, Columns) else None
        if split in self.objects:
            return islice(self._object_rows(split, columns), self.source.limit)
        if self.source.loader:
            return islice(self._card_rows(split, self.source.loader, columns), self.source.limit)
        rows = chain.from_iterable(self._file_rows(file, columns) for file in self.files[split])
        return islice(rows, self.source.limit)

    def _card_rows(self, split: str, loader: Loader, columns: Columns | None) -> PlacedRows:
        from inspect_verdict.cases.sources.huggingface import loaded_rows

        source, files = self.source, self.files[split]
        if not source.header:
            raise VerdictError(f"The card of {source} says how to read its files. Leave out --no-header.")
        fetch = self._fetcher(posixpath.dirname(files[0]) if source.hub else os.path.dirname(files[0]))
        if source.hub and source.commit:
            files = tuple(hub.locate(source.hub, source.commit, file, source.limit is not None) for file in files)
        encoding = {"encoding": source.encoding} if source.encoding else {}
        rows = loaded_rows(str(source), loader, files, columns is not None, **encoding)
        return ((f"{source}, {split}, row {number}", row, fetch) for number, row in enumerate(rows, 1))

    def _object_rows(self, split: str, columns: Columns | None) -> PlacedRows:
        rows = self.objects[split]
        if not hasattr(rows, "__len__") and self.source.limit is None:
            raise VerdictError("A stream may never end. Give `limit`, the most rows to take from each split.")
        if _is_dataset(rows):
            from inspect_verdict.cases.sources.huggingface import dataset_rows

            rows = dataset_rows(rows, label_names=columns is not None)
        elif hasattr(rows, "to_dict"):
            rows = rows.to_dict("records")
        return ((f"{split}, row {number}", row, read_bytes) for number, row in enumerate(rows, 1))

    def _file_rows(self, path: str, columns: Columns | None) -> PlacedRows:
        source, wanted = self.source, columns.names if columns else ()
        asserting = columns is not None and columns.assertions
        fetch = self._fetcher(posixpath.dirname(path) if source.hub else os.path.dirname(path))
        name = f"{source.hub}/{path}" if source.hub else path if is_url(path) else _relative_to_cwd(path)
        try:
            with self._open(path) as file:
                if suffix_of(path) == ".parquet":
                    from inspect_verdict.cases.formats.arrow import parquet_rows

                    rows = parquet_rows(file, name, () if asserting else wanted, partial(_converter, bool(wanted)))
                    for number, row in enumerate(rows, 1):
                        yield f"{name}, row {number}", row, fetch
                else:
                    expected = (*wanted, *HEADINGS) if asserting else wanted
                    placed = rows_in(file, name, source.encoding, expected, source.header, source.sheet, asserting)
                    for place, row in placed:
                        yield place, row, fetch
        except OSError as error:
            raise read_error(name, error) from error

    def _open(self, path: str) -> BinaryIO:
        if self.source.hub and self.source.commit:
            return hub.open_file(self.source.hub, self.source.commit, path, stream=self.source.limit is not None)
        return open_binary(path)

    def _fetcher(self, folder: str) -> Fetch | None:
        if repo := self.source.hub:
            return lambda path: hub.download(repo, self.source.commit, posixpath.join(folder, path)).read_bytes()
        return None if is_url(folder) else lambda path: read_bytes(os.path.join(folder, path))


def _converter(label_names: bool, schema: Any) -> Callable[[Any], Any]:
    from inspect_verdict.cases.sources.huggingface import schema_converter

    return schema_converter(schema, label_names)


def _is_dataset(rows: object) -> bool:
    return "datasets" in sys.modules and hasattr(rows, "features") and hasattr(rows, "with_format")


def _relative_to_cwd(path: str) -> str:
    return path.removeprefix(os.getcwd() + os.sep)
