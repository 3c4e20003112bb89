"""`report.json`: a stored report's runs, and the digests of everything else in its folder."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import (
    STAGING_SUFFIX,
    Location,
    Upload,
    VerdictError,
    digest_of,
    exists,
    files_under,
    read_blocks,
    read_bytes,
)
from inspect_verdict.evidence.logs.log import LogFile
from inspect_verdict.evidence.records import RunInfo, Unstarted

SCHEMA = "inspect-verdict.report/v2"
_FIRST_SCHEMA = "inspect-verdict.report/v1"
INDEX, TRIALS, LOGS = "report.json", "trials.parquet", "logs"
_LITTER = (".DS_Store", "Thumbs.db")
_FAMILY = b'"inspect-verdict.report/'


class Origin(Struct, frozen=True, forbid_unknown_fields=True):
    """What lets the next import pass over a log: a digest of its file's state, and of each tie to other logs."""

    fingerprint: str
    links: tuple[str, ...]


class ReportDocument(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """`files` maps each other file's path to its SHA-256, and `digest` covers the rest of this document."""

    schema: str
    digest: str
    runs: tuple[RunInfo, ...]
    files: dict[str, str]
    origins: dict[str, Origin]
    unstarted: tuple[Unstarted, ...] = ()

    def sealed(self) -> "ReportDocument":
        return replace(self, digest=digest_of(replace(self, digest="")))


@dataclass(frozen=True)
class Index:
    """A stored report's folder, with its `report.json`."""

    folder: str
    document: ReportDocument

    @property
    def outdated(self) -> bool:
        """Whether its runs and its table are of an earlier format, so that only its logs can be used."""
        return self.document.schema != SCHEMA

    @cached_property
    def _upload(self) -> Upload | None:
        return Upload.unfinished(self.folder, self.document.digest)

    def path(self, name: str) -> str:
        return (self._upload and self._upload.path(name)) or f"{self.folder}/{name}"

    def log_files(self) -> list[LogFile]:
        paths = {name.removeprefix(f"{LOGS}/"): self.path(name) for name in self.document.files if name != TRIALS}
        return [LogFile(name, path, path) for name, path in paths.items()]

    def foreign_files(self) -> list[str]:
        """The files in the folder that are no part of the report."""
        present = (name for name in files_under(self.folder) or () if STAGING_SUFFIX not in name)
        own = {INDEX, *self.document.files, *(self._upload.obsolete() if self._upload else ())}
        return [name for name in present if name not in own and not name.endswith(_LITTER)]

    def check_digests(self) -> None:
        self.check_digest(TRIALS, file_digest(self.path(TRIALS)))
        self.check_logs()

    def check_logs(self) -> None:
        for file in self.log_files():
            self.check_digest(f"{LOGS}/{file.name}", file_digest(file.location))

    def check_digest(self, name: str, digest: str) -> None:
        if digest != self.document.files.get(name):
            raise VerdictError(f"{self.path(name)} changed after it was imported. Import the original logs again.")


def file_digest(location: Location) -> str:
    digest = hashlib.sha256()
    for block in read_blocks(location):
        digest.update(block)
    return digest.hexdigest()


def is_report(location: str) -> bool:
    """Whether a folder is a stored report, even a damaged one, which must be refused and not read as logs."""
    folder = _folder(location)
    if exists(f"{folder}/{TRIALS}") and (exists(f"{folder}/{INDEX}") or exists(f"{folder}/{LOGS}")):
        return True
    return exists(f"{folder}/{INDEX}") and _FAMILY in read_bytes(f"{folder}/{INDEX}")[:200]


def read_index(location: str) -> Index:
    """Read a stored report's `report.json`, and check that it is unchanged."""
    folder = _folder(location)
    path = f"{folder}/{INDEX}"
    data = read_bytes(path)
    try:
        stored = msgspec.json.decode(data, type=dict[str, Any])
        if (schema := stored.get("schema")) not in (SCHEMA, _FIRST_SCHEMA):
            raise VerdictError(f"{path} has the format {schema!r}; this release reads {SCHEMA!r} and earlier.")
        document = msgspec.convert(stored if schema == SCHEMA else {**stored, "runs": ()}, ReportDocument)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise VerdictError(f"{path} is damaged or is not a report ({error}).") from error
    if encode_index({**stored, "digest": digest_of({**stored, "digest": ""})}) != data.replace(b"\r\n", b"\n"):
        raise VerdictError(f"{path} changed after it was imported. Import the original logs again.")
    for name in document.files:
        if name != TRIALS and (not name.startswith(f"{LOGS}/") or ".." in PurePosixPath(name).parts):
            raise VerdictError(f"{path} names the file {name!r}, which is outside its {LOGS} folder.")
    return Index(folder, document)


def encode_index(document: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(document), indent=1) + b"\n"


def _folder(location: str) -> str:
    """A report may be named by its folder or by its index."""
    if location.rpartition("/")[2] == INDEX:
        return location.removesuffix(INDEX).rstrip("/") or "."
    return location.rstrip("/")
