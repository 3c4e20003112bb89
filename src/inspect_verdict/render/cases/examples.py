"""A few of the cases that block a result, with what was asked and answered."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspect_verdict.base import natural
from inspect_verdict.decide import CasePair, CheckChange, Comparison, Decision, Finding, FindingKind, Scorecard, by_run
from inspect_verdict.evidence import Report

_SHOWN = 3


class Example(NamedTuple):
    """A case as the terminal shows it, with its labelled texts."""

    case: str
    remark: str
    fields: dict[str, str | None]


class Examples(NamedTuple):
    """The cases that are shown of one run, and how many `more` block it or, if `regressed`, got worse."""

    shown: Sequence[Example]
    more: int
    regressed: bool = False


def examples_of(result: Decision | Comparison) -> dict[str, Examples]:
    """Examples under each run's id: those that regressed, or else those that block. Many runs get none."""
    if isinstance(result, Comparison):
        runs = [pair.candidate.run.info.id for pair in result.pairs]
        return {run: _regressed(result, run) for run in runs} if len(runs) <= _SHOWN else {}
    findings, found = by_run(result.findings), {}
    for card in result.scorecards if len(result.scorecards) <= _SHOWN else ():
        run = card.run.info.id
        regressed = result.comparison is not None and any(one.code == "regression" for one in findings[run])
        found[run] = (
            _regressed(result.comparison, run)
            if regressed and result.comparison is not None
            else _blocking(result.report, card, findings[run])
        )
    return found


def _blocking(report: Report, card: Scorecard, findings: Sequence[Finding]) -> Examples:
    blocking = [found for found in findings if found.kind is not FindingKind.NOTE and not found.of_baseline]
    named = dict.fromkeys(case for found in blocking for case in sorted(found.cases, key=natural))
    ran = [case for case in named if case in card.attempts]
    checks = {found.check for found in blocking}
    scorers = {column.check.scorer for column in card.columns if column.check and column.check.name in checks}

    def examples() -> Iterator[Example]:
        for attempt, detail in report.details(card.worst_attempt(case, checks) for case in ran[:_SHOWN]):
            passed = {score.check for score in attempt.result.scores if score.status == "pass" or score.value == "C"}
            reasons = (s.reason for s in detail.scores if s.scorer in scorers - passed and s.reason != detail.answer)
            fields = {
                "input": detail.question or detail.input,
                "target": " | ".join(detail.target),
                "answer": detail.answer,
            }
            fields |= {"reason": next(filter(None, reasons), None), "error": detail.error, "limit": detail.limit}
            yield Example(attempt.case_id, "", fields)

    return Examples(list(examples()), max(len(ran) - _SHOWN, 0))


def _regressed(comparison: Comparison, run: str) -> Examples:
    """Cases that regressed, taken from each check in turn, and none twice."""
    checks = [check for check in comparison.checks_by_run[run] if check.comparable and check.regressed]
    first: dict[CasePair, CheckChange] = {}
    ordered = [sorted(check.regressed_cases, key=lambda case: natural(case.candidate)) for check in checks]
    for turn in range(_SHOWN):
        for check, cases in zip(checks, ordered, strict=True):
            for case in cases[turn : turn + 1]:
                first.setdefault(case, check)
    shown = []
    for case, check in list(first.items())[:_SHOWN]:
        [(before, after)] = comparison.details(check, [case])
        was = f"(was {case.baseline}) " if case.baseline != case.candidate else ""
        fields: dict[str, str | None] = {"input": after.question or after.input, "target": " | ".join(after.target)}
        fields |= {"baseline": before.answer or "(no answer)", "candidate": after.answer or "(no answer)"}
        reasons = (s.reason for s in after.scores if check.check.startswith(s.scorer) and s.reason != after.answer)
        fields["reason"] = next(filter(None, reasons), None)
        if before.context != after.context:
            contexts = (" | ".join(detail.context) or "(nothing)" for detail in (before, after))
            fields |= dict(zip(("baseline context", "candidate context"), contexts, strict=True))
        shown.append(Example(case.candidate, f"{was}regressed on {check.check}", fields))
    return Examples(
        shown, len({case for check in checks for case in check.regressed_cases}) - len(shown), regressed=True
    )
