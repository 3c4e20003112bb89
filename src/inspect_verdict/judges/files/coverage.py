"""Judges of line coverage, from a Cobertura XML report."""

from collections.abc import Callable
from fractions import Fraction
from typing import Annotated

from msgspec import Meta

from inspect_verdict.base import VerdictError
from inspect_verdict.judges.files.equivalence import parse_xml
from inspect_verdict.judges.files.workspace import check_relative_path, read_workspace_file, run_command
from inspect_verdict.judges.options import Positive, Text, Texts, validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

Points = Annotated[float, Meta(ge=0, le=100)]
_BASELINE_KEY = "baseline_coverage"
_FULL_GAIN = 50


@validate_options
def coverage_kept(
    baseline: float | Text | None = None,
    max_drop: Points = 5.0,
    report: Text = "coverage.xml",
    run: Texts | None = None,
    timeout: Positive = 600,
) -> Judge:
    """Passes when line coverage is at most `max_drop` points under `baseline`, a percentage.

    Args:
        baseline: The percentage before the work. By default, the case's `baseline_coverage` metadata.
        max_drop: How many points it may fall.
        report: The Cobertura XML file, relative to the workspace.
        run: The command that writes the report. Without it, the judge never passes.
        timeout: Seconds. A command that takes longer is an error.
    """

    def decide(before: Fraction, after: Fraction, change: str) -> Judgment:
        return Judgment.of(before - after <= Fraction(str(max_drop)), f"{change}; it may drop by {max_drop:g} points.")

    return _coverage("coverage_kept", {"max_drop": max_drop}, decide, baseline, report, run, timeout)


@validate_options
def coverage_improved(
    baseline: float | Text | None = None,
    floor: Points = 0.0,
    report: Text = "coverage.xml",
    run: Texts | None = None,
    timeout: Positive = 600,
) -> Judge:
    """Passes when line coverage is over `baseline` and at least `floor`. A gain of 50 points scores 1.

    Args:
        baseline: The percentage before the work. By default, the case's `baseline_coverage` metadata.
        floor: The least percentage that passes.
        report: The Cobertura XML file, relative to the workspace.
        run: The command that writes the report. Without it, the judge never passes.
        timeout: Seconds. A command that takes longer is an error.
    """

    def decide(before: Fraction, after: Fraction, change: str) -> Judgment:
        # A baseline of 66.6 for two lines in three must not make the same two lines a gain.
        places = len(f"{float(before):g}".partition(".")[2])
        gained = after - before >= Fraction(1, 10 ** max(places, 1))
        score = min(float(after - before) / _FULL_GAIN, 1) if gained else 0
        reasoning = f"{change}; it must rise" + (f", to at least {floor:g}%." if floor else ".")
        return Judgment.of(gained and after >= Fraction(str(floor)), reasoning, score=score)

    return _coverage("coverage_improved", {"floor": floor}, decide, baseline, report, run, timeout)


def _coverage(
    name: str,
    options: dict[str, float],
    decide: Callable[[Fraction, Fraction, str], Judgment],
    baseline: float | str | None,
    report: str,
    run: str | list[str] | None,
    timeout: int,
) -> Judge:
    check_relative_path(name, report)
    if baseline is not None:
        _percentage(baseline)

    async def judge(trial: Trial) -> Judgment:
        given = trial.case.metadata.get(_BASELINE_KEY) if baseline is None else baseline
        if given is None or given == "":
            return Judgment.abstain(f"There is no baseline: give the judge one, or the case `{_BASELINE_KEY}`.")
        before = _percentage(given)
        if run:
            # A report that the agent left must not stand in for one that the command fails to write.
            ran = await run_command(trial, ["rm", "-f", "--", report], 0, timeout)
            ran = await run_command(trial, run, 0, timeout) if ran.passed else ran
            if not ran.passed:
                return Judgment.error(f"Coverage was not measured. {ran.reasoning}")
        if (content := await read_workspace_file(trial, report)) is None:
            return Judgment.error(f"There is no coverage report at {report}.")
        after = _line_coverage(content)
        judgment = decide(before, after, f"Line coverage went from {float(before):.4g}% to {float(after):.4g}%")
        if judgment.passed and not run:
            return Judgment.abstain(
                f"{report} says {float(after):.4g}%, but the agent may have written it. "
                "Give the judge `run`, the command that measures coverage."
            )
        return judgment

    return Judge(Description(name, 3, {**options, "baseline": baseline, "report": report, "run": run}), judge)


def _percentage(given: object) -> Fraction:
    text = str(given).strip()
    try:
        value = Fraction(str(float(text.removesuffix("%"))))
    except ValueError:
        value = Fraction(-1)
    if not 0 <= value <= 100:
        raise VerdictError(f"The baseline coverage {given!r} is not a percentage from 0 to 100.")
    if 0 < value <= 1 and not text.endswith("%"):
        raise VerdictError(f'The baseline coverage {text} is ambiguous. Write {float(value * 100):g} or "{text}%".')
    return value


def _line_coverage(content: bytes) -> Fraction:
    try:
        root = parse_xml(content)
    except SyntaxError as error:
        raise ValueError(f"The coverage report is not XML ({error}).") from error
    covered, lines, rate = (root.get(name) for name in ("lines-covered", "lines-valid", "line-rate"))
    if root.tag != "coverage" or rate is None:
        raise ValueError("The coverage report is not Cobertura XML.")
    if lines is not None and not int(lines):
        raise ValueError("The coverage report counts no lines.")
    share = Fraction(int(covered), int(lines)) if covered and lines else Fraction(str(float(rate)))
    if not 0 <= share <= 1:
        raise ValueError("The coverage report's line rate is not from 0 to 1.")
    return share * 100
