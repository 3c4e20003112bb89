"""The judge of tool calls."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from inspect_verdict.base import clip, count, listing, same_value
from inspect_verdict.cases import ToolCall, offered_names, without_nulls
from inspect_verdict.judges.options import validate_options
from inspect_verdict.judging import Description, Judge, Judgment, Trial

Arguments = Literal["exact", "subset", "any_of", "ignore"]
_OPTIONAL = ""
"""Among an argument's accepted values, says that it may be left out."""


@validate_options
def tool_call_accuracy(arguments: Arguments = "exact", ordered: bool = True, extra_calls: bool = False) -> Judge:
    """Passes when the calls made are the case's `expected_tool_calls`. The score is the share that match.

    An argument that is null counts as left out.

    Args:
        arguments: "exact", "subset" (more are allowed), "any_of" (each lists its accepted values) or "ignore".
        ordered: Whether the calls must come in the expected order.
        extra_calls: Whether other calls are allowed too.
    """
    comparison = _Comparison(arguments)

    async def judge(trial: Trial) -> Judgment:
        expected, made = trial.case.expected_tool_calls, trial.tool_calls
        if made is None:
            return Judgment.abstain("No tool trace was recorded, so it is unknown which calls were made.")
        if expected is None:
            return Judgment.abstain("The case does not say which calls to expect.")
        names = offered_names(tool.name for tool in trial.case.tools or expected)
        made = tuple(ToolCall(names.get(call.name, call.name), call.arguments) for call in made)
        if arguments != "ignore" and not all(isinstance(call.arguments, dict) for call in expected):
            return Judgment.abstain("The arguments of an expected call are not a JSON object.")
        if not expected:
            called = listing([call.name for call in made])
            reasoning = f"Expected no call; got {called}." if made else "No call was made, as expected."
            return Judgment.of(not made, reasoning, score=float(not made))
        fits = [[n for n, call in enumerate(made) if not comparison.fault(wanted, call)] for wanted in expected]
        paired = _pairing(fits)
        matched = _in_order(fits, len(made)) if ordered else len(paired)
        total = len(expected) if extra_calls else max(len(expected), len(made))
        if matched == total:
            return Judgment.of(True, f"Made the {count(len(expected), 'expected call')}.", score=1)
        return Judgment.of(False, comparison.explain(expected, made, paired, extra_calls), score=matched / total)

    options = {"arguments": arguments, "ordered": ordered, "extra_calls": extra_calls}
    return Judge(Description("tool_call_accuracy", 3, options), judge)


@dataclass(frozen=True)
class _Comparison:
    mode: Arguments

    def fault(self, wanted: ToolCall, call: ToolCall) -> str | None:
        """Why `call` is not the wanted one, if it is not."""
        if call.name != wanted.name:
            return "the name differs"
        if not isinstance(call.arguments, dict):
            return "its arguments are not a JSON object"
        return (
            None if self.mode == "ignore" else self._argument_fault(*without_nulls([wanted.arguments, call.arguments]))
        )

    def _argument_fault(self, wanted: dict[str, Any], given: dict[str, Any]) -> str | None:
        for name, value in wanted.items():
            accepted = value if self.mode == "any_of" and isinstance(value, list) else [value]
            if name not in given:
                if self.mode != "any_of" or _OPTIONAL not in accepted:
                    return f"{name} is missing"
            elif not any(self._accepts(option, given[name]) for option in accepted):
                return f"{name} is {clip(repr(given[name]), 80)}, not {clip(' or '.join(map(repr, accepted)), 120)}"
        extra = [name for name in given if name not in wanted]
        return f"{listing(extra)} was not expected" if extra and self.mode != "subset" else None

    def _accepts(self, wanted: object, given: object) -> bool:
        if self.mode == "any_of" and isinstance(wanted, dict) and isinstance(given, dict):
            return not self._argument_fault(wanted, given)
        if self.mode == "any_of" and isinstance(wanted, list) and isinstance(given, list):
            return len(wanted) == len(given) and all(map(self._accepts, wanted, given))
        if self.mode == "any_of" and isinstance(wanted, str) and isinstance(given, str):
            return _normalize(wanted) == _normalize(given) if wanted else not given
        return same_value(wanted, given)

    def explain(
        self, expected: Sequence[ToolCall], made: Sequence[ToolCall], paired: dict[int, int], extra_calls: bool
    ) -> str:
        spare = [call for n, call in enumerate(made) if n not in paired]
        found = set(paired.values())
        faults = []
        for wanted in (call for n, call in enumerate(expected) if n not in found):
            if near := next((call for call in spare if call.name == wanted.name), None):
                spare.remove(near)
                faults.append(f"In {wanted.name}, {self.fault(wanted, near)}.")
            else:
                faults.append(f"A call of {wanted.name} is missing.")
        if spare and not extra_calls:
            faults.append(f"Not expected: {listing([call.name for call in spare])}.")
        return " ".join(faults[:10]) or f"The calls are out of order: {listing([call.name for call in made], 20)}."


def _normalize(text: str) -> str:
    """Remove only what cannot change an argument's meaning, with its letter case: "a.b" is not "a/b" or "ab"."""
    text = " ".join(text.lower().split()).replace("'", '"')
    text = re.sub(r"(?<=[\w)]) ?\*\* ?(?=[\w(])", "^", text)
    text = re.sub(r" ([-+*/^=]) ", r"\1", text)
    return re.sub(r", |(?<=[^\W\d]),(?=[^\W\d])", " ", text)


def _pairing(fits: Sequence[Sequence[int]]) -> dict[int, int]:
    """The most pairs of a call made and the expected call that it answers. Taking the first fit can miss some."""
    paired: dict[int, int] = {}

    def place(wanted: int, tried: set[int]) -> bool:
        for call in sorted(fits[wanted], key=paired.__contains__):
            if call not in tried:
                tried.add(call)
                if call not in paired or place(paired[call], tried):
                    paired[call] = wanted
                    return True
        return False

    for wanted in range(len(fits)):
        place(wanted, set())
    return paired


def _in_order(fits: Sequence[Sequence[int]], made: int) -> int:
    """The length of the longest run of expected calls that were made in their order."""
    longest = [0] * (made + 1)
    for calls in map(set, fits):
        previous = longest.copy()
        for call in range(made):
            longest[call + 1] = max(longest[call], previous[call + 1], previous[call] + (call in calls))
    return longest[-1]
