"""The figures of a run that stopped early, with intervals that allow for the stop."""

from collections import defaultdict

from msgspec.structs import replace

from inspect_verdict.decide.metrics.figure import figure
from inspect_verdict.decide.metrics.mean import mean_score
from inspect_verdict.decide.metrics.measurement import Measurement, measure
from inspect_verdict.decide.metrics.metric import Metric
from inspect_verdict.decide.metrics.rate import pass_rate
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.stats import Bounds, anytime_bounds


def after_stop(counted: Measurement, reached: Scope, last_epoch: bool) -> Measurement:
    """A measurement's counts, with the figures of the cases that the stop's epoch reached.

    Those cases are a random sample. The others are not: they show a failure in any epoch, but a pass only in the last.

    Args:
        counted: The measurement of everything that ran.
        reached: Its scope, with only the cases that were reached.
        last_epoch: Whether the run stopped in its last epoch.
    """
    own, meaning = measure(reached, counted.confidence), reached.column.meaning

    def interval(metric: Metric, scale: Bounds | None, lower: bool) -> Bounds | None:
        values = defaultdict[float, float](float)
        for (total, size), times in metric.sources.items() if metric.value is not None else ():
            values[total / size] += times
        scale = scale or (0.0, 1.0)
        if not (usual := metric.interval(counted.confidence)) or not scale[0] <= min(values) <= max(values) <= scale[1]:
            return None
        low, high = anytime_bounds(values, counted.confidence, scale)
        low, high = min(low, usual[0]), max(high, usual[1])
        if last_epoch or meaning.reducer == "mean":
            return low, high
        # A later epoch could fail any case that has passed so far.
        return None if meaning.reducer != "all" else (low, scale[1]) if lower else (scale[0], high)

    stated, lower = meaning.requirement.scale, meaning.better == "lower"
    return replace(
        counted,
        pass_rate=own.pass_rate,
        interval=interval(pass_rate(reached), None, False),
        mean=own.mean,
        mean_interval=own.mean_interval and interval(mean_score(reached), stated, lower),
        value=own.value,
        value_interval=interval(figure(reached), None if meaning.is_judge else stated, lower),
        every_epoch_rate=own.every_epoch_rate,
    )
