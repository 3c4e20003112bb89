"""Judges that compare text."""

import re
import string
import unicodedata
from collections import Counter
from typing import Literal

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import clip, count, listing
from inspect_verdict.judges.options import Count, Share, Text, Texts, checked, compiled, listed
from inspect_verdict.judging.judge import Description, Judge, Trial
from inspect_verdict.judging.judgment import Judgment

_NO_TARGET = "The case has no target."
_EMPTY = "The answer is empty, so the lack of something in it shows nothing."
# SQuAD drops all punctuation, which makes -5 equal 5, 3.5 equal 35 and C++ equal C. The first group keeps those apart.
_PUNCTUATION = (
    r"((?<![^\s(=])[-.<>](?=\$?\d)|(?<=\d)(?:[-./:](?=\d)|,(?=\d\d?\b(?!,)))"
    r"|(?:(?<=\b[a-zA-Z])|(?<=\b[a-zA-Z]\+))[-+#](?!\w))"
    rf"|[{re.escape(string.punctuation)}]"
)
_STRAIGHT = str.maketrans("\u2018\u2019\u201c\u201d\u2011", "''\"\"-")
_EMPHASIS = re.compile(r"\*\*|(?<!\w)_+(?=\w)|(?<=[^\W_])_+(?!\w)")
_WORD_EDGE = r"[^\W\u0e00-\u0eff\u2e80-\ud7ff]"
"""A letter or digit of a script that puts spaces around its words."""


@checked
def exact_match(ignore_case: bool = True, normalize: bool = False) -> Judge:
    """Passes when the output is one of the targets, spacing aside. `normalize` also drops articles and punctuation."""

    def words(text: str) -> list[str]:
        return _tokens(text, ignore_case) if normalize else _tidy(text, ignore_case).split()

    async def judge(trial: Trial) -> Judgment:
        if not (targets := _targets(trial)):
            return Judgment.abstain(_NO_TARGET)
        matched = words(trial.output) in map(words, targets)
        return Judgment.of(matched, "The answer is the target." if matched else "The answer is not the target.")

    return Judge(Description("exact_match", 1, {"ignore_case": ignore_case, "normalize": normalize}), judge)


@checked
def token_f1(pass_at: Share = 1.0) -> Judge:
    """Scores the overlap of normalised words with the nearest target, and passes at `pass_at` or above."""

    async def judge(trial: Trial) -> Judgment:
        if not (targets := _targets(trial)):
            return Judgment.abstain(_NO_TARGET)
        given = Counter(_tokens(trial.output))
        wanted = (Counter(_tokens(target)) for target in targets)
        score = max(2 * (given & words).total() / (given.total() + words.total()) for words in wanted)
        return Judgment.of(score >= pass_at, f"Token F1 is {score:.3f}; a pass needs {pass_at:g}.", score=score)

    return Judge(Description("token_f1", 1, {"pass_at": pass_at}), judge)


@checked
def contains(
    text: Texts | None = None, ignore_case: bool = True, whole_words: bool = True, absent: bool = False
) -> Judge:
    """Passes when the output holds every `text` or, without any, a target. With `absent`, when it holds none."""

    async def judge(trial: Trial) -> Judgment:
        sought = _targets(trial) if text is None else listed(text)
        if not sought:
            return Judgment.abstain(_NO_TARGET)
        if absent and not trial.output.strip():
            return Judgment.abstain(_EMPTY)
        output = _tidy(trial.output, ignore_case).translate(_STRAIGHT)
        forms = {output, _EMPHASIS.sub("", output)}
        found = [
            phrase
            for phrase in sought
            if any(_holds(form, _tidy(phrase, ignore_case).translate(_STRAIGHT), whole_words) for form in forms)
        ]
        missing = [phrase for phrase in sought if phrase not in found]
        enough = bool(found) if absent or text is None else not missing
        shown = listing([repr(phrase) for phrase in (found if enough else missing)])
        return Judgment.of(enough != absent, f"The answer {'holds' if enough else 'does not hold'} {shown}.")

    options = {"text": text, "ignore_case": ignore_case, "whole_words": whole_words, "absent": absent}
    return Judge(Description("contains", 1, options), judge)


@checked
def regex(pattern: Text, ignore_case: bool = False, full: bool = False, absent: bool = False) -> Judge:
    """Passes when `pattern` is found in the output or, with `full`, matches all of it. `absent` reverses that."""
    expression = compiled("regex", pattern, re.IGNORECASE if ignore_case else 0)

    async def judge(trial: Trial) -> Judgment:
        if absent and not trial.output.strip():
            return Judgment.abstain(_EMPTY)
        found = expression.fullmatch(trial.output.strip()) if full else expression.search(trial.output)
        reasoning = f"The pattern matches {clip(found[0], 80)!r}." if found else "The pattern does not match."
        return Judgment.of(bool(found) != absent, reasoning)

    options = {"pattern": pattern, "ignore_case": ignore_case, "full": full, "absent": absent}
    return Judge(Description("regex", 1, options), judge)


@checked
def length(min: Count = 1, max: Count | None = None, unit: Literal["words", "characters", "lines"] = "words") -> Judge:
    """Passes when the output has from `min` to `max` words, characters or non-blank lines."""
    if (max is None and min == 0) or (max is not None and max < min):
        raise VerdictError(f"length: min={min} and max={max} give every answer the same result.")

    async def judge(trial: Trial) -> Judgment:
        text = trial.output.strip()
        parts = text.split() if unit == "words" else [line for line in text.splitlines() if line.strip()]
        size = len(text if unit == "characters" else parts)
        allowed = f"at least {min:,}" if max is None else f"{min:,} to {max:,}"
        passed = min <= size and (max is None or size <= max)
        return Judgment.of(passed, f"The answer has {count(size, unit[:-1])}; it should have {allowed}.")

    return Judge(Description("length", 1, {"min": min, "max": max, "unit": unit}), judge)


def _targets(trial: Trial) -> list[str]:
    return [target for target in trial.case.target if target.strip()]


def _tidy(text: str, ignore_case: bool) -> str:
    # Not casefold(), which makes one word of "Maße" and "Masse".
    return " ".join(unicodedata.normalize("NFC", text.lower() if ignore_case else text).split())


def _tokens(text: str, ignore_case: bool = True) -> list[str]:
    """SQuAD's normalisation. Text that it would erase, such as the answer "A", stays, so as not to equal nothing."""
    tidy = _tidy(text, ignore_case)
    bare = re.sub(_PUNCTUATION, r"\1", tidy)
    return re.sub(r"(?i)\b(?:a|an|the)\b", " ", bare).split() or bare.split() or tidy.split()


def _holds(text: str, phrase: str, whole_words: bool) -> bool:
    if not whole_words:
        return phrase in text
    before = rf"(?<!{_WORD_EDGE})" if re.match(_WORD_EDGE, phrase[0]) else ""
    after = rf"(?!{_WORD_EDGE})" if re.match(_WORD_EDGE, phrase[-1]) else ""
    # 5 is not in -5, 0.5, 5.2 or 5,000.
    before += r"(?<!\d[.,])(?<!(?<!\w)[-\u2212.])" if phrase[0].isdigit() else ""
    after += r"(?![.,]\d)" if phrase[-1].isdigit() else ""
    return re.search(before + re.escape(phrase) + after, text) is not None
