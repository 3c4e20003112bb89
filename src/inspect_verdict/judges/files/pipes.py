"""Running a shell line so that a failure anywhere in a pipe is a failure of the line."""

import re
import shlex
from contextlib import suppress

CUT_OFF = 141
"""A shell's exit code for a program that was still writing when the next one in its pipe ended."""

_QUOTED = re.compile(r"""(?s)\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?<!\S)#[^\n]*""")
_PIPE = r"(?<![|>])\|(?!\|)"
_NEGATED_PIPE = re.compile(rf"(?:^|[;&|({{\n]|\b(?:if|then|do|else))\s*!\s(?:[^;&\n]|(?<=[<>])&)*{_PIPE}")
_SHELL_CALL = re.compile(r"(?:\A|[\s/(`;&|])(?:(?:ba|da|a|k|z)?sh(?: -\S+(?: \w+)?)*? -[a-z]*c[a-z]*|eval)\Z")
"""The words before a script that is handed to a shell, such as `bash -lc`."""
# Debian's sh has had no pipefail until lately, and small images have no bash.
_WITH_PIPEFAIL = """
for shell in sh bash; do
    "$shell" -o pipefail -c : 2>/dev/null && exec "$shell" -o pipefail -c "$1"
done
echo "No shell here has pipefail, so a failure in the pipe would go unseen. Leave the pipe out, or install bash." >&2
exit 126
"""


def has_pipe(line: str) -> bool:
    """Whether a shell line pipes one command into another."""
    return bool(re.search(_PIPE, _unquoted(line)))


def negates_pipe(line: str) -> bool:
    """Whether a shell line has a pipe after `!`, which would turn a failure of any of its commands into success."""
    return bool(_NEGATED_PIPE.search(_unquoted(line)))


def has_nested_pipe(run: str | list[str]) -> bool:
    """Whether a command hands another shell a script with a pipe, and does not set `pipefail` for it.

    A new shell starts with that option off, and nothing outside it can turn it on in every shell.
    """
    words = run if isinstance(run, list) else []
    if isinstance(run, str):
        with suppress(ValueError):  # An unclosed quote, which the shell will report.
            words = shlex.split(run)
    for position, script in enumerate(words):
        call = _SHELL_CALL.search(" ".join(words[:position]))
        if call and ((has_pipe(script) and "pipefail" not in call[0] + script) or has_nested_pipe(script)):
            return True
    return False


def shell_arguments(line: str) -> list[str]:
    """The arguments that run a shell line."""
    return ["sh", "-c", _WITH_PIPEFAIL, "sh", line] if has_pipe(line) else ["sh", "-c", line]


def _unquoted(line: str) -> str:
    """The line without its comments and quoted text. Double quotes that hold a command are kept."""
    return _QUOTED.sub(lambda found: found[0] if re.match(r'(?s)".*(?:\$\(|`)', found[0]) else "_", line)
