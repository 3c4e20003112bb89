"""A first policy for existing logs: each task's own figure, held where the worst of its runs has it."""

import dataclasses
from collections.abc import Iterator, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

from inspect_verdict.base import VerdictError
from inspect_verdict.decide import (
    OWN_METRICS,
    AcceptancePolicy,
    CheckRequirement,
    Decision,
    Measurement,
    default_checks,
    headline_check,
    is_from_inspect_evals,
    variant_of,
)
from inspect_verdict.evidence import Report, RunInfo
from inspect_verdict.starter.policy import quoted

_ANY = 1e300
_HEAD = """\
# Limits taken from existing logs, rounded so that they pass. Set what a release needs.
# Logs do not say which way is better. Where a score measures a harm, check that it has `max` and no minimum."""
_SUITE = """\
# Each task below must have a run, and a run of any other task blocks the release.
# To let a task be shown without deciding, add `advisory = true` to it.

# With `--baseline`, no case may regress. For a sampled model, tolerate noise instead:
# [baseline]
# margin = 0.02"""


def policy_for_evidence(report: Report) -> str:
    """The text of the policy. No setting that excuses missing evidence is written."""
    tasks = sorted({run.info.task for run in report.runs})
    if not any(run.info.checks for run in report.runs):
        raise VerdictError(
            "These logs have no scorer, so there is nothing to require. Score them with `inspect score`."
        )
    infos = [run.info for run in report.runs]
    suite = len(tasks) > 1 or any(variant_of(info, infos) for info in infos)
    blocks = [_HEAD, *[_SUITE] * suite]
    # A name without a package also matches that name in any package, so it must come after them.
    for task in sorted(tasks, key=lambda name: "/" not in name):
        own = dataclasses.replace(report, runs=tuple(run for run in report.runs if run.info.task == task), unstarted=())
        blocks += _task(own, in_suite=suite)
    return "\n\n".join(blocks) + "\n"


def _task(report: Report, in_suite: bool) -> Iterator[str]:
    info = max((run.info for run in report.runs), key=lambda one: one.created)
    names, head = _checks(info), f"[[tasks]]\nname = {quoted(info.task)}"
    infos = [run.info for run in report.runs]
    if variants := sorted({variant_of(one, infos) for one in infos} - {""}):
        head += f"\nvariants = [{', '.join(map(quoted, variants))}]"
    decision = _probe(report, names, None)
    unknown = any(found.code == "unknown_reducer" for found in decision.findings)
    decision = _probe(report, names, "mean") if unknown else decision
    graded = {column.requirement.name for card in decision.scorecards for column in card.columns if column.graded}
    alone = in_suite and names == [headline_check(info)]
    if in_suite and not alone:
        yield head
    for name in names:
        measured = [one for one in decision.measurements if one.check == name]
        lines = [head if alone else f"[[{'tasks.' * in_suite}checks]]\nname = {quoted(name)}"]
        if unknown:
            lines += ["# The task combines epochs in a way of its own. If their mean will do, keep the next line."]
            lines += ['# reducer = "mean"']
        lines += _limit(measured, binary=name not in graded, plain=not in_suite)
        yield "\n".join([*lines, f"min_cases = {max(min(one.cases for one in measured), 1)}"])


def _probe(report: Report, names: Sequence[str], reducer: str | None) -> Decision:
    """Measure each check. Bounds on both sides say nothing of the direction, so the gate works that out itself."""
    checks = tuple(CheckRequirement(name, min=-_ANY, max=_ANY, reducer=reducer) for name in names)
    return AcceptancePolicy(checks=checks).evaluate(report)


def _checks(info: RunInfo) -> list[str]:
    """The headline, and the other checks unless the task is known to mean its headline alone."""
    if (headline := headline_check(info)) is None:
        return default_checks(info)
    return [headline] if is_from_inspect_evals(info.task) else list(dict.fromkeys([headline, *default_checks(info)]))


def _limit(measured: Sequence[Measurement], binary: bool, plain: bool) -> list[str]:
    """`binary` scores only pass or fail. With `plain`, a pass rate or a mean score has its limit under that name."""
    first, values = measured[0], [one.value for one in measured if one.value is not None]
    own = first.metric in OWN_METRICS
    lines = [] if own else [f"metric = {quoted(first.metric)}  # read from the log"]
    if not values:
        return [*lines, "min_pass_rate = 1.0  # these logs measured nothing on this check"]
    floor, ceiling = _rounded(min(values), ROUND_FLOOR), _rounded(max(values), ROUND_CEILING)
    if first.better is None:
        lines += [f"# Measured: {values[0]:.4g}. Logs do not say which way is better. Keep one of these pairs:"]
        return [*lines, '# better = "higher"', f"# min = {floor}", "#", '# better = "lower"', f"# max = {ceiling}"]
    name = quoted(f"{first.check} {first.metric}")[1:-1]
    if first.better == "lower":
        if own and binary and ceiling == 1:
            return [*lines, "max = 0.0  # every case failed, and a limit of 1 would accept anything"]
        return [*lines, f"max = {ceiling}  # lower is better; {name} measured: {max(values):.4g}"]
    key = "min" if not (plain and own) else "min_pass_rate" if binary else "min_mean"
    if floor == 0 and binary:
        return [*lines, f"{key} = 1.0  # no case passed, and a limit of 0 would accept anything"]
    if not binary or not own:
        lines += [f"# If lower is better here, replace the next line with: max = {ceiling}"]
    return [*lines, f"{key} = {floor}  # {'' if plain else f'{name} '}measured: {min(values):.4g}"]


def _rounded(value: float, rounding: str) -> float:
    return float(Context(prec=2, rounding=rounding).create_decimal(f"{value:.14g}"))
