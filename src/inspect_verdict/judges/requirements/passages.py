"""A block of text, split where its writer began something new without leaving a blank line."""

import re
from dataclasses import dataclass
from typing import Literal

from inspect_verdict.judges.requirements.markdown import BOLD, Block
from inspect_verdict.judges.requirements.wording import keywords, shalls

ID = r"[A-Z]+\d*(?:[-_][A-Z]+\d*)*-?\d+(?:\.\d+)*"
_ID = re.compile(
    rf"(?:{BOLD}\[?({ID})\]?[:.]?{BOLD}[:.]?|\[({ID})\]:?|({ID})(?::|\s[|\u2013\u2014-])"
    r"|((?:REQ|RULE|AC|N?FR)-\d+(?:\.\d+)*)\.?(?=\s+[A-Z]))"
    r"(?:\s+|$)(?:[|\u2013\u2014-]\s+)?"
)
_CLAUSE = re.compile(rf"(?i){BOLD}?(applies when|reason|rationale){BOLD}?:{BOLD}?")
_CLAUSE_IN_LINE = re.compile(rf"(?<=[.|)]) +(?={BOLD}?(?:Applies [Ww]hen|Reason|Rationale){BOLD}?:)")
_LABEL = re.compile(rf"{BOLD}[^{BOLD}:]{{1,40}}(?::{BOLD}|{BOLD}:)|(?:Covers|User Story):")
_MARKER = re.compile(r"(?:[\u2022\u25e6\u25aa]|\d+(?:\.\d+)+\.?(?=\s+[A-Z][a-zA-Z]*\s))\s+")
_TRIGGER = re.compile(rf"{BOLD}?(?:WHEN|WHILE|WHERE|IF|THE)\b")
_SUBJECT = re.compile(r"(?:The|It|An?|Each|Every|All) ")


@dataclass
class Passage:
    """A run of lines that say one thing.

    `other` is a labelled line such as **Covers:**. `id` is the one that the text opened with, if any.
    """

    line: int
    text: str
    label: Literal["text", "reason", "applies_when", "other"] = "text"
    id: str = ""


def passages(block: Block) -> list[Passage]:
    """Split a block's text into passages."""
    found: list[Passage] = []
    stated = False
    for number, line in enumerate(block.text.split("\n"), block.line):
        for text in filter(None, _CLAUSE_IN_LINE.split(line.strip())):
            states = bool(shalls(text) or keywords(text))
            opened = _new_passage(number, text)
            if opened is None and states and found and found[-1].label == "other":
                # A statement follows a labelled line with no blank one between, and may have begun on an earlier line.
                found[-1].text, *begun = found[-1].text.split("\n")
                opened = Passage(number - len(begun), "\n".join([*begun, text]))
            elif opened is None and (not found or (stated and _TRIGGER.match(text))):
                opened = Passage(number, text)
            elif opened is None and stated and states and _SUBJECT.match(text) and found[-1].text[-1:].isalnum():
                # One statement a line, with no full stops.
                opened = Passage(number, text)
            if opened is None:
                found[-1].text += "\n" + text
            else:
                found.append(opened)
            stated = states or (stated and opened is None)
    return found


def _new_passage(line: int, text: str) -> Passage | None:
    """The passage that a line opens, or None when it continues the one before."""
    if clause := _CLAUSE.match(text):
        return Passage(line, text[clause.end() :], "applies_when" if clause[1][0] in "aA" else "reason")
    if named := _ID.match(text):
        return Passage(line, text[named.end() :], id=next(filter(None, named.groups())))
    if label := _LABEL.match(text):
        states = (keywords(text) or shalls(text)) and not re.search("(?i)covers|story", label[0])
        return Passage(line, text, "text" if states else "other")
    marker = _MARKER.match(text)
    return Passage(line, text[marker.end() :]) if marker else None
