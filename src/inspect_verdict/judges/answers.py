"""Finding the part of an output that is marked as its answer."""

import re

_MARK = re.compile(
    r"(?im)\banswer[*_]{0,2}(?:[ \t]*:|(?P<prose>[ \t]+is\b:?))|(?P<box>\\boxed\{)"
    r"|^[ \t]*(?P<letter>(?-i:A):)|^####(?![ \t]*[^\W\d])"
)
_OTHER_BOX = re.compile(r"\\boxed\{([^\n]{0,80})\}[ $\\),]*\bor\b[ $\\(]*\Z")
_RETRACTION = re.compile(r"(?i)\bwait[,.!]|\bactually\b|\bcorrection\b|\bon second thought|\bI meant?\b|\n\W{0,3}or\b")
_LONGEST = 1_000
_MOST_MARKS = 20


def marked_answers(text: str, *, letter_mark: bool = True) -> tuple[list[str], bool]:
    """The line after each of "ANSWER:", "the answer is", "A:", "####" and "\\boxed{", the last one first.

    "The answer is" may be ordinary prose, so the caller moves on when it holds no answer. Any other mark is final: the
    list ends with it, and the flag says that there was one. Without `letter_mark`, "A:" is not a mark.
    """
    found = []
    marks = [mark for mark in _MARK.finditer(text) if letter_mark or not mark["letter"]]
    for mark in reversed(marks[-_MOST_MARKS:]):
        rest = text[mark.end() : mark.end() + _LONGEST].lstrip("*_ \t\r\n")
        if mark["box"]:
            other = _OTHER_BOX.search(text, max(mark.start() - 120, 0), mark.start())
            rest = (f"{other[1]} or " if other else "") + _inside_braces(rest)
        found.append(re.sub(r"\A(?:\$\$|\\\[)\s+", "", rest).partition("\n")[0].strip())
        if not mark["prose"]:
            return found, True
    return found, False


def second_thoughts(text: str) -> str:
    """What follows a "wait" or an "actually" that comes after the last mark, and may take that answer back."""
    marks = list(_MARK.finditer(text))
    retraction = _RETRACTION.search(text, marks[-1].end()) if marks else None
    return text[retraction.end() :] if retraction else ""


def _inside_braces(text: str) -> str:
    depth = 1
    for index, character in enumerate(text):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if not depth:
            return text[:index]
    return text
