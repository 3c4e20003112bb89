"""The judge of JSON output."""

import re
from collections.abc import Callable
from datetime import datetime, time
from typing import Any

from inspect_verdict.base import DECODER, VerdictError, clip, read_bytes
from inspect_verdict.judges.options import Text, validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_FENCED = re.compile(r"(?is)```(?:json)?(.*)```")
_FORMATS: dict[str, Callable[[str], object]] = {
    "date-time": lambda text: ":" in text and datetime.fromisoformat(text.upper()),
    "time": lambda text: ":" in text and time.fromisoformat(text.upper()),
    "uri": re.compile(r"[A-Za-z][A-Za-z\d+.-]*:\S+").fullmatch,
}
"""Common formats for which jsonschema passes any text, unless further packages are installed."""


@validate_options
def json_schema(schema: dict[str, Any] | Text | None = None, allow_fence: bool = True) -> Judge:
    """Passes when the answer is one JSON value that fits a schema.

    Args:
        schema: A JSON Schema, or the path of one. Without it, any JSON passes.
        allow_fence: Whether the value may be in a Markdown code fence.
    """
    from jsonschema import Draft202012Validator, FormatChecker, SchemaError, validators
    from jsonschema.exceptions import best_match
    from referencing import Registry

    rules = _load(schema) if isinstance(schema, str) else schema or {}
    dialect = validators.validator_for(rules, Draft202012Validator)
    try:
        dialect.check_schema(rules)
    except SchemaError as error:
        raise VerdictError(f"json_schema: the schema is invalid at {error.json_path}: {error.message}.") from error
    if rules and not rules.keys() & dialect.VALIDATORS.keys():
        raise VerdictError('json_schema: the schema has no keyword, such as "type", so all JSON would pass.')
    formats = FormatChecker()
    for name, check in _FORMATS.items():
        formats.checks(name, ValueError)(lambda value, check=check: not isinstance(value, str) or check(value))
    # An empty registry keeps a $ref from being fetched over the network.
    validator = dialect(rules, registry=Registry(), format_checker=formats)

    async def judge(trial: Trial) -> Judgment:
        text = trial.output.strip().removeprefix("\ufeff").strip()
        fenced = _FENCED.fullmatch(text) if allow_fence else None
        try:
            value = DECODER.decode(fenced[1] if fenced else text)
        except (ValueError, RecursionError) as error:
            return Judgment.of(False, f"The answer is not JSON: {error}.")
        if fault := best_match(validator.iter_errors(value)):
            return Judgment.of(False, f"At {fault.json_path}: {clip(fault.message, 300)}.")
        return Judgment.of(True, "The answer fits the schema." if rules else "The answer is JSON.")

    return Judge(Description("json_schema", 3, {"schema": rules, "allow_fence": allow_fence}), judge)


def _load(path: str) -> dict[str, Any]:
    content = read_bytes(path)
    try:
        schema = DECODER.decode(content.decode("utf-8-sig"))
    except ValueError as error:
        raise VerdictError(f"{path} is not JSON: {error}.") from error
    if not isinstance(schema, dict):
        raise VerdictError(f"{path} is not a JSON Schema: it holds no object.")
    return schema
