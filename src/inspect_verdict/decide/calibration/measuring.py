"""Measuring a judge against labels."""

from collections import Counter
from collections.abc import Iterator, Sequence

from inspect_verdict.base import Location, VerdictError, count, listing
from inspect_verdict.cases import CaseManifest
from inspect_verdict.decide.calibration.agreement import NOT_RANDOM, LabelledVerdicts, Labels, verdicts_of
from inspect_verdict.decide.calibration.labels import read_labels
from inspect_verdict.decide.calibration.orders import BothOrders, from_pairwise, from_two_checks
from inspect_verdict.decide.calibration.sampling import only_run
from inspect_verdict.decide.calibration.stored import SCHEMA, Calibration, Confusion, Disagreement, Figure, OrderBias
from inspect_verdict.decide.criteria.readable import check_shortfalls
from inspect_verdict.decide.policy.models import AcceptancePolicy, CheckRequirement, as_policy
from inspect_verdict.decide.results import Finding, Subject
from inspect_verdict.decide.scorecard.cards import Scorecard, build_scorecard
from inspect_verdict.decide.scorecard.causes import EXPLANATIONS
from inspect_verdict.decide.scorecard.outcomes import Cause, Outcome
from inspect_verdict.evidence import Check, Report, Run, as_report
from inspect_verdict.stats import Estimate, kappa, share

ONE_SIDED = 0.975
"""Each end of a two-sided 95% interval."""


def calibrate(
    report: Report | Location,
    labels: Location,
    *,
    check: str | None = None,
    policy: AcceptancePolicy | Location | None = None,
    swapped: str | None = None,
    assume_random: bool = False,
    encoding: str | None = None,
) -> Calibration:
    """Measure how well one check of one run agrees with labels.

    Args:
        report: A report of one run, or its path.
        labels: A filled label sheet, or any table of case ids and labels.
        check: The check, if the run has several.
        policy: A policy, or its path, that says how scores are read.
        swapped: The check that judged the same pairs with the answer shown second.
        assume_random: Vouch that labels which `verdict sample` did not draw are a simple random sample.
        encoding: The labels' encoding, if it is not UTF-8.
    """
    report = as_report(report)
    run, policy = only_run(report), as_policy(policy)
    card, judge = scorecard_for_check(run, policy, check)
    labelling = read_labels(labels, report, run, assume_random=assume_random, encoding=encoding)
    known, results = Labels.of(labelling, run), card.columns[0].results
    pairing = known.with_verdicts(verdicts_of(card.cases, results))
    compared = pairing.compared
    cells = Counter((case.verdict, case.label) for case in compared)
    cases = card.unnamed + sum(result.outcome is not Outcome.NOT_APPLICABLE for result in results)
    if swapped is None:
        orders = from_pairwise(report, card, judge)
    else:
        orders = from_two_checks(card, scorecard_for_check(run, policy, swapped)[0])
    return Calibration(
        schema=SCHEMA,
        check=judge.name,
        grader=judge.grader,
        engines=judge.engines,
        run=run.info.id,
        task=run.info.task,
        model=run.info.model,
        cases=cases,
        judged=len(pairing.cases),
        coverage=len(pairing.cases) / cases,
        labelled=len(known.passed),
        compared=len(compared),
        agreed=cells[True, True] + cells[False, False],
        confusion=Confusion(cells[True, True], cells[False, False], cells[True, False], cells[False, True]),
        agreement=_figure(pairing.agreement(ONE_SIDED), len(compared)),
        kappa=_figure(kappa(compared, ONE_SIDED), len(compared)),
        false_pass_rate=share_figure([(case.source, case.verdict) for case in compared if not case.label]),
        false_fail_rate=share_figure([(case.source, not case.verdict) for case in compared if case.label]),
        judged_pass_rate=share_figure([(case.source, case.verdict) for case in pairing.cases.values()]),
        labelled_pass_rate=share_figure([(case.source, bool(case.label)) for case in compared]),
        corrected_pass_rate=_figure(pairing.corrected(ONE_SIDED), len(pairing.cases)),
        order_bias=_order_bias(list(orders)),
        disagreements=tuple(
            Disagreement(name, case.verdict, case.label)
            for name, case in pairing.cases.items()
            if case.label is not None and case.label != case.verdict
        ),
        findings=tuple(_notes(known, pairing)),
        labelling=labelling,
    )


def scorecard_for_check(run: Run, policy: AcceptancePolicy, name: str | None) -> tuple[Scorecard, Check]:
    """The run's scorecard on one check alone, which need not be named if there is no other."""
    policy = policy.for_task(run.info.task).model_copy(update={"waivers": ()})
    names = [check.name for check in policy.checks] or [check.name for check in run.info.checks if not check.member]
    if name is None and len(names) != 1:
        raise VerdictError(f"Choose a check with --check: {listing(names, 20) or 'the run has none'}.")
    name = name or names[0]
    wanted = next((check for check in policy.checks if check.name == name), CheckRequirement(name))
    manifest = CaseManifest.load(policy.manifest) if policy.manifest else None
    # A label is of one answer, and a case's label is that all its answers were right.
    card = build_scorecard(run, policy, manifest, [policy.with_inherited(wanted).model_copy(update={"reducer": "all"})])
    column = card.columns[0]
    if (unreadable := next(check_shortfalls(card, column), None)) or column.check is None:
        raise VerdictError(unreadable and unreadable.message)
    if not verdicts_of(card.cases, column.results):
        causes = Counter(result.cause for result in column.results if result.cause)
        label, remedy = EXPLANATIONS[max(causes, key=causes.__getitem__, default=Cause.UNSCORED)]
        raise VerdictError(f"{name} measured no case ({label}). {remedy}")
    return card, column.check


def share_figure(outcomes: Sequence[tuple[str, bool]]) -> Figure | None:
    return _figure(share(outcomes, ONE_SIDED), len(outcomes))


def _figure(estimate: Estimate | None, cases: int) -> Figure | None:
    return Figure(estimate.value, (estimate.lower, estimate.upper), cases) if estimate else None


def _order_bias(pairs: Sequence[BothOrders]) -> OrderBias | None:
    consistency = share_figure([(source, ahead == behind) for source, ahead, behind in pairs])
    if consistency is None:
        return None
    flips = [(source, ahead) for source, ahead, behind in pairs if ahead != behind]
    first_won = sum(ahead for _, ahead in flips)
    return OrderBias(len(pairs) - len(flips), first_won, len(flips) - first_won, consistency, share_figure(flips))


def _notes(labels: Labels, pairing: LabelledVerdicts) -> Iterator[Finding]:
    note = Subject().note
    if not pairing.random:
        yield note("labels_not_random", f"There is no corrected rate: {NOT_RANDOM[0]}", NOT_RANDOM[1])
    if blank := pairing.blank:
        remedy = "The intervals allow for either label, so labelling them narrows those."
        yield note("unlabelled", f"{count(len(blank), 'drawn case')} without a label", remedy, blank)
    if unjudged := [name for name in labels.passed if name not in pairing.cases]:
        problem = f"{count(len(unjudged), 'labelled case')} that the judge did not measure"
        yield note("unjudged", f"{problem}, counted as neither agreement nor disagreement", cases=unjudged)
