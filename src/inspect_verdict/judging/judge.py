"""What a judge is, and how it is run when its role has several models."""

import dataclasses
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from msgspec.structs import replace

from inspect_verdict.base import clip, redact
from inspect_verdict.judging.judgment import Code, Judgment, Status
from inspect_verdict.judging.requirement import Record
from inspect_verdict.judging.trials.services import Reply, Request
from inspect_verdict.judging.trials.trial import Trial

T = TypeVar("T")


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
