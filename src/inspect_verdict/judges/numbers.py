"""The judge of numeric answers."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import Annotated

from msgspec import Meta

from inspect_verdict.base.text import clip
from inspect_verdict.judges.answers import marked_answers, opens_with_mark, second_thoughts, without_thinking
from inspect_verdict.judges.numerals import Reading, numbers_in, plain_notation, with_digits
from inspect_verdict.judges.options import checked
from inspect_verdict.judges.prompts import question
from inspect_verdict.judging.judge import Description, Judge, Trial
from inspect_verdict.judging.judgment import Judgment

_SENTENCE_END = re.compile(r"[.!?][*\"]{0,2}\s|\n")
_ASIDE = re.compile(r"(?i) \((?!or\b)[^()]{0,80}\)")
_REASON = re.compile(r"(?i); |,? (?:because|since)\b")
_CONCLUSION = re.compile(r"(?i)=|\b(?:so|therefore|thus|hence)\b")
_RESULT = re.compile(r"(?i)\b(?:is|are|equals|gives|comes to) (\W{0,3}\d\S*(?: [a-z]+)?)\W*\Z")
_GUESSES = re.compile(r"(?i)\d(?:, |\D{0,40}\bor\b\D{0,40})-?\d|\bbetween \W?\d\S* and \W?\d")
_GIVES_UP = re.compile(r"(?i)\b(?:cannot|can['\u2019]t|unable to|impossible to) (?:be )?(?:determin|answer|calculat)")
_BOLD = re.compile(r"(?<!\d)\*\*([^*\n]{1,80})\*\*(?!\d)")
_LEADING = re.compile(r"(?i)\W{0,4}\d[\d.,/]*[^\d,.]{0,30}(?=, (?:after|as|at|for|given|in|not|on|using|which|with)\b)")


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
        if len(answers) > 1:
            answers = _asked_for(answers, question(trial.case), targets, allowed)
        right = [answer for answer in answers if _near(answer.value, targets, allowed)]
        read = clip(" and ".join(answer.written for answer in answers), 200)
        if right and right != answers:
            return Judgment.abstain(f"The answer gives {read}, and it is unclear which is meant.")
        reasoning = f"Read {read}; expected {' or '.join(targets.values())}."
        if not right and (_as_share(answers, readings) or _as_share(readings, answers)):
            return Judgment.abstain(f"{reasoning} They agree only if the percentage is meant as a share of 1.")
        return Judgment.of(bool(right), reasoning)

    return Judge(Description("numeric", 1, {"tolerance": tolerance}), judge)


def _asked_for(answers: list[Reading], asked: str, targets: Iterable[Fraction], allowed: Fraction) -> list[Reading]:
    """Those of several numbers that the question leaves as its answer."""
    given = {reading.value for reading in numbers_in(with_digits(asked))} - {None}
    # A question that holds the target may be asking to choose among its own numbers.
    if any(_near(value, targets, allowed) for value in given):
        return answers
    # "She earns $460 for 45 hours" only repeats the 45 of the question.
    answers = [answer for answer in answers if answer.value not in given] or answers
    units = {unit.removesuffix("s") for unit in re.findall(r"\bhow many (\w+)", asked.lower())[-1:]}
    if not any(units.intersection(answer.units) for answer in answers):
        return answers
    # "It costs $7 and takes 4 days" answers "How many days?" with 4. A number with no unit may have the one asked for.
    return [answer for answer in answers if not answer.units or units.intersection(answer.units)][-1:]


def _near(value: Fraction | None, targets: Iterable[Fraction], allowed: Fraction) -> bool:
    return value is not None and any(abs(value - target) <= allowed for target in targets)


def _as_share(percentages: Iterable[Reading], others: Iterable[Reading]) -> bool:
    shares = {one.value / 100 for one in percentages if one.value and one.written.endswith("%")}
    return any(other.value in shares and not other.written.endswith("%") for other in others)


def _answers(text: str) -> list[Reading]:
    """The numbers that may be the answer: those after its mark or, with none, those of the closing sentence."""
    text = plain_notation(without_thinking(text))
    marked, final = marked_answers(text)
    for answer in marked:
        answer = answer if re.search(r"\d", answer) else with_digits(answer)
        leading = _LEADING.match(answer)
        parts = [leading[0]] if leading else _SENTENCE_END.split(answer)
        if found := next(filter(None, map(_stated, parts)), []):
            bare = re.match(r"(?:about |approximately )?\W{0,4}\d", answer)
            labels_working = (re.match(r"1[.)] ", answer) and "\n2" in text) or (not bare and opens_with_mark(text))
            return list(dict.fromkeys(found + _closing(text if labels_working else second_thoughts(text))))
    return [] if final else _closing(text if re.search(r"\d", text) else with_digits(text.strip()))


def _closing(text: str) -> list[Reading]:
    for sentence in reversed(_SENTENCE_END.split(text)):
        if _GIVES_UP.search(sentence):
            break
        # "Of the 7 birds, three remain" puts forward both. "One" is too often no count at all.
        if last := re.match(r"(?s).*\d", sentence):
            sentence = last[0] + with_digits(re.sub(r"(?i)(?<!-)\bone\b", "a", sentence[last.end() :]))
        if found := _stated(sentence):
            # "The sum of 91 and 13 is 104."
            result = _RESULT.search(sentence[-100:])
            closing = [reading for reading in numbers_in(result[1]) if reading in found] if result else []
            return closing or list(dict.fromkeys(found))
    return []


def _stated(sentence: str) -> list[Reading]:
    """The numbers that a sentence puts forward, without those of its working and its asides."""
    bold = [part for part in _BOLD.findall(sentence) if re.search(r"\d", part)]
    sentence = re.sub(r"\*\*(?!\d)|(?<!\d)\*\*", "", sentence)
    if re.search(r"\d", main := _ASIDE.sub("", sentence)):
        sentence = main
    clauses = [clause for clause in _REASON.split(sentence) if re.search(r"\d", clause)]
    # A reason counts only where it comes to a result of its own.
    clauses[1:] = [clause for clause in clauses[1:] if _CONCLUSION.search(clause)]
    found = [reading for clause in clauses for reading in _concluded(clause)]
    stressed = {reading.value for phrase in bold for reading in numbers_in(phrase)}
    return [reading for reading in found if reading.value in stressed] or found


def _concluded(clause: str) -> list[Reading]:
    for part in reversed(_CONCLUSION.split(clause)):
        if found := numbers_in(part):
            # "5 days or 6 days" and "5, 6" are guesses, although no word joins the digits themselves.
            # "18 months or 500 charges" count different things.
            unlike = len({reading.units[0] for reading in found if reading.units} - {"or"}) == len(found)
            guesses = len({reading.value for reading in found}) > 1 and not unlike and _GUESSES.search(part)
            if guesses or re.search(r"(?i)\d,? or \w ?=", clause):
                return [Reading(clip(clause.strip(), 60), None)]
            return found
    return []
