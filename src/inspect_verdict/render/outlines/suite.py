"""The table with which a suite's decision starts: one row for each task."""

from collections import Counter
from collections.abc import Mapping, Sequence

from inspect_verdict.base import listing, percent, points
from inspect_verdict.decide import (
    EXPLANATIONS,
    Answer,
    Assessment,
    CheckChange,
    Decision,
    Finding,
    FindingKind,
    Measurement,
    Standing,
    by_run,
    findings_of,
    headline_check,
)
from inspect_verdict.evidence import RunInfo
from inspect_verdict.render.badges import ANSWERS, STANDINGS, Badge
from inspect_verdict.render.outlines.outline import TaskRow
from inspect_verdict.render.outlines.plots import rate_plot, score_plots
from inspect_verdict.render.run_names import run_time

_COLUMNS = ("Model", "Variant", "Figure", "Value", "Interval", "Baseline", "Change", "Limit", "Also")
_NO_RUN = Badge("No run", "unsure")
_THRESHOLDS = ("pass_rate", "mean", "figure", "confidence")
_REASONS = {cause.value: explanation.label for cause, explanation in EXPLANATIONS.items()} | {
    "regression": "regressed",
    "margin": "margin undecided",
    "critical": "critical check failed",
    "corrected_rate": "corrected rate",
    "cost": "over cost budget",
    "tokens": "over token budget",
    "seconds": "over time budget",
    "no_usage": "usage not reported",
    "unfinished": "unfinished",
    "task_not_listed": "not in the policy",
    "min_cases": "too few cases",
    "min_source_groups": "too few sources",
    "error_rate": "too many errors",
    "direction": "direction unknown",
    "run_added": "no baseline run",
    "no_pairs": "nothing to compare",
    "incomparable": "incomparable",
    "cases_added": "cases added",
    "cases_removed": "cases removed",
    "cases_changed": "cases changed",
}
"""A few words for the commoner codes of findings. The findings themselves follow the table."""


def task_rows(decision: Decision, variants: Mapping[str, str]) -> tuple[TaskRow, ...]:
    """A row for each run and for each task that has none. Runs of one task, under a plain policy, are no suite."""
    infos = [card.run.info for card in decision.scorecards]
    absent = {one.task: one.advisory for one in decision.assessments if one.criterion == "task_run" and one.task}
    absent |= {one.task: False for one in decision.report.unstarted}
    if len({info.task for info in infos} | absent.keys()) < 2:
        return ()
    measured, assessed = by_run(decision.measurements), by_run(decision.assessments)
    changes = decision.comparison.checks_by_run if decision.comparison is not None else by_run(())
    models, repeats = len({info.model for info in infos}) > 1, Counter((info.task, info.model) for info in infos)
    rows = []
    for info in infos:
        cells = dict.fromkeys(_COLUMNS, "") | {"Model": info.model * models}
        cells["Variant"] = (variants[info.id] or run_time(info)) if repeats[info.task, info.model] > 1 else ""
        if measurement := _main_check(info, measured[info.id], assessed[info.id]):
            change = next((one for one in changes[info.id] if one.check == measurement.check), None)
            cells |= _figures(measurement, change, _limit_standing(measurement, assessed[info.id]))
        cells["Also"] = _other_blockers(assessed[info.id], measurement.check if measurement else None)
        rows.append(TaskRow(info.task, info.id, _status(assessed[info.id]), cells))
    for task, advisory in absent.items():
        rows.append(TaskRow(task, None, _advisory(_NO_RUN) if advisory else _NO_RUN, dict.fromkeys(_COLUMNS, "")))
    return tuple(rows)


def _other_blockers(assessed: Sequence[Assessment], check: str | None) -> str:
    """What blocks a run apart from the limit on the `check` that its row shows, worst first."""
    found = (one for one in findings_of(assessed) if one.kind is not FindingKind.NOTE)
    others = (one for one in found if not (one.code in _THRESHOLDS and (one.check, one.scope) == (check, "all")))
    return listing(list(dict.fromkeys(map(_reason, others))), 2)


def _reason(finding: Finding) -> str:
    if finding.scope != "all":
        return finding.scope
    if finding.code in _THRESHOLDS:
        return f"{finding.check} {'not met' if finding.kind is FindingKind.QUALITY else 'undecided'}"
    return _REASONS.get(finding.code, "see its findings")


def _limit_standing(measurement: Measurement, assessed: Sequence[Assessment]) -> str:
    """How the row's limit stands, where something else rejects the run, so that it is not taken for the cause."""
    own = (one for one in assessed if (one.check, one.scope, one.baseline_run) == (measurement.check, "all", None))
    standing = Standing.worst(own)
    misleads = Answer.of(assessed) is Answer.REJECT and standing is not Standing.FAILED
    return f" ({STANDINGS[standing].word.lower()})" * misleads


def _status(assessed: Sequence[Assessment]) -> Badge:
    deciding = [one for one in assessed if not one.advisory and one.criterion != "waiver"]
    return ANSWERS[Answer.of(deciding)] if deciding else _advisory(STANDINGS[Standing.worst(assessed)])


def _advisory(badge: Badge) -> Badge:
    return Badge(f"{badge.word} (advisory)", "neutral")


def _main_check(info: RunInfo, measured: Sequence[Measurement], assessed: Sequence[Assessment]) -> Measurement | None:
    """The check that stands worst and, among equals, the headline."""
    headline, order = headline_check(info), list(Standing)

    def rank(measurement: Measurement) -> tuple[int, bool, bool]:
        standing = Standing.worst(one for one in assessed if one.check == measurement.check)
        return order.index(standing), not measurement.required, measurement.check != headline

    return min((measurement for measurement in measured if measurement.scope == "all"), key=rank, default=None)


def _figures(measurement: Measurement, change: CheckChange | None, standing: str) -> dict[str, str]:
    """The figure that is gated, and its baseline over the cases that both runs measured."""
    scores = score_plots(measurement)
    plot = scores[-1] if scores else rate_plot(measurement)
    bounds = {key: getattr(measurement, key) for key in ("min", "max", "min_mean", "max_mean")}
    limits = [f"{key} {bound:g}" for key, bound in bounds.items() if bound is not None]
    limits += [f"pass rate {percent(measurement.min_pass_rate)}"] if measurement.min_pass_rate is not None else []
    limits = [", ".join(limits) + standing] if limits else []
    limits += [f"margin {change.margin:g}"] if change and change.margin is not None else []
    show = "{:.4g}".format if scores else percent
    cells = {
        "Figure": f"{measurement.check} {plot.name}",
        "Value": "-" if plot.value is None else show(plot.value),
        "Interval": plot.interval_label,
        "Limit": ", ".join(limits),
    }
    moved = change and ((scores and change.mean) or change)
    if not (change and moved) or moved.baseline is None or moved.delta is None:
        return cells
    # Where lower is better the comparison follows the score, which is the share that did not pass.
    flipped = not scores and change.better == "lower"
    before, delta = (1 - moved.baseline, -moved.delta) if flipped else (moved.baseline, moved.delta)
    if (change.measure == "logged") != (bool(scores) and plot.interval is None):
        return cells
    return cells | {
        "Baseline": show(before),
        "Change": (f"{delta:+.3g}" if delta else "0") if scores else points(delta),
    }
