"""Keeping text from users and models as text."""

import re

from inspect_verdict.base.text import clip, redact

# Control characters, line separators, bidirectional overrides, surrogates and what XML forbids.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A CI runner obeys a line that starts with `::`, and `##[` or `##vso[` anywhere.
_CI_COMMAND = re.compile(r"(?m)^(\s*:)(?=:)|(#)(?=#(?:vso|teamcity)?\[)")


def visible(text: str) -> str:
    """`text` without credentials, and with each character that a terminal or parser would act on spelt out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], redact(text.replace("\r\n", "\n")))


def for_terminal(text: str) -> str:
    """`visible` text that is also no workflow command when a CI job prints it."""
    return _CI_COMMAND.sub(lambda found: found[0] + "\\", visible(text))


def one_line(text: str, length: int = 10_000) -> str:
    """`for_terminal` text on a single line of at most `length` characters."""
    return clip(for_terminal(" ".join(text[: length * 4 + 400].split())), length)
