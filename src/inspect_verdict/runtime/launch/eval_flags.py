"""The options of `inspect eval`, read by that command itself so that none is listed or interpreted again here.

Inspect has no public parser for its command line, so this module alone reaches into its private `_cli`.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any
from unittest.mock import patch

from inspect_verdict.base import VerdictError


def eval_options(arguments: Sequence[str], display: str) -> dict[str, Any]:
    """The keywords with which `inspect eval ARGUMENTS` would call `inspect_ai.eval`, environment and .env included."""
    import_module("inspect_ai._cli.main").init_dotenv()
    cli = import_module("inspect_ai._cli.eval")
    settings = {"auto_envvar_prefix": "INSPECT_EVAL", "default_map": {"display": display}}
    options: dict[str, Any] = {}
    with cli.eval_command.make_context("verdict run", list(arguments), **settings) as context:
        if context.params.get("detach"):
            raise VerdictError("A detached run ends after the command does, so it cannot be gated. Leave out --detach.")
        if "json_output" in context.params:
            context.params["json_output"] = False
        with patch.object(cli, "eval", options.update):
            cli.eval_command.invoke(context)
    return options
