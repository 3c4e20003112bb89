"""The judge that compares an answer with a baseline answer."""

from collections import Counter
from dataclasses import replace
from typing import Literal, Unpack

from inspect_verdict.judges import prompts
from inspect_verdict.judges.grading import UNCLEAR, AllowedVerdict, GraderOptions, GraderQuestion
from inspect_verdict.judges.options import Text, validate_options
from inspect_verdict.judging import Category, Code, Finding, Judge, Judgment, Status, Trial, answer_of

ORDERS = {"output_first": ("first", "second"), "output_second": ("second", "first")}
"""Each child check, with the place of the output and then of the baseline. Its label is the place that won."""
_TASK = "Decide which of two answers is better. Neither their order nor their length is a merit. Better means:"


@validate_options
def pairwise(
    baseline: Text | None = None,
    criteria: Text = "It does what the question asks, more correctly and more helpfully.",
    tie: Literal["pass", "fail", "abstain"] = "abstain",
    **options: Unpack[GraderOptions],
) -> Judge:
    """Passes when the grader prefers the output to a baseline in both orders. If the order decides, it abstains.

    Args:
        baseline: The metadata key that holds the other answer. By default, that is the case's target.
        criteria: What makes an answer better.
        tie: The status when the two are equally good.
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """

    def verdicts(output: str) -> dict[str, AllowedVerdict]:
        places = {
            place: AllowedVerdict(Status.PASS if place == output else Status.FAIL, f"if the {place} answer is better")
            for place in ("first", "second")
        }
        return {**places, "tie": AllowedVerdict(Status(tie), "if they are equally good"), **UNCLEAR}

    grading = GraderQuestion(f"{_TASK}\n\n{criteria}", verdicts("first"), **options)

    async def judge(trial: Trial) -> Judgment:
        case = trial.case
        other = case.metadata.get(baseline) if baseline else case.target[0] if len(case.target) == 1 else None
        other = answer_of(other) if isinstance(other, str) else ""
        if not other.strip():
            lacking = f"text in its metadata {baseline!r}" if baseline else "single target"
            return Judgment.abstain(f"The case has no {lacking} to compare with.")
        if not trial.output.strip():
            return Judgment.of(False, "The answer is empty.", code=Code.SUBJECT_EMPTY)
        if trial.output.strip() == other.strip():
            return Judgment(Status(tie), "The output is the baseline, word for word.", _winner("tie"))
        shared = {**prompts.question_section(trial), "context": prompts.context(trial.context)}
        checks = {}
        for order, (ours, theirs) in ORDERS.items():
            answers = dict(sorted({f"{ours}_answer": trial.output, f"{theirs}_answer": other}.items()))
            checks[order] = await replace(grading, verdicts=verdicts(ours)).ask(trial, shared | answers)
        return _combine(checks)

    return Judge(grading.describe("pairwise", baseline=baseline, criteria=criteria, tie=tie), judge)


def _combine(checks: dict[str, Judgment]) -> Judgment:
    if errors := [check for check in checks.values() if check.code]:
        causes = dict(Counter(check.code for check in errors if check.code))
        return Judgment.error(errors[0].reasoning, Code.ERRORS_PROPAGATED, causes=causes, checks=checks)
    first, second = (
        {ORDERS[order][0]: "output", ORDERS[order][1]: "baseline"}.get(str(check.label), str(check.label))
        for order, check in checks.items()
    )
    if first != second:
        reason = f"The order decides: {first} with the output shown first, {second} with it shown second."
        return Judgment.abstain(reason, checks=checks)
    agreed = checks["output_first"]
    if first == "unclear":
        return Judgment.abstain(agreed.reasoning, checks=checks)
    outcome = "A tie" if first == "tie" else f"The {first} wins"
    return Judgment(agreed.status, f"{outcome} in both orders. {agreed.reasoning}", _winner(first), checks=checks)


def _winner(name: str) -> Finding:
    return Finding(category=Category(name, ("output", "baseline", "tie")))
