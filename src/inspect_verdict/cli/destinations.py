"""Where a result may be written: never over an input, and never over a file that is not an earlier result."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import click

from inspect_verdict.base import VerdictError, check_output, is_url, write_atomically

STDOUT = "-"
# How a file of each format begins when it is ours.
_OPENINGS = {
    "output": rb'\s*\{\s*(?:"schema":\s*"inspect-verdict\.(?:decision|comparison)/|"choice":.*\s*"models":)',
    "html": rb"<!doctype html>\s*<!-- inspect-verdict -->",
    "markdown": rb"<!-- inspect-verdict -->",
    "junit": rb"<\?xml[^>]*>\s*<!-- inspect-verdict -->",
}
FORMATS = tuple(_OPENINGS)


class Destination(NamedTuple):
    """A file, or standard output, and the format that goes there. A format has the name of its option."""

    format: str
    path: str

    @property
    def is_job_summary(self) -> bool:
        """Whether it is GitHub's job summary, which the rest of the step shares, and which is added to."""
        summary = os.environ.get("GITHUB_STEP_SUMMARY")
        return self.format == "markdown" and bool(summary) and _same(self.path, summary or "")

    @property
    def holds_earlier_result(self) -> bool:
        """Whether the file has content. Once `check` has passed, that can only be an earlier result."""
        named = self.path != STDOUT and not self.is_job_summary
        return named and os.path.isfile(self.path) and os.path.getsize(self.path) > 0

    def check(self, inputs: Sequence[str]) -> None:
        """Refuse a URL, one of the `inputs`, or a file that is not an earlier result in this format."""
        if not self.path or is_url(self.path):
            raise VerdictError(f"--{self.format} needs the name of a local file, not {self.path!r}.")
        if self.path == STDOUT:
            return
        if any(_same(self.path, other) for other in inputs):
            raise VerdictError(f"{self.path} is an input. Choose another output path.")
        check_output(
            self.path, lambda head: self.is_job_summary or bool(re.match(_OPENINGS[self.format], head)), inputs
        )

    def write(self, text: str) -> None:
        if self.path == STDOUT:
            click.echo(text, nl=False)
            return
        try:
            if self.is_job_summary:
                with open(self.path, "ab") as summary:
                    summary.write(b"\n\n" * bool(summary.tell()) + text.encode() + b"\n")
            else:
                write_atomically(self.path, text.encode())
        except OSError as error:
            # Emptying a file needs no space, so even a full disk cannot leave an earlier accept standing.
            if self.holds_earlier_result:
                with suppress(OSError):
                    os.truncate(self.path, 0)
            raise VerdictError(f"{self.path} could not be written: {error.strerror or error}.") from error


def check_all(destinations: Sequence[Destination], inputs: Sequence[str]) -> None:
    """Check each destination, and refuse two that are the same."""
    for number, destination in enumerate(destinations):
        destination.check(inputs)
        if any(_same(destination.path, other.path) for other in destinations[:number]):
            place = "standard output" if destination.path == STDOUT else destination.path
            raise VerdictError(f"Two outputs would both go to {place}. Give each its own file.")


def named_in(arguments: Iterable[str], formats: Sequence[str]) -> Iterator[Destination]:
    """The destinations in these `formats` that a command line names and that are safe to write. It need not parse."""
    words = iter(part for word in arguments for part in (word.split("=", 1) if word.startswith("--") else [word]))
    paths, others = {}, []
    for word in words:
        if word.startswith("--") and word[2:] in formats:
            paths[word[2:]] = next(words, "")
        else:
            others.append(word)
    for destination in map(Destination._make, paths.items()):
        try:
            destination.check(others)
        except (VerdictError, OSError):
            continue
        if not destination.path.startswith("--"):
            yield destination


def _same(path: str, other: str) -> bool:
    return os.path.realpath(path) == os.path.realpath(other)
