"""The system under test must stay within its budgets of cost, tokens and time."""

from collections.abc import Iterator

from msgspec.structs import replace

from inspect_verdict.base import count
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.usage import Resource, usage
from inspect_verdict.decide.results import Assessment, Standing
from inspect_verdict.decide.scorecard.cards import Scorecard

BUDGETS: dict[str, Resource] = {
    "max_cost_per_case": "cost",
    "max_tokens_per_case": "tokens",
    "max_p95_seconds": "seconds",
}
_REMEDIES = {"cost": "Give Inspect the model's prices (--model-cost-config)."}


def budgets(card: Scorecard, fully_measured: bool) -> Iterator[Assessment]:
    """Assess each budget. Unless the run is `fully_measured`, only what it has already spent can decide."""
    for key, resource in BUDGETS.items():
        if (most := getattr(card.policy, key)) is None:
            continue
        metric, unreported = usage(card.run, resource)
        threshold = Threshold(metric, most, None, f"{key} {most:g}", ceiling=True)
        assessed = threshold.assess(card.subject, fully_measured and not unreported, (resource, "no_usage"))
        if unreported and assessed.status is Standing.UNDECIDED:
            problem = f"{key} cannot be checked, as {count(len(unreported), 'case')} reported no {resource}"
            remedy = _REMEDIES.get(resource, "Use a provider that reports it.")
            assessed = replace(assessed, findings=(card.subject.shortfall("no_usage", problem, remedy, unreported),))
        yield assessed
