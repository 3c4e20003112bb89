"""The outline of a gate's decision."""

from collections.abc import Sequence

from msgspec.structs import replace

from inspect_verdict.base.text import count, percent
from inspect_verdict.decide.causes import EXPLANATIONS
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.findings import Answer, Finding, Kind
from inspect_verdict.decide.measure import Measurement
from inspect_verdict.decide.tally import Tally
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


def gate_outline(decision: Decision) -> Outline:
    infos = [tally.run.info for tally in decision.tallies]
    subjects = [("Model", info.model) for info in infos[:1]] + [("Task", info.task) for info in infos[:1]]
    outline = Outline(
        command="gate",
        answer=decision.decision,
        headline=HEADLINES[decision.decision],
        findings=decision.findings,
        runs={info.id: f"{run_title(info)}, {run_time(info)}" for info in infos},
        sections=tuple(_section(decision, tally) for tally in decision.tallies),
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
        sections=(*outline.sections, *compared.sections),
        subjects=(*outline.subjects, *compared.subjects[1:]),
        record=(*outline.record, *(fact for pair in pairs for fact in run_record("Baseline", pair.baseline))),
    )


def _section(decision: Decision, tally: Tally) -> Section:
    info = tally.run.info
    measured = [measurement for measurement in decision.measurements if measurement.run == info.id]
    # The comparison's findings stand beside its own rows.
    compared = set() if decision.comparison is None else set(map(id, decision.comparison.findings))
    own = (finding for finding in decision.findings if id(finding) not in compared)
    blocking = [finding for finding in own if finding.kind is not Kind.NOTE and finding.run in (None, info.id)]
    plotted = filter(_shows_rate, measured)
    rates = [rate for m in plotted for rate in (m.pass_rate, m.min_pass_rate, *(m.interval or ())) if rate is not None]
    # Large runs have narrow intervals near 100%, which an axis from zero would draw as one dot.
    start = next((start for start in _AXIS_STARTS if start < min(rates, default=0)), 0.0)
    confidence = percent(measured[0].confidence) if measured else ""
    return Section(
        title=run_title(info),
        subtitle=run_time(info),
        axis=f"Result, with its one-sided {confidence} bounds, against the policy",
        rows=tuple(_row(measurement, blocking, start) for measurement in measured),
        notes=tuple(
            f"{m.check}: {repeats_text(m.repeats)}"
            for m in measured
            if m.repeats and m.repeats.cases and m.scope == "all" and _shows_rate(m)
        ),
    )


def _shows_rate(counted: Measurement) -> bool:
    return counted.min_pass_rate is not None or counted.min_mean is None


def _findings(counted: Measurement, blocking: Sequence[Finding]) -> list[Finding]:
    """Why a row is not met. One that was never assessed, for a fault of its run or its check, is not met either."""
    of_check = [finding for finding in blocking if finding.check == counted.check]
    if own := [finding for finding in of_check if finding.scope == counted.scope]:
        return own
    if counted.failed and (critical := [finding for finding in of_check if finding.code == "critical"]):
        return critical
    unread = [] if counted.passed + counted.failed else of_check
    return [
        finding for finding in blocking if finding.kind is Kind.EVIDENCE and (not finding.check or finding in unread)
    ]


def _row(counted: Measurement, blocking: Sequence[Finding], start: float) -> Row:
    findings = _findings(counted, blocking)
    rate = [_rate_plot(counted, start)] if _shows_rate(counted) else []
    mean = [] if counted.min_mean is None else [_mean_plot(counted, counted.min_mean)]
    parts = (
        Part(counted.passed, "passed", "good"),
        Part(counted.failed, "failed", "bad"),
        *(Part(size, f"unmeasured: {EXPLANATIONS[cause].label}", "unsure") for cause, size in counted.causes.items()),
        Part(counted.not_applicable, "not applicable", "neutral"),
    )
    passing = f"{counted.passed:,} of {count(counted.passed + counted.failed, 'measured case')} passed"
    results = [*(f"{passing} ({plot.label})" for plot in rate), *(plot.label for plot in mean)]
    needs = ", ".join(plot.threshold_label.removeprefix("needs ") for plot in (*rate, *mean))
    return Row(
        check=counted.check,
        scope=counted.scope,
        standing=Answer.of(findings),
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
    )


def _rate_plot(counted: Measurement, start: float) -> Plot:
    digits = 3 if start == _AXIS_STARTS[0] else 1
    return Plot(
        value=counted.pass_rate,
        label="nothing measured" if counted.pass_rate is None else percent(counted.pass_rate),
        interval=counted.interval,
        interval_label=" to ".join(f"{bound:.{digits}%}" for bound in counted.interval or ()),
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
