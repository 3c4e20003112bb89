"""Checks on the judgments inside a verdict: their size, and the calls that they refer to."""

from collections.abc import Iterable

from inspect_verdict.base import VerdictError
from inspect_verdict.judging.findings import Invocation
from inspect_verdict.judging.judgment import Judgment

MAX_CHECKS = 10_000
MAX_CHECK_DEPTH = 8


def check_size(judgment: Judgment) -> None:
    """Refuse a judgment with too many child checks, or with checks that are nested too deep."""
    if _count_checks(judgment, 0) > MAX_CHECKS:
        raise VerdictError(f"A judgment holds at most {MAX_CHECKS:,} checks.")


def _count_checks(judgment: Judgment, depth: int) -> int:
    if depth > MAX_CHECK_DEPTH:
        raise VerdictError(f"A judgment's checks may be nested at most {MAX_CHECK_DEPTH} deep.")
    return sum(1 + _count_checks(check, depth + 1) for check in judgment.checks.values())


def check_invocations(judgments: Iterable[Judgment], *, may_cite_others: bool) -> None:
    """Refuse two calls with one id and, unless `may_cite_others`, a citation of a call that is not among them."""
    owned: dict[str, Invocation] = {}
    cited: set[str] = set()
    for judgment in judgments:
        cited.update(judgment.cites)
        for call in judgment.invocations:
            if owned.setdefault(call.id, call) != call:
                raise VerdictError(f"Two different invocations have the id {call.id!r}.")
    if (dangling := cited - owned.keys()) and not may_cite_others:
        raise VerdictError(f"A judgment cites the invocation {min(dangling)!r}, which the verdict does not hold.")
