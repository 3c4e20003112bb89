"""A measurement's figures as plots: its pass rate, its mean score and its metric, each against its own limit."""

from inspect_verdict.base import percent
from inspect_verdict.decide import Measurement
from inspect_verdict.render.outlines.outline import Plot
from inspect_verdict.stats import Bounds

AXIS_STARTS = (0.99, 0.95, 0.9, 0.8, 0.5)
"""Large runs have narrow intervals near 100%, which an axis from zero would draw as one dot."""


def shows_rate(measured: Measurement) -> bool:
    """Whether to show the pass rate: it is gated, or else nothing is and the cases can pass or fail."""
    bounds = (measured.min_mean, measured.max_mean, measured.min, measured.max)
    return measured.min_pass_rate is not None or (bounds.count(None) == len(bounds) and not measured.scored)


def gated_rate(measured: Measurement) -> tuple[float | None, Bounds | None]:
    """The rate to which the threshold applies, and its interval."""
    if measured.corrected_pass_rate is None:
        return measured.pass_rate, measured.interval
    return measured.corrected_pass_rate, measured.corrected_interval


def score_plots(measured: Measurement) -> list[Plot]:
    """The plots of the mean score and of the metric, as far as each is gated or nothing else can be shown."""
    plots = []
    if (measured.min_mean, measured.max_mean) != (None, None):
        plots.append(score_plot("mean", measured.mean, measured.mean_interval, measured.min_mean, measured.max_mean))
    if (measured.min, measured.max) != (None, None) or not (plots or shows_rate(measured)):
        plots.append(score_plot(measured.metric, measured.value, measured.value_interval, measured.min, measured.max))
    return plots


def rate_plot(measured: Measurement, start: float = 0.0) -> Plot:
    """The plot of the pass rate, on an axis from `start` to 100%."""
    digits = 3 if start == AXIS_STARTS[0] else 1
    rate, interval = gated_rate(measured)
    corrected = "" if measured.corrected_pass_rate is None else " corrected"
    return Plot(
        name="pass rate",
        value=rate,
        label="nothing measured" if rate is None else percent(rate) + corrected,
        interval=interval,
        interval_label=" to ".join(f"{bound:.{digits}%}" for bound in interval or ()),
        threshold=measured.min_pass_rate,
        threshold_label="" if measured.min_pass_rate is None else f"needs {percent(measured.min_pass_rate)}",
        ends=(start, 1.0),
        end_labels=(percent(start), "100%"),
    )


def score_plot(
    name: str, value: float | None, interval: Bounds | None, least: float | None, most: float | None
) -> Plot:
    """The plot of a figure that has no known range, on an axis that is made to hold these numbers."""
    needs = f"{least:g}" if most is None and least is not None else ""
    if most is not None:
        needs = f"at most {most:g}" if least is None else f"{least:g} to {most:g}"
    numbers = [number for number in (0.0, least, most, value, *(interval or ())) if number is not None]
    low, high = min(numbers), 1.0 if 0.1 < max(numbers) <= 1 else max(numbers) * 1.1 or 1.0
    return Plot(
        name=name,
        value=value,
        label=f"no {name}" if value is None else f"{name} {value:.4g}",
        interval=interval,
        interval_label=" to ".join(f"{bound:.3g}" for bound in interval or ()),
        threshold=most if least is None else least,
        threshold_label=needs and f"needs {name} {needs}",
        ends=(low, high),
        end_labels=(f"{low:.3g}", f"{high:.3g}"),
        ceiling=least is None,
    )
