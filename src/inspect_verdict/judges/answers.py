"""Finding the part of a reply that is marked as its answer, for `numeric`, `math` and `choice`."""

import re
from dataclasses import dataclass

from inspect_verdict.judging import RETRACTION, asks_new_question

_MARK = re.compile(
    r"(?im)\banswer[*_\"']{0,2}(?:[ \t]*[:=]| [-\u2013\u2014] |(?P<prose>[ \t]+(?:is|(?:would|should|must) be)\b:?))"
    r"|<answer>|^[#*_ ]{0,9}(?:final )?answer[*_ \r]{0,4}$|(?P<box>\\(?:boxed|fbox) ?\{)"
    r"|^[ \t]*(?P<letter>(?-i:A):)|^(?P<hashes>####)(?![ \t*_]*(?:[^\W\d]|\d+[.):][ *]+\w))"
)
# An answer that is only supposed, reported or rejected is not the one that is given.
_NOT_GIVEN = re.compile(
    r"(?i)\b(?:wrong|incorrect|tempting|previous|hope this|(?:if|whether|unless|suppos\w+|assum\w+|some \w+|might \w+"
    r"|(?:not|\w+n['\u2019]t) \w+)(?: that)? the(?: correct| right)?) \Z"
)
_DISPLAYED = re.compile(r"(?s)(?:\$\$|\\\[|```\w*)\s(.*?)(?:\$\$|\\\]|```|\Z)")
_TRAILER = re.compile(r"</\w+>.*|<\|.*|(?<=[\d\"]),\s*\"\w+\":.*")
_SPACING = r"(?:[ $}]|\\[() ,]|\\q?quad|\\text\{)*"
_BETWEEN_BOXES = re.compile(rf"{_SPACING}(?:,|,? ?\b(?P<word>and|or)\b){_SPACING}(?:[a-z](?:_\d)? ?= ?)?")
BOUND = (
    r"(?:\bat (?:least|most)|\b(?:less|fewer|more|greater|smaller|larger) than(?: or equal to)?|\bup to"
    r"|\b(?:over|under|above|below|exceeds?|beyond|almost|nearly)"
    r"|\b(?:minimum|maximum|half|third|quarter|root|square|multiple) of|\btwice)"
)
"""Words before a value that make it a limit on the answer or a step towards it, and not the answer."""
DENIAL = (
    r"(?:\b(?:can)?not|n['\u2019]t|\bnever|\b(?:rather|other) than|\binstead of|\banything but|\u2260|!=)"
    r"(?: be| equal(?: to)?)?"
)
"""Words before a value that rule it out."""
MODIFIER = (
    r"(?:or (?:more|less|fewer|greater|higher|lower|above|below)|at (?:least|most)"
    r"|and (?:a (?:half|quarter)|above|over|up)"
    r"|hundreds?|thousands?|(?:[mb]|tr)illi?[oa\u00f3\u00f5]\w*|mil|mio|mrd|tausend|lakhs?|crores?|dozens?|grand"
    r"|squared|cubed|factorial|halves|thirds?|quarters|(?:four|fif|six|seven|eigh|nin|ten|hundred)ths?|pi|root"
    r"|to the power|raised to|repeating|recurring)\b"
)
"""Words after a value that change it."""
REFUSAL = re.compile(
    r"(?i)\b(?:cannot|can['\u2019]t|unable to|impossible to) (?:be )?(?:determin|answer|calculat)"
    r"|\b(?:not enough|insufficient) information|\banswer\W{1,5}(?:is )?unknown"
)
"""The words with which a model declines to answer."""
_DENIED_BOX = re.compile(rf"(?i){DENIAL} (?:[$*]|\\[(\[] ?){{0,4}}\Z")
_CONFIDENCE = re.compile(
    r"(?im)^[-*_( ]{0,4}(?:confidence|certainty)(?: level| score)?[*_]{0,2}:[*_ ]{0,4}[\d./]{1,9} ?%?[*_). \r]{0,4}$"
)
_TAIL = 400
"""Characters at the end of a reply in which a refusal still bears on its last number."""
_LONGEST = 1_000
_MOST_MARKS = 20


@dataclass(frozen=True)
class MarkedAnswer:
    """What follows a mark. A box holds a formula and nothing else; "the answer is" may be ordinary prose."""

    text: str
    boxed: bool
    final: bool


def marked_answers(text: str, *, letter_mark: bool = True) -> list[MarkedAnswer]:
    """List what follows each of "ANSWER:", "the answer is", "A:", "####" and "\\boxed{", the last one first.

    The caller moves on from one that holds no answer. The list ends at the first that is final.

    Args:
        text: The reply.
        letter_mark: Whether "A:" is a mark.
    """
    marks = _marks(text, letter_mark)
    found: list[MarkedAnswer] = []
    while marks and not (found and found[-1].final):
        found.append(_take_last(marks))
    return found


def earlier_answer(text: str) -> MarkedAnswer | None:
    """An earlier marked answer that may be the real one, because the last may belong to another question."""
    marks = _marks(text)
    if not marks:
        return None
    last = marks[-1]
    while len(marks) > 1:
        later = marks[-1]
        _take_last(marks)
        if marks:
            between = text[marks[-1].end() : later.start()].partition("\n")[2]
            if asks_new_question(between) or (last["hashes"] and marks[-1]["hashes"] and not has_retraction(between)):
                return _take_last(marks)
    return None


def text_after_retraction(text: str) -> str:
    """What follows a "wait" or an "actually" that comes after the last mark, and may take that answer back."""
    marks = _marks(text)
    retraction = RETRACTION.search(text, marks[-1].end()) if marks else None
    return text[retraction.end() :] if retraction else ""


def has_retraction(text: str) -> bool:
    """Whether the text has a word, such as "wait", with which a model takes back what it said."""
    return RETRACTION.search(text) is not None


def declines_to_answer(text: str) -> bool:
    """Whether the reply declines to answer near its end, and gives no number or formula after a mark."""
    marked = marked_answers(text)
    if any(answer.boxed or re.match(r"\W{0,4}\d|\W{0,4}\\", answer.text) for answer in marked):
        return False
    return REFUSAL.search(text, max(len(text) - _TAIL, 0)) is not None


def without_confidence(text: str) -> str:
    """Drop a line such as "Confidence: 95%", whose number is no answer, unless it is all that the reply says."""
    rest = _CONFIDENCE.sub("", text)
    return rest if rest.strip() else text


def opens_with_mark(text: str) -> bool:
    """Whether the text's only mark comes before any number, as a label does that the whole working follows."""
    marks = _marks(text)
    return len(marks) == 1 and not re.search(r"\d", text[: marks[0].start()])


def _marks(text: str, letter_mark: bool = True) -> list[re.Match[str]]:
    marks = list(_MARK.finditer(text))[-_MOST_MARKS:]
    marks = [mark for mark in marks if not _NOT_GIVEN.search(text, max(mark.start() - 40, 0), mark.start())]
    marks = [m for m in marks if not (m["box"] and _DENIED_BOX.search(text, max(m.start() - 40, 0), m.start()))]
    # After a plainer mark, "A:" belongs to a question that the model went on to ask itself.
    letter_mark = letter_mark and all(mark["letter"] or mark["prose"] for mark in marks)
    return [mark for mark in marks if letter_mark or not mark["letter"]]


def _take_last(marks: list[re.Match[str]]) -> MarkedAnswer:
    """Remove the last mark and give its answer. Boxes in a row, as in "[1], [2] and [3]", are one answer."""
    mark = marks.pop()
    text = mark.string
    if not mark["box"]:
        rest = text[mark.end() : mark.end() + _LONGEST].lstrip("*_ \t\r\n")
        line = " ".join(displayed[1].split()) if (displayed := _DISPLAYED.match(rest)) else rest.partition("\n")[0]
        return MarkedAnswer(_TRAILER.sub("", line).strip(), False, not mark["prose"])
    answer = _box_content(mark)
    while marks and marks[-1]["box"]:
        before = _box_content(marks[-1])
        gap = text[marks[-1].end() + len(before) + 1 : mark.start()]
        if len(gap) > 60 or not (joint := _BETWEEN_BOXES.fullmatch(gap)):
            break
        answer, mark = f"{before}{' or ' if joint['word'] == 'or' else ', '}{answer}", marks.pop()
    if re.search(r"(?:\$|= ?|\\[(\[] ?)-\Z", text[max(mark.start() - 4, 0) : mark.start()]):
        answer = f"-({answer})"
    return MarkedAnswer(" ".join(answer.split()), True, True)


def _box_content(mark: re.Match[str]) -> str:
    """What a box holds. One that is never closed keeps its brace, so that no part of it is read as the whole."""
    rest, depth = mark.string[mark.end() : mark.end() + _LONGEST], 1
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if not depth:
            return rest[: brace.start()]
    return f"\\boxed{{{rest}"
