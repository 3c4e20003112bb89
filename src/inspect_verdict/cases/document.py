"""A manifest as it is stored in a file."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from inspect_verdict.base import (
    Location,
    VerdictError,
    check_output,
    is_url,
    read_bytes,
    redact,
    write_atomically,
)
from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.cases.mapping import Columns
from inspect_verdict.cases.sources import hub
from inspect_verdict.cases.sources.opening import MANIFEST_MARK
from inspect_verdict.cases.sources.source import DataSource

SCHEMA = "inspect-verdict.manifest/v2"
_FIRST_SCHEMA = "inspect-verdict.manifest/v1"


class Subset(Struct, frozen=True, forbid_unknown_fields=True):
    """How a manifest was drawn from the one with the digest `of`."""

    of: str
    size: int
    seed: int


class ManifestDocument(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A manifest as it is stored. It has no columns when its cases were made in Python."""

    schema: str
    name: str
    digest: str
    source: DataSource
    columns: Columns | None = None
    subset: Subset | None = None
    splits: dict[str, tuple[CaseEntry, ...]]


def encode_document(document: ManifestDocument) -> bytes:
    """Write a manifest as JSON, with one case a line so that git diffs it."""
    encode = msgspec.json.encode
    head = {key: value for key, value in structs.asdict(document).items() if key != "splits" and value is not None}
    fields = b"".join(b"%b: %b,\n" % (encode(key), encode(value)) for key, value in head.items())
    splits = b",\n".join(
        b"%b: [\n%b\n]" % (encode(split), b",\n".join(map(encode, entries)))
        for split, entries in sorted(document.splits.items())
    )
    return b'{\n%b"splits": {\n%b\n}\n}\n' % (fields, splits)


def read_document(path: Location) -> ManifestDocument:
    """Read a stored manifest, with the path of its local data made absolute."""
    location = os.fspath(path)
    content = read_bytes(hub.download(*hub.HubPath.parse(location)) if hub.is_hub_url(location) else location)
    shown = redact(location)
    try:
        stored = msgspec.json.decode(content.removeprefix(b"\xef\xbb\xbf"), type=ManifestDocument)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise VerdictError(f"{shown} is not a manifest: {error}.") from error
    if stored.schema not in (SCHEMA, _FIRST_SCHEMA):
        raise VerdictError(f"{shown} has the format {stored.schema!r}; this release reads {SCHEMA!r} and earlier.")
    if (data := stored.source.path) is None or is_url(data):
        return stored
    # The data of a remote manifest is not on this machine, whatever path it names.
    return with_path(stored, None if is_url(location) else os.path.normpath(Path(path).resolve().parent / data))


def write_document(document: ManifestDocument, path: Location) -> None:
    """Write a manifest to a local file, with the path of its local data made relative to that file."""
    check_destination(path)
    if (data := document.source.path) is not None and not is_url(data):
        # The source itself may be a link into a store such as DVC's, whose names tell no format.
        relative = os.path.relpath(Path(data).parent.resolve() / Path(data).name, Path(path).resolve().parent)
        document = with_path(document, Path(relative).as_posix())
    write_atomically(path, encode_document(document))


def with_path(document: ManifestDocument, path: str | None) -> ManifestDocument:
    """Copy a manifest, with another path for its data."""
    return structs.replace(document, source=structs.replace(document.source, path=path))


def check_destination(path: Location, inputs: Iterable[Location] = ()) -> None:
    """Refuse to save a manifest to a URL, over one of `inputs` or over a file that is no manifest."""
    if is_url(path):
        raise VerdictError("A manifest is saved to a local file. To share it on the Hub, use `verdict manifest push`.")
    check_output(path, lambda head: MANIFEST_MARK in head[:128], inputs)
