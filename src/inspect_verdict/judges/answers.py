"""Finding the part of an output that is marked as its answer."""

import re

_MARK = re.compile(
    r"(?im)\banswer[*_]{0,2}(?:[ \t]*:|(?P<prose>[ \t]+is\b:?))|(?P<box>\\boxed\{)"
    r"|^[ \t]*(?P<letter>(?-i:A):)|^####(?![ \t]*[^\W\d])"
)
_OTHER_BOX = re.compile(r"\\boxed\{([^\n]{0,80})\}[ $\\),]*\bor\b[ $\\(]*\Z")
_LONGEST = 1_000


def marked_answers(text: str, *, letter_mark: bool = True) -> tuple[list[str], bool]:
    """The line after each of "ANSWER:", "the answer is", "A:", "####" and "\\boxed{", the last one first.

    "The answer is" may be ordinary prose, so the caller moves on when it holds no answer. Any other mark is final: the
    list ends with it, and the flag says that there was one. Without `letter_mark`, "A:" is not a mark.
    """
    found = []
    for mark in reversed(list(_MARK.finditer(text))):
        if mark["letter"] and not letter_mark:
            continue
        rest = text[mark.end() : mark.end() + _LONGEST].lstrip("*_ \t\r\n")
        if mark["box"]:
            other = _OTHER_BOX.search(text, max(mark.start() - 120, 0), mark.start())
            rest = (f"{other[1]} or " if other else "") + _inside_braces(rest)
        found.append(re.sub(r"\A(?:\$\$|\\\[)\s+", "", rest).partition("\n")[0].strip())
        if not mark["prose"]:
            return found, True
    return found, False


def _inside_braces(text: str) -> str:
    depth = 1
    for index, character in enumerate(text):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if not depth:
            return text[:index]
    return text
