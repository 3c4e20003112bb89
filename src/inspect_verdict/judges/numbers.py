"""The judge of numeric answers."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated

from msgspec import Meta

from inspect_verdict.base.text import clip
from inspect_verdict.judges.answers import marked_answers, second_thoughts
from inspect_verdict.judges.options import checked
from inspect_verdict.judging.judge import Description, Judge, Trial
from inspect_verdict.judging.judgment import Judgment

_POWERS = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "b": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    r"(?P<sign>(?<![A-Za-z\d)%])[-\u2212\u2013][$€£]?|(?i:\b(?:negative|minus) ))?"
    r"(?:(?<![A-Za-z\d])|(?<=USD|EUR|GBP))"
    r"(?:(?P<whole>\d+) (?=\d{1,3}/[1-9]))?"
    r"(?P<digits>(?:\d{1,3}(?:,\d\d){0,6}(?:[, \u00a0\u2009\u202f]\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}\b)?(?:/(?P<divisor>0*[1-9]\d*)(?!\.?\d))?"
    r"(?P<scale>(?i:[ -]?(?:hundred|thousand|million|billion|trillion)|k|bn)\b|[MB]\b)?"
)
_NOTATION = (
    (r"(?<!\bis)(?<=[\w.]) ?\[\d{1,2}\]", ""),  # A citation.
    (r"(?<=\d) ?(?:[x*\u00d7]|\\times) ?10\^\{?(-?\d{1,3})\b\}?", r"e\1"),
    (r"(?<=\d)\\[dt]?frac", r" \\frac"),
    (r"\\[dt]?frac\{(-?[\d.]+)\}\{(\d+)\}", r"\1/\2"),
    (r"(?<=\d)(?:\{,\}|\\,|,\\!)(?=\d)", ","),
    (r"\\(?=[$%])|\*\*(?!\d)|(?<!\d)\*\*", ""),
)
_SIGNS = r"(?:[-+*/^x\u00d7\u00f7\u00b1\u2212\u2013]|\*\*|\\times|\\cdot|\\pm)"
_JOINT = rf"(?:[,.:]|\}}\{{|[ )%]{{0,2}}{_SIGNS}[ ({{$€£-]{{0,3}}|[%$]?,? (?:or|to)(?: maybe| perhaps| \w =)? [$€£]?)"
# What makes a number a part of something else: a sum, a time, a range, a list, a root, one of two guesses.
_JOINED_BEFORE = re.compile(
    rf"(?i)(?:\d{_JOINT}|\bbetween \S+ and [$€£]?|\d, [\d.]+,(?: and)? |(?:sqrt|\u221a|\^|\blog|\bln) ?[({{]?"
    r"|\A(?:(?:less|fewer|more|greater) than|[<>]) ?[$€£]?)\Z"
)
_JOINED_AFTER = re.compile(
    rf"(?i){_JOINT}-?\d|[\u00b2\u00b3\u00bc-\u00be]| ?(?:\^(?!\{{?\\circ)|\\sqrt|\u221a|\\?pi\b|\u03c0)"
)
_DENIED = re.compile(
    r"(?i)(?:\bnot|n['\u2019]t|\bnever|\brather than|\binstead of|\u2260|!=)(?: be| equal(?: to)?)? [$€£]?\Z"
)
_CLAUSE_END = re.compile(r"(?i)[.;!,] (?![$€£-]?\d|or\b)|[.;!] | \((?!or\b)| (?:because|since)\b")
_NEAR = 40
_MOST_DIGITS = 1_000


@dataclass(frozen=True)
class _Reading:
    """`value` is None for a number that is only a part of what was written."""

    written: str
    value: Fraction | None


@checked
def numeric(tolerance: Annotated[float, Meta(ge=0, le=1e300)] = 0.0) -> Judge:
    """Passes when the number that the output settles on is within `tolerance` of a target."""
    allowed = Fraction(str(tolerance))

    async def judge(trial: Trial) -> Judgment:
        readings = [found[0] for target in trial.case.target if len(found := _answers(target)) == 1]
        targets = {target.value: target.written for target in readings if target.value is not None}
        if not targets:
            return Judgment.abstain("The case has no numeric target.")
        answers = _answers(trial.output)
        if not answers:
            return Judgment.of(False, "The answer holds no number.")
        if all(answer.value is None for answer in answers):
            return Judgment.of(False, f"The answer does not settle on one number: {answers[-1].written!r}.")
        matches = {
            answer.value is not None and any(abs(answer.value - target) <= allowed for target in targets)
            for answer in answers
        }
        read = clip(" and ".join(answer.written for answer in answers), 200)
        if len(matches) > 1:
            return Judgment.abstain(f"The answer gives {read}, and it is unclear which is meant.")
        return Judgment.of(matches.pop(), f"Read {read}; expected {' or '.join(targets.values())}.")

    return Judge(Description("numeric", 1, {"tolerance": tolerance}), judge)


def _answers(text: str) -> list[_Reading]:
    """The numbers in the first clause of the marked answer or, with no mark, the last number of the text."""
    for pattern, plain in _NOTATION:
        text = re.sub(pattern, plain, text)
    marked, final = marked_answers(text)
    for answer in marked:
        for clause in _CLAUSE_END.split(answer):
            if found := [_read(number) for number in _asserted(clause.rpartition("=")[2])]:
                # "5 days or 6 days" and "5, 6" are guesses, although no word joins the digits themselves.
                if re.search(r"(?i)\d(?:, |\D*\bor\b\D*)-?\d", clause):
                    return [_Reading(clip(clause, 60), None)]
                return list(dict.fromkeys([*found, *map(_read, _asserted(second_thoughts(text))[-1:])]))
    return [] if final else [_read(number) for number in _asserted(text)[-1:]]


def _asserted(text: str) -> list[re.Match[str]]:
    numbers = _NUMBER.finditer(text)
    return [number for number in numbers if not _DENIED.search(text, max(number.start() - 20, 0), number.start())]


def _read(number: re.Match[str]) -> _Reading:
    text, (start, end) = number.string, number.span()
    before = _JOINED_BEFORE.search(text, max(start - _NEAR, 0), start)
    after = _JOINED_AFTER.match(text, end)
    subtracted = number["sign"] and re.search(r"\d \Z", text[max(start - 2, 0) : start])
    if before or after or subtracted or end - start > _MOST_DIGITS:
        return _Reading(clip(" ".join(text[max(start - 20, 0) : end + 20].split()), 60), None)
    size = Fraction(re.sub(r"[^\d.]", "", number["digits"]) + (number["exponent"] or ""))
    size = int(number["whole"] or 0) + size / int(number["divisor"] or 1)
    size *= 10 ** _POWERS.get((number["scale"] or "").strip(" -").lower(), 0)
    return _Reading(number[0], -size if number["sign"] else size)
