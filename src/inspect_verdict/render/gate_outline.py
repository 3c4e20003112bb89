"""The outline of a gate's decision."""

from collections.abc import Sequence

from msgspec.structs import replace

from inspect_verdict.base.text import count, percent
from inspect_verdict.decide.causes import EXPLANATIONS
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.findings import Answer, Finding, Kind, by_run
from inspect_verdict.decide.measure import Measurement
from inspect_verdict.decide.outcomes import Cause
from inspect_verdict.evidence.records import RunInfo
from inspect_verdict.render.change_outline import change_outline
from inspect_verdict.render.lines import repeats_text
from inspect_verdict.render.outline import (
    Outline,
    Part,
    Plot,
    Row,
    Section,
    policy_text,
    run_record,
    run_time,
    run_title,
)
from inspect_verdict.render.terminal import HEADLINES

_AXIS_STARTS = (0.99, 0.95, 0.9, 0.8, 0.5)
# Gaps over all cases after which each slice is still assessed by itself. Any other gap leaves the slices undecided.
_NARROW = {*Cause, "error_rate", "min_cases", "min_source_groups", "confidence", "corrected_rate", "no_baseline"}
_NARROW |= {"task_not_run"}
_NARROW -= {Cause.OTHER_GRADER}


def gate_outline(decision: Decision) -> Outline:
    infos = [tally.run.info for tally in decision.tallies]
    subjects = [("Model", info.model) for info in infos[:1]] + [("Task", info.task) for info in infos[:1]]
    # The comparison's findings stand beside its own rows.
    theirs = set() if decision.comparison is None else set(map(id, decision.comparison.findings))
    own, measured = (
        by_run(found for found in decision.findings if id(found) not in theirs),
        by_run(decision.measurements),
    )
    outline = Outline(
        command="gate",
        answer=decision.decision,
        headline=HEADLINES[decision.decision],
        findings=decision.findings,
        runs={info.id: f"{run_title(info)}, {run_time(info)}" for info in infos},
        sections=tuple(_section(info, measured[info.id], [*own[None], *own[info.id]]) for info in infos),
        subjects=tuple(subjects if len(infos) == 1 else [("Evidence", count(len(infos), "run"))]),
        record=(
            ("Policy digest", decision.policy_digest),
            *(fact for tally in decision.tallies for fact in run_record("Run", tally)),
        ),
        policy=policy_text(decision.policy),
    )
    if decision.comparison is None:
        return outline
    compared = change_outline(decision.comparison)
    pairs = decision.comparison.pairs
    return replace(
        outline,
        headline=f"{outline.headline}, and {compared.headline}" if decision and compared.answer else outline.headline,
        sections=(*outline.sections, *compared.sections),
        subjects=(*outline.subjects, *compared.subjects[1:]),
        record=(*outline.record, *(fact for pair in pairs for fact in run_record("Baseline", pair.baseline))),
    )


def _section(info: RunInfo, measured: Sequence[Measurement], own: Sequence[Finding]) -> Section:
    plotted = filter(_shows_rate, measured)
    rates = [rate for m in plotted for rate in (m.min_pass_rate, *(_gated_rate(m)[1] or ())) if rate is not None]
    # Large runs have narrow intervals near 100%, which an axis from zero would draw as one dot.
    start = next((start for start in _AXIS_STARTS if start < min(rates, default=0)), 0.0)
    confidence = percent(measured[0].confidence) if measured else ""
    return Section(
        title=run_title(info),
        subtitle=run_time(info),
        axis=f"Result, with its one-sided {confidence} bounds, against the policy",
        rows=tuple(_row(measurement, own, start) for measurement in measured),
        notes=tuple(
            f"{m.check}: {repeats_text(m.repeats)}"
            for m in measured
            if m.repeats and m.repeats.cases and m.scope == "all" and _shows_rate(m)
        ),
    )


def _shows_rate(counted: Measurement) -> bool:
    return counted.min_pass_rate is not None or counted.min_mean is None


def _gated_rate(counted: Measurement) -> tuple[float | None, tuple[float, float] | None]:
    """The rate to which the threshold applies, and its interval."""
    if counted.corrected_pass_rate is None:
        return counted.pass_rate, counted.interval
    return counted.corrected_pass_rate, counted.corrected_interval


def _standing(counted: Measurement, findings: Sequence[Finding]) -> tuple[Answer, list[Finding]]:
    """Whether a row is met, and why not. One that was never assessed is not met, whatever its numbers."""
    blocking = [finding for finding in findings if finding.kind is not Kind.NOTE]
    of_check = [finding for finding in blocking if finding.check == counted.check]
    own = [finding for finding in of_check if finding.scope == counted.scope]
    if own := own or [finding for finding in of_check if finding.code == "critical" and counted.failed]:
        return Answer.of(own), own
    wider = [
        finding
        for finding in blocking
        if finding.kind is Kind.EVIDENCE
        and finding.scope == "all"
        and finding.check in (None, counted.check)
        and finding.code not in _NARROW
    ]
    # A run that stopped without an accept left its other thresholds open.
    wider += [finding for finding in findings if finding.code == "stopped_early" and blocking]
    return Answer.INDETERMINATE if wider else Answer.ACCEPT, wider


def _row(counted: Measurement, of_run: Sequence[Finding], start: float) -> Row:
    standing, findings = _standing(counted, of_run)
    corrected = counted.corrected_pass_rate is not None
    rate = [_rate_plot(counted, start)] if _shows_rate(counted) else []
    mean = [] if counted.min_mean is None else [_mean_plot(counted, counted.min_mean)]
    parts = (
        Part(counted.passed, "passed", "good"),
        Part(counted.failed, "failed", "bad"),
        *(Part(size, f"unmeasured: {EXPLANATIONS[cause].label}", "unsure") for cause, size in counted.causes.items()),
        Part(counted.not_applicable, "not applicable", "neutral"),
    )
    passing = f"{counted.passed:,} of {count(counted.passed + counted.failed, 'measured case')} passed"
    judged = f"By the judge alone, {percent(counted.pass_rate or 0)} passed."
    results = [
        *(f"{passing}{' by the judge' * corrected} ({plot.label})" for plot in rate),
        *(plot.label for plot in mean),
    ]
    needs = ", ".join(plot.threshold_label.removeprefix("needs ") for plot in (*rate, *mean))
    return Row(
        check=counted.check,
        scope=counted.scope,
        standing=standing,
        findings=tuple(findings),
        plots=(*rate, *mean),
        parts=tuple(part for part in parts if part.size),
        cells={
            "Passed": f"{counted.passed:,}",
            "Failed": f"{counted.failed:,}",
            "Unmeasured": f"{counted.unmeasured:,}",
            "Result": ", ".join(plot.label for plot in (*rate, *mean)),
            "Interval": ", ".join(plot.interval_label for plot in (*rate, *mean) if plot.interval),
            "Needs": needs,
        },
        summary=f"{', '.join(results)}; the policy needs {needs}.",
        aside=judged * corrected,
    )


def _rate_plot(counted: Measurement, start: float) -> Plot:
    digits = 3 if start == _AXIS_STARTS[0] else 1
    rate, interval = _gated_rate(counted)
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


def _mean_plot(counted: Measurement, least: float) -> Plot:
    """A graded score has no known range, so its axis is only made to hold these numbers."""
    mean, numbers = counted.mean, (0.0, least, counted.mean or 0.0, *(counted.mean_interval or ()))
    low, high = min(numbers), 1.0 if max(numbers) <= 1 else max(numbers) * 1.1
    return Plot(
        value=mean,
        label="no mean" if mean is None else f"mean {mean:.4g}",
        interval=counted.mean_interval,
        interval_label=" to ".join(f"{bound:.3g}" for bound in counted.mean_interval or ()),
        threshold=least,
        threshold_label=f"needs mean {least:g}",
        ends=(low, high),
        end_labels=(f"{low:.3g}", f"{high:.3g}"),
    )
