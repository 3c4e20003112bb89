"""The `verdict` command: parse, call, print."""

from inspect_verdict.cli.entry import main

__all__ = ["main"]
