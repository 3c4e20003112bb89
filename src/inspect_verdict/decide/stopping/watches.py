"""One requirement, watched as cases finish in a random order: would the full run meet it?"""

from bisect import bisect_left
from collections.abc import Container

from inspect_verdict.base import count, percent
from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.criteria.risk import Risk
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.rate import rate_metric
from inspect_verdict.decide.scorecard.outcomes import ERRORS, CaseResult, Cause, Outcome
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.decide.stopping.levels import ConfidenceLevels, StopLevels
from inspect_verdict.stats import Draws, fewest_passes, most_unseen

SHARED_SOURCES = "its bounds depend on how results group within sources, which only the full run shows"


class Watch:
    """One requirement, followed case by case. By itself it is one that only the full run can settle.

    `obstacle` says why only the full run can meet it. One that `may_refute` can still fail early, and if it is
    `certain` it spends none of the allowed error on that. Unless it holds in `any_epoch`, it waits for the last.
    An `estimated` one is held to a confidence. `criterion` and `code` are those of its assessment and its failure.
    """

    criterion = code = ""
    may_refute = certain = any_epoch = estimated = compared = False

    def __init__(self, scope: Scope, obstacle: str | None = None) -> None:
        self.scope, self.obstacle = scope, obstacle
        self.members: Container[str] = {case.id for case in scope.cases}
        self.population = len(scope.cases)
        self.seen = self.measured = 0
        self.sources: set[str] = set()

    def restart(self, last: bool) -> None:
        """Begin an epoch, which may be the `last`."""
        self.seen = self.measured = 0
        self.sources = set()

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        self.seen += 1
        if self._counts(case, result):
            self.measured += 1
            self.sources.add(case.source)

    def _counts(self, case: CaseEntry, result: CaseResult) -> bool:
        return result.outcome is not Outcome.NOT_APPLICABLE and not self.scope.is_unmeasured(result)

    @property
    def enough(self) -> bool:
        limits = self.scope.limits
        return self.measured >= limits.min_cases and len(self.sources) >= limits.min_source_groups

    @property
    def shares_sources(self) -> bool:
        return len({case.source for case in self.scope.cases}) < self.population

    @property
    def blamed(self) -> tuple[str, ...]:
        return self.scope.failed()

    def refuted(self, error: float) -> bool:
        """Whether the cases so far show that the full run would miss the requirement, at a risk of `error`."""
        return False

    def upheld(self, error: float) -> bool:
        """Whether the cases so far show that the full run would meet the requirement, at a risk of `error`."""
        return False

    def contradicted(self, reached: Scope) -> bool:
        """Whether the figure of the cases that were `reached` misses the bound, beside which no accept is printed."""
        return False

    def problem(self) -> str:
        """What a refutation rests on."""
        return ""

    def _draws(self, hits: int) -> Draws:
        return Draws(self.population, self.seen, hits)


class CoverageWatch(Watch):
    """Watches `max_error_rate` and `min_coverage`, which an accept also needs.

    No sample can show that no case at all falls short. Where the policy asks that, the watch is upheld while none has,
    though never for certain, and `unseen` bounds how many still might.
    """

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._any_error, self._any_gap = bool(scope.errored), bool(scope.count(self._is_gap))
        self._errors, cases, limits = 0, self.population or 1, scope.limits
        too_many = bisect_left(range(cases + 1), True, key=lambda errors: errors / cases > limits.max_error_rate)
        self._clean_needed, self._measured_needed = cases - too_many + 1, fewest_passes(cases, limits.min_coverage)

    def _is_gap(self, result: CaseResult) -> bool:
        return self.scope.is_unmeasured(result) and result.cause not in (*ERRORS, Cause.STOPPED)

    def restart(self, last: bool) -> None:
        super().restart(last)
        self._errors = 0

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        super().add(case, result, errored)
        self._errors += errored
        self._any_error |= errored
        self._any_gap |= self._is_gap(result)

    def upheld(self, error: float) -> bool:
        limits, trusted = self.scope.limits, error > 0 or self.seen == self.population
        if limits.max_error_rate:
            few_errors = self._draws(self.seen - self._errors).shows(self._clean_needed, error)
        else:
            few_errors = trusted and not self._any_error
        if limits.min_coverage < 1:
            return few_errors and self._draws(self.measured).shows(self._measured_needed, error)
        return few_errors and trusted and not self._any_gap

    def unseen(self, error: float) -> int:
        """The most skipped cases that may have an error or a gap of a kind that the policy allows none of."""
        limits = self.scope.limits
        allows_both = limits.max_error_rate and limits.min_coverage < 1
        return 0 if allows_both else most_unseen(self.population, self.seen, error)


class RateWatch(Watch):
    """Watches `critical`, or `min_pass_rate` where a case passes or fails whole.

    Any other case counts against either side.
    """

    criterion = code = "pass_rate"

    def __init__(self, scope: Scope, levels: StopLevels) -> None:
        super().__init__(scope)
        self._critical, self._levels, self._passed, self._failed = scope.limits.critical, levels, 0, 0
        self._least = 1.0 if self._critical else scope.limits.min_pass_rate or 0.0
        self._to_accept = [self._fewest(level, "holds") for level in levels.accept.confidences]
        self._to_survive = [self._fewest(level, "survives") for level in levels.reject.confidences]
        self.certain, self.may_refute = self._to_survive[0] == self.population, self._to_survive[0] > 0
        self.any_epoch, self.estimated = self._critical or not scope.column.meaning.reduces, levels != StopLevels()
        if self._critical:
            self.obstacle = "a critical check must pass every case"
        elif self._least == 1 and scope.name == "all":
            self.obstacle = "a min_pass_rate of 1 needs every case"
        elif self.estimated and self.shares_sources:
            self.obstacle, self.may_refute = f"confidence is set, and {SHARED_SOURCES}", False

    def _fewest(self, confidence: float | None, wanted: str) -> int:
        """The fewest passes with which the full run's threshold holds, or survives."""
        cases = self.population
        if confidence is None or not cases:
            return fewest_passes(cases, self._least) if cases else 0

        def reached(passed: int) -> bool:
            rate = rate_metric(passed / cases, lambda: {(1, 1): passed, (0, 1): cases - passed})
            threshold = Threshold(rate, self._least, Risk(confidence))
            return threshold.holds if wanted == "holds" else not threshold.refuted

        return bisect_left(range(cases + 1), True, key=reached)

    def restart(self, last: bool) -> None:
        super().restart(last)
        self._passed = self._failed = 0

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        super().add(case, result, errored)
        self._passed += result.rate == 1
        self._failed += result.outcome is Outcome.FAILED if self._critical else result.rate == 0

    def _shows(self, hits: int, needs: list[int], levels: ConfidenceLevels, error: float) -> bool:
        return all(map(self._draws(hits).shows, needs, levels.errors(error)))

    def refuted(self, error: float) -> bool:
        needs = [self.population - passes + 1 for passes in self._to_survive]
        return self._shows(self._failed, needs, self._levels.reject, error)

    def upheld(self, error: float) -> bool:
        # That no case at all fails is never taken on odds.
        error *= self._to_accept[0] < self.population
        return self._shows(self._passed, self._to_accept, self._levels.accept, error)

    def contradicted(self, reached: Scope) -> bool:
        passed, failed = (reached.count(lambda result, rate=rate: result.rate == rate) for rate in (1, 0))  # type: ignore[misc]
        return passed / (passed + failed or 1) < self._least

    def problem(self) -> str:
        failed = f"{self._failed:,} of the first {count(self.seen, 'case')} failed"
        return f"{failed}, so the full run would be under min_pass_rate {percent(self._least)}"


class RegressionWatch(Watch):
    """Watches a baseline without a margin, which one case rejects by getting worse."""

    criterion, code = "no_regression", "regression"
    certain = compared = True

    def __init__(self, scope: Scope, paired: PairedScope) -> None:
        super().__init__(scope, "without a margin, any case could be a regression")
        self._before, self._worse = {row.case.id: row.before.rate for row in paired.rows}, list[str]()
        self.may_refute = paired.has_pass_mark and paired.compares_cases
        self.any_epoch = not paired.reduces

    def restart(self, last: bool) -> None:
        super().restart(last)
        self._worse = []

    def add(self, case: CaseEntry, result: CaseResult, errored: bool) -> None:
        super().add(case, result, errored)
        if result.rate is not None and result.rate < (self._before.get(case.id) or 0) - 1e-9:
            self._worse.append(case.id)

    @property
    def blamed(self) -> tuple[str, ...]:
        return tuple(self._worse)

    def refuted(self, error: float) -> bool:
        return bool(self._worse)

    def problem(self) -> str:
        return f"{len(self._worse):,} of the first {count(self.seen, 'case')} got worse"
