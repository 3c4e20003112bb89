"""The words that make a sentence a requirement, in EARS and in RFC 2119."""

import re
from typing import Literal

from inspect_verdict.judges.requirements.markdown import BOLD, CODE
from inspect_verdict.judging import Ears, Keyword

Notation = Literal["ears", "rfc2119"]

_LEVELS = {
    "MUST NOT": Keyword.MUST_NOT,
    "SHALL NOT": Keyword.MUST_NOT,
    "SHOULD NOT": Keyword.SHOULD_NOT,
    "NOT RECOMMENDED": Keyword.SHOULD_NOT,
    "NOT REQUIRED": Keyword.MAY,
    "MUST": Keyword.MUST,
    "SHALL": Keyword.MUST,
    "REQUIRED": Keyword.MUST,
    "SHOULD": Keyword.SHOULD,
    "RECOMMENDED": Keyword.SHOULD,
    "MAY": Keyword.MAY,
    "OPTIONAL": Keyword.MAY,
}
_STRENGTH = {Keyword.MUST: 2, Keyword.MUST_NOT: 2, Keyword.SHOULD: 1, Keyword.SHOULD_NOT: 1, Keyword.MAY: 0}
_WORDS = "|".join(word.replace(" NOT", " (?i:not)").replace("NOT ", "(?i:not) ") for word in _LEVELS)
_KEYWORD = re.compile(rf"(?<![\w-])(?!MAY \d{{4}}\b)(?:{_WORDS})(?![\w-])")
_SHALL = re.compile(r"(?i)\bshall\b")
_MENTION = re.compile(rf"{CODE}[^{CODE}]*{CODE}|[\"'\u201c\u2018](?i:{_WORDS})[,.]?[\"'\u201d\u2019]")
_BOILERPLATE = re.compile(r"(?i)\bkey ?words\b.{0,400}\b(?:interpreted|RFC ?2119|BCP ?14)\b")
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\bcf)(?<!\bNo)(?<!\bDr)(?<!\bU\.S)(?<!\bapprox)"
    rf"[.!?][\"')\u201d{BOLD}]*(\s+)(?=[A-Z\d\"(\[\u201c{BOLD}{CODE}])"
)
_TRIGGERS: dict[str, Literal["event", "state", "unwanted", "optional"]] = {
    "when": "event",
    "while": "state",
    "if": "unwanted",
    "where": "optional",
}


def _without_mentions(text: str) -> str:
    """`text` without the keywords that it only mentions: in code, in quotes or in RFC 2119's boilerplate."""
    flat = " ".join(text.replace(BOLD, "").split())
    return " ".join(_MENTION.sub(" ", part) for part in sentences(flat) if not _BOILERPLATE.search(part))


def keywords(text: str) -> list[str]:
    """RFC 2119's words as `text` uses them. Only upper case counts, as RFC 8174 has it."""
    return [word.upper() for word in _KEYWORD.findall(_without_mentions(text))]


def shalls(text: str) -> list[str]:
    """List each use of the word "shall" in a text."""
    return _SHALL.findall(_without_mentions(text))


def is_statement(text: str, notation: Notation) -> bool:
    """Whether a text states a requirement in this notation."""
    return bool(shalls(text) if notation == "ears" else keywords(text))


def strongest_keyword(text: str) -> Keyword:
    """Give the strongest keyword of a sentence, which binds as strongly as any part of it does."""
    return max((_LEVELS[word] for word in keywords(text)), key=_STRENGTH.__getitem__)


def ears_pattern(text: str) -> Ears:
    """Tell the EARS pattern of a statement from the words before its "shall"."""
    condition = _SHALL.split(text, maxsplit=1)[0]
    found = {_TRIGGERS[word] for word in re.findall(r"\w+", condition.lower()) if word in _TRIGGERS}
    return Ears("complex" if len(found) > 1 else found.pop() if found else "ubiquitous")


def sentences(text: str) -> list[str]:
    """Split a text into sentences."""
    gaps = [end.span(1) for end in _SENTENCE_END.finditer(text)]
    starts, stops = [0, *(stop for _, stop in gaps)], [*(start for start, _ in gaps), len(text)]
    return [text[start:stop] for start, stop in zip(starts, stops, strict=True)]
