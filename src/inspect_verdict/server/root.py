"""Reading evidence and policies without leaving one folder."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from inspect_verdict.base import Location, VerdictError, is_url
from inspect_verdict.decide import AcceptancePolicy, Decision
from inspect_verdict.evidence import INDEX, Report, Run, is_report, read_index

_CACHED_REPORTS = 2
"""How many reports stay in memory: a candidate and its baseline."""


def _file_stamps(files: Iterable[Path]) -> tuple[object, ...]:
    """A value that changes when any of the files is written, replaced, added or removed."""
    found = ((file, file.stat()) for file in sorted(files) if file.exists())
    return tuple((file, stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in found)


class Root:
    """The folder within which the tools read. A path that leads outside it is refused."""

    def __init__(self, folder: Location) -> None:
        self.folder = Path(os.path.realpath(folder))
        if not self.folder.is_dir():
            raise VerdictError(f"{folder} is not a folder.")
        self._load = lru_cache(_CACHED_REPORTS)(lambda path, state: Report.load(path))
        self._decided: tuple[object, object, Decision] | None = None

    def report(self, evidence: str, latest: bool = False) -> Report:
        """Load evidence. It is checked against the root on every call, and read again once a file of it changes."""
        path = self._checked_path(evidence)
        # Naming a report's index opens the files beside it.
        files = list(self._files(path.parent if path.name == INDEX and self._is_report_index(path) else path))
        for index in (read_index(str(file)) for file in files if file.name == INDEX and is_report(str(file))):
            for name in index.document.files:
                self._checked_path(index.path(name))
        report = self._load(path, _file_stamps(files))
        report = report.latest() if latest else report
        return dataclasses.replace(report, runs=tuple(map(self._without_outside_manifest, report.runs)))

    def decision(self, evidence: str, policy: str | None, latest: bool) -> Decision:
        """Gate the evidence. The last decision is kept, since an agent asks about one case after another."""
        rules, report = self.policy(policy), self.report(evidence, latest)
        # A waiver runs out at midnight.
        inputs = (report.runs, rules, _file_stamps(map(Path, rules.files)), datetime.now(UTC).date())
        decided = self._decided
        if decided is None or decided[0] is not report.logs or decided[1] != inputs:
            decided = self._decided = (report.logs, inputs, rules.evaluate(report))
        return decided[2]

    def policy(self, path: str | None, **flags: Any) -> AcceptancePolicy:
        """Load a policy with these `flags`, and check every file that it names against the root."""
        given = {key: value for key, value in flags.items() if value is not None}
        policy = AcceptancePolicy.load(None if path is None else self._checked_path(path), **given)
        for named in policy.files:
            self._checked_path(named)
        return policy

    def _checked_path(self, name: str) -> Path:
        """A path inside the root. One outside is refused whether or not it exists, so that nothing is revealed."""
        if is_url(name):
            raise VerdictError(f"{name} is a URL. Only files in the server's root folder can be read.")
        path = self.folder / name
        if not self._contains(path):
            raise VerdictError(f"{name} is outside the server's root folder, or is a link that leads outside it.")
        if path.exists() and not path.is_file() and not path.is_dir():
            raise VerdictError(f"{name} is neither a file nor a folder.")
        return path

    def _contains(self, path: Location) -> bool:
        return "\0" not in os.fspath(path) and Path(os.path.realpath(path)).is_relative_to(self.folder)

    def _is_report_index(self, index: Path) -> bool:
        self._checked_path(str(index.parent))
        return is_report(str(index))

    def _files(self, top: Path) -> Iterator[Path]:
        """Every file at or below `top`. A link is checked before it is followed."""
        pending, visited = [top], set()
        while pending:
            path = pending.pop()
            if not path.is_dir():
                yield path
            elif (real := os.path.realpath(path)) not in visited:
                visited.add(real)
                pending += (self._checked_path(str(child)) for child in path.iterdir())

    def _without_outside_manifest(self, run: Run) -> Run:
        """The run without its manifest's path, if that is outside the root. A gate would open it for case ids."""
        stamp = run.info.manifest
        if stamp is None or (not is_url(stamp.path) and self._contains(stamp.path)):
            return run
        return dataclasses.replace(run, info=replace(run.info, manifest=replace(stamp, path="")))
