"""Writing a report's folder."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from functools import partial
from hashlib import sha256
from importlib import import_module
from pathlib import Path

from inspect_verdict.base import (
    STAGING_SUFFIX,
    VERSION,
    Location,
    Upload,
    VerdictError,
    digest_of,
    exists,
    explaining_errors,
    files_under,
    fingerprint,
    is_url,
    listing,
    paused_collector,
    read_blocks,
    swap_in,
    sync,
)
from inspect_verdict.evidence.logs.log import Log, LogFile
from inspect_verdict.evidence.records import Run
from inspect_verdict.evidence.rows import Descriptions
from inspect_verdict.evidence.runs.assembly import assemble_runs, run_order
from inspect_verdict.evidence.store.index import (
    INDEX,
    LOGS,
    SCHEMA,
    TRIALS,
    Index,
    ReportDocument,
    encode_index,
    file_digest,
    is_report,
    read_index,
)
from inspect_verdict.evidence.store.report import Report, log_files
from inspect_verdict.evidence.store.reuse import KeptRun, origin_of, unaffected_runs, unchanged_runs
from inspect_verdict.evidence.store.sets import missing_runs, unstarted_tasks
from inspect_verdict.evidence.workers import read_logs


@paused_collector()
def import_logs(
    evidence: Location | Iterable[Location],
    output: Location,
    *,
    scheduler: str | None = None,
    planned: Sequence[tuple[str, str]] = (),
) -> Report:
    """Store logs as a report in the folder `output`. Runs that an earlier report there holds are not read again.

    With `scheduler`, the address of a Dask scheduler, its workers read the logs. `planned` has the task and model of
    each run that was meant to be made, so that the report remembers any that never started.
    """
    given = [os.fspath(item) for item in ([evidence] if isinstance(evidence, str | os.PathLike) else evidence)]
    folder = os.fspath(output).rstrip("/") or "/"
    files = _inputs(given, folder)
    check_replaceable(folder)
    beside = Path(tempfile.gettempdir(), "report") if is_url(folder) else Path(folder).resolve()
    staged = beside.with_name(f".{beside.name}.{secrets.token_hex(4)}{STAGING_SUFFIX}")
    try:
        runs, document = _Staging(staged, files, scheduler).build(folder, given, planned)
        if is_url(folder):
            with explaining_errors(folder):
                Upload(folder, document.digest).send(
                    staged, INDEX, [*document.files], partial(check_replaceable, folder)
                )
        else:
            check_replaceable(folder)
            swap_in(staged, beside, lambda replaced: check_replaceable(replaced, folder))
    except OSError as error:
        raise VerdictError(f"{output} could not be written: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    return Report.of(Index(folder, document), runs)


def check_replaceable(output: Location, shown: Location | None = None) -> list[str]:
    """Refuse a path unless it is free, an empty folder or a report alone, and list the files that are there."""
    location = os.fspath(output)
    if not exists(location):
        return []
    found = files_under(location)
    present = [name for name in found or () if STAGING_SUFFIX not in name]
    if found is None or (present and not is_report(location)):
        raise VerdictError(f"{shown or output} exists and is not a report. Choose another path.")
    if present and (others := read_index(location).foreign_files()):
        problem = f"also holds {listing(others)}, which replacing it would delete"
        raise VerdictError(f"{shown or output} {problem}. Move that first.")
    return present


def _inputs(given: Sequence[str], output: str) -> list[LogFile]:
    """The logs to import. An earlier report inside an input folder is being replaced, and is no input."""

    def whole(location: str) -> str:
        return (location if is_url(location) else Path(location).resolve().as_posix()).rstrip("/") + "/"

    target = whole(output)
    for location in given:
        if whole(location).startswith(target):
            raise VerdictError(f"{location} is an input, and writing the report would replace it. Choose another path.")
    if outside := [file for file in log_files(given) if not whole(file.location).startswith(target)]:
        return outside
    raise VerdictError(f"The only logs found are inside {output}, which the report would replace.")


class _Staging:
    """A report while it is built in a folder of its own."""

    def __init__(self, folder: Path, files: Sequence[LogFile], scheduler: str | None) -> None:
        self._folder, self._scheduler = folder, scheduler
        self._files = {file.name: file for file in files}
        self._fingerprints = {file.name: _fingerprint(file) for file in files}
        self._digests: dict[str, str] = {}
        self._descriptions: Descriptions = {}
        self._logs: list[Log] = []

    def build(
        self, replaced: str, given: Sequence[str], planned: Sequence[tuple[str, str]]
    ) -> tuple[tuple[Run, ...], ReportDocument]:
        kept = unchanged_runs(replaced, self._fingerprints)
        self._read_all_but(kept)
        kept = unaffected_runs(kept, self._logs)
        self._read_all_but(kept)

        from inspect_verdict.evidence.store.table import run_tables, write_table

        origins = {log.file.name: origin_of(log, self._fingerprints[log.file.name]) for log in self._logs}
        for stored in kept:
            origins |= stored.origins()
            for path, digest in stored.digests().items():
                self._carry_over(stored.index, path, digest)
        tables = {stored.run.info.id: [stored.table] for stored in kept}
        runs = tuple(sorted([*assemble_runs(self._logs), *(stored.run for stored in kept)], key=run_order))
        rows = (table for run in runs for table in tables.get(run.info.id) or run_tables(run, self._descriptions))
        write_table(self._folder / TRIALS, rows)
        files = {TRIALS: file_digest(self._folder / TRIALS), **dict(sorted(self._digests.items()))}
        infos = tuple(run.info for run in runs)
        unstarted = (*unstarted_tasks(given, runs), *missing_runs(planned, runs, tuple(run.info.id for run in runs)))
        document = ReportDocument(SCHEMA, "", infos, files, dict(sorted(origins.items())), unstarted).sealed()
        (self._folder / INDEX).write_bytes(encode_index(document))
        for name in (INDEX, *files):
            sync(self._folder / name)
        return runs, document

    def _read_all_but(self, kept: Sequence[KeptRun]) -> None:
        done = {name for stored in kept for name in stored.run.info.logs} | {log.file.name for log in self._logs}
        if not (originals := [file for name, file in self._files.items() if name not in done]):
            return
        # The copies are what is read, so the trials follow from the kept bytes even if a run is still writing.
        # A cluster's workers can reach only the originals, which must then stay as they were.
        copies = [self._copy(file.location, file.name, file.shown) for file in originals]
        logs, descriptions = read_logs(
            originals if self._scheduler else copies,
            described=True,
            scheduler=self._scheduler,
            meanwhile=partial(import_module, "inspect_verdict.evidence.store.table"),
        )
        for file in originals if self._scheduler else ():
            if _fingerprint(file) != self._fingerprints[file.name]:
                raise VerdictError(
                    f"{file.shown} may have changed while it was read. Try again when the run has ended."
                )
        self._logs += logs
        self._descriptions |= descriptions

    def _copy(self, location: str, name: str, shown: str) -> LogFile:
        copy, digest = self._folder / LOGS / name, sha256()
        copy.parent.mkdir(parents=True, exist_ok=True)
        with copy.open("wb") as kept:
            for block in read_blocks(location):
                digest.update(block)
                kept.write(block)
        self._digests[f"{LOGS}/{name}"] = digest.hexdigest()
        return LogFile(name, str(copy), shown)

    def _carry_over(self, index: Index, path: str, digest: str) -> None:
        """Take a log from the earlier report: by a hard link where there can be one."""
        (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
        try:
            os.link(index.path(path), self._folder / path)
            self._digests[path] = digest
        except OSError:
            self._copy(index.path(path), path.removeprefix(f"{LOGS}/"), index.path(path))
            index.check_digest(path, self._digests[path])


def _fingerprint(file: LogFile) -> str:
    """A digest of a file's state and of our version, so that a later reader's corrections reach earlier imports."""
    return digest_of([VERSION, fingerprint(file.location)])[:32]
