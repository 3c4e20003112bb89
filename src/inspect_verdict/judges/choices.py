"""The judge of multiple-choice answers."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from inspect_verdict.judges.answers import earlier_answer, marked_answers, second_thoughts, takes_back
from inspect_verdict.judges.options import checked
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_DECORATION = re.compile(
    r"\\(?:text|textbf|mathrm|mathbf|boxed)\b|\\[()\[\]]|[*_`$\"{}\u2705\u2713\u2714]|(?<!\w)'|'(?!\w)"
    r"|<(?=[A-Z]>)|(?<=<[A-Z])>"
)
_CHOOSING = re.compile(
    r"\b(?i:(?:correct|best|right) (?:option|choice)(?: is|:)"
    r"|(?<!if )I(?:['\u2019]d|['\u2019]ll| would| will)? (?:choose|pick|select|go with))"
    r"|(?:\A|(?<=[.,] )|(?<=\n))(?i:it['\u2019]s|it is|so|therefore,?)(?= \W{0,3}[A-Z]\W{0,4}\Z)"
)
_CALLED_RIGHT = re.compile(
    r"(?:\A|(?<=[.,] )|(?<=\n))((?i:option|choice) \W{0,3}[A-Z]\W{0,3}) is (?:the )?correct\b(?! only| if)"
)
_NEGATION = re.compile(r"(?i)\b(?:not?|incorrect|wrong|false)\b|n['\u2019]t\b")
_REJECTS = re.compile(r"(?i),? or\b|\W*(?:\w{2,} )?is (?:wrong|incorrect|not (?:correct|right))")
_LETTER = r"[(\[]?\b[A-Za-z]\b(?!['\u2019]|\.\w|-\w)[)\]]?"
_LETTERS = re.compile(
    rf"(?i:(?:option|choice)s? )?(?P<letters>{_LETTER}(?:(?: ?[,&] ?|,? and | ){_LETTER}(?= ?[,&.]| and | \w\b|$))*)"
    r"(?P<rest>.*)"
)
_EXPLAINS = re.compile(
    r"(?i)$|[.:,;!]| ?[-\u2013\u2014(]| (?:because|since|as(?! well)|is (?:the )?(?:correct|right|best)(?! only| if))\b"
)
_HEDGE = re.compile(
    r"(?:(?i:\b(?:or|and|maybe|perhaps|possibly|actually|no))\W{1,3}|^ ?/ ?)\(?([A-Z])\b(?!['\u2019]| [a-z])"
)
_ABBREVIATION = re.compile(r"[A-Z]\. (?:[A-Z]\.|(?!(?:the|an?|it|this|because|since|as|all|none|both)\b)[a-z]{2})")
"""The start of "E. coli" or "C. S. Lewis". Only the choices could tell it from a letter with its text."""
_PUNCTUATION = " .:-\u2013\u2014"


@checked
def choice(multiple: bool = False) -> Judge:
    """Passes when the output picks a target letter.

    Args:
        multiple: Whether it must pick every target and no other.
    """

    async def judge(trial: Trial) -> Judgment:
        options = trial.case.choices
        targets = [_picked(target, options) for target in trial.case.target]
        if not targets or not all(targets):
            return Judgment.abstain("The case's target is neither the letter nor the text of a choice.")
        expected = set().union(*targets)
        output = trial.output.strip()
        picked = _answer(output, options)
        if picked is None and expected & _mentioned(output, options):
            return Judgment.abstain("The answer mentions the target, and it is unclear whether it chooses it.")
        if not picked:
            return Judgment.of(False, "No choice was made.")
        passed = picked == expected if multiple else len(picked) == 1 and picked <= expected
        wanted = (" and " if multiple else " or ").join(sorted(expected))
        return Judgment.of(passed, f"Chose {' and '.join(sorted(picked))}; expected {wanted}.")

    return Judge(Description("choice", 2, {"multiple": multiple}), judge)


def _answer(output: str, options: Sequence[str]) -> set[str] | None:
    """The letters that are picked, or None for prose in which no choice is plain."""
    output = _CHOOSING.sub("answer is", output)
    marked = marked_answers(output, letter_mark=False)
    for answer in marked:
        if _may_be_name(answer.text, options):
            return None
        if picked := _picked(answer.text, options):
            earlier = earlier_answer(output)
            if earlier and _picked(earlier.text, options) - picked:
                return None
            # After "wait", another letter may be a new choice, or only one more that is ruled out.
            return None if _mentioned(second_thoughts(output), options) - picked else picked
    if marked and marked[-1].final:
        # "ANSWER: Paris, the capital" names one choice in other words, where "A or B" and "not B" make none.
        line = marked[-1].text
        named = _mentioned(line, options, letters=False)
        return None if len(_mentioned(line, options)) == 1 and named and not _NEGATION.search(line) else set()
    if called := _CALLED_RIGHT.findall(output):
        return set().union(*(_picked(option, options) for option in called))
    return _unmarked([line for line in output.splitlines() if line.strip()], options)


def _unmarked(lines: Sequence[str], options: Sequence[str]) -> set[str] | None:
    """A choice that opens or closes the output counts, unless it is one of the options being gone through."""
    picks = [_picked(line, options) for line in lines]
    if all(picks) and all(_is_bare(line, options) for line in lines):
        return set().union(*picks)
    if picks[0] and _is_bare(lines[0], options) and not any(picks[1:2]) and not takes_back("\n".join(lines)):
        return picks[0]
    if picks[-1] and _is_bare(lines[-1], options) and not any(picks[-2:-1]):
        return picks[-1]
    mentioned = _mentioned("\n".join(lines), options)
    if picks[0] and mentioned <= picks[0] and not _NEGATION.search(lines[0]):
        return picks[0]
    # "The capital is **B) Paris**."
    ending = re.search(r"\bis:? (\W{0,3}[A-Z][.)].*|\W{1,3}[A-Z]\W{1,4})$", lines[-1])
    picked = _picked(ending[1], options) if ending and not _NEGATION.search(lines[-1]) else set()
    return picked if picked and mentioned <= picked else None


def _is_bare(line: str, options: Sequence[str]) -> bool:
    """Whether a line that picks a choice says nothing else, or only why."""
    found = _LETTERS.fullmatch(_undecorated(line))
    rest = found["rest"].strip(_PUNCTUATION) if found else ""
    return not rest or bool(
        re.match(r",? ?(?:because|since)\b", rest) or _named(rest, options) or _named(line, options)
    )


def _mentioned(text: str, options: Sequence[str], letters: bool = True) -> set[str]:
    """The choices that come up at all. "A" and "I" before a word are taken for words."""
    plain = _plain(text)
    found = {letter for letter, option in _lettered(options) if re.search(rf"(?<!\w){re.escape(option)}(?!\w)", plain)}
    written = re.findall(r"\b(?![AI] (?!is\b|or\b|and\b)[a-z])[A-Z]\b(?!['\u2019])", text) if letters else ()
    return found | (set(written) & _letters(options))


def _picked(text: str, options: Sequence[str]) -> set[str]:
    """The letters that one line picks: by letter, by letter and text, or by a choice's whole text."""
    named = _named(text, options)
    text = _undecorated(text)
    if (last := re.fullmatch(r"(.+) \(([A-Z])\)\.?", text)) and _named(last[1], options) == {last[2]}:
        return {last[2]}
    found = _LETTERS.fullmatch(text)
    if not found or _may_be_name(text, options):
        return named
    letters = {letter.upper() for letter in re.findall(r"\b[A-Za-z]\b", found["letters"])}
    rest = found["rest"]
    if not letters <= _letters(options) or (named and rest.strip(".")):
        return named
    if described := _named(rest.lstrip(_PUNCTUATION), options):
        return letters if described == letters else set()
    # "C) Paris is the capital", where Paris is B.
    opening = _plain(rest.lstrip(_PUNCTUATION))
    opened = {letter for letter, option in _lettered(options) if re.match(rf"{re.escape(option)}(?!\w)", opening)}
    if opened and not opened & letters and not _NEGATION.search(rest):
        return set()
    # A bare letter before other words is a word itself: "A good question", "I think".
    if not (found["letters"].endswith((")", "]")) or _EXPLAINS.match(rest)):
        return set()
    return set() if set(_HEDGE.findall(rest)) - letters or _REJECTS.match(rest) else letters


def _may_be_name(text: str, options: Sequence[str]) -> bool:
    return not options and bool(_ABBREVIATION.match(_undecorated(text)))


def _letters(options: Sequence[str]) -> set[str]:
    return set(ascii_uppercase[: len(options) or None])


def _lettered(options: Sequence[str]) -> list[tuple[str, str]]:
    pairs = zip(ascii_uppercase, map(_plain, options), strict=False)
    return [(letter, option) for letter, option in pairs if option]


def _named(text: str, options: Sequence[str]) -> set[str]:
    plain = _plain(text)
    letters = {letter for letter, option in _lettered(options) if option == plain}
    return letters if len(letters) == 1 else set()


def _undecorated(text: str) -> str:
    return " ".join(_DECORATION.sub("", text).split())


def _plain(text: str) -> str:
    plain = _undecorated(text).lower().removesuffix(".")
    return plain[1:-1] if plain.startswith("(") and plain.endswith(")") else plain
