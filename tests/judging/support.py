"""Judges that say what they are told to, written as letters: P, F, A (abstain), N (not applicable), E, X (raises)."""

import asyncio
import json

from inspect_verdict import Case
from inspect_verdict.judging import Code, Description, Judge, Judgment, Seat, Trial, from_json, to_json
from inspect_verdict.judging.findings import Invocation, Usage
from inspect_verdict.judging.trials.services import Reply, Services

SAID = {
    "P": Judgment.of(True, "met"),
    "F": Judgment.of(False, "broken"),
    "A": Judgment.abstain("cannot tell"),
    "N": Judgment.not_applicable("nothing to judge"),
    "E": Judgment.error("broke"),
    "M": Judgment.error("machinery broke", Code.STAGE_FAILED),
}
TRIAL = Trial(Case(input="question", target=("answer",)), "answer")


def says(said, name="judge", calls=None):
    async def judge(trial):
        if calls is not None:
            calls.append(name)
        if said == "X":
            raise RuntimeError("boom")
        return SAID[said] if isinstance(said, str) else said

    return Judge(Description(name, 1), judge)


def seats(letters):
    """A seat for each letter. N is permitted, and n is the same answer without permission."""
    return [
        Seat(says(letter.upper(), f"s{number}"), not_applicable="there is nothing" if letter == "N" else None)
        for number, letter in enumerate(letters)
    ]


def decide(jury, trial=TRIAL):
    """Every verdict that a test makes must also come back equal from storage."""
    verdict = asyncio.run(jury(trial))
    assert from_json(to_json(verdict)).verdict == verdict
    return verdict


def answer(id, verdict, reasoning="as seen", **more):
    return {"id": id, "reasoning": reasoning, "verdict": verdict, **more}


def reply(*answers, **more):
    return json.dumps({"answers": list(answers), **more})


class Grader:
    def __init__(self, text, problem=None, **facts):
        self.text, self.problem, self.facts, self.requests = text, problem, facts, []

    async def __call__(self, request):
        self.requests.append(request)
        call = Invocation(f"call-{len(self.requests)}", "test", not self.problem, "m", 0.5, Usage(total=9), self.facts)
        return Reply(self.text(request) if callable(self.text) else self.text, call, self.problem)

    def trial(self, output="the work"):
        return Trial(TRIAL.case, output, services=Services(grader=self))
