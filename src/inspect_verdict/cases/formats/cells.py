"""A spreadsheet's number or date as the text that the sheet shows, which is what it saves as CSV."""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal

from inspect_verdict.cases.values import UnreadableCell

_DIGITS = 15
"""A spreadsheet keeps this many significant digits, and turns the rest of a longer number to zeros."""
_LITERAL = r'(?:"[^"]*"|\\.|[$€£¥ ()+-])*'
_NUMBER = re.compile(rf"({_LITERAL})(#,##|#*)(0+)(?:\.(0+)(#*))?( ?%)?({_LITERAL})")
_DATE_PART = re.compile(r"yyyy|yy|mm?(?![md])|dd?(?!d)|hh?|ss|[-/.:, t]")
_REGIONAL_DATES = ("mm-dd-yy", "m/d/yy", "m/d/yy h:mm")
"""The built-in formats that stand for "a date, as this computer's region writes it"."""


def shown_text(value: object, number_format: str) -> str | UnreadableCell:
    """The text of a cell that holds `value` under Excel's `number_format`."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        text = _number(Decimal(f"{value:.{_DIGITS}g}"), number_format)
    else:
        text = _date(value, number_format.lower()) if isinstance(value, date | time) else None
    if text is None:
        return UnreadableCell(
            f"holds {value} in the format {number_format!r}, so the text that was meant is unclear. "
            "Format the cell as text and type it again, or save the sheet as CSV."
        )
    return text


def _number(value: Decimal, number_format: str) -> str | None:
    if abs(value) >= 10**_DIGITS:
        return None
    if number_format.lower() in ("general", "@", ""):
        return f"{value:f}"
    # Padding, colours and locales are no part of the text, and a currency such as [$€-407] is its symbol.
    sections = re.sub(r"[_*].|\[(?:\$-\w+|[A-Za-z]+)\]", "", number_format)
    sections = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r'"\1"', sections)
    patterns = sections.split(";")
    section = 1 if value < 0 else 2 if value == 0 else 0
    pattern, sign = (patterns[section], "") if section < len(patterns) else (patterns[0], "-" * (value < 0))
    if not (parts := _NUMBER.fullmatch(pattern)):
        return None
    before, grouping, zeros, decimals, optional, percent, after = parts.groups("")
    places = Decimal(1).scaleb(-len(decimals + optional))
    rounded = (abs(value) * (100 if percent else 1)).quantize(places, ROUND_HALF_UP, Context(prec=80))
    whole, _, fraction = f"{rounded:{',' if ',' in grouping else ''}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(decimals), "0")
    text = f"{sign if rounded else ''}{before}{whole.zfill(len(zeros))}{fraction and '.'}{fraction}{percent}{after}"
    return re.sub(r'["\\]', "", text).strip()


def _date(value: date | time, number_format: str) -> str | None:
    """None for a format that depends on the reader's region or language, such as one with the month's name."""
    pattern = re.sub(r'["\\]', "", number_format.removesuffix(";@"))
    parts = _DATE_PART.findall(pattern)
    if number_format in _REGIONAL_DATES or "".join(parts) != pattern or "mmm" in pattern or "ddd" in pattern:
        return None
    if isinstance(value, time):
        if re.search("[yd]", pattern):
            return None
        value = datetime.combine(date.min, value)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    text = ""
    for index, part in enumerate(parts):
        minutes = ":" in parts[max(index - 1, 0) : index + 2]
        fields = {"y": moment.year, "m": moment.minute if minutes else moment.month, "d": moment.day}
        number = {**fields, "h": moment.hour, "s": moment.second}.get(part[0])
        text += part.upper() if number is None else f"{number % 100 if part == 'yy' else number:0{len(part)}}"
    return text
