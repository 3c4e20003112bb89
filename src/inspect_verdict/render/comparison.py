"""A comparison in the terminal: the answer, each check's change, what blocks it, then what regressed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from click import style

from inspect_verdict.base.text import count, listing, percent
from inspect_verdict.decide.changes import CasePair, Change, CheckChange
from inspect_verdict.decide.comparison import Comparison
from inspect_verdict.decide.findings import Answer, by_run
from inspect_verdict.decide.paired_runs import PairedRuns
from inspect_verdict.decide.regression import points
from inspect_verdict.render.lines import (
    COLOURS,
    EXAMPLES,
    case_lines,
    finding_lines,
    named_table,
    repeat_lines,
    run_heading,
    wrapped,
)

HEADLINES = {
    Answer.ACCEPT: "no case regressed",
    Answer.REJECT: "the candidate is worse than the baseline",
    Answer.INDETERMINATE: "the evidence is not enough to decide",
    None: "no decision was asked for; add --fail-on-regression or --margin M",
}
_MOST_TAGS = 8


def headline(comparison: Comparison) -> str:
    if comparison and any(change.margin is not None for change in comparison.checks):
        return f"any fall is within the margin, at {percent(comparison.confidence)} confidence"
    return HEADLINES[comparison.decision]


def comparison_text(comparison: Comparison) -> str:
    answer = comparison.decision
    word = style(answer.upper(), fg=COLOURS[answer], bold=True) if answer else style("COMPARED", bold=True)
    lines = [f"{word}: {headline(comparison)}"]
    found = by_run(comparison.findings)
    lines += finding_lines(found[None])
    for pair in comparison.pairs:
        findings = found[pair.candidate.run.info.id]
        own = f" ({Answer.of(findings)})" if answer and len(comparison.pairs) > 1 else ""
        lines += ["", f"baseline   {run_heading(pair.baseline.run.info)}"]
        lines += [f"candidate  {run_heading(pair.candidate.run.info)}{own}"]
        lines += change_lines(comparison, pair)
        lines += finding_lines(findings)
        if len(comparison.pairs) <= EXAMPLES:
            lines += regression_lines(comparison, pair)
    return "\n".join(lines)


def change_lines(comparison: Comparison, pair: PairedRuns) -> Iterator[str]:
    """The table of changes for one pair of runs, and how to read it."""
    run = pair.candidate.run.info.id
    checks = comparison.checks_by_run[run]
    rows, hidden = [], 0
    for check in checks:
        rows.append(_row(check))
        if check.mean:
            rows.append({**dict.fromkeys(rows[-1], ""), "check": "- mean score", **_estimates(check.mean, False)})
        tags = [tag for tag in comparison.tags_by_run[run] if tag.check == check.check and check.comparable]
        # Required slices come first, then the tags that lost the most cases.
        tags.sort(key=lambda tag: (tag.margin is None, tag.improved - tag.regressed))
        rows += map(_row, tags[:_MOST_TAGS])
        hidden += len(tags[_MOST_TAGS:])
    yield from named_table(rows)
    if any(check.interval for check in checks):
        adjusted = (
            " Each p allows for the other checks or tags." if sum(bool(row["paired"]) for row in rows) > 1 else ""
        )
        more = f" {count(hidden, 'more tag row')} in --json." if hidden else ""
        yield from wrapped(
            f"Each end of an interval is a one-sided {percent(comparison.confidence)} bound.{adjusted}{more}", dim=True
        )
    quiet: dict[str, list[str]] = defaultdict(list)
    for check in checks:
        if check.p_adjusted is not None and check.p_adjusted > 1 - comparison.confidence:
            quiet[sensitivity(check)].append(check.check)
    for sentence, names in quiet.items():
        yield from wrapped(f"{listing(names)}: {sentence}")
    for check in checks:
        yield from repeat_lines(f"{check.check}, baseline", check.baseline_repeats)
        yield from repeat_lines(f"{check.check}, candidate", check.candidate_repeats)


def sensitivity(change: CheckChange) -> str:
    """What a large p-value does not rule out."""
    sources = count(change.sources, "source")
    if change.detectable is None:
        if change.measure == "mean" and not change.regressed + change.improved:
            return "no score changed."
        return f"with {sources}, a change of any size could have been missed."
    size = f"{change.detectable:.2g}" if change.measure == "mean" else f"{points(change.detectable)[1:]} points"
    return f"no significant change, but with {sources} one under about {size} could have been missed."


def _row(change: CheckChange) -> dict[str, str]:
    name = change.check + (" (mean)" if change.measure == "mean" else "")
    return {
        "check": name if change.scope == "all" else f"- {change.scope}",
        "paired": f"{change.paired:,}",
        "regressed": f"{change.regressed:,}",
        "improved": f"{change.improved:,}",
        "unmeasured": f"{change.unmeasured:,}" if change.unmeasured else "",
        "n/a": f"{change.not_applicable:,}" if change.not_applicable else "",
        **_estimates(change, change.measure == "pass_rate"),
        "p": _p(change.p_adjusted),
    }


def _estimates(change: Change, rate: bool) -> dict[str, str]:
    level, shift = (percent, points) if rate else ("{:.4g}".format, "{:+.3g}".format)
    return {
        "baseline": "-" if change.baseline is None else level(change.baseline),
        "candidate": "-" if change.candidate is None else level(change.candidate),
        "change": "-" if change.delta is None else shift(change.delta),
        "interval": " to ".join(map(shift, change.interval)) if change.interval else "-",
        "p": _p(change.p_value),
    }


def _p(value: float | None) -> str:
    return "-" if value is None else "<1e-300" if value < 1e-300 else f"{value:.3g}"


def regression_lines(comparison: Comparison, pair: PairedRuns) -> Iterator[str]:
    """The first few cases that regressed, with both answers."""
    checks = [c for c in comparison.checks_by_run[pair.candidate.run.info.id] if c.comparable and c.regressed]
    shown = _first_cases(checks)
    for check, case in shown:
        [(before, after)] = comparison.details(check, [case])
        was = f" (was {case.baseline})" if case.baseline != case.candidate else ""
        fields = {"input": after.input, "target": " | ".join(after.target)}
        answers = {"baseline": before.answer or "(no answer)", "candidate": after.answer or "(no answer)"}
        yield from case_lines(case.candidate, {**fields, **answers}, f"{was} regressed on {check.check}")
    if rest := len({case for check in checks for case in check.regressed_cases}) - len(shown):
        yield f"\n  {count(rest, 'more case')} in --json. To see one in full: verdict show EVIDENCE --case ID"


def _first_cases(checks: Sequence[CheckChange]) -> list[tuple[CheckChange, CasePair]]:
    """Each check gets its turn, and no case is shown twice."""
    first: dict[CasePair, CheckChange] = {}
    for turn in range(EXAMPLES):
        for check in checks:
            for case in check.regressed_cases[turn : turn + 1]:
                first.setdefault(case, check)
    return [(check, case) for case, check in first.items()][:EXAMPLES]
