"""Joining the logs of a run, so that each attempt counts once."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, digest_of
from inspect_verdict.cases import ManifestStamp
from inspect_verdict.evidence.logs.attempts import is_cancellation
from inspect_verdict.evidence.logs.headers import headline_of, metrics_of, settings_of
from inspect_verdict.evidence.logs.log import Log, LoggedAttempt
from inspect_verdict.evidence.logs.stops import stop_plan
from inspect_verdict.evidence.records import Attempt, Check, Fault, Result, Run, RunInfo
from inspect_verdict.evidence.runs.linking import created_at, execution_id, first_attempt_at, group_logs, shards_of
from inspect_verdict.evidence.runs.renumbering import with_latest_ids

_TRIAL = attrgetter("attempt.case_id", "attempt.epoch")


def assemble_runs(logs: Sequence[Log]) -> tuple[Run, ...]:
    """Join logs into runs, in which each attempt counts once."""
    runs = []
    for group in group_logs(logs):
        _refuse_regraded_copies(group)
        records = sorted(with_latest_ids(group, list(_distinct_records(group))), key=_TRIAL)
        attempts = [attempt for _, trial in groupby(records, _TRIAL) for attempt in _history(list(trial))]
        runs.append(Run(_info(group, attempts), attempts))
    return tuple(sorted(runs, key=run_order))


def run_order(run: Run) -> tuple[str, ...]:
    return run.info.task, run.info.model, run.info.created, run.info.id


def run_id(task: str, model: str, task_id: str) -> str:
    return digest_of([task, model, task_id])[:16]


def _ambiguous(first: Log, second: Log) -> VerdictError:
    return VerdictError(
        f"{first.file.shown} and {second.file.shown} are differently scored copies of one run, "
        "so the evidence is ambiguous. Name the one that counts, or move the other away."
    )


def _refuse_regraded_copies(group: Sequence[Log]) -> None:
    copies: dict[str, Log] = {}
    for log in group:
        if log.header.status != "started":
            first = copies.setdefault(execution_id(log), log)
            if set(first.checks) != set(log.checks):
                raise _ambiguous(first, log)


def _distinct_records(group: Sequence[Log]) -> Iterator[LoggedAttempt]:
    """Each attempt once, in the order in which they first appear."""
    logs = {log.file.name: log for log in group}
    records: dict[tuple[str, str, int], LoggedAttempt] = {}
    for log in group:
        for record in log.records:
            key = (record.key, record.attempt.case_id, record.attempt.epoch)
            earlier = records.get(key)
            records[key] = record if earlier is None else _one_of(earlier, record, logs[earlier.attempt.log], log)
    return iter(records.values())


def _one_of(earlier: LoggedAttempt, later: LoggedAttempt, earlier_log: Log, later_log: Log) -> LoggedAttempt:
    """Which copy of an attempt to keep. What one copy holds against the attempt is never lost to the other."""
    old, new = earlier.attempt.result, later.attempt.result
    if set(old.scores) != set(new.scores) and earlier_log is not later_log:
        edited_after_retry = execution_id(earlier_log) != execution_id(later_log) and any(s.edited for s in new.scores)
        if not edited_after_retry:
            raise _ambiguous(earlier_log, later_log)
    elif set(old.scores) != set(new.scores):
        raise VerdictError(f"{later_log.file.shown} holds one attempt of {later.attempt.case_id!r} scored two ways.")
    return earlier if (old.invalidated, old.errored) > (new.invalidated, new.errored) else later


def _history(records: list[LoggedAttempt]) -> list[Attempt]:
    """One trial's attempts, with those that are known only from a later one's `error_retries`."""
    if len(records) == 1 and not records[0].retries:
        return [records[0].attempt]
    attempts = []
    known: Counter[str] = Counter()
    for record in records:
        listed: Counter[str] = Counter()
        for index, message in enumerate(record.retries):
            listed[message] += 1
            if listed[message] > known[message]:
                known[message] += 1
                cancelled = is_cancellation(message)
                lost = Result((), not cancelled, cancelled)
                attempts.append(replace(record.attempt, result=lost, retry=index, tokens=None, cost=None, seconds=None))
        if record.error is not None:
            known[record.error] += 1
        attempts.append(record.attempt)
    return [*(replace(attempt, final=False) for attempt in attempts[:-1]), attempts[-1]]


def _info(group: Sequence[Log], attempts: Sequence[Attempt]) -> RunInfo:
    last = group[-1].header.eval
    specs = [log.header.eval for log in group]
    seen = {attempt.case_id for attempt in attempts}
    listed = {str(case) for spec in specs for case in spec.dataset.sample_ids or ()}
    # R's vitals lists positions where its samples have names. Such a list gives only their number.
    positions = bool(seen) and seen.isdisjoint(listed) and listed == set(map(str, range(1, len(listed) + 1)))
    absent = set() if positions and not any(map(str.isdigit, seen)) else listed - seen
    planned = max(len(seen) + len(absent), len(listed), *map(_counted_cases, group))
    # A shard's figures cover that shard alone.
    whole = len(group) == 1 or group[-1].file.name not in shards_of(group)
    headline = headline_of(group[-1].header)
    merged = last.shards is not None or not last.task_id
    return RunInfo(
        id=run_id(last.task, last.model, execution_id(group[-1]) if merged else last.task_id),
        task=last.task,
        model=last.model,
        created=created_at(group[-1]).isoformat(),
        status=_status(group),
        logs=tuple(log.file.name for log in group),
        epochs=max(*(spec.config.epochs or 1 for spec in specs), max((a.epoch for a in attempts), default=1)),
        dataset_cases=max(planned, *(spec.dataset.samples or 0 for spec in specs)),
        planned_cases=planned,
        absent_ids=tuple(sorted(absent)),
        manifest=ManifestStamp.from_location(last.dataset.location),
        checks=_checks(group),
        identity="digest" if not attempts or any(attempt.digest for attempt in attempts) else "none",
        stop=stop_plan([log.header for log in group]),
        cut_short=_cut_short(group[-1]),
        task_version=str(last.task_version),
        reducers=tuple(last.config.epochs_reducer or ()),
        metrics=tuple(m if whole else replace(m, value=None) for m in metrics_of(group[-1].header)),
        headline=headline if whole or headline is None else replace(headline, value=None),
        settings=settings_of(group[-1].header),
        launch=last.run_id,
        eval_set=last.eval_set_id,
        first_attempt=first_attempt_at(group),
    )


def _counted_cases(log: Log) -> int:
    """The cases that the trial totals imply. Only they show cases that a task added as it ran."""
    header = log.header
    trials = max(header.total_samples or 0, header.results.total_samples if header.results else 0)
    return -(-trials // (header.eval.config.epochs or 1))


def _cut_short(log: Log) -> bool:
    spec = log.header.eval
    limit, seeds = spec.config.limit, spec.dataset.samples
    return isinstance(limit, int) and seeds is not None and seeds < limit <= _counted_cases(log)


def _status(group: Sequence[Log]) -> str:
    """The last log's status. Shards that were never merged have finished only when each of them has."""
    if group[-1].file.name not in shards_of(group):
        return group[-1].header.status
    latest = {log.header.eval.task_id: log.header.status for log in group}
    return next((status for status in latest.values() if status != "success"), "success")


def _checks(group: Sequence[Log]) -> tuple[Check, ...]:
    """Each check with every grader that the run's logs give it."""
    versions: dict[str, list[Check]] = defaultdict(list)
    idle: dict[str, Check] = {}
    for log in group:
        scores = (score for result in {record.attempt.result for record in log.records} for score in result.scores)
        scored = {
            score.check for score in scores if score.value is not None or score.status or score.fault is Fault.COMPOUND
        }
        for check in log.checks:
            # A log that scored nothing knows only the scorer's name, not its keys or our judge's configuration.
            if check.name in scored:
                versions[check.name].append(check)
            else:
                idle[check.name] = check
    keyed = {same[0].scorer for name, same in versions.items() if name != same[0].scorer}
    for name, check in idle.items():
        if name not in versions and name not in keyed:
            versions[name].append(check)
    return tuple(
        replace(
            same[-1],
            configurations=tuple(sorted({item for check in same for item in check.configurations})),
            models=tuple(sorted({item for check in same for item in check.models})),
            engines=tuple(sorted({item for check in same for item in check.engines})),
        )
        for same in versions.values()
    )
