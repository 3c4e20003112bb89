"""What the system under test used: dollars, tokens and seconds for each trial."""

from collections.abc import Callable, Sequence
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

    What was not reported is unmeasured. At best it was nothing.
    """
    ended = [a for a in run.attempts if a.final and not (a.result.errored or a.result.cancelled or a.result.unanswered)]
    amounts = [amount for attempt in ended if (amount := getattr(attempt, resource)) is not None]
    unreported = tuple(dict.fromkeys(attempt.case_id for attempt in ended if getattr(attempt, resource) is None))
    words, show = _WORDS[resource]

    def metric(values: Sequence[float], verb: str, best: Metric | None = None) -> Metric:
        value = None if not values else _p95(values) if resource == "seconds" else fsum(values) / len(values)
        return Metric(
            name=resource,
            value=value,
            description=f"{words} {verb} {show(value or 0)}",
            show=show,
            best=best,
            rounding=1e-12,
        )

    expected = max(len(ended), run.info.dataset_cases * run.info.epochs)
    least = metric([*amounts, *[0] * (expected - len(amounts))], "is at least")
    return Used(metric(amounts, "is", least if amounts else None), unreported)


def _p95(values: Sequence[float]) -> float:
    return sorted(values)[ceil(0.95 * len(values)) - 1]


_WORDS: dict[Resource, tuple[str, Callable[[float], str]]] = {
    "cost": ("The cost of a case", "${:.4g}".format),
    "tokens": ("The use of a case", "{:,.6g} tokens".format),
    "seconds": ("The 95th percentile of a case's time", "{:.4g} s".format),
}
