"""Which cases a policy expects of a run, with their tags and sources."""

import os
from functools import cache
from operator import attrgetter

import msgspec
from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import CaseEntry, CaseManifest
from inspect_verdict.decide.policy.models import AcceptancePolicy
from inspect_verdict.decide.scorecard.grouping import AttemptsByCase
from inspect_verdict.evidence import Run


def expected_cases(
    run: Run, attempts: AttemptsByCase, policy: AcceptancePolicy, manifest: CaseManifest | None
) -> tuple[list[CaseEntry], int]:
    """The expected cases that can be named, and how many more there are. With no pin, those that ran come first."""
    info = run.info
    if manifest is not None:
        cases = list(manifest.splits[manifest.split_name(policy.split)])
        if not policy.allow_subset:
            return cases, 0
        planned = {*attempts, *info.absent_ids}
        return [case for case in cases if case.id in planned], info.planned_cases - len(planned)
    cases = attempts.entries()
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


def with_labels(cases: list[CaseEntry], run: Run, policy: AcceptancePolicy) -> tuple[list[CaseEntry], list[str]]:
    """The cases with the tags and sources that the policy takes from their metadata, and those that lack a source."""
    if not policy.metadata_keys:
        return cases, []
    stop = run.info.stop
    covered = stop is not None and set(stop.keys) >= set(policy.metadata_keys)
    known = dict(zip((case.id for case in stop.cases), stop.labels, strict=False)) if stop and covered else {}
    known.update(map(attrgetter("case_id", "labels"), run.attempts))

    @cache
    def read(labels: str, own: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
        values = msgspec.json.decode(labels, type=dict[str, list[str]])
        tags = {*own, *(tag for key in policy.tag_keys for tag in values.get(key, ()))}
        return tuple(sorted(tags)), ", ".join(values.get(policy.source_key or "", ()))

    labelled, unsourced = [], []
    for case in cases:
        if labels := known.get(case.id):
            tags, source = read(labels, case.tags)
            labelled.append(CaseEntry(case.id, case.digest, source or case.source_id, tags))
            if policy.source_key and not (source or case.source_id):
                unsourced.append(case.id)
        else:
            # A manifest knows nothing of tags that come from metadata.
            labelled.append(replace(case, digest="") if policy.tag_keys else case)
    return labelled, unsourced
