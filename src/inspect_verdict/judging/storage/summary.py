"""What the evidence layer reads from the verdict that is kept inside an Inspect score."""

from collections.abc import Iterator
from functools import lru_cache

import msgspec
from msgspec import Struct

from inspect_verdict.base import canonical_json, redact_settings
from inspect_verdict.judging.evaluation import Evaluation
from inspect_verdict.judging.judge import Description
from inspect_verdict.judging.judgment import Status
from inspect_verdict.judging.plan import Kind, Plan, member_path
from inspect_verdict.judging.storage.codec import decode_configuration, decode_evaluation
from inspect_verdict.judging.verdict import Verdict

JURY_REVISION = 1
"""Rises whenever the same members' results could be combined differently."""


class CheckOutcome(Struct, frozen=True):
    """One result that a gate can check. `member` is the path of a seat or requirement, or empty for the whole."""

    member: str
    status: Status
    score: float | None = None
    withheld: bool = False


class Summary(Struct, frozen=True):
    """What a gate needs of a stored verdict. Runs graded alike have the same `configuration` and `engine`."""

    configuration: str
    engine: str
    conclusions: tuple[CheckOutcome, ...]


def summarise(stored: bytes) -> Summary:
    """Validate a stored verdict and give its conclusions, its own first. Raises `ValueError` if it is unreadable."""
    evaluation, setup = decode_evaluation(stored)
    return Summary(*_stored_grader(*setup), conclusions(evaluation))


def conclusions(evaluation: Evaluation) -> tuple[CheckOutcome, ...]:
    """List the outcome of a verdict, then of each member. What is withheld has no pass, failure or score."""
    verdict, withheld = evaluation.verdict, evaluation.withheld
    own = _outcome("", verdict, withheld)
    return (own, *_members("", verdict, withheld)) if verdict.plan.members else (own,)


def _outcome(path: str, verdict: Verdict, withheld: bool) -> CheckOutcome:
    if verdict.errored:
        return CheckOutcome(path, Status.ERROR, None, withheld)
    if withheld:
        return CheckOutcome(path, Status.ABSTAIN, None, True)
    return CheckOutcome(path, verdict.judgment.status, verdict.judgment.graded)


def _members(parent: str, verdict: Verdict, withheld: bool) -> Iterator[CheckOutcome]:
    for member in verdict.members:
        path = member_path(parent, member.name)
        yield _outcome(path, member, withheld)
        if member.plan.members:
            yield from _members(path, member, withheld)
    for plan in verdict.plan.members[len(verdict.members) :]:
        # A tier that was never entered measured nothing; the parts of a jury that did not run share its fate.
        status = Status.ABSTAIN if verdict.members else _outcome(parent, verdict, withheld).status
        for path, _ in plan.walk(member_path(parent, plan.name)):
            yield CheckOutcome(path, status, None, withheld)


@lru_cache(maxsize=64)
def _stored_grader(plan: bytes, policy: bytes) -> tuple[str, str]:
    return grader_of(*decode_configuration(plan, policy))


def grader_of(plan: Plan, policy: Description | None) -> tuple[str, str]:
    """The configuration and the engine of a jury under a reliance policy."""
    settings = {**msgspec.to_builtins(plan), **({"reliance": msgspec.to_builtins(policy)} if policy else {})}
    parts = [part for _, part in plan.walk()]
    code = [found for part in parts for found in (part.judge, part.select, part.voting and part.voting.custom)]
    revisions = sorted({f"{found.name} revision {found.revision}" for found in (*code, policy) if found})
    if plan.kind is not Kind.JUDGE:
        revisions.append(f"jury revision {JURY_REVISION}")
    return canonical_json(redact_settings(_settings(settings))).decode(), ", ".join(revisions)


def _settings(value: object) -> object:
    """A plan without its revisions, which are the engine, nor its documents' names and digests, which no judge sees."""
    if isinstance(value, list | tuple):
        return [_settings(item) for item in value]
    if not isinstance(value, dict):
        return value
    # A requirement's revision is text, and is part of what was asked.
    kept = {key: item for key, item in value.items() if key != "source" and (key, type(item)) != ("revision", int)}
    return {key: item if key in ("options", "fields") else _settings(item) for key, item in kept.items()}
