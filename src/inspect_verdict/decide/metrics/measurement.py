"""The counts and figures of one check over one scope, as a decision reports them."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.metrics.figure import figure
from inspect_verdict.decide.metrics.mean import mean_score
from inspect_verdict.decide.metrics.metric import Metric
from inspect_verdict.decide.metrics.rate import pass_rate
from inspect_verdict.decide.policy.keys import Better
from inspect_verdict.decide.scorecard.meaning import OWN_METRICS
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Cause, Outcome
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.stats import Bounds, pass_hat_k


class Repeats(Struct, frozen=True):
    """How one check held up over epochs. `flaky` cases both passed and failed.

    `pass_k[k - 1]` is pass^k, the chance that k trials of a case all pass, over the `cases` with every epoch measured.
    """

    cases: int
    pass_k: tuple[float, ...]
    flaky: tuple[str, ...]

    @classmethod
    def of(cls, cases: Sequence[CaseEntry], results: Sequence[CaseResult], epochs: int) -> "Repeats | None":
        if epochs == 1:
            return None
        whole = Counter(r.epochs_passed for r in results if r.epochs_passed + r.epochs_failed == epochs)
        flaky = tuple(case.id for case, r in zip(cases, results, strict=True) if r.epochs_passed and r.epochs_failed)
        return cls(whole.total(), pass_hat_k(whole, epochs) if whole else (), flaky)


class Measurement(Struct, frozen=True, kw_only=True):
    """What was measured of one check, over all of a run's cases or over one slice.

    `cases` is passed + failed + scored + unmeasured; not-applicable and waived cases are outside it. A case `passed` if
    every epoch did, and `every_epoch_rate` is their share. `pass_rate` and `mean` are under the `reducer`. `value` is
    the check's figure, `metric`, in its own units, with `value_interval`; `better` is its direction, if that is known.
    `interval` holds the one-sided lower and upper bounds on the pass rate, each at `confidence`, and `mean_interval`
    those on a mean that is gated. `min_pass_rate` and `min_mean` are the thresholds that applied. Where a check has
    `corrected_rate`, `min_pass_rate` applies to `corrected_pass_rate`, and `pass_rate` stays the judge's own.
    """

    run: str
    check: str
    scope: str
    cases: int
    passed: int
    failed: int
    unmeasured: int
    not_applicable: int
    errored: int
    causes: dict[Cause, int]
    sources: int
    pass_rate: float | None
    interval: tuple[float, float] | None
    mean: float | None
    min_pass_rate: float | None
    min_mean: float | None
    confidence: float
    mean_interval: Bounds | None
    repeats: Repeats | None
    value: float | None
    value_interval: Bounds | None
    metric: str
    reducer: str
    better: Better | None
    min: float | None
    max: float | None
    max_mean: float | None
    scored: int
    waived: int
    every_epoch_rate: float | None
    required: bool
    corrected_pass_rate: float | None = None
    corrected_interval: Bounds | None = None

    def __repr__(self) -> str:
        counts = f"passed={self.passed}, failed={self.failed}, unmeasured={self.unmeasured}"
        return f"Measurement({self.check!r}, scope={self.scope!r}, {counts})"


def measure(scope: Scope, confidence: float, corrected: Metric | None = None) -> Measurement:
    """Sum a scope up. `corrected` is the pass rate that a calibration's labels give."""
    causes = Counter({Cause.NOT_RUN: scope.unnamed})
    for result, times in scope.counts.items():
        if result.outcome is Outcome.UNMEASURED and result.cause:
            causes[result.cause] += times
    rate, mean, own, meaning = pass_rate(scope), mean_score(scope), figure(scope), scope.column.meaning
    passed = scope.outcomes[Outcome.PASSED]
    failed = scope.outcomes[Outcome.FAILED]
    waived = scope.count(lambda r: r.waived)
    interval = rate.interval(confidence)
    # Most figures are the pass rate or its complement, whose interval is already known.
    mirrored = meaning.better == "lower" and own.value is not None and rate.value == 1 - own.value
    same = meaning.better == "higher" and own.value == rate.value
    if interval and not scope.column.from_log and (mirrored or same):
        own_interval: Bounds | None = (1 - interval[1], 1 - interval[0]) if mirrored else interval
    else:
        own_interval = own.interval(confidence)
    return Measurement(
        run=scope.subject.run or "",
        check=scope.check,
        scope=scope.name,
        cases=scope.size,
        passed=passed,
        failed=failed,
        unmeasured=scope.outcomes[Outcome.UNMEASURED],
        not_applicable=scope.outcomes[Outcome.NOT_APPLICABLE] - waived,
        errored=len(scope.errored),
        causes={cause: causes[cause] for cause in Cause if causes[cause]},
        sources=scope.sources.total(),
        pass_rate=rate.value,
        interval=interval,
        mean=mean.value,
        min_pass_rate=scope.limits.min_pass_rate,
        min_mean=scope.limits.min_mean,
        confidence=confidence,
        mean_interval=mean.interval(confidence) if scope.limits.bounds_mean else None,
        repeats=Repeats.of(scope.cases, scope.results, scope.epochs),
        value=own.value,
        value_interval=own_interval,
        metric=meaning.metric if scope.column.from_log or meaning.metric in OWN_METRICS else "mean",
        reducer=meaning.reducer,
        better=meaning.figure_better,
        min=scope.limits.min,
        max=scope.limits.max,
        max_mean=scope.limits.max_mean,
        scored=scope.outcomes[Outcome.SCORED],
        waived=waived,
        every_epoch_rate=passed / (passed + failed) if passed + failed else None,
        required=scope.column.required,
        corrected_pass_rate=corrected.value if corrected else None,
        corrected_interval=corrected.interval(confidence) if corrected else None,
    )
