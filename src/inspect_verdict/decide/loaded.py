"""A policy together with the files that it names."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from inspect_verdict.base import VerdictError, count, digest_of, listing
from inspect_verdict.cases import CaseManifest
from inspect_verdict.decide.calibration.labels import LabelRow
from inspect_verdict.decide.calibration.overrides import apply_overrides, read_overrides
from inspect_verdict.decide.calibration.stored import Calibration
from inspect_verdict.decide.policy.files import with_paths
from inspect_verdict.decide.policy.models import AcceptancePolicy, BaselineRequirement
from inspect_verdict.decide.results import Assessment, Subject
from inspect_verdict.decide.scorecard.cards import Scorecard, build_scorecard
from inspect_verdict.evidence import Report, Run


@dataclass(frozen=True)
class LoadedPolicy:
    """A policy with the files that it names, loaded and under their paths. Waivers run out by its `time`."""

    policy: AcceptancePolicy
    manifests: Mapping[str, CaseManifest]
    calibrations: Mapping[str, Calibration]
    overrides: Mapping[str, Sequence[LabelRow]]
    time: datetime

    @classmethod
    def load(cls, policy: AcceptancePolicy, compared: bool = False, time: datetime | None = None) -> "LoadedPolicy":
        """Read the policy's files. A run that is `compared` may not regress, unless the policy says otherwise."""
        rules = policy.baseline
        if compared and (rules is None or (rules.fail_on_regression is None and rules.margin is None)):
            strict = (rules or BaselineRequirement()).model_copy(update={"fail_on_regression": True})
            policy = policy.model_copy(update={"baseline": strict})
        tables = [policy, *policy.tasks]
        manifests = {path: CaseManifest.load(path) for path in {table.manifest for table in tables} if path}
        for table in tables:
            if (path := table.manifest or policy.manifest) and (table is not policy or not policy.tasks):
                manifests[path].split_name(table.split or policy.split)
        return cls(
            policy,
            manifests,
            {path: Calibration.load(path) for table in tables for check in table.checks if (path := check.calibration)},
            {path: read_overrides(path) for path in {table.overrides for table in tables} if path},
            time or datetime.now(UTC).replace(microsecond=0),
        )

    @cached_property
    def digest(self) -> str:
        """The policy's digest. A file's digest stands for its path, so it is the same on every machine."""
        digests = {path: file.digest for files in (self.manifests, self.calibrations) for path, file in files.items()}
        digests |= {path: digest_of([row[1:] for row in rows]) for path, rows in self.overrides.items()}
        return digest_of(with_paths(self.policy.settings(), digests.__getitem__))

    @cached_property
    def in_force(self) -> AcceptancePolicy:
        """The policy without the waivers that have run out."""
        waivers = tuple(one for one in self.policy.waivers if one.until is None or self.time.date() <= one.until)
        return self.policy.model_copy(update={"waivers": waivers})

    def manifest_for(self, task: str) -> CaseManifest | None:
        return self.manifests.get(self.policy.for_task(task).manifest or "")

    def scorecard(self, run: Run) -> Scorecard:
        """Read a run under its task's policy."""
        return build_scorecard(run, self.in_force, self.manifest_for(run.info.task))

    def with_overrides(self, report: Report) -> tuple[Report, list[Assessment]]:
        """The report with the labelled verdicts overruled, and a note on any labels of answers that it lacks."""
        runs, unused = list(report.runs), {row: None for rows in self.overrides.values() for row in rows}
        tasks: dict[LabelRow, str] = {}
        for place, run in enumerate(runs if unused else ()):
            policy = self.policy.for_task(run.info.task)
            if rows := self.overrides.get(policy.overrides or ""):
                runs[place], used = apply_overrides(report, run, rows, policy)
                unused = {row: None for row in unused if row not in used}
                for row in used:
                    if not row.key and tasks.setdefault(row, run.info.task) != run.info.task:
                        raise VerdictError(
                            f"{row.place}: several tasks have this case. Name one in a column named task."
                        )
        cases = listing([row.case for row in unused])
        problem = f"{count(len(unused), 'override')} for answers that the evidence lacks: {cases}"
        notes = [Subject().assessed("overrides", [Subject().note("override_unused", problem)])] if unused else []
        return dataclasses.replace(report, runs=tuple(runs)), notes
