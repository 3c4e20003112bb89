"""The outline of a comparison."""

from collections.abc import Iterator, Sequence

from inspect_verdict.base.text import count, percent
from inspect_verdict.decide.changes import Change, CheckChange
from inspect_verdict.decide.comparison import Comparison
from inspect_verdict.decide.findings import Answer, Finding, Kind
from inspect_verdict.decide.paired_runs import PairedRuns
from inspect_verdict.decide.regression import points
from inspect_verdict.render.comparison import headline, sensitivity
from inspect_verdict.render.outline import Outline, Part, Plot, Row, Section, policy_text, run_record, run_title

_MOST_TAGS = 8
_REACHES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)


def change_outline(comparison: Comparison) -> Outline:
    pairs = comparison.pairs
    sides = [side for pair in pairs for side in (("Candidate", pair.candidate), ("Baseline", pair.baseline))]
    subjects = [(role, tally.run.info.model) for role, tally in sides]
    return Outline(
        command="compare",
        answer=comparison.decision,
        headline=headline(comparison),
        findings=comparison.findings,
        runs={pair.candidate.run.info.id: run_title(pair.candidate.run.info) for pair in pairs},
        sections=tuple(_section(comparison, pair) for pair in pairs),
        subjects=tuple(subjects if len(pairs) == 1 else [("Evidence", f"{len(pairs):,} pairs of runs")]),
        record=tuple(fact for role, tally in sides for fact in run_record(role, tally)),
        policy=policy_text(comparison.policy),
    )


def _section(comparison: Comparison, pair: PairedRuns) -> Section:
    info = pair.candidate.run.info
    changes, notes = [], []
    for check in comparison.checks_by_run[info.id]:
        tags = [tag for tag in comparison.tags_by_run[info.id] if tag.check == check.check and check.comparable]
        free = sorted((tag for tag in tags if tag.margin is None), key=lambda tag: tag.improved - tag.regressed)
        changes += [check, *(tag for tag in tags if tag.margin is not None), *free[:_MOST_TAGS]]
        if check.p_adjusted is not None and check.p_adjusted > 1 - comparison.confidence:
            notes.append(f"{check.check}: {sensitivity(check)}")
        if hidden := len(free[_MOST_TAGS:]):
            notes.append(f"{check.check}: {count(hidden, 'tag')} that lost fewer cases left out; --json has them.")
    rates = (change for change in changes if change.measure == "pass_rate")
    widest = max((_extent(change, change.margin) for change in rates), default=0)
    reach = next((reach for reach in _REACHES if reach > widest), 1.0)
    blocking = [f for f in comparison.findings if f.kind is not Kind.NOTE and f.run in (None, info.id)]
    return Section(
        title=f"{run_title(info)} against the baseline",
        subtitle=run_title(pair.baseline.run.info),
        axis=f"Change from the baseline, with its one-sided {percent(comparison.confidence)} bounds",
        rows=tuple(_row(change, blocking if comparison.decision else None, reach) for change in changes),
        notes=tuple(notes),
    )


def _extent(change: Change, margin: float | None) -> float:
    return max(abs(value or 0) for value in (change.delta, margin, *(change.interval or ())))


def _row(change: CheckChange, blocking: Sequence[Finding] | None, reach: float) -> Row:
    """`blocking` is None when the comparison only describes. A tag decides only where it has a margin."""
    findings = [f for f in blocking or () if (f.check, f.scope) == (change.check, change.scope)]
    decides = blocking is not None and (change.scope == "all" or change.margin is not None or bool(findings))
    if decides and not findings:
        findings = [f for f in blocking or () if f.kind is Kind.EVIDENCE and not f.check]
    plots = list(_plots(change, reach))
    level = percent if change.measure == "pass_rate" else "{:.4g}".format
    before, after = ("-" if value is None else level(value) for value in (change.baseline, change.candidate))
    p = "" if change.p_adjusted is None else "<0.001" if change.p_adjusted < 0.001 else f"{change.p_adjusted:.2g}"
    moves = f"{change.regressed:,} of {count(change.paired, 'paired case')} regressed and {change.improved:,} improved"
    measure = "pass rate" if change.measure == "pass_rate" else "mean score"
    compared = change.delta is not None
    facts = (
        f"{before} → {after}" if change.paired else "",
        p and (f"p < {p[1:]}" if "<" in p else f"p = {p}"),
        "no case may regress" if decides and change.margin is None else "",
    )
    parts = (
        Part(change.regressed * compared, "regressed", "bad"),
        Part(change.improved * compared, "improved", "good"),
        Part((change.paired - change.regressed - change.improved) * compared, "unchanged", "neutral"),
        Part(change.paired * (not compared), "incomparable", "unsure"),
        Part(change.unmeasured, "unmeasured", "unsure"),
        Part(change.not_applicable, "not applicable", "neutral"),
    )
    return Row(
        check=change.check,
        scope=change.scope,
        standing=Answer.of(findings) if decides else None,
        findings=tuple(findings),
        plots=tuple(plots),
        parts=tuple(part for part in parts if part.size),
        cells={
            "Baseline": before,
            "Candidate": after,
            "Change": plots[0].label,
            "Interval": plots[0].interval_label,
            "Regressed": f"{change.regressed:,}" if compared else "",
            "Improved": f"{change.improved:,}" if compared else "",
            "Unmeasured": f"{change.unmeasured:,}" if change.unmeasured else "",
            "p": p.replace("<", "under "),
        },
        summary=f"the {measure} went from {before} to {after}; {moves}." if compared else f"{plots[0].label}.",
        aside=", ".join(filter(None, facts)),
    )


def _plots(change: CheckChange, reach: float) -> Iterator[Plot]:
    for own, rate in ((change, change.measure == "pass_rate"), (change.mean, False)):
        if own is None:
            continue
        margin = change.margin if own is change else None
        show, unit = (points, " points") if rate else ("{:+.3g}".format, "")
        end = reach if rate else _extent(own, margin) * 1.25 or 1.0
        missing = "nothing compared" if change.comparable else "incomparable"
        yield Plot(
            value=own.delta,
            label=missing if own.delta is None else ("" if rate else "mean ") + show(own.delta) + unit,
            interval=own.interval,
            interval_label=" to ".join(map(show, own.interval or ())),
            threshold=None if margin is None else -margin,
            threshold_label="" if margin is None else f"margin {show(-margin)}",
            ends=(-end, end),
            end_labels=(f"{show(-end).removesuffix('.0')} worse", f"better {show(end).removesuffix('.0')}"),
        )
