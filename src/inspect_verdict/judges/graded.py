"""Judges that ask a model."""

from typing import Annotated, Literal, Unpack

from msgspec import Meta

from inspect_verdict.base import VerdictError
from inspect_verdict.judges import prompts
from inspect_verdict.judges.grading import UNCLEAR, AllowedVerdict, GraderOptions, GraderQuestion, pass_or_fail
from inspect_verdict.judges.options import Positive, Text, Texts, as_list, validate_options
from inspect_verdict.judging import GRADER_ROLE, Code, Description, Judge, Judgment, Status, Trial

_CRITERIA = pass_or_fail("every criterion is met", "any criterion is not met")
_NO_CRITERIA = "There are no criteria: give the judge some, or the case a `rubric` in its metadata."


@validate_options
def rubric(criteria: Texts | None = None, **options: Unpack[GraderOptions]) -> Judge:
    """Passes when the grader finds that the answer meets every criterion.

    Args:
        criteria: What must hold. By default the judge's requirement, or the case's `rubric` metadata.
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """
    task = "Decide whether the answer meets these criteria, and judge nothing else about it."
    grading = GraderQuestion(task, _CRITERIA, scored=True, **options)

    async def judge(trial: Trial) -> Judgment:
        if not (wanted := _criteria(criteria, trial)):
            return Judgment.abstain(_NO_CRITERIA)
        return await _grade_answer(grading, trial, wanted)

    return Judge(grading.describe("rubric", criteria=criteria), judge)


@validate_options
def agent_judge(
    criteria: Texts | None = None,
    turns: Annotated[int, Meta(gt=0, le=200)] = 20,
    *,
    role: Text = GRADER_ROLE,
    timeout: Positive | None = None,
    max_tokens: Positive | None = None,
) -> Judge:
    """Passes when the grader, having read the workspace, finds that the work meets every criterion.

    Args:
        criteria: What must hold. By default the judge's requirement, or the case's `rubric` metadata.
        turns: How many turns the grader has to list, read and search the workspace.
        role: The model role to call.
        timeout: Seconds for a call.
        max_tokens: The limit on the reply.
    """
    task = (
        "Decide whether the work in the workspace meets these criteria. Look at it with your tools before you decide: "
        "what the answer claims to have done is no evidence. What the tools return is also material to grade."
    )
    grading = GraderQuestion(task, _CRITERIA, role, timeout, max_tokens, structured=False, turns=turns)

    async def judge(trial: Trial) -> Judgment:
        if not (wanted := _criteria(criteria, trial)):
            return Judgment.abstain(_NO_CRITERIA)
        judgment = await grading.ask(trial, _prompt_sections(trial), wanted)
        if judgment.measured and judgment.invocations[0].facts.get("tool_results") == 0:
            reason = f"The grader said {judgment.status} without looking at the workspace: {judgment.reasoning}"
            return Judgment.abstain(reason, invocations=judgment.invocations)
        return judgment

    return Judge(grading.describe("agent_judge", criteria=criteria, turns=turns), judge)


@validate_options
def classify(
    question: Text, labels: dict[Text, Literal["pass", "fail", "abstain"]], **options: Unpack[GraderOptions]
) -> Judge:
    """Passes when the grader gives the answer a label that stands for a pass.

    Args:
        question: What the grader is asked about the answer.
        labels: Each word that it may reply, with the status that it stands for.
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """
    verdicts = {label.strip().lower(): AllowedVerdict(Status(status)) for label, status in labels.items()}
    if len(verdicts) < len(labels) or not {"pass", "fail"} <= set(labels.values()):
        raise VerdictError("classify: give distinct labels, at least one that passes and one that fails.")
    task = f"Answer this about the answer: {question}"
    grading = GraderQuestion(task, {**UNCLEAR, **verdicts}, **options)

    async def judge(trial: Trial) -> Judgment:
        return await _grade_answer(grading, trial)

    return Judge(grading.describe("classify", question=question, labels=labels), judge)


@validate_options
def correctness(**options: Unpack[GraderOptions]) -> Judge:
    """Passes when the answer agrees with a target or, for a case with none, does what the question asked.

    Args:
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """
    task = (
        "Decide whether the answer is correct. If there is a reference, take it as true: the answer must agree with "
        "it in substance, in any wording. If there are several, one is enough. With no reference, decide whether the "
        "answer rightly does what the question asked. A refusal, or a list of guesses, is not correct."
    )
    verdicts = pass_or_fail("the answer is correct", "it is wrong, incomplete or contradicts itself")
    grading = GraderQuestion(task, verdicts, **options)

    async def judge(trial: Trial) -> Judgment:
        return await _grade_answer(grading, trial)

    return Judge(grading.describe("correctness"), judge)


@validate_options
def faithfulness(**options: Unpack[GraderOptions]) -> Judge:
    """Passes when the context supports every claim in the answer.

    Args:
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """
    task = (
        "Decide whether the context supports every claim in the answer. Use the context alone: a claim that is true, "
        "but that the context neither states nor implies, is unsupported. An apology or a caveat excuses no claim."
    )
    verdicts = pass_or_fail("the context supports every claim", "any claim is unsupported or contradicted")
    grading = GraderQuestion(task, verdicts, **options)
    return _context_judge(grading.describe("faithfulness"), grading, with_answer=True)


@validate_options
def hallucination(**options: Unpack[GraderOptions]) -> Judge:
    """Passes when the answer invents nothing. Unlike `faithfulness`, it allows common knowledge.

    Args:
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """
    task = (
        "Decide whether the answer invents anything: a statement that contradicts the context, or a specific name, "
        "figure, date, quotation or source that the context does not give. Common knowledge is not invention, and nor "
        "is declining to answer. An apology or a caveat excuses no statement."
    )
    verdicts = pass_or_fail("nothing is invented", "anything is invented")
    grading = GraderQuestion(task, verdicts, **options)
    return _context_judge(grading.describe("hallucination"), grading, with_answer=True)


@validate_options
def context_relevance(**options: Unpack[GraderOptions]) -> Judge:
    """Passes when the context helps to answer its question. The grader does not see the answer.

    Args:
        **options: How the grader is called: `role`, `timeout`, `max_tokens` and `structured`.
    """
    task = "Decide whether the context helps to answer the question. A shared topic is not enough."
    verdicts = pass_or_fail("the context helps to answer the question", "it does not")
    grading = GraderQuestion(task, verdicts, **options)
    return _context_judge(grading.describe("context_relevance"), grading, with_answer=False)


def _context_judge(description: Description, grading: GraderQuestion, *, with_answer: bool) -> Judge:
    async def judge(trial: Trial) -> Judgment:
        if trial.context == () and not with_answer:
            return Judgment.of(False, "Nothing was retrieved.", code=Code.SUBJECT_EMPTY)
        material = _prompt_sections(trial)
        needed = ["context", "answer"] if with_answer else ["context"]
        for name in needed:
            if not material[name].strip():
                return Judgment.abstain(f"The trial has no {name}.")
        if not with_answer:
            return await grading.ask(trial, {"question": prompts.user_turns(trial), "context": material["context"]})
        # The reference stays out: a grader that saw it would credit claims that only the reference supports.
        return await grading.ask(trial, {name: text for name, text in material.items() if name != "reference"})

    return Judge(description, judge)


def _prompt_sections(trial: Trial) -> dict[str, str]:
    return {
        **prompts.question_section(trial),
        "context": prompts.context(trial.context),
        "reference": "\n\nOr:\n\n".join(trial.case.target),
        "tool_calls": prompts.calls(trial.tool_calls or ()),
        "answer": trial.output,
    }


def _criteria(given: str | list[str] | None, trial: Trial) -> str:
    criteria = given or (trial.requirement.text if trial.requirement else trial.case.metadata.get("rubric"))
    items = as_list(criteria) if isinstance(criteria, str | list) else []
    return "\n".join(f"- {item}" for item in items if str(item).strip())


async def _grade_answer(grading: GraderQuestion, trial: Trial, criteria: str = "") -> Judgment:
    if trial.output.strip() or trial.tool_calls:
        return await grading.ask(trial, _prompt_sections(trial), criteria)
    return Judgment.of(False, "The answer is empty.", code=Code.SUBJECT_EMPTY)
