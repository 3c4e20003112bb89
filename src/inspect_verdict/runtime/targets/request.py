"""The request that an HTTP app is sent: its body from a template, and its secrets from the environment."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from inspect_verdict.base import DECODER, VerdictError, read_bytes, redact, suggest
from inspect_verdict.cases import HIDDEN_VARIABLE

_PLACEHOLDER = re.compile(r"\{\{\s*([\w.]+)\s*\}\}")
_BARE_PLACEHOLDER = re.compile(rf'"(?:\\.|[^"\\])*"|({_PLACEHOLDER.pattern})')
_NAMES = ("input", "messages", "session")
_BRACED_VARIABLE = re.compile(r"\$\{(\w+)\}")
_VARIABLE = re.compile(rf"{_BRACED_VARIABLE.pattern}|\$([A-Za-z_]\w*)")
_CREDENTIAL_NAME = re.compile(r"(?i)auth|key|token|secret|cookie|passw|credential|session|signature")
_OWN_PREFIX = "VERDICT_APP_"
_BESIDE_VARIABLE = re.compile(
    r"(?s)((?i:bearer|basic|token) +|[\s;,:\"]*)(.*?)([\s;,:\"]*(?:(?<![^\s;,])[A-Za-z_-]{1,20}=\"?)?)"
)
"""Splits the text beside a variable into a scheme or separator, what may be a key, and a label such as `; user=`."""
_BETWEEN_KEYS = re.compile(r'[\s;,:"]|(?<![^\s;,])[\w-]+=(?=[^=\s;,])')
_SHORTEST_SECRET = 8
"""A shorter value, such as "en", is left in an answer, where it would be an ordinary word."""


class BodyTemplate:
    """JSON in which `{{input}}`, `{{messages}}`, `{{session}}` and `${VARIABLE}` are filled in as data."""

    def __init__(self, template: str | Mapping[str, Any] | None) -> None:
        self._template: Any = template or {"input": "{{input}}", "messages": "{{messages}}"}
        if isinstance(template, str):
            self._template = _parse_template(
                read_bytes(template[1:]).decode("utf-8-sig") if template[:1] == "@" else template
            )
        if redact(written := json.dumps(self._template)) != written:
            raise VerdictError("--app-body is logged, so it may hold no key. Write '${VARIABLE}' in its place.")
        self.variables = _BRACED_VARIABLE.findall(written)
        self.names = {found[1] for found in _PLACEHOLDER.finditer(written)}
        for name in self.names.difference(_NAMES):
            raise VerdictError(f"--app-body has no placeholder {name!r}. {suggest(name, _NAMES)}")
        if not self.names & {"input", "messages"}:
            raise VerdictError('--app-body sends no question. Put "{{input}}" or "{{messages}}" in it.')

    def fill(self, values: Mapping[str, Any]) -> Any:
        """The body, given the value of each placeholder by its name, and of each variable as `$NAME`."""
        return _fill(self._template, values)


def _parse_template(text: str) -> Any:
    try:
        return DECODER.decode(_BARE_PLACEHOLDER.sub(lambda found: f'"{found[1]}"' if found[1] else found[0], text))
    except ValueError as error:
        raise VerdictError(f'--app-body is not JSON ({error}). Write it as {{"question": "{{{{input}}}}"}}.') from error


def _fill(part: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(part, Mapping):
        return {key: _fill(item, values) for key, item in part.items()}
    if isinstance(part, list):
        return [_fill(item, values) for item in part]
    if not isinstance(part, str):
        return part
    if whole := _PLACEHOLDER.fullmatch(part):
        return values[whole[1]]

    def text(found: re.Match[str]) -> str:
        value = values[found[1] or f"${found[2]}"]
        return value if isinstance(value, str) else json.dumps(value)

    return re.sub(f"{_PLACEHOLDER.pattern}|{_BRACED_VARIABLE.pattern}", text, part)


class Secrets:
    """Expands environment variables, and remembers their values so that none is stored."""

    def __init__(self) -> None:
        self._values: set[str] = set()

    def expand(self, text: str) -> str:
        return _VARIABLE.sub(self._value, text)

    def _value(self, found: re.Match[str]) -> str:
        if not (value := os.environ.get(found[1] or found[2], "").strip()):
            raise VerdictError(f"The app needs the environment variable {found[1] or found[2]}, which is not set.")
        # An app may repeat a token without the word before it, such as "Bearer".
        self._values |= {value, value.split()[-1]}
        if (found[1] or found[2]).startswith(_OWN_PREFIX):
            self._values |= {part for part in _BETWEEN_KEYS.split(value) if len(part) >= _SHORTEST_SECRET}
        return value

    def headers(self, lines: Sequence[str]) -> dict[str, str]:
        """The headers that `NAME: VALUE` lines give. No message quotes a value."""
        headers = {}
        for line in lines:
            name, colon, value = (part.strip() for part in line.partition(":"))
            if not colon or not re.fullmatch(r"[\w-]+", name, re.ASCII):
                raise VerdictError("Write each --app-header as 'NAME: VALUE', such as 'Authorization: Bearer $TOKEN'.")
            headers[name] = value = self.expand(value)
            if not (value.isascii() and value.isprintable()):
                raise VerdictError(f"The header {name} holds a line break or a character outside ASCII.")
        return headers

    def hide(self, value: Any, shortest: int = _SHORTEST_SECRET) -> Any:
        """Text or decoded JSON without the values that were expanded."""
        if isinstance(value, dict):
            return {self.hide(key): self.hide(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.hide, value))
        for secret in sorted(self._values, key=len, reverse=True) if isinstance(value, str) else ():
            value = value.replace(secret, HIDDEN_VARIABLE) if len(secret) >= shortest else value
        return value


def variables_in(text: str) -> list[str]:
    """The names of the environment variables that a header or a URL uses."""
    return [braced or bare for braced, bare in _VARIABLE.findall(text)]


def without_credentials(headers: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """`NAME: VALUE` lines with each key that is written out replaced by a variable, and those variables' values."""
    lines: list[str] = []
    variables: dict[str, str] = {}
    for header in headers:
        name, _, value = (part.strip() for part in header.partition(":"))
        keyed = _CREDENTIAL_NAME.search(name) or redact(header) != header
        variable = _OWN_PREFIX + re.sub(r"\W", "_", name).upper()
        if variables_in(value):
            value, written = _without_literals(value, variable)
            variables, header = variables | written, f"{name}: {value}"
        elif keyed and value:
            variables[variable], header = value, f"{name}: ${variable}"
        lines.append(header)
    return lines, variables


def _without_literals(value: str, stem: str) -> tuple[str, dict[str, str]]:
    """A header's value with the text beside its variables moved into more of them, named STEM_1, STEM_2 and so on."""
    variables: dict[str, str] = {}

    def moved(found: re.Match[str]) -> str:
        parts = _BESIDE_VARIABLE.fullmatch(found["literal"] or "")
        if not parts or not any(map(str.isalnum, parts[2])):
            return found[0]
        variables[name := f"{stem}_{len(variables) + 1}"] = parts[2]
        return f"{parts[1]}${{{name}}}{parts[3]}"

    return re.sub(rf"(?s){_VARIABLE.pattern}|(?P<literal>(?:(?!{_VARIABLE.pattern}).)+)", moved, value), variables
