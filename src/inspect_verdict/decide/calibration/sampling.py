"""Which answers are put before a person, and how a label stays tied to its answer."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from inspect_verdict.base import VerdictError, count, digest_of, listing, suggest
from inspect_verdict.cases import text_of
from inspect_verdict.evidence import (
    Attempt,
    Detail,
    LoggedMessage,
    Report,
    Run,
    Sample,
    SavedReport,
    decode,
    given_sample,
    open_log,
)
from inspect_verdict.stats import seeded_order


class SheetKey(NamedTuple):
    """The key that ties a sheet's row to its draw and its answer.

    It starts with a letter, so that no spreadsheet reformats it.
    """

    seed: int
    size: int
    answer: str

    def __str__(self) -> str:
        return f"k{self.seed}-{self.size}-{self.answer}"

    @classmethod
    def parse(cls, text: str) -> "SheetKey | None":
        found = re.fullmatch(r"k(\d{1,20})-(\d{1,12})-([0-9a-f]{16})", text.strip().lower())
        return cls(int(found[1]), int(found[2]), found[3]) if found else None


def only_run(report: Report) -> Run:
    """The evidence's one run. Any other number is an error."""
    if len(report.runs) != 1:
        names = listing([f"{run.info.task} on {run.info.model}" for run in report.runs])
        raise VerdictError(f"The evidence holds {count(len(report.runs), 'run')} ({names}). Name the log of one.")
    return report.runs[0]


def answered_trials(run: Run) -> dict[str, list[Attempt]]:
    """Each case's trials that ended with something to label. What the judge made of them plays no part."""
    trials = defaultdict(list)
    for attempt in run.attempts:
        result = attempt.result
        if attempt.final and not (result.errored or result.cancelled or result.unanswered):
            trials[attempt.case_id].append(attempt)
    return dict(trials)


def draw_cases(run: Run, seed: int, size: int) -> list[str]:
    """A simple random sample of the answered cases. A larger one with the same seed starts with these."""
    return seeded_order(answered_trials(run), seed)[:size]


def with_fingerprints(report: Report, run: Run, cases: Iterable[str]) -> Iterator[tuple[Attempt, Detail, str]]:
    """The answered trials of `cases`, in that order, each with the fingerprint of its case and answer."""
    trials = answered_trials(run)
    wanted = [attempt for case in cases for attempt in trials.get(case, ())]
    details = {(attempt.case_id, attempt.epoch): detail for attempt, detail in report.details(wanted)}
    calls = {(attempt.case_id, attempt.epoch): _tool_calls(text) for attempt, text in _sample_documents(report, wanted)}
    for attempt in wanted:
        detail = details[attempt.case_id, attempt.epoch]
        # Two agents can both say "Done", so what they did is part of the answer.
        made = calls.get((attempt.case_id, attempt.epoch))
        shown = [detail.answer, made] if made else detail.answer or ""
        yield attempt, detail, digest_of([attempt.case_id, attempt.epoch, attempt.digest, shown])[:16]


class _Conversation(Struct):
    messages: list[LoggedMessage] = []


def _tool_calls(sample: bytes) -> list[list[object]]:
    calls = (call for message in decode(sample, _Conversation).messages for call in message.tool_calls or ())
    return [[call.get("function"), call.get("arguments")] for call in calls]


def _sample_documents(report: Report, attempts: Sequence[Attempt]) -> Iterator[tuple[Attempt, bytes]]:
    """Each attempt's sample as JSON, if it is in an Inspect log."""
    for name in {attempt.log for attempt in attempts}:
        with open_log(report.logs[name].location, report.logs[name].shown) as log:
            if not isinstance(log, SavedReport):
                yield from ((item, bytes(log.sample(item.position))) for item in attempts if item.log == name)


def metadata_texts(report: Report, attempts: Sequence[Attempt], keys: Sequence[str]) -> dict[Attempt, dict[str, str]]:
    """The values of `keys` as each case's dataset gave them, where no solver or judge has written."""
    samples = _sample_documents(report, attempts if keys else ())
    given = {attempt: given_sample(decode(text, Sample), text).metadata or {} for attempt, text in samples}
    known = {key for metadata in given.values() for key in metadata}
    for key in keys:
        if key not in known:
            raise VerdictError(f"No drawn case has the metadata key {key!r}. {suggest(key, sorted(known))}")
    return {attempt: {key: text_of(metadata.get(key)) for key in keys} for attempt, metadata in given.items()}
