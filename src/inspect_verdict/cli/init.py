"""`verdict init`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from inspect_verdict.base import VerdictError
from inspect_verdict.cli.app import app_options, take_app
from inspect_verdict.cli.output import json_option, print_json
from inspect_verdict.cli.run import role_option
from inspect_verdict.render import one_line

if TYPE_CHECKING:
    from inspect_verdict.starter import SystemUnderTest


@click.command()
@click.argument("source", default="logs")
@click.option("--dir", "folder", default=".", metavar="DIR", help="The repository to write to. Default: here.")
@click.option("--input", metavar="COL", help="The question or prompt.")
@click.option("--target", metavar="COL", help="The accepted answer.")
@click.option("--target-pattern", metavar="REGEX", help="Keep this pattern's first group of the target.")
@click.option("--id", metavar="COL", help="The case id.")
@click.option("--source-id", metavar="COL", help="The document or task that variants share.")
@click.option("--context", metavar="COL", help="Text that the answer should rest on.")
@click.option("--choices", multiple=True, metavar="COL", help="A list of options; or repeat it, one column each.")
@click.option("--target-as", metavar="WAY", help="How a target names its choice: letter, index, number or text.")
@click.option("--tag", "tags", multiple=True, metavar="COL", help="A column whose values are tags.")
@click.option("--split", metavar="NAME", help="The split to run. Default: the only one, or test.")
@click.option("--encoding", metavar="NAME", help="The text files' encoding, such as cp1252. Default: UTF-8.")
@click.option("--sheet", metavar="NAME", help="The sheet to read, in a workbook that has several.")
@app_options
@role_option
@click.option("--model", help="The model that the workflow tests. Default: mockllm/model, which needs no key.")
@click.option("--install-from", metavar="URL", help="Where CI gets this package. Default: its URL, or else a copy.")
@json_option
def init(source: str, folder: str, as_json: bool, **options: Any) -> None:
    """Start from a data file, or from logs. No file is ever replaced.

    From a data file or a folder of splits, write a manifest, a task, a policy and a GitHub workflow.
    A column with a usual name needs no flag. From logs (by default ./logs), write a starting policy.

    \b
    Examples:
      verdict init questions.csv --model openai/gpt-4o-mini
      verdict init tests.xlsx --app http://localhost:8000/chat
      verdict init logs/
    """
    from inspect_verdict.base import is_url
    from inspect_verdict.starter import installed_from, is_evidence, start_from_data, start_from_evidence

    if not is_url(source) and not Path(source).exists():
        raise VerdictError(f"{source}: no such file or folder. Name a data file or logs: `verdict init SOURCE`.")
    if is_evidence(source):
        if any(value not in (None, ()) for value in options.values()):
            raise VerdictError(f"{source} was taken for logs, which need no flag but --dir. Or name a local data file.")
        started = start_from_evidence(source, Path(folder))
    else:
        system, install = _system_under_test(options), options.pop("install_from") or installed_from()
        settings = {name: options.pop(name) for name in ("split", "encoding", "sheet")}
        started = start_from_data(Path(source), Path(folder), options, system, install=install, **settings)
    if as_json:
        print_json(started)
        return
    sections = {
        "Wrote": [str(Path(folder) / name) for name in started.files],
        "With": started.chosen,
        "Left to do": started.to_do,
        "Next": [shlex.join(started.command)],
    }
    for title, lines in sections.items():
        if lines:
            click.echo("\n  ".join([click.style(title, bold=True), *map(one_line, lines)]))


def _system_under_test(options: dict[str, Any]) -> "SystemUnderTest":
    """Remove from `options` the flags that say what is tested, and what grades it."""
    from inspect_verdict.runtime import BodyTemplate, variables_in, without_credentials
    from inspect_verdict.starter import SystemUnderTest

    (app, settings), model, roles = take_app(options), options.pop("model"), options.pop("model_roles") or {}
    grader = roles.pop("grader", None)
    if roles or not isinstance(grader, str | None):
        raise click.UsageError("The one role that a new project has is the grader: --model-role grader=PROVIDER/MODEL.")
    if app is None:
        return SystemUnderTest(model or "mockllm/model", grader=grader)
    if model:
        raise click.UsageError("--app is the system under test, so leave out --model.")
    in_body = BodyTemplate(settings.get("body")).variables
    headers, _ = without_credentials(settings.pop("header", ()))
    given = [*settings.items(), *(("header", header) for header in headers)]
    flags = [word for name, value in given for word in (f"--app-{name.replace('_', '-')}", str(value))]
    variables = [name for text in (app, *headers) for name in variables_in(text)]
    return SystemUnderTest(None, app, flags, [*variables, *in_body], grader)
