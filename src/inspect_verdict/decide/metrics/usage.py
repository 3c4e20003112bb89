"""What the system under test used: dollars, tokens and seconds for each trial."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from math import ceil, fsum
from typing import Literal, NamedTuple

from inspect_verdict.decide.metrics.metric import Metric
from inspect_verdict.evidence import Run

Resource = Literal["cost", "tokens", "seconds"]


class Used(NamedTuple):
    """A metric of usage, and the cases that did not report theirs."""

    metric: Metric
    unreported: tuple[str, ...]


def usage(run: Run, resource: Resource) -> Used:
    """The mean cost or tokens of a trial, or the 95th percentile of its seconds, over the trials that ended.

    What was not reported is unmeasured. At best it was nothing. A trial that errored or was cancelled used at least
    what it reports, so that counts in the best case and, if it is above the rest, in the worst.
    """
    trials = [attempt for attempt in run.attempts if attempt.final and not attempt.result.unanswered]
    ended = [attempt for attempt in trials if not (attempt.result.errored or attempt.result.cancelled)]
    amounts = [amount for attempt in ended if (amount := getattr(attempt, resource)) is not None]
    partial = [getattr(one, resource) or 0 for one in trials if one.result.errored or one.result.cancelled]
    unreported = tuple(dict.fromkeys(attempt.case_id for attempt in ended if getattr(attempt, resource) is None))
    words, show = _WORDS[resource]

    def metric(values: Sequence[float], verb: str) -> Metric:
        value = None if not values else _p95(values) if resource == "seconds" else fsum(values) / len(values)
        return Metric(
            name=resource,
            value=value,
            description=f"{words} {verb} {show(value or 0)}",
            show=show,
            rounding=1e-12,
        )

    seen = metric(amounts, "is")
    if seen.value is None:
        return Used(seen, unreported)
    unknown = max(len(trials), run.info.dataset_cases * run.info.epochs) - len(amounts) - len(partial)
    least = metric([*amounts, *partial, *[0] * unknown], "is at least")
    above = [amount for amount in partial if amount > seen.value]
    return Used(replace(seen, best=least, worst=metric([*amounts, *above], "is") if above else None), unreported)


def _p95(values: Sequence[float]) -> float:
    return sorted(values)[ceil(0.95 * len(values)) - 1]


_WORDS: dict[Resource, tuple[str, Callable[[float], str]]] = {
    "cost": ("The cost of a case", "${:.4g}".format),
    "tokens": ("The use of a case", "{:,.6g} tokens".format),
    "seconds": ("The 95th percentile of a case's time", "{:.4g} s".format),
}
