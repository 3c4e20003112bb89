"""The command group, and the guarantee that exit code 1 means a measured failure and nothing else."""

import gc
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

import click

from inspect_verdict.base import VerdictError, processes

_JOBS = {
    "Start here": {
        "demo": "demo:demo",
        "init": "init:init",
        "run": "run:run",
        "gate": "gate:gate",
    },
    "Look into the results": {
        "compare": "compare:compare",
        "show": "show:show",
        "rank": "analysis:rank",
        "history": "analysis:history",
        "plan": "analysis:plan",
    },
    "Prepare cases": {
        "manifest": "manifest:manifest",
    },
    "Use and check judges": {
        "check": "check:check",
        "sample": "calibrate:sample",
        "calibrate": "calibrate:calibrate",
        "reliability": "calibrate:reliability",
        "review": "review:review",
    },
    "Keep and share evidence": {
        "import": "evidence:import_",
        "verify": "evidence:verify",
        "publish": "analysis:publish",
    },
    "Connect other tools": {
        "mcp": "mcp:mcp",
        "schema": "schema:schema",
    },
}
_COMMANDS = {name: place for commands in _JOBS.values() for name, place in commands.items()}

_READING = ("gate", "compare", "show", "import", "verify", "review", "sample", "calibrate")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, _, name = _COMMANDS[cmd_name].partition(":")
        command: click.Command = getattr(import_module(f"{__package__}.{module}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for job, names in _JOBS.items():
            commands = {name: command for name in names if (command := self.get_command(ctx, name))}
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), one.get_short_help_str(120)) for name, one in commands.items()])


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="inspect-verdict")
def verdict() -> None:
    """Ship decisions from Inspect AI logs. Exit 0 is accept, 1 is reject, and 2 is indeterminate or an error."""


def main() -> NoReturn:
    processes.can_spawn = True
    # These run no code of the user's and multiply no matrices. Starting BLAS's threads, searching for pydantic's
    # plugins, and collecting the modules' cycles as they load and at the end would take a third of a small gate's time.
    only_reads = bool(sys.argv[1:2]) and sys.argv[1] in _READING
    if only_reads:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
        gc.disable()
    code = execute(sys.argv[1:])
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Python would try again as it ends, and then exit 120.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            code = 2
    (os._exit if only_reads else sys.exit)(code)


def execute(arguments: Sequence[str]) -> int:
    """Run a command and give its exit code. Click's own `main` is not used: it exits 1 on Ctrl-C and broken pipes."""
    try:
        with verdict.make_context("verdict", list(arguments)) as context:
            return int(verdict.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        with suppress(OSError):
            error.show()
        return 2
    except click.ClickException as error:
        context_path = getattr(getattr(error, "ctx", None), "command_path", "verdict")
        return _fail(arguments, "bad_usage", f"{error.format_message()} See `{context_path} --help`.")
    except BrokenPipeError:
        return 2
    except (VerdictError, OSError) as error:
        return _fail(arguments, "bad_input", str(error))
    except (KeyboardInterrupt, click.Abort):
        return _fail(arguments, "interrupted", "Interrupted.")
    except BaseException as error:
        if os.environ.get("VERDICT_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        return _fail(arguments, "crash", f"{type(error).__name__}: {error} (set VERDICT_DEBUG=1 for the traceback)")


def _fail(arguments: Sequence[str], code: str, message: str) -> int:
    from inspect_verdict.cli.output import deliver_failure
    from inspect_verdict.render import one_line

    message = one_line(message)
    with suppress(OSError):
        click.echo(f"error: {message}", err=True)
    deliver_failure(arguments, code, message)
    return 2
