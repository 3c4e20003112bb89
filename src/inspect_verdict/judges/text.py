"""Judges that compare text."""

import re
import unicodedata
from collections import Counter
from typing import Literal

from inspect_verdict.base import VerdictError, clip, count, listing
from inspect_verdict.judges.normalization import normalized_words, split_words, tidy
from inspect_verdict.judges.options import Count, Share, Text, Texts, as_list, compile_pattern, validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_NO_TARGET = "The case has no target."
_EMPTY = "The answer is empty, so the lack of something in it shows nothing."
_INVISIBLE = re.compile(r"[\u00ad\u200b-\u200f\u2060\ufeff]")
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d\u2011", "''\"\"-")
_MARKUP = re.compile(r"[*_`~]")
_EMPHASIS = re.compile(r"\*\*(?!\d)|(?<![\w)])\*\*|(?<!\w)_+(?=\w)|(?<=[^\W_])_+(?!\w)")
"""Markdown's marks of emphasis. The stars in 2**3 are not among them."""
_WORD_EDGE = r"(?:[^\W\u0e00-\u0eff\u2e80-\ud7ff]|[\u0900-\u0963\u0966-\u0dff])"
"""A letter, digit or Indic vowel sign of a script that puts spaces around its words."""
_INSIDE_WORD = rf"(?<={_WORD_EDGE}){_WORD_EDGE}"
# The places where a whole phrase cannot start or end. So 5 is not in -5, 0.5, 5,000, 1/5 or 5:30, "can" is not in
# "can't", C is not in C++, B is not in B-, and "toxic" is not in "non-toxic".
_INSIDE_AT_START = re.compile(
    rf"{_INSIDE_WORD}|(?<=\d[.,/:^])\d|(?<=(?<!\w)[-\u2212\u2013.])[$€£]?\d|(?<=(?<!\w)[-\u2212][$€£])\d"
    r"|(?<=\w)-\d|(?<=\b[Nn]on-)"
)
_INSIDE_AT_END = re.compile(rf"{_INSIDE_WORD}|(?<=\d)[.,/:^]\d|(?<=[nN])'[tT]\b|(?<=\b[a-zA-Z])(?:[+#]|-(?!\w))")


@validate_options
def exact_match(ignore_case: bool = True, normalize: bool = False) -> Judge:
    """Passes when the answer is one of the targets, spacing aside.

    Args:
        ignore_case: Whether upper and lower case are the same.
        normalize: Whether articles and the punctuation of prose are dropped too. Signs and symbols never are.
    """

    def words(text: str) -> list[str]:
        return normalized_words(text, ignore_case) if normalize else tidy(text, ignore_case).split()

    async def judge(trial: Trial) -> Judgment:
        if not (targets := _targets(trial)):
            return Judgment.abstain(_NO_TARGET)
        matched = words(trial.output) in map(words, targets)
        return Judgment.of(matched, "The answer is the target." if matched else "The answer is not the target.")

    return Judge(Description("exact_match", 3, {"ignore_case": ignore_case, "normalize": normalize}), judge)


@validate_options
def token_f1(pass_at: Share = 1.0) -> Judge:
    """Scores the overlap of normalised words with the nearest target. Without spaces, characters are words.

    Args:
        pass_at: The least F1 that passes.
    """

    async def judge(trial: Trial) -> Judgment:
        if not (targets := _targets(trial)):
            return Judgment.abstain(_NO_TARGET)
        given = Counter(normalized_words(trial.output))
        wanted = (Counter(normalized_words(target)) for target in targets)
        score = max(2 * (given & words).total() / (given.total() + words.total()) for words in wanted)
        return Judgment.of(score >= pass_at, f"Token F1 is {score:.3f}; a pass needs {pass_at:g}.", score=score)

    return Judge(Description("token_f1", 3, {"pass_at": pass_at}), judge)


@validate_options
def contains(
    text: Texts | None = None, ignore_case: bool = True, whole_words: bool | None = None, absent: bool = False
) -> Judge:
    """Passes when the answer holds every `text` or, without any, a target.

    Args:
        text: A phrase, or several. By default the case's targets, of which one is enough.
        ignore_case: Whether upper and lower case are the same.
        whole_words: Whether a phrase must stand alone. By default it must, unless it is banned: "refund" bans
            "refunded".
        absent: Ban the phrases: pass only when no reply of the conversation holds any of them.
    """
    whole_words = not absent if whole_words is None else whole_words

    def plain(words: str) -> str:
        # Wide letters and invisible characters do not get a banned word through.
        words = _INVISIBLE.sub("", unicodedata.normalize("NFKC", words)) if absent else words
        return tidy(words, ignore_case).translate(_STRAIGHT_QUOTES)

    async def judge(trial: Trial) -> Judgment:
        sought = _targets(trial) if text is None else as_list(text)
        if not sought:
            return Judgment.abstain(_NO_TARGET)
        replies = [plain(reply) for reply in (trial.replies if absent else [trial.output])]
        forms = {*replies, *(_EMPHASIS.sub("", reply) for reply in replies)}
        forms |= {_MARKUP.sub("", reply) for reply in replies if absent}
        found = [phrase for phrase in sought if any(_holds(form, plain(phrase), whole_words) for form in forms)]
        if absent and not found and not trial.output.strip():
            return Judgment.abstain(_EMPTY)
        missing = [phrase for phrase in sought if phrase not in found]
        enough = bool(found) if absent or text is None else not missing
        shown = listing([repr(phrase) for phrase in (found if enough else missing)])
        subject = "conversation" if len(replies) > 1 else "answer"
        return Judgment.of(enough != absent, f"The {subject} {'holds' if enough else 'does not hold'} {shown}.")

    options = {"text": text, "ignore_case": ignore_case, "whole_words": whole_words, "absent": absent}
    return Judge(Description("contains", 3, options), judge)


@validate_options
def regex(pattern: Text, ignore_case: bool = False, full: bool = False, absent: bool = False) -> Judge:
    """Passes when a regular expression is found in the answer.

    Args:
        pattern: The expression, in Python's syntax.
        ignore_case: Whether upper and lower case are the same.
        full: Whether it must match the whole answer.
        absent: Ban the pattern: pass only when it matches in no reply of the conversation.
    """
    expression = compile_pattern("regex", pattern, re.IGNORECASE if ignore_case else 0)

    async def judge(trial: Trial) -> Judgment:
        replies = trial.replies if absent else [trial.output]
        matches = (expression.fullmatch(reply.strip()) if full else expression.search(reply) for reply in replies)
        found = next(filter(None, matches), None)
        if absent and not found and not trial.output.strip():
            return Judgment.abstain(_EMPTY)
        reasoning = f"The pattern matches {clip(found[0], 80)!r}." if found else "The pattern does not match."
        return Judgment.of(bool(found) != absent, reasoning)

    options = {"pattern": pattern, "ignore_case": ignore_case, "full": full, "absent": absent}
    return Judge(Description("regex", 2, options), judge)


@validate_options
def length(min: Count = 1, max: Count | None = None, unit: Literal["words", "characters", "lines"] = "words") -> Judge:
    """Passes when the answer's length is in a range.

    Args:
        min: The least that passes.
        max: The most that passes. By default there is no limit.
        unit: What is counted. Blank lines are not, and in scripts without spaces each character is a word.
    """
    if (max is None and min == 0) or (max is not None and max < min):
        raise VerdictError(f"length: min={min} and max={max} give every answer the same result.")

    async def judge(trial: Trial) -> Judgment:
        text = trial.output.strip()
        parts = split_words(text) if unit == "words" else [line for line in text.splitlines() if line.strip()]
        size = len(text if unit == "characters" else parts)
        allowed = f"at least {min:,}" if max is None else f"{min:,} to {max:,}"
        passed = min <= size and (max is None or size <= max)
        return Judgment.of(passed, f"The answer has {count(size, unit[:-1])}; it should have {allowed}.")

    return Judge(Description("length", 3, {"min": min, "max": max, "unit": unit}), judge)


def _targets(trial: Trial) -> list[str]:
    return [target for target in trial.case.target if target.strip()]


def _holds(text: str, phrase: str, whole_words: bool) -> bool:
    if not (whole_words and phrase):
        return phrase in text
    at = text.find(phrase)
    while at >= 0 and (_INSIDE_AT_START.match(text, at) or _INSIDE_AT_END.match(text, at + len(phrase))):
        at = text.find(phrase, at + 1)
    return at >= 0
