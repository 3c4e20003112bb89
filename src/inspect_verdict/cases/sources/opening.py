"""Opening what a user names as a source: a path, a URL, a Hub repository or an object in Python."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from logging import getLogger
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, files_under, is_url, open_binary, read_bytes, redact
from inspect_verdict.cases.formats.tables import NAMED_TABLES, TABLES, WORKBOOKS, is_table, suffix_of
from inspect_verdict.cases.sources import hub
from inspect_verdict.cases.sources.card import Layout
from inspect_verdict.cases.sources.layout import split_files
from inspect_verdict.cases.sources.source import DataSource, OpenedSource

MANIFEST_MARK = b"inspect-verdict.manifest/"


def open_source(given: Any, settings: DataSource, wanted: Sequence[str]) -> OpenedSource:
    """Open what a user names as a source. Data that has no splits is the one that is `wanted`, or else `test`."""
    if not isinstance(given, str | os.PathLike):
        return _in_memory(given, DataSource(limit=settings.limit), wanted)
    location = os.fspath(given)
    if hub.is_hub_url(location):
        repo, revision, below = hub.HubPath.parse(location)
        return _on_hub(replace(settings, hub=repo, revision=settings.revision or revision), below, wanted)
    if not is_url(location) and not os.path.exists(location) and _names_a_repository(location, settings):
        return _on_hub(replace(settings, hub=location), "", wanted)
    if settings.revision:
        raise VerdictError(f"A revision is for a dataset on the Hub, and {redact(location)} is not one.")
    return _at_path(location, settings, wanted)


def reopen(source: DataSource, wanted: Sequence[str], copy: Any = None, revision: str | None = None) -> OpenedSource:
    """Open a manifest's source; or in its place a copy, or another revision."""
    settings = DataSource(config=source.config, revision=revision, **source.read_options)
    if copy is None and source.hub:
        below = "" if source.within in (None, ".") else str(source.within)
        return (
            _on_hub(replace(settings, hub=source.hub), below, wanted)
            if revision
            else OpenedSource(source, source.files, {})
        )
    if copy is None:
        if source.path is None:
            raise VerdictError(
                "The manifest does not say where its data is. Give the data as `source` (-T source=PATH, or --source)."
            )
        if not is_url(source.path) and not os.path.exists(source.path):
            raise VerdictError(
                f"{source.path}: no such file or folder. If the data moved, say where (-T source=PATH, or --source), "
                "or build the manifest again: its digest stays the same."
            )
        return open_source(source.path, settings, wanted)
    if isinstance(copy, str | os.PathLike) and os.path.exists(copy):
        root = os.path.abspath(copy)
        settings = replace(settings, sheet=source.sheet if suffix_of(root) in WORKBOOKS else None)
        clone = {split: tuple(os.path.join(root, file) for file in source.files.get(split, ())) for split in wanted}
        if all(files and all(map(os.path.isfile, files)) for files in clone.values()):
            return OpenedSource(replace(settings, path=root, loader=source.loader), clone, {})
        if not os.path.exists(os.path.join(root, "README.md")):
            settings = replace(settings, config=None)
    return open_source(copy, settings, wanted)


def with_current_layout(data: OpenedSource, wanted: Sequence[str]) -> OpenedSource:
    """Resolve the Hub source of a version 1 manifest again, to the files that Datasets would read.

    That version never applied the card, nor read files compressed other than by gzip. It does not say whether a whole
    repository was named, so that is inferred from its having those very files.
    """
    source = data.source
    if (
        not source.hub
        or source.within is not None
        or any(f.startswith("frozen/") for s in wanted for f in data.files[s])
    ):
        return data
    if not hub.is_online():
        getLogger(__name__).warning(f"Offline, so the files and the card of {source} were not resolved again.")
        return data
    whole = _on_hub(replace(source, revision=source.commit), "", wanted)

    def read_then(split: str) -> set[str]:
        return {file for file in whole.files.get(split, ()) if file.lower().removesuffix(".gz").endswith(TABLES)}

    return whole if all(read_then(split) == set(data.files[split]) for split in wanted) else data


def _names_a_repository(location: str, settings: DataSource) -> bool:
    """Whether a name that is no local file is OWNER/NAME on the Hub, and not a mistyped path."""
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", location) or suffix_of(location) in NAMED_TABLES:
        return False
    return bool(settings.config or settings.revision) or not os.path.isdir(location.partition("/")[0])


def _on_hub(source: DataSource, below: str, wanted: Sequence[str]) -> OpenedSource:
    repo = source.hub or ""
    commit = hub.resolve(repo, source.revision)
    paths = hub.list_files(repo, commit)
    loader, sizes = None, dict[str, int]()
    if below in paths:
        files: Layout = {_single_split_name(below, wanted): (below,)}
    else:
        prefix = below and f"{below}/"
        inside = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]

        def read(path: str) -> bytes:
            return hub.download(repo, commit, prefix + path).read_bytes()

        layout, loader, sizes = split_files(f"{repo}/{below}".rstrip("/"), inside, read, source.config, wanted)
        files = {split: tuple(prefix + path for path in found) for split, found in layout.items()}
    kept = {split: found for split, found in files.items() if not wanted or split in wanted}
    return OpenedSource(
        replace(source, commit=commit, within=below or ".", files=kept, loader=loader), files, {}, (), sizes
    )


def _at_path(location: str, settings: DataSource, wanted: Sequence[str]) -> OpenedSource:
    if is_url(location):
        parts = urlsplit(location)
        if parts.query or parts.fragment or parts.password or (parts.username and parts.scheme.startswith("http")):
            raise VerdictError(
                "A manifest records its source, so the URL may hold no query or login. "
                "Put credentials in the environment, or download the data."
            )
    elif not os.path.exists(location):
        raise VerdictError(f"{os.path.abspath(location)}: no such file or folder.")
    root = location.rstrip("/") if is_url(location) else os.path.abspath(location)
    source = replace(settings, path=root)
    paths = None if is_url(root) and suffix_of(root) else files_under(root)
    if paths is None:
        return OpenedSource(source, {_single_split_name(location, wanted): (root,)}, {})
    if "dataset_dict.json" in paths or {"state.json", "dataset_info.json"} <= set(paths):
        from inspect_verdict.cases.sources.huggingface import saved_dataset

        return _in_memory(saved_dataset(root), source, wanted)
    join: Callable[[str], str] = partial(posixpath.join if is_url(root) else os.path.join, root)
    paths = [path for path in paths if "/" in path or not is_manifest(join(path))]
    layout, loader, sizes = split_files(location, paths, lambda path: read_bytes(join(path)), source.config, wanted)
    skipped_files = [] if source.config else sorted(set(filter(is_table, paths)).difference(*layout.values()))
    joined = {split: tuple(map(join, files)) for split, files in layout.items()}
    return OpenedSource(replace(source, loader=loader), joined, {}, skipped_files, sizes)


def _in_memory(given: Any, source: DataSource, wanted: Sequence[str]) -> OpenedSource:
    splits = given if isinstance(given, Mapping) else {_single_split_name(str(source), wanted): given}
    if not splits or any(isinstance(rows, str | Mapping) or not isinstance(rows, Iterable) for rows in splits.values()):
        raise VerdictError("A source is a path, a Hub name, a Dataset, a list of rows or cases, or a dict of splits.")
    return OpenedSource(source, {}, {str(split): rows for split, rows in splits.items()})


def _single_split_name(name: str, wanted: Sequence[str]) -> str:
    if len(wanted) > 1:
        raise VerdictError(f"{name} is one split, so it cannot be {' and '.join(wanted)}. Name one with --split.")
    return wanted[0] if wanted else "test"


def is_manifest(path: str) -> bool:
    """Whether a file is a manifest, and not a table of data."""
    if suffix_of(path) != ".json":
        return False
    with open_binary(path) as file:
        return MANIFEST_MARK in file.read(256)
