"""A candidate may be no worse than its baseline: on any case or, given a margin, by more than that."""

import dataclasses
from collections.abc import Iterator

from inspect_verdict.base import count
from inspect_verdict.decide.criteria.risk import Risk
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.change import logged_change, mean_change, rate_change
from inspect_verdict.decide.results import Assessment, Standing
from inspect_verdict.decide.scorecard.outcomes import Cause
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope


def no_regressions(scope: PairedScope, overall: PairedScope, sufficient: bool) -> Iterator[Assessment]:
    """Assess a scope that has no margin: no case may get worse, nor a logged metric that the policy names.

    `overall` is the same check over all cases. Where it names the cases that got worse, a slice does not repeat them.
    """
    if scope.compares_cases:
        yield _no_case_worse(scope, scope is overall or not overall.compares_cases)
    if scope.names_logged:
        metric, rises = logged_change(scope), scope.after.meaning.figure_better == "lower"
        yield Threshold(metric, 0.0, None, "0, as there is no margin", rises).assess(
            scope.subject, sufficient, ("regression", "no_pairs"), lambda: (row.case.id for row in scope.moved[0])
        )


def _no_case_worse(scope: PairedScope, with_finding: bool) -> Assessment:
    subject, cases = scope.subject, [row.case.id for row in scope.moved[0]]
    if scope.has_pass_mark:
        how = f"got worse under {scope.after.meaning.reducer}" if scope.reduces else "went from pass to fail"
        remedy = "Fix every one" + ("." if scope.limits.critical else ", or tolerate noise with a margin (--margin).")
        found = subject.failure("regression", f"{count(len(cases), 'case')} {how}", remedy, cases)
    else:
        problem = f"the score got worse on {count(len(cases), 'case')}, but nothing says which scores pass"
        remedy = "Set pass_at (--pass-at), or compare the means with a margin (--margin)."
        found = subject.shortfall(Cause.GRADED.value, problem, remedy, cases)
    status = (Standing.FAILED if scope.has_pass_mark else Standing.UNDECIDED) if cases else Standing.MET
    return subject.assessed("no_regression", [found] if cases and with_finding else [], status, len(cases), 0)


def within_margin(
    scope: PairedScope, margin: float, risk: Risk, hidden: int, sufficient: bool, stopped: bool
) -> Iterator[Assessment]:
    """Assess whether each change is surely within the margin, even with its gaps at their worst.

    The test is for a fixed number of cases, so it decides nothing for a run that `stopped` early. `hidden` cases ran in
    neither run, and may belong to the scope.
    """
    unit = "source" if any(row.case.source_id for row in scope.paired) else "case"
    meaning = scope.after.meaning
    for compared, change, rises in (
        (scope.compares_rate, rate_change, False),
        (scope.compares_mean, mean_change, scope.lower),
        (scope.compares_logged, logged_change, meaning.figure_better == "lower"),
    ):
        if compared:
            metric, bound = change(scope, hidden), margin if rises else 0 - margin
            metric = dataclasses.replace(metric, best=None) if stopped else metric
            threshold = Threshold(metric, bound, risk, f"the margin of {metric.show(bound)}", rises, unit)
            codes = ("regression", "no_pairs" if metric.value is None else "margin")
            yield threshold.assess(
                scope.subject, sufficient and not stopped, codes, lambda: (row.case.id for row in scope.moved[0])
            )
