"""The criteria of a check whose judge has a calibration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from inspect_verdict.base import count, percent
from inspect_verdict.decide.calibration.agreement import NOT_RANDOM, LabelledVerdicts, Labels, verdicts_of
from inspect_verdict.decide.calibration.sampling import with_fingerprints
from inspect_verdict.decide.calibration.stored import Calibration
from inspect_verdict.decide.criteria.risk import Risk
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.metric import SHOWN_CONFIDENCE, Metric
from inspect_verdict.decide.results import Assessment, Finding, Standing, Subject
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.scopes import Scope, scopes_of
from inspect_verdict.evidence import Report
from inspect_verdict.stats import Bounds, Estimate, rate_bounds


@dataclass(frozen=True)
class CalibratedJudge:
    """A check's calibration, set against one run."""

    calibration: Calibration
    report: Report
    card: Scorecard

    @cached_property
    def _labels(self) -> Labels:
        return Labels.of(self.calibration.labelling, self.card.run)

    def _labelled(self, scope: Scope) -> LabelledVerdicts:
        return self._labels.with_verdicts(verdicts_of(scope.cases, scope.results))

    def _exact(self, labelled: LabelledVerdicts) -> bool:
        """Whether the figures have no uncertainty: every case is labelled, and the policy sets no `confidence`."""
        return self.card.policy.confidence is None and len(labelled.compared) == len(labelled.cases)

    @cached_property
    def _other_answers(self) -> tuple[str, ...]:
        """The labelled cases to which this run gave another answer."""
        labels = self.calibration.labelling.labels
        trials = with_fingerprints(self.report, self.card.run, dict.fromkeys(label.case for label in labels))
        answers = {answer for _, _, answer in trials}
        return tuple(dict.fromkeys(label.case for label in labels if label.answer not in answers))

    def trusted(self, scope: Scope) -> Assessment:
        """Assess whether the judge is the calibrated one and agrees enough.

        If not, it can neither accept nor reject.
        """
        subject, least = scope.subject, scope.column.requirement.min_agreement
        if change := self.calibration.other_judge(scope.column.check):
            found = subject.shortfall("calibration_judge", change, "Calibrate this judge with `verdict calibrate`.")
        elif self._other_answers and not scope.column.requirement.corrected_rate:
            return subject.assessed("trusted") if least is None else self._agreed_earlier(scope, least)
        elif cases := self._other_answers:
            problem = f"the answer that was labelled is not this run's in {count(len(cases), 'case')}"
            remedy = "A corrected rate needs labels of this run: draw some with `verdict sample`, and calibrate again."
            found = subject.shortfall("calibration_answers", problem, remedy, cases)
        elif least is None:
            return subject.assessed("trusted")
        else:
            return self._agrees(scope, least)
        return subject.assessed("trusted", [found])

    def _agrees(self, scope: Scope, least: float) -> Assessment:
        labelled, subject = self._labelled(scope), scope.subject
        found = labelled.agreement(self.card.policy.confidence or SHOWN_CONFIDENCE)
        if found is None or not labelled.random:
            return subject.assessed("trusted", [_unusable(scope, labelled)])
        found = Estimate(found.value, found.value, found.value) if self._exact(labelled) else found
        cases = [name for name, case in labelled.cases.items() if case.label not in (None, case.verdict)]
        return _agreement(subject, found, count(len(labelled.compared), "label"), least, cases)

    def _agreed_earlier(self, scope: Scope, least: float) -> Assessment:
        """The agreement that the same grader showed on another run, which is a sample of answers like these."""
        stored, subject = self.calibration, scope.subject
        if stored.agreement is None or stored.corrected_pass_rate is None:
            return subject.assessed("trusted", [subject.shortfall("labels_not_random", *NOT_RANDOM)])
        # The stored interval allows for sources and blank labels, and the other for a higher confidence than its own.
        counts = {(1.0, 1.0): stored.agreed, (0.0, 1.0): stored.compared - stored.agreed}
        lower, upper = rate_bounds(counts, self.card.policy.confidence or SHOWN_CONFIDENCE)
        found = Estimate(stored.agreed / stored.compared, min(lower, stored.agreement.interval[0]), upper)
        return _agreement(subject, found, f"{count(stored.compared, 'label')} of an earlier run", least, ())

    def corrected_rate(self, scope: Scope) -> Metric:
        """The pass rate that labels would give, estimated from the judge's verdicts and the labelled sample."""
        labelled = self._labelled(scope)
        if (estimate := labelled.corrected(SHOWN_CONFIDENCE)) is None:
            return Metric(name="corrected_rate", value=None)

        def bounds(_: object, confidence: float) -> Bounds:
            found = labelled.corrected(confidence) or estimate
            return (found.value, found.value) if self._exact(labelled) else (found.lower, found.upper)

        seen = f"corrected by {count(len(labelled.compared), 'label')}, the pass rate is {percent(estimate.value)}"
        return Metric(name="corrected_rate", value=estimate.value, description=seen, show=percent, bounds=bounds)

    def corrected_quality(self, scope: Scope, sufficient: bool, risk: Risk) -> Assessment:
        """Hold the corrected rate to `min_pass_rate`. It is an estimate, so its bounds always decide."""
        labelled, metric, least = self._labelled(scope), self.corrected_rate(scope), scope.limits.min_pass_rate or 0.0
        if metric.value is None:
            return scope.subject.assessed(metric.name, [_unusable(scope, labelled)], bound=least)
        threshold = Threshold(metric, least, risk, f"min_pass_rate {percent(least)}")
        failed = [
            name for name, case in labelled.cases.items() if not (case.verdict if case.label is None else case.label)
        ]
        assessed = threshold.assess(scope.subject, sufficient, (metric.name, metric.name), lambda: failed)
        if assessed.findings:
            return assessed
        met = scope.subject.note(metric.name, f"{metric.description}, which meets {threshold.label}")
        return replace(
            assessed, findings=(met if threshold.holds else threshold.undecided_finding(scope.subject, metric.name),)
        )


def _agreement(subject: Subject, found: Estimate, labels: str, least: float, cases: Sequence[str]) -> Assessment:
    value, lower, upper = found
    seen = f"the judge agrees with {percent(value)} of {labels}"
    seen += f", which shows {percent(lower)} at least" if lower < value else ""
    if lower >= least:
        said = subject.note("agreement", f"{seen}; min_agreement is {percent(least)}")
    else:
        remedy = "Label more cases." if value >= least else "Improve the judge, and calibrate again."
        said = subject.shortfall("min_agreement", f"{seen}, under min_agreement {percent(least)}", remedy, cases)
    return subject.assessed("trusted", [said], None, value, least, (lower, upper))


def _unusable(scope: Scope, labelled: LabelledVerdicts) -> Finding:
    if labelled.compared:
        return scope.subject.shortfall("labels_not_random", *NOT_RANDOM)
    return scope.subject.shortfall("no_labels", "no measured case has a label", "Label a larger sample.")


def trust_problems(calibrations: Mapping[str, Calibration], report: Report, card: Scorecard) -> Iterator[Finding]:
    """Why each calibrated check whose verdicts count for nothing in this run is not trusted."""
    for scope in scopes_of(card) if calibrations else ():
        if scope.name == "all" and scope.column.check and (path := scope.column.requirement.calibration):
            trust = CalibratedJudge(calibrations[path], report, card).trusted(scope)
            yield from trust.findings if trust.status is not Standing.MET else ()
