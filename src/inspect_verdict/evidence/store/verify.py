"""Proving that a report still follows from its logs."""

import os
from typing import Any

from inspect_verdict.base import REDACTED, Location, VerdictError, listing, paused_collector
from inspect_verdict.evidence.runs.assembly import assemble_runs
from inspect_verdict.evidence.store.index import INDEX, LOGS, TRIALS, is_report, read_index
from inspect_verdict.evidence.store.report import Report
from inspect_verdict.evidence.workers import read_logs


@paused_collector()
def verify_report(location: Location, *, scheduler: str | None = None) -> Report:
    """Check every digest, then derive the runs and trials from the kept logs again and compare."""
    if not is_report(os.fspath(location)):
        raise VerdictError(f"{location} is not a report. Make one with `verdict import`.")
    index = read_index(os.fspath(location))
    index.check_digests()
    if added := [name for name in index.foreign_files() if name.startswith(f"{LOGS}/")]:
        raise VerdictError(f"{location} holds {listing(added)}, which the report does not cover.")
    logs, descriptions = read_logs(index.log_files(), described=True, scheduler=scheduler)
    runs = assemble_runs(logs)
    if index.outdated:
        return Report.of(index, runs)
    if tuple(run.info for run in runs) != index.document.runs:
        raise VerdictError(f"The runs in {index.path(INDEX)} do not follow from the kept logs.")

    from inspect_verdict.evidence.store.table import joined, run_tables, stored_table

    if not _same(stored_table(index), joined(table for run in runs for table in run_tables(run, descriptions))):
        raise VerdictError(f"The trials in {index.path(TRIALS)} do not follow from the kept logs.")
    return Report.of(index, runs)


def _same(stored: Any, derived: Any) -> bool:
    """Whether two rows agree. What is redacted depends on the machine, so a redacted text may differ."""
    texts = ["answer", "error", "limit", "scores"]
    return bool(stored.drop(texts).equals(derived.drop(texts))) and all(
        stored[name].equals(derived[name])
        or all(
            old == new or REDACTED in f"{old}{new}"
            for old, new in zip(stored[name].to_pylist(), derived[name].to_pylist(), strict=True)
        )
        for name in texts
    )
