"""`verdict check`."""

import dataclasses
import glob
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.cli.destinations import STDOUT
from inspect_verdict.cli.output import Outputs, output_options
from inspect_verdict.cli.policy import policy_from
from inspect_verdict.cli.run import role_option

if TYPE_CHECKING:
    from inspect_verdict.decide import Decision, Finding

_COMMAND_REMEDY = "Correct the command, install its program or raise --timeout, as the case's reason says."


@click.command()
@click.argument("folder", metavar="DIR")
@click.option("--requirements", metavar="FILE", help="A Markdown document of requirements, in EARS or RFC 2119 words.")
@click.option(
    "--command", "commands", multiple=True, metavar="LINE", help="A shell line that must succeed. Repeatable."
)
@role_option
@click.option("--strict", is_flag=True, help="Let a broken SHOULD fail, as a broken MUST does.")
@click.option("--turns", type=click.IntRange(1, 200), default=20, help="The grader's looks at the files. Default: 20.")
@click.option("--timeout", type=click.IntRange(1), default=600, help="Seconds for each command. Default: 600.")
@click.option("--policy", metavar="FILE", help="A policy. Default: every check must pass.")
@click.option("--log-dir", metavar="DIR", help="Where Inspect's log goes. Default: ./logs.")
@click.option("--report", metavar="DIR", help="The report to write. Default: under ./reports.")
@output_options
def check(folder: str, requirements: str | None, commands: tuple[str, ...], report: str | None, **options: Any) -> int:
    """Judge a folder against requirements and commands.

    It works on a copy of DIR. The commands run on this machine with your rights, so use a container for work that you
    do not trust.

    \b
    Example:
      verdict check work/ --requirements spec.md --command "pytest -q" --model-role grader=openai/gpt-4o
    """
    outputs = Outputs.take(options, [folder, requirements, options["policy"]])
    if not (requirements or commands):
        raise click.UsageError("Nothing would be checked. Give --requirements, --command or both.")
    roles = options.pop("model_roles")
    if requirements and "grader" not in (roles or {}):
        raise VerdictError("A model judges the requirements. Name it with --model-role grader=PROVIDER/MODEL.")
    policy, log_dir = policy_from(options.pop("policy"), ()), options.pop("log_dir")

    from inspect_verdict.runtime import folder_task, run

    work = Path(folder).resolve()
    log_dir, report = _places(work, log_dir or os.environ.get("INSPECT_LOG_DIR"), report)
    written = [report, *(destination.path for destination in outputs.destinations if destination.path != STDOUT)]
    excluded = [glob.escape(os.path.realpath(path)) for path in written if path]
    excluded.append(os.path.join(glob.escape(os.path.realpath(log_dir)), "????-??-??T*_check_*"))
    model = f"replay/{work.name}"
    with TemporaryDirectory() as link_store, redirect_stdout(sys.stderr):
        task = folder_task(Path(folder), requirements, commands, link_store=link_store, excluded=excluded, **options)
        evidence = run(task, report=report, model=model, model_roles=roles, log_dir=log_dir, display="none")
    click.echo(f"Report: {evidence.folder}\n", err=True)
    return outputs.deliver(_with_advice_on_commands(policy.evaluate(evidence)))


def _places(work: Path, log_dir: str | None, report: str | None) -> tuple[str, str | None]:
    """Where the log and the report go. A default that lies in the work gives way to a new temporary folder."""
    move_log = not log_dir and Path("logs").resolve().is_relative_to(work)
    move_report = not report and Path("reports").resolve().is_relative_to(work)
    elsewhere = mkdtemp(prefix="verdict-check-") if move_log or move_report else ""
    return (
        os.path.join(elsewhere, "logs") if move_log else log_dir or "logs",
        os.path.join(elsewhere, "report") if move_report else report,
    )


def _with_advice_on_commands(decision: "Decision") -> "Decision":
    """The gate calls every judge a grader, which is no help to someone whose command did not run."""

    def advised(found: "Finding") -> "Finding":
        if (found.code, found.kind) != ("grader_error", "evidence") or not (found.check or "").startswith("command"):
            return found
        problem = f"{found.check}: the command gave no result"
        return replace(found, problem=problem, remedy=_COMMAND_REMEDY, message=f"{problem}. {_COMMAND_REMEDY}")

    assessments = (replace(one, findings=tuple(map(advised, one.findings))) for one in decision.assessments)
    return dataclasses.replace(decision, assessments=tuple(assessments))
