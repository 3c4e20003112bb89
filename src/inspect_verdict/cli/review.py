"""`verdict review`."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from inspect_verdict.base import VerdictError, count, write_atomically
from inspect_verdict.cli.calibrate import check_sheet_name
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.render import one_line

if TYPE_CHECKING:
    from inspect_verdict.decide import StoredEvaluation
    from inspect_verdict.evidence import Report


@click.command()
@click.argument("evidence", nargs=-1, required=True)
@click.option("--min-confidence", type=float, metavar="C", help="Escalate afresh: votes less confident than C.")
@click.option("--unanimous", is_flag=True, help="Escalate afresh: verdicts on which a panel's seats disagree.")
@click.option("--policy", "policy_file", metavar="FILE", help="Leave out what this policy's overrides have settled.")
@click.option("--overrides", metavar="FILE", help="Leave out what this filled sheet has settled.")
@click.option("-o", "--output", metavar="FILE.csv", help="Write a sheet to label, which `overrides` then takes.")
@json_option
def review(
    evidence: tuple[str, ...],
    min_confidence: float | None,
    unanimous: bool,
    policy_file: str | None,
    overrides: str | None,
    output: str | None,
    as_json: bool,
) -> None:
    """List the verdicts that a reliance policy escalated and that nobody has settled. No judge is called."""
    from inspect_verdict.decide import review_queue
    from inspect_verdict.evidence import Report
    from inspect_verdict.judging import ReliancePolicy

    if unanimous and min_confidence is not None:
        raise VerdictError("Give --min-confidence or --unanimous, not both.")
    policy: Callable[[], ReliancePolicy] | None = ReliancePolicy.unanimity if unanimous else None
    policy = policy if min_confidence is None else partial(ReliancePolicy.confidence, min_confidence)
    if output:
        check_sheet_name(output)
    report = Report.load(*evidence, meanwhile=lambda: None)
    labels = _labels(report, policy_file, overrides)
    queue, rows, escalations = review_queue(report, policy), [], []
    verdicts, assessed = queue.verdicts, queue.assessed
    for found in queue.escalated:
        evaluation = found.evaluation
        if not evaluation.reliance or _edited(found):
            continue
        label = labels.get((found.run.id, found.attempt.case_id, found.attempt.epoch, found.check))
        escalations.append((found, label))
        if label is None:
            place = {"run": found.run.id, "case": found.attempt.case_id, "epoch": found.attempt.epoch}
            result = {"conclusion": evaluation.verdict.conclusion(), "reason": evaluation.reliance.reason}
            texts = {"input": found.detail.input, "answer": found.detail.answer}
            rows.append({**place, "task": found.run.task, "check": found.check, **result, **texts})
    if not verdicts:
        raise VerdictError("The evidence holds no verdict: its scorers are not judges of inspect-verdict.")
    if output and rows:
        from inspect_verdict.render import review_sheet

        write_atomically(output, review_sheet(report, sorted(escalations, key=lambda one: one[1] is not None)))
    settled = len(escalations) - len(rows)
    if as_json:
        print_json({"verdicts": verdicts, "assessed": assessed, "escalated": rows, "settled": settled})
        return
    if not assessed:
        click.echo(f"No reliance policy saw the {count(verdicts, 'verdict')}. Try --min-confidence or --unanimous.")
        return
    several = len({row["run"] for row in rows}) > 1
    for row in rows:
        run = f"{row['task']} {row['run']}, " * several
        click.echo(one_line(f"{run}case {row['case']}, epoch {row['epoch']}, {row['check']}: {row['conclusion']}."))
        click.echo("  " + one_line(str(row["reason"]), 400))
    hint = " See one with: verdict show EVIDENCE --case ID" * bool(rows)
    more = f", and {settled:,} more settled" * bool(settled)
    click.echo(f"{len(rows):,} of {count(assessed, 'verdict')} escalated{more}.{hint}")
    if output and rows:
        click.echo(one_line(f"Write pass or fail in each label of {output}, then gate with: --overrides {output}"))


def _edited(found: "StoredEvaluation") -> bool:
    return any(score.edited and score.check == found.check for score in found.attempt.result.scores)


def _labels(report: "Report", policy: str | None, overrides: str | None) -> dict[tuple[str, str, int, str], bool]:
    """The labels that overrule a verdict, by its run, case, epoch and check."""
    if not (policy or overrides):
        return {}
    from inspect_verdict.decide import AcceptancePolicy, LoadedPolicy

    loaded = LoadedPolicy.load(AcceptancePolicy.load(policy, **({"overrides": overrides} if overrides else {})))
    return {
        (run.info.id, attempt.case_id, attempt.epoch, score.check): score.label
        for run in loaded.with_overrides(report)[0].runs
        for attempt in run.attempts
        for score in attempt.result.scores
        if score.label is not None
    }
