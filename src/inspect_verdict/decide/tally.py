"""A run under a policy: which cases were expected, and how each came out on each check."""

import os
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import msgspec
from msgspec.structs import replace

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.decide.outcomes import Cause, CheckReader, History, Outcome, Reading, unmeasured
from inspect_verdict.decide.policy import AcceptancePolicy, CheckRequirement
from inspect_verdict.evidence.records import Attempt, Check, Run, StopPlan


@dataclass(frozen=True)
class Column:
    """One required check. `readings` lines up with the tally's cases; `check` is None if the run lacks it."""

    requirement: CheckRequirement
    check: Check | None
    readings: Sequence[Reading]
    reader: CheckReader | None = None


@dataclass(frozen=True)
class Tally:
    """`cases` are the expected cases that have a name, and `unnamed` counts those that the logs only imply.

    A case that never ran has an empty digest and unknown tags, unless a manifest or an early stop gave them.
    `unexpected` are cases that ran but are not in the pinned split, and `unsourced` lack the policy's `source_key`.
    """

    run: Run
    cases: Sequence[CaseEntry]
    unnamed: int
    unexpected: Sequence[str]
    unsourced: Sequence[str]
    columns: Sequence[Column]
    attempts: Mapping[str, Sequence[Attempt]]

    def telling_attempt(self, case_id: str, checks: Container[str | None]) -> Attempt:
        """The attempt that shows what went wrong on `checks`: a failed one, else an unmeasured one, else the last."""
        readers = [column.reader for column in self.columns if column.reader and column.requirement.name in checks]

        def trouble(attempt: Attempt) -> tuple[bool, bool]:
            outcomes = {reader.attempt(attempt.result).outcome for reader in readers}
            return Outcome.FAILED in outcomes, Outcome.UNMEASURED in outcomes

        return max(reversed(self.attempts[case_id]), key=trouble)


def tally(run: Run, policy: AcceptancePolicy, manifest: CaseManifest | None = None) -> Tally:
    """`manifest` is the one that the policy pins, already loaded."""
    attempts: dict[str, list[Attempt]] = defaultdict(list)
    for attempt in run.attempts:
        attempts[attempt.case_id].append(attempt)
    cases, unnamed = _expected(run, attempts, policy, manifest)
    stamp = run.info.manifest
    if manifest is not None:
        others = {case.id for case in cases if any(a.digest != case.digest for a in attempts.get(case.id, ()))}
    else:
        others = set(attempts) if policy.split and (stamp is None or stamp.split != policy.split) else set()
    cases, unsourced = _labelled(cases, attempts, policy, run.info.stop)
    histories = [
        None if case.id in others else tuple([(a.epoch, a.final, a.result) for a in attempts.get(case.id, ())])
        for case in cases
    ]
    required = policy.checks or [CheckRequirement(check.name) for check in run.info.checks if not check.member]
    columns = [_column(run, policy.requirement(requirement), policy, histories) for requirement in required]
    unexpected = sorted(attempts.keys() - {case.id for case in cases}) if manifest else []
    return Tally(run, cases, unnamed, unexpected, unsourced, columns, dict(attempts))


def is_pinned_grader(check: Check, requirement: CheckRequirement) -> bool:
    models = {model.name for model in check.models}
    return requirement.grader in (None, check.grader) and (
        requirement.grader_model is None or models == {requirement.grader_model}
    )


def _column(
    run: Run, requirement: CheckRequirement, policy: AcceptancePolicy, histories: Sequence[History | None]
) -> Column:
    check = next((check for check in run.info.checks if check.name == requirement.name), None)
    if check is None or not is_pinned_grader(check, requirement):
        return Column(
            requirement, check, [unmeasured(Cause.OTHER_GRADER if check else Cause.UNSCORED)] * len(histories)
        )
    distinct = {history for history in histories if history is not None}
    reader = CheckReader(check, requirement, policy, {result for history in distinct for _, _, result in history})
    readings: dict[History | None, Reading] = {history: reader.case(history, run.info.epochs) for history in distinct}
    readings[None] = unmeasured(Cause.OTHER_CASE)
    return Column(requirement, check, [readings[history] for history in histories], reader)


def _expected(
    run: Run, attempts: Mapping[str, Sequence[Attempt]], policy: AcceptancePolicy, manifest: CaseManifest | None
) -> tuple[list[CaseEntry], int]:
    """The expected cases that can be named, and how many more there are."""
    info = run.info
    if manifest is not None:
        cases = list(manifest.splits[manifest.split_name(policy.split)])
        if not policy.allow_subset:
            return cases, 0
        planned = {*attempts, *info.absent_ids}
        return [case for case in cases if case.id in planned], info.planned_cases - len(planned)
    cases = [CaseEntry(name, (last := tried[-1]).digest, last.source_id, last.tags) for name, tried in attempts.items()]
    total = (
        info.planned_cases
        if policy.allow_subset
        else max(info.dataset_cases, info.manifest.cases if info.manifest else 0)
    )
    if len(cases) < total:
        frozen = _frozen_cases(run)
        absent = dict.fromkeys([*info.absent_ids, *(() if policy.allow_subset else frozen)])
        known = {case.id: case for case in (info.stop.cases if info.stop else ())} | frozen
        cases += [known.get(name) or CaseEntry(name, "") for name in absent if name not in attempts]
    return cases, max(total - len(cases), 0)


def _frozen_cases(run: Run) -> dict[str, CaseEntry]:
    """The split that the log names, if that very manifest is on this machine. It only puts names to missing cases."""
    stamp = run.info.manifest
    if stamp is None or not os.path.isfile(stamp.path):
        return {}
    try:
        manifest = CaseManifest.load(stamp.path)
    except VerdictError:
        return {}
    return {case.id: case for case in manifest.splits.get(stamp.split, ())} if manifest.digest == stamp.digest else {}


def _labelled(
    cases: list[CaseEntry], attempts: Mapping[str, Sequence[Attempt]], policy: AcceptancePolicy, stop: StopPlan | None
) -> tuple[list[CaseEntry], list[str]]:
    """The cases with the tags and sources that the policy takes from their metadata, and those that lack a source."""
    if not policy.metadata_keys:
        return cases, []
    covered = stop is not None and set(stop.keys) >= set(policy.metadata_keys)
    planned = dict(zip((case.id for case in stop.cases), stop.labels, strict=False)) if stop and covered else {}

    @cache
    def read(labels: str) -> tuple[tuple[str, ...], str]:
        values = msgspec.json.decode(labels, type=dict[str, list[str]])
        tags = tuple(tag for key in policy.tag_keys for tag in values.get(key, ()))
        return tags, ", ".join(values.get(policy.source_key or "", ()))

    labelled, unsourced = [], []
    for case in cases:
        if labels := tried[-1].labels if (tried := attempts.get(case.id)) else planned.get(case.id):
            tags, source = read(labels)
            labelled.append(replace(case, tags=tuple(sorted({*case.tags, *tags})), source_id=source or case.source_id))
            if policy.source_key and not source:
                unsourced.append(case.id)
        else:
            # A manifest knows nothing of tags that come from metadata.
            labelled.append(replace(case, digest="") if policy.tag_keys else case)
    return labelled, unsourced
