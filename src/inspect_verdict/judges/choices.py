"""The judge of multiple-choice answers."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from inspect_verdict.judges.answers import marked_answers, second_thoughts
from inspect_verdict.judges.options import checked
from inspect_verdict.judging.judge import Description, Judge, Trial
from inspect_verdict.judging.judgment import Judgment

_DECORATION = re.compile(r"\\(?:text|textbf|mathrm|mathbf|boxed)\b|\\[()\[\]]|[*_`$\"{}]|(?<!\w)'|'(?!\w)")
_CHOOSING = re.compile(r"(?i)\b(?:(?:correct|best|right) (?:option|choice)(?: is|:)|I (?:choose|pick|select))")
_REJECTS = re.compile(r"(?i),? or\b|\W*(?:\w{2,} )?is (?:wrong|incorrect|not (?:correct|right))")
_LETTER = r"[(\[]?\b[A-Za-z]\b(?!['\u2019]|\.\w|-\w)[)\]]?"
_LETTERS = re.compile(
    rf"(?i:(?:option|choice)s? )?(?P<letters>{_LETTER}(?:(?: ?[,&] ?|,? and | ){_LETTER}(?= ?[,&.]| and | \w\b|$))*)"
    r"(?P<rest>.*)"
)
_EXPLAINS = re.compile(r"(?i)$|[.:,;!]| ?[-\u2013\u2014(]| (?:because|since|is (?:the )?(?:correct|right|best))\b")
_HEDGE = re.compile(
    r"(?:(?i:\b(?:or|and|maybe|perhaps|possibly|actually|no))\W{1,3}|^ ?/ ?)\(?([A-Z])\b(?!['\u2019]| [a-z])"
)


@checked
def choice(multiple: bool = False) -> Judge:
    """Passes when the output picks a target letter. With `multiple`, it must pick every target and no other."""

    async def judge(trial: Trial) -> Judgment:
        options = trial.case.choices
        targets = [_picked(target, options) for target in trial.case.target]
        if not targets or not all(targets):
            return Judgment.abstain("The case's target is neither the letter nor the text of a choice.")
        expected = set().union(*targets)
        picked = _answer(trial.output, options)
        if not picked:
            return Judgment.of(False, "No choice was made.")
        passed = picked == expected if multiple else len(picked) == 1 and picked <= expected
        wanted = (" and " if multiple else " or ").join(sorted(expected))
        return Judgment.of(passed, f"Chose {' and '.join(sorted(picked))}; expected {wanted}.")

    return Judge(Description("choice", 1, {"multiple": multiple}), judge)


def _answer(output: str, options: Sequence[str]) -> set[str]:
    output = _CHOOSING.sub("answer is", output)
    marked, final = marked_answers(output, letter_mark=False)
    for answer in marked:
        if picked := _picked(answer, options):
            return picked | (set(re.findall(r"\b[A-Z](?=[.)!]|$)", second_thoughts(output))) & _letters(options))
    if final:
        return set()
    # With no mark, only a choice that opens or closes the output counts, and a list of the options is none.
    lines = [line for line in output.splitlines() if line.strip()]
    picks = [_picked(line, options) for line in lines]
    return set().union(*picks) if picks and (picks[0] or picks[-1]) else set()


def _picked(text: str, options: Sequence[str]) -> set[str]:
    """The letters that one line picks: by letter, by letter and text, or by a choice's whole text."""
    named = _named(text, options)
    found = _LETTERS.fullmatch(" ".join(_DECORATION.sub("", text).split()))
    if not found:
        return named
    letters = {letter.upper() for letter in re.findall(r"\b[A-Za-z]\b", found["letters"])}
    rest = found["rest"]
    if not letters <= _letters(options) or (named and rest.strip(".")):
        return named
    if described := _named(rest.lstrip(" .:-\u2013\u2014"), options):
        return letters if described == letters else set()
    # A bare letter before other words is a word itself: "A good question", "I think".
    if not (found["letters"].endswith((")", "]")) or _EXPLAINS.match(rest)):
        return set()
    return set() if set(_HEDGE.findall(rest)) - letters or _REJECTS.match(rest) else letters


def _letters(options: Sequence[str]) -> set[str]:
    return set(ascii_uppercase[: len(options) or None])


def _named(text: str, options: Sequence[str]) -> set[str]:
    letters = {
        letter for letter, option in zip(ascii_uppercase, options, strict=False) if _plain(option) == _plain(text)
    }
    return letters if len(letters) == 1 and _plain(text) else set()


def _plain(text: str) -> str:
    plain = " ".join(_DECORATION.sub("", text).lower().split()).removesuffix(".")
    return plain[1:-1] if plain.startswith("(") and plain.endswith(")") else plain
