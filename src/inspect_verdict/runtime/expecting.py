"""`expect`: the way into assertions from a test. Inspect is loaded only for a judge that needs it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import anyio

from inspect_verdict.base.errors import VerdictError
from inspect_verdict.cases.case import Case, ToolCall
from inspect_verdict.judging.assertions import Expectation
from inspect_verdict.judging.evaluation import Evaluation
from inspect_verdict.judging.judge import Trial
from inspect_verdict.judging.judgment import Judgment
from inspect_verdict.judging.jury import Member, as_jury
from inspect_verdict.judging.plan import Kind, Plan
from inspect_verdict.judging.services import GRADER_ROLE
from inspect_verdict.judging.verdict import Verdict


def expect(
    subject: Member | Evaluation | Verdict | Judgment,
    output: str | Trial | None = None,
    *,
    case: Case | None = None,
    input: str = "",
    target: str | Sequence[str] = (),
    context: str | Sequence[str] = (),
    tool_calls: Sequence[ToolCall] | None = None,
    grader: Any = None,
) -> Expectation:
    """Assertions on a stored result, or on what a judge, a jury or a function makes of `output`.

    `grader` is the model, or a dict of one for each role, that a model judge calls through Inspect.
    """
    if isinstance(subject, Judgment):
        subject = Verdict(Plan("judgment", not_applicable="the judge said so"), subject)
    if isinstance(subject, Verdict | Evaluation):
        stored = subject if isinstance(subject, Evaluation) else Evaluation(subject)
        return Expectation(stored, bool(stored.verdict.requirement) or stored.verdict.plan.kind is Kind.ROSTER)
    if output is None:
        raise VerdictError('Give the output to judge, as in expect(judge, "Paris", target="Paris").')
    jury = as_jury(subject)
    case = case or Case(input=input, target=_texts(target), context=_texts(context))
    trial = (
        output if isinstance(output, Trial) else Trial(case, output, None if tool_calls is None else tuple(tool_calls))
    )
    run: Callable[[], Verdict] = partial(anyio.run, jury, trial)
    if grader is not None:
        from inspect_verdict.runtime.lone_trial import judge_in_inspect

        run = partial(judge_in_inspect, jury, trial, grader if isinstance(grader, dict) else {GRADER_ROLE: grader})
    elif jury.plan.roles and trial.services.grader is None:
        raise VerdictError(f'{jury.plan.name} calls a model. Name one: expect(..., grader="PROVIDER/MODEL").')
    return Expectation(partial(_in_own_thread, run), bool(jury.plan.requirement) or jury.plan.kind is Kind.ROSTER)


def _texts(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _in_own_thread(run: Callable[[], Verdict]) -> Verdict:
    """An async test already has an event loop in this thread, and a second cannot start there."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()
