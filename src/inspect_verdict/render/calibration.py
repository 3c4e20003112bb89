"""A calibration and a reliability check in the terminal."""

from collections.abc import Iterator

from click import style

from inspect_verdict.base import count, listing, percent
from inspect_verdict.decide import Calibration, Figure, OrderBias, Reliability
from inspect_verdict.render.escaping import one_line
from inspect_verdict.render.layout import finding_lines, table

_HEADER = ("", "estimate", "95% interval", "cases")
_SHOWN = 10


def calibration_text(found: Calibration) -> str:
    """How far a judge agrees with the labels, and where it does not."""
    cells = found.confusion
    heading = f"{found.check} agrees with {found.agreed:,} of {count(found.compared, 'label')}"
    rows = [
        _row("agreement", found.agreement),
        _row("Cohen's kappa", found.kappa, "{:.3f}"),
        _row("false passes, of labelled failures", found.false_pass_rate),
        _row("false fails, of labelled passes", found.false_fail_rate),
        _row("pass rate by the judge", found.judged_pass_rate),
        _row("pass rate by the labels", found.labelled_pass_rate),
        _row("corrected pass rate", found.corrected_pass_rate),
        *_order_rows(found.order_bias),
    ]
    lines = [
        style(one_line(heading), bold=True),
        one_line(f"{found.task} on {found.model}. ")
        + f" The judge measured {found.judged:,} of {count(found.cases, 'case')} ({percent(found.coverage)}).",
        "",
        *table(_HEADER, rows),
        "",
        *table(
            ("", "labelled pass", "labelled fail"),
            [
                ("judged pass", f"{cells.both_pass:,}", f"{cells.false_pass:,}"),
                ("judged fail", f"{cells.false_fail:,}", f"{cells.both_fail:,}"),
            ],
        ),
        *finding_lines(found.findings),
    ]
    if found.disagreements:
        lines.append("")
        for name, passed in (("False passes", True), ("False fails", False)):
            if cases := [item.case for item in found.disagreements if item.judge_passed is passed]:
                lines.append(f"  {name}: {one_line(listing(cases, _SHOWN))}")
        lines.append("  --json lists them all. For the judge's reason: verdict show EVIDENCE --case ID")
    return "\n".join(lines)


def reliability_text(found: Reliability) -> str:
    """How often a judge gives the same verdict again, and the cases on which it does not."""
    measured = count(found.stable + len(found.unstable), "case")
    lines = [
        style(one_line(f"{found.check} gave the same verdict every time on {found.stable:,} of {measured}"), bold=True),
        f"The log's verdict and {count(found.repeats, 'repeat')}, which made {count(found.calls, 'model call')}.",
        "",
        *table(_HEADER, [_row("stability", found.stability)]),
    ]
    for name, cases in (("unstable", found.unstable), ("unmeasured", found.unmeasured)):
        if cases:
            rows = [(item.case, ", ".join(item.outcomes)) for item in cases[:_SHOWN]]
            lines += ["", *table((count(len(cases), f"{name} case"), "log, then repeats"), rows, left=2)]
    return "\n".join(lines)


def _order_rows(bias: OrderBias | None) -> Iterator[tuple[str, ...]]:
    if bias:
        yield _row("same verdict in both orders", bias.consistency)
        yield _row("first shown won, of the rest", bias.first_share)


def _row(name: str, figure: Figure | None, form: str = "{:.1%}") -> tuple[str, ...]:
    if figure is None:
        return name, "-", "-", "-"
    return name, form.format(figure.value), " to ".join(map(form.format, figure.interval)), f"{figure.cases:,}"
