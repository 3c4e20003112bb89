"""Verifying an early stop, from the seed, the plan and the trials."""

import dataclasses
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from inspect_verdict.base import count
from inspect_verdict.decide.criteria.risk import Risks
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.results import Answer, Assessment
from inspect_verdict.decide.scorecard.cards import Column, Scorecard
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Cause, History, Outcome, unmeasured
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.scopes import scopes_of
from inspect_verdict.decide.stopping.rule import FIRST_RULE, RULE, StoppingRule, listed_tasks, why_no_stop
from inspect_verdict.decide.stopping.verification import Stop, VerifiedStop
from inspect_verdict.evidence import StopPlan
from inspect_verdict.stats import seeded_order


def verify_stop(card: Scorecard, pair: PairedRuns | None, loaded: LoadedPolicy) -> VerifiedStop | Assessment | None:
    """Apply the stopping rule to a run's log again.

    The result is the stop if the evidence bears it out, a note on why there is none, or None if none was meant.
    """
    info = card.run.info
    if (plan := info.stop) is None:
        return None

    def note(code: str, problem: str, remedy: str = "") -> Assessment:
        return card.subject.assessed("early_stop", [card.subject.note(code, problem, remedy)])

    def refused(reason: str, remedy: str = "") -> Assessment:
        return note("stop_refused", f"The run stopped early, but {reason}, so the skipped cases are unmeasured", remedy)

    ran = {(attempt.case_id, attempt.epoch) for attempt in card.run.attempts}
    skipped = sum((case, epoch) not in ran for case, epochs in plan.skipped.items() for epoch in epochs)
    if not skipped:
        return note("not_stopped", f"The run did not stop early: {plan.note}") if plan.note else None
    if plan.race:
        return refused("to pick the best model and not for a gate")
    if plan.rule not in (FIRST_RULE, RULE):
        return refused("under a stopping rule that this release does not have")
    if not _is_its_policy(plan, loaded):
        return refused("under another policy", "Gate it with the policy, flags and baseline that it ran with.")
    if reason := why_no_stop(card) or plan_mismatch(card, plan):
        return refused(reason)
    trials = ((case.id, epoch) for epoch in range(1, info.epochs + 1) for case in plan.cases)
    prefix = next((place for place, trial in enumerate(trials) if trial not in ran), 0)
    excused = with_skips(card, plan)
    rule = StoppingRule(excused, pair, listed_tasks(loaded.policy), plan.rule)
    epoch, last = divmod(max(prefix - 1, 0), len(plan.cases))
    rule.begin(epoch + 1)
    entries = {case.id: case for case in card.cases}
    for case in plan.cases[: last + 1] if prefix else ():
        rule.add(entries[case.id], results_of(card.columns, _history(card, case.id, rule.epoch), rule.epoch))
    if (known := rule.known()) is None:
        reduced = plan.rule == FIRST_RULE and any(column.meaning.reduces for column in card.columns)
        remedy = 'Release 0.1.0 needed every epoch to pass: add reducer = "all" to the policy.' if reduced else ""
        return refused(f"the first {count(prefix, 'trial')} in its seeded order do not settle the decision", remedy)
    reached = {(scope.check, scope.name): scope for scope in scopes_of(_reached(excused, rule.epoch, ran))}
    if known.answer is Answer.ACCEPT and rule.contradicted(reached):
        return refused("the trials that ran contradict an accept")
    stop = Stop(
        run=info.id,
        decision=known.answer,
        error=known.error,
        seed=plan.seed,
        prefix=prefix,
        trials=len(ran),
        skipped=skipped,
        model_calls=plan.model_calls,
        unseen=known.unseen,
    )
    return VerifiedStop(stop, known, excused, rule.epoch, reached)


def final_risks(risks: Risks, card: Scorecard, pair: PairedRuns | None, loaded: LoadedPolicy) -> Risks:
    """What is left of a run's risks once its chances to stop early are paid for, whether or not it took one."""
    plan = card.run.info.stop
    if plan is None or plan.rule != RULE or plan.policy != loaded.digest or why_no_stop(card):
        return risks
    spent = StoppingRule(card, pair).spends_confidence
    return Risks(risks.own and risks.own.after_stop(*spent), risks.margins.after_stop(*spent))


def _is_its_policy(plan: StopPlan, loaded: LoadedPolicy) -> bool:
    """Whether the run stopped under this policy. Those of the first rule had no `reducer`, and meant `all`."""
    if plan.rule == FIRST_RULE and loaded.policy.reducer == "all" and plan.policy != loaded.digest:
        loaded = dataclasses.replace(loaded, policy=loaded.policy.model_copy(update={"reducer": None}))
    return plan.policy == loaded.digest


def plan_mismatch(card: Scorecard, plan: StopPlan) -> str | None:
    """How a plan differs from what its seed and the policy expect, if it does."""
    order = [case.id for case in plan.cases]
    expected = {case.id: case for case in card.cases}
    if order != seeded_order(set(order), plan.seed):
        return "its cases are not in the order of its seed"
    if card.unnamed or card.unexpected or expected.keys() != set(order):
        return "it planned other cases than those expected"
    if card.policy.manifest and any(case.digest != expected[case.id].digest for case in plan.cases):
        return "it planned other cases than the manifest's"
    if not card.columns or any(column.reader is None for column in card.columns):
        return "a required check cannot be read"
    return None


def _reached(card: Scorecard, epoch: int, ran: set[tuple[str, int]]) -> Scorecard:
    """The scorecard after `epoch` epochs, in which the cases that this epoch did not get to have no result."""
    histories = [_history(card, case.id, epoch) if (case.id, epoch) in ran else None for case in card.cases]

    def read(column: Column) -> Column:
        reader, stopped = column.reader, unmeasured(Cause.STOPPED)
        results = {one: reader.case(one, epoch) if one and reader else stopped for one in set(histories)}
        return dataclasses.replace(column, results=[results[history] for history in histories])

    return dataclasses.replace(card, columns=[read(column) for column in card.columns])


def results_of(columns: Sequence[Column], history: History, epochs: int) -> Mapping[str, CaseResult]:
    """One case's result on each check, after a number of epochs."""
    return {column.requirement.name: column.reader.case(history, epochs) for column in columns if column.reader}


def _history(card: Scorecard, case: str, last_epoch: int) -> History:
    return tuple((a.epoch, a.final, a.result) for a in card.attempts.get(case, ()) if a.epoch <= last_epoch)


def with_skips(card: Scorecard, plan: StopPlan) -> Scorecard:
    """The scorecard with the cause `stopped` for each case that lacks only trials that Inspect lists as skipped."""
    epochs, stopped = card.run.info.epochs, unmeasured(Cause.STOPPED)

    def read(column: Column, case: str, result: CaseResult) -> CaseResult:
        if result.cause is not Cause.NOT_RUN or case not in plan.skipped or column.reader is None:
            return result
        history = _history(card, case, epochs)
        owed = {*range(1, epochs + 1)}.difference(plan.skipped[case]).union(epoch for epoch, _, _ in history)
        rest = column.reader.case(history, len(owed)) if owed else stopped
        if rest.cause:
            return rest
        # A failed epoch stands, but a score that needs every epoch is still missing.
        return replace(result, cause=Cause.STOPPED) if rest.outcome is Outcome.FAILED else stopped

    def excused(column: Column) -> Column:
        pairs = zip(card.cases, column.results, strict=True)
        return dataclasses.replace(column, results=[read(column, case.id, result) for case, result in pairs])

    return dataclasses.replace(card, columns=[excused(column) for column in card.columns])
