"""The watch for each thing that a policy asks of a scope. It follows `criteria.quality` and `criteria.regression`."""

from collections.abc import Iterator
from operator import attrgetter

from inspect_verdict.decide.criteria.risk import rate_is_estimated
from inspect_verdict.decide.scorecard.meaning import Meaning
from inspect_verdict.decide.scorecard.paired_scopes import PairedScope
from inspect_verdict.decide.scorecard.scopes import Scope
from inspect_verdict.decide.stopping.levels import StopLevels
from inspect_verdict.decide.stopping.means import RATE, RATE_CHANGE, MarginWatch, MeanWatch, Quantity
from inspect_verdict.decide.stopping.watches import RateWatch, RegressionWatch, Watch
from inspect_verdict.stats import gives_fractions

NO_SCALE = "its mean needs a `scale`, since a score that was not run could be anything"
FROM_LOG = "its figure is the task's own, which only the full run gives"


def own_watches(scope: Scope, levels: StopLevels) -> Iterator[Watch]:
    """One watch for each of a scope's thresholds. `levels` are for those that `confidence` applies to."""
    limits, meaning = scope.limits, scope.column.meaning
    if limits.critical or limits.min_pass_rate is not None:
        held = levels if rate_is_estimated(scope) else StopLevels()
        if meaning.reduces and gives_fractions(meaning.reducer) and not limits.critical:
            yield MeanWatch(scope, RATE, held, "min_pass_rate", limits.min_pass_rate or 0.0)
        else:
            yield RateWatch(scope, held)
    for key in ("min_mean", "max_mean", "min", "max"):
        if (bound := getattr(limits, key)) is None:
            continue
        quantity = mean_quantity(meaning) if key.endswith("mean") else figure_quantity(scope)
        if isinstance(quantity, str):
            yield Watch(scope, quantity)
        elif quantity.lower != key.startswith("max"):
            yield Watch(scope, f"{key} bounds it on its better side")
        else:
            ideal = quantity.criterion == "figure" and quantity.height(bound) == quantity.width
            yield MeanWatch(scope, quantity, StopLevels() if ideal else levels, key, bound)


def compared_watches(scope: Scope, paired: PairedScope, levels: StopLevels) -> Iterator[Watch]:
    """One watch for each change from the baseline that the policy limits."""
    if not paired.comparable:
        yield Watch(scope, "it is incomparable with the baseline")
        return
    if paired.margin is None:
        yield RegressionWatch(scope, paired)
        return
    if paired.compares_rate:
        yield MarginWatch(scope, RATE_CHANGE, levels, paired)
    if paired.compares_mean:
        if scale := paired.after.requirement.scale:
            if paired.after.meaning.counts_successes:
                # The reducer gives 0 to 1, while the comparison still allows for the whole scale.
                scale = 0.0, max(scale[1] - scale[0], 1.0)
            yield MarginWatch(scope, Quantity("mean_change", attrgetter("value"), scale, paired.lower), levels, paired)
        else:
            yield Watch(scope, NO_SCALE)
    if paired.compares_logged or (paired.means_figure and _may_be_logged(scope)):
        yield Watch(scope, FROM_LOG)


def mean_quantity(meaning: Meaning) -> Quantity | str:
    """A check's mean score, or why it has no bounds."""
    scale = meaning.scale
    return Quantity("mean", attrgetter("value"), scale, meaning.better == "lower") if scale else NO_SCALE


def figure_quantity(scope: Scope) -> Quantity | str:
    """A check's figure as `metrics.figure` computes it, or why it is no mean of bounded numbers."""
    meaning, graded = scope.column.meaning, scope.column.graded
    lower = meaning.better == "lower"
    if _may_be_logged(scope):
        return FROM_LOG
    stated = mean_quantity(meaning)
    if isinstance(stated, str) and not meaning.is_judge and (graded or meaning.metric != "accuracy"):
        return stated
    if meaning.is_judge or (meaning.reducer == "all" and meaning.epochs > 1 and not graded):
        return Quantity("figure", lambda one: None if one.rate is None else abs(lower - one.rate), (0.0, 1.0), lower)
    return Quantity("figure", attrgetter("value"), (0.0, 1.0) if isinstance(stated, str) else stated.scale, lower)


def _may_be_logged(scope: Scope) -> bool:
    """A task's own metric may agree with the mean on the cases so far, and not on all."""
    meaning = scope.column.meaning
    return scope.column.from_log or meaning.whole or (meaning.logged is not None and not meaning.logged.stock)
