"""What a judge is, and what it looks at."""

import dataclasses
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, clip, redact
from inspect_verdict.cases import Case, Message, ToolCall
from inspect_verdict.judging.judgment import Code, Judgment, Status
from inspect_verdict.judging.requirement import Record, Requirement
from inspect_verdict.judging.trials.answer_text import answer_of, without_thinking
from inspect_verdict.judging.trials.services import Grader, Reply, Request, Services, Workspace

T = TypeVar("T")

_WORKSPACE_ADVICE = "Give the task a sandbox, or `expect` a workspace; a finished log has none to score again."


@dataclass(frozen=True)
class Trial:
    """What a judge looks at: one case, and what the system under test did with it in one epoch.

    Args:
        case: The question, with its targets.
        output: The final answer. Thinking, and text that runs on after the answer, are removed from it here.
        tool_calls: Every call that the system made. None when no trace was observed, and empty when it made none.
        services: The grader and the workspace, which the runtime supplies.
        requirement: The one that the judge was assigned to, if any.
        conversation: Every turn from the case's input to the last reply, with tool calls and their results.
            Empty when only the answer is known.
        retrieved: The texts that the system retrieved. None when that was not observed, and empty when it found none.
        raw_output: The output as it was written. It is filled in from `output`.
    """

    case: Case
    output: str
    tool_calls: tuple[ToolCall, ...] | None = None
    services: Services = field(default=Services(), repr=False, compare=False)
    requirement: Requirement | None = None
    conversation: tuple[Message, ...] = ()
    retrieved: tuple[str, ...] | None = None
    raw_output: str = field(default="", repr=False, compare=False)

    def __post_init__(self) -> None:
        # A copy with the same answer keeps the text that the answer was taken from.
        if answer_of(self.raw_output) != self.output:
            object.__setattr__(self, "raw_output", self.output)
            object.__setattr__(self, "output", answer_of(self.output))
        object.__setattr__(self, "conversation", tuple(map(_turn_without_thinking, self.conversation)))

    @cached_property
    def later_turns(self) -> tuple[Message, ...]:
        """The conversation from the system's first reply on. The replies in a case's own input do not count."""
        given = () if isinstance(self.case.input, str) else self.case.input
        scripted = [_turn_without_thinking(turn).content for turn in given if turn.role == "assistant"]
        for position, turn in enumerate(self.conversation):
            if turn.role == "assistant" and (not scripted or scripted.pop(0) != turn.content):
                return self.conversation[position:]
        return ()

    @property
    def replies(self) -> tuple[str, ...]:
        """All that the system said to its user, in every turn: without thinking, but with any text that ran on."""
        said = [turn.content for turn in self.later_turns if turn.role == "assistant"]
        return tuple(dict.fromkeys(filter(str.strip, [*said, without_thinking(self.raw_output)])))

    @property
    def context(self) -> tuple[str, ...] | None:
        """The context to judge by: what was retrieved or, if that was not observed, the case's. None with neither."""
        return (self.case.context or None) if self.retrieved is None else self.retrieved

    @property
    def grader(self) -> Grader:
        if self.services.grader is None:
            raise VerdictError("This judge calls a model, and the trial has no grader. Run it as an Inspect scorer.")
        return self.services.grader

    @property
    def workspace(self) -> Workspace:
        if self.services.workspace is None:
            raise VerdictError("This judge reads a workspace, and the trial has none. " + _WORKSPACE_ADVICE)
        return self.services.workspace


def _turn_without_thinking(turn: Message) -> Message:
    return replace(turn, content=without_thinking(turn.content)) if turn.role == "assistant" else turn


class Description(Record, frozen=True):
    """A judge's configuration. `revision` rises whenever the same trial could be judged differently.

    `options` is JSON, and holds everything that makes two such judges differ, prompts included.
    `roles` are the model roles that it calls, each of which must be bound before a run starts.
    """

    name: str
    revision: int
    options: dict[str, Any] = {}
    roles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Judge:
    """An async function from a trial to a judgment, with the description that identifies it in a log.

    Building one reads no evidence and calls no model.

    Args:
        description: Its name, revision and options, and the model roles that it calls.
        judge: The function.
    """

    description: Description
    judge: Callable[[Trial], Awaitable[Judgment]]

    async def __call__(self, trial: Trial) -> Judgment:
        """The judgment, or an error that records what went wrong. Cancellation and limits escape."""
        if trial.services.panels:
            return majority_of_graders(await ask_each_grader(trial, self))
        try:
            returned: object = await self.judge(trial)
        except Exception as error:
            if trial.services.escapes(error):
                raise
            return Judgment.error(error_text(error), Code.JUDGE_FAILED)
        if isinstance(returned, Judgment):
            return returned
        return Judgment.error(f"The judge returned {clip(repr(returned), 80)}, not a judgment.", Code.JUDGE_FAILED)


async def ask_each_grader(trial: Trial, ask: Callable[[Trial], Awaitable[T]]) -> list[T]:
    """Run `ask` once for each model of the role that it turns out to call."""
    services, answers, size = trial.services, list[T](), 1

    async def grader(request: Request) -> Reply:
        nonlocal size
        models = services.panels.get(request.role, 1)
        size = max(size, models)
        return await trial.grader(dataclasses.replace(request, member=len(answers) % models))

    alone = dataclasses.replace(trial, services=dataclasses.replace(services, grader=grader, panels={}))
    while len(answers) < size:
        answers.append(await ask(alone if services.panels else trial))
    return answers


def majority_of_graders(judgments: Sequence[Judgment]) -> Judgment:
    """The judgment of more than half of a role's models. One error spoils the vote, and a split vote abstains."""
    if len(judgments) == 1:
        return judgments[0]
    calls = tuple(call for judgment in judgments for call in judgment.invocations)
    if broken := [judgment for judgment in judgments if judgment.status is Status.ERROR]:
        return replace(broken[0], invocations=calls)
    status, votes = Counter(judgment.status for judgment in judgments).most_common(1)[0]
    tally = f"The graders voted {', '.join(judgment.status for judgment in judgments)}."
    if 2 * votes <= len(judgments):
        return Judgment.abstain(tally, invocations=calls)
    agreed = sorted((one for one in judgments if one.status is status), key=lambda one: one.score or 0)
    typical = agreed[(len(agreed) - 1) // 2]
    return replace(typical, reasoning=f"{tally} {typical.reasoning}".strip(), invocations=calls)


def error_text(error: BaseException) -> str:
    """All that is stored of an exception: its type and message, without credentials."""
    return f"{type(error).__name__}: {clip(redact(str(error)), 4000)}"
