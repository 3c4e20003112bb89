"""A measurement's figures as plots: its pass rate, its mean score and its metric, each against its own limit."""

from inspect_verdict.base import percent
from inspect_verdict.decide import Measurement
from inspect_verdict.render.outline import Plot
from inspect_verdict.stats import Bounds

AXIS_STARTS = (0.99, 0.95, 0.9, 0.8, 0.5)
"""Large runs have narrow intervals near 100%, which an axis from zero would draw as one dot."""


def shows_rate(counted: Measurement) -> bool:
    """Whether the pass rate is gated, or else nothing is and the cases can pass or fail."""
    bounds = (counted.min_mean, counted.max_mean, counted.min, counted.max)
    return counted.min_pass_rate is not None or (bounds.count(None) == len(bounds) and not counted.scored)


def gated_rate(counted: Measurement) -> tuple[float | None, Bounds | None]:
    """The rate to which the threshold applies, and its interval."""
    if counted.corrected_pass_rate is None:
        return counted.pass_rate, counted.interval
    return counted.corrected_pass_rate, counted.corrected_interval


def score_plots(counted: Measurement) -> list[Plot]:
    """The plots other than the pass rate's."""
    plots = []
    if (counted.min_mean, counted.max_mean) != (None, None):
        plots.append(_plot("mean", counted.mean, counted.mean_interval, counted.min_mean, counted.max_mean))
    if (counted.min, counted.max) != (None, None) or not (plots or shows_rate(counted)):
        plots.append(metric_plot(counted))
    return plots


def metric_plot(counted: Measurement) -> Plot:
    return _plot(counted.metric, counted.value, counted.value_interval, counted.min, counted.max)


def rate_plot(counted: Measurement, start: float = 0.0) -> Plot:
    digits = 3 if start == AXIS_STARTS[0] else 1
    rate, interval = gated_rate(counted)
    corrected = "" if counted.corrected_pass_rate is None else " corrected"
    return Plot(
        value=rate,
        label="nothing measured" if rate is None else percent(rate) + corrected,
        interval=interval,
        interval_label=" to ".join(f"{bound:.{digits}%}" for bound in interval or ()),
        threshold=counted.min_pass_rate,
        threshold_label="" if counted.min_pass_rate is None else f"needs {percent(counted.min_pass_rate)}",
        ends=(start, 1.0),
        end_labels=(percent(start), "100%"),
    )


def _plot(name: str, value: float | None, interval: Bounds | None, least: float | None, most: float | None) -> Plot:
    needs = f"{least:g}" if most is None and least is not None else ""
    if most is not None:
        needs = f"at most {most:g}" if least is None else f"{least:g} to {most:g}"
    return bounded_plot(name, value, interval, least, most, needs and f"needs {name} {needs}")


def bounded_plot(
    name: str, value: float | None, interval: Bounds | None, least: float | None, most: float | None, needs: str
) -> Plot:
    """A figure that has no known range, so that its axis is only made to hold these numbers."""
    numbers = [number for number in (0.0, least, most, value, *(interval or ())) if number is not None]
    low, high = min(numbers), 1.0 if 0.1 < max(numbers) <= 1 else max(numbers) * 1.1 or 1.0
    return Plot(
        value=value,
        label=f"no {name}" if value is None else f"{name} {value:.4g}",
        interval=interval,
        interval_label=" to ".join(f"{bound:.3g}" for bound in interval or ()),
        threshold=most if least is None else least,
        threshold_label=needs,
        ends=(low, high),
        end_labels=(f"{low:.3g}", f"{high:.3g}"),
        ceiling=least is None,
    )
