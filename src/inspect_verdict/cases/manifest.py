"""The lock file that freezes a dataset's splits."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from logging import getLogger
from operator import attrgetter, itemgetter
from pathlib import PurePath
from typing import Any

from msgspec import structs

from inspect_verdict.base import (
    Location,
    VerdictError,
    digest_of,
    listing,
    paused_collector,
    redact,
    suggest,
)
from inspect_verdict.cases.case import Case, CaseEntry
from inspect_verdict.cases.changes import Changes, changes_between
from inspect_verdict.cases.document import SCHEMA, ManifestDocument, Subset, read_document, write_document
from inspect_verdict.cases.leaks import CasesWithEntries, refuse_leaks, refuse_repeated_ids
from inspect_verdict.cases.mapping import Columns, RowMapping
from inspect_verdict.cases.reading import ProgressCallback, read_split
from inspect_verdict.cases.sharing import push
from inspect_verdict.cases.sources.opening import open_source, reopen, with_current_layout
from inspect_verdict.cases.sources.source import DataSource, OpenedSource


@dataclass(frozen=True, repr=False)
class CaseManifest:
    """A lock file for a dataset: where its cases are, and the digest of each. It holds none of their content."""

    name: str
    source: DataSource
    columns: Columns | None
    splits: Mapping[str, tuple[CaseEntry, ...]]
    drawn: Subset | None = None

    @classmethod
    def build(
        cls,
        source: Any,
        columns: RowMapping | None = None,
        splits: str | Sequence[str] = (),
        *,
        name: str | None = None,
        config: str | None = None,
        revision: str | None = None,
        encoding: str | None = None,
        header: bool = True,
        limit: int | None = None,
        sheet: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> "CaseManifest":
        """Freeze a path, a Hub dataset, a Dataset or DatasetDict, a list of rows or cases, or a dict of such lists.

        Args:
            source: The data.
            columns: Which columns fill each field of a case, or a function from a row to a `Case`.
            splits: The splits to freeze. The default is all of them.
            name: The manifest's name. The default is the source's.
            config: The dataset's config, where it has several.
            revision: A branch, tag or commit on the Hub.
            encoding: The encoding of text files. The default is UTF-8.
            header: False for a table without a header, whose columns are then named "1", "2" and so on.
            limit: How many rows to take from the start of each split. A stream needs it.
            sheet: The sheet to read, in a workbook that has several.
            progress: A function that is told a split's name and the rows read so far.
        """
        if limit is not None and limit < 1:
            raise VerdictError(f"The limit is {limit}, and must be at least 1.")
        wanted = [splits] if isinstance(splits, str) else sorted(set(splits))
        settings = DataSource(
            config=config, revision=revision, encoding=encoding, header=header, limit=limit, sheet=sheet
        )
        data = open_source(source, settings, wanted)
        if data.skipped_files and not wanted:
            getLogger(__name__).warning(f"In no split, so not read: {listing(list(map(repr, data.skipped_files)))}.")
        with paused_collector():
            found = {split: read_split(data, split, columns, progress) for split in wanted or data.splits}
            refuse_leaks(found)
            refuse_repeated_ids(found)
            entries = {split: _by_id(entry for entry, _ in cases) for split, cases in found.items()}
            del found
        name = name or PurePath(data.source.hub or data.source.path or "cases").name.partition(".")[0] or "cases"
        return cls(name, data.source, columns if isinstance(columns, Columns) else None, entries)

    @classmethod
    def load(cls, path: Location) -> "CaseManifest":
        """Read a stored manifest.

        Args:
            path: A local path, or a URL such as `hf://datasets/OWNER/NAME/cases.json`.
        """
        stored = read_document(path)
        manifest = cls(stored.name, stored.source, stored.columns, stored.splits, stored.subset)
        if manifest.digest != stored.digest:
            raise VerdictError(
                f"{redact(os.fspath(path))} was edited after it was built. "
                "Build it again with `verdict manifest build`."
            )
        return manifest

    @cached_property
    def digest(self) -> str:
        """SHA-256 of every entry, with the tags and source ids that a gate reads from here and not from the data."""
        with paused_collector():
            rows = {
                split: sorted(map(structs.astuple, entries), key=itemgetter(0))
                for split, entries in self.splits.items()
            }
            return digest_of(rows)

    def __repr__(self) -> str:
        sizes = {split: len(entries) for split, entries in self.splits.items()}
        return f"CaseManifest({self.name!r}, digest={self.digest[:12]!r}, splits={sizes})"

    def save(self, path: Location) -> None:
        """Write the manifest to a file.

        Args:
            path: A local file. One that exists is replaced only if it is a manifest.
        """
        write_document(self._document(), path)

    def _document(self) -> ManifestDocument:
        return ManifestDocument(
            schema=SCHEMA,
            name=self.name,
            digest=self.digest,
            source=self.source,
            columns=self.columns,
            subset=self.drawn,
            splits=dict(self.splits),
        )

    def split_name(self, split: str | None = None) -> str:
        """The name of the split to use: `split` if it is given, else the only split, else `test`."""
        if split is None:
            split = next(iter(self.splits)) if len(self.splits) == 1 else "test"
        if split not in self.splits:
            raise VerdictError(f"The manifest {self.name!r} has no split {split!r}. {suggest(split, self.splits)}")
        return split

    def cases(
        self, split: str | None = None, source: Any = None, mapping: RowMapping | None = None
    ) -> list[tuple[CaseEntry, Case]]:
        """Read each entry of a split with its case. Any difference from what was frozen is an error.

        Args:
            split: The split. The default is the only one, or else `test`.
            source: Data to read in place of the manifest's own: a copy, or the Python object that it was built from.
            mapping: The function that made its cases, if one did.
        """
        split = self.split_name(split)
        data = reopen(self.source, [split], source)
        with paused_collector():
            found = self._read(data, split, mapping, None)
            changes = changes_between({split: self.splits[split]}, {split: (entry for entry, _ in found)})
        if not changes.same:
            raise VerdictError(
                f"The split {split!r} of {data.source} is not what the manifest froze ({changes}). "
                "Restore the data, or build the manifest again with `verdict manifest update`."
            )
        return list(found)

    def verify(
        self,
        source: Any = None,
        mapping: RowMapping | None = None,
        *,
        splits: Sequence[str] = (),
        revision: str | None = None,
        progress: ProgressCallback | None = None,
    ) -> Changes:
        """How the source, a copy of it or another revision of it differs from what was frozen.

        Args:
            source: Data to check in place of the manifest's own.
            mapping: The function that made its cases, if one did.
            splits: The splits to check. The default is all of them.
            revision: A branch, tag or commit to check in place of the frozen commit.
            progress: A function that is told a split's name and the rows read so far.
        """
        names = sorted({self.split_name(split) for split in splits or self.splits})
        data = with_current_layout(reopen(self.source, names, source, revision), names)
        with paused_collector():
            found = {split: self._read(data, split, mapping, progress) for split in names}
            refuse_repeated_ids(found)
            now = {split: (entry for entry, _ in cases) for split, cases in found.items()}
            return changes_between({split: self.splits[split] for split in names}, now)

    def updated(self, revision: str | None = None, progress: ProgressCallback | None = None) -> "CaseManifest":
        """This manifest built again from what its source holds now, with the same columns and splits.

        Args:
            revision: A branch, tag or commit on the Hub. The default is the one that was asked for before.
            progress: A function that is told a split's name and the rows read so far.
        """
        if self.drawn:
            raise VerdictError(f"{self.name!r} is a subset. Update the whole manifest, and draw the subset again.")
        own = self.source
        if not own.location or self.columns is None:
            raise VerdictError(f"{self.name!r} does not record its source and its columns. Build it again as before.")
        return self.build(
            own.location,
            self.columns,
            list(self.splits),
            name=self.name,
            config=own.config,
            revision=revision or own.revision,
            progress=progress,
            **own.read_options,
        )

    def diff(self, new: "CaseManifest") -> Changes:
        """List how another manifest differs from this one.

        Args:
            new: The other manifest.
        """
        with paused_collector():
            return changes_between(self.splits, new.splits)

    def subset(self, size: int, seed: int = 0, splits: Sequence[str] = ()) -> "CaseManifest":
        """Draw a smaller manifest at random, keeping each source's cases together.

        Args:
            size: The fewest cases in each split. A larger size keeps a smaller one's cases.
            seed: The same seed draws the same cases.
            splits: The splits to keep. The default is all of them.
        """
        if size < 1:
            raise VerdictError(f"The size is {size}, and must be at least 1.")
        drawn = {}
        for split in sorted({self.split_name(split) for split in splits or self.splits}):
            sizes = Counter(entry.source for entry in self.splits[split])
            chosen, total = set(), 0
            for source in sorted(sizes, key=lambda source: digest_of([seed, source])):
                if total >= size:
                    break
                chosen.add(source)
                total += sizes[source]
            drawn[split] = tuple(entry for entry in self.splits[split] if entry.source in chosen)
        return replace(self, name=f"{self.name}-subset", splits=drawn, drawn=Subset(self.digest, size, seed))

    def push(self, destination: str, *, with_data: bool = False, public: bool = False) -> str:
        """Put the manifest in a dataset repository on the Hub, and give its URL at the new commit.

        Args:
            destination: `OWNER/NAME`, or `hf://datasets/OWNER/NAME/PATH.json`.
            with_data: Whether to upload the local data files too.
            public: Whether a repository that has to be created is public.
        """
        return push(self._document(), self.verify, destination, with_data, public)

    def _read(
        self, data: OpenedSource, split: str, mapping: RowMapping | None, progress: ProgressCallback | None
    ) -> CasesWithEntries:
        if not (mapping or self.columns or data.objects):
            raise VerdictError(f"A Python function made the cases of {self.name!r}. Pass it again as `mapping`.")
        found = read_split(data, split, mapping or self.columns, progress, self.splits[split])
        if self.drawn:
            ids, sources = ({key(e) for e in self.splits[split]} for key in (attrgetter("id"), attrgetter("source")))
            found = [(entry, case) for entry, case in found if entry.id in ids or entry.source in sources]
        refuse_repeated_ids({split: found})
        return found


def _by_id(entries: Iterable[CaseEntry]) -> tuple[CaseEntry, ...]:
    return tuple(sorted(entries, key=attrgetter("id")))
