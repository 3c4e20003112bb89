"""How many cases the gate's paired test needs to find a fall. Scores here run from 0, the worst, to 1."""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from numpy.typing import NDArray

from inspect_verdict.stats.arrays import source_totals
from inspect_verdict.stats.bounds import MOST_SOURCES, mean_bounds, squared_deviations
from inspect_verdict.stats.paired import change_bounds


@dataclass(frozen=True)
class PairedNoise:
    """The variance that one case adds to the change between two runs.

    `between` stays however often a case is run, and `within` is divided by the epochs. `between` allows for sources
    of `source_size` cases, and `lone` is what it would be if each case stood alone.
    """

    between: float
    within: float
    lone: float
    source_size: float


def paired_noise(
    scores: NDArray[np.float64], sources: NDArray[np.intp], within: float | None, epochs: int, fall: float
) -> tuple[PairedNoise, bool]:
    """The noise of a change of the size `fall`, and whether the shape of some of that fall had to be assumed.

    Args:
        scores: A row for each of the pilot's one or two runs, and a column for each case.
        sources: The number of each case's source.
        within: The variance of a case's change over one epoch, if the pilot shows it.
        epochs: The pilot's epochs.
        fall: The fall to find.
    """
    groups = len(set(sources.tolist()))

    def variances(values: NDArray[np.float64]) -> tuple[float, float]:
        return squared_deviations(source_totals(values, sources)) / len(values) * groups / (groups - 1), float(
            values.var(ddof=1)
        )

    shown, size = 0.0, len(sources) / groups
    if len(scores) > 1:
        total, lone = variances(moves := scores[1] - scores[0])
        change, reach = abs(float(moves.mean())), 2 * sqrt(total / len(moves))
        shown = change + reach if change > reach else 0.0
    elif within is not None:
        total = lone = within / epochs
    else:
        total, lone = (2 * variance for variance in variances(scores[0]))
    # What the pilot does not show of the fall is taken to be a share of the sources dropping to the worst score.
    rest, within = max(fall - shown, 0.0), within or 0.0
    share = rest / float(scores[0].mean())
    levels = (max(variance - within / 2 / epochs, 0.0) for variance in variances(scores[0]))
    grouped, alone = (
        share * (level + (1 - share) * times * float(scores[0].mean()) ** 2)
        for level, times in zip(levels, (size, 1), strict=True)
    )
    between, lone = (max(variance - within / epochs, 0.0) for variance in (total, lone))
    return PairedNoise(between + grouped, within * (1 - share / 2), lone + alone, size), rest > 0


def cases_needed(noise: PairedNoise, epochs: int, fall: float, power: float, confidence: float, flips: bool) -> int:
    """The fewest cases on which the upper bound of a true `fall` is under zero, with the chance `power`.

    The gate's own bounds are taken of the sample that is just as lucky as `power` allows. In it, a source falls or
    rises by one step, or stays. With `flips`, each case passes or fails whole.
    """
    from scipy.special import ndtri

    size, luck = noise.source_size, float(ndtri(power))
    variance = max((noise.between + noise.within / epochs) / size, 1e-12)
    square = variance + fall**2
    moved = max(noise.lone + noise.within / epochs + fall**2, fall) if flips else fall
    step = min(max(square / moved, 1 / size if flips else 0.0), 1.0)
    square = max(square, fall * step)
    variance = square - fall**2

    def found(sources: int) -> bool:
        slip = luck * sqrt(variance / sources)
        if (seen := fall - slip) <= 0:
            return False
        moving = min(max((square - slip * fall * (step**2 - square) / variance) / step**2, seen / step), 1.0)
        down, up, still = (
            sources * share for share in ((moving + seen / step) / 2, (moving - seen / step) / 2, 1 - moving)
        )
        if flips:
            many = step * size
            counts = {(0, many, size): down, (many, 0, size): up, (0, 0, size): still}
            return change_bounds(counts, confidence)[1] < 0  # type: ignore[arg-type]
        totals = {(-step * size, size): down, (step * size, size): up, (0.0, size): still}
        return mean_bounds({key: times for key, times in totals.items() if times > 0}, confidence, (-1, 1))[1] < 0

    few, many = 1, 100 * MOST_SOURCES
    while many - few > 1:
        middle = max(round(sqrt(few * many)), few + 1) if many > 4 * few else (few + many) // 2
        few, many = (few, middle) if found(middle) else (middle, many)
    return ceil(many * size)
