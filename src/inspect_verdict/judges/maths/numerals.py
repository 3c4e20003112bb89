"""Plain numbers as people and models write them. Digits count as one only if what stands beside them is safe."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from fractions import Fraction

from inspect_verdict.base import clip
from inspect_verdict.judges.answers import BOUND, DENIAL, MODIFIER
from inspect_verdict.judges.maths.measures import Measure, measure_of, need_converting

_POWERS = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "b": 9, "bn": 9, "trillion": 12}
_CURRENCY = "$€£¥\u20b9"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![A-Za-z\d)%}}])[-\u2212\u2013][{_CURRENCY}]?|(?i:\b(?:negative|minus) ))?"
    r"(?:(?<![A-Za-z\d])|(?<=USD|EUR|GBP))"
    r"(?:(?P<whole>\d{1,9}) (?=\d{1,3}/[1-9]))?"
    r"(?P<digits>(?:\d{1,3}(?:,\d\d){0,6}(?:[, \u00a0\u2009\u202f]\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?:(?P<exponent>[eE][-+]?\d{1,3}\b)|/(?P<divisor>0*[1-9]\d*)(?!\.?\d)|\^(?P<power>\d{1,2}\b|\{\d{1,2}\}))?"
    r"(?P<scale>(?i:[ -]?(?:hundred|thousand|million|billion|trillion)|k|bn)\b|[MB]\b)?"
)
_NOTATION = (
    (r"<<[^<>\n]{0,200}(?:>>|\Z)", ""),  # A calculator's note, as in GSM8K.
    (r"(?i)\bstep \d{1,2}\b", "step"),
    (r"(?<=\d) ?(?:[x*\u00d7]|\\times|\\cdot) ?10\^(?:\{(-?\d{1,3})\}|(-?\d{1,3})\b)", r"e\1\2"),
    (r"\\(?:text(?:bf|rm)?|math(?:rm|bf)|mbox) ?\{([^{}]{0,80})\}", r" \1"),
    (r"(\b(?:[cmk]m|(?<=\d )m|(?<=\d  )m|ft|in|inches|yd|mi|units?))\^(?:[23]|\{[23]\})", r"\1"),  # Square or cubic.
    (r"\^\\circ|\^\{\\circ\}", "\u00b0"),
    (r"\\[dt]?frac ?(\d|\{-?\d{1,99}\}) ?(\d|\{\d{1,99}\})", r"\\frac{\1}{\2}"),
    (r"(?<=\d)(?=\\frac)", " "),
    (r"\\frac\{\{?(-?\d{1,99})\}?\}\{(?:(\d)|\{(\d{1,99})\})\}", r"\1/\2\3"),
    (r"(?<=\d)(?:\{,\}|\\,|,\\! ?)(?=\d)", ","),
    (r"\\(?=[$%])", ""),
    (r"\\[()\[\]]", "$"),
    (r"\\[,; ]", " "),
    (r"  +", " "),
)
_UNSPACED = r"\u0e00-\u0eff\u3000-\u9fff\uac00-\ud7af\uff01\uff08\uff09\uff0c\uff1a\uff1b"
_WORD = r"(?!(?:sqrt|root|sin|cos|tan|log|ln|exp|mod|inf|infinity|plus|minus)\b|point (?:\d|\Z))[^\W\d_]{2,}"
_OPENERS = rf"[ (\[\"'\u201c*_`~#{_CURRENCY}]*"
_SAFE_BEFORE = re.compile(
    r"(?i)(?:\A[-\u2022] |\A|(?<![<>!])=|\u2248"  # The start of the text, or of a result.
    rf"|[;\u2014{_UNSPACED}]|(?<!\d):|[%)*][,.!?:] |\d: "  # Punctuation, or a script without spaces.
    rf"|(?<![\\\w])(?:{_WORD}(?:['\u2019]\w+)?|[aI](?= ))(?![(\[])(?: [-\u2013] |[,.!?] )?"  # A word.
    rf")(?<!\broot of){_OPENERS}\Z"
)
_UNIT = r"(?:st|nd|rd|th|[kcm]?m|[km]?g|ml|lbs?|oz|ft|mph|hrs?|h|min|[kmgt]b|\u00b0 ?[cf]?)"
_PLAIN_WORD = rf"(?!{MODIFIER}){_WORD}"
_UNSPACED_MODIFIER = (
    r"[\u4e07\u842c\u4ebf\u5104\u5343\u767e\u5341\u5146\u534a\ub9cc\ucc9c\uc5b5]|\u5206\u4e4b|.?\u4ee5[\u4e0a\u4e0b]"
)
_SAFE_AFTER = re.compile(
    rf"(?i){_UNIT}?[)\]\"'\u201d*_`%{_CURRENCY}]{{0,9}}"
    rf"(?:(?!\.\.)[ .}}%{_CURRENCY}\u2705\u2714\U0001f300-\U0001faff]{{0,9}}\Z"
    r"|!+[*\"]*\Z|[,;:]\Z"  # The end of the text.
    rf"|[,.;:]?(?: [-\u2013\u2014])?[ (\"*{_CURRENCY}]{{0,9}}(?<![\d$*)\]]){_PLAIN_WORD}"
    rf"|[-/\u2014]{_PLAIN_WORD}"  # A word.
    rf"|[,;]? [aI] {_WORD}| (?:[ap]\.?m|[mgl])\b(?! ?[-+^*])| ?(?!{_UNSPACED_MODIFIER})[{_UNSPACED}])"
)
_LIMITED = re.compile(rf"(?i){BOUND}{_OPENERS}\Z")
_DENIED = re.compile(rf"(?i){DENIAL} {_OPENERS}\Z")
_CALLED_WRONG = re.compile(
    r"(?i)[*$\"]{0,3}(?:, (?:but|which)(?: that| this)?)? is (?:wrong|incorrect|not (?:right|correct))"
)
_UNIT_AND_NEXT = re.compile(r" ?([A-Za-z]{1,12})\b,?(?: and)? \d[\d.]{0,9} ?([A-Za-z]{1,12})\b")
_ADDED_TO_SCALE = re.compile(r"(?: and)? \d")
_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORDS = {word: value for value, word in enumerate(f"zero|{_UNITS}|{_TEENS}".split("|"))}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)}
# Among other words, "one" is more often a pronoun.
_ONE = r"(?:\A|(?<=\bis ))one(?=\W{0,9}\Z)|one(?= (?:hundred|thousand|[mb]illion))"
_SPELLED = re.compile(rf"(?ai)\b(?:(?:{_TENS})[- ](?:{_UNITS})|{_ONE}|(?!one)(?:{'|'.join(_WORDS)}))\b")
_UNIT_WORDS = re.compile(r"(?i)[ -](?!(?:left|remain\w*|in|total|each|more|now|altogether)\b)([a-z]+)(?: ([a-z]+))?")
_JOINED_UNIT = re.compile(r"( ?\u00b0[CF]|[A-Za-z]+)")
_UNIT_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "%": "percent"}
_CLOSING_DOLLAR = re.compile(r"\$(?!\d)")
_NEAR = 40
_MOST_DIGITS = 4_000
_MOST_NUMBERS = 200


class Doubt(Enum):
    """Why digits in a reply are not a plain number."""

    FORMULA = auto()
    """They are a part of something else, such as a sum, an interval, a time or a notation that we do not read."""
    LIMIT = auto()
    """They only bound the answer, as in "at least 5"."""
    UNSETTLED = auto()
    """They are one of several guesses, an end of a range, or in working that was never finished."""


@dataclass(frozen=True)
class WrittenNumber:
    """A number in a reply. Only one without a `doubt` is an answer. A limit has a `value` too.

    `units` are the words that may say what it counts, without a plural's "s". `measure` is its unit, if a known one.
    """

    written: str
    value: Fraction | None
    doubt: Doubt | None = None
    units: tuple[str, ...] = field(default=(), compare=False)
    measure: Measure | None = field(default=None, compare=False)


def plain_notation(text: str) -> str:
    """Rewrite LaTeX's ways to set a plain number, and drop the digits of steps and units."""
    for pattern, plain in _NOTATION:
        text = re.sub(pattern, plain, text)
    return text


def with_digits(text: str) -> str:
    """Put digits for the numbers under a hundred that `text` spells out."""
    return _SPELLED.sub(lambda found: str(sum(_WORDS[word] for word in re.split("[- ]", found[0].lower()))), text)


def numbers_in(text: str) -> list[WrittenNumber]:
    """List the numbers of `text`, or its last 200, but for those that it denies."""
    text = text.strip()
    numbers = list(_NUMBER.finditer(text))[-_MOST_NUMBERS:]
    return [_read(one) for one in numbers if not _is_denied(one)]


def _is_denied(number: re.Match[str]) -> bool:
    text, (start, end) = number.string, number.span()
    return bool(_DENIED.search(text, max(start - _NEAR, 0), start) or _CALLED_WRONG.match(text, end))


def _has_second_part(number: re.Match[str]) -> bool:
    """Whether the next number belongs to the same quantity, as in "5 feet 6 inches" and "2 hundred and 5"."""
    text, end = number.string, number.end()
    if number["scale"] and _ADDED_TO_SCALE.match(text, end):
        return True
    units = _UNIT_AND_NEXT.match(text, end)
    return units is not None and need_converting(measure_of([units[1]]), measure_of([units[2]]))


def _read(number: re.Match[str]) -> WrittenNumber:
    text, (start, end) = number.string, number.span()
    near = max(start - _NEAR, 0)
    stands_alone = _SAFE_BEFORE.search(text, near, start) and _SAFE_AFTER.match(text, end)
    if end - start > _MOST_DIGITS or not stands_alone or _has_second_part(number):
        return WrittenNumber(clip(" ".join(text[max(start - 20, 0) : end + 20].split()), 60), None, Doubt.FORMULA)
    size = Fraction(re.sub(r"[^\d.]", "", number["digits"]) + (number["exponent"] or ""))
    size = int(number["whole"] or 0) + size ** int((number["power"] or "1").strip("{}")) / int(number["divisor"] or 1)
    size *= 10 ** _POWERS.get((number["scale"] or "").strip(" -").lower(), 0)
    value, written = -size if number["sign"] else size, number[0] + "%" * text.startswith("%", end)
    words = _UNIT_WORDS.match(text, end)
    units = [word.lower().removesuffix("s") for word in (words.groups() if words else ()) if word]
    signs = [unit for sign, unit in _UNIT_SIGNS.items() if sign in text[max(start - 1, 0) : end + 1]]
    joined = _JOINED_UNIT.match(text, end)
    # Between two dollar signs a number is set as a formula, and is no sum of money.
    symbols = [unit for unit in signs if unit != "dollar" or not _CLOSING_DOLLAR.search(text, end, end + _NEAR)]
    measure = measure_of([joined[1].strip()] if joined else symbols + units)
    units += signs
    if limit := _LIMITED.search(text, near, start):
        return WrittenNumber(limit[0] + written, value, Doubt.LIMIT, tuple(units), measure)
    return WrittenNumber(written, value, None, tuple(units), measure)
