"""`verdict compare`."""

from typing import Any

import click

from inspect_verdict.cli.output import Outputs, output_options
from inspect_verdict.cli.policy import baseline_options, evidence_options, policy_from


@click.command()
@click.argument("baseline")
@click.argument("candidate")
@baseline_options
@click.option("--confidence", type=float, help="Of each one-sided bound. Default: 0.95.")
@evidence_options
@click.option("--max-error-rate", type=float, help="With --margin, the share of cases that may have an error.")
@click.option("--latest", is_flag=True, help="Compare only the newest run of each task and model.")
@output_options
def compare(baseline: str, candidate: str, latest: bool, **options: Any) -> int:
    """Say whether CANDIDATE is worse than BASELINE, case by case.

    Each is a log, a folder of logs or a report. By itself it only describes, and exits 0. With --fail-on-regression
    or --margin it exits 0 on accept, 1 on reject, and 2 when it is indeterminate.
    """
    from inspect_verdict import compare as compare_runs
    from inspect_verdict.evidence import Report

    outputs = Outputs.take(options, [baseline, candidate, options["policy"], options["manifest"]])
    confidence = options.pop("confidence")
    policy = policy_from(**options).with_baseline(confidence=confidence)
    before, after = (report.latest() if latest else report for report in map(Report.load, (baseline, candidate)))
    return outputs.deliver(compare_runs(before, after, policy))
