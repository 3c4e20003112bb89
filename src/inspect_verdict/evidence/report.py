"""Evidence, from logs or from a stored report."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.files import Location
from inspect_verdict.base.processes import paused_collector
from inspect_verdict.evidence.discovery import find_logs
from inspect_verdict.evidence.index import Index, is_report, read_index
from inspect_verdict.evidence.names import with_unique_names
from inspect_verdict.evidence.reader import LogFile, read_details
from inspect_verdict.evidence.records import Attempt, Detail, Run, Unstarted
from inspect_verdict.evidence.runs import assemble_runs
from inspect_verdict.evidence.sets import unstarted_tasks
from inspect_verdict.evidence.variants import Variant, read_variant
from inspect_verdict.evidence.workers import read_logs
from inspect_verdict.stats.bounds import preload


@dataclass(frozen=True)
class Report:
    """Runs and their attempts, with the native logs that they came from, by name. `folder` is set if it is stored."""

    runs: tuple[Run, ...]
    logs: Mapping[str, LogFile]
    folder: str | None = None
    unstarted: tuple[Unstarted, ...] = ()

    @classmethod
    def load(cls, *evidence: Location, scheduler: str | None = None) -> "Report":
        """Read logs, folders of logs and stored reports, local or at any fsspec URL.

        With `scheduler`, the address of a Dask scheduler, its workers read the logs.
        """
        locations = [os.fspath(location) for location in evidence]
        with paused_collector():
            if len(locations) == 1 and is_report(locations[0]):
                return cls.stored(read_index(locations[0]))
            files = log_files(locations)
            # A decision nearly always follows, and its slowest import can load while this process has nothing to do.
            logs, _ = read_logs(files, scheduler=scheduler, meanwhile=preload)
            runs = assemble_runs(logs)
            return cls(runs, {file.name: file for file in files}, None, unstarted_tasks(locations, runs))

    @classmethod
    def stored(cls, index: Index) -> "Report":
        from concurrent.futures import ThreadPoolExecutor

        # Hashing lets go of the interpreter, so the logs are checked while the table is read.
        with ThreadPoolExecutor(1) as pool:
            checked = pool.submit(index.check_logs)
            from inspect_verdict.evidence.table import read_runs

            runs = read_runs(index)
            checked.result()
        return cls.of(index, runs)

    @classmethod
    def of(cls, index: Index, runs: tuple[Run, ...]) -> "Report":
        """The stored report that `index` describes, given its runs."""
        return cls(runs, {file.name: file for file in index.log_files()}, index.folder, index.document.unstarted)

    def latest(self) -> "Report":
        """Only the newest run of each task and model, with the variants of the task that were launched beside it.

        Runs created in the same second are all kept.
        """
        rivals = defaultdict(list)
        for run in self.runs:
            rivals[run.info.task, run.info.model].append(run)
        kept = {run.info.id for runs in rivals.values() for run in self._current(runs)}
        unstarted = tuple(task for task in self.unstarted if kept.intersection(task.beside))
        return Report(tuple(run for run in self.runs if run.info.id in kept), self.logs, self.folder, unstarted)

    def _current(self, runs: Sequence[Run]) -> Sequence[Run]:
        newest = max(run.info.created for run in runs)
        if all(run.info.created == newest for run in runs):
            return runs
        variants = [(run, self.variant(run)) for run in runs]
        launches = {launch for run, own in variants if run.info.created == newest for launch in own.launches}
        return [
            run
            for run, own in variants
            if (run.info.created == newest or not launches.isdisjoint(own.launches))
            and not any(
                later.info.created > run.info.created and its.settings == own.settings for later, its in variants
            )
        ]

    def variant(self, run: Run) -> Variant:
        return read_variant([self.logs[name] for name in run.info.logs])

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
        from inspect_verdict.cases.huggingface import to_dataset

        return to_dataset(self._table())

    def _table(self) -> Any:
        from inspect_verdict.evidence.table import joined, run_tables, stored_table, with_scores

        if self.folder and (index := read_index(self.folder)).document.runs == tuple(run.info for run in self.runs):
            return with_scores(stored_table(index), self.runs)
        _, descriptions = read_logs([self.logs[name] for run in self.runs for name in run.info.logs], described=True)
        return with_scores(joined(table for run in self.runs for table in run_tables(run, descriptions)), self.runs)


def log_files(locations: Sequence[str]) -> list[LogFile]:
    """Every log in `locations`. A stored report gives its kept logs, so that a run split over several is joined."""
    if not locations:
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
