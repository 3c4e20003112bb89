"""The stopping rule, which a running evaluation and the gate both apply."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.criteria.budgets import BUDGETS
from inspect_verdict.decide.criteria.risk import Risk, Risks
from inspect_verdict.decide.policy.models import AcceptancePolicy, task_matches
from inspect_verdict.decide.results import Answer
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.outcomes import CaseResult
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.scopes import Scope, scopes_of
from inspect_verdict.decide.stopping.first_rule import FlipsWatch
from inspect_verdict.decide.stopping.levels import StopLevels
from inspect_verdict.decide.stopping.requirements import compared_watches, own_watches
from inspect_verdict.decide.stopping.watches import CoverageWatch, Watch

RULE = 2
"""Rises whenever the same trials could give another stop, or another end to a race."""
FIRST_RULE = 1
"""That of release 0.1.0, whose final test kept the whole of the policy's risk."""


class EarlyDecision(NamedTuple):
    """What the full run would decide. `error` is 0 when that is certain, and `refuted` are the grounds of a reject.

    `unseen` is the most skipped cases that may have an error or a gap where the policy allows none.
    """

    answer: Answer
    error: float
    refuted: Sequence[Watch] = ()
    unseen: int = 0


class StoppingRule:
    """The rule that says when the full run's decision is known. It takes each epoch's cases in their seeded order.

    An accept needs every watch upheld, so each may use the whole error. Any one watch of any task can reject, so they
    share it. A later epoch can still fail a case, so only the last can accept.

    Args:
        card: The run's scorecard.
        pair: The run beside its baseline, if it has one.
        tasks: How many tasks could each reject.
        rule: The rule under which the run was made.
    """

    def __init__(self, card: Scorecard, pair: PairedRuns | None, tasks: int = 1, rule: int = RULE) -> None:
        policy, scopes, self._epochs = card.policy, scopes_of(card), card.run.info.epochs
        self._error, risks = policy.stop_error, Risks.of(policy, scopes, pair)

        def as_made(risk: Risk) -> bool:
            """Whether a stop of the first rule counts as it was made, having risked no more than its confidence."""
            return rule == FIRST_RULE and self._error <= 1 - risk.confidence + 1e-12

        def levels(risk: Risk | None, scope: Scope) -> StopLevels:
            if risk and (as_made(risk) or not self._error):
                return StopLevels.for_full_risk(risk, self._error / 2)
            return (
                StopLevels.within(risk, 1 if scope.column.meaning.reduces else self._epochs) if risk else StopLevels()
            )

        self._coverage = [CoverageWatch(scope) for scope in scopes]
        self._overall = {watch.scope.check: watch for watch in self._coverage if watch.scope.name == "all"}
        self._watches: list[Watch] = [*self._coverage]
        self._watches += (watch for scope in scopes for watch in own_watches(scope, levels(risks.own, scope)))
        if pair and policy.baseline and policy.baseline.decides:
            paired = {(scope.check, scope.name): scope for scope in pair.scopes}
            for scope in scopes:
                rows = paired[scope.check, scope.name]
                if as_made(risks.margins) and FlipsWatch.is_sound_for(rows):
                    self._watches.append(FlipsWatch(scope, rows, risks.margins))
                else:
                    self._watches += compared_watches(scope, rows, levels(risks.margins, scope))
        chances = sum(self._epochs if w.any_epoch else 1 for w in self._watches if w.may_refute and not w.certain)
        self._share = self._error / tasks / max(chances, 1)
        found = [f"{watch.scope.check}: {watch.obstacle}" for watch in self._watches if watch.obstacle]
        found += [f"{key} needs every case" for key in BUDGETS if getattr(policy, key) is not None]
        self.obstacles = list(dict.fromkeys(found))
        """Why only the full run can be accepted."""
        self.begin(1)

    @property
    def can_stop(self) -> bool:
        return not self.obstacles or any(watch.may_refute for watch in self._watches)

    @property
    def spends_confidence(self) -> tuple[bool, bool]:
        """Whether an early accept, and an early reject, could take a part of the risk that a confidence allows."""
        estimated = [watch for watch in self._watches if watch.estimated and self._error]
        return bool(estimated) and not self.obstacles, any(watch.may_refute for watch in estimated)

    def begin(self, epoch: int) -> None:
        """Start an epoch, whose cases are then added one by one."""
        self.epoch = epoch
        for watch in self._watches:
            watch.restart(epoch == self._epochs)

    def add(self, case: CaseEntry, results: Mapping[str, CaseResult]) -> None:
        """Take the next case's results, by check."""
        errored = any(result.errored for result in results.values())
        for watch in self._watches:
            if case.id in watch.members:
                watch.add(case, results[watch.scope.check], errored)

    def known(self) -> EarlyDecision | None:
        """What the full run would decide, if the cases so far show it."""
        last = self.epoch == self._epochs
        able = [watch for watch in self._watches if watch.may_refute and (last or watch.any_epoch)]
        if certain := [watch for watch in able if watch.refuted(0)]:
            return EarlyDecision(Answer.REJECT, 0.0, certain)
        if likely := [w for w in able if not w.certain and self._enough(w) and w.refuted(self._share)]:
            return EarlyDecision(Answer.REJECT, self._error, likely)
        if not (self._watches and last and not self.obstacles and self._upheld(self._error)):
            return None
        if self._upheld(0):
            return EarlyDecision(Answer.ACCEPT, 0.0)
        return EarlyDecision(Answer.ACCEPT, self._error, unseen=max(w.unseen(self._error) for w in self._coverage))

    def contradicted(self, reached: Mapping[tuple[str, str], Scope]) -> bool:
        """Whether a figure of the cases that were `reached`, by check and scope, misses its bound."""
        return any(watch.contradicted(reached[watch.scope.check, watch.scope.name]) for watch in self._watches)

    def _enough(self, watch: Watch) -> bool:
        return watch.enough and self._overall[watch.scope.check].enough

    def _upheld(self, error: float) -> bool:
        return all(watch.enough and watch.upheld(error) for watch in self._watches)


def listed_tasks(policy: AcceptancePolicy) -> int:
    """How many of a policy's tasks can reject."""
    return max(sum(not task.advisory for task in policy.tasks), 1)


def why_no_stop(card: Scorecard) -> str | None:
    """Why a run can neither accept nor reject early under its policy, if it cannot."""
    policy = card.policy
    if policy.overrides or any(column.requirement.calibration for column in card.columns):
        return "a calibrated or overruled check needs every answer"
    if any(task_matches(waiver.task, card.run.info.task) for waiver in policy.waivers):
        return "a task with a waiver needs every case"
    return next((f"{c.requirement.name}: {found.problem}" for c in card.columns for found in c.meaning.problems), None)
