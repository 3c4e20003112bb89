"""The judge of multiple-choice answers."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from inspect_verdict.judges.answers import earlier_answer, has_retraction, marked_answers, text_after_retraction
from inspect_verdict.judges.options import validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_MARKUP = re.compile(
    r"\\(?:text|textbf|mathrm|mathbf|boxed)\b|\\[()\[\]]|[`$\"{}\u2705\u2713\u2714]|(?<!\w)'|'(?!\w)"
    r"|<(?=[A-Z]>)|(?<=<[A-Z])>|(?<![^\W_])[*_]|[*_](?![^\W_])"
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
_ANOTHER_LETTER = re.compile(r"[ .;\u2013-]+([A-Z])(?:[.;)]|\Z)")
"""A second letter straight after the first, as in "A; C" or "A. B. C."."""
_ABBREVIATION = re.compile(r"[A-Z]\. (?:[A-Z]\.|(?!(?:the|an?|it|this|because|since|as|all|none|both)\b)[a-z]{2})")
"""The start of "E. coli" or "C. S. Lewis". Only the choices could tell it from a letter with its text."""
_PUNCTUATION = " .:-\u2013\u2014"


@validate_options
def choice(multiple: bool = False) -> Judge:
    """Passes when the output picks a target letter.

    Args:
        multiple: Whether it must pick every target and no other.
    """

    async def judge(trial: Trial) -> Judgment:
        options = trial.case.choices
        targets = [_letters_in_line(target, options) for target in trial.case.target]
        if not targets or not all(targets):
            return Judgment.abstain("The case's target is neither the letter nor the text of a choice.")
        expected = set().union(*targets)
        output = trial.output.strip()
        picked = _chosen_letters(output, options)
        if picked is None and expected & _mentioned_letters(output, options):
            return Judgment.abstain("The answer mentions the target, and it is unclear whether it chooses it.")
        if not picked:
            return Judgment.of(False, "No choice was made.")
        passed = picked == expected if multiple else len(picked) == 1 and picked <= expected
        wanted = (" and " if multiple else " or ").join(sorted(expected))
        return Judgment.of(passed, f"Chose {' and '.join(sorted(picked))}; expected {wanted}.")

    return Judge(Description("choice", 3, {"multiple": multiple}), judge)


def _chosen_letters(output: str, options: Sequence[str]) -> set[str] | None:
    """The letters that are picked, or None for prose in which no choice is plain."""
    output = _CHOOSING.sub("answer is", output)
    marked = marked_answers(output, letter_mark=False)
    for answer in marked:
        if _may_be_name(answer.text, options):
            return None
        if picked := _letters_in_line(answer.text, options):
            earlier = earlier_answer(output)
            if earlier and _letters_in_line(earlier.text, options) - picked:
                return None
            # After "wait", another letter may be a new choice, or only one more that is ruled out.
            return None if _mentioned_letters(text_after_retraction(output), options) - picked else picked
    if marked and marked[-1].final:
        # "ANSWER: Paris, the capital" names one choice in other words, where "A or B" and "not B" make none.
        line = marked[-1].text
        named = _mentioned_letters(line, options, letters=False)
        return None if len(_mentioned_letters(line, options)) == 1 and named and not _NEGATION.search(line) else set()
    if called := _CALLED_RIGHT.findall(output):
        return set().union(*(_letters_in_line(option, options) for option in called))
    return _choice_without_mark([line for line in output.splitlines() if line.strip()], options)


def _choice_without_mark(lines: Sequence[str], options: Sequence[str]) -> set[str] | None:
    """Read the choice that opens or closes the output, unless it is one of the options being gone through."""
    picks = [_letters_in_line(line, options) for line in lines]
    if all(picks) and all(_is_bare(line, options) for line in lines):
        return set().union(*picks)
    if picks[0] and _is_bare(lines[0], options) and not any(picks[1:2]) and not has_retraction("\n".join(lines)):
        return picks[0]
    if picks[-1] and _is_bare(lines[-1], options) and not any(picks[-2:-1]):
        return picks[-1]
    mentioned = _mentioned_letters("\n".join(lines), options)
    if picks[0] and mentioned <= picks[0] and not _NEGATION.search(lines[0]):
        return picks[0]
    # "The capital is **B) Paris**."
    ending = re.search(r"\bis:? (\W{0,3}[A-Z][.)].*|\W{1,3}[A-Z]\W{1,4})$", lines[-1])
    picked = _letters_in_line(ending[1], options) if ending and not _NEGATION.search(lines[-1]) else set()
    return picked if picked and mentioned <= picked else None


def _is_bare(line: str, options: Sequence[str]) -> bool:
    """Whether a line that picks a choice says nothing else, or only why."""
    found = _LETTERS.fullmatch(_strip_markup(line))
    rest = found["rest"].strip(_PUNCTUATION) if found else ""
    return not rest or bool(
        re.match(r",? ?(?:because|since)\b", rest) or _letter_by_text(rest, options) or _letter_by_text(line, options)
    )


def _mentioned_letters(text: str, options: Sequence[str], letters: bool = True) -> set[str]:
    """The choices that come up at all. "A" and "I" before a word are taken for words."""
    plain = _normalize(text)
    found = {
        letter
        for letter, option in _options_by_letter(options)
        if re.search(rf"(?<!\w){re.escape(option)}(?!\w)", plain)
    }
    written = re.findall(r"\b(?![AI] (?!is\b|or\b|and\b)[a-z])[A-Z]\b(?!['\u2019])", text) if letters else ()
    return found | (set(written) & _valid_letters(options))


def _letters_in_line(text: str, options: Sequence[str]) -> set[str]:
    """The letters that one line picks: by letter, by letter and text, or by a choice's whole text."""
    named = _letter_by_text(text, options)
    text = _strip_markup(text)
    if (last := re.fullmatch(r"(.+) \(([A-Z])\)\.?", text)) and _letter_by_text(last[1], options) == {last[2]}:
        return {last[2]}
    found = _LETTERS.fullmatch(text)
    if not found or _may_be_name(text, options):
        return named
    letters = {letter.upper() for letter in re.findall(r"\b[A-Za-z]\b", found["letters"])}
    rest = found["rest"]
    if not letters <= _valid_letters(options) or (named and rest.strip(".")):
        return named
    if described := _letter_by_text(rest.lstrip(_PUNCTUATION), options):
        return letters if described == letters else set()
    # "C) Paris is the capital", where Paris is B.
    opening = _normalize(rest.lstrip(_PUNCTUATION))
    opened = {
        letter for letter, option in _options_by_letter(options) if re.match(rf"{re.escape(option)}(?!\w)", opening)
    }
    if opened and not opened & letters and not _NEGATION.search(rest):
        return set()
    # A bare letter before other words is a word itself: "A good question", "I think".
    if not (found["letters"].endswith((")", "]")) or _EXPLAINS.match(rest)):
        return set()
    others = set(_HEDGE.findall(rest)) - letters
    if another := _ANOTHER_LETTER.match(rest):
        others |= {another[1]} & _valid_letters(options) - letters
    return set() if others or _REJECTS.match(rest) else letters


def _may_be_name(text: str, options: Sequence[str]) -> bool:
    return not options and bool(_ABBREVIATION.match(_strip_markup(text)))


def _valid_letters(options: Sequence[str]) -> set[str]:
    return set(ascii_uppercase[: len(options) or None])


def _options_by_letter(options: Sequence[str]) -> list[tuple[str, str]]:
    pairs = zip(ascii_uppercase, map(_normalize, options), strict=False)
    return [(letter, option) for letter, option in pairs if option]


def _letter_by_text(text: str, options: Sequence[str]) -> set[str]:
    plain = _normalize(text)
    letters = {letter for letter, option in _options_by_letter(options) if option == plain}
    return letters if len(letters) == 1 else set()


def _strip_markup(text: str) -> str:
    return " ".join(_MARKUP.sub("", text).split())


def _normalize(text: str) -> str:
    plain = _strip_markup(text).lower().removesuffix(".")
    return plain[1:-1] if plain.startswith("(") and plain.endswith(")") else plain
