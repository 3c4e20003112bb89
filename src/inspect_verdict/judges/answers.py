"""Finding the part of an output that is marked as its answer."""

import re

_THINKING = re.compile(r"(?s)\A.*</think(?:ing)?>")
_UNFINISHED = re.compile(r"(?s)\A\s*<think(?:ing)?>.*")
_MARK = re.compile(
    r"(?im)\banswer[*_\"']{0,2}(?:[ \t]*[:=]| [-\u2013\u2014] |(?P<prose>[ \t]+(?:is|(?:would|should|must) be)\b:?))"
    r"|<answer>|^[#*_ ]{0,9}(?:final )?answer[*_ \r]{0,4}$|(?P<box>\\boxed\{)"
    r"|^[ \t]*(?P<letter>(?-i:A):)|^####(?![ \t*_]*(?:[^\W\d]|\d+[.):][ *]+\w))"
)
# An answer that is only supposed, reported or rejected is not the one that is given.
_NOT_GIVEN = re.compile(
    r"(?i)\b(?:wrong|incorrect|tempting|previous|hope this|(?:if|whether|unless|suppos\w+|assum\w+|some \w+|might \w+"
    r"|(?:not|\w+n['\u2019]t) \w+)(?: that)? the(?: correct| right)?) \Z"
)
_WRAPPING = re.compile(r"\A(?:\$\$|\\\[|```\w*)\s+|</\w+>.*|<\|.*|(?<=[\d\"]),\s*\"\w+\":.*")
_OTHER_BOX = re.compile(r"\\boxed\{([^\n]{0,80})\}[ $\\),]*\bor\b[ $\\(]*\Z")
_RETRACTION = re.compile(
    r"(?i)\bwait[,.!]|\b(?:actually|correction|on second thought|I meant?|it should be|but it is|my mistake)\b"
    r"|\n\W{0,3}(?:or\b|no,)"
)
_LONGEST = 1_000
_MOST_MARKS = 20


def without_thinking(text: str) -> str:
    """What a reasoning model said after its thoughts: nothing, if they never ended."""
    return _UNFINISHED.sub("", _THINKING.sub("", text))


def marked_answers(text: str, *, letter_mark: bool = True) -> tuple[list[str], bool]:
    """The line after each of "ANSWER:", "the answer is", "A:", "####" and "\\boxed{", the last one first.

    "The answer is" may be ordinary prose, so the caller moves on when it holds no answer. Any other mark is final: the
    list ends with it, and the flag says that there was one. Without `letter_mark`, "A:" is not a mark.
    """
    found = []
    for mark in reversed(_marks(text, letter_mark)[-_MOST_MARKS:]):
        rest = text[mark.end() : mark.end() + _LONGEST].lstrip("*_ \t\r\n")
        if mark["box"]:
            other = _OTHER_BOX.search(text, max(mark.start() - 120, 0), mark.start())
            rest = (f"{other[1]} or " if other else "") + _inside_braces(rest)
        found.append(_WRAPPING.sub("", rest).partition("\n")[0].strip())
        if not mark["prose"]:
            return found, True
    return found, False


def second_thoughts(text: str) -> str:
    """What follows a "wait" or an "actually" that comes after the last mark, and may take that answer back."""
    marks = _marks(text)
    retraction = _RETRACTION.search(text, marks[-1].end()) if marks else None
    return text[retraction.end() :] if retraction else ""


def takes_back(text: str) -> bool:
    return _RETRACTION.search(text) is not None


def opens_with_mark(text: str) -> bool:
    """Whether its only mark comes before any number, as a label does that the whole working follows."""
    marks = _marks(text)
    return len(marks) == 1 and not re.search(r"\d", text[: marks[0].start()])


def _marks(text: str, letter_mark: bool = True) -> list[re.Match[str]]:
    marks = [
        mark for mark in _MARK.finditer(text) if not _NOT_GIVEN.search(text, max(mark.start() - 40, 0), mark.start())
    ]
    # After a plainer mark, "A:" belongs to a question that the model went on to ask itself.
    letter_mark = letter_mark and all(mark["letter"] or mark["prose"] for mark in marks)
    return [mark for mark in marks if letter_mark or not mark["letter"]]


def _inside_braces(text: str) -> str:
    depth = 1
    for index, character in enumerate(text):
        depth += {"{": 1, "}": -1}.get(character, 0)
        if not depth:
            return text[:index]
    return text
