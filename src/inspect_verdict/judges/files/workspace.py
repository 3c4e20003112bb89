"""Judges of the files that an agent left, and of commands run on them."""

import re
from pathlib import PurePosixPath
from typing import Annotated

from msgspec import Meta

from inspect_verdict.base import VerdictError, count, redact
from inspect_verdict.judges.files.pipes import CUT_OFF, has_nested_pipe, has_pipe, negates_pipe, shell_arguments
from inspect_verdict.judges.options import Positive, Text, Texts, compile_pattern, validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_CANNOT_RUN = (126, 127)
"""A shell's exit codes for a program that it cannot find or execute."""
_TAIL = 2_000


def check_relative_path(judge: str, path: str) -> str:
    """Refuse a path that cannot name a file in the workspace."""
    parts = PurePosixPath(path).parts
    if not parts or path.startswith("/") or ".." in parts:
        raise VerdictError(f"{judge}: {path!r} is not a file's path relative to the workspace.")
    return path


async def read_workspace_file(trial: Trial, path: str) -> bytes | None:
    """Read a file of the workspace, or give None if there is none. One that cannot be read raises."""
    try:
        return await trial.workspace.read(path)
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


@validate_options
def file_exists(path: Text) -> Judge:
    """Passes when `path` is a file in the workspace.

    Args:
        path: The file, relative to the workspace.
    """
    check_relative_path("file_exists", path)

    async def judge(trial: Trial) -> Judgment:
        found = await read_workspace_file(trial, path) is not None
        return Judgment.of(found, f"{path} exists." if found else f"There is no file {path}.")

    return Judge(Description("file_exists", 1, {"path": path}), judge)


@validate_options
def file_content(
    path: Text, equals: str | None = None, contains: Text | None = None, pattern: Text | None = None
) -> Judge:
    """Passes when a file's text meets every condition that is given.

    Args:
        path: The file, relative to the workspace.
        equals: Its whole text.
        contains: A text that it holds.
        pattern: A regular expression that matches in it.
    """
    check_relative_path("file_content", path)
    if equals is None and contains is None and pattern is None:
        raise VerdictError("file_content: give equals, contains or pattern.")
    expression = None if pattern is None else compile_pattern("file_content", pattern, re.MULTILINE)

    async def judge(trial: Trial) -> Judgment:
        if (content := await read_workspace_file(trial, path)) is None:
            return Judgment.of(False, f"There is no file {path}.")
        text = content.decode("utf-8-sig")
        if equals is not None and text != equals:
            nearly = ", but only in the white space around it" if text.strip() == equals.strip() else ""
            return Judgment.of(False, f"{path} differs from the expected text{nearly}.")
        if contains is not None and contains not in text:
            return Judgment.of(False, f"{path} does not contain {contains!r}.")
        if expression and not expression.search(text):
            return Judgment.of(False, f"{path} has no match for {pattern!r}.")
        return Judgment.of(True, f"{path} has the expected content.")

    options = {"path": path, "equals": equals, "contains": contains, "pattern": pattern}
    return Judge(Description("file_content", 1, options), judge)


@validate_options
def command(run: Texts, exit_code: Annotated[int, Meta(ge=0, le=255)] = 0, timeout: Positive = 120) -> Judge:
    """Passes when a command, run in the workspace, ends with the expected code.

    Args:
        run: A shell line, or a list of arguments.
        exit_code: The code that passes.
        timeout: Seconds. A command that takes longer is an error.
    """

    async def judge(trial: Trial) -> Judgment:
        return await run_command(trial, run, exit_code, timeout)

    return Judge(Description("command", 3, {"run": run, "exit_code": exit_code, "timeout": timeout}), judge)


@validate_options
def build(run: Texts, timeout: Positive = 600) -> Judge:
    """Passes when a build or test command succeeds.

    Args:
        run: A shell line, or a list of arguments.
        timeout: Seconds. A command that takes longer is an error.
    """
    return Judge(Description("build", 3, {"run": run, "timeout": timeout}), command(run, 0, timeout).judge)


async def run_command(trial: Trial, run: str | list[str], exit_code: int, timeout: int) -> Judgment:
    """Judge a command by its exit code. One that cannot start or does not end has measured nothing, and is an error."""
    piped = isinstance(run, str) and has_pipe(run)
    if piped and (exit_code or negates_pipe(str(run))):
        return Judgment.error("A pipe that is meant to fail would pass whichever command failed. Leave the pipe out.")
    try:
        done = await trial.workspace.run(shell_arguments(run) if isinstance(run, str) else run, timeout)
    except TimeoutError:
        return Judgment.error(f"The command did not end within {count(timeout, 'second')}.")
    output = redact("\n".join(filter(None, [done.stdout.strip()[-2 * _TAIL :], done.stderr.strip()[-2 * _TAIL :]])))
    if done.exit_code == exit_code and has_nested_pipe(run):
        return Judgment.error(
            "A pipe inside a nested shell hides the failure of all but its last command. "
            "Give the line without `sh -c`, or run it with `bash -o pipefail -c`."
        )
    if done.exit_code == exit_code:
        return Judgment.of(True, f"The command ended with {exit_code}.")
    if piped and done.exit_code == CUT_OFF:
        return Judgment.error("A command was cut off by the next in its pipe, such as head. Write to a file instead.")
    if done.exit_code in _CANNOT_RUN:
        return Judgment.error(f"The command could not be run. {output[-_TAIL:]}".strip())
    return Judgment.of(False, f"The command ended with {done.exit_code}, not {exit_code}.\n{output[-_TAIL:]}".strip())
