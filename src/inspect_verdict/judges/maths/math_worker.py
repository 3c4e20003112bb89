"""The program that compares formulas with math-verify: a JSON line in, and the outcome's name out.

It runs apart from the evaluation, because nothing else can stop SymPy inside `9^{9^{9^9}}`. It imports nothing of ours.
"""

import faulthandler
import json
import logging
import re
import sys
from typing import Any

from math_verify import LatexExtractionConfig, LatexNormalizationConfig, parse, verify
from sympy import Eq, Expr, FiniteSet, Float, I, Union, simplify, solve

# The library's own removal of units takes letters for them, and makes 2ab equal to 2.
_CONFIG = LatexExtractionConfig(
    normalization_config=LatexNormalizationConfig(units=False, malformed_operators=True, nits=True)
)
_UNIT = re.compile(
    r"(?<=[^\s,=+(-])(?:\s|\\[,; ]|~)*"
    r"(?:\\(?:text|textrm|mbox|mathrm) ?\{(?! ?[ei] ?\})(?P<set>[^{}\d]*)\}"
    r"|(?<=\s)(?P<bare>[cmk]m|kg|ft|[a-z]{4,}(?: [a-z]+)*))"
    r"(?:\^\{?[23]\}?)?\Z"
)
_NOT_A_UNIT = re.compile(
    r"(?i)\b(?:or|and|not|least|most|than|less|fewer|more|hundred|thousand|\w+illion|dozen|squared|cubed|factorial"
    r"|pi|halves|thirds?|\w+ths|repeating)\b"
)
_SYMBOLS = str.maketrans(
    {"\u2212": "-", "\u00d7": r"\times ", "\u00b7": r"\cdot ", "\u00f7": "/", "\u03c0": r"\pi ", "\u221e": r"\infty "}
    | {"\u2264": r"\le ", "\u2265": r"\ge ", "\u222a": r"\cup ", "\u00b1": r"\pm ", "\u00b0": r"^\circ "}
    | {"\u00b2": "^2", "\u00b3": "^3", "\u221a": "sqrt"}
)
_REWRITES: tuple[tuple[str, Any], ...] = (
    # As typed in plain text: a set in bare braces, names without their backslash, and Python's powers.
    (r"\A\{([^{}]*,[^{}]*)\}\Z", r"\\{\1\\}"),
    (r"(?<![\\A-Za-z])sqrt ?(\d+)", r"\\sqrt{\1}"),
    (r"(?<![\\A-Za-z])(pi|sin|cos|tan|log|ln)\b", r"\\\1"),
    (r"\*\* ?(\d+|\w)", r"^{\1}"),
    (r"\A(-?[\d.]+)e(\d+)\Z", r"\1\\times 10^{\2}"),
    (r"\\\\\[[\d.]+[a-z]{2}\]", r"\\\\"),  # The space between a matrix's rows.
    (r"\A\d{1,3}(?:(?:\\[,; ]| )\d{3})+(?:\.\d+)?\Z", lambda found: re.sub(r"[^\d.]", "", found[0])),  # 12 345
    # The library takes 2(3) for a mixed number, which makes it 5.
    (r"(?<![\w^.])(\d+|\\[dt]?frac\{\d+\}\{\d+\}) ?(?=[(\[]|\\left[(\[]|\\binom|\\lfloor|\\lceil)", r"\1\\cdot "),
    (r"\) ?(?=[(\d]|\\left\(|\\[dt]?frac)", r")\\cdot "),
    (r"(?<![\w^. ])(\d+)(?=\{\d)", r"\1\\cdot "),
    (r"(\d*)\.(\d*)\\overline\{(\d+)\}", lambda found: _repeating_decimal(*found.groups())),
)
_OTHER_READINGS: tuple[tuple[str, Any], ...] = (
    # A column or a row as a tuple, degrees as radians, a percentage as its figure, and no constant of integration.
    (
        r"\\begin\{[pb]matrix\}([^&]*?|(?:(?!\\\\).)*?)(?:\\\\ ?)?\\end\{[pb]matrix\}",
        lambda found: "(" + re.sub(r"\\\\|&", ", ", found[1]) + ")",
    ),
    (r"\^ ?(?:\\circ|\{\\circ\})", r"\\cdot\\frac{\\pi}{180}"),
    (r"\\?%", ""),
    (r"\+ ?C\Z", ""),
)
"""Rewrites that the question may or may not allow. If formulas agree only after one, the outcome is unclear."""
_LIST_NAME = re.compile(r"\A[^,;=]*(?:=|\\in\b) ?(?=[^=]*\Z)")
_CLOCK = re.compile(r"\d\d?:[0-5]\d(?::[0-5]\d)?")
_GROUP = re.compile(r"(\\\{|[(\[])((?:(?!\\[{}])[^()\[\]])*)(\\\}|[)\]])")
_NAME = re.compile(
    r"(?:\\(?:text\w*|math\w+|vec|hat|bar|overline)\{[^{}]*\}|\\[dt]?frac\{d\w?\}\{d\w\}"
    r"|\\(?:angle|triangle|det|max|min|left|right|alpha|beta|gamma|[dD]elta|theta|lambda|mu|rho|sigma|phi|omega)"
    r"|_\{[^{}]*\}|_\w|\^\{-1\}|(?<=[A-Za-z'}])\([^()]*\)|[^\W\d]|[ ,'()\[\]])*+"
)
"""What a value may be called: x, a_1, f(2), an angle, (x, y) or words, but no calculation."""
_MOST_BYTES = 2**31


def compare(answer: str, target: str) -> str:
    """Say how an answer stands to a target, by a value of `Equality`."""
    same_text = _as_text(answer) == _as_text(target)
    (answer, answer_unit), (target, target_unit) = _split_unit(answer), _split_unit(target)
    is_prose = re.search(r"(?<![\\\w])[A-Za-z]{3,} [A-Za-z]{3,}", re.sub(r"\\\w+\{[^{}]*\}", "", target))
    if is_prose or (wanted := _parse(target)) is None:
        return "unreadable_target"
    if same_text:
        return "equal"
    if (given := _parse(answer)) is None:
        return "unreadable_answer"
    if _NOT_A_UNIT.findall(answer_unit) != _NOT_A_UNIT.findall(target_unit):
        return "unclear"
    if not _equal(wanted, given):
        if _agree_if_read_otherwise(answer, target):
            return "unclear"
        # Words among the digits are read as a symbol, so the formula beside them may be right.
        return "unclear" if "\\text" in answer and "\\text" not in target and _has_label(answer) else "different"
    if _differ_in_value(wanted, given) or _both_differ(_bases(answer), _bases(target)):
        return "different"
    doubts = (_differ_in_notation, _differ_in_repeats, _equates_something_else, _may_not_be_arithmetic)
    is_unclear = _both_differ(answer_unit, target_unit) or any(doubt(answer, target) for doubt in doubts)
    return "unclear" if is_unclear else "equal"


def _agree_if_read_otherwise(answer: str, target: str) -> bool:
    for pattern, replacement in _OTHER_READINGS:
        ours, theirs = (re.sub(pattern, replacement, one) for one in (answer, target))
        if (ours, theirs) != (answer, target) and _same_value(ours, theirs):
            return True
    return False


def _same_value(first: str, second: str) -> bool:
    given, wanted = _parse(first), _parse(second)
    return given is not None and wanted is not None and _equal(wanted, given) and not _differ_in_value(wanted, given)


def _members(formula: str) -> list[str]:
    """The parts of a list or a set. A comma inside brackets, or before a number's thousands, parts nothing."""
    formula = re.sub(r"\A(?:\\left)?\\?\{(.*,.*?)(?:\\right)?\\?\}\Z", r"\1", formula)
    members, start, depth = [], 0, 0
    for sign in re.finditer(
        r"[(\[{]|[)\]}]|(?<!\\)[,;](?!\d{3}\b|\\!)|\\text\{,? ?(?:and|or) ?\}|\b(?:and|or)\b", formula
    ):
        if sign[0] in "([{)]}":
            depth += 1 if sign[0] in "([{" else -1
        elif not depth:
            members.append(formula[start : sign.start()])
            start = sign.end()
    return [member.strip() for member in (*members, formula[start:]) if member.strip()]


def _differ_in_repeats(answer: str, target: str) -> bool:
    """Whether two lists repeat a member a different number of times. The library takes 1, 1, 2 for 1, 2."""
    ours, theirs = (_members(_LIST_NAME.sub("", one)) for one in (answer, target))
    if len(ours) == len(theirs) == 1:
        return False

    def times(member: str, members: list[str]) -> int:
        return sum(other == member or _same_value(other, member) for other in members)

    repeats = any(len({str(_parse(one)) for one in members}) < len(members) for members in (ours, theirs))
    return repeats and any(times(member, ours) != times(member, theirs) for member in {*ours, *theirs})


def _equates_something_else(answer: str, target: str) -> bool:
    """Whether a side before the last "=" is neither a name nor the same value. The library reads only the last."""
    for member in _members(answer):
        conclusion = re.split(r"\\(?:implies|Rightarrow)", member)[-1]
        *sides, value = re.split(r"(?<![<>!])=(?![^{}]*\})|\\equiv", conclusion)
        # Against an equation, the library compares the first side too.
        for position, side in list(enumerate(sides))[1 if "=" in target else 0 :]:
            # After a name, a formula with unknowns is working, as in "A = bh = 6".
            is_working = position and getattr(_parse(side), "free_symbols", None)
            if not (_NAME.fullmatch(side.strip()) or is_working or _same_value(side, value)):
                return True
    return False


def _may_not_be_arithmetic(answer: str, target: str) -> bool:
    """Whether the texts are words, times or two numbers. The library multiplies the letters of "no" and "on"."""
    words = [one.lower() for one in (answer, target) if one.isalpha()]
    times = [one.lstrip("0") for one in (answer, target) if _CLOCK.fullmatch(one)]
    is_two_numbers = re.fullmatch(r"\d+ \d{1,2}", answer)
    return len(set(words)) == 2 or len(set(times)) == 2 or bool(is_two_numbers)


def _as_text(formula: str) -> str:
    bare = re.sub(r"\\(?:text|mbox)\{([^{}]*)\}", r" \1 ", formula)
    bare = " ".join(re.sub(r",(?= ?[A-Za-z])", ", ", bare).split())
    return bare.lower() if re.fullmatch("[A-Z][a-z]+", bare) else bare


def _has_label(formula: str) -> bool:
    return bool(re.search(r"\d", formula) and not re.search(r"\b(?:and|or)\b", formula))


def _differ_in_notation(answer: str, target: str) -> bool:
    """Whether formulas differ in brackets, letter case, primes or an ellipsis, all of which the library ignores."""
    ours, theirs = (set(re.findall(r"(?<![\\A-Za-z{(])[A-Za-z](?![A-Za-z])", one)) for one in (answer, target))
    other_case = {letter.swapcase() for letter in ours - theirs} & theirs
    return (
        bool(other_case)
        or any(answer.count(sign) != target.count(sign) for sign in ("'", "dots"))
        or _both_differ(*map(_brackets, (answer, target)))
    )


def _split_unit(formula: str) -> tuple[str, str]:
    formula = formula.translate(_SYMBOLS).strip().removesuffix(".")
    unit = _UNIT.search(formula)
    if unit is None or "percent" in unit[0] or re.fullmatch(r"[A-Za-z ]+", formula):
        return formula, ""
    return formula[: unit.start()], (unit["set"] or unit["bare"] or "").strip(" .").lower()


def _parse(formula: str) -> Any:
    braces = re.sub(r"\\.", "", formula)
    if not formula or braces.count("{") != braces.count("}"):
        return None
    for pattern, replacement in _REWRITES:
        formula = re.sub(pattern, replacement, formula)
    found = parse(f"\\boxed{{{formula}}}", [_CONFIG], "no_fallback", "first_match", parsing_timeout=None)
    return found[0] if found else None


def _repeating_decimal(whole: str, fixed: str, cycle: str) -> str:
    """A repeating decimal as a fraction."""
    numerator = int(whole + fixed + cycle) - int(f"0{whole}{fixed}")
    return f"\\frac{{{numerator}}}{{{'9' * len(cycle)}{'0' * len(fixed)}}}"


def _equal(wanted: Any, given: Any) -> bool:
    """The library's comparison, and two that it lacks: "x < 1 or x > 3" as a set, and `i` as the imaginary unit."""
    if verify(wanted, given, allow_set_relation_comp=True, timeout_seconds=None, raise_on_error=True):
        return True
    if isinstance(wanted, Union) and isinstance(given, FiniteSet) and all(part.is_Relational for part in given):
        return _equal(wanted, Union(*(part.as_set() for part in given)))
    if not (isinstance(wanted, Expr) and isinstance(given, Expr)) or wanted.is_Matrix or given.is_Matrix:
        return False
    imaginary = {symbol: I for symbol in wanted.free_symbols | given.free_symbols if symbol.name == "i"}
    return bool(imaginary) and simplify((wanted - given).subs(imaginary)) == 0


def _same_equation(first: Any, second: Any) -> bool:
    if not all(isinstance(side, Expr) and not side.is_Matrix for side in (*first.args, *second.args)):
        return False
    ratio = simplify((first.lhs - first.rhs).doit() / (second.lhs - second.rhs).doit())
    return bool(ratio.is_number and ratio.is_finite and ratio != 0)


def _differ_in_value(wanted: Any, given: Any) -> bool:
    """Catch what the library's comparison lets through: tiny numbers, and equations with no real solution."""
    if isinstance(wanted, Eq) and isinstance(given, Eq) and not (wanted.lhs.is_Symbol and wanted.lhs == given.lhs):
        return bool(wanted.free_symbols) and not solve(wanted) and not _same_equation(wanted, given)
    wanted, given = (side.rhs if isinstance(side, Eq) else side for side in (wanted, given))
    if not all(isinstance(side, Expr) and side.is_number and side.is_finite for side in (wanted, given)):
        return False
    first, second = wanted.evalf(50), given.evalf(50)
    precision = 1e-4 if wanted.has(Float) or given.has(Float) else 1e-40
    return bool(abs(first - second) > precision * max(abs(first), abs(second)) + 1e-150)


def _brackets(formula: str) -> set[str]:
    """The kinds of bracket around the formula's innermost lists."""
    while (bare := _GROUP.sub(lambda group: group[0] if "," in group[2] else group[2], formula)) != formula:
        formula = bare
    return {opening + closing for opening, _, closing in _GROUP.findall(formula)}


def _bases(formula: str) -> list[str]:
    return re.findall(r"(?<![\\a-z])\d_\{?(\d+)", formula)


def _both_differ(first: object, second: object) -> bool:
    return bool(first and second and first != second)


def serve() -> None:
    """Answer requests until the input ends. A comparison that runs out of time ends the process."""
    logging.disable()
    if sys.platform == "linux":
        import resource

        _, hard = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES if hard < 0 else min(_MOST_BYTES, hard), hard))
    # The first comparison loads much of SymPy, which no answer's time should pay for.
    compare(r"\frac{x}{2} + 1", r"\sqrt{2}")
    print("ready", flush=True)
    for line in sys.stdin:
        answer, target, seconds = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            outcome = compare(answer, target)
        except MemoryError:
            return
        except Exception:
            outcome = "unclear"
        faulthandler.cancel_dump_traceback_later()
        print(outcome, flush=True)


if __name__ == "__main__":
    serve()
