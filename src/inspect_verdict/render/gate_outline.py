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
    Decision,
    Measurement,
    Standing,
    by_run,
    logged_headline,
)
from inspect_verdict.evidence import RunInfo
from inspect_verdict.render.change_outline import change_outline
from inspect_verdict.render.figures import AXIS_STARTS, bounded_plot, gated_rate, rate_plot, score_plots, shows_rate
from inspect_verdict.render.outline import (
    Outline,
    Part,
    Row,
    Section,
    policy_text,
    repeat_notes,
    run_heading,
    run_record,
    run_time,
    run_title,
    standing_of,
)
from inspect_verdict.render.suite import task_rows

_CELLS = ("Passed", "Failed", "Unmeasured", "Scored", "N/A", "Waived", "Result", "Interval", "Needs")
HEADLINES = {
    Answer.ACCEPT: "every required check meets the policy",
    Answer.REJECT: "measured quality is below the policy",
    Answer.INDETERMINATE: "the evidence is not enough to decide",
}


def gate_outline(decision: Decision) -> Outline:
    infos = [card.run.info for card in decision.scorecards]
    subjects = [("Model", info.model) for info in infos[:1]] + [("Task", info.task) for info in infos[:1]]
    one_model = len({info.model for info in infos}) == 1
    own = by_run(one for one in decision.assessments if one.baseline_run is None)
    measured, every = by_run(decision.measurements), by_run(decision.assessments)
    tasks, start = task_rows(decision), _axis_start(decision.measurements)
    answers = {info.id: f" ({Answer.of(every[info.id])})" if len(infos) > 1 else "" for info in infos}
    answers |= {row.run: f" ({row.mark.word.lower()})" for row in tasks if row.run}
    outline = Outline(
        command="gate",
        answer=decision.decision,
        headline=_headline(decision),
        tasks=tasks,
        findings=decision.findings,
        runs={info.id: f"{run_title(info)}, {run_time(info)}" for info in infos},
        sections=tuple(_section(info, measured[info.id], own[info.id], answers[info.id], start) for info in infos),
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
    if decision.comparison is None:
        return outline
    compared = change_outline(decision.comparison, in_gate=True)
    pairs, order = decision.comparison.pairs, {info.id: place for place, info in enumerate(infos)}
    return replace(
        outline,
        headline=f"{outline.headline}, and {compared.headline}" if decision and compared.answer else outline.headline,
        sections=tuple(sorted((*outline.sections, *compared.sections), key=lambda part: order[part.run])),
        subjects=(*outline.subjects, *compared.subjects[1:]),
        record=(*outline.record, *(fact for pair in pairs for fact in run_record("Baseline", pair.baseline))),
    )


def _headline(decision: Decision) -> str:
    failed = [one for one in decision.assessments if one.status is Standing.FAILED and not one.advisory]
    if failed and all(one.baseline_run for one in failed):
        return "the candidate is worse than the baseline"
    return "a budget is exceeded" if failed and all(map(_is_budget, failed)) else HEADLINES[decision.decision]


def _is_budget(assessment: Assessment) -> bool:
    return assessment.check is None and assessment.criterion in BUDGETS.values()


def _axis_start(measured: Sequence[Measurement]) -> float:
    """Where the axis of pass rates begins. All runs share it, so that they can be compared by eye."""
    plotted = filter(shows_rate, measured)
    rates = [rate for m in plotted for rate in (m.min_pass_rate, *(gated_rate(m)[1] or ())) if rate is not None]
    return next((start for start in AXIS_STARTS if start < min(rates, default=0)), 0.0)


def _section(
    info: RunInfo, measured: Sequence[Measurement], own: Sequence[Assessment], answer: str, start: float
) -> Section:
    confidence = percent(measured[0].confidence) if measured else ""
    by_check: dict[str | None, list[Assessment]] = defaultdict(list)
    for assessment in own:
        by_check[assessment.check].append(assessment)
    rows = [_row(m, [*by_check[None], *by_check[m.check]], start) for m in measured]
    return Section(
        run=info.id,
        heading=(run_heading(info) + answer,),
        title=run_title(info),
        subtitle=run_time(info),
        axis=f"Result, with its one-sided {confidence} bounds, against the policy",
        rows=(*rows, *map(_budget_row, filter(_is_budget, own))),
        notes=tuple(_notes(info, [m for m in measured if m.scope == "all" and m.required], rows)),
    )


def _notes(info: RunInfo, measured: Sequence[Measurement], rows: Sequence[Row]) -> Iterator[str]:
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


def _budget_row(assessed: Assessment) -> Row:
    name, needs = assessed.criterion, f"at most {assessed.bound:g}"
    plot = bounded_plot(name, assessed.value, None, None, assessed.bound, f"needs {needs}")
    return Row(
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


def _row(counted: Measurement, around: Sequence[Assessment], start: float) -> Row:
    own = [one for one in around if (one.check, one.scope) == (counted.check, counted.scope)]
    standing, findings = standing_of(own, [one for one in around if one.scope == "all"])
    corrected = counted.corrected_pass_rate is not None
    rate, scores = [rate_plot(counted, start)] * shows_rate(counted), score_plots(counted)
    parts = (
        Part(counted.passed, "passed", "good"),
        Part(counted.failed, "failed", "bad"),
        Part(counted.scored, "scored", "neutral"),
        *(Part(size, f"unmeasured: {EXPLANATIONS[cause].label}", "unsure") for cause, size in counted.causes.items()),
        Part(counted.not_applicable, "not applicable", "neutral"),
        Part(counted.waived, "waived", "neutral"),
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
    return Row(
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
