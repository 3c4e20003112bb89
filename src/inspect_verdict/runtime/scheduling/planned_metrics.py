"""The metrics that a running task's log will hold, as far as its plan names them."""

from collections.abc import Iterator
from typing import Any

from inspect_ai.log import EvalSpec
from msgspec.structs import replace

from inspect_verdict.evidence import RunInfo, headline_of, layout, metrics_of
from inspect_verdict.runtime.scheduling.trials import as_logged


def with_planned_metrics(info: RunInfo, task: EvalSpec) -> RunInfo:
    """The run with its metrics and headline, without values, so that a stop is about the figure that is gated."""
    spec = as_logged(task, layout.Spec)
    declared = [(scorer.score_name or scorer.name, spec.metrics or scorer.metrics) for scorer in spec.scorers or ()]
    scores = [score for scorer, metrics in declared for score in _scores(scorer, scorer, metrics)]
    header = layout.Header(spec, results=layout.Results(scores=scores))
    return replace(info, metrics=metrics_of(header), headline=headline_of(header))


def _scores(scorer: str, name: str, metrics: Any) -> Iterator[layout.ResultScore]:
    """`metrics` is one metric, a list, or a dict with a list for each key of the score."""
    if isinstance(metrics, list):
        for metric in metrics:
            yield from _scores(scorer, name, metric)
    elif isinstance(metrics, dict) and isinstance(metrics.get("name"), str):
        yield layout.ResultScore(name, scorer, metrics={metrics["name"].rpartition("/")[2]: layout.ResultMetric()})
    elif isinstance(metrics, dict):
        for key, own in metrics.items():
            yield from _scores(scorer, key, own)
