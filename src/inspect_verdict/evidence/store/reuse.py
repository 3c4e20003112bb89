"""What an import can take from the report that it replaces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inspect_verdict.base import VerdictError, digest_of
from inspect_verdict.evidence.logs.log import Log
from inspect_verdict.evidence.records import Run
from inspect_verdict.evidence.runs.linking import header_links
from inspect_verdict.evidence.store.index import LOGS, Index, Origin, is_report, read_index
from inspect_verdict.evidence.store.report import Report


@dataclass(frozen=True)
class KeptRun:
    """A stored run whose logs have not changed, with its rows."""

    index: Index
    run: Run
    table: Any

    def origins(self) -> dict[str, Origin]:
        return {name: self.index.document.origins[name] for name in self.run.info.logs}

    def digests(self) -> dict[str, str]:
        return {path: self.index.document.files[path] for path in (f"{LOGS}/{name}" for name in self.run.info.logs)}


def origin_of(log: Log, fingerprint: str) -> Origin:
    return Origin(fingerprint, tuple(sorted({digest_of(link)[:16] for link in header_links(log)})))


def unchanged_runs(output: str, fingerprints: Mapping[str, str]) -> list[KeptRun]:
    """The runs of the report at `output` whose logs are all among the inputs, unchanged. A damaged report has none."""
    if not is_report(output):
        return []
    index = read_index(output)
    same = {name for name, origin in index.document.origins.items() if origin.fingerprint == fingerprints.get(name)}
    if not any(same.issuperset(info.logs) for info in index.document.runs):
        return []

    from inspect_verdict.evidence.store.table import stored_table

    try:
        runs, table = Report.stored(index).runs, stored_table(index)
    except VerdictError:
        return []
    kept, start = [], 0
    for run in runs:
        if same.issuperset(run.info.logs):
            kept.append(KeptRun(index, run, table.slice(start, len(run.attempts))))
        start += len(run.attempts)
    return kept


def unaffected_runs(kept: Sequence[KeptRun], fresh: Sequence[Log]) -> list[KeptRun]:
    """The runs that none of the `fresh` logs continues, copies or merges."""
    links = {link for log in fresh for link in origin_of(log, "").links}
    keys = {record.key for log in fresh for record in log.records}
    scopes = {(log.header.eval.task, log.header.eval.model) for log in fresh}

    def is_touched(stored: KeptRun) -> bool:
        if (stored.run.info.task, stored.run.info.model) not in scopes:
            return False
        uuids = zip(stored.run.attempts, stored.table["uuid"].to_pylist(), strict=True)
        # The table cannot show whether an attempt without a uuid is a copy of a fresh one.
        shares_attempts = any(uuid is None or uuid in keys for attempt, uuid in uuids if attempt.retry is None)
        return shares_attempts or any(link in links for origin in stored.origins().values() for link in origin.links)

    return [stored for stored in kept if not is_touched(stored)]
