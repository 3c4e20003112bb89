"""Splitting text into the words that judges compare.

Normalising removes only what is listed here as the punctuation of prose. Any other character may carry meaning, so it
stays: "x+y" is not "x-y", and "5%" is not "$5".
"""

import re
import unicodedata

_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\U00020000-\U0003134f]"
"""A character of a script that puts no spaces between its words, and so is a word by itself."""
_WORD_BREAK = re.compile(rf"(?={_UNSPACED})|(?<={_UNSPACED})(?=\w)")
_WRAPPED = re.compile(
    r"(?<![A-Za-z\d)])(?:\"([^\"]+)\"|'([^']+)'|`([^`]+)`"  # Quotes and code.
    r"|\*\*?([^\s*][^*]*)(?<! )\*\*?"  # Emphasis.
    r"|\((?![\w ]*\b(?:and|or|not)\b)([\w ]+)\))(?![A-Za-z\d(])"  # An aside in words.
)
_REWRITES: tuple[tuple[str, str], ...] = (
    (
        r"[\u00a1\u00bf\u00ab\u00bb\u060c\u061b\u061f\u0964\u3001\u3002\u3008-\u3011\u30fb]",
        " ",
    ),  # Other scripts' marks.
    (r"(?<=\w) ([-+*/^=<>]) (?=\w)", r"\1"),  # The spaces around an operator.
    (r"(?<=\d),(?=\d{3}\b)", ""),  # A separator of thousands.
    (r"(?<![^\s(])[\"'](?=[^\W\d])|(?<=[^\W\d]{2})[\"'](?![\w(])|\(\Z", ""),  # A quote or bracket that lost its twin.
    (r"(?i)(?<!\S)(?:the|an) (?=\w)|\Aa (?=\w\w|\d)", ""),  # Articles. Further on, "a" may be as in "vitamin A pills".
    (r"(?i)(?<![\w.])([a-z])\.([a-z])(?:\.([a-z]))?\.(?!\w)", r"\1\2\3"),  # The stops in "U.S.".
    (r"(?<!\d),|,(?!\d)", " "),
    (r"(?<=[^\s.:])[.;:?](?!\S)|(?<=[^\W\d]{2})!{1,3}(?!\S)", ""),  # The end of a clause, but no factorial.
    (rf"(?<={_UNSPACED})[;:?!]", " "),
)


def tidy(text: str, ignore_case: bool) -> str:
    """Collapse a text's white space and compose its accents, in lower case if `ignore_case`."""
    # Not casefold(), which makes one word of "Maße" and "Masse".
    return " ".join(unicodedata.normalize("NFC", text.lower() if ignore_case else text).split())


def split_words(text: str) -> list[str]:
    """Split a text at its spaces, and between the characters of scripts that have none."""
    return _WORD_BREAK.sub(" ", text).split()


def normalized_words(text: str, ignore_case: bool = True) -> list[str]:
    """List a text's words without articles and the punctuation of prose. A text of nothing else is kept whole."""
    text = tidy(text, ignore_case)
    bare = _WRAPPED.sub(lambda found: found[found.lastindex or 0], text.translate(_NARROW))
    for pattern, replacement in _REWRITES:
        bare = re.sub(pattern, replacement, bare)
    return split_words(bare) or text.split()
