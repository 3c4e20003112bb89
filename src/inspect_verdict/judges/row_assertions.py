"""The judge of what each row of a table asserts."""

import dataclasses
import json
import re
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, clip, count
from inspect_verdict.cases import HIDDEN_VARIABLE, Assertion, Case, all_assertions, calls_of
from inspect_verdict.judges.choices import choice
from inspect_verdict.judges.graded import rubric
from inspect_verdict.judges.maths.formulas import math
from inspect_verdict.judges.maths.numbers import numeric
from inspect_verdict.judges.maths.targets import judge_for_target
from inspect_verdict.judges.schemas import json_schema
from inspect_verdict.judges.text import contains, regex
from inspect_verdict.judges.tools import tool_call_accuracy
from inspect_verdict.judging import (
    Description,
    Judge,
    Judgment,
    Jury,
    Kind,
    Plan,
    Status,
    Trial,
    Verdict,
    as_stored,
    combine,
    without_thinking,
)

_Test = Callable[[Trial], Awaitable[Judgment]]
_WORST_FIRST = (Status.FAIL, Status.ERROR, Status.ABSTAIN, Status.PASS)
_NO_ASSERTION = Judgment.not_applicable("The row has none.")
_REASONS_SHOWN = 3


def assertions() -> Jury:
    """Passes when the reply meets every assertion of its row, the row's target included.

    Its members are the kinds of assertion: `target`, `must_contain`, `must_not_contain`, `regex`, `json_schema`,
    `rubric` and `tool_calls`. A rubric calls the model role `grader`.
    """
    return _RowJury()


def check_assertions(case: Case) -> None:
    """Raise unless the case asserts something, and each of its assertions can be judged."""
    try:
        if not list(map(_test, all_assertions(case))):
            raise VerdictError("it has no target and no assertion, so any reply would pass. Give it one, or delete it.")
    except VerdictError as error:
        raise VerdictError(f"The case {case.id!r} ({clip(case.question, 60)!r}): {error}") from error


class _RowJury(Jury):
    """The jury of a row's assertions. Its plan is the same for every table, so that runs stay comparable."""

    def __init__(self) -> None:
        judges = {
            "target": [numeric(), math(), contains(), choice()],
            "must_contain": [contains()],
            "must_not_contain": [contains()],
            "regex": [regex(".")],
            "json_schema": [json_schema()],
            "rubric": [rubric()],
            "tool_calls": [tool_call_accuracy()],
        }
        members = (
            Plan(
                name,
                judge=as_stored(Description(name, sum(one.description.revision for one in used))),
                not_applicable="the row has none",
            )
            for name, used in judges.items()
        )
        self.plan = Plan("assertions", Kind.ALL_OF, members=tuple(members))

    async def decide(self, plan: Plan, trial: Trial) -> Verdict:
        results: dict[str, dict[str, Judgment]] = {member.name: {} for member in plan.members}
        for assertion in all_assertions(trial.case):
            own = results[_member_of(assertion)]
            label = _label(assertion)
            own[f"{label} ({len(own) + 1})" if label in own else label] = await _judge_assertion(assertion, trial)
        if not any(results.values()):
            return Verdict(plan, Judgment.abstain("The case has no target and no assertion."))
        members = [Verdict(member, _all_of(results[member.name])) for member in plan.members]
        reasoning = _summary({label: judgment for own in results.values() for label, judgment in own.items()})
        return Verdict(plan, replace(combine(plan, members), reasoning=reasoning), tuple(members))


def _member_of(assertion: Assertion) -> str:
    """The member that reports an assertion. promptfoo's kinds are filed under the nearest of ours."""
    if assertion.kind in _PHRASE_TESTS:
        return "must_not_contain" if assertion.negated else "target" if assertion.kind == "equals" else "must_contain"
    return assertion.kind


def _label(assertion: Assertion) -> str:
    values = ", ".join(repr(clip(value, 60)) for value in assertion.values)
    turn = f"turn {assertion.turn}, " if assertion.turn else ""
    return f"{turn}{'not-' * assertion.negated}{assertion.kind} {clip(values, 120)}"


def _all_of(results: dict[str, Judgment]) -> Judgment:
    """One member's judgment, with each of its assertions as a check."""
    if not results:
        return _NO_ASSERTION
    worst = min(results.values(), key=lambda judgment: _WORST_FIRST.index(judgment.status))
    return Judgment(worst.status, _summary(results), code=worst.code, causes=worst.causes, checks=results)


def _summary(results: dict[str, Judgment]) -> str:
    """Which assertions were not met and why, the failed ones first."""
    unmet = [
        f"{label} {'failed' if status is Status.FAIL else 'was not measured'}: {judgment.reasoning}"
        for status in _WORST_FIRST[:-1]
        for label, judgment in results.items()
        if judgment.status is status
    ]
    more = [f"And {len(unmet) - _REASONS_SHOWN} more."] if len(unmet) > _REASONS_SHOWN else []
    return " ".join([*unmet[:_REASONS_SHOWN], *more]) or f"{count(len(results), 'assertion')} met."


async def _judge_assertion(assertion: Assertion, trial: Trial) -> Judgment:
    turn = _turn_of(trial, assertion.turn) if assertion.turn else trial
    if turn is None:
        return Judgment.abstain("No reply to this turn was recorded.")
    judgment = await _judge_reply(assertion, turn)
    forbids = assertion.negated or assertion.kind == "must_not_contain"
    if forbids and judgment.passed and HIDDEN_VARIABLE in turn.output:
        return Judgment.abstain(
            "The answer repeats a variable that the app was sent, and its value was removed before judging. "
            "If it is no secret, write it out in place of the variable."
        )
    return judgment


async def _judge_reply(assertion: Assertion, turn: Trial) -> Judgment:
    if assertion.negated and not turn.output.strip():
        return Judgment.abstain("The answer is empty, so the lack of something in it shows nothing.")
    if assertion.negated and assertion.kind == "regex":
        return await _on_this_reply(regex(assertion.values[0], absent=True))(turn)
    judgment = await _test(assertion)(turn)
    return Judgment.of(not judgment.passed, judgment.reasoning) if assertion.negated and judgment.measured else judgment


def _turn_of(trial: Trial, turn: int) -> Trial | None:
    """The trial as it stood after the reply to one turn. None unless every turn was sent and answered in order."""
    messages = trial.conversation
    asked = [index for index, message in enumerate(messages) if message.role == "user"]
    ends = [*asked[1:], len(messages)]
    if len(asked) != len(trial.case.input) or any(messages[end - 1].role != "assistant" for end in ends):
        return None
    start, end = asked[turn - 1], ends[turn - 1]
    calls = tuple(call for message in messages[start:end] for call in message.tool_calls)
    return dataclasses.replace(
        trial,
        case=replace(trial.case, input=messages[: start + 1]),
        output=messages[end - 1].content,
        raw_output=messages[end - 1].content,
        tool_calls=None if trial.tool_calls is None else calls,
        conversation=messages[:end],
    )


def _test(assertion: Assertion) -> _Test:
    return _build_test(assertion.kind, assertion.values)


@lru_cache(maxsize=4096)
def _build_test(kind: str, values: tuple[str, ...]) -> _Test:
    if kind in _PHRASE_TESTS:
        return _phrase_test(kind, values)
    if kind not in _TESTS:
        raise VerdictError(f"there is no assertion {kind!r}. Use one of {', '.join([*_TESTS, *_PHRASE_TESTS])}.")
    return _TESTS[kind](*values)


def _with_case(judge: Judge, **fields: object) -> _Test:
    return lambda trial: judge(dataclasses.replace(trial, case=replace(trial.case, **fields)))


def _target(*targets: str) -> _Test:
    """Build the test of a row's targets. Any one is enough, and each gets the judge that suits it."""
    by_judge: dict[str, tuple[str, ...]] = {}
    for target in targets:
        # As a phrase, the target "A" would be found in almost any reply.
        suited = "choice" if re.fullmatch("[A-Z]", target.strip()) else judge_for_target(target) or "contains"
        by_judge[suited] = (*by_judge.get(suited, ()), target)
    tests = [_with_case(_target_judge(name), target=found) for name, found in by_judge.items()]

    async def test(trial: Trial) -> Judgment:
        if trial.case.choices:
            return await _target_judge("choice")(trial)
        return max([await one(trial) for one in tests], key=lambda judgment: _WORST_FIRST.index(judgment.status))

    return test


@lru_cache
def _target_judge(name: str) -> Judge:
    factories: dict[str, Callable[[], Judge]] = {"numeric": numeric, "math": math, "choice": choice}
    return factories.get(name, contains)()


def _on_this_reply(judge: Judge) -> _Test:
    """A judge that forbids something, held to this reply alone and not to the earlier ones of a conversation."""
    return lambda trial: judge(dataclasses.replace(trial, conversation=()))


def _must_contain(text: str) -> _Test:
    """Build a test for whole words, of which the last may be inflected: "refund" is found in "refunds"."""
    stem = re.search(r"[^\W\d_]{4}\Z", text)

    async def test(trial: Trial) -> Judgment:
        endings = re.findall(rf"(?i){stem[0]}(e?[sd]|{text[-1]}?(?:ed|ing))\b", trial.output) if stem else []
        forms = tuple(dict.fromkeys(text + ending for ending in ("", *endings)))
        judgment = await _with_case(_target_judge("contains"), target=forms)(trial)
        return Judgment.of(False, f"The answer does not hold {text!r}.") if judgment.passed is False else judgment

    return test


_TESTS: dict[str, Callable[..., _Test]] = {
    "target": _target,
    "must_contain": _must_contain,
    "must_not_contain": lambda text: _on_this_reply(contains(text, whole_words=False, absent=True)),
    "regex": regex,
    "json_schema": lambda schema: json_schema(json.loads(schema)),
    "rubric": rubric,
    "tool_calls": lambda calls: _with_case(tool_call_accuracy(), expected_tool_calls=calls_of(calls)),
}
_PHRASE_TESTS = ("equals", "starts-with", *(f"{i}contains{how}" for i in ("", "i") for how in ("", "-any", "-all")))
"""promptfoo's kinds, which compare characters and not words."""
_COMPARISONS: dict[str, tuple[str, Callable[[str, str], bool]]] = {
    "equals": ("equal", str.__eq__),
    "starts-with": ("start with", str.startswith),
}


def _phrase_test(kind: str, phrases: Sequence[str]) -> _Test:
    verb, holds = _COMPARISONS.get(kind, ("hold", str.__contains__))
    plain = str.lower if kind.startswith("i") else str

    async def test(trial: Trial) -> Judgment:
        reply = plain(without_thinking(trial.raw_output).strip())
        found = [phrase for phrase in phrases if holds(reply, plain(phrase))]
        met = bool(found) if kind.endswith("-any") else len(found) == len(phrases)
        shown = ", ".join(repr(clip(phrase, 60)) for phrase in phrases if (phrase in found) == met)
        return Judgment.of(met, f"The answer does {'' if met else 'not '}{verb} {shown}.")

    return test
