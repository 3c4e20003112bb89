"""Numbers as people and models write them."""

import re
from dataclasses import dataclass, field
from fractions import Fraction

from inspect_verdict.base.text import clip

_POWERS = {"hundred": 2, "thousand": 3, "k": 3, "million": 6, "m": 6, "billion": 9, "b": 9, "bn": 9, "trillion": 12}
_NUMBER = re.compile(
    r"(?P<sign>(?<![A-Za-z\d)%])[-\u2212\u2013][$€£]?|(?i:\b(?:negative|minus) ))?"
    r"(?:(?<![A-Za-z\d])|(?<=USD|EUR|GBP))"
    r"(?:(?P<whole>\d+) (?=\d{1,3}/[1-9]))?"
    r"(?P<digits>(?:\d{1,3}(?:,\d\d){0,6}(?:[, \u00a0\u2009\u202f]\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)"
    r"(?P<exponent>[eE][-+]?\d{1,3}\b)?(?:/(?P<divisor>0*[1-9]\d*)(?!\.?\d))?"
    r"(?P<scale>(?i:[ -]?(?:hundred|thousand|million|billion|trillion)|k|bn)\b|[MB]\b)?"
)
_NOTATION = (
    (r"(?i)\bstep \d{1,2}\b", "step"),
    (r"(?<!\bis)(?<=[\w.]) ?\[\d{1,2}\]", ""),  # A citation.
    (r"(?<=\d) ?(?:[x*\u00d7]|\\times) ?10\^\{?(-?\d{1,3})\b\}?", r"e\1"),
    (r"(\b(?:[cmk]?m|ft|in|yd|mi|units?|s)\}?)\^\{?[23]\}?", r"\1"),  # A square or cubic unit.
    (r"\\[dt]?frac(\d)(\d)", r"\\frac{\1}{\2}"),
    (r"(?<=\d)\\[dt]?frac", r" \\frac"),
    (r"\\[dt]?frac\{(-?[\d.]+)\}\{(\d+)\}", r"\1/\2"),
    (r"(?<=\d)(?:\{,\}|\\,|,\\!)(?=\d)", ","),
    (r"\\(?=[$%])", ""),
)
_SIGNS = r"(?:[-+*/^x\u00d7\u00f7\u00b1\u2212\u2013]|\*\*|\\times|\\cdot|\\pm)"
_ALTERNATIVE = r"[%$]?,? (?:or|to)(?: maybe| perhaps| \w =)? [$€£]?"
_JOINT = rf"(?:[,.:]| point |\}}\{{|[ )%]{{0,2}}{_SIGNS}[ ({{$€£-]{{0,3}}|{_ALTERNATIVE})"
# What makes a number a part of something else: a sum, a time, a range, a list, a root, one of two guesses.
_JOINED_BEFORE = re.compile(
    rf"(?i)(?:\d{_JOINT}|\bbetween \S+ and [$€£]?|\d, [\d.]+,(?: and)? |(?:sqrt|\u221a|\^|\blog|\bln) ?[({{]?"
    r"|(?:(?:\A|\bis |: )(?:less|fewer|more|greater) than|\A(?:[<>]|over|under|above|below)) ?[$€£]?|\}\{|\\overline\{"
    r"|(?:(?<![<\w/'])[a-z] ?(?:[-+/]|[<>]=?)|(?:\\pi|\u03c0) ?/|\\(?:pm|[gl]eq?)|[\u00b1\u2264\u2265]) ?)\Z"
)
_JOINED_AFTER = re.compile(
    rf"(?i){_JOINT}-?\d|[\u00b2\u00b3\u00bc-\u00be]| ?(?:\^(?!\{{?\\circ)|\\sqrt|\u221a|\\?pi\b|\u03c0)"
    r"|(?-i:[xyzin])\b|\+(?![ \w])| ?[-+/] ?[xyzn]\b| (?:and a (?:half|quarter)|dozen|thirds|quarters|fifths)\b"
)
_DENIED = re.compile(
    r"(?i)(?:\bnot|n['\u2019]t|\bnever|\brather than|\binstead of|\u2260|!=)(?: be| equal(?: to)?)? [$€£]?\Z"
)
_UNITS = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_WORDS = {word: value for value, word in enumerate(f"zero|{_UNITS}|{_TEENS}".split("|"))}
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split("|"), 2)}
# Among other words, "one" is more often a pronoun.
_ONE = r"(?:\A|(?<=\bis ))one(?=\W*\Z)|one(?= (?:hundred|thousand|[mb]illion))"
_SPELLED = re.compile(rf"(?ai)\b(?:(?:{_TENS})[- ](?:{_UNITS})|{_ONE}|(?!one)(?:{'|'.join(_WORDS)}))\b")
_UNIT_WORDS = re.compile(r"(?i)[ -](?!(?:left|remain\w*|in|total|each|more|now|altogether)\b)([a-z]+)(?: ([a-z]+))?")
_UNIT_SIGNS = {"$": "dollar", "€": "euro", "£": "pound", "%": "percent"}
_NEAR = 40
_MOST_DIGITS = 1_000
_MOST_NUMBERS = 200


@dataclass(frozen=True)
class Reading:
    """`value` is None for a number that is only a part of what was written.

    `units` are the words that may say what it counts, without a plural's "s".
    """

    written: str
    value: Fraction | None
    units: tuple[str, ...] = field(default=(), compare=False)


def plain_notation(text: str) -> str:
    """`text` with LaTeX's numbers in plain form, and without the digits of steps, citations and units."""
    for pattern, plain in _NOTATION:
        text = re.sub(pattern, plain, text)
    return text


def with_digits(text: str) -> str:
    """`text` with digits for the numbers under a hundred that it spells out."""
    return _SPELLED.sub(lambda found: str(sum(_WORDS[word] for word in re.split("[- ]", found[0].lower()))), text)


def numbers_in(text: str) -> list[Reading]:
    """The numbers of `text`, or its last 200, but for those that it denies."""
    text = text.strip()
    numbers = list(_NUMBER.finditer(text))[-_MOST_NUMBERS:]
    return [_read(one) for one in numbers if not _DENIED.search(text, max(one.start() - 20, 0), one.start())]


def _read(number: re.Match[str]) -> Reading:
    text, (start, end) = number.string, number.span()
    before = _JOINED_BEFORE.search(text, max(start - _NEAR, 0), start)
    after = _JOINED_AFTER.match(text, end)
    subtracted = number["sign"] and re.search(r"\d \Z", text[max(start - 2, 0) : start])
    if before or after or subtracted or end - start > _MOST_DIGITS:
        return Reading(clip(" ".join(text[max(start - 20, 0) : end + 20].split()), 60), None)
    size = Fraction(re.sub(r"[^\d.]", "", number["digits"]) + (number["exponent"] or ""))
    size = int(number["whole"] or 0) + size / int(number["divisor"] or 1)
    size *= 10 ** _POWERS.get((number["scale"] or "").strip(" -").lower(), 0)
    written = number[0] + "%" * text.startswith("%", end)
    words = _UNIT_WORDS.match(text, end)
    units = [word.lower().removesuffix("s") for word in (words.groups() if words else ()) if word]
    units += [unit for sign, unit in _UNIT_SIGNS.items() if sign in text[max(start - 1, 0) : end + 1]]
    return Reading(written, -size if number["sign"] else size, tuple(units))
