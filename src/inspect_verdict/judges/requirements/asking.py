"""One request about several requirements, and the reading of its reply. The grader answers items; code sums them up."""

import dataclasses
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct

from inspect_verdict.base import clip, digest_of, listing
from inspect_verdict.judges import prompts
from inspect_verdict.judges.grading import MAX_REQUEST, REQUEST_TOO_LONG, with_reply
from inspect_verdict.judges.replies import UnreadableReply, read_reply
from inspect_verdict.judging import (
    CustomSpecification,
    Description,
    Invocation,
    Judgment,
    Keyword,
    Record,
    Request,
    Requirement,
    Rfc2119,
    Trial,
    ask_each_grader,
    majority_of_graders,
)

_TASK = (
    "Decide, for each requirement below, whether the work meets it. Judge each on its own, from evidence alone. "
    "One with a trigger (when, while, if, where) is met if the work behaves as required whenever the trigger holds. "
    'A MAY is a permission: say "pass" if the work makes use of it, and "fail" if it does not. '
    'Lines that start with "Context" or "Reason" only explain a requirement, and add nothing to it.'
)
_EXPLORE = "The work is in the workspace. Look at it with your tools: what the answer claims is no evidence."
_ANSWERS = (
    'a list with exactly one object for each requirement, and none for anything else. Each has "id"; "reasoning", '
    'a sentence or two in your own words that give the evidence; "verdict", which is "pass" if it is met, "fail" if '
    'it is broken, "cannot_determine" if the material does not let you tell, or "not_applicable", only for a '
    'requirement that says when it applies and does not apply here; and "confidence", from 0 to 1, the chance that '
    "the verdict is right."
)
_Verdict = Literal["pass", "fail", "cannot_determine", "not_applicable"]
_DEFAULT_TURNS = 20
_MAX_STORED_REPLY = 50_000
"""Characters of a faulty reply that the verdict keeps. The log's model event has all of it."""


_TEXT = {"type": "string"}
_ITEM = prompts.object_schema(
    id=_TEXT, reasoning=_TEXT, verdict={**_TEXT, "enum": list(get_args(_Verdict))}, confidence={"type": "number"}
)
_SCHEMA = prompts.object_schema(
    answers={"type": "array", "items": _ITEM, "description": _ANSWERS},
    observations={
        "type": "array",
        "items": _TEXT,
        "description": "a list of remarks, maybe empty. They decide nothing.",
    },
)


class _Reply(Record, frozen=True):
    answers: list[Any]
    observations: list[str] | None = None


class _Answer(Struct, forbid_unknown_fields=True):
    id: Any
    reasoning: Annotated[str, Meta(pattern=r"\S")]
    verdict: _Verdict
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None


@dataclass(frozen=True)
class RosterAnswers:
    """A judgment for each requirement, in order. With a `refusal`, the reply as a whole cannot be trusted."""

    judgments: list[Judgment]
    refusal: str | None = None
    invocations: tuple[Invocation, ...] = ()
    observations: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class RosterQuestion:
    """How a roster is put to a grader. With `turns` None, the grader explores the workspace if the trial has one."""

    role: str
    timeout: float | None
    max_tokens: int | None
    structured: bool
    turns: int | None

    @property
    def description(self) -> Description:
        sample = Requirement("id", "text", "1", Rfc2119(Keyword.MAY, "reason"), None, "condition", "context")
        settings = {
            "role": self.role,
            "max_tokens": self.max_tokens,
            "structured": self.structured,
            "turns": self.turns,
        }
        prompt = digest_of(prompts.messages(self._task([sample]), {}, _SCHEMA))[:16]
        return Description("roster", 2, {**settings, "prompt": prompt}, (self.role,))

    async def ask(self, trial: Trial, requirements: Sequence[Requirement]) -> RosterAnswers:
        """Make one request to each model of the role, and never ask again."""
        turns = _DEFAULT_TURNS if trial.services.workspace else 0
        question = dataclasses.replace(self, turns=turns) if self.turns is None else self
        panel = await ask_each_grader(trial, lambda alone: question._ask(alone, requirements))
        return RosterAnswers(
            [majority_of_graders(votes) for votes in zip(*(answers.judgments for answers in panel), strict=True)],
            next(filter(None, (answers.refusal for answers in panel)), None),
            tuple(call for answers in panel for call in answers.invocations),
            [note for answers in panel for note in answers.observations],
        )

    async def _ask(self, trial: Trial, requirements: Sequence[Requirement]) -> RosterAnswers:
        sections = {
            **prompts.question_section(trial),
            "context": prompts.context(trial.context),
            "tool_calls": prompts.calls(trial.tool_calls or ()),
        }
        shown = {**{name: text for name, text in sections.items() if text}, "answer": trial.output}
        system, prompt = prompts.messages(self._task(requirements), shown, _SCHEMA)
        if len(system) + len(prompt) > MAX_REQUEST:
            return RosterAnswers([REQUEST_TOO_LONG] * len(requirements))
        schema = _SCHEMA if self.structured else None
        reply = await trial.grader(
            Request(system, prompt, schema, self.role, self.timeout, self.max_tokens, self.turns or 0)
        )
        try:
            read = None if reply.problem else read_reply(reply.text, _Reply, judged=shown.values(), key="answers")
            problem = reply.problem
        except UnreadableReply as error:
            read, problem = None, f"The grader's reply is unreadable: {clip(str(error), 300)}."
        judgments, refusal = _match(read.answers, requirements) if read else ([], None)
        judgments = judgments or [Judgment.error(str(problem))] * len(requirements)
        if self.turns and reply.invocation.facts.get("tool_results") == 0:
            judgments = [_abstain_without_evidence(judgment) for judgment in judgments]
        call = reply.invocation
        if refusal or any(judgment.code for judgment in judgments):
            call = with_reply(reply, _MAX_STORED_REPLY)
        notes = [clip(note, 2000) for note in (read and read.observations) or ()]
        return RosterAnswers(judgments, refusal, (call,), notes)

    def _task(self, requirements: Sequence[Requirement]) -> str:
        optional = [requirement.id for requirement in requirements if requirement.applies_when]
        permitted = (
            f"Only these may be not_applicable: {', '.join(optional)}." if optional else "None may be not_applicable."
        )
        return "\n\n".join(filter(None, [_TASK, _EXPLORE * bool(self.turns), *map(_entry, requirements), permitted]))


def _entry(requirement: Requirement) -> str:
    form = requirement.specification if isinstance(requirement.specification, Rfc2119) else None
    notes = {"Applies when": requirement.applies_when, "Reason": form and form.reason, "Context": requirement.context}
    if isinstance(requirement.specification, CustomSpecification):
        notes["Specification"] = json.dumps(requirement.specification.fields, ensure_ascii=False)
    head = f"{requirement.id}{f' [{form.keyword}]' if form else ''}: {requirement.text}"
    return "\n".join([head, *(f"  {label}: {text}" for label, text in notes.items() if text)])


def _match(answers: Sequence[Any], requirements: Sequence[Requirement]) -> tuple[list[Judgment], str | None]:
    given: dict[str, list[Any]] = {requirement.id.casefold(): [] for requirement in requirements}
    strangers = []
    for answer in answers:
        id = str(answer.get("id") if isinstance(answer, dict) else answer)
        key = id.casefold() if id.casefold() in given else id.strip(" *`").casefold()
        given[key].append(answer) if key in given else strangers.append(id)
    refusal = None
    if repeated := [requirement.id for requirement in requirements if len(given[requirement.id.casefold()]) > 1]:
        refusal = f"The reply answers {listing(repeated)} more than once, so none of it is trusted."
    elif strangers:
        refusal = f"The reply answers {listing(strangers)}, which was not asked, so none of it is trusted."
    return [_judgment(found) for found in given.values()], refusal


def _judgment(found: Sequence[dict[str, Any]]) -> Judgment:
    if len(found) != 1:
        return Judgment.error(
            "The grader answered this more than once." if found else "The grader did not answer this."
        )
    word = found[0].get("verdict")
    try:
        answer = msgspec.convert(
            {**found[0], "verdict": word.strip().lower()} if isinstance(word, str) else found[0], _Answer
        )
    except msgspec.ValidationError as error:
        problem = "it gives no reasoning" if "matching regex" in str(error) else clip(str(error), 300)
        return Judgment.error(f"The grader's answer is unreadable: {problem}.")
    reasoning = clip(answer.reasoning.strip(), 4000)
    if answer.verdict == "cannot_determine":
        return Judgment.abstain(reasoning)
    if answer.verdict == "not_applicable":
        return Judgment.not_applicable(reasoning)
    return Judgment.of(answer.verdict == "pass", reasoning, confidence=answer.confidence)


def _abstain_without_evidence(judgment: Judgment) -> Judgment:
    if judgment.code:
        return judgment
    return Judgment.abstain(f"The grader said {judgment.status} without looking at the workspace: {judgment.reasoning}")
