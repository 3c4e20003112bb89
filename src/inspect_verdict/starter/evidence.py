"""Starting from logs that already exist."""

from pathlib import Path

from inspect_verdict.base import count, files_under, is_url
from inspect_verdict.decide import AcceptancePolicy, Decision, FindingKind, is_from_inspect_evals
from inspect_verdict.evidence import Report, is_log
from inspect_verdict.starter.limits import policy_for_evidence
from inspect_verdict.starter.project import POLICY, NewProject, refuse_existing, write_new

_MOST_FINDINGS = 3


def is_evidence(source: str) -> bool:
    """Whether `verdict init` was given logs, as opposed to a table of cases."""
    if is_url(source):
        return True
    names = files_under(source)
    return is_log(source) if names is None else any(is_log(f"{source}/{name}") for name in names)


def start_from_evidence(source: str, folder: Path) -> NewProject:
    """Write a first policy for existing logs."""
    refuse_existing(folder, [POLICY])
    every = Report.load(source)
    report = every.latest()
    write_new(folder, {POLICY: policy_for_evidence(report)})
    decision = AcceptancePolicy.load(folder / POLICY).evaluate(report)
    tasks, checks = decision.policy.tasks, decision.policy.checks
    listed = count(len(tasks), "task") if tasks else count(len(checks), "check")
    chosen = [
        f"{listed}, with limits taken from {count(len(report.runs), 'run')}",
        f"under this policy the decision is {decision.decision}",
    ]
    names = {run.info.id: f"{run.info.task}: " for run in report.runs if tasks}
    found = [finding for finding in decision.findings if finding.kind is not FindingKind.NOTE]
    blocking = [names.get(finding.run or "", "") + finding.message for finding in found]
    most = _MOST_FINDINGS * max(len(tasks), 1)
    latest = ["--latest"] if len(report.runs) < len(every.runs) else []
    command = ["verdict", "gate", source, "--policy", str(folder / POLICY), *latest]
    return NewProject([POLICY], chosen, [*blocking[:most], *_assumed_directions(decision)], command)


def _assumed_directions(decision: Decision) -> list[str]:
    """A warning that names each check for which higher was taken to be better, with nothing to go by."""
    names = dict.fromkeys(
        f"{column.requirement.name} in {card.run.info.task}"
        for card in decision.scorecards
        for column in card.columns
        if column.meaning.figure_better == "higher"
        and not (column.meaning.is_judge or is_from_inspect_evals(card.run.info.task))
    )
    warning = "Higher was assumed to be better for these checks. If one measures a harm, change its minimum to `max`"
    return [f"{warning}: {', '.join(names)}."] if names else []
