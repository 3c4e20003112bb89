"""`verdict sample`, `verdict calibrate` and `verdict reliability`."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from inspect_verdict.base import VerdictError, check_output, count, write_atomically
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.cli.policy import evidence_options, policy_from
from inspect_verdict.cli.run import role_option, seed_type, task_option

_seed_option = click.option("--seed", type=seed_type, help="Draw the same cases again. Default: a new seed.")


@click.command()
@click.argument("evidence", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="FILE", help="The CSV to write. It must not exist.")
@click.option("-n", "--size", type=click.IntRange(1), default=100, show_default=True, help="How many cases.")
@_seed_option
@click.option("--show", multiple=True, metavar="KEY", help="Also show this metadata, such as a pair's other answer.")
@json_option
def sample(
    evidence: tuple[str, ...], output: str, size: int, seed: int | None, show: tuple[str, ...], as_json: bool
) -> None:
    """Draw a random sample of answers into a CSV, to be labelled.

    The sheet does not show the judge's verdicts.
    """
    from inspect_verdict.evidence import Report
    from inspect_verdict.render import label_sheet, one_line
    from inspect_verdict.stats import fresh_seed

    check_sheet_name(output)
    seed = fresh_seed() if seed is None else seed
    sheet, cases = label_sheet(Report.load(*evidence), size, seed, show)
    write_atomically(output, sheet)
    if as_json:
        print_json({"output": output, "cases": cases, "seed": seed})
    else:
        click.echo(one_line(f"Drew {count(cases, 'case')} into {output} with seed {seed}."))
        click.echo("Write pass or fail in each row's label, then: verdict calibrate EVIDENCE --labels FILE")


@click.command()
@click.argument("evidence", nargs=-1, required=True)
@click.option("--labels", required=True, metavar="FILE", help="A labelled sheet, or any table of case and label.")
@click.option("-o", "--output", metavar="FILE", help="Store the calibration, for a policy to name.")
@click.option("--assume-random", is_flag=True, help="Your own labels are of a simple random sample of the cases.")
@click.option("--swapped", metavar="CHECK", help="The check that judged each pair with the answer shown second.")
@click.option("--encoding", metavar="NAME", help="The labels' encoding. Default: UTF-8.")
@evidence_options
@json_option
def calibrate(evidence: tuple[str, ...], labels: str, output: str | None, as_json: bool, **options: Any) -> None:
    """Check a judge against labels; estimate the true pass rate."""
    from inspect_verdict.decide import calibrate as measure
    from inspect_verdict.evidence import Report
    from inspect_verdict.render import calibration_text

    own = {name: options.pop(name) for name in ("assume_random", "swapped", "encoding")}
    own.update(_reading(options))
    calibration = measure(Report.load(*evidence), labels, **own)
    if output:
        calibration.save(output)
    if as_json:
        print_json(calibration)
    else:
        click.echo(calibration_text(calibration))


@click.command()
@click.argument("evidence", nargs=-1, required=True)
@click.option("--task", required=True, help="The task that holds the judge: a file or a name.")
@task_option
@role_option
@click.option("--repeats", type=click.IntRange(1, 100), default=2, show_default=True, help="Fresh judgments of each.")
@click.option("-n", "--size", type=click.IntRange(1), default=50, show_default=True, help="How many cases.")
@_seed_option
@evidence_options
@json_option
def reliability(evidence: tuple[str, ...], task: str, as_json: bool, **options: Any) -> None:
    """Judge some answers again, and count the verdicts that change.

    The model calls are fresh: Inspect's cache is not used.
    """
    from inspect_verdict.evidence import Report
    from inspect_verdict.render import reliability_text
    from inspect_verdict.runtime import repeat_judge

    own = {name: options.pop(name) for name in ("task_args", "model_roles", "repeats", "size", "seed")}
    own.update(_reading(options))
    with redirect_stdout(sys.stderr):
        found = repeat_judge(Report.load(*evidence), task, **own)
    if as_json:
        print_json(found)
    else:
        click.echo(reliability_text(found))


def _reading(options: dict[str, Any]) -> dict[str, Any]:
    """The one check to look at, which may be any of a policy's, and the policy that says how to read it."""
    checks = options.pop("checks")
    if len(set(checks)) > 1:
        raise click.UsageError("Give one --check at a time.")
    return {"check": checks[0] if checks else None, "policy": policy_from(checks=(), **options)}


def check_sheet_name(output: str) -> None:
    if not output.lower().endswith(".csv"):
        raise VerdictError(f"{output} would be a CSV file. Give it a name that ends in .csv.")
    # An earlier sheet may hold hours of labelling.
    check_output(output, lambda head: False)
