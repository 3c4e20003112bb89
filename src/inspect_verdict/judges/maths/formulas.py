"""The judge of mathematical answers."""

from typing import Annotated

from msgspec import Meta

from inspect_verdict.base import clip
from inspect_verdict.judges.answers import declines_to_answer, without_confidence
from inspect_verdict.judges.maths.formula_text import Formula, final_formulas, target_formula, without_subject
from inspect_verdict.judges.maths.math_pool import Equality, compare_formulas
from inspect_verdict.judges.options import validate_options
from inspect_verdict.judges.prompts import question
from inspect_verdict.judging import Description, Judge, Judgment, Trial

_BEST_FIRST = (
    Equality.EQUAL,
    Equality.UNFINISHED,
    Equality.UNREADABLE_TARGET,
    Equality.UNREADABLE_ANSWER,
    Equality.UNCLEAR,
    Equality.DIFFERENT,
)
"""One equal target is enough, and an answer is wrong only if it is known to differ from every target."""


@validate_options
def math(timeout: Annotated[float, Meta(gt=0, le=3600)] = 10.0) -> Judge:
    """Passes when the final answer is mathematically equal to a target: LaTeX, a fraction, an interval or a set.

    Args:
        timeout: Seconds for one comparison. One that takes longer is unmeasured.
    """

    async def compare(answer: Formula, targets: list[str]) -> Equality:
        outcomes = []
        for target in targets:
            outcomes.append(await compare_formulas(answer.text, target, timeout))
            if outcomes[-1] is Equality.EQUAL:
                return Equality.UNCLEAR if answer.qualified else Equality.EQUAL
        return min(outcomes, key=_BEST_FIRST.index)

    async def judge(trial: Trial) -> Judgment:
        targets = [target_formula(target) for target in trial.case.target if target.strip()]
        if not targets:
            return Judgment.abstain("The case has no target.")
        answers = final_formulas(without_confidence(trial.output))
        if not any("=" in target for target in targets):
            answers = [without_subject(answer, question(trial.case)) for answer in answers]
        # With no answer, the comparison still finds a target that nothing could have matched.
        outcomes = {await compare(answer, targets) for answer in answers or [Formula("")]}
        expected = clip(" or ".join(targets), 200)
        reasoning = f"Read {clip(' and '.join(answer.text for answer in answers), 200)}; expected {expected}."
        if Equality.UNFINISHED in outcomes:
            return Judgment.error(f"{reasoning} The comparison did not finish within {timeout:g} s and its memory.")
        if Equality.UNREADABLE_TARGET in outcomes:
            return Judgment.abstain(f"The target cannot be read as mathematics: {expected}")
        if not answers:
            return Judgment.of(False, "The answer holds no number or formula.")
        if outcomes == {Equality.EQUAL} and declines_to_answer(trial.output):
            return Judgment.abstain(f"{reasoning} The reply also says that it cannot answer.")
        if outcomes in ({Equality.EQUAL}, {Equality.DIFFERENT}):
            return Judgment.of(Equality.EQUAL in outcomes, reasoning)
        if Equality.UNREADABLE_ANSWER in outcomes:
            return Judgment.abstain(f"{reasoning} The answer cannot be read as mathematics.")
        return Judgment.abstain(f"{reasoning} It is unclear whether the answer means the target.")

    return Judge(Description("math", 2, {"timeout": timeout}), judge)
