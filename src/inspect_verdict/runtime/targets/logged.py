"""The answers in an earlier run's log or report, for replay."""

from collections import defaultdict
from collections.abc import Sequence

from inspect_ai.log import EvalSample, read_eval_log_samples
from inspect_ai.model import ChatMessage
from inspect_ai.solver import TaskState

from inspect_verdict.base import VerdictError, digest_of, listing
from inspect_verdict.cases import (
    CONTEXT_KEY,
    NAMED_TABLES,
    NO_TRACE_KEY,
    Case,
    Recording,
    SystemReply,
    ToolCall,
    passages_of,
    suffix_of,
)
from inspect_verdict.evidence import Report, is_log
from inspect_verdict.runtime.samples import calls_made, is_multi_turn, message_of


def is_evidence(path: str) -> bool:
    """Whether `path` is a log, a folder of logs or a report, and not a table."""
    return suffix_of(path) not in (*NAMED_TABLES, ".txt", ".tab") or is_log(path)


class LoggedAnswers:
    """One run's final answers, found by what was asked, so that an edit to a case's assertions or id loses none.

    A trial that ended in an error or at a limit, or that a fallback model answered, has no answer here.
    """

    def __init__(self, evidence: str) -> None:
        report = Report.load(evidence)
        if len(report.runs) != 1:
            runs = listing([f"{run.info.task} on {run.info.model}" for run in report.runs])
            raise VerdictError(
                f"A replay needs one run, and {evidence} holds {len(report.runs)} ({runs}). Name one log."
            )
        final: dict[str, dict[tuple[str, int], bool]] = defaultdict(dict)
        for attempt in report.runs[0].attempts:
            if attempt.final:
                end = attempt.result
                faults = (end.errored, end.cancelled, end.invalidated, end.unanswered, end.limits, end.fallback)
                final[attempt.log][attempt.case_id, attempt.epoch] = not any(faults)
        self._answers: dict[tuple[str, int], dict[str, Recording | None]] = defaultdict(dict)
        for log, answered in final.items():
            for sample in read_eval_log_samples(report.logs[log].location, False, resolve_attachments=True):
                if (trial := (str(sample.id), sample.epoch)) in answered:
                    asked = _question_digest(sample.input, sample.choices or (), sample.metadata)
                    self._answers[asked, sample.epoch][trial[0]] = _recording(sample) if answered[trial] else None

    def find(self, state: TaskState) -> Recording | None:
        """The answer to this very question: under the case's id, or else the only one that there is."""
        choices = [choice.value for choice in state.choices]
        found = self._answers.get((_question_digest(state.input, choices, state.metadata), state.epoch), {})
        alike = set(map(digest_of, found.values()))
        return found.get(str(state.sample_id), next(iter(found.values())) if len(alike) == 1 else None)


def _question_digest(prompt: str | list[ChatMessage], choices: Sequence[str], metadata: dict[str, object]) -> str:
    given = Case(input=prompt.strip() if isinstance(prompt, str) else tuple(map(message_of, prompt)))
    return digest_of([given.digest, choices, metadata.get("context"), metadata.get("tools")])


def _recording(sample: EvalSample) -> Recording | None:
    if not sample.output.choices:
        return None
    replies: list[SystemReply] = []
    calls: list[ToolCall] = []
    scripted = is_multi_turn(sample.metadata)
    traced = not sample.store.get(NO_TRACE_KEY)
    for message, following in zip(sample.messages, [*sample.messages[1:], None], strict=False):
        if message.role == "assistant" and message.source != "input":
            calls += calls_made(message)
            if scripted and following and following.role == "user":
                replies.append(SystemReply(message.text, tuple(calls) if traced else None))
                calls = []
    context = passages_of(sample.store.get(CONTEXT_KEY))
    return Recording(sample.output.completion, tuple(calls) if traced else None, context, earlier=tuple(replies))
