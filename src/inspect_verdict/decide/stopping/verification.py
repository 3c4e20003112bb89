"""An early stop that the evidence bears out, and how it changes a run's assessments."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import count, percent
from inspect_verdict.decide.criteria.threshold import missed
from inspect_verdict.decide.metrics.measurement import Measurement, measure
from inspect_verdict.decide.metrics.metric import SHOWN_CONFIDENCE
from inspect_verdict.decide.results import Answer, Assessment, Standing, Subject
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.decide.stopping.figures import after_stop
from inspect_verdict.decide.stopping.rule import EarlyDecision


class Stop(Struct, frozen=True, kw_only=True):
    """An early stop that the gate verified. `error` bounds the chance that it is not the full run's decision.

    Of the `trials` that ran, it rests on the first `prefix` in the seeded order. `model_calls` is the run's own count.
    Where the policy allows no error or no gap, up to `unseen` skipped cases may have one, which `error` leaves out.
    """

    run: str
    decision: Answer
    error: float
    seed: int
    prefix: int
    trials: int
    skipped: int
    model_calls: int
    unseen: int = 0


@dataclass(frozen=True)
class VerifiedStop:
    """An early stop that the evidence bears out. `card` puts the skipped cases down to it.

    It came in `epoch`, and `reached` holds each check's scopes with only the cases that this epoch got to.
    """

    stop: Stop
    early: EarlyDecision
    card: Scorecard
    epoch: int
    reached: Mapping[tuple[str, str], Scope]

    @property
    def _sure(self) -> str:
        return f"with at most {percent(self.stop.error)} error" if self.stop.error else "for certain"

    def assessment(self) -> Assessment:
        stop, epochs, limits = self.stop, self.card.run.info.epochs, [one.limits for one in self.reached.values()]
        unforeseen = {
            "have an error": any(not one.max_error_rate for one in limits),
            "be unmeasured": any(one.min_coverage == 1 for one in limits),
        }
        trouble = " or ".join(words for words, banned in unforeseen.items() if banned)
        caveat = stop.decision is Answer.ACCEPT and stop.error and trouble
        problem = (
            f"Stopped early: {stop.trials:,} of {count(stop.trials + stop.skipped, 'trial')} ran, making "
            f"{count(stop.model_calls, 'model call')}. The first {stop.prefix:,} in the order of seed {stop.seed} "
            f"show that the full run would {'meet its thresholds' if caveat else stop.decision}, {self._sure}"
        )
        if caveat and stop.unseen:
            problem += f". Up to {count(stop.unseen, 'skipped case')} could {trouble} unseen, which the policy forbids"
        if self.epoch < epochs:
            problem += f". Its figures are those after {self.epoch} of {epochs} epochs"
        return self.card.subject.assessed("early_stop", [self.card.subject.note("stopped_early", problem)])

    def measured(self, counted: Measurement) -> Measurement:
        """A measurement with figures and intervals that allow for the stop."""
        return after_stop(counted, self.reached[counted.check, counted.scope], self.epoch == self.card.run.info.epochs)

    def settle(self, subject: Subject, certain: Iterable[Assessment]) -> list[Assessment]:
        """Assess a scope's thresholds by the stop, given what is `certain` from the trials that ran."""
        certain, compared = self._with_figures(subject, list(certain)), subject.baseline_run is not None
        if not certain or Standing.worst(certain) is Standing.FAILED:
            return certain
        if self.stop.decision is Answer.ACCEPT:
            return [replace(one, status=Standing.MET, findings=()) for one in certain]
        # A reject says nothing of the checks that did not cause it, which must not look met.
        settled = [replace(one, status=Standing.UNDECIDED, findings=()) for one in certain]
        for watch in self.early.refuted:
            if (watch.scope.check, watch.scope.name, watch.compared) == (subject.check, subject.scope, compared):
                place = next((place for place, one in enumerate(settled) if one.criterion == watch.criterion), 0)
                found = missed(subject, watch.code, f"{watch.problem()}, {self._sure}", watch.blamed)
                settled[place] = replace(settled[place], status=Standing.FAILED, findings=(found,))
        if Standing.worst(settled) is not Standing.FAILED:
            code, what = ("not_compared", "its change from the baseline") if compared else ("unsettled", "this")
            found = subject.shortfall(code, f"the run stopped on a reject before {what} was settled")
            settled[0] = replace(settled[0], findings=(found,))
        return settled

    def _with_figures(self, subject: Subject, assessments: list[Assessment]) -> list[Assessment]:
        """An interval for a fixed number of cases does not hold after a stop."""
        if subject.baseline_run is not None:
            return [replace(one, interval=None) for one in assessments]
        scope = self.reached[subject.check or "", subject.scope]
        shown = self.measured(measure(scope, self.card.policy.confidence or SHOWN_CONFIDENCE))
        figures = {
            "pass_rate": {"value": shown.pass_rate, "interval": shown.interval},
            "mean": {"value": shown.mean, "interval": shown.mean_interval},
            "figure": {"value": shown.value, "interval": shown.value_interval},
        }
        return [replace(one, **figures.get(one.criterion, {})) for one in assessments]
