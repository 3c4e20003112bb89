"""Labels that replace a judge's verdicts on the very answers that were labelled."""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from inspect_verdict.base import Location, VerdictError, listing
from inspect_verdict.decide.calibration.labels import LabelRow, comparable_text, label_rows
from inspect_verdict.decide.calibration.sampling import with_fingerprints
from inspect_verdict.decide.policy.models import AcceptancePolicy, task_matches
from inspect_verdict.decide.scorecard.meaning import requirements_of
from inspect_verdict.evidence import Attempt, Report, Run, Score


def review_key(fingerprint: str) -> str:
    """The key that ties a row of a review sheet to its answer. Unlike a sample's key, it claims no random draw."""
    return f"r-{fingerprint}"


def read_overrides(path: Location) -> tuple[LabelRow, ...]:
    """The labelled rows of a sheet. Each must be tied to an answer, by its key or by that answer's text."""
    rows = tuple(row for row in label_rows(path, None) if row.passed is not None)
    for row in rows:
        if not _fingerprint(row) and (row.key or row.answer is None or not row.case):
            raise VerdictError(
                f"{row.place}: nothing ties this label to an answer. Keep the key that `verdict review -o` or "
                "`verdict sample` wrote, or give the columns case and answer."
            )
    return rows


def _fingerprint(row: LabelRow) -> str | None:
    found = re.fullmatch(r"(?:r|k\d+-\d+)-([0-9a-f]{16})", row.key.lower())
    return found[1] if found else None


def labelled_attempts(report: Report, run: Run, rows: Sequence[LabelRow]) -> Iterator[tuple[Attempt, LabelRow]]:
    """Each final attempt of the run whose answer a row labels, with that row."""
    rows = [row for row in rows if not row.task or task_matches(row.task, run.info.task)]
    keyed: dict[str, list[LabelRow]] = {}
    for row in rows:
        keyed.setdefault(_fingerprint(row) or f"{row.case}/{row.epoch.removesuffix('.0') or 1}", []).append(row)
    named, present = {row.case for row in rows}, {attempt.case_id for attempt in run.attempts}
    # A spreadsheet may have turned the id 007 into 7, and then only the key finds the case.
    for attempt, detail, fingerprint in with_fingerprints(report, run, sorted(named if named <= present else present)):
        yield from ((attempt, row) for row in keyed.get(fingerprint, ()))
        for row in keyed.get(f"{attempt.case_id}/{attempt.epoch}", ()):
            if comparable_text(row.answer or "") == comparable_text(detail.answer or ""):
                yield attempt, row


def apply_overrides(
    report: Report, run: Run, rows: Sequence[LabelRow], policy: AcceptancePolicy
) -> tuple[Run, set[LabelRow]]:
    """The run with its labelled scores marked, and the rows that were used."""
    labels: dict[int, dict[str, bool | None]] = {}
    required, used = [wanted.name for wanted in requirements_of(run.info, policy)], set()
    for attempt, row in labelled_attempts(report, run, rows):
        if not row.check and len(required) != 1:
            raise VerdictError(f"{row.place}: say in a column named check which is overruled: {listing(required)}.")
        if (check := row.check or required[0]) in {known.name for known in run.info.checks}:
            if labels.setdefault(id(attempt), {}).setdefault(check, row.passed) != row.passed:
                raise VerdictError(f"{row.place}: {attempt.case_id!r} is labelled both pass and fail. Keep one.")
            used.add(row)

    def with_labels(attempt: Attempt) -> Attempt:
        scores = {score.check: score for score in attempt.result.scores}
        scores |= {
            check: replace(scores.get(check, Score(check)), label=label) for check, label in labels[id(attempt)].items()
        }
        return replace(attempt, result=replace(attempt.result, scores=tuple(scores.values())))

    return dataclasses.replace(
        run, attempts=[with_labels(one) if id(one) in labels else one for one in run.attempts]
    ), used
