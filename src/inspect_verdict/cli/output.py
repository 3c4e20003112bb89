"""Printing results, and writing them to the files that were asked for."""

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
_JSON = Destination("output", STDOUT)


def output_options(command: F) -> F:
    """Options that `Outputs.take` reads."""
    for name in reversed(FORMATS):
        command = click.option(f"--{name}", metavar="FILE", help=_HELP[name])(command)
    return json_option(command)


@dataclass(frozen=True)
class Outputs:
    destinations: Sequence[Destination]

    @classmethod
    def take(cls, options: dict[str, Any], inputs: Iterable[str | None]) -> "Outputs":
        """Remove the output options from `options`, and refuse a path that must not be written, before any work."""
        destinations = [Destination(name, path) for name in FORMATS if (path := options.pop(name)) is not None]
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
        """Files come first, so that a decision is never printed beside an exit code that a failed write changed."""
        texts = dict(zip(self.destinations, _texts(result, [d.format for d in self.destinations]), strict=True))
        printed = None if any(destination.path == STDOUT for destination in texts) else _views(result, {"text"})["text"]
        # What is printed or appended cannot be taken back, so it waits for the writes that can.
        for destination in sorted(texts, key=lambda one: (one.path == STDOUT, one.is_job_summary)):
            destination.write(texts[destination])
        if printed:
            click.echo(printed)
        return result.exit_code


def deliver_failure(arguments: Sequence[str], code: str, message: str) -> None:
    """Put the cause of a failure in each output that was asked for. None may still say accept."""
    destinations = list(named_in(arguments[1:])) if arguments and arguments[0] in _DECIDING else []
    if "--json" in arguments:
        destinations = [*(destination for destination in destinations if destination.path != STDOUT), _JSON]
    for destination in destinations:
        with suppress(VerdictError, OSError):
            destination.write(_failure(destination.format, arguments[0], code, message))


def print_json(document: object) -> None:
    click.echo(_json(document), nl=False)


def _json(document: object) -> str:
    return inert_json(msgspec.json.format(msgspec.json.encode(document)).decode()) + "\n"


def _texts(result: "Decision | Comparison | RaceOutline", formats: Sequence[str]) -> list[str]:
    texts = _views(result, set(formats) - {"output"})
    if "output" in formats:
        texts["output"] = _json(result.document())
    return [texts[name] for name in formats]


def _views(result: "Decision | Comparison | Outline", formats: set[str]) -> dict[str, str]:
    if not formats:
        return {}
    from inspect_verdict.render import Views

    views = Views(result)
    makers = {"text": views.text, "html": views.html, "markdown": views.markdown, "junit": views.junit}
    return {name: makers[name]() for name in formats}


def _failure(format: str, command: str, code: str, message: str) -> str:
    """What a command that could not do its work puts out: a decision, with the cause as its one finding."""
    from inspect_verdict.decide import (
        COMPARISON_SCHEMA,
        DECISION_SCHEMA,
        Answer,
        ComparisonDocument,
        DecisionDocument,
        Finding,
        FindingKind,
    )
    from inspect_verdict.render import Outline

    answer, findings = Answer.INDETERMINATE, (Finding(FindingKind.EVIDENCE, code, message, problem=message),)
    if format != "output":
        outline = Outline(command=command, answer=answer, headline="nothing was decided", findings=findings)
        return _views(outline, {format})[format]
    if command == "compare":
        return _json(ComparisonDocument(COMPARISON_SCHEMA, answer, answer.exit_code, findings))
    return _json(DecisionDocument(DECISION_SCHEMA, answer, answer.exit_code, None, findings, (), ()))
