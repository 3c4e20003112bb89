"""What a log's header says of its run: the settings that make it a variant, and the figures that Inspect computed."""

from collections.abc import Iterator
from hashlib import sha256
from typing import Any

from msgspec.structs import asdict

from inspect_verdict.base import canonical_json, redact_settings, short_label
from inspect_verdict.evidence.logs.graders import TRANSPORT
from inspect_verdict.evidence.logs.layout import Header, Headline
from inspect_verdict.evidence.records import LoggedMetric

_ARGUMENTS = ("args.", "solver.", "steps.")


def settings_of(header: Header) -> dict[str, str]:
    """The settings by which an eval set tells two variants of a task apart, as dotted names and short texts."""
    spec, plan = header.eval, header.plan
    settings = {
        "file": spec.task_file,
        "version": spec.task_version or None,
        "args": spec.task_args,
        "solver": {"name": spec.solver, "args": spec.solver_args},
        "steps": [{step.solver: step.params or True} for step in plan.steps] if plan else None,
        "config": {**(spec.model_generate_config or {}), **((plan and plan.config) or {})},
        "model_args": spec.model_args,
        "roles": spec.model_roles,
        **{name: value for name, value in asdict(spec.config).items() if "_limit" in name},
    }
    kept = dict(_flat("", redact_settings(settings)))
    # An argument such as `style_key` is left out for its name, and may be all that tells two variants apart.
    # Four digits of a digest do that, and are too few to give away a real key.
    left_out = {path: text for path, text in _flat("", settings) if path not in kept and path.startswith(_ARGUMENTS)}
    return kept | ({"withheld": sha256(canonical_json(left_out)).hexdigest()[:4]} if left_out else {})


def _flat(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) or (isinstance(value, list) and path == "steps"):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not (path.endswith("config") and key in TRANSPORT) and not (
                path.startswith("roles") and key == "base_url"
            ):
                yield from _flat(f"{path}.{key}" if path else str(key), item)
    elif value is not None:
        yield path, short_label(value if isinstance(value, str) else canonical_json(value).decode())


def metrics_of(header: Header) -> tuple[LoggedMetric, ...]:
    """The metrics that a log holds."""
    if (results := header.results) is None:
        return ()
    # The first log format had one scorer, whose metrics stood beside it.
    scores = [(results.scorer, results.metrics)] if results.scorer else [(one, one.metrics) for one in results.scores]
    return tuple(
        LoggedMetric(
            score.scorer or score.name,
            score.name,
            name,
            score.reducer,
            _number(metric.value),
            _is_stock(header, score.scorer or score.name, name),
        )
        for score, metrics in scores
        for name, metric in metrics.items()
    )


def _is_stock(header: Header, scorer: str, metric: str) -> bool:
    own = (spec.metrics for spec in header.eval.scorers or () if scorer.startswith(spec.score_name or spec.name))
    declared = list(_declared(header.eval.metrics or list(own)))
    return not declared or any(one["name"] == f"inspect_ai/{metric}" and not one.get("options") for one in declared)


def _declared(metrics: Any) -> Iterator[dict[str, Any]]:
    """The metrics in a header's lists, and in its dicts of lists."""
    if isinstance(metrics, dict) and isinstance(metrics.get("name"), str):
        yield metrics
    elif isinstance(metrics, dict | list):
        for item in metrics.values() if isinstance(metrics, dict) else metrics:
            yield from _declared(item)


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) else None


def headline_of(header: Header) -> LoggedMetric | None:
    """The metric that the task names as its headline or, as in Inspect, the first."""
    named = (header.results and header.results.headline) or header.eval.headline_metric or Headline()
    metrics = metrics_of(header)
    matching = (
        metric
        for metric in metrics
        if named.scorer in (None, metric.scorer)
        and named.score in (None, metric.score)
        and named.metric in (None, metric.name)
        and named.reducer in (None, metric.reducer)
    )
    return next(matching, metrics[0] if metrics else None)
