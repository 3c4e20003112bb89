"""A case's texts, read back from its logs. They are as they were written: the view that shows them escapes them."""

import os
import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from urllib.parse import quote

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import VerdictError, is_url, redact
from inspect_verdict.decide import EXPLANATIONS, CaseResult, Outcome, Scorecard
from inspect_verdict.evidence import Attempt, Detail, Report, Result, Turn
from inspect_verdict.judging import decode_evaluation
from inspect_verdict.render.badges import OUTCOMES, Badge
from inspect_verdict.render.cases.verdicts import VerdictView, verdict_view

_VIEWER = "http://127.0.0.1:7575"
_RANKS = {outcome: rank for rank, outcome in enumerate(OUTCOMES)}


class ScoreView(Struct, frozen=True, omit_defaults=True):
    """One scorer's result. One of our judges has a `verdict`, which holds its reasons."""

    scorer: str
    value: str
    edited: bool = False
    reason: str = ""
    verdict: VerdictView | None = None


class AttemptView(Struct, frozen=True, omit_defaults=True):
    """One attempt in full. `trouble` holds an error, a limit or an invalidation, each with its label.

    `log` names the Inspect log that holds its transcript. Another tool's report has none.
    """

    title: str
    epoch: int
    badge: Badge
    input: str
    cause: str = ""
    question: str | None = None
    context: tuple[str, ...] = ()
    retrieved: bool = False
    target: str = ""
    turns: tuple[Turn, ...] = ()
    answer: str | None = None
    stop_reason: str | None = None
    trouble: tuple[tuple[str, str], ...] = ()
    scores: tuple[ScoreView, ...] = ()
    tokens: int | None = None
    seconds: float | None = None
    log: str = ""


class CaseSide(Struct, frozen=True):
    """A case in one run, under its id there. `shown` is the place of the attempt that explains its outcome."""

    label: str
    case: str
    attempts: tuple[AttemptView, ...]
    shown: int

    @property
    def shown_attempt(self) -> AttemptView:
        return self.attempts[self.shown]

    def showing(self, badge: Badge) -> "CaseSide":
        """This side, showing an attempt that has this badge if there is one."""
        if self.shown_attempt.badge == badge:
            return self
        return replace(self, shown=next((n for n, one in enumerate(self.attempts) if one.badge == badge), self.shown))


class Viewer(Struct, frozen=True):
    """How to see a log's transcripts: the address under which they open while the `command` runs."""

    command: str
    address: str


@dataclass(frozen=True)
class CaseReader:
    """Reads the texts of one run's cases. `label` names its answers, such as `Baseline`."""

    label: str
    report: Report
    card: Scorecard
    _results: dict[tuple[Result, bool], CaseResult] = field(default_factory=dict, compare=False)

    @property
    def show_command(self) -> str:
        logs = [self.report.logs[name].location for name in self.card.run.info.logs]
        locations = [self.report.folder] if self.report.folder else logs
        return shlex.join(["verdict", "show", *map(_without_credentials, locations)])

    @property
    def viewers(self) -> dict[str, Viewer]:
        """A viewer for each of the run's logs."""
        paths = {
            log: os.path.split(_without_credentials(self.report.logs[log].location)) for log in self.card.run.info.logs
        }
        return {
            log: Viewer(
                shlex.join(["inspect", "view", "--log-dir", folder or "."]),
                f"{_VIEWER}/#/logs/{quote(redact(name))}/samples/sample",
            )
            for log, (folder, name) in paths.items()
        }

    def sides(self, wanted: Iterable[str]) -> dict[str, CaseSide]:
        """Read those of the `wanted` cases that ran."""
        checks = {column.requirement.name for column in self.card.columns}
        tried = {case: self.card.attempts[case] for case in wanted if case in self.card.attempts}
        details = {id(one): detail for one, detail in self.report.details(a for own in tried.values() for a in own)}
        return {
            case: CaseSide(
                self.label,
                case,
                tuple(self._view(attempt, details[id(attempt)], title) for attempt, title in _with_titles(own)),
                own.index(self.card.worst_attempt(case, checks)) if own[1:] else 0,
            )
            for case, own in tried.items()
        }

    def _result(self, attempt: Attempt) -> CaseResult:
        if (key := (attempt.result, attempt.final)) not in self._results:
            self._results[key] = worst(column.reader.attempt(*key) for column in self.card.columns if column.reader)
        return self._results[key]

    def _view(self, attempt: Attempt, detail: Detail, title: str) -> AttemptView:
        result = self._result(attempt)
        trouble = {
            "Cancelled" if attempt.result.cancelled else "Error": detail.error,
            "Limit": detail.limit,
            "Invalidated": detail.invalidation and (detail.invalidation.reason or "No reason was recorded."),
        }
        statuses = {score.check: score.status for score in attempt.result.scores}
        scores = [
            ScoreView(
                score.scorer,
                statuses.get(score.scorer) or score.value,
                bool(score.history),
                score.reason if score.reason and score.reason != detail.answer else "",
                _verdict(score.verdict) if score.verdict else None,
            )
            for score in detail.scores
        ]
        tokens = [usage.total_tokens for usage in detail.model_usage.values() if usage.total_tokens is not None]
        return AttemptView(
            title=title,
            epoch=attempt.epoch,
            badge=OUTCOMES[result.outcome],
            cause=EXPLANATIONS[result.cause].label if result.cause else "",
            input=detail.input,
            question=detail.question,
            context=detail.context,
            retrieved=detail.retrieved,
            target="\n".join(detail.target),
            turns=detail.turns,
            answer=detail.answer,
            stop_reason=attempt.result.stop_reason,
            trouble=tuple([(label, text) for label, text in trouble.items() if text]),
            scores=tuple(scores),
            tokens=sum(tokens) if tokens else None,
            seconds=detail.total_time,
            log=attempt.log if detail.member.startswith("samples") else "",
        )


def worst(results: Iterable[CaseResult]) -> CaseResult:
    """The result that most needs attention."""
    return min(results, key=lambda result: _RANKS[result.outcome], default=CaseResult(Outcome.UNMEASURED))


@lru_cache(maxsize=256)
def _verdict(stored: str) -> VerdictView | None:
    """A stored verdict's view, or None if it cannot be read. The gate has counted that as the grader's error."""
    try:
        return verdict_view(decode_evaluation(stored.encode())[0])
    except VerdictError:
        return None


def _with_titles(attempts: Sequence[Attempt]) -> Iterator[tuple[Attempt, str]]:
    for epoch, same in groupby(attempts, lambda attempt: attempt.epoch):
        trial = list(same)
        for number, attempt in enumerate(trial, 1):
            yield attempt, f"Epoch {epoch}" + (f", attempt {number} of {len(trial)}" if len(trial) > 1 else "")


def _without_credentials(location: str) -> str:
    """A location without a URL's user, password and query, which is where it holds credentials."""
    if not is_url(location):
        return location
    scheme, _, rest = location.partition("://")
    return f"{scheme}://{rest.partition('?')[0].rpartition('@')[2]}"
