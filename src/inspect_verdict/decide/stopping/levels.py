"""How a stop under `confidence` or a margin keeps both its own error and the policy's confidence.

The final test of such a run takes half the risk. A stop must show that the full run would pass that test, and, with
less error still, that it would pass the same test at two lower confidences. When the requirement is truly missed, few
datasets pass at each of those, so all the stops together are wrong with at most the other half.
"""

from itertools import accumulate, pairwise
from typing import NamedTuple

from inspect_verdict.decide.criteria.risk import Risk, final_confidence


class ConfidenceLevels(NamedTuple):
    """The `confidences` at which the full run must be shown to agree, and the most error that each may take."""

    confidences: tuple[float | None, ...] = (None,)
    most: tuple[float, ...] = (1.0,)

    @classmethod
    def within(cls, confidence: float, tries: int = 1) -> "ConfidenceLevels":
        """The levels that keep the final test, and stops in each of `tries` epochs, within one `confidence`."""
        final = 1 - final_confidence(confidence)
        risks = sorted({final, min(8 * final, 0.5), 0.5})
        bands = [higher - lower for lower, higher in pairwise([*risks, 1.0])]
        most = accumulate((final / tries / len(bands) / band for band in bands), min)
        return cls(tuple(1 - risk for risk in risks), tuple(most))

    def errors(self, error: float) -> list[float]:
        return [min(error, most) for most in self.most]


class StopLevels(NamedTuple):
    """The levels for meeting a threshold early, and those for missing it."""

    accept: ConfidenceLevels = ConfidenceLevels()
    reject: ConfidenceLevels = ConfidenceLevels()

    @classmethod
    def within(cls, risk: Risk, epochs: int) -> "StopLevels":
        """The levels that share a risk with the final test. A reject may come in any of `epochs`."""
        return cls(ConfidenceLevels.within(risk.confidence), ConfidenceLevels.within(risk.to_reject, epochs))

    @classmethod
    def for_full_risk(cls, risk: Risk, most: float) -> "StopLevels":
        """The levels that only predict a final test which keeps the whole risk, with at `most` this error."""
        return cls(ConfidenceLevels((risk.confidence,), (most,)), ConfidenceLevels((risk.to_reject,), (most,)))
