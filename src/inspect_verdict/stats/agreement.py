"""How well a judge's verdicts match labels, and the pass rate that both give together."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from inspect_verdict.stats.bounds import Sources, effective_size, rate_bounds


class JudgedCase(NamedTuple):
    """One case that the judge measured. `label` is None if nobody labelled it."""

    source: str
    verdict: bool
    label: bool | None = None


class Estimate(NamedTuple):
    """A value with its one-sided bounds, each at the confidence that was asked for."""

    value: float
    lower: float
    upper: float


def _by_source(outcomes: Iterable[tuple[str, bool]]) -> Sources:
    sizes: Counter[str] = Counter()
    hits: Counter[str] = Counter()
    for source, hit in outcomes:
        sizes[source] += 1
        hits[source] += hit
    return Counter((hits[source], size) for source, size in sizes.items())


def share(outcomes: Sequence[tuple[str, bool]], confidence: float) -> Estimate | None:
    """The share of (source, hit) pairs that are hits."""
    if not outcomes:
        return None
    rate = sum(hit for _, hit in outcomes) / len(outcomes)
    return Estimate(rate, *rate_bounds(_by_source(outcomes), confidence))


def kappa(cases: Sequence[JudgedCase], confidence: float) -> Estimate | None:
    """Cohen's kappa of labelled cases. It is undefined when judge and labels both give one answer throughout."""
    if len({case.verdict for case in cases} | {case.label for case in cases}) < 2:
        return None
    cells = Counter((case.verdict, bool(case.label)) for case in cases)
    # Half a case in each cell keeps perfect agreement on a few labels from having no uncertainty.
    padded = {(verdict, label): cells[verdict, label] + 0.5 for verdict in (False, True) for label in (False, True)}
    centre, influence = _kappa(padded)
    size = effective_size(_by_source((case.source, case.verdict == case.label) for case in cases))
    variance = sum(influence[cell] ** 2 * times for cell, times in padded.items()) / sum(padded.values()) / size
    reach = NormalDist().inv_cdf(confidence) * sqrt(variance)
    value, _ = _kappa({cell: cells[cell] for cell in padded})
    return Estimate(value, max(min(centre - reach, value), -1.0), min(max(centre + reach, value), 1.0))


def _kappa(cells: dict[tuple[bool, bool], float]) -> tuple[float, dict[tuple[bool, bool], float]]:
    """Kappa, and each cell's influence on it by the delta method."""
    total = sum(cells.values())
    judge = {side: (cells[side, False] + cells[side, True]) / total for side in (False, True)}
    labels = {side: (cells[False, side] + cells[True, side]) / total for side in (False, True)}
    observed = (cells[False, False] + cells[True, True]) / total
    chance = sum(judge[side] * labels[side] for side in judge)
    value = (observed - chance) / (1 - chance)
    return value, {
        (verdict, label): ((verdict == label) - observed - (1 - value) * (labels[verdict] + judge[label] - 2 * chance))
        / (1 - chance)
        for verdict, label in cells
    }


def corrected_rate(cases: Sequence[JudgedCase], confidence: float, weight: float | None = None) -> Estimate | None:
    """The rate at which labels would pass every case, when the labelled ones are a random sample.

    This is power-tuned prediction-powered inference (PPI++; Angelopoulos, Duchi and Zrnic, 2023): the labels' rate,
    plus `weight` times the judge's rate on the other cases less its rate on the labelled ones. The weight is tuned to
    the judge's worth, and 0 gives the labels alone. The bounds are Clopper-Pearson on the number of labels that would
    be as precise, since a normal interval collapses near rates of 0 and 1.
    """
    labelled = [case for case in cases if case.label is not None]
    others = [case for case in cases if case.label is None]
    if not labelled:
        return None
    if weight is None:
        weight = _tuned_weight(labelled, others)
    rate = sum(bool(case.label) for case in labelled) / len(labelled)
    size = effective_size(_by_source((case.source, bool(case.label)) for case in labelled))
    if weight:
        rate = min(max(rate + weight * (_judged_rate(others) - _judged_rate(labelled)), 0.0), 1.0)
        size *= _variance(labelled, (), 0.0) / _variance(labelled, others, weight)
    return Estimate(rate, *rate_bounds({(1, 1): size * rate, (0, 1): size * (1 - rate)}, confidence))


def _judged_rate(cases: Sequence[JudgedCase]) -> float:
    return sum(case.verdict for case in cases) / len(cases)


def _tuned_weight(labelled: Sequence[JudgedCase], others: Sequence[JudgedCase]) -> float:
    few, many = len(labelled), len(others)
    overall = _judged_rate([*labelled, *others])
    if not many or overall in (0, 1):
        return 0.0
    passing = [case.verdict for case in labelled if case.label]
    covariance = (sum(passing) - len(passing) * _judged_rate(labelled)) / few
    spread = overall * (1 - overall) * (few + many) / (few + many - 1)
    return min(max(covariance / ((1 + few / many) * spread), 0.0), 1.0)


def _variance(labelled: Sequence[JudgedCase], others: Sequence[JudgedCase], weight: float) -> float:
    """The estimate's variance, with each source's cases moving together."""
    residuals = [bool(case.label) - weight * case.verdict for case in labelled]
    sizes = Counter(case.source for case in labelled)
    typical = sum(size * size for size in sizes.values()) / len(labelled)
    # One source of false fails and one of false passes keep a lucky sample from making the judge look flawless.
    total = len(labelled) + 2 * typical
    mean = (sum(residuals) + typical * (1 - weight)) / total
    padding = ((1 - mean) ** 2 + (weight + mean) ** 2) * (typical / total) ** 2
    influence: dict[str, float] = defaultdict(float)
    for case, residual in zip(labelled, residuals, strict=True):
        influence[case.source] += (residual - mean) / total
    judged = _judged_rate(others) if others else 0.0
    for case in others:
        influence[case.source] += weight * (case.verdict - judged) / len(others)
    return padding + sum(value * value for value in influence.values())
