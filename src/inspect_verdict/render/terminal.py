"""A decision in the terminal: the answer, each check's counts, then what blocks it."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from click import style

from inspect_verdict.base.text import count, percent
from inspect_verdict.decide.decision import Decision
from inspect_verdict.decide.findings import Answer, Finding, Kind
from inspect_verdict.decide.measure import Measurement
from inspect_verdict.decide.tally import Tally
from inspect_verdict.evidence.records import RunInfo
from inspect_verdict.evidence.report import Report
from inspect_verdict.render.plain import for_terminal, one_line

COLOURS = {Answer.ACCEPT: "green", Answer.REJECT: "red", Answer.INDETERMINATE: "yellow"}
HEADLINES = {
    Answer.ACCEPT: "every required check meets the policy",
    Answer.REJECT: "measured quality is below the policy",
    Answer.INDETERMINATE: "the evidence is not enough to decide",
}
_MARKS = {Kind.QUALITY: ("failed", "red"), Kind.EVIDENCE: ("missing", "yellow"), Kind.NOTE: ("note", "blue")}
_EXAMPLES = 3


def decision_text(decision: Decision) -> str:
    answer = decision.decision
    lines = [f"{style(answer.upper(), fg=COLOURS[answer], bold=True)}: {HEADLINES[answer]}"]
    lines += finding_lines([finding for finding in decision.findings if finding.run is None])
    for tally in decision.tallies:
        run = tally.run.info.id
        findings = [finding for finding in decision.findings if finding.run == run]
        own = f" ({Answer.of(findings)})" if len(decision.tallies) > 1 else ""
        lines += ["", run_heading(tally.run.info) + own]
        lines += _counts([measurement for measurement in decision.measurements if measurement.run == run])
        lines += finding_lines(findings)
        if len(decision.tallies) <= _EXAMPLES:
            lines += _examples(decision.report, tally, findings)
    return "\n".join(lines)


def run_heading(info: RunInfo) -> str:
    epochs = f", {info.epochs} epochs" if info.epochs > 1 else ""
    when = info.created[:16].replace("T", " ")
    return style(one_line(f"{info.task} on {info.model}"), bold=True) + f", {when} UTC{epochs}"


def table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> list[str]:
    """Aligned lines. The first `left` columns are text, and the rest numbers."""
    cells = [list(header), *([one_line(cell, 60) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = [
        "  " + "  ".join(cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        for row in cells
    ]
    return [style(lines[0].rstrip(), dim=True), *map(str.rstrip, lines[1:])] if rows else []


def finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    if findings:
        yield ""
    width = min(max(shutil.get_terminal_size((120, 24)).columns, 60), 120) - 11
    for finding in findings:
        mark, colour = _MARKS[finding.kind]
        wrapped = textwrap.wrap(one_line(finding.message), width, break_long_words=False, break_on_hyphens=False)
        yield f"  {style(mark.ljust(7), fg=colour)}  {wrapped[0]}"
        yield from (for_terminal(" " * 11 + line) for line in wrapped[1:])


def _counts(measurements: Sequence[Measurement]) -> list[str]:
    def row(counted: Measurement) -> dict[str, str]:
        needs = [] if counted.min_pass_rate is None else [percent(counted.min_pass_rate)]
        needs += [] if counted.min_mean is None else [f"mean {counted.min_mean:g}"]
        return {
            "check": counted.check if counted.scope == "all" else f"- {counted.scope}",
            "passed": f"{counted.passed:,}",
            "failed": f"{counted.failed:,}",
            "unmeasured": f"{counted.unmeasured:,}",
            "n/a": f"{counted.not_applicable:,}" if counted.not_applicable else "",
            "pass rate": "-" if counted.pass_rate is None else percent(counted.pass_rate),
            "interval": " to ".join(f"{bound:.1%}" for bound in counted.interval) if counted.interval else "-",
            "mean": "" if counted.min_mean is None or counted.mean is None else f"{counted.mean:.4g}",
            "needs": ", ".join(needs),
        }

    rows = [row(measurement) for measurement in measurements]
    header = [name for name in (rows[0] if rows else ()) if any(cells[name] for cells in rows)]
    return table(header, [[cells[name] for name in header] for cells in rows])


def _examples(report: Report, tally: Tally, findings: Sequence[Finding]) -> Iterator[str]:
    """The first few blocking cases that ran, with what was asked and answered."""
    blocking = {case: None for finding in findings if finding.kind is not Kind.NOTE for case in finding.cases}
    ran = [case for case in blocking if case in tally.attempts]
    checks = {finding.check for finding in findings if finding.kind is not Kind.NOTE}
    shown = [tally.telling_attempt(case, checks) for case in ran[:_EXAMPLES]]
    for attempt, detail in report.details(shown):
        yield ""
        yield f"  case {style(one_line(attempt.case_id, 80), bold=True)}"
        fields = {"input": detail.input, "target": " | ".join(detail.target), "answer": detail.answer}
        for name, text in {**fields, "error": detail.error, "limit": detail.limit}.items():
            if text:
                yield f"    {style(name.ljust(6), dim=True)}  {one_line(text, 100)}"
    if shown:
        rest = f"{count(len(ran) - len(shown), 'more case')} in --json. " if len(ran) > len(shown) else ""
        yield f"\n  {rest}To see one in full: verdict show EVIDENCE --case ID"
