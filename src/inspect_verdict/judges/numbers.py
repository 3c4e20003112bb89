"""The judge of numeric answers."""

import re
from fractions import Fraction

from inspect_verdict.judging.judge import Description, Judge, Trial
from inspect_verdict.judging.judgment import Judgment

_NUMBER = re.compile(
    r"(?P<sign>(?<![\w)])[-\u2212][$€£]?)?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}\b)?(?:/(?P<divisor>\d*[1-9]\d*))?"
)
_FINAL_ANSWER = re.compile(r"(?im)(?:\banswer\**\s*:|^\s*A:|^####|\\boxed\{)[\s*]*(.*)")


def numeric(tolerance: float = 0.0) -> Judge:
    """Passes when the number that the output settles on is within `tolerance` of a target."""
    allowed = Fraction(str(tolerance))

    async def judge(trial: Trial) -> Judgment:
        targets = [number for target in trial.case.target if (number := _answer(target))]
        if not targets:
            return Judgment.abstain("The case has no numeric target.")
        answer = _answer(trial.output)
        if answer is None:
            return Judgment.of(False, "The answer holds no number.")
        matched = any(abs(_value(answer) - _value(target)) <= allowed for target in targets)
        return Judgment.of(matched, f"Read {answer[0]}; expected {' or '.join(target[0] for target in targets)}.")

    return Judge(Description("numeric", 1, {"tolerance": tolerance}), judge)


def _answer(text: str) -> re.Match[str] | None:
    """The last number on the last line marked as the answer or, with no such line, in the whole text."""
    marked = _FINAL_ANSWER.findall(text)
    numbers = list(_NUMBER.finditer(marked[-1] if marked else text))
    return numbers[-1] if numbers else None


def _value(number: re.Match[str]) -> Fraction:
    size = Fraction(number["digits"].replace(",", "") + (number["exponent"] or "")) / int(number["divisor"] or 1)
    return -size if number["sign"] else size
