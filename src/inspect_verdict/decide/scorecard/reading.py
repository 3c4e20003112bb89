"""Reading a case's attempts as its result on one check."""

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from msgspec.structs import replace

from inspect_verdict.decide.policy.keys import Value
from inspect_verdict.decide.policy.models import AcceptancePolicy, TrialScope
from inspect_verdict.decide.scorecard.meaning import Meaning
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Cause, History, Outcome, unmeasured
from inspect_verdict.evidence import Fault, Result, Score
from inspect_verdict.judging import INSPECT_SCORE_VALUES, Status
from inspect_verdict.stats import reducer_named

_PRECEDENCE = {cause: rank for rank, cause in enumerate(Cause)}
_FAULTS = {
    Fault.GRADER_ERROR: Cause.GRADER_ERROR,
    Fault.WITHHELD: Cause.WITHHELD,
    Fault.COMPOUND: Cause.UNKNOWN_VALUE,
    Fault.UNKNOWN_REASON: Cause.UNKNOWN_REASON,
}


class Reader(ABC):
    """Combines the attempts of a case, each of which a subclass reads."""

    def __init__(self, meaning: Meaning, policy: AcceptancePolicy) -> None:
        self._meaning, self._policy, self._lower = meaning, policy, meaning.better == "lower"
        self._reduce = reducer_named(meaning.reducer) if meaning.reduces else None

    @abstractmethod
    def attempt(self, result: Result, final: bool = True) -> CaseResult: ...

    def case(self, history: History, epochs: int) -> CaseResult:
        """Combine a case's attempts.

        It failed if any that counts failed, passed if every epoch passed, and is otherwise unmeasured.
        """
        every = self._policy.trial_scope is TrialScope.ALL_ATTEMPTS
        trials: dict[int, list[CaseResult]] = defaultdict(list)
        for epoch, final, result in history:
            if final or (every and (result.invalidated or not result.cancelled)):
                trials[epoch].append(self.attempt(result, final))
        missing = [[unmeasured(Cause.NOT_RUN)]] * (epochs - len(trials))
        case = self._combined(whole := [*trials.values(), *missing])
        if not case.cause:
            return case
        measured = [one for trial in whole for one in trial if one.outcome in _RATES or one.value is not None]
        if not measured:
            return case

        def filled(outcome: Outcome, value: float) -> CaseResult:
            filler = CaseResult(outcome, None, value)
            return self._combined([[filler if attempt.cause else attempt for attempt in trial] for trial in whole])

        bad, good = sorted(self._meaning.requirement.scale or (0.0, 1.0), reverse=self._lower)
        values = sorted((one.value or 0.0 for one in measured), reverse=self._lower)
        outcomes = sorted((one.outcome for one in measured), key=_WORST_FIRST.index)
        return replace(
            case,
            extremes=(filled(Outcome.FAILED, bad), filled(Outcome.PASSED, good)),
            repeats=(filled(outcomes[0], values[0]), filled(outcomes[-1], values[-1])),
        )

    def _combined(self, trials: Sequence[Sequence[CaseResult]]) -> CaseResult:
        attempts = [attempt for trial in trials for attempt in trial]
        causes = [attempt.cause for attempt in attempts if attempt.cause]
        cause = min(causes, key=_PRECEDENCE.__getitem__, default=None)
        outcomes = [worst_outcome(attempt.outcome for attempt in trial) for trial in trials]
        outcome = worst_outcome(outcomes)
        values = [attempt.value for attempt in attempts if attempt.value is not None]
        value, rate = fmean(values) if values and not cause else None, _RATES.get(outcome)
        if self._reduce and outcome is not Outcome.NOT_APPLICABLE:
            value, rate = (None, None) if cause else self._reduced(trials, outcomes)
            if not cause and value is None and values:
                cause, rate = Cause.UNSCORED, None
        errored = any(attempt.errored for attempt in attempts)
        return CaseResult(
            outcome, cause, value, errored, outcomes.count(Outcome.PASSED), outcomes.count(Outcome.FAILED), rate
        )

    def _reduced(
        self, trials: Sequence[Sequence[CaseResult]], outcomes: Sequence[Outcome]
    ) -> tuple[float | None, float | None]:
        """The reducer's score, and its pass rate. Where lower is better it reduces the failures, which score 1."""
        assert self._reduce
        scored = ([attempt.value for attempt in trial if attempt.value is not None] for trial in trials)
        values = [fmean(trial) for trial in scored if trial]
        ones = [float((outcome is Outcome.PASSED) != self._lower) for outcome in outcomes if outcome in _RATES]
        share = self._reduce(ones) if ones and Outcome.SCORED not in outcomes else None
        return self._reduce(values) if values else None, 1 - share if self._lower and share is not None else share


_WORST_FIRST = (Outcome.FAILED, Outcome.UNMEASURED, Outcome.SCORED, Outcome.PASSED, Outcome.NOT_APPLICABLE)
_RATES = {Outcome.PASSED: 1.0, Outcome.FAILED: 0.0}


def worst_outcome(outcomes: Iterable[Outcome]) -> Outcome:
    return min(outcomes, key=_WORST_FIRST.index, default=Outcome.UNMEASURED)


class AllChecksReader(Reader):
    """Reads the check `all_checks`, which an attempt passes by passing every one of `readers`."""

    def __init__(self, meaning: Meaning, policy: AcceptancePolicy, readers: Sequence[Reader]) -> None:
        super().__init__(meaning, policy)
        self._readers = readers

    def attempt(self, result: Result, final: bool = True) -> CaseResult:
        parts = [reader.attempt(result, final) for reader in self._readers]
        outcome, errored = worst_outcome(part.outcome for part in parts), any(part.errored for part in parts)
        if outcome in (Outcome.UNMEASURED, Outcome.SCORED):
            causes = (part.cause for part in parts if part.cause)
            return unmeasured(min(causes, key=_PRECEDENCE.__getitem__, default=Cause.GRADED), errored)
        return CaseResult(outcome, None, _RATES.get(outcome), errored)


class CheckReader(Reader):
    """Reads one check of one run.

    `results` are all the run's, since one odd number makes the check graded. If it is read `without_pass_mark`, a score
    that neither passes nor fails still counts as measured, as it does for a logged metric or a change in the mean.
    """

    def __init__(
        self, meaning: Meaning, policy: AcceptancePolicy, results: Iterable[Result], without_pass_mark: bool = False
    ) -> None:
        super().__init__(meaning, policy)
        assert meaning.check
        self._check = meaning.check
        self._requirement = (wanted := meaning.requirement)
        self._without_pass_mark = without_pass_mark
        self._passing = None if wanted.pass_values is None else set(map(_plain, wanted.pass_values))
        self._failing = set(map(_plain, wanted.fail_values or ()))
        self.graded = wanted.scale not in (None, (0, 1)) or any(
            isinstance(value := _plain(score.value), float) and value not in (0, 1)
            for result in results
            if (score := self.score(result)) and score.status is None and score.value is not None
        )
        # Without `pass_at`, a graded score passes if it meets the bound on the mean.
        bounds = (wanted.max_mean, wanted.max) if self._lower else (wanted.min_mean, wanted.min)
        self._line = next((bound for bound in bounds[: 1 if without_pass_mark else 2] if bound is not None), None)

    def attempt(self, result: Result, final: bool = True) -> CaseResult:
        score = self.score(result)
        if score is not None and (score.label is not None or score.reason in self._policy.accepted_reasons):
            score = replace(score, fault=None, status=None if score.label is not None else score.status)
        errored = result.errored or (
            score is not None and (score.fault is Fault.GRADER_ERROR or score.status is Status.ERROR)
        )
        if result.invalidated:
            return unmeasured(Cause.INVALIDATED, errored)
        if result.cancelled:
            return unmeasured(Cause.CANCELLED)
        if result.errored:
            return unmeasured(Cause.ERROR if final else Cause.EARLIER_ERROR)
        if any(limit not in self._policy.accepted_limits for limit in result.limits):
            return unmeasured(Cause.LIMIT, errored)
        if result.fallback and not self._policy.accept_fallbacks:
            return unmeasured(Cause.OTHER_MODEL, errored)
        if result.unanswered:
            return unmeasured(Cause.NO_OUTPUT)
        if score is None:
            return unmeasured(Cause.UNSCORED)
        if score.label is not None:
            return self._overruled(score.label, score.value)
        if score.edited and not self._policy.accept_edits:
            return unmeasured(Cause.EDITED, errored)
        if score.status is Status.ERROR:
            return unmeasured(Cause.GRADER_ERROR)
        if score.fault and not (score.fault is Fault.COMPOUND and self._reads_any_value):
            return unmeasured(_FAULTS[score.fault])
        if score.fault or self._meaning.whole:
            return CaseResult(Outcome.SCORED)
        read = self._stock(score.value) if score.status is None else self._verdict(score)
        scale = self._requirement.scale
        if scale and read.value is not None and not scale[0] <= read.value <= scale[1]:
            return unmeasured(Cause.OUT_OF_SCALE)
        return (
            replace(read, outcome=Outcome.SCORED) if self._meaning.better is None and read.outcome in _RATES else read
        )

    @property
    def _reads_any_value(self) -> bool:
        """Whether any word or list counts as scored, since the task's own metric makes sense of it."""
        return self._without_pass_mark and self._requirement.bounds_figure

    def score(self, result: Result) -> Score | None:
        """The check's score or, when its scorer gave up on the whole attempt, that scorer's."""
        whole = None
        for score in result.scores:
            if self._meaning.whole and score.check.startswith(f"{self._check.name}."):
                if score.value is not None or score.fault:
                    return score
            elif score.check == self._check.name and not (
                self._meaning.whole and score.value is None and not score.fault
            ):
                return score
            elif score.check == self._check.scorer and (score.status is Status.ERROR or score.fault):
                whole = score
        return whole

    def logged_number(self, result: Result) -> float | None:
        """The number that Inspect's own metrics take this attempt for, whatever the policy makes of it."""
        if (score := self.score(result)) is None or score.fault is Fault.WITHHELD:
            return None
        if score.status:
            return float(score.status is Status.PASS) if score.status.measured else None
        if score.value is None:
            return 0.0 if score.fault is Fault.COMPOUND else None
        return value if isinstance(value := _plain(score.value), float) else INSPECT_SCORE_VALUES.get(value, 0.0)

    def _overruled(self, passed: bool, logged: float | str | None) -> CaseResult:
        """The result of a labelled attempt.

        A label is no grade, so one that disputes a score leaves a mean without it.
        """
        if not self.graded:
            return _measured(passed, float(passed != self._lower))
        wanted, own = self._requirement, self._stock(logged)
        averaged = wanted.bounds_figure or any(table.bounds_mean for table in (wanted, *self._policy.slices))
        if (averaged or self._without_pass_mark) and _RATES.get(own.outcome) != passed:
            return unmeasured(Cause.OVERRULED)
        return CaseResult(Outcome.PASSED if passed else Outcome.FAILED, None, own.value)

    def _reaches(self, number: float, line: float) -> bool:
        return number <= line if self._lower else number >= line

    def _verdict(self, score: Score) -> CaseResult:
        if score.status is Status.NOT_APPLICABLE:
            return CaseResult(Outcome.NOT_APPLICABLE)
        if score.status is Status.ABSTAIN:
            return unmeasured(Cause.ABSTAINED)
        said, line = score.status is Status.PASS, self._requirement.pass_at
        if not isinstance(score.value, float):
            return _measured(said != self._lower, float(said))
        return _measured(said != self._lower if line is None else self._reaches(score.value, line), score.value)

    def _stock(self, logged: float | str | None) -> CaseResult:
        if logged is None:
            return unmeasured(Cause.UNSCORED)
        value = _plain(logged)
        number = value if isinstance(value, float) else INSPECT_SCORE_VALUES.get(value)
        line = self._requirement.pass_at if isinstance(value, float) else None
        reaches = line is None or self._reaches(number or 0.0, line)
        if value in self._failing or value in (self._passing or ()):
            passed = reaches and value not in self._failing
            return _measured(passed, float(passed != self._lower) if number is None else number)
        if number is None:
            return CaseResult(Outcome.SCORED) if self._reads_any_value else unmeasured(Cause.UNKNOWN_VALUE)
        best = self._passing is None and number == (0 if self._lower else 1)
        if isinstance(value, str):
            return _measured(best, number)
        if any(isinstance(listed, float) for listed in self._passing or ()):
            return _measured(False, number)
        if line is not None:
            return _measured(reaches, number)
        if not self.graded:
            return _measured(best, number)
        if self._line is not None:
            return _measured(self._reaches(number, self._line), number)
        measured = self._without_pass_mark or self._meaning.better is None
        return CaseResult(Outcome.SCORED, None, number) if measured else unmeasured(Cause.GRADED)


def _measured(passed: bool, value: float) -> CaseResult:
    return CaseResult(Outcome.PASSED if passed else Outcome.FAILED, None, value)


def _plain(value: Value) -> float | str:
    """One spelling for each value. Single letters keep their case, as in Inspect, where only a capital is a grade."""
    if isinstance(value, bool):
        return str(value).lower()
    try:
        number = float(value)
    except ValueError:
        word = str(value).strip()
        return word.lower() if len(word) > 1 else word
    return number if math.isfinite(number) else str(value)
