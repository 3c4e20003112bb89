"""A scope must have enough measured cases and sources, and few enough errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from inspect_verdict.base import count, percent
from inspect_verdict.decide.results import Assessment, Finding, Subject
from inspect_verdict.decide.scorecard.causes import EXPLANATIONS
from inspect_verdict.decide.scorecard.outcomes import ERRORS, Cause, Outcome
from inspect_verdict.decide.scorecard.scopes import Limits, Scope

_RUN_THE_REST = "Run the skipped cases with `inspect eval-retry LOG`, or run again without stopping early."


@dataclass(frozen=True)
class Coverage:
    """How much of a scope was measured, and which of its gaps the policy excuses."""

    scope: Scope

    @cached_property
    def _measured(self) -> int:
        return self.scope.size - self.scope.unnamed - self.scope.count(self.scope.is_unmeasured)

    @property
    def _error_rate(self) -> float:
        return len(self.scope.errored) / (self._not_waived or 1)

    @cached_property
    def _not_waived(self) -> int:
        return self.scope.outcomes.total() - self.scope.count(lambda result: result.waived)

    @cached_property
    def _excused(self) -> tuple[Cause, ...]:
        limits = self.scope.limits
        return Cause.STOPPED, *(ERRORS if self._error_rate <= limits.max_error_rate and not limits.critical else ())

    @cached_property
    def _owed(self) -> int:
        return self.scope.size - self.scope.count(
            lambda result: self.scope.is_unmeasured(result) and result.cause in self._excused
        )

    @property
    def _covered(self) -> bool:
        return not self._owed or self._measured / self._owed >= self.scope.limits.min_coverage

    @cached_property
    def gaps(self) -> dict[Cause, Finding]:
        """A finding for each cause of unmeasured cases, apart from a verified stop."""
        present = {result.cause for result in self.scope.counts if self.scope.is_unmeasured(result)}
        present |= {Cause.NOT_RUN} if self.scope.unnamed else set()
        return {cause: self._gap(cause) for cause in Cause if cause in present and cause is not Cause.STOPPED}

    def blocks(self, cause: Cause) -> bool:
        """Whether the cases that are unmeasured for this cause stand in the way of an accept."""
        return cause in self.gaps and not self._covered and cause not in self._excused

    def _gap(self, cause: Cause) -> Finding:
        scope, (label, remedy) = self.scope, EXPLANATIONS[cause]
        gaps = {result for result in scope.counts if scope.is_unmeasured(result) and result.cause is cause}
        cases = scope.ids(gaps.__contains__)
        unnamed = scope.unnamed if cause is Cause.NOT_RUN else 0
        problem = f"{len(cases) + unnamed:,} of {count(scope.size, 'case')} unmeasured ({label})"
        problem += f", of which the log counts but does not name {unnamed:,}" if unnamed else ""
        failed = sum(scope.counts[result] for result in gaps if result.outcome is Outcome.FAILED)
        problem += f", of which {failed:,} failed another trial" if failed else ""
        if self._covered or cause in self._excused:
            return scope.subject.note(cause.value, problem, "The policy allows this.", cases)
        if cause in ERRORS and scope.limits.critical:
            remedy = "Fix the error and run again: no error budget excuses a critical check."
        # Skipped cases were planned, so `allow_subset` would not excuse them.
        if cause is Cause.NOT_RUN and any(case in scope.skipped for case in cases):
            remedy = _RUN_THE_REST
        return scope.subject.shortfall(cause.value, problem, remedy, cases)

    def assess(self) -> Assessment:
        """Assess whether enough of the scope was measured."""
        share = self._measured / self._owed if self._owed else None
        return self.scope.subject.assessed("coverage", self._findings(), None, share, self.scope.limits.min_coverage)

    def _findings(self) -> Iterator[Finding]:
        scope, limits, short = self.scope, self.scope.limits, self.scope.subject.shortfall
        if not scope.size:
            yield short("no_cases", *_no_cases(scope))
            return
        yield from self.gaps.values()
        unknown = scope.of_unknown_tags
        if self._covered and unknown and self._measured / (self._owed + unknown) < limits.min_coverage:
            problem = f"{count(unknown, 'case')} never ran and may belong to this slice"
            yield short("unknown_tags", problem, "Run them, or pin a manifest, which knows their tags.")
        explained = {case for cause, gap in self.gaps.items() if self.blocks(cause) for case in gap.cases}
        if self._error_rate > limits.max_error_rate and not explained.issuperset(scope.errored):
            problem = (
                f"{len(scope.errored):,} of {count(self._not_waived, 'case')} had an error "
                f"({percent(self._error_rate)}), over max_error_rate {percent(limits.max_error_rate)}"
            )
            yield short("error_rate", problem, "Fix the errors and run again.", scope.errored)
        if self._covered or self._measured or limits.min_cases > 1:
            yield from too_few(scope.subject, limits, self._measured, scope.sources.total(), "measured")


def too_few(subject: Subject, limits: Limits, cases: int, sources: int, counted: str) -> Iterator[Finding]:
    """The findings for too few cases or sources. `counted` says which cases count: the measured, or the paired."""
    if cases < limits.min_cases:
        problem = f"{count(cases, 'case')} {counted}, under min_cases {limits.min_cases:,}"
        yield subject.shortfall("min_cases", problem, "Measure more cases.")
    if cases and sources < limits.min_source_groups:
        least = f"min_source_groups {limits.min_source_groups:,}"
        problem = f"the {counted} cases come from {count(sources, 'source')}, under {least}"
        yield subject.shortfall("min_source_groups", problem, "Add cases from other sources.")


def _no_cases(scope: Scope) -> tuple[str, str]:
    if scope.outcomes[Outcome.NOT_APPLICABLE]:
        return "every case is waived or not applicable, so nothing was measured", "Add cases that it applies to."
    if scope.name == "all":
        return "the run has no cases", "Run the task on at least one."
    return "no case has this tag", "Check its spelling; for a stock log, name its metadata key in tag_keys."
