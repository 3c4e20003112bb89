"""Escaping text from users and models, so that it stays text wherever it is shown."""

import re

from inspect_verdict.base import clip, redact

# Line separators, bidirectional overrides, and the control and other characters that JSON leaves raw.
_RAW_IN_JSON = "\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff"
_UNSAFE = re.compile(f"[\x00-\x08\x0b-\x1f\ud800-\udfff{_RAW_IN_JSON}]")
# A CI runner obeys a line that starts with `::`, and `##[` or `##vso[` anywhere.
_CI_MARK = r"#(?=#(?:vso|teamcity)?\[)"
_CI_COMMAND = re.compile(rf"(?m)^[^\S\n]*:(?=:)|{_CI_MARK}")
_UNSAFE_IN_JSON = re.compile(f"[<{_RAW_IN_JSON}]|{_CI_MARK}")


def visible(text: str) -> str:
    """Remove credentials, and spell out each character that a terminal or a parser would act on."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], redact(text.replace("\r\n", "\n")))


def for_terminal(text: str) -> str:
    """Make text `visible`, and break any workflow command that a CI job would obey on printing it."""
    return _CI_COMMAND.sub(lambda found: found[0] + "\\", visible(text))


def one_line(text: str, length: int = 10_000) -> str:
    """Escape text `for_terminal`, on a single line of at most `length` characters."""
    return clip(for_terminal(" ".join(text[: length * 4 + 400].split())), length)


def inert_json(document: str) -> str:
    """Respell JSON so that no terminal, CI runner or HTML parser acts on its strings. Its value is the same."""
    return _UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", document)
