"""Printing results, and writing them to the files that were asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import click
import msgspec

from inspect_verdict.base.files import check_output, write_atomically

if TYPE_CHECKING:
    from inspect_verdict.decide.comparison import Comparison
    from inspect_verdict.decide.decision import Decision

F = TypeVar("F", bound=Callable[..., Any])

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


def output_options(command: F) -> F:
    """Options that `Outputs.take` reads."""
    return json_option(click.option("--output", metavar="FILE", help="Also write the decision as JSON.")(command))


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    output: str | None

    @classmethod
    def take(cls, options: dict[str, Any], inputs: Iterable[str | None]) -> "Outputs":
        """Remove the output options from `options`, and refuse a path that must not be written, before any work."""
        outputs = cls(options.pop("as_json"), options.pop("output"))
        if outputs.output:
            check_output(outputs.output, _is_decision, filter(None, inputs))
        return outputs

    def deliver(self, decision: "Decision | Comparison") -> int:
        """Files come first, so that a decision is never printed beside an exit code that a failed write changed."""
        from inspect_verdict.decide.comparison import Comparison
        from inspect_verdict.render.comparison import comparison_text
        from inspect_verdict.render.terminal import decision_text

        if self.as_json:
            text = decision.to_json()
        else:
            text = comparison_text(decision) if isinstance(decision, Comparison) else decision_text(decision)
        if self.output:
            write_atomically(self.output, (decision.to_json() + "\n").encode())
        click.echo(text)
        return decision.exit_code


def _is_decision(head: bytes) -> bool:
    return b"".join(head.split()).startswith(
        (b'{"schema":"inspect-verdict.decision/', b'{"schema":"inspect-verdict.comparison/')
    )


def print_json(document: object) -> None:
    click.echo(msgspec.json.format(msgspec.json.encode(document)))


def print_failure(command: str, code: str, message: str) -> None:
    """The `--json` document of a command that could not do its work: a decision, with the cause as its one finding."""
    from inspect_verdict.decide import comparison
    from inspect_verdict.decide.decision import SCHEMA, DecisionDocument
    from inspect_verdict.decide.findings import Answer, Finding, Kind

    findings = (Finding(Kind.EVIDENCE, code, message),)
    answer = Answer.of(findings)
    if command == "compare":
        print_json(comparison.ComparisonDocument(comparison.SCHEMA, answer, answer.exit_code, findings))
    else:
        print_json(DecisionDocument(SCHEMA, answer, answer.exit_code, None, findings, (), ()))
