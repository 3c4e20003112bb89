"""The judge of answers that are plain numbers."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Annotated

from msgspec import Meta

from inspect_verdict.base import clip
from inspect_verdict.judges.answers import (
    REFUSAL,
    MarkedAnswer,
    declines_to_answer,
    earlier_answer,
    marked_answers,
    opens_with_mark,
    text_after_retraction,
    without_confidence,
)
from inspect_verdict.judges.maths.measures import are_different
from inspect_verdict.judges.maths.numerals import Doubt, WrittenNumber, numbers_in, plain_notation, with_digits
from inspect_verdict.judges.options import validate_options
from inspect_verdict.judges.prompts import question
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_USE_MATH = "For formulas, use the judge `math`."
_SENTENCE_END = re.compile(r"(?:[.?\u3002]|(?<!\d)!)[*\"]{0,2}\s|\n|(?<=\d!) (?=[A-Z])")
_CITATION = re.compile(r"(?<!\b(?:is|to|be|of))(?<!\bare)(?<!\bequals)(?<=[\w.%]) ?(?:\[\d{1,2}\])+")
_ASIDE = re.compile(r"(?i) \((?!or\b)(?=[^()]{0,80}(?<![\\a-z])(?!mod)[a-z]{3})[^()]{0,80}\)")
_REASON = re.compile(r"(?i); (?=[a-z]{2})|,? (?:because|since)\b")
_CONCLUSION = re.compile(r"(?i)(?<![<>!])=|\\approx|\u2248|\b(?:so|therefore|thus|hence)\b")
_RESULT = re.compile(r"(?i)\b(?:is|are|equals|gives|comes to) (\W{0,3}\d\S*(?: [a-z]+)?)\W*\Z")
_GUESSES = re.compile(
    r"(?i)\d(?:, |%? to \W?|\D{0,40}\bor\b\D{0,40})-?\d|\bbetween \W?\d\S{0,40} and \W?\d|\d,? or \w ?="
)
_NOTE = re.compile(r"(?i)[-*_( ]{0,4}(?:note\b|(?:source|reference)s?\W{0,2}:)")
_BOLD = re.compile(r"(?<!\d)\*\*([^*\n]{1,80})\*\*(?!\d)")
_LEADING = re.compile(r"(?i)\W{0,4}\d[\d.,/]*[^\d,.]{0,30}(?=, (?:after|as|at|for|given|in|not|on|using|which|with)\b)")
_FORMULA_SIGN = re.compile(r"\\[A-Za-z]|[\^\u03c0\u221a\u221e\u00bc-\u00be]")
_LATEX = re.compile(r"\\[A-Za-z]|[\u03c0\u221a\u221e]")
_PLUS_UNKNOWN = re.compile(r"\d ?\+ ?[A-Z][a-z]{2}")
_LIMITS = (
    (r"at least|minimum", r"\bat least (?:how|what)|\b(?:minimum|smallest|fewest)\b"),
    (r"at most|up to|maximum", r"\b(?:at most|up to) (?:how|what)|\b(?:maximum|largest|limit)\b"),
    (r"up to", r"\b(?:may|can)\b"),
    (r"more than|over|above", r"\b(?:above|over) (?:how|what)"),
    (r"less than|under|below", r"\b(?:below|under) (?:how|what)"),
)
"""How a limit is written, with how a question asks for it."""
_MOST_SENTENCES = 200


@validate_options
def numeric(tolerance: Annotated[float, Meta(ge=0, le=1e300)] = 0.0) -> Judge:
    """Passes when the plain number that the answer settles on is a target. It abstains on a formula: use `math`.

    Args:
        tolerance: How far from a target the number may be.
    """
    allowed = Fraction(str(tolerance))

    async def judge(trial: Trial) -> Judgment:
        targets = [number for target in trial.case.target if (number := _target(target))]
        if not targets:
            advice = f" {_USE_MATH}" if trial.case.target else ""
            return Judgment.abstain(f"The case has no target that is a plain number.{advice}")

        def is_right(number: WrittenNumber) -> bool:
            values = (target.value for target in targets if target.value is not None)
            return number.value is not None and any(abs(number.value - value) <= allowed for value in values)

        asked = question(trial.case)
        answers = [
            _accept_requested_limit(answer, asked) for answer in _candidate_answers(without_confidence(trial.output))
        ]
        if len(answers) > 1:
            answers = _narrow_by_question(answers, asked, is_right)
        judgment = _judgment(answers, [answer for answer in answers if is_right(answer)], targets)
        if judgment.passed and declines_to_answer(trial.output):
            return Judgment.abstain(f"{judgment.reasoning} The reply also says that it cannot answer.")
        if judgment.passed is False and len(targets) < len(trial.case.target):
            return Judgment.abstain(f"{judgment.reasoning} Another target is not a plain number. {_USE_MATH}")
        return judgment

    return Judge(Description("numeric", 3, {"tolerance": tolerance}), judge)


def _accept_requested_limit(answer: WrittenNumber, asked: str) -> WrittenNumber:
    """Take a limit for a plain answer if the question asks for that limit, as "At least how many?" does."""
    if answer.doubt is not Doubt.LIMIT:
        return answer
    request = _SENTENCE_END.split(asked.strip())[-1].lower()
    fits = any(re.match(limit, answer.written.lower()) and re.search(wanted, request) for limit, wanted in _LIMITS)
    return replace(answer, doubt=None) if fits else answer


def _narrow_by_question(
    answers: list[WrittenNumber], asked: str, is_right: Callable[[WrittenNumber], bool]
) -> list[WrittenNumber]:
    """Those of several numbers that the question leaves as its answer."""
    given = numbers_in(with_digits(asked))
    # A question that holds the target may be asking to choose among its own numbers.
    if any(map(is_right, given)):
        return answers
    # "She earns $460 for 45 hours" only repeats the 45 of the question.
    repeated = {number.value for number in given} - {None}
    answers = [answer for answer in answers if answer.value not in repeated] or answers
    if any(answer.doubt is Doubt.FORMULA for answer in answers):
        return answers
    units = {unit.removesuffix("s") for unit in re.findall(r"\bhow many (\w+)", asked.lower())[-1:]}
    if not any(units.intersection(answer.units) for answer in answers):
        return answers
    # "It costs $7 and takes 4 days" answers "How many days?" with 4. A number with no unit may have the one asked for.
    return [answer for answer in answers if not answer.units or units.intersection(answer.units)][-1:]


def _judgment(answers: list[WrittenNumber], right: list[WrittenNumber], targets: list[WrittenNumber]) -> Judgment:
    if not answers:
        return Judgment.of(False, "The answer holds no number.")
    if formula := next((answer for answer in answers if answer.doubt is Doubt.FORMULA), None):
        return Judgment.abstain(f"The answer is not a plain number: {formula.written!r}. {_USE_MATH}")
    if all(answer.doubt is Doubt.UNSETTLED for answer in answers):
        return Judgment.of(False, f"The answer does not settle on one number: {answers[-1].written!r}.")
    read = clip(" and ".join(answer.written for answer in answers), 200)
    if right and (right != answers or any(answer.doubt for answer in right)):
        return Judgment.abstain(f"The answer gives {read}, and it is unclear whether it means the target.")
    reasoning = f"Read {read}; expected {' or '.join(target.written for target in targets)}."
    if any(all(are_different(answer.measure, target.measure) for target in targets) for answer in right or answers):
        return Judgment.abstain(f"{reasoning} Their units differ, and none is converted.")
    if not right and (_equal_as_percentage(answers, targets) or _equal_as_percentage(targets, answers)):
        return Judgment.abstain(f"{reasoning} They agree only if the percentage is meant as a share of 1.")
    return Judgment.of(bool(right), reasoning)


def _equal_as_percentage(percentages: Iterable[WrittenNumber], others: Iterable[WrittenNumber]) -> bool:
    shares = {one.value / 100 for one in percentages if one.value and one.written.endswith("%")}
    return any(other.value in shares and not other.written.endswith("%") for other in others)


def _target(text: str) -> WrittenNumber | None:
    """The plain number that a target is, or that a worked solution ends in. An equation is not one."""
    marked = marked_answers(text)
    stated = marked[0].text if marked else text
    if "=" in re.sub(r"\A\W?[a-zA-Z] ?=", "", stated) or re.search(r"\d!", stated):
        return None
    found = _candidate_answers(text)
    return found[0] if len(found) == 1 and not found[0].doubt else None


def _candidate_answers(text: str) -> list[WrittenNumber]:
    """The numbers that may be the answer: those after its mark or, with none, those of the closing sentence."""
    marked = marked_answers(text)
    for answer in marked:
        if found := _numbers_after_mark(answer):
            bare = answer.boxed or re.match(r"(?:about |approximately )?\W{0,4}\d", answer.text)
            is_label = (re.match(r"1[.)] ", answer.text) and "\n2" in text) or (not bare and opens_with_mark(text))
            earlier = earlier_answer(text)
            rivals = _numbers_in_last_sentence(text if is_label else text_after_retraction(text)) + (
                _numbers_after_mark(earlier) if earlier else []
            )
            return list(dict.fromkeys(found + rivals))
    if marked and marked[-1].final:
        return []
    return _numbers_in_last_sentence(text if re.search(r"\d", text) else with_digits(text.strip()))


def _numbers_after_mark(answer: MarkedAnswer) -> list[WrittenNumber]:
    text = plain_notation(answer.text).strip()
    text = text if re.search(r"\d", text) else with_digits(text)
    if answer.boxed or (re.fullmatch(r"\d+!", text) and answer.final):
        # In a formula, letters that are not set as text are variables: 4m is no length.
        if re.search(
            r"\d ?(?!cm|km|kg|ft)[a-z]{1,2}\b(?<!or)(?<!to)", re.sub(r"\\\w+(?:\{[^{}]*\})?", "#", answer.text)
        ):
            return [WrittenNumber(clip(answer.text, 60), None, Doubt.FORMULA)]
        # Between dollar signs, "5!" is no exclamation.
        return _concluding_numbers(f"${text}$")
    leading = _LEADING.match(text)
    parts = [leading[0]] if leading else _SENTENCE_END.split(_CITATION.sub("", text))
    return next(filter(None, map(_stated_numbers, parts)), [])


def _numbers_in_last_sentence(text: str) -> list[WrittenNumber]:
    uncited = _CITATION.sub("", text)
    sentences = _SENTENCE_END.split(plain_notation(uncited if re.search(r"\d", uncited) else text))
    telling = [one for one in sentences if re.search(r"\d", one) or REFUSAL.search(one) or _FORMULA_SIGN.search(one)]
    noted: list[WrittenNumber] = []
    for sentence in reversed(telling[-_MOST_SENTENCES:]):
        if REFUSAL.search(sentence):
            break
        # "Of the 7 birds, three remain" puts forward both. "One" is too often no count at all.
        if last := re.match(r"(?s).*\d", sentence):
            sentence = last[0] + with_digits(re.sub(r"(?i)(?<!-)\bone\b", "a", sentence[last.end() :]))
        # A closing "Note: ..." may only add to the answer before it.
        if _NOTE.match(sentence):
            noted += _stated_numbers(sentence)
        elif found := _stated_numbers(sentence):
            if _stops_mid_calculation(text, sentence, found[-1]):
                return [WrittenNumber(found[-1].written, None, Doubt.UNSETTLED)]
            # "The sum of 91 and 13 is 104."
            result = _RESULT.search(sentence[-100:])
            results = numbers_in(result[1]) if result else []
            closing = [number for number in found if number in results]
            return list(dict.fromkeys((closing or found) + noted))
    return noted


def _stops_mid_calculation(text: str, sentence: str, last: WrittenNumber) -> bool:
    """Whether lines of working stop in the middle of a sum, so that the reply comes to no answer."""
    if last.doubt is not Doubt.FORMULA or "\n" not in text.strip() or _FORMULA_SIGN.search(sentence):
        return False
    return sentence.rstrip(" $").endswith("=") or bool(text[-1].isalnum() and re.search(r"\w [+*] \w", last.written))


def _stated_numbers(sentence: str) -> list[WrittenNumber]:
    """The numbers that a sentence puts forward, without those of its working and its asides."""
    bold = [part for part in _BOLD.findall(sentence) if re.search(r"\d", part)]
    sentence = re.sub(r"\*\*(?!\d)|(?<!\d)\*\*", "", sentence)
    if re.search(r"\d", main := _ASIDE.sub("", sentence)):
        sentence = main
    clauses = [clause for clause in _REASON.split(sentence) if re.search(r"\d", clause)] or [sentence]
    # A reason counts only where it comes to a result of its own.
    clauses[1:] = [clause for clause in clauses[1:][-_MOST_SENTENCES:] if _CONCLUSION.search(clause)]
    found = [number for clause in clauses for number in _concluding_numbers(clause)]
    stressed = {number.value for phrase in bold[-_MOST_SENTENCES:] for number in numbers_in(phrase)} - {None}
    return [number for number in found if number.value in stressed] or found


def _concluding_numbers(clause: str) -> list[WrittenNumber]:
    """The numbers after a clause's last "=" or "so"."""
    for part in reversed(_CONCLUSION.split(clause)[-_MOST_SENTENCES:]):
        found = numbers_in(part)
        is_formula = _FORMULA_SIGN.search(part)
        if found and not is_formula and (_offers_guesses(clause, part, found) or _PLUS_UNKNOWN.search(part)):
            return [WrittenNumber(clip(clause.strip(" $"), 60), None, Doubt.UNSETTLED)]
        if _LATEX.search(part) or (is_formula and not found):
            return [WrittenNumber(clip(part.strip(" $"), 60), None, Doubt.FORMULA)]
        if found:
            return found
    return []


def _offers_guesses(clause: str, part: str, found: list[WrittenNumber]) -> bool:
    """Whether it is a list, a range or alternatives: "5, 6", "3 to 5", "x = 5 or x = 6"."""
    if re.search(r"(?i)\d,? or \w ?=", clause):
        return True
    guesses = _GUESSES.search(part)
    if guesses is None or (
        len(found) < 2 or (len({number.value for number in found}) == 1 and found[0].value is not None)
    ):
        return False
    # Among other words, "in 2020, 15 were sold" lists nothing, and "18 months or 500 charges" counts two things.
    units = re.findall(r"\d (?!or\b|to\b)([a-z]{3})", part)
    if ", " in guesses[0] and "or" not in guesses[0]:
        return not re.search(r"[A-Za-z]{4}", part)
    return len(set(units)) < 2
