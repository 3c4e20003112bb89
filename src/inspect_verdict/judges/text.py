"""Judges that compare text."""

from inspect_verdict.judging.judge import Description, Judge, Trial
from inspect_verdict.judging.judgment import Judgment


def exact_match(ignore_case: bool = True) -> Judge:
    """Passes when the output is one of the targets, spacing aside."""

    def tidy(text: str) -> str:
        return " ".join((text.casefold() if ignore_case else text).split())

    async def judge(trial: Trial) -> Judgment:
        targets = [tidy(target) for target in trial.case.target if target.strip()]
        if not targets:
            return Judgment.abstain("The case has no target.")
        matched = tidy(trial.output) in targets
        return Judgment.of(matched, "The answer is the target." if matched else "The answer is not the target.")

    return Judge(Description("exact_match", 1, {"ignore_case": ignore_case}), judge)
