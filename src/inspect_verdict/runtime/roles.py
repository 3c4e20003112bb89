"""The model roles that judges call. One that is not bound is refused, and never left to the model under test."""

from collections.abc import Iterable
from contextvars import Context

from inspect_ai.model import model_roles
from inspect_ai.scorer import Scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from inspect_verdict.base import VerdictError


def require_roles(*scorers: Scorer) -> Solver:
    """Build a solver for `Task(setup=...)` that stops a sample unless every role that the scorers call is bound.

    Args:
        *scorers: The task's scorers.
    """
    return roles_bound(roles_of(scorers))


def check_while_loading(*scorers: Scorer) -> None:
    """Refuse unbound roles as a task is loaded. One that is built before `eval()` learns its roles only as it runs."""
    if model_roles() is not Context().run(model_roles):
        check_roles(roles_of(scorers))


def check_roles(roles: Iterable[str]) -> None:
    """Raise `VerdictError` unless a model is bound to each role."""
    for role in roles:
        if role not in model_roles():
            raise VerdictError(
                f"A judge calls the model role {role!r}, which is not bound, and the model under test may not "
                f"grade itself unasked. Add --model-role {role}=PROVIDER/MODEL."
            )


@solver
def roles_bound(roles: list[str]) -> Solver:
    """Raise as a sample starts unless each role is bound. Only then are the task's own roles known."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        check_roles(roles)
        return state

    return solve


def roles_of(scorers: Iterable[Scorer]) -> list[str]:
    """The model roles that any of our scorers call."""
    return sorted({role for one in scorers for role in getattr(one, "roles", ())})
