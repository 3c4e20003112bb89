"""Printing a result or a failure, and writing it to the files that were asked for."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec

from inspect_verdict.base import VerdictError
from inspect_verdict.cli.destinations import FORMATS, STDOUT, Destination, check_all, named_in
from inspect_verdict.render import inert_json

if TYPE_CHECKING:
    from inspect_verdict.cli.race import RaceOutline
    from inspect_verdict.decide import Comparison, Decision
    from inspect_verdict.render import Outline

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
_HELP = {
    "output": "Also write the decision as JSON.",
    "html": "Also write it as one self-contained page.",
    "markdown": "Also write it for a pull request or a job summary.",
    "junit": "Also write it as JUnit XML.",
}
_DECIDING = ("gate", "compare", "run", "check")
_ANALYSING = ("rank", "history", "plan", "publish")
_JSON = Destination("output", STDOUT)


def output_options(command: F) -> F:
    """Add `--json` and an option for each format, which `Outputs.take` reads."""
    for name in reversed(FORMATS):
        command = click.option(f"--{name}", metavar="FILE", help=_HELP[name])(command)
    return json_option(command)


@dataclass(frozen=True)
class Outputs:
    """The places to which a command's result goes."""

    destinations: Sequence[Destination]

    @classmethod
    def take(cls, options: dict[str, Any], inputs: Iterable[str | None]) -> "Outputs":
        """Remove the output options from `options`, and refuse a path that must not be written, before any work."""
        destinations = [Destination(name, path) for name in FORMATS if (path := options.pop(name, None)) is not None]
        destinations += [_JSON] if options.pop("as_json") else []
        check_all(destinations, list(filter(None, inputs)))
        # A command that is killed gets no chance to take back an earlier accept, so that is done first.
        command = click.get_current_context().command.name or ""
        for destination in destinations:
            if destination.holds_earlier_result:
                message = f"`verdict {command}` started and has not finished. If it was stopped, run it again."
                destination.write(_failure(destination.format, command, "interrupted", message))
        return cls(destinations)

    def deliver(self, result: "Decision | Comparison | RaceOutline") -> int:
        """Write and print a result, and give its exit code."""
        self.write(result, result.document)
        return result.exit_code

    def write(self, result: "Decision | Comparison | Outline", document: Callable[[], object]) -> None:
        """Write a result to each destination, and print it. `document` gives what goes into JSON."""
        destinations = list(self.destinations)
        if all(destination.path != STDOUT for destination in destinations):
            destinations.append(Destination("text", STDOUT))
        texts = _texts(result, document, {destination.format for destination in destinations})
        # What is printed or appended cannot be taken back, so it waits for the writes that can. Thus no decision is
        # printed beside an exit code that a failed write changed.
        for destination in sorted(destinations, key=lambda one: (one.path == STDOUT, one.is_job_summary)):
            destination.write(texts[destination.format])


def deliver_failure(arguments: Sequence[str], code: str, message: str) -> None:
    """Put the cause of a failure in each output that was asked for, so that none still holds an earlier result."""
    command = arguments[0] if arguments else ""
    formats = FORMATS if command in _DECIDING else ("html", "markdown") if command in _ANALYSING else ()
    destinations = list(named_in(arguments[1:], formats))
    if "--json" in arguments:
        destinations = [*(destination for destination in destinations if destination.path != STDOUT), _JSON]
    for destination in destinations:
        with suppress(VerdictError, OSError):
            destination.write(_failure(destination.format, command, code, message))


def print_json(document: object) -> None:
    """Print one JSON document."""
    click.echo(_json(document), nl=False)


def _json(document: object) -> str:
    return inert_json(msgspec.json.format(msgspec.json.encode(document)).decode()) + "\n"


def _texts(
    result: "Decision | Comparison | Outline", document: Callable[[], object], formats: set[str]
) -> dict[str, str]:
    texts = {"output": _json(document())} if "output" in formats else {}
    if formats - {"output"}:
        from inspect_verdict.render import Views

        views = Views(result)
        makers = {
            "text": lambda: views.text() + "\n",
            "html": views.html,
            "markdown": views.markdown,
            "junit": views.junit,
        }
        texts |= {name: makers[name]() for name in formats - {"output"}}
    return texts


def _failure(format: str, command: str, code: str, message: str) -> str:
    """A failure in one format. As JSON it is always an indeterminate decision with one finding."""
    from inspect_verdict.decide import (
        COMPARISON_SCHEMA,
        DECISION_SCHEMA,
        Answer,
        ComparisonDocument,
        DecisionDocument,
        Finding,
        FindingKind,
    )
    from inspect_verdict.render import Badge, Outline

    answer, findings = Answer.INDETERMINATE, (Finding(FindingKind.EVIDENCE, code, message, problem=message),)
    if command in _DECIDING:
        outline = Outline(command=command, answer=answer, headline="nothing was decided", findings=findings)
    else:
        nothing = Badge("No result", "unsure")
        outline = Outline(command=command, conclusion=nothing, headline="the command did not finish", findings=findings)

    def document() -> object:
        if command == "compare":
            return ComparisonDocument(COMPARISON_SCHEMA, answer, answer.exit_code, findings)
        return DecisionDocument(DECISION_SCHEMA, answer, answer.exit_code, None, findings, (), ())

    return _texts(outline, document, {format})[format]
