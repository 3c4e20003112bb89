"""Gating a run that stopped early. The stop is derived again from the seed, the plan and the trials."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from msgspec import Struct

from inspect_verdict.base.text import count, percent
from inspect_verdict.decide.findings import Answer, Finding, Kind
from inspect_verdict.decide.measure import Scope, scopes
from inspect_verdict.decide.outcomes import Cause, History, Outcome, Reading, unmeasured
from inspect_verdict.decide.paired_runs import PairedRuns
from inspect_verdict.decide.pins import Pins
from inspect_verdict.decide.quality import rejection
from inspect_verdict.decide.stopping import RULE, Known, Rule
from inspect_verdict.decide.sufficiency import scope_finding
from inspect_verdict.decide.tally import Column, Tally
from inspect_verdict.decide.watches import MarginWatch, RateWatch, Watch
from inspect_verdict.evidence.records import StopPlan
from inspect_verdict.stats.bounds import average
from inspect_verdict.stats.order import seeded_order
from inspect_verdict.stats.paired import net_changes


class Stop(Struct, frozen=True, kw_only=True):
    """An early stop that the gate derived again. `error` bounds the chance that the full run would decide otherwise.

    Of the `trials` that ran, it rests on the first `prefix` in the seeded order. `model_calls` is the run's own count.
    """

    run: str
    decision: Answer
    error: float
    seed: int
    prefix: int
    trials: int
    skipped: int
    model_calls: int


@dataclass(frozen=True)
class Stopped:
    """`tally` and its `scopes` put the skipped cases down to the stop."""

    stop: Stop
    known: Known
    tally: Tally
    scopes: Sequence[Scope]

    @property
    def _sure(self) -> str:
        return f"with at most {percent(self.stop.error)} error" if self.stop.error else "for certain"

    def findings(self, others: Sequence[Finding]) -> Iterator[Finding]:
        """The stop, and the grounds of a reject that are not among the `others`."""
        stop = self.stop
        message = (
            f"Stopped early: {stop.trials:,} of {count(stop.trials + stop.skipped, 'trial')} ran, making "
            f"{count(stop.model_calls, 'model call')}. The first {stop.prefix:,} in the order of seed {stop.seed} "
            f"show that the full run would {stop.decision}, {self._sure}."
        )
        yield Finding(Kind.NOTE, "stopped_early", message, run=stop.run)
        yield from (grounds := self._grounds(RateWatch, others))
        yield from self._unsettled([*others, *grounds], "unsettled", "this")

    def compared(self, findings: Sequence[Finding], pair: PairedRuns) -> list[Finding]:
        """A comparison's findings. Its fixed-size test gives way to the stop's, and the gate says what is missing."""
        at_margin = {(scope.check, scope.name) for scope in pair.scopes if scope.margin is not None}

        def gives_way(found: Finding) -> bool:
            tested = (found.check, found.scope) in at_margin and found.code in ("margin", "regression")
            return found.run == self.stop.run and (tested or found.code in set(Cause))

        kept = [found for found in findings if not gives_way(found)]
        kept[:0] = self._grounds(MarginWatch, kept)
        return [*kept, *self._unsettled(kept, "not_compared", "its change from the baseline")]

    def _unsettled(self, others: Sequence[Finding], code: str, subject: str) -> list[Finding]:
        """A reject says nothing of the checks that did not cause it, which must not look met."""
        failed = {(f.check, f.scope) for f in others if f.kind is Kind.QUALITY and f.run == self.stop.run}
        return [
            scope_finding(scope, Kind.EVIDENCE, code, f"the run stopped on a reject before {subject} was settled.")
            for scope in self.scopes
            if self.stop.decision is Answer.REJECT and (scope.check, scope.name) not in failed
        ]

    def _grounds(self, kind: type[Watch], others: Sequence[Finding]) -> list[Finding]:
        said = {
            (found.check, found.scope) for found in others if found.kind is Kind.QUALITY and found.run == self.stop.run
        }
        return [
            rejection(watch.scope, watch.code, f"{watch.problem()}, {self._sure}", "Fix these cases.", watch.blamed)
            for watch in self.known.refuted
            if isinstance(watch, kind) and not said & {(watch.scope.check, name) for name in ("all", watch.scope.name)}
        ]


def derive(counted: Tally, pair: PairedRuns | None, pins: Pins) -> Stopped | Finding | None:
    """The stop that the evidence bears out, or a note on why there is none. None if the run never meant to stop."""
    info = counted.run.info
    if (plan := info.stop) is None:
        return None

    def note(code: str, message: str) -> Finding:
        return Finding(Kind.NOTE, code, message, run=info.id)

    def refused(reason: str) -> Finding:
        return note("stop_refused", f"The run stopped early, but {reason}, so the skipped cases are unmeasured.")

    ran = {(attempt.case_id, attempt.epoch) for attempt in counted.run.attempts}
    skipped = sum((case, epoch) not in ran for case, epochs in plan.skipped.items() for epoch in epochs)
    if not skipped:
        return note("not_stopped", f"The run did not stop early: {plan.note}.") if plan.note else None
    if reason := _mismatch(counted, plan, pins):
        return refused(reason)
    trials = ((case.id, epoch) for epoch in range(1, info.epochs + 1) for case in plan.cases)
    prefix = next((place for place, trial in enumerate(trials) if trial not in ran), 0)
    excused = with_skips(counted, plan)
    measured = scopes(excused, pins.policy)
    rule = Rule(measured, pair, pins.policy, info.epochs)
    epoch, last = divmod(max(prefix - 1, 0), len(plan.cases))
    rule.begin(epoch + 1)
    places = {case.id: place for place, case in enumerate(counted.cases)}
    for case in plan.cases[: last + 1] if prefix else ():
        history = _history(counted, case.id, rule.epoch)
        rule.add(counted.cases[places[case.id]], readings_of(counted.columns, history, rule.epoch))
    known = rule.known()
    if known is None:
        return refused(f"the first {count(prefix, 'trial')} in its seeded order do not settle the decision")
    if known.answer is Answer.ACCEPT and _contradicted(measured, pair):
        return refused("the trials that ran beyond its seeded order contradict an accept")
    stop = Stop(
        run=info.id,
        decision=known.answer,
        error=known.error,
        seed=plan.seed,
        prefix=prefix,
        trials=len(ran),
        skipped=skipped,
        model_calls=plan.model_calls,
    )
    return Stopped(stop, known, excused, measured)


def _mismatch(counted: Tally, plan: StopPlan, pins: Pins) -> str | None:
    order = [case.id for case in plan.cases]
    expected = {case.id: case for case in counted.cases}
    if plan.rule != RULE:
        return "under a stopping rule that this release does not have"
    if plan.policy != pins.digest:
        return "under another policy"
    if pins.calibrations:
        return "a calibrated check needs every answer"
    if order != seeded_order(set(order), plan.seed):
        return "its cases are not in the order of its seed"
    if counted.unnamed or counted.unexpected or expected.keys() != set(order):
        return "it planned other cases than those expected"
    if pins.manifest and any(case.digest != expected[case.id].digest for case in plan.cases):
        return "it planned other cases than the manifest's"
    if not counted.columns or any(column.reader is None for column in counted.columns):
        return "a required check cannot be read"
    return None


def _contradicted(measured: Iterable[Scope], pair: PairedRuns | None) -> bool:
    """An accept is never printed beside figures that are under the policy's."""
    rates = ((scope.measurement.pass_rate or 0, scope.limits.min_pass_rate or 0) for scope in measured)
    watched = (scope for scope in (pair.scopes if pair else ()) if scope.margin is not None and scope.paired)
    changes = ((average(net_changes(scope.flips)), -(scope.margin or 0)) for scope in watched)
    return any(seen < least for seen, least in (*rates, *changes))


def readings_of(columns: Sequence[Column], history: History, epochs: int) -> Mapping[str, Reading]:
    return {column.requirement.name: column.reader.case(history, epochs) for column in columns if column.reader}


def _history(counted: Tally, case: str, last_epoch: int) -> History:
    return tuple((a.epoch, a.final, a.result) for a in counted.attempts.get(case, ()) if a.epoch <= last_epoch)


def with_skips(counted: Tally, plan: StopPlan) -> Tally:
    """A case is put down to the stop only if nothing but the trials that Inspect lists as skipped is missing."""
    epochs, stopped = counted.run.info.epochs, unmeasured(Cause.STOPPED)

    def read(column: Column, case: str, reading: Reading) -> Reading:
        if reading.cause is not Cause.NOT_RUN or case not in plan.skipped or column.reader is None:
            return reading
        history = _history(counted, case, epochs)
        owed = {*range(1, epochs + 1)}.difference(plan.skipped[case]).union(epoch for epoch, _, _ in history)
        rest = column.reader.case(history, len(owed)) if owed else stopped
        return rest if rest.outcome in (Outcome.FAILED, Outcome.UNMEASURED) else stopped

    def excused(column: Column) -> Column:
        pairs = zip(counted.cases, column.readings, strict=True)
        return dataclasses.replace(column, readings=[read(column, case.id, reading) for case, reading in pairs])

    return dataclasses.replace(counted, columns=[excused(column) for column in counted.columns])
