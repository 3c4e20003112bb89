"""A run as it goes, read exactly as the gate will read its log."""

from collections.abc import Sequence

from msgspec.structs import replace

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.gate import decide
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.results import Answer
from inspect_verdict.decide.scorecard.matching import baseline_run
from inspect_verdict.decide.scorecard.paired_runs import pair_runs
from inspect_verdict.decide.stopping.progress import RunInProgress
from inspect_verdict.decide.stopping.replay import results_of, with_skips
from inspect_verdict.decide.stopping.rule import RULE, StoppingRule, listed_tasks, why_no_stop
from inspect_verdict.evidence import Report, Run, RunInfo, StopPlan

_UNSETTLED = "the decision stayed open"


class LiveRun(RunInProgress):
    """A run in progress, which may stop once its decision is known. `confirm` asks the gate itself.

    The chance of a wrong reject is shared among the `tasks` that run together, or those that the policy lists.
    """

    def __init__(
        self,
        info: RunInfo,
        cases: Sequence[tuple[CaseEntry, str]],
        seed: int,
        loaded: LoadedPolicy,
        baseline: Report | None,
        tasks: int = 1,
    ) -> None:
        super().__init__(info, cases, StopPlan(rule=RULE, seed=seed, policy=loaded.digest), loaded)
        self._baseline, self._tasks = baseline, max(tasks, listed_tasks(loaded.policy))
        self._next_try = self._taken = 0
        self.note = _UNSETTLED
        if reason := self._refusal():
            self.give_up(reason)

    def _refusal(self) -> str | None:
        run, policy = self.run(), self._loaded.policy
        if not policy.counts_model(run.info.model) or (policy.tasks and not policy.task_for(run.info.task)):
            return "the policy does not cover this task and model"
        if reason := self.why_not_random_order(card := self._loaded.scorecard(run)) or why_no_stop(card):
            return reason
        if self._baseline is None:
            return None
        if (partner := self._partner(run)) is None or partner.info.identity == "none":
            return "the baseline has no run with identified cases to compare it with"
        return None

    def _read(self, afresh: bool) -> None:
        if afresh:
            self._build()
        size = len(self._cases)
        for place in range(0 if afresh else self._taken, self.prefix):
            epoch, index = divmod(place, size)
            if epoch + 1 != self._rule.epoch:
                self._rule.begin(epoch + 1)
            history = tuple(
                (number + 1, final, result)
                for number in range(epoch + 1)
                for final, result in self.attempts(number * size + index)
            )
            if len(results := results_of(self._columns, history, epoch + 1)) == len(self._columns):
                self._rule.add(self._entries[self._cases[index][0].id], results)
        self._taken = self.prefix
        self.due = self.active and self.prefix >= self._next_try and self._rule.known() is not None

    def _build(self) -> None:
        run, policy = self.run(), self._loaded.in_force
        card = with_skips(self._loaded.scorecard(run), run.info.stop or self.plan)
        pair = None
        if self._baseline and (partner := self._partner(run)):
            pair = pair_runs(
                (partner, run), (self._baseline, Report((run,), {})), policy, self._loaded.manifest_for(run.info.task)
            )
        self._columns, self._entries = card.columns, {case.id: case for case in card.cases}
        self._rule = StoppingRule(card, pair, self._tasks)
        obstacles = "; ".join(self._rule.obstacles)
        self.note = f"only the full run can be accepted ({obstacles})" if obstacles else _UNSETTLED
        if reason := why_no_stop(card):
            self.give_up(reason)
        elif not self._rule.can_stop:
            self.give_up(f"no valid stopping rule exists for this policy ({obstacles})")

    def confirm(self) -> Answer | None:
        """The gate's decision on a log that ended here, unless it would be indeterminate."""
        run = self.run()
        decision = decide(Report((run,), {}), self._loaded, self._baseline)
        own = [one for one in decision.assessments if one.run == run.info.id]
        # An advisory task stops on what it would decide if it counted.
        answer = Answer.of([replace(one, advisory=False) for one in own] if all(one.advisory for one in own) else own)
        if decision.stops and decision.stops[0].decision is answer:
            return answer
        # The gate reads every trial, so asking it at each step would make the work grow with the square.
        self.due, self._next_try = False, self.prefix + max(self.prefix // 4, 1)
        self.note = "the evidence fell short of the policy"
        return None

    def _partner(self, run: Run) -> Run | None:
        if self._baseline is None:
            return None
        return baseline_run(run, self._baseline, len({other.info.task for other in self._baseline.runs}) > 1)
