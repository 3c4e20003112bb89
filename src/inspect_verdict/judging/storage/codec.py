"""An evaluation as JSON, and back. Reading is strict, and calls no judge, rule or policy."""

import json
from functools import lru_cache
from typing import Any

import msgspec
from msgspec import Raw, Struct

from inspect_verdict.base import VerdictError
from inspect_verdict.judging.evaluation import Decided, Evaluation, Failed
from inspect_verdict.judging.judge import Description
from inspect_verdict.judging.judgment import Judgment
from inspect_verdict.judging.plan import VERSION, Plan
from inspect_verdict.judging.requirement import Record
from inspect_verdict.judging.verdict import Verdict, validate

MAX_BYTES = 16 * 2**20


class _Result(Record, frozen=True):
    """A verdict without its plan, which is stored once for the whole tree."""

    judgment: Judgment
    members: "tuple[_Result, ...]" = ()
    original: Judgment | None = None


class _Document(Record, frozen=True, kw_only=True):
    version: int
    plan: Raw
    policy: Raw = Raw()
    result: _Result
    reliance: Decided | Failed | None = None


class _StatedVersion(Struct):
    version: int


class VerdictTooLarge(VerdictError):
    """A verdict is too large to store. Nothing is cut short, so the error carries the whole evaluation."""

    def __init__(self, evaluation: Evaluation, size: int) -> None:
        super().__init__(f"The verdict takes {size:,} bytes, and at most {MAX_BYTES:,} can be stored.")
        self.evaluation = evaluation


_read_document = msgspec.json.Decoder(_Document).decode


def to_json(stored: Evaluation | Verdict) -> bytes:
    """Write a verdict, or an evaluation, as the JSON that a score's metadata holds.

    Args:
        stored: What to write. One that contradicts itself raises `VerdictError`.
    """
    evaluation = stored if isinstance(stored, Evaluation) else Evaluation(stored)
    validate(evaluation.verdict)
    parts = {
        "version": VERSION,
        "plan": evaluation.verdict.plan,
        "policy": evaluation.policy,
        "result": _result(evaluation.verdict),
        "reliance": evaluation.reliance,
    }
    document = {name: part for name, part in parts.items() if part is not None}
    try:
        data = msgspec.json.encode(document)
    except UnicodeEncodeError:
        # A model's reply can hold half a surrogate pair, which UTF-8 cannot.
        data = json.dumps(msgspec.to_builtins(document), ensure_ascii=False).encode(errors="replace")
    if len(data) > MAX_BYTES:
        raise VerdictTooLarge(evaluation, len(data))
    return data


def from_json(data: bytes | str | dict[str, Any]) -> Evaluation:
    """Read a stored evaluation. Raises `VerdictError` if it is not valid.

    Args:
        data: The output of `to_json`, or the same as a score's metadata holds it.
    """
    raw = json.dumps(data).encode() if isinstance(data, dict) else data.encode() if isinstance(data, str) else data
    evaluation = decode_evaluation(raw)[0]
    json.loads(raw, object_pairs_hook=_refuse_repeats)
    return evaluation


def decode_evaluation(data: bytes) -> tuple[Evaluation, tuple[bytes, bytes]]:
    """A validated evaluation, and the bytes of its plan and policy, which all trials of a run share."""
    if len(data) > MAX_BYTES:
        raise VerdictError(f"A stored verdict takes at most {MAX_BYTES:,} bytes.")
    try:
        document = _read_document(data)
        _check_version(document.version)
        setup = bytes(document.plan), bytes(document.policy)
        plan, policy = decode_configuration(*setup)
        evaluation = Evaluation(_verdict(plan, document.result), document.reliance, policy)
    except VerdictError:
        raise
    except (ValueError, RecursionError) as error:
        _check_version(_stated_version(data))
        raise VerdictError(f"The stored verdict is malformed: {error}") from error
    validate(evaluation.verdict)
    return evaluation, setup


@lru_cache(maxsize=64)
def decode_configuration(plan: bytes, policy: bytes) -> tuple[Plan, Description | None]:
    """Decode a verdict's plan and policy. All trials of a run share them, so they are cached."""
    return msgspec.json.decode(plan, type=Plan), msgspec.json.decode(policy, type=Description) if policy else None


def _result(verdict: Verdict) -> _Result:
    return _Result(verdict.judgment, tuple(map(_result, verdict.members)), verdict.original)


def _verdict(plan: Plan, result: _Result) -> Verdict:
    if len(result.members) > len(plan.members):
        raise ValueError(f"{plan.name!r} has more results than members")
    members = tuple(map(_verdict, plan.members, result.members)) if result.members else ()
    return Verdict(plan, result.judgment, members, result.original)


def _stated_version(data: bytes) -> int:
    try:
        return msgspec.json.decode(data, type=_StatedVersion).version
    except (ValueError, RecursionError):
        return VERSION


def _check_version(version: int) -> None:
    if version != VERSION:
        raise VerdictError(
            f"The verdict has format {version}, and this release reads {VERSION}. Upgrade inspect-verdict."
        )


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise VerdictError("The stored verdict is malformed: an object has the same key twice.")
