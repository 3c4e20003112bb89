"""Evidence, from logs or from a stored report."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inspect_verdict.base import Location, VerdictError, count, listing, paused_collector
from inspect_verdict.evidence.logs.log import LogFile
from inspect_verdict.evidence.reader import read_details
from inspect_verdict.evidence.records import Attempt, Detail, Run, RunInfo, Unstarted
from inspect_verdict.evidence.runs.assembly import assemble_runs
from inspect_verdict.evidence.runs.names import with_unique_names
from inspect_verdict.evidence.store.discovery import find_logs
from inspect_verdict.evidence.store.index import Index, is_report, read_index
from inspect_verdict.evidence.store.sets import unstarted_tasks
from inspect_verdict.evidence.workers import read_logs
from inspect_verdict.stats import preload


@dataclass(frozen=True)
class Report:
    """Runs and their attempts, with the native logs that they came from, by name. `folder` is set if it is stored."""

    runs: tuple[Run, ...]
    logs: Mapping[str, LogFile]
    folder: str | None = None
    unstarted: tuple[Unstarted, ...] = ()

    @classmethod
    def load(
        cls, *evidence: Location, scheduler: str | None = None, meanwhile: Callable[[], object] = preload
    ) -> "Report":
        """Read logs, folders of logs and stored reports, local or at any fsspec URL.

        Args:
            evidence: Their paths or URLs.
            scheduler: The address of a Dask scheduler, whose workers are to read the logs.
            meanwhile: Other work, which is done while worker processes read or, if there are none, first. By default it
                imports what a decision needs.
        """
        locations = [os.fspath(location) for location in evidence]
        with paused_collector():
            if len(locations) == 1 and is_report(locations[0]):
                return cls.stored(read_index(locations[0]), meanwhile)
            files = log_files(locations)
            logs, _ = read_logs(files, scheduler=scheduler, meanwhile=meanwhile)
            runs = assemble_runs(logs)
            return cls(runs, {file.name: file for file in files}, None, unstarted_tasks(locations, runs))

    @classmethod
    def stored(cls, index: Index, meanwhile: Callable[[], object] = lambda: None) -> "Report":
        """Open a stored report. One of an earlier format is read again from the logs that it keeps."""
        from concurrent.futures import ThreadPoolExecutor

        if index.outdated:
            index.check_digests()
            return cls.of(index, assemble_runs(read_logs(index.log_files(), meanwhile=meanwhile)[0]))
        # Hashing lets go of the interpreter, so the logs are checked while the table is read.
        with ThreadPoolExecutor(1) as pool:
            checked = pool.submit(index.check_logs)
            meanwhile()
            from inspect_verdict.evidence.store.table import read_runs

            runs = read_runs(index)
            checked.result()
        return cls.of(index, runs)

    @classmethod
    def of(cls, index: Index, runs: tuple[Run, ...]) -> "Report":
        """The stored report that `index` describes, given its runs."""
        return cls(runs, {file.name: file for file in index.log_files()}, index.folder, index.document.unstarted)

    def __repr__(self) -> str:
        runs = [f"{run.info.task} on {run.info.model}" for run in self.runs]
        return f"Report({count(len(runs), 'run')}: {listing(runs)})"

    def latest(self) -> "Report":
        """Only the newest run of each task and model, with the variants of the task that were launched beside it.

        Runs created in the same second are all kept.
        """
        rivals = defaultdict(list)
        for run in self.runs:
            rivals[run.info.task, run.info.model].append(run)
        kept = {run.info.id for runs in rivals.values() for run in _current(runs)}
        unstarted = tuple(task for task in self.unstarted if kept.intersection(task.beside))
        return Report(tuple(run for run in self.runs if run.info.id in kept), self.logs, self.folder, unstarted)

    def details(self, attempts: Iterable[Attempt]) -> Iterator[tuple[Attempt, Detail]]:
        """Each attempt with its input, answer, reasons, edits, usage and timing, log by log."""
        by_log = defaultdict(list)
        for attempt in attempts:
            by_log[attempt.log].append(attempt)
        for name, wanted in by_log.items():
            yield from zip(wanted, read_details(self.logs[name], wanted), strict=True)

    def to_pandas(self) -> Any:
        """One row for each attempt: the columns of `trials.parquet`, and a `score.CHECK` column for each check."""
        return self._table().to_pandas()

    def to_dataset(self) -> Any:
        """The rows of `to_pandas` as a Hugging Face `Dataset`."""
        from inspect_verdict.cases import to_dataset

        return to_dataset(self._table())

    def _table(self) -> Any:
        from inspect_verdict.evidence.store.table import joined, run_tables, stored_table, with_scores

        index = read_index(self.folder) if self.folder else None
        if index and not index.outdated and index.document.runs == tuple(run.info for run in self.runs):
            return with_scores(stored_table(index), self.runs)
        _, descriptions = read_logs([self.logs[name] for run in self.runs for name in run.info.logs], described=True)
        return with_scores(joined(table for run in self.runs for table in run_tables(run, descriptions)), self.runs)


def _current(runs: Sequence[Run]) -> list[Run]:
    """The newest runs, and those launched with them that no later command ran again with the same settings."""
    infos = [run.info for run in runs]
    newest = max(info.created for info in infos)
    launches = {one for info in infos if info.created == newest for one in (info.launch, info.eval_set) if one}

    def replaced(info: RunInfo) -> bool:
        later = (other for other in infos if other.created > info.created and other.launch != info.launch)
        return any(other.settings == info.settings for other in later)

    return [
        run
        for run, info in zip(runs, infos, strict=True)
        if info.created == newest or (launches & {info.launch, info.eval_set} and not replaced(info))
    ]


def log_files(locations: Sequence[str]) -> list[LogFile]:
    """Every log in `locations`. A stored report gives its kept logs, so that a run split over several is joined."""
    if not (locations and all(locations)):
        raise VerdictError("Name at least one log, folder of logs or report.")
    files = []
    for location in locations:
        if is_report(location):
            index = read_index(location)
            index.check_digests()
            files += index.log_files()
        else:
            files += find_logs(location)
    return with_unique_names(files)


def as_report(evidence: Report | Location) -> Report:
    """Take a report, or the path of a log, a folder of logs or a stored report."""
    if not isinstance(evidence, Report | str | os.PathLike):
        raise VerdictError("Evidence is one path or a Report. For several paths, pass Report.load(*paths).")
    return evidence if isinstance(evidence, Report) else Report.load(evidence)
