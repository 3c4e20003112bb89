"""The outline of a comparison."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from inspect_verdict.base import count, listing, percent, points
from inspect_verdict.decide import (
    OWN_METRICS,
    Answer,
    Assessment,
    Change,
    CheckChange,
    CheckRequirement,
    Comparison,
    PairedRuns,
    PairedScope,
    by_run,
    logged_headline,
)
from inspect_verdict.render.badges import ANSWERS
from inspect_verdict.render.outlines.outline import (
    CheckRow,
    Outline,
    Plot,
    RunSection,
    Segment,
    policy_text,
    repeat_notes,
    run_record,
    standing_of,
)
from inspect_verdict.render.run_names import run_heading, run_title, variants

_HEADLINES = {
    Answer.REJECT: "the candidate is worse than the baseline",
    Answer.INDETERMINATE: "the evidence is not enough to decide",
    None: "no decision was asked for; add --fail-on-regression or --margin M",
}
_MOST_TAGS = 8
"""The most tags that are shown without being required. Required slices are always shown."""
_AXIS_ENDS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.75, 1.0)


def _headline(comparison: Comparison) -> str:
    """The comparison in a clause. An accept claims only what was required, and owns up to an advisory fall."""
    if comparison.decision is not Answer.ACCEPT:
        return _HEADLINES[comparison.decision]
    advisory = {one.run for one in comparison.assessments if one.advisory and one.baseline_run}
    excused = (one for one in comparison.checks if one.run in advisory and one.comparable)
    if regressed := {(one.run, case) for one in excused for case in one.regressed_cases}:
        return f"{count(len(regressed), 'case')} regressed where the comparison is only advisory"
    if not (deciding := [pair for pair in comparison.pairs if pair.candidate.run.info.id not in advisory]):
        return "the comparison is only advisory"
    scopes = [scope for pair in deciding for scope in pair.scopes if scope.required]
    aside = " (advisory comparisons aside)" * bool(advisory)
    if any(scope.margin is not None for scope in scopes):
        # A logged metric has no interval, so its change is a plain difference.
        sure = "" if any(s.compares_logged for s in scopes) else f", at {percent(comparison.confidence)} confidence"
        return f"any fall in a required check is within the margin{sure}{aside}"
    # Where only a logged metric is gated, single cases are free to move.
    by_case = all(scope.compares_cases for scope in scopes)
    return ("no case regressed on a required check" if by_case else "no required figure got worse") + aside


def comparison_outline(comparison: Comparison, in_gate: bool = False) -> Outline:
    """What every view says of a comparison. `in_gate` leaves out what a gate's own sections already say."""
    pairs, assessed = comparison.pairs, by_run(comparison.assessments)
    sides = [side for pair in pairs for side in (("Candidate", pair.candidate), ("Baseline", pair.baseline))]
    subjects = [(role, card.run.info.model) for role, card in sides]
    # All runs share one axis, so that they can be compared by eye.
    rates = (change for change in (*comparison.checks, *comparison.tags) if change.measure == "pass_rate")
    widest = max((_extent(change, change.margin) for change in rates), default=0)
    axis_end = next((end for end in _AXIS_ENDS if end > widest), 1.0)
    infos = [pair.candidate.run.info for pair in pairs]
    variant = variants(infos)
    sections = (
        _section(comparison, pair, variant[info.id], assessed[info.id], in_gate, axis_end)
        for pair, info in zip(pairs, infos, strict=True)
    )
    return Outline(
        command="compare",
        answer=comparison.decision,
        headline=_headline(comparison),
        findings=comparison.findings,
        runs={info.id: run_title(info, variant[info.id]) for info in infos},
        sections=tuple(sections),
        subjects=tuple(subjects if len(pairs) == 1 else [("Evidence", f"{len(pairs):,} pairs of runs")]),
        record=tuple(fact for role, card in sides for fact in run_record(role, card)),
        policy=policy_text(comparison.policy),
    )


def _own_margins(pair: PairedRuns, usual: float | None) -> Iterator[str]:
    """A note on each check whose margin is not the `usual` one, and on each slice whose margin is not its check's."""
    of_checks = {scope.check: scope.margin for scope in pair.scopes if scope.name == "all"}
    for scope in (scope for scope in pair.scopes if scope.required and scope.margin is not None):
        if scope.margin != (usual if scope.name == "all" else of_checks[scope.check]):
            place = scope.check if scope.name == "all" else f"{scope.check} in {scope.name}"
            yield f"{place}: the policy gives it a margin of its own, {scope.margin:g}."


def _section(
    comparison: Comparison,
    pair: PairedRuns,
    variant: str,
    assessed: Sequence[Assessment],
    in_gate: bool,
    axis_end: float,
) -> RunSection:
    info, before = pair.candidate.run.info, pair.baseline.run.info
    required = {scope.name for scope in pair.scopes if scope.required}
    scopes = {(scope.check, scope.name): scope for scope in pair.scopes}
    changes, notes, quiet = [], [], defaultdict(list)
    for check in comparison.checks_by_run[info.id]:
        tags = [tag for tag in comparison.tags_by_run[info.id] if tag.check == check.check and check.comparable]
        free = sorted((tag for tag in tags if tag.scope not in required), key=lambda tag: tag.improved - tag.regressed)
        changes += [check, *(tag for tag in tags if tag.scope in required), *free[:_MOST_TAGS]]
        if check.measure == "logged":
            notes.append(f"{check.check}: its metric is read from the log, so its change is a plain difference.")
        elif check.p_adjusted is not None and check.p_adjusted > 1 - comparison.confidence:
            quiet[_sensitivity(check)].append(check.check)
        if hidden := len(free[_MOST_TAGS:]):
            notes.append(f"{check.check}: {count(hidden, 'tag')} that lost fewer cases left out; --json has them.")
        notes += repeat_notes(f"{check.check}, baseline", check.baseline_repeats)
        notes += [] if in_gate else repeat_notes(f"{check.check}, candidate", check.candidate_repeats)
    rules = pair.candidate.policy.baseline
    notes += _own_margins(pair, rules.margin if rules else None)
    graded = (scope for scope in pair.scopes if scope.name == "all" and scope.compares_mean and not scope.lower)
    if assumed := [s.check for s in graded if not (s.after.meaning.is_judge or _states_direction(s.after.requirement))]:
        notes.append(f"{listing(assumed)}: higher is taken to be better. If it is not, give --better lower.")
    was, now = logged_headline(before), logged_headline(info)
    if was and now and now.name not in OWN_METRICS and None not in (was.value, now.value) and was.name == now.name:
        notes.append(f"The log's own headline, {now.score} {now.name}, went from {was.value:.4g} to {now.value:.4g}.")
    notes[:0] = (f"{listing(names)}: {sentence}" for sentence, names in quiet.items())
    if any(change.interval for change in changes):
        adjusted = " Each p allows for the other checks or tags." * (len(changes) > 1)
        notes.append(f"Each end of an interval is a one-sided {percent(comparison.confidence)} bound.{adjusted}")
    among_several = comparison.decision and len(comparison.pairs) > 1 and not in_gate
    deciding = assessed if rules and rules.decides else ()
    return RunSection(
        run=info.id,
        badge=ANSWERS[Answer.of(assessed)] if among_several else None,
        heading=(*([] if in_gate else [run_heading(info, variant)]), f"against {run_heading(before)}"),
        title=f"{run_title(info, variant)} against the baseline",
        subtitle=run_title(before),
        axis=f"Change from the baseline, with its one-sided {percent(comparison.confidence)} bounds",
        rows=tuple(_row(one, scopes[one.check, one.scope], deciding, axis_end) for one in changes),
        notes=tuple(notes),
    )


def _states_direction(wanted: CheckRequirement) -> bool:
    return bool(wanted.better) or wanted.bounds_mean or wanted.bounds_figure


def _unit(change: CheckChange) -> str:
    """What counts as independent: cases, unless some of them share a source."""
    return "case" if change.sources == change.paired else "source"


def _sensitivity(change: CheckChange) -> str:
    """A sentence on the size of change that a large p-value does not rule out."""
    sources = count(change.sources, _unit(change))
    if change.detectable is None:
        if change.measure == "mean" and not change.regressed + change.improved:
            return "no score changed."
        return f"with {sources}, a change of any size could have been missed."
    size = f"{change.detectable:.2g}" if change.measure == "mean" else f"{points(change.detectable)[1:]} points"
    return f"no significant change, but with {sources} one under about {size} could have been missed."


def _extent(change: Change, margin: float | None) -> float:
    return max(abs(value or 0) for value in (change.delta, margin, *(change.interval or ())))


def _row(change: CheckChange, scope: PairedScope, assessed: Sequence[Assessment], axis_end: float) -> CheckRow:
    around = [one for one in assessed if one.check in (None, change.check)]
    own = [one for one in around if (one.check, one.scope) == (change.check, change.scope)]
    standing, findings = standing_of(own, [one for one in around if one.scope == "all"])
    plots = list(_plots(change, axis_end, scope.lower, {one.criterion: one.bound for one in own}))
    level = percent if change.measure == "pass_rate" else "{:.4g}".format
    before, after = ("-" if value is None else level(value) for value in (change.baseline, change.candidate))
    p = "" if change.p_adjusted is None else "<0.001" if change.p_adjusted < 0.001 else f"{change.p_adjusted:.2g}"
    p = p if change.testable or not p else f"too few {_unit(change)}s to test"
    moves = f"{change.regressed:,} of {count(change.paired, 'paired case')} regressed and {change.improved:,} improved"
    measure = {"pass_rate": "pass rate", "mean": "mean score", "logged": "logged metric"}[change.measure]
    compared = change.delta is not None
    facts = (
        f"{before} → {after}" if change.paired else "",
        p if not (p and change.testable) else f"p < {p[1:]}" if "<" in p else f"p = {p}",
        "no case may regress" if standing and change.margin is None else "",
    )
    waived = sum(row.after.waived for row in scope.rows) if change.not_applicable else 0
    parts = (
        Segment(change.regressed * compared, "regressed", "bad"),
        Segment(change.improved * compared, "improved", "good"),
        Segment((change.paired - change.regressed - change.improved) * compared, "unchanged", "neutral"),
        Segment(change.paired * (not compared), "incomparable", "unsure"),
        Segment(change.unmeasured, "unmeasured", "unsure"),
        Segment(change.not_applicable - waived, "not applicable", "neutral"),
        Segment(waived, "waived", "neutral"),
    )
    return CheckRow(
        check=change.check,
        scope=change.scope,
        standing=standing,
        findings=tuple(findings),
        plots=tuple(plots),
        parts=tuple(part for part in parts if part.size),
        cells={
            "Paired": f"{change.paired:,}",
            "Baseline": before,
            "Candidate": after,
            "Change": ", ".join(plot.label for plot in plots),
            "Interval": ", ".join(plot.interval_label for plot in plots if plot.interval),
            "Regressed": f"{change.regressed:,}" if compared else "",
            "Improved": f"{change.improved:,}" if compared else "",
            "Unmeasured": f"{change.unmeasured:,}" if change.unmeasured else "",
            "p": p.replace("<", "under "),
        },
        summary=f"the {measure} went from {before} to {after}; {moves}." if compared else f"{plots[0].label}.",
        aside=", ".join(filter(None, facts)),
        advisory=any(one.advisory for one in own),
    )


def _plots(
    change: CheckChange, axis_end: float, lower_scores: bool, bounds: Mapping[str, float | None]
) -> Iterator[Plot]:
    """The change, and that in the mean beside it. `bounds` has the margin that each was held to, by criterion."""
    for own, rate in ((change, change.measure == "pass_rate"), (change.mean, False)):
        if own is None:
            continue
        logged = change.measure == "logged"
        limit = bounds.get("pass_rate_change" if rate else "figure_change" if logged else "mean_change")
        if limit is None and change.mean is None and change.margin is not None:
            limit = change.margin if change.better == "lower" else -change.margin
        show, unit = (points, " points") if rate else ("{:+.3g}".format, "")
        end = axis_end if rate else _extent(own, limit) * 1.25 or 1.0
        lower = change.better == "lower" if own is change else lower_scores
        left, right = ("better", "worse") if lower else ("worse", "better")
        name = "" if rate or logged else "mean "
        missing = "nothing compared" if change.comparable else "incomparable"
        yield Plot(
            name="change",
            value=own.delta,
            label=missing if own.delta is None else name + show(own.delta) + unit,
            interval=own.interval,
            interval_label=" to ".join(map(show, own.interval or ())),
            threshold=limit,
            threshold_label="" if limit is None else f"margin {show(limit)}",
            ends=(-end, end),
            end_labels=(f"{show(-end).removesuffix('.0')} {left}", f"{right} {show(end).removesuffix('.0')}"),
            ceiling=lower,
        )
