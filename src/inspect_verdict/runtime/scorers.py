"""The one adapter from a judge to an Inspect scorer."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import msgspec
from inspect_ai.model import ChatMessageAssistant
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import TaskState

from inspect_verdict import judges
from inspect_verdict.cases.case import ToolCall
from inspect_verdict.cases.stamp import NO_OUTPUT_KEY
from inspect_verdict.judging.judge import Judge, Trial
from inspect_verdict.judging.judgment import Judgment
from inspect_verdict.judging.stored import VERDICT_KEY, StoredVerdict
from inspect_verdict.runtime.replay import NO_TRACE_KEY
from inspect_verdict.runtime.samples import case_of

P = ParamSpec("P")


def judge_scorer(factory: Callable[P, Judge]) -> Callable[P, Scorer]:
    """Register a judge's factory as an Inspect scorer of the same name and arguments."""

    @scorer(metrics=[accuracy(), stderr()])
    @wraps(factory, assigned=("__module__", "__name__", "__doc__"))
    def create(*args: P.args, **kwargs: P.kwargs) -> Scorer:
        judge = factory(*args, **kwargs)

        async def score(state: TaskState, target: Target) -> Score:
            if state.store.get(NO_OUTPUT_KEY):
                judgment = Judgment.abstain("No output was recorded for this trial.")
            else:
                judgment = await judge(Trial(case_of(state), state.output.completion, _tool_calls(state)))
            metadata = {VERDICT_KEY: msgspec.to_builtins(StoredVerdict(1, judge.description, judgment))}
            if not judgment.measured:
                return Score.unscored(reason=judgment.status.value, explanation=judgment.reasoning, metadata=metadata)
            value = CORRECT if judgment.passed else INCORRECT
            return Score(value=value, explanation=judgment.reasoning, metadata=metadata)

        return score

    return create


def _tool_calls(state: TaskState) -> tuple[ToolCall, ...] | None:
    if state.store.get(NO_TRACE_KEY):
        return None
    return tuple(
        ToolCall(call.function, call.arguments)
        for message in state.messages
        if isinstance(message, ChatMessageAssistant) and message.source != "input"
        for call in message.tool_calls or ()
    )


SCORERS = {name: judge_scorer(getattr(judges, name)) for name in judges.__all__}
