"""`verdict show`."""

from typing import TYPE_CHECKING, Any

import click

from inspect_verdict.base import count
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.cli.policy import policy_from, policy_options
from inspect_verdict.render import one_line

if TYPE_CHECKING:
    from inspect_verdict.decide import Decision


_SHEET_START = '"case","task","model","run","outcome",'.encode("utf-8-sig")
"""How an earlier sheet of failures begins. No other file is replaced."""


@click.command()
@click.argument("evidence", nargs=-1, required=True)
@click.option("--case", "case_id", metavar="ID", help="Show this case's input, turns, answers and judgments.")
@click.option("--failures", is_flag=True, help="List every case that failed or was not measured, with its texts.")
@click.option("--by", metavar="KEY", help="Group those by cause, tag, stop_reason, answer or a metadata key.")
@click.option("--csv", "sheet", metavar="FILE", help="Write those as a spreadsheet, or print it if FILE is -.")
@policy_options
@click.option("--latest", is_flag=True, help="Show only the newest run of each task and model.")
@json_option
def show(
    evidence: tuple[str, ...],
    case_id: str | None,
    failures: bool,
    by: str | None,
    sheet: str | None,
    latest: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Summarise each run, list the cases that did not pass, or show one case in full.

    The policy's flags say how cases are counted, as they do for `verdict gate`.
    """
    from inspect_verdict.evidence import Report

    failures = failures or by is not None or sheet is not None
    if case_id is not None:
        if failures:
            raise click.UsageError("--case shows one case, so leave out --failures, --by and --csv, which list many.")
        if any(value is not None and value is not False and value != () for value in options.values()):
            policy_from(**options)
            click.echo("The case is shown as it was logged. --policy and its flags do not change it.", err=True)
        _show_case(evidence, case_id, latest, as_json)
        return
    if sheet is not None and (as_json or by is not None):
        raise click.UsageError("--csv has a column for each way of grouping, and goes with neither --by nor --json.")
    policy = policy_from(**options)
    report = Report.load(*evidence)
    counted = policy.model_copy(update={"baseline": None}).evaluate(report.latest() if latest else report)
    if sheet is not None:
        _write_sheet(counted, sheet)
    elif failures:
        _show_failures(counted, by, as_json)
    elif as_json:
        print_json({"runs": [run.info for run in counted.report.runs], "measurements": counted.measurements})
    else:
        from inspect_verdict.render import summary_text

        click.echo(summary_text(counted))


def _show_case(evidence: tuple[str, ...], case_id: str, latest: bool, as_json: bool) -> None:
    from inspect_verdict.evidence import report_with_case
    from inspect_verdict.render import case_text, find_case

    report = report_with_case(evidence, case_id)
    cases = find_case(report.latest() if latest else report, case_id)
    print_json({"cases": cases}) if as_json else click.echo(case_text(cases))


def _show_failures(counted: "Decision", by: str | None, as_json: bool) -> None:
    from inspect_verdict.render import failure_groups, failures_of, failures_text

    failures, unnamed = failures_of(counted), sum(card.unnamed for card in counted.scorecards)
    if as_json:
        groups = {} if by is None else {"groups": failure_groups(failures, by)}
        print_json({**groups, "failures": failures, "unnamed": unnamed})
        return
    if failures or not unnamed:
        click.echo(failures_text(failures, by))
    if unnamed:
        click.echo(f"Not listed: {count(unnamed, 'case')} that never ran, which the logs count but do not name.")


def _write_sheet(counted: "Decision", path: str) -> None:
    from inspect_verdict.base import check_output, write_atomically
    from inspect_verdict.render import failures_csv, failures_of

    failures = failures_of(counted)
    if path == "-":
        click.echo(failures_csv(failures), nl=False)
        return
    check_output(path, lambda head: head.startswith(_SHEET_START))
    write_atomically(path, failures_csv(failures))
    click.echo(one_line(f"Wrote {count(len(failures), 'case')} that did not pass to {path}."))
