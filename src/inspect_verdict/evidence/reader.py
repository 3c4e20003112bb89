"""One log, read into facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha256
from sys import intern
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from inspect_verdict.base import VerdictError
from inspect_verdict.evidence.logs.attempts import result_of, spent_by
from inspect_verdict.evidence.logs.container import Container, ZippedLog
from inspect_verdict.evidence.logs.details import detail_of
from inspect_verdict.evidence.logs.identity import case_entry, given_sample, labels_of
from inspect_verdict.evidence.logs.layout import Header, LoggedScore, Sample, decode
from inspect_verdict.evidence.logs.log import Log, LogFile, LoggedAttempt
from inspect_verdict.evidence.logs.scores import ScoreReader
from inspect_verdict.evidence.logs.transcript import events_of, read_transcript
from inspect_verdict.evidence.logs.turns import turns_of
from inspect_verdict.evidence.multivon.layout import SavedReport
from inspect_verdict.evidence.opening import open_log, samples_at
from inspect_verdict.evidence.records import Attempt, Check, Detail, Result

_CHANGED = "the log changed while it was read. Try again when the run has ended."


class LogPart(Struct, frozen=True):
    """A consecutive share of a log's samples. An Inspect log's checks are known only once all its parts are."""

    file: LogFile
    header: Header
    checks: ScoreReader | list[Check]
    records: list[LoggedAttempt]
    samples: int = 0

    def __reduce__(self) -> tuple[Callable[..., "LogPart"], tuple[Any, ...]]:
        """Pickle the records as columns, which a worker sends back in less than half the time."""
        attempts, *others = list(zip(*map(astuple, self.records), strict=True)) or [(), ()]
        columns = list(zip(*map(astuple, attempts), strict=True)) or [()]
        return _from_columns, (self.file, self.header, self.checks, self.samples, columns, others)


def _from_columns(
    file: LogFile, header: Header, checks: ScoreReader | list[Check], samples: int, attempts: Any, others: Any
) -> LogPart:
    return LogPart(file, header, checks, list(map(LoggedAttempt, map(Attempt, *attempts), *others)), samples)


def read_part(
    file: LogFile, share: int = 0, shares: int = 1, note: Callable[[Attempt, Detail], None] | None = None
) -> LogPart:
    """Read one of `shares` equal parts of a log.

    `note` is handed each attempt's detail while its sample is unpacked.
    """
    with open_log(file.location, file.shown) as log:
        if isinstance(log, SavedReport):
            from inspect_verdict.evidence.multivon.reader import read_report, report_details

            whole = read_report(file, log)
            records = [] if share else whole.records
            if note:
                attempts = [attempt for record in records for attempt in _with_retries(record)]
                for attempt, detail in zip(attempts, report_details(log, attempts), strict=True):
                    note(attempt, detail)
            return LogPart(file, whole.header, whole.checks, records)
        return _read_samples(file, log, range(len(log) * share // shares, len(log) * (share + 1) // shares), note)


def read_case(file: LogFile, case_id: str) -> tuple[Log, set[str]]:
    """A zipped log with the attempts at one case alone, and the ids of all the cases that it holds."""
    with open_log(file.location, file.shown) as log:
        if not isinstance(log, ZippedLog):
            return join_parts([read_part(file)]), set()
        ids = log.case_ids()
        positions = [position for position, held in enumerate(ids) if held == case_id]
        return join_parts([_read_samples(file, log, positions, None)]), set(ids)


def _read_samples(
    file: LogFile, log: Container, positions: Iterable[int], note: Callable[[Attempt, Detail], None] | None
) -> LogPart:
    scores = ScoreReader(log.header)
    results: dict[Result, Result] = {}
    records = []
    for position in positions:
        document = log.sample(position)
        sample = decode(document, Sample)
        given = given_sample(sample, document)
        # Runs of the same cases then share these strings.
        case_id = intern(str(sample.id))
        case = case_entry(case_id, given)
        transcript = read_transcript(events_of(sample))
        result = result_of(sample, transcript, scores)
        attempt = Attempt(
            *(case_id, sample.epoch, intern(case.digest), case.source_id, case.tags, labels_of(given.metadata)),
            *(results.setdefault(result, result), file.name, position, log.offset(position), None, True),
            *spent_by(sample, transcript),
        )
        error = sample.error.message if sample.error else None
        retries = tuple(retry.message for retry in sample.error_retries or ())
        key = sample.uuid or _key_without_uuid(log.header, attempt, document)
        records.append(LoggedAttempt(attempt, key, sample.started_at or "", error, retries))
        if note:
            for noted in _with_retries(records[-1]):
                note(noted, detail_of(log.member(position), sample, given, scores.logged(sample), noted.retry))
    return LogPart(file, log.header, scores, records, len(log))


def _with_retries(record: LoggedAttempt) -> list[Attempt]:
    return [record.attempt, *(replace(record.attempt, retry=number) for number in range(len(record.retries)))]


def read_details(file: LogFile, attempts: Sequence[Attempt]) -> Iterator[Detail]:
    """Go back to `file` for the detail of each attempt, all of which must be from it."""
    done = 0
    with samples_at(file.location, file.shown) as read:
        for attempt in attempts:
            if not (found := attempt.offset is not None and read(attempt.position, attempt.offset)):
                break
            yield _detail(attempt, *found, lambda sample: sample.scores or {})
            done += 1
    if done == len(attempts):
        return
    with open_log(file.location, file.shown) as log:
        if isinstance(log, SavedReport):
            from inspect_verdict.evidence.multivon.reader import report_details

            yield from report_details(log, attempts)
            return
        scores = ScoreReader(log.header)
        for attempt in attempts[done:]:
            if attempt.position >= len(log):
                raise VerdictError(_CHANGED)
            yield _detail(attempt, log.member(attempt.position), log.sample(attempt.position), scores.logged)


def _detail(
    attempt: Attempt, member: str, document: bytes, scores: Callable[[Sample], dict[str, LoggedScore]]
) -> Detail:
    sample = decode(document, Sample)
    if not _is_of(attempt, sample, document):
        raise VerdictError(_CHANGED)
    detail = detail_of(member, sample, given_sample(sample, document), scores(sample), attempt.retry)
    turns = turns_of(sample, document) if attempt.retry is None else ()
    return replace(detail, turns=turns) if turns else detail


def _is_of(attempt: Attempt, sample: Sample, document: bytes) -> bool:
    """A case that a retry renumbered has another id in its earlier log."""
    case_id = str(sample.id)
    return sample.epoch == attempt.epoch and (
        case_id == attempt.case_id or case_entry(case_id, given_sample(sample, document)).digest == attempt.digest
    )


def join_parts(parts: Sequence[LogPart]) -> Log:
    """Join the parts of one log, which must not have changed between them."""
    first = parts[0]
    if any((part.header, part.samples) != (first.header, first.samples) for part in parts[1:]):
        raise VerdictError(f"{first.file.shown}: {_CHANGED}")
    checks = first.checks
    if isinstance(checks, ScoreReader):
        checks = checks.checks([part.checks for part in parts[1:] if isinstance(part.checks, ScoreReader)])
    return Log(first.file, first.header, checks, [record for part in parts for record in part.records])


class _Stamped(Struct):
    timestamp: str = ""


class _Timeline(Struct):
    events: list[_Stamped] = []
    transcript: "_Timeline | None" = None


def _key_without_uuid(header: Header, attempt: Attempt, document: bytes) -> str:
    """Early releases gave attempts no uuid. The time of the first event serves, or failing that the content."""
    timeline = decode(document, _Timeline)
    events = (timeline.transcript or timeline).events
    when = events[0].timestamp if events else sha256(document).hexdigest()
    return f"{header.eval.task_id}/{attempt.case_id}/{attempt.epoch}/{when}"
