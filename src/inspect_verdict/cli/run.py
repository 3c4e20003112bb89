"""`verdict run`."""

import os
import sys
from contextlib import redirect_stdout
from typing import Any

import click

from inspect_verdict.base import VerdictError
from inspect_verdict.cli.app import app_options, take_app
from inspect_verdict.cli.output import Outputs, output_options
from inspect_verdict.cli.policy import baseline_options, policy_from, policy_options


def named_values(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    """NAME=VALUE pairs, with each value read as YAML, as `inspect eval` reads them."""
    import yaml

    arguments = {}
    for pair in pairs:
        name, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
        value = yaml.safe_load(text)
        arguments[name.replace("-", "_")] = value.split(",") if isinstance(value, str) and "," in value else value
    return arguments


def _roles(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any] | None:
    return named_values(context, parameter, pairs) or None


seed_type = click.IntRange(0, 2**53)
task_option = click.option(
    "-T", "task_args", multiple=True, callback=named_values, metavar="NAME=VALUE", help="A task argument."
)
role_option = click.option(
    "--model-role", "model_roles", multiple=True, callback=_roles, metavar="ROLE=MODEL", help="Bind a role."
)


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="TASK... [INSPECT OPTIONS]")
@app_options
@click.option("--sheet", metavar="NAME", help="The sheet to run, in a workbook that has several.")
@click.option("--encoding", metavar="NAME", help="A text table's encoding, such as cp1252. Default: UTF-8.")
@click.option("--input", metavar="COL", help="A table's column of questions, if it has no usual name.")
@click.option("--target", metavar="COL", help="A table's column of expected answers, if it has no usual name.")
@click.option("--report", metavar="DIR", help="The report to write. Default: under ./reports.")
@click.option("--only-failed", metavar="EVIDENCE", help="Run only what did not pass there. It cannot accept.")
@click.option("--stop-early", is_flag=True, help="Run cases in a random order, and stop once the decision is known.")
@click.option("--pick-best", is_flag=True, help="Race the models of --model A,B,C, and drop each once it is beaten.")
@click.option("--stop-seed", type=seed_type, help="The order's seed, to repeat a run. Default: a new one.")
@click.option("--stop-window", type=click.IntRange(1), help="Trials in flight at first. More is faster. Default: 4.")
@policy_options
@click.option("--baseline", metavar="EVIDENCE", help="Also require that it is no worse than this earlier run.")
@baseline_options
@output_options
def run(arguments: tuple[str, ...], report: str | None, baseline: str | None, stop_early: bool, **options: Any) -> int:
    """Evaluate tasks with Inspect, import their logs and gate them.

    TASK is an Inspect task, a table of tests or a manifest. Beside the options below, it takes every option and
    environment variable of `inspect eval`, such as --model, -T, --model-role, --limit and --epochs.

    \b
    Example:
      verdict run tests.xlsx --app http://localhost:8000/chat --min-pass-rate 0.9
    """
    # As an option of ours, click would also find -h inside -Tpath=FILE.
    if "-h" in arguments:
        click.echo(click.get_current_context().get_help())
        return 0
    from inspect_verdict.decide import LoadedPolicy
    from inspect_verdict.evidence import Report

    only_failed = options.pop("only_failed")
    outputs = Outputs.take(options, [*arguments, baseline, only_failed, options["policy"], options["manifest"]])
    app, app_settings = take_app(options)
    table = {
        name: value for name in ("sheet", "encoding", "input", "target") if (value := options.pop(name)) is not None
    }
    stopping = {name: value for name in ("seed", "window") if (value := options.pop(f"stop_{name}")) is not None}
    if (pick_best := options.pop("pick_best")) and (stop_early or baseline or only_failed):
        raise click.UsageError("--pick-best applies no gate, so leave out --stop-early, --baseline and --only-failed.")
    if stopping and not (stop_early or pick_best):
        raise click.UsageError("--stop-seed and --stop-window need --stop-early or --pick-best.")
    if only_failed and stop_early:
        raise click.UsageError("--stop-early draws from every case, so leave out --only-failed.")
    # Whatever cannot be read should stop the command before any model is paid.
    policy = policy_from(**options)
    LoadedPolicy.load(policy)
    if baseline is None and policy.compares and not pick_best:
        raise VerdictError("The policy compares with a baseline. Name the earlier run with --baseline.")
    if baseline and report and os.path.realpath(baseline) == os.path.realpath(report):
        raise VerdictError(f"{report} is the baseline. Choose another --report.")
    if only_failed and report and os.path.realpath(only_failed) == os.path.realpath(report):
        raise VerdictError(f"The subset would replace the whole run in {report}. Choose another --report.")
    earlier = policy.evaluate(Report.load(only_failed).latest()) if only_failed else None
    before = None if baseline is None else Report.load(baseline)

    from inspect_verdict.cli.race import race_outline, race_stopper
    from inspect_verdict.cli.reruns import as_subset, cases_to_rerun
    from inspect_verdict.runtime import PickBest, StopEarly, eval_options
    from inspect_verdict.runtime import run as evaluate

    stop = StopEarly(policy, before, **stopping) if stop_early else None
    with redirect_stdout(sys.stderr):
        settings = eval_options(arguments, display="rich" if sys.stderr.isatty() else "plain")
        _add_table_options(settings, table, policy.split)
        if app:
            _add_app(settings, arguments, app, app_settings)
        if earlier is not None:
            settings["sample_id"] = cases_to_rerun(earlier, settings)
        stop = race_stopper(policy, settings, stopping) if pick_best else stop
        evidence = evaluate(settings.pop("tasks"), report=report, stop=stop, **settings)
    click.echo(f"Report: {evidence.folder}\n", err=True)
    if isinstance(stop, PickBest):
        return outputs.deliver(race_outline(evidence, policy, stop))
    decision = policy.evaluate(evidence, before)
    return outputs.deliver(decision if earlier is None else as_subset(decision, len(settings["sample_id"])))


def _add_table_options(settings: dict[str, Any], table: dict[str, str], split: str | None) -> None:
    """Turn the flags that say how to read a table into arguments of its task."""
    from inspect_verdict.cases import is_cases_file

    if not any(map(is_cases_file, settings["tasks"] or ())):
        if table:
            raise click.UsageError(f"--{next(iter(table))} is for a TASK that is a table of tests.")
        return
    given = settings["task_args"] = {**({"split": split} if split else {}), **settings["task_args"]}
    if columns := {field: table.pop(field) for field in ("input", "target") if field in table}:
        given["columns"] = {**given.get("columns", {}), **columns}
    given |= table
    if not (settings["model"] or given.get("replay") or click.get_current_context().params["app"]):
        raise click.UsageError("Name what to test: --app URL, --app FILE.py:FUNCTION, --model MODEL or -T replay=FILE.")


def _add_app(settings: dict[str, Any], arguments: tuple[str, ...], app: str, given: dict[str, Any]) -> None:
    """Make the app the model under test."""
    from inspect_verdict.runtime import without_credentials

    if any(word.partition("=")[0] == "--model" for word in arguments) or settings["task_args"].get("replay"):
        raise click.UsageError("--app is the system under test, so leave out --model and -T replay.")
    if "header" in given:
        # Inspect logs a model's arguments, so a key that a shell has already expanded goes back into a variable.
        given["header"], variables = without_credentials(given["header"])
        os.environ.update(variables)
    settings["model"] = [f"app/{app}"]
    settings["model_args"] = {"seconds" if name == "timeout" else name: value for name, value in given.items()}
