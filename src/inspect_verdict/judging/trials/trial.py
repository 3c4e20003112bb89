"""What a judge looks at: one case, and what the system under test did with it."""

from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import Case, Message, ToolCall
from inspect_verdict.judging.requirement import Requirement
from inspect_verdict.judging.trials.answer_text import answer_of, without_thinking
from inspect_verdict.judging.trials.services import Grader, Services, Workspace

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
