"""`verdict import` and `verify`."""

from typing import TYPE_CHECKING

import click

from inspect_verdict.base import count
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.render import one_line

if TYPE_CHECKING:
    from inspect_verdict.evidence import Report

scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Read the logs on this Dask cluster.")


@click.command("import")
@click.argument("logs", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="REPORT", help="The folder to write.")
@scheduler_option
@json_option
def import_(logs: tuple[str, ...], output: str, scheduler: str | None, as_json: bool) -> None:
    """Store logs as a report that keeps them byte for byte."""
    from inspect_verdict.evidence import import_logs

    _announce("Imported", output, import_logs(logs, output, scheduler=scheduler), as_json)


@click.command()
@click.argument("report")
@scheduler_option
@json_option
def verify(report: str, scheduler: str | None, as_json: bool) -> None:
    """Check a report against its logs, or repeat a bundle's decision.

    Exits 0 only if everything is intact and, for a bundle, the decision is the same, whichever it was.
    """
    from inspect_verdict.decide import is_bundle, verify_bundle
    from inspect_verdict.evidence import verify_report

    if not is_bundle(report):
        _announce("Verified", report, verify_report(report, scheduler=scheduler), as_json)
        return
    decision = verify_bundle(report)
    if as_json:
        print_json({"bundle": report, "decision": decision.decision, "time": decision.time})
    else:
        when = f"{decision.time:%Y-%m-%d %H:%M} UTC"
        click.echo(one_line(f"Verified {report}: as of {when}, the decision is again {decision.decision}."))


def _announce(verb: str, location: str, report: "Report", as_json: bool) -> None:
    sizes = {"run": len(report.runs), "log": len(report.logs), "attempt": sum(len(r.attempts) for r in report.runs)}
    if as_json:
        print_json({"report": location, **{f"{noun}s": size for noun, size in sizes.items()}})
    else:
        click.echo(one_line(f"{verb} {location}: {', '.join(count(size, noun) for noun, size in sizes.items())}."))
