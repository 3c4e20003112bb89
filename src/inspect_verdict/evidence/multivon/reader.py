"""A multivon-eval report in the records that an Inspect log gives."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, canonical_json, clip, digest_of, redact, redact_settings, short_label
from inspect_verdict.evidence.logs.identity import labels_of
from inspect_verdict.evidence.logs.layout import Config, Dataset, Header, Spec
from inspect_verdict.evidence.logs.log import Log, LogFile, LoggedAttempt
from inspect_verdict.evidence.multivon.grades import inspect_ending, result_of, status_of
from inspect_verdict.evidence.multivon.layout import Execution, Fingerprint, SavedReport, SavedRow, SavedTrial
from inspect_verdict.evidence.multivon.trials import check_unchanged, is_regraded, trials_of, why_unreliable
from inspect_verdict.evidence.records import Amendment, Attempt, Check, Detail, GraderModel, Result, ScoreDetail

# Reports from before 0.18 do not say when they were made.
_UNDATED = "1970-01-01T00:00:00+00:00"
_UNRELIABLE = Result(invalidated=True)


def read_report(file: LogFile, report: SavedReport) -> Log:
    run_id = digest_of(report)[:22]
    records = list((_legacy_records if report.legacy else _records)(report, file.name, run_id))
    cases = len({record.attempt.case_id for record in records})
    removed = max(report.summary.total - len(report.cases), 0) if report.summary else 0
    spec = Spec(
        task=report.suite or "unnamed suite",
        task_id=run_id,
        eval_id=run_id,
        model=report.model or "unnamed model",
        created=min((record.started_at for record in records if record.started_at), default=_UNDATED),
        dataset=Dataset(samples=cases + removed),
        config=Config(1 if report.legacy else max((row.runs for row in report.cases), default=1)),
    )
    issues = redact(clip("; ".join(report.evidence_issues or ()), 300))
    status = f"incomplete ({issues})" if report.evidence_issues else "success"
    return Log(file, Header(spec, status=status), _checks(report), records)


def _legacy_records(report: SavedReport, log: str, run_id: str) -> Iterator[LoggedAttempt]:
    repeats: Counter[Hashable] = Counter()
    for position, row in enumerate(report.cases):
        case_id = _numbered(digest_of(row.input)[:12], repeats)
        attempt = Attempt(case_id, 1, "", None, _tags(row), "{}", result_of(row), log, position)
        yield LoggedAttempt(attempt, f"{run_id}/{position}", "", None, tuple(row.retry_errors))


def _records(report: SavedReport, log: str, run_id: str) -> Iterator[LoggedAttempt]:
    repeats: Counter[Hashable] = Counter()
    seen: set[str] = set()
    ordered: list[tuple[int, LoggedAttempt]] = []
    end = 0
    for row in report.cases:
        trials = trials_of(row)
        for saved, trial in zip(row.trials or (), trials, strict=True):
            check_unchanged(saved, trial)
        start, end = end, end + max(len(trials), 1)
        if trials and all(trial.digest in seen for trial in trials):
            continue
        seen.update(trial.digest for trial in trials)
        # A row that lost its identity still gets a digest: an empty one would pass it off as a legacy record.
        digest = row.case_digest or digest_of(["unidentified", row.input])
        case_id = _case_id(row, digest, trials, repeats)
        if not trials:
            attempt = Attempt(case_id, 1, digest, None, _tags(row), "{}", _UNRELIABLE, log, start)
            ordered.append((1, LoggedAttempt(attempt, f"{run_id}/{start}", "", None, ())))
        flawed = why_unreliable(row, trials)
        for position, trial in enumerate(trials, start):
            source = trial.case.source_id and short_label(trial.case.source_id)
            labels = labels_of({**trial.case.metadata, **({"source_id": source} if source else {})})
            result = _UNRELIABLE if flawed else result_of(trial)
            attempt = Attempt(case_id, trial.run_index, digest, source, _tags(row), labels, result, log, position)
            ordered.append((trial.attempt, LoggedAttempt(attempt, trial.digest, trial.recorded_at, None, ())))
    return (record for _, record in sorted(ordered, key=lambda numbered: numbered[0]))


def _case_id(row: SavedRow, digest: str, trials: Sequence[SavedTrial], repeats: Counter[Hashable]) -> str:
    named = row.case_id if row.case_id != f"sha256:{digest}" else None
    # A derived id is shortened, so that messages can show it whole.
    name = named or f"sha256:{digest[:16]}"
    slot = (trials[0].attempt, trials[0].run_index) if is_regraded(trials) else None
    if named and (name, slot) in repeats:
        raise VerdictError(f"two cases have the id {name!r}. Give each its own case_id and run them again.")
    return _numbered(name, repeats, slot)


def _numbered(name: str, repeats: Counter[Hashable], slot: Hashable = None) -> str:
    repeats[name, slot] += 1
    return name if repeats[name, slot] == 1 else f"{name}-{repeats[name, slot]}"


def _tags(row: SavedRow) -> tuple[str, ...]:
    return tuple(sorted(set(row.tags)))


def _checks(report: SavedReport) -> list[Check]:
    lock = report.suite_lock
    locked = lock.evaluators if lock else []
    names = dict.fromkeys([*(one.name for one in locked), *(g.name for row in report.cases for g in row.evaluators)])
    release = lock.library_version if lock else "before 0.18" if report.legacy else "of unknown release"
    # A legacy grade stands for all of a case's runs, so their number is part of how it was graded.
    runs = max((row.runs for row in report.cases), default=1) if report.legacy else 1
    checks = []
    for name in names:
        prints = [one for one in locked if one.name == name]
        options = [_options(one) for one in prints] or [{"runs": runs} if runs > 1 else {}]
        configurations = tuple(sorted({canonical_json({"name": name, "options": one}).decode() for one in options}))
        models = tuple(sorted({_model(one.judge) for one in prints if one.judge}))
        checks.append(Check(name, name, configurations, models, (f"multivon-eval {release}",)))
    return checks


def _options(one: Fingerprint) -> object:
    options = {"class": one.class_path, "threshold": one.threshold, "prompt": one.prompt_hash}
    return redact_settings({**options, "calibration": one.calibration, **one.extra})


def _model(judge: dict[str, object]) -> GraderModel:
    settings = {key: value for key, value in judge.items() if key not in ("provider", "model")}
    name = "/".join(str(judge[key]) for key in ("provider", "model") if judge.get(key))
    return GraderModel(name, canonical_json(redact_settings(settings)).decode())


def report_details(report: SavedReport, attempts: Iterable[Attempt]) -> Iterator[Detail]:
    slots, legacy = report.slots(), report.legacy

    @lru_cache(maxsize=1)
    def opened(number: int) -> tuple[SavedRow, list[SavedTrial], str | None]:
        row = report.cases[number]
        trials = trials_of(row)
        return row, trials, None if legacy else why_unreliable(row, trials)

    for attempt in attempts:
        if attempt.position >= len(slots):
            raise VerdictError("the report changed after it was read.")
        number, index = slots[attempt.position]
        row, trials, flawed = opened(number)
        case = None if index is None else trials[index].case
        context = (case and case.context) or []
        shown = Detail(
            member=f"cases[{number}]" + ("" if index is None else f".trials[{index}]"),
            input=row.input,
            target=(case.expected_output,) if case and case.expected_output else (),
            context=(context,) if isinstance(context, str) else tuple(context),
        )
        if attempt.retry is not None:
            yield replace(shown, error=redact(row.retry_errors[attempt.retry]))
        else:
            yield _with_ending(shown, row if index is None else trials[index], flawed)


def _with_ending(shown: Detail, execution: Execution, flawed: str | None) -> Detail:
    ending, result = inspect_ending(execution), result_of(execution)
    error = execution.model_error or ending.error or execution.judge_error or execution.evaluator_error
    invalid = flawed or (execution.evaluator_error if result.invalidated else None)
    scores = []
    for grade in () if flawed else execution.evaluators:
        status = status_of(grade, execution)
        value = f"{grade.score:g}" if status.measured and grade.score is not None else status.value
        scores.append(ScoreDetail(grade.name, value, redact(grade.reason) if grade.reason else None))
    return replace(
        shown,
        answer=execution.output if execution.model_error is None else None,
        error=redact(error or "timeout") if result.errored else None,
        limit=f"{ending.limit.type} limit" if ending.limit else None,
        invalidation=Amendment(reason=redact(invalid)) if invalid else None,
        scores=tuple(scores),
        started_at=execution.recorded_at if isinstance(execution, SavedTrial) else None,
        total_time=None if execution.latency_ms is None else execution.latency_ms / 1000,
    )
