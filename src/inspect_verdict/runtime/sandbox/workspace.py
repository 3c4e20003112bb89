"""The sample's sandbox as a judge's workspace, and the tools with which a grader reads it."""

import math

from inspect_ai.tool import ToolDef, ToolError
from inspect_ai.util import SandboxEnvironment, sandbox, store

from inspect_verdict.base import VerdictError
from inspect_verdict.judging import CommandResult

_HAD_SANDBOX_KEY = "verdict_had_sandbox"
_SECONDS = 60
_PAGE = 12_000
"""Characters in one tool result: under the size at which Inspect cuts out the middle."""

# The agent under test controls the workspace, so a name may be a link out of it, or a pipe that never ends.
_PROBE = """
[ -e "$1" ] || { echo missing; exit; }
real=$(readlink -f "$1") && root=$(pwd -P) || exit 1
case "$real/" in "${root%/}"/*) ;; *) echo outside; exit ;; esac
if [ -d "$1" ]; then echo folder; elif [ -f "$1" ]; then echo file; else echo special; fi
"""


class SandboxWorkspace:
    """The sample's sandbox, as the workspace that judges read."""

    async def read(self, path: str) -> bytes:
        kind = await self.kind(path)
        if kind != "file":
            raise IsADirectoryError(f"{path} is a folder.")
        return await _sandbox().read_file(path, text=False)

    async def kind(self, path: str) -> str:
        """Whether `path` is a "file" or a "folder". Raises if it is missing or is not plainly in the workspace."""
        probe = await self.run(["sh", "-c", _PROBE, "sh", _operand(path)], _SECONDS)
        kind = probe.stdout.strip()
        if kind == "missing":
            raise FileNotFoundError(f"{path} does not exist.")
        if kind in ("outside", "special"):
            raise PermissionError(f"{path} is not an ordinary file inside the workspace.")
        if kind not in ("file", "folder"):
            raise OSError(f"The sandbox could not look at {path}: {probe.stderr.strip()}")
        return kind

    async def run(self, command: list[str], timeout: float | None = None) -> CommandResult:
        seconds = None if timeout is None else math.ceil(timeout)
        result = await _sandbox().exec(command, input="", timeout=seconds, timeout_retry=False)
        return CommandResult(result.returncode, result.stdout, result.stderr)


def sample_workspace() -> SandboxWorkspace | None:
    """The workspace of the sample that is being scored, or None if its task has no sandbox.

    When a finished log is scored again, a sample that had one gets a workspace that refuses every use. Otherwise a
    grader that read the files the first time would now go by what the agent claimed.
    """
    try:
        sandbox()
    except ProcessLookupError:
        return SandboxWorkspace() if store().get(_HAD_SANDBOX_KEY) else None
    store().set(_HAD_SANDBOX_KEY, True)
    return SandboxWorkspace()


def _sandbox() -> SandboxEnvironment:
    try:
        return sandbox()
    except ProcessLookupError as error:
        raise VerdictError(
            "This judge reads the sample's workspace, and there is none. Give the task a sandbox; "
            "a finished log has none to score again."
        ) from error


def _operand(path: str) -> str:
    """`path` as a command will never take for an option."""
    return path if path.startswith("/") else f"./{path}"


async def reading_tools() -> list[ToolDef]:
    """Tools that list, read and search the workspace. None can change it or reach outside it."""
    workspace = SandboxWorkspace()
    # Without a workspace, fail before the grader is paid.
    await workspace.kind(".")

    async def output_of(path: str, command: list[str]) -> str:
        try:
            await workspace.kind(path)
            done = await workspace.run(command, _SECONDS)
        except OSError as error:
            raise ToolError(str(error)) from error
        text = done.stdout or done.stderr or "Nothing found."
        return text if len(text) <= _PAGE else f"{text[:_PAGE]}\n[More follows. Narrow the request.]"

    async def list_files(path: str = ".") -> str:
        """List the files under a folder of the workspace.

        Args:
            path: The folder. "." is the whole workspace.
        """
        return await output_of(path, ["find", _operand(path), "-name", ".git", "-prune", "-o", "-type", "f", "-print"])

    async def read_file(path: str, offset: int = 0) -> str:
        """Read a text file of the workspace.

        Args:
            path: The file.
            offset: The character to start from, for a long file.
        """
        try:
            text = (await workspace.read(path)).decode(errors="replace")[offset:]
        except OSError as error:
            raise ToolError(str(error)) from error
        return text if len(text) <= _PAGE else f"{text[:_PAGE]}\n[More follows, from offset {offset + _PAGE}.]"

    async def search(pattern: str, path: str = ".") -> str:
        """Find the lines that match a pattern, with their files and line numbers.

        Args:
            pattern: An extended regular expression.
            path: The file or folder to search.
        """
        files = ["find", _operand(path), "-name", ".git", "-prune", "-o", "-type", "f"]
        return await output_of(path, [*files, "-exec", "grep", "-nHIE", "-e", pattern, "{}", "+"])

    return [ToolDef(list_files), ToolDef(read_file), ToolDef(search)]
