"""One question to a grader, from prompt to judgment."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, TypedDict

from msgspec import Meta, defstruct
from msgspec.structs import replace

from inspect_verdict.base import clip, digest_of, redact
from inspect_verdict.judges import prompts
from inspect_verdict.judges.options import Positive, Text
from inspect_verdict.judges.replies import UnreadableReply, read_reply
from inspect_verdict.judging import (
    GRADER_ROLE,
    Category,
    Code,
    Description,
    Finding,
    Invocation,
    Judgment,
    Number,
    Record,
    Reply,
    Request,
    Status,
    Support,
    Trial,
)

MAX_REQUEST = 2_000_000
REQUEST_TOO_LONG = Judgment.error(
    f"The request is over {MAX_REQUEST:,} characters, so the grader was not called.", Code.JUDGE_FAILED
)
_MAX_STORED_REPLY = 8_000
"""Characters of a reply that the verdict keeps. The log's model event has all of it."""
_Unit = Annotated[float, Meta(ge=0, le=1)]


@dataclass(frozen=True)
class AllowedVerdict:
    """One word that the grader may answer."""

    status: Status
    meaning: str = ""


UNCLEAR = {"unclear": AllowedVerdict(Status.ABSTAIN, "if the material does not let you tell")}


def pass_or_fail(passes: str, fails: str) -> dict[str, AllowedVerdict]:
    """Build the usual three verdicts, given what a pass and a failure mean."""
    return {
        "pass": AllowedVerdict(Status.PASS, f"if {passes}"),
        "fail": AllowedVerdict(Status.FAIL, f"if {fails}"),
        **UNCLEAR,
    }


class GraderOptions(TypedDict, total=False):
    """How a model judge calls its grader.

    Args:
        role: The model role to call.
        timeout: Seconds for a call.
        max_tokens: The limit on the reply.
        structured: Whether the provider is asked to enforce the reply's schema.
    """

    role: Text
    timeout: Positive | None
    max_tokens: Positive | None
    structured: bool


@dataclass(frozen=True)
class GraderQuestion:
    """A question for a grader: what is asked, what may be answered, and of which model role."""

    task: str
    verdicts: Mapping[str, AllowedVerdict]
    role: str = GRADER_ROLE
    timeout: int | None = None
    max_tokens: int | None = None
    structured: bool = True
    scored: bool = False
    turns: int = 0

    @property
    def schema(self) -> dict[str, Any]:
        return prompts.reply_schema({word: option.meaning for word, option in self.verdicts.items()}, self.scored)

    def describe(self, name: str, **options: object) -> Description:
        """Describe the judge, with a digest of its prompt, so that no rewording can pass for the same grader."""
        prompt = digest_of(prompts.messages(self.task, {}, self.schema))[:16]
        settings = {"role": self.role, "max_tokens": self.max_tokens, "structured": self.structured, "prompt": prompt}
        return Description(name, 2, {**options, **settings}, (self.role,))

    async def ask(self, trial: Trial, sections: Mapping[str, str], criteria: str = "") -> Judgment:
        """Ask the grader about the material in `sections`. `criteria` is trusted, and joins the task."""
        shown = {name: text for name, text in sections.items() if text}
        schema = self.schema
        system, prompt = prompts.messages(f"{self.task}\n\n{criteria}".strip(), shown, schema)
        if len(system) + len(prompt) > MAX_REQUEST:
            return REQUEST_TOO_LONG
        form = schema if self.structured else None
        reply = await trial.grader(Request(system, prompt, form, self.role, self.timeout, self.max_tokens, self.turns))
        problem = reply.problem
        if problem is None:
            try:
                answer = read_reply(reply.text, _reply_type(tuple(self.verdicts)), judged=shown.values())
                return replace(self._judgment(answer), invocations=(reply.invocation,))
            except UnreadableReply as error:
                problem = f"The grader's reply is unreadable: {clip(str(error), 300)}."
        return Judgment.error(problem, invocations=(with_reply(reply, _MAX_STORED_REPLY),))

    def _judgment(self, answer: Any) -> Judgment:
        status = self.verdicts[answer.verdict].status
        score = answer.score
        if score is not None and ((status is Status.PASS and score < 0.5) or (status is Status.FAIL and score == 1)):
            raise UnreadableReply(f"the verdict {answer.verdict!r} contradicts the score {score:g}")
        number = Number(score, better="higher") if self.scored and score is not None else None
        finding = Finding(None, number, Category(answer.verdict, tuple(self.verdicts)))
        support = None if answer.confidence is None else Support("category", answer.confidence)
        reasoning = clip(answer.reasoning.strip(), _MAX_STORED_REPLY) or "The grader gave no reason."
        return Judgment(status, reasoning, finding, support)


def with_reply(reply: Reply, longest: int) -> Invocation:
    """Give a reply's invocation with the reply's text among its facts, so that a faulty one can be read later."""
    return replace(reply.invocation, facts={**reply.invocation.facts, "reply": clip(redact(reply.text), longest)})


@lru_cache
def _reply_type(words: tuple[str, ...]) -> type[Any]:
    numbers = [(name, _Unit | None, None) for name in ("score", "confidence")]
    fields: list[Any] = [("reasoning", str), ("verdict", Literal[words]), *numbers]
    return defstruct("Answer", fields, bases=(Record,))
