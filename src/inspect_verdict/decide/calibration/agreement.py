"""A judge's verdicts paired with labels: what `verdict calibrate` reports and a gate relies on."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from inspect_verdict.cases import CaseEntry
from inspect_verdict.decide.calibration.sampling import answered_trials, draw_cases
from inspect_verdict.decide.calibration.stored import Labelling, Selection
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Outcome
from inspect_verdict.evidence import Run
from inspect_verdict.stats import Estimate, JudgedCase, corrected_rate, share

NOT_RANDOM = (
    "the labelled cases are not known to be a random sample, so they say nothing about the others",
    "Draw one with `verdict sample`, or calibrate with --assume-random if they were drawn at random.",
)


def verdicts_of(cases: Sequence[CaseEntry], results: Sequence[CaseResult]) -> dict[str, JudgedCase]:
    """The cases that the judge measured, by id."""
    return {
        case.id: JudgedCase(case.source, reading.outcome is Outcome.PASSED)
        for case, reading in zip(cases, results, strict=True)
        if reading.outcome in (Outcome.PASSED, Outcome.FAILED)
    }


@dataclass(frozen=True)
class Labels:
    """The label of each labelled case. `owed` are the cases of a random sample, if the labels are known to be one."""

    passed: Mapping[str, bool]
    owed: frozenset[str] | None

    @classmethod
    def of(cls, labelling: Labelling, run: Run) -> "Labels":
        """Read a run's labels. A case fails if any epoch does, and has a label only once every answer of it has."""
        given: dict[str, dict[int, bool]] = defaultdict(dict)
        for label in labelling.labels:
            given[label.case][label.epoch] = label.passed
        trials = answered_trials(run)
        passed = {
            case: all(epochs.values())
            for case, epochs in given.items()
            if case in trials and all(attempt.epoch in epochs for attempt in trials[case])
        }
        if labelling.selection is Selection.DRAWN and labelling.seed is not None:
            owed = frozenset(draw_cases(run, labelling.seed, labelling.size))
            return cls({case: label for case, label in passed.items() if case in owed}, owed)
        declared = labelling.selection is Selection.DECLARED_RANDOM and labelling.size == len(trials)
        return cls(passed, frozenset(given) if declared else None)

    def with_verdicts(self, verdicts: Mapping[str, JudgedCase]) -> "LabelledVerdicts":
        cases = {name: case._replace(label=self.passed.get(name)) for name, case in verdicts.items()}
        blank = tuple(name for name in verdicts if name in (self.owed or ()) and name not in self.passed)
        return LabelledVerdicts(cases, blank, self.owed is not None or all(name in self.passed for name in verdicts))


@dataclass(frozen=True)
class LabelledVerdicts:
    """Measured cases with their labels. `blank` were drawn and not labelled, and `random` labels speak for the rest.

    People skip hard cases, so a blank one is given its worst label for a lower bound and its best for an upper.
    """

    cases: Mapping[str, JudgedCase]
    blank: Sequence[str]
    random: bool

    @property
    def compared(self) -> list[JudgedCase]:
        return [case for case in self.cases.values() if case.label is not None]

    def agreement(self, confidence: float) -> Estimate | None:
        def estimate(cases: Sequence[JudgedCase]) -> Estimate | None:
            return share([(c.source, c.verdict == c.label) for c in cases if c.label is not None], confidence)

        return self._allowing_for_blanks(estimate, lambda case: case.verdict)

    def corrected(self, confidence: float) -> Estimate | None:
        if not self.random:
            return None
        return self._allowing_for_blanks(lambda cases: corrected_rate(cases, confidence), lambda case: True)

    def _allowing_for_blanks(
        self, estimate: Callable[[Sequence[JudgedCase]], Estimate | None], best: Callable[[JudgedCase], bool]
    ) -> Estimate | None:
        def supposing(favourable: bool) -> Estimate | None:
            filled = {name: (case := self.cases[name])._replace(label=best(case) == favourable) for name in self.blank}
            return estimate(list({**self.cases, **filled}.values()))

        known = estimate(list(self.cases.values()))
        if known and self.blank and (low := supposing(False)) and (high := supposing(True)):
            return Estimate(known.value, min(low.lower, known.lower), max(high.upper, known.upper))
        return known
