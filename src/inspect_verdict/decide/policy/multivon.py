"""multivon-eval's policy file as our settings. What cannot be kept is refused."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field

from inspect_verdict.base import VerdictError
from inspect_verdict.decide.policy.base import Count, Flag, Name, Rate, Table

SCHEMA = "multivon.policy/v1"


class _Limits(Table):
    min_pass_rate: Rate = 1.0
    min_cases: Count = 1
    min_coverage: Rate = 1.0


class _Check(_Limits):
    evaluator: Name
    critical: Flag = False


class _Slice(_Limits):
    tag: Name


class _Policy(Table):
    format: str = Field(alias="schema")
    checks: tuple[_Check, ...] = Field(min_length=1)
    slices: tuple[_Slice, ...] = ()
    min_cases: Count = 1
    min_source_groups: Annotated[int, Field(strict=True, ge=0)] = 0
    max_error_rate: Rate = 0.0
    trial_scope: Literal["all_attempts", "final_attempt"] = "all_attempts"
    require_trials: Flag = True
    require_identity: Flag = True


def translated(settings: dict[str, Any], origin: str, source_key: str) -> dict[str, Any]:
    if settings["schema"] != SCHEMA:
        raise VerdictError(f"{origin} has the format {settings['schema']!r}, not a policy of ours or {SCHEMA!r}.")
    policy = _Policy.parse(settings, origin)
    for key in ("require_trials", "require_identity"):
        if not getattr(policy, key):
            raise VerdictError(
                f"{origin}: {key} cannot be false, as only identified trials measure anything. "
                "Remove the setting, and run old evaluations again."
            )
    checks = [
        {
            "name": check.evaluator,
            "critical": check.critical,
            "min_pass_rate": check.min_pass_rate,
            "min_cases": max(check.min_cases, policy.min_cases),
            "min_coverage": check.min_coverage,
        }
        for check in policy.checks
    ]
    slices = [{"tag": part.tag, **_slice_limits(part, policy.checks, checks, origin)} for part in policy.slices]
    ours = {"checks": checks, "slices": slices, "max_error_rate": policy.max_error_rate}
    if policy.min_source_groups:
        # There, every case must name its source, and the minimum applies to the whole run alone.
        ours |= {"min_source_groups": policy.min_source_groups, "source_key": source_key}
        ours["slices"] = [{**part, "min_source_groups": 1} for part in slices]
    return {**ours, "trial_scope": policy.trial_scope, "reducer": "all"}


def _slice_limits(
    part: _Slice, theirs: Sequence[_Check], ours: Sequence[dict[str, Any]], origin: str
) -> dict[str, float]:
    """There, the stricter of a slice's limit and a check's applies. Here, a slice's replaces every check's."""
    limits = {}
    for key in _Limits.model_fields:
        # Any failure of a critical check rejects, whatever its rate.
        bound = [pair for pair in zip(theirs, ours, strict=True) if key != "min_pass_rate" or not pair[0].critical]
        wanted = [max(getattr(part, key), getattr(check, key)) for check, _ in bound]
        if wanted == [inherited[key] for _, inherited in bound]:
            continue
        if len(set(wanted)) > 1:
            each = ", ".join(
                f"{limit:g} for {check.evaluator}" for limit, (check, _) in zip(wanted, bound, strict=True)
            )
            raise VerdictError(
                f"{origin}: the slice {part.tag!r} needs {key} {each}, but a slice has one limit for all checks. "
                f"Set its {key} to {max(wanted):g}, or gate those checks with separate policies."
            )
        limits[key] = wanted[0]
    return limits
