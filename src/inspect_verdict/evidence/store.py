"""Writing a report's folder, and proving that it still follows from its logs."""

import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location, files_under, is_url, open_binary, unreadable
from inspect_verdict.base.folders import swap_in, sync
from inspect_verdict.base.text import listing
from inspect_verdict.evidence.discovery import STAGING_SUFFIX
from inspect_verdict.evidence.index import (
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
from inspect_verdict.evidence.reader import LogFile
from inspect_verdict.evidence.report import Report, log_files

_LITTER = (".DS_Store", "Thumbs.db")


def import_logs(evidence: Location | Iterable[Location], output: Location) -> Report:
    """Store logs as a report in the folder `output`, which is replaced in one step or not at all."""
    from inspect_verdict.evidence.table import write_table

    if is_url(output):
        raise VerdictError(f"{output}: import to a local folder, then copy it.")
    given = [os.fspath(item) for item in ([evidence] if isinstance(evidence, str | os.PathLike) else evidence)]
    target = Path(output).resolve()
    files = _inputs(given, target)
    check_replaceable(output)
    staged = target.with_name(f".{target.name}.{secrets.token_hex(4)}{STAGING_SUFFIX}")
    try:
        # The copies are what is read, so the trials follow from the kept bytes even if a run is still writing.
        report = Report.from_logs([_keep(file, staged / LOGS / file.name) for file in files])
        write_table(staged / TRIALS, report.runs, report.details)
        names = [TRIALS, *sorted(f"{LOGS}/{name}" for name in report.logs)]
        digests = {name: file_digest(staged / name) for name in names}
        document = ReportDocument(SCHEMA, "", tuple(run.info for run in report.runs), digests).sealed()
        (staged / INDEX).write_bytes(encode_index(document))
        for name in (INDEX, *names):
            sync(staged / name)
        swap_in(staged, target)
    except OSError as error:
        raise VerdictError(f"{output} could not be written and is unchanged: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    index = Index(os.fspath(output).rstrip("/"), document)
    return Report(report.runs, {file.name: file for file in index.log_files()}, index.folder)


def check_replaceable(output: Location) -> None:
    """Refuse a path unless it is free, an empty folder, or a report with nothing else in it."""
    location = os.fspath(output)
    if not os.path.exists(location) or (present := files_under(location)) == []:
        return
    if present is None or not is_report(location):
        raise VerdictError(f"{output} exists and is not a report. Choose another path.")
    ours = {INDEX, *read_index(location).document.files}
    if others := [name for name in present if name not in ours and not name.endswith(_LITTER)]:
        raise VerdictError(f"{output} also holds {listing(others)}, which replacing it would delete. Move that first.")


def verify_report(location: Location) -> Report:
    """Check every digest, then derive the runs and trials from the kept logs again and compare."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from inspect_verdict.evidence import table

    if not is_report(os.fspath(location)):
        raise VerdictError(f"{location} is not a report. Make one with `verdict import`.")
    index = read_index(os.fspath(location))
    index.check_digests()
    kept = files_under(index.path(LOGS)) or ()
    if added := [name for name in kept if f"{LOGS}/{name}" not in index.document.files and not name.endswith(_LITTER)]:
        raise VerdictError(f"{index.path(LOGS)} holds {listing(added)}, which the report does not cover.")
    derived = Report.from_logs(index.log_files())
    if tuple(run.info for run in derived.runs) != index.document.runs:
        raise VerdictError(f"The runs in {index.path(INDEX)} do not follow from the kept logs.")
    with open_binary(index.path(TRIALS)) as file:
        stored = pq.ParquetFile(file).read()
    if not stored.equals(pa.Table.from_batches(table.batches(derived.runs, derived.details), table.SCHEMA)):
        raise VerdictError(f"The trials in {index.path(TRIALS)} do not follow from the kept logs.")
    return derived


def _inputs(given: Sequence[str], target: Path) -> list[LogFile]:
    """The logs to import. An earlier report inside an input folder is being replaced, and is no input."""
    for location in given:
        if not is_url(location) and Path(location).resolve().is_relative_to(target):
            raise VerdictError(f"{location} is an input, and writing the report would replace it. Choose another path.")
    files = log_files(given)
    outside = [
        file for file in files if is_url(file.location) or not Path(file.location).resolve().is_relative_to(target)
    ]
    if not outside:
        raise VerdictError(f"The only logs found are inside {target}, which the report would replace.")
    return outside


def _keep(file: LogFile, copy: Path) -> LogFile:
    try:
        source = open_binary(file.location)
    except OSError as error:
        raise unreadable(file.shown, error) from error
    copy.parent.mkdir(parents=True, exist_ok=True)
    with source, copy.open("wb") as kept:
        shutil.copyfileobj(source, kept, 2**20)
    return LogFile(file.name, str(copy), file.shown)
