"""Follows a page of the manual as its reader does, in the current folder.

A code block is saved as a file when the paragraph before it ends in "as `NAME`:". In a `console` block, each line
that starts with `$` is run by a shell, and must print what stands under it and nothing else. There, a line of `...`
stands for any lines, and `...` within a line for any part of that line.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"(?ms)(?:\bas\s`(?P<file>[^`\s]+)`:\n\n)?^```(?P<language>\w+)\n(?P<text>.*?)^```")
COMMAND = re.compile(r"(?ms)^\$ (.*?(?<!\\))\n(.*?)(?=^\$ |\Z)")
EXIT_CODES = {"REJECT": 1, "INDETERMINATE": 2}


def matches(shown, printed):
    lines = (
        r"(?:.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines), printed) is not None


def follow(page):
    """Save the page's files, run its commands with this Python's programs, and give all that they printed."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("INSPECT_DISPLAY", None)
    environment["COLUMNS"] = "120"  # The pages show lines wrapped at this width, and pytest's workers inherit 80.
    printed = ""
    for block in BLOCK.finditer(page.read_text("utf-8")):
        if block["file"]:
            Path(block["file"]).write_text(block["text"], "utf-8")
        elif block["language"] == "console":
            for line, shown in COMMAND.findall(block["text"]):
                done = subprocess.run(line, shell=True, env=environment, capture_output=True, encoding="utf-8")
                happened = f"{page.name}: `{line}` exited {done.returncode} and printed:\n{done.stdout}{done.stderr}"
                assert done.returncode == EXIT_CODES.get(shown.partition(":")[0], 0), happened
                assert matches(shown, done.stdout), happened
                printed += done.stdout
    return printed
