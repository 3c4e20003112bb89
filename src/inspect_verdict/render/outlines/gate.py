"""The outline of a gate's decision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isclose

from msgspec.structs import replace

from inspect_verdict.base import VERSION, count, percent
from inspect_verdict.decide import (
    BUDGETS,
    EXPLANATIONS,
    Answer,
    Assessment,
    Comparison,
    Decision,
    Measurement,
    Standing,
    by_run,
    logged_headline,
)
from inspect_verdict.evidence import RunInfo
from inspect_verdict.render.badges import ANSWERS, Badge
from inspect_verdict.render.outlines.comparison import comparison_outline
from inspect_verdict.render.outlines.outline import (
    CheckRow,
    Outline,
    RunSection,
    Segment,
    policy_text,
    repeat_notes,
    run_record,
    standing_of,
)
from inspect_verdict.render.outlines.plots import (
    AXIS_STARTS,
    gated_rate,
    rate_plot,
    score_plot,
    score_plots,
    shows_rate,
)
from inspect_verdict.render.outlines.suite import task_rows
from inspect_verdict.render.run_names import run_heading, run_time, run_title, variants

_CELLS = ("Passed", "Failed", "Unmeasured", "Scored", "N/A", "Waived", "Result", "Interval", "Needs")
_HEADLINES = {
    Answer.ACCEPT: "every required check meets the policy",
    Answer.REJECT: "measured quality is below the policy",
    Answer.INDETERMINATE: "the evidence is not enough to decide",
}


def gate_outline(decision: Decision) -> Outline:
    """What every view says of a gate's decision."""
    infos = [card.run.info for card in decision.scorecards]
    subjects = [("Model", info.model) for info in infos[:1]] + [("Task", info.task) for info in infos[:1]]
    one_model = len({info.model for info in infos}) == 1
    own = by_run(one for one in decision.assessments if one.baseline_run is None)
    measured, every = by_run(decision.measurements), by_run(decision.assessments)
    variant, start = variants(infos), _axis_start(decision.measurements)
    tasks = task_rows(decision, variant)
    badges = {info.id: ANSWERS[Answer.of(every[info.id])] if len(infos) > 1 else None for info in infos}
    badges |= {row.run: row.badge for row in tasks if row.run}
    sections = (_section(i, variant[i.id], measured[i.id], own[i.id], badges[i.id], start) for i in infos)
    outline = Outline(
        command="gate",
        answer=decision.decision,
        headline=_headline(decision),
        tasks=tasks,
        findings=decision.findings,
        runs={info.id: f"{run_title(info, variant[info.id])}, {run_time(info)}" for info in infos},
        sections=tuple(sections),
        subjects=tuple(
            subjects if len(infos) == 1 else [*subjects[:one_model], ("Evidence", count(len(infos), "run"))]
        ),
        record=(
            ("Policy digest", decision.policy_digest),
            ("Decided", f"{decision.time:%Y-%m-%d %H:%M} UTC, by inspect-verdict {VERSION}"),
            *(fact for card in decision.scorecards for fact in run_record("Run", card)),
        ),
        policy=policy_text(decision.policy),
    )
    return outline if decision.comparison is None else _with_comparison(outline, decision.comparison)


def _with_comparison(outline: Outline, comparison: Comparison) -> Outline:
    """A gate's outline with each run's change from the baseline below its own results."""
    compared = comparison_outline(comparison, in_gate=True)
    order = {run: place for place, run in enumerate(outline.runs)}
    both_accept = outline.answer is Answer.ACCEPT and compared.answer
    return replace(
        outline,
        headline=f"{outline.headline}, and {compared.headline}" if both_accept else outline.headline,
        sections=tuple(sorted((*outline.sections, *compared.sections), key=lambda part: order[part.run])),
        subjects=(*outline.subjects, *compared.subjects[1:]),
        record=(
            *outline.record,
            *(fact for pair in comparison.pairs for fact in run_record("Baseline", pair.baseline)),
        ),
    )


def _headline(decision: Decision) -> str:
    failed = [one for one in decision.assessments if one.status is Standing.FAILED and not one.advisory]
    if failed and all(one.baseline_run for one in failed):
        return "the candidate is worse than the baseline"
    return "a budget is exceeded" if failed and all(map(_is_budget, failed)) else _HEADLINES[decision.decision]


def _is_budget(assessment: Assessment) -> bool:
    return assessment.check is None and assessment.criterion in BUDGETS.values()


def _axis_start(measured: Sequence[Measurement]) -> float:
    """Where the axis of pass rates begins. All runs share it, so that they can be compared by eye."""
    plotted = filter(shows_rate, measured)
    rates = [rate for m in plotted for rate in (m.min_pass_rate, *(gated_rate(m)[1] or ())) if rate is not None]
    return next((start for start in AXIS_STARTS if start < min(rates, default=0)), 0.0)


def _section(
    info: RunInfo,
    variant: str,
    measured: Sequence[Measurement],
    own: Sequence[Assessment],
    badge: Badge | None,
    start: float,
) -> RunSection:
    confidence = percent(measured[0].confidence) if measured else ""
    by_check: dict[str | None, list[Assessment]] = defaultdict(list)
    for assessment in own:
        by_check[assessment.check].append(assessment)
    rows = [_row(m, [*by_check[None], *by_check[m.check]], start) for m in measured]
    return RunSection(
        run=info.id,
        badge=badge,
        heading=(run_heading(info, variant),),
        title=run_title(info, variant),
        subtitle=run_time(info),
        axis=f"Result, with its one-sided {confidence} bounds, against the policy",
        rows=(*rows, *map(_budget_row, filter(_is_budget, own))),
        notes=tuple(_notes(info, [m for m in measured if m.scope == "all" and m.required], rows)),
    )


def _notes(info: RunInfo, measured: Sequence[Measurement], rows: Sequence[CheckRow]) -> Iterator[str]:
    """The figures that the rows do not show: the log's own headline, and those of several epochs."""
    shown = [plot.value for row in rows if row.scope == "all" for plot in row.plots if plot.value is not None]
    logged = logged_headline(info)
    if logged and logged.value is not None and shown and not any(isclose(logged.value, one) for one in shown):
        yield f"The log's own headline is {logged.score} {logged.name} {logged.value:.4g}."
    for m in measured:
        if m.better == "lower":
            yield f"{m.check}: lower is better."
        if info.epochs > 1 and m.reducer != "all" and m.every_epoch_rate is not None:
            every = f"Every epoch passed on {percent(m.every_epoch_rate)} of the cases"
            yield f"{m.check}: each case counts as the {m.reducer} of its epochs. {every}."
        yield from repeat_notes(m.check, m.repeats) if shows_rate(m) else ()


def _budget_row(assessed: Assessment) -> CheckRow:
    name, needs = assessed.criterion, f"at most {assessed.bound:g}"
    plot = replace(score_plot(name, assessed.value, None, None, assessed.bound), threshold_label=f"needs {needs}")
    return CheckRow(
        check=next(key for key, resource in BUDGETS.items() if resource == name).removeprefix("max_"),
        scope="all",
        standing=assessed.status,
        findings=assessed.findings,
        plots=(plot,),
        parts=(),
        cells=dict.fromkeys(_CELLS, "") | {"Result": plot.label, "Needs": needs},
        summary=f"{plot.label}; the policy needs {needs}.",
        advisory=assessed.advisory,
    )


def _row(counted: Measurement, around: Sequence[Assessment], start: float) -> CheckRow:
    own = [one for one in around if (one.check, one.scope) == (counted.check, counted.scope)]
    standing, findings = standing_of(own, [one for one in around if one.scope == "all"])
    corrected = counted.corrected_pass_rate is not None
    rate, scores = [rate_plot(counted, start)] * shows_rate(counted), score_plots(counted)
    parts = (
        Segment(counted.passed, "passed", "good"),
        Segment(counted.failed, "failed", "bad"),
        Segment(counted.scored, "scored", "neutral"),
        *(Segment(n, f"unmeasured: {EXPLANATIONS[cause].label}", "unsure") for cause, n in counted.causes.items()),
        Segment(counted.not_applicable, "not applicable", "neutral"),
        Segment(counted.waived, "waived", "neutral"),
    )
    passing = f"{counted.passed:,} of {count(counted.passed + counted.failed, 'measured case')} passed"
    if counted.repeats and counted.reducer != "all":
        passing = f"the pass rate is the {counted.reducer} of each case's epochs"
    judged = f"By the judge alone, {percent(counted.pass_rate or 0)} passed."
    results = [*(f"{passing}{' by the judge' * corrected} ({p.label})" for p in rate), *(p.label for p in scores)]
    plots = (*rate, *scores)
    needs = ", ".join(plot.threshold_label.removeprefix("needs ") for plot in plots if plot.threshold_label)
    counts = (f"{size:,}" for size in (counted.passed, counted.failed, counted.unmeasured))
    others = (f"{size:,}" if size else "" for size in (counted.scored, counted.not_applicable, counted.waived))
    intervals = ", ".join(plot.interval_label for plot in plots if plot.interval)
    return CheckRow(
        check=counted.check,
        scope=counted.scope,
        standing=standing,
        findings=tuple(findings),
        plots=plots,
        parts=tuple(part for part in parts if part.size),
        cells=dict(zip(_CELLS, (*counts, *others, ", ".join(p.label for p in plots), intervals, needs), strict=True)),
        summary=", ".join(results) + (f"; the policy needs {needs}." if needs else "."),
        aside=judged * corrected,
        advisory=any(one.advisory for one in own),
    )
