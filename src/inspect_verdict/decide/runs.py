"""Assessing one run: as a whole, on each required check and slice, and against its baseline."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from inspect_verdict.decide.calibration.gating import CalibratedJudge
from inspect_verdict.decide.compare import assess_pair
from inspect_verdict.decide.criteria.budgets import budgets
from inspect_verdict.decide.criteria.complete import run_complete
from inspect_verdict.decide.criteria.coverage import Coverage
from inspect_verdict.decide.criteria.notes import amendments, run_notes, unused_margins
from inspect_verdict.decide.criteria.quality import quality
from inspect_verdict.decide.criteria.readable import readable
from inspect_verdict.decide.criteria.risk import Risk, Risks
from inspect_verdict.decide.criteria.suite import is_advisory, task_not_listed
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.metrics.measurement import Measurement, measure
from inspect_verdict.decide.metrics.metric import SHOWN_CONFIDENCE
from inspect_verdict.decide.results import Assessment, Standing, all_met, as_advice
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.scopes import Scope, scopes_of
from inspect_verdict.decide.stopping.replay import final_risks, verify_stop
from inspect_verdict.decide.stopping.verification import Stop, VerifiedStop
from inspect_verdict.evidence import Report, Run


class AssessedRun(NamedTuple):
    """One run's scorecard and measurements, with its `own` assessments and those `compared` with a baseline."""

    card: Scorecard
    own: list[Assessment]
    compared: list[Assessment]
    measurements: list[Measurement]
    stop: Stop | None


def assess_run(run: Run, report: Report, loaded: LoadedPolicy, pair: PairedRuns | None) -> AssessedRun:
    """Read a run under the policy, verify any early stop, and assess each criterion."""
    card = loaded.scorecard(run)
    if loaded.policy.tasks and loaded.policy.task_for(run.info.task) is None:
        shown = [measure(scope, SHOWN_CONFIDENCE) for scope in scopes_of(card)]
        return AssessedRun(card, [task_not_listed(card.subject)], [], [_ungated(one) for one in shown], None)
    own, stop, measurements = [complete := run_complete(card)], None, list[Measurement]()
    if isinstance(verified := verify_stop(card, pair, loaded), VerifiedStop):
        card, stop = verified.card, verified
        own.append(verified.assessment())
    elif verified is not None:
        own.append(verified)
    scopes = scopes_of(card)
    risks = final_risks(Risks.of(card.policy, scopes, pair), card, pair, loaded)
    for _, same in groupby(scopes, lambda scope: scope.check):
        of_check = list(same)
        path = of_check[0].column.requirement.calibration
        judge = CalibratedJudge(loaded.calibrations[path], report, card) if path else None
        assessed, measured = _assess_check(card, of_check, all_met([complete]), risks.own, judge, stop)
        own += assessed
        measurements += map(stop.measured, measured) if stop else measured
    fully_measured = all_met(one for one in own if one.criterion in ("run_complete", "coverage"))
    own += budgets(card, fully_measured and not stop)
    own += [*run_notes(card, loaded.policy), *unused_margins(card, pair is not None)]
    if card.shown_all_checks and not stop:
        overall = scopes_of(card, [card.shown_all_checks])[0]
        measurements.append(measure(overall, card.policy.confidence or SHOWN_CONFIDENCE))
    compared = assess_pair(pair, risks.margins, stop, gated=True) if pair else []
    compared += amendments(pair, ["baseline"]) if pair else []
    own = as_advice(own) if is_advisory(loaded.policy, run.info.task) else own
    return AssessedRun(card, own, compared, measurements, stop.stop if stop else None)


def _ungated(measurement: Measurement) -> Measurement:
    """The measurement without its thresholds, for a run that the policy does not list."""
    return replace(measurement, required=False, min_pass_rate=None, min_mean=None, max_mean=None, min=None, max=None)


def _assess_check(
    card: Scorecard,
    scopes: Sequence[Scope],
    is_complete: bool,
    risk: Risk | None,
    judge: CalibratedJudge | None,
    stop: VerifiedStop | None,
) -> tuple[list[Assessment], list[Measurement]]:
    """Assess and measure one check.

    Args:
        card: The run's scorecard.
        scopes: The check over all cases, and then over each slice.
        is_complete: Whether the run as a whole is complete.
        risk: How sure its thresholds must be, if the policy sets `confidence`.
        judge: The check's calibration, if it has one.
        stop: The run's verified early stop, which then settles the thresholds.
    """
    column = scopes[0].column
    assessments = [readable(card, column)]
    is_readable = all_met(assessments) and card.run.info.identity != "none"
    assessments += [judge.trusted(scopes[0])] if judge and is_readable else []
    can_be_judged = is_readable and all_met(assessments)
    correcting = judge if can_be_judged and column.requirement.corrected_rate else None
    measurements = []
    for scope in scopes:
        coverage = [Coverage(scope).assess()] if is_readable else []
        sufficient = is_complete and all_met(coverage)
        if not can_be_judged:
            thresholds = [scope.subject.assessed("quality", status=Standing.UNDECIDED)]
        elif correcting:
            shared = risk or Risk(SHOWN_CONFIDENCE, len(scopes) * len(card.columns))
            thresholds = [correcting.corrected_quality(scope, sufficient, shared)]
        elif stop:
            thresholds = stop.settle(scope.subject, quality(scope, False, risk))
        else:
            thresholds = list(quality(scope, sufficient, risk))
        assessments += [*coverage, *thresholds]
        corrected = correcting.corrected_rate(scope) if correcting else None
        measurements.append(measure(scope, card.policy.confidence or SHOWN_CONFIDENCE, corrected))
    return assessments, measurements
