"""`verdict run`."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from inspect_verdict.cli.output import Outputs, output_options
from inspect_verdict.cli.policy import policy_from, policy_options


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


@click.command()
@click.argument("task")
@click.option("-T", "task_args", multiple=True, callback=named_values, metavar="NAME=VALUE", help="A task argument.")
@click.option("--model", envvar="INSPECT_EVAL_MODEL", help="The model under test.")
@click.option("-M", "model_args", multiple=True, callback=named_values, metavar="NAME=VALUE", help="A model argument.")
@click.option("--model-role", "model_roles", multiple=True, callback=_roles, metavar="ROLE=MODEL", help="Bind a role.")
@click.option("--model-base-url", metavar="URL", help="The model's API address.")
@click.option("--limit", type=click.IntRange(1), help="Run only this many cases.")
@click.option("--epochs", type=click.IntRange(1), help="Run each case this many times.")
@click.option("--max-tokens", type=click.IntRange(1), help="The longest answer.")
@click.option("--temperature", type=float, help="The sampling temperature.")
@click.option("--max-connections", type=click.IntRange(1), help="The most model calls at once.")
@click.option("--log-dir", metavar="DIR", help="Where Inspect writes its log. Default: ./logs.")
@click.option("--report", metavar="DIR", help="The report to write. Default: beside the log, named after it.")
@policy_options
@output_options
def run(task: str, report: str | None, **options: Any) -> int:
    """Evaluate a task with Inspect, import its log and gate it."""
    from inspect_verdict.cases.manifest import CaseManifest
    from inspect_verdict.runtime.run import run as evaluate

    outputs = Outputs.take(options, [task, options["policy"], options["manifest"]])
    inspect_options = {name: value for name in _INSPECT_OPTIONS if (value := options.pop(name)) is not None}
    policy = policy_from(**options)
    if policy.manifest:
        # A pin that cannot be read should stop the command before any model is paid.
        CaseManifest.load(policy.manifest).split_name(policy.split)
    with redirect_stdout(sys.stderr):
        evidence = evaluate(task, report=report, display="rich" if sys.stderr.isatty() else "plain", **inspect_options)
    click.echo(f"Report: {evidence.folder}\n", err=True)
    return outputs.deliver(policy.evaluate(evidence))


_INSPECT_OPTIONS = (
    *("task_args", "model", "model_args", "model_roles", "model_base_url", "limit", "epochs", "max_tokens"),
    *("temperature", "max_connections", "log_dir"),
)
