"""The lock file that freezes a dataset's splits."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct

from inspect_verdict.base.canonical import digest_of, short_label
from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location, check_output, read_bytes, write_atomically
from inspect_verdict.base.text import listing, suggest
from inspect_verdict.cases.case import Case, CaseEntry
from inspect_verdict.cases.leaks import refuse_leaks
from inspect_verdict.cases.mapping import Columns, cases_of
from inspect_verdict.cases.sources import file_rows, split_files

SCHEMA = "inspect-verdict.manifest/v1"


class Source(Struct, frozen=True, forbid_unknown_fields=True):
    path: str


class ManifestDocument(Struct, frozen=True, forbid_unknown_fields=True):
    """A manifest as it is stored."""

    schema: str
    name: str
    digest: str
    source: Source
    columns: Columns
    splits: dict[str, tuple[CaseEntry, ...]]


@dataclass(frozen=True)
class CaseManifest:
    """Where the cases are and what each must be. It holds none of their content."""

    name: str
    source: Path
    columns: Columns
    splits: Mapping[str, tuple[CaseEntry, ...]]

    @classmethod
    def build(cls, source: Location, columns: Columns, splits: Sequence[str] = ()) -> "CaseManifest":
        path = Path(source)
        cases = {split: _read_split(path, split, columns) for split in splits or split_files(path)}
        refuse_leaks(cases)
        return cls(path.resolve().stem, path.resolve(), columns, {split: _entries(cases[split]) for split in cases})

    @classmethod
    def load(cls, path: Location) -> "CaseManifest":
        try:
            stored = msgspec.json.decode(read_bytes(path), type=ManifestDocument)
        except msgspec.DecodeError as error:
            raise VerdictError(f"{path} is not a manifest: {error}.") from error
        if stored.schema != SCHEMA:
            raise VerdictError(f"{path} has the format {stored.schema!r}; this release reads {SCHEMA!r}.")
        manifest = cls(stored.name, Path(path).resolve().parent / stored.source.path, stored.columns, stored.splits)
        if manifest.digest != stored.digest:
            raise VerdictError(f"{path} was edited after it was built. Build it again with `verdict manifest build`.")
        return manifest

    @cached_property
    def digest(self) -> str:
        return digest_of({split: sorted((e.id, e.digest) for e in entries) for split, entries in self.splits.items()})

    def save(self, path: Location) -> None:
        check_output(path, lambda head: SCHEMA.encode() in head)
        source = Source(Path(os.path.relpath(self.source, Path(path).resolve().parent)).as_posix())
        encode = msgspec.json.encode
        head = {"schema": SCHEMA, "name": self.name, "digest": self.digest, "source": source, "columns": self.columns}
        fields = b"".join(b"%b: %b,\n" % (encode(key), encode(value)) for key, value in head.items())
        splits = b",\n".join(
            b"%b: [\n%b\n]" % (encode(split), b",\n".join(map(encode, entries)))
            for split, entries in sorted(self.splits.items())
        )
        write_atomically(path, b'{\n%b"splits": {\n%b\n}\n}\n' % (fields, splits))

    def split_name(self, split: str | None = None) -> str:
        """`split` if the manifest has it. By default the only split, or else `test`."""
        if split is None:
            split = next(iter(self.splits)) if len(self.splits) == 1 else "test"
        if split not in self.splits:
            raise VerdictError(f"The manifest {self.name!r} has no split {split!r}. {suggest(split, self.splits)}")
        return split

    def cases(self, split: str | None = None, source: Location | None = None) -> list[tuple[CaseEntry, Case]]:
        """Each entry of a split with its case, read from the source. Any difference from the manifest is an error."""
        split = self.split_name(split)
        found = _read_split(Path(source or self.source), split, self.columns)
        refuse_leaks({split: found})
        cases = {case.id: case for case in found}
        frozen = {entry.id: entry.digest for entry in self.splits[split]}
        differences = {
            "changed": [name for name, case in cases.items() if name in frozen and frozen[name] != case.digest],
            "missing": [name for name in frozen if name not in cases],
            "new": [name for name in cases if name not in frozen],
        }
        if described := "; ".join(f"{kind}: {listing(names)}" for kind, names in differences.items() if names):
            raise VerdictError(
                f"The split {split!r} of {self.source} is not what the manifest froze ({described}). "
                "Restore the data, or build the manifest again."
            )
        entries = {entry.id: entry for entry in self.splits[split]}
        return [(entries[case.id], case) for case in found]


def _read_split(source: Path, split: str, columns: Columns) -> list[Case]:
    files = split_files(source)
    if split not in files:
        raise VerdictError(f"{source} has no split {split!r}. {suggest(split, files)}")
    if not (cases := cases_of(file_rows(files[split]), columns)):
        raise VerdictError(f"{files[split]} has no rows.")
    return cases


def _entries(cases: Iterable[Case]) -> tuple[CaseEntry, ...]:
    return tuple(
        CaseEntry(case.id, case.digest, case.source_id and short_label(case.source_id), tuple(sorted(set(case.tags))))
        for case in sorted(cases, key=lambda case: case.id)
    )
