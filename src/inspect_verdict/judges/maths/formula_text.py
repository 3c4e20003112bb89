"""Finding the formula that a reply gives as its answer. It is taken whole, and math-verify reads it."""

import re
from dataclasses import dataclass, replace

from inspect_verdict.judges.answers import (
    BOUND,
    DENIAL,
    MODIFIER,
    MarkedAnswer,
    earlier_answer,
    marked_answers,
    text_after_retraction,
)
from inspect_verdict.judges.maths.numerals import with_digits

_DELIMITED = r"\$\$.+?\$\$|\\\[.+?\\\]|\\\(.+?\\\)|(?<!\\)\$(?:\\.|[^$\n])+?\$(?!\d)"
_PIECE = re.compile(
    rf"(?s)(?P<delimited>{_DELIMITED})|\\(?:text\w*|mbox|begin|end)\{{[^{{}}]*\}}|\\[A-Za-z]+"
    r"|\b(?:sqrt|sin|cos|tan|log|ln|exp|pi|and|or)\b|(?<=[\d+*/^=_}])[a-z]{2,3}\b|(?<=[-+*/=] )[a-z]{2}\b"
    r"|[a-z]{2,3}(?= ?[+*/^_])"
    r"|(?P<word>[^\W\d_]{2,}(?:['\u2019]\w+)?|\b[aI](?= [\w$])|(?<=\d )m\b"
    r"|[\u3040-\u9fff]|:(?!\d)(?!(?<=\d :) \d)|\uff1a)"
    r"|(?P<stop>[.?](?=\s|\Z)|\n|\u3002)|."
)
_EDGES = re.compile(r"\A(?:[\s,;\"'`]|and\b|or\b|- )+|(?:[\s,;\"'`(]|\band|\bor){1,20}\Z")
_IS_MATH = re.compile(r"[\d\\\u03c0\u221e]")
_DENIED = re.compile(rf"(?i){DENIAL}\s*\Z")
_LIMITED = re.compile(rf"(?i)(?:{BOUND}|\b(?:whether|if)\b[a-z ]*)\s*\Z")
_NEGATED = re.compile(r"(?i)\b(?:minus|negative)\s*\Z")
_MODIFIED = re.compile(rf"(?i)\s*(?:{MODIFIER}|more\b|less\b)")
_INTRODUCED = re.compile(r"(?i)(?:\b(?:is|are|equals|be|get|gives|obtain)|:)[\s:]*\Z")
_ASIDE = re.compile(r" \((?:since|because|as|which|see|by|from) [^()]{0,80}\)")
_TAIL = 2_000
"""Characters at the end of a reply in which an answer without a mark is sought."""
_MOST_FORMULAS = 5


@dataclass(frozen=True)
class Formula:
    """A formula in a reply. It is `qualified` if words beside it, such as "at least", may change what it says."""

    text: str
    qualified: bool = False


def final_formulas(text: str) -> list[Formula]:
    """List the formulas that may be the answer: the marked one or, with no mark, those of the closing sentence."""
    marked = marked_answers(text)
    for answer in marked:
        if found := _formulas_after_mark(answer):
            earlier = earlier_answer(text)
            rivals = _last(_sentences(text_after_retraction(text)[-_TAIL:])) + (
                _formulas_after_mark(earlier) if earlier else []
            )
            return list(dict.fromkeys(found + rivals))
    if marked and marked[-1].final:
        return []
    return _last(_sentences(text[-_TAIL:])) or _formula_without_digits(marked[0].text if marked else text)


def target_formula(target: str) -> str:
    """The formula that a target is, or that a worked solution gives in its box."""
    marked = marked_answers(target)
    if marked and marked[-1].final:
        target = marked[-1].text
    return _without_delimiters(target).rstrip(".") or target


def without_subject(formula: Formula, asked: str) -> Formula:
    """Make "a + b = 7" into 7 if the question asks for $a + b$."""
    subject, _, value = formula.text.partition("=")
    named = {"".join(_without_delimiters(one).split()).rstrip(".,?") for one in re.findall(_DELIMITED, asked[-_TAIL:])}
    is_asked = value and "".join(subject.split()) in named
    return replace(formula, text=value.strip()) if is_asked else formula


def _formulas_after_mark(answer: MarkedAnswer) -> list[Formula]:
    if answer.boxed:
        return [Formula(answer.text)] if answer.text else []
    # After "the answer is", a closing "!" is an exclamation.
    text = answer.text if answer.final else re.sub(r"(?<=\d)!\Z", ".", answer.text)
    return next(iter(_sentences(text)), []) or (_formula_without_digits(text) if answer.final else [])


def _formula_without_digits(text: str) -> list[Formula]:
    """An answer with no digit in it, such as "even" or "x + y", if there is nothing else beside it."""
    text = text.strip(" \n*.") if len(text) < _TAIL else ""
    is_prose = re.search(r"[^\W\d]\W{0,2} [^\W\d]{2}", text) or re.search(rf"(?i){DENIAL}\s", text)
    return [Formula(with_digits(_without_delimiters(text)))] if text and not is_prose else []


def _last(sentences: list[list[Formula]]) -> list[Formula]:
    return sentences[-1] if sentences else []


def _sentences(text: str) -> list[list[Formula]]:
    """List the formulas of each sentence that has any: whatever stands between its words, and is not denied."""
    text = re.sub(r"\*\*(?![\d(])|(?<![\w)])\*\*", "", text) + "\n"
    text = _ASIDE.sub("", text)
    sentences: list[list[Formula]] = [[]]
    start, delimited, introduced = 0, False, False
    for piece in _PIECE.finditer(text):
        delimited = delimited or bool(piece["delimited"])
        if not (piece["word"] or piece["stop"]):
            continue
        written, before = text[start : piece.start()], text[max(start - 40, 0) : start]
        formula = _EDGES.sub("", _without_delimiters(written))
        if formula and (delimited or _IS_MATH.search(formula)) and not _DENIED.search(before):
            if _NEGATED.search(before):
                formula = f"-({formula})"
            qualified = _LIMITED.search(before) or _MODIFIED.match(text, piece.start())
            sentences[-1].append(Formula(formula, bool(qualified)))
            introduced = bool(piece["stop"] and _INTRODUCED.search(before))
        if piece["stop"]:
            # In "the least value of $f(x)$ is $3$", the sentence comes to its last formula.
            guesses = re.search(r"\bor\b", before)
            sentences[-1] = sentences[-1][-1:] if introduced and not guesses else sentences[-1][-_MOST_FORMULAS:]
            sentences.append([])
            introduced = False
        start, delimited = piece.end(), False
    return list(filter(None, sentences))


def _without_delimiters(text: str) -> str:
    return " ".join(re.sub(r"(?<!\\)(?:\$|\\[()\[\]])", " ", text).split())
