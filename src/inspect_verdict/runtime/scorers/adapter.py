"""The one adapter from a judge, a jury or a plain function to an Inspect scorer."""

from contextlib import suppress
from functools import partial
from typing import Any

from inspect_ai.scorer import Scorer

from inspect_verdict import judges
from inspect_verdict.base import REDACTED, VerdictError, digest_of
from inspect_verdict.judging import Jury, Member, ReliancePolicy, Seat, as_jury, grader_of
from inspect_verdict.runtime.scorers.registration import CUSTOM_SCORERS, MARKER_OPTION, NAMES, READY_MADE, register
from inspect_verdict.runtime.scorers.scoring import scorer_of


def as_scorer(member: Member, *, name: str | None = None, reliance: ReliancePolicy | None = None) -> Scorer:
    """Make a judge, a jury or a function a scorer for any Inspect task.

    Its value is C, I or, when nothing was measured, NaN; its metadata holds the verdict.
    Call this at the top level of a task file, and `inspect score LOG` can grade that task's logs again.

    Args:
        member: The judge, jury or function.
        name: The name of the check. By default, the member's.
        reliance: A policy that may withhold a verdict, which leaves the trial unmeasured.
    """
    jury = Seat(member, name)
    name = jury.plan.name
    if "/" in name:
        raise VerdictError(f"Inspect would take the start of {name!r} for a package. Choose a name without '/'.")
    if reliance is not None and not isinstance(reliance, ReliancePolicy):
        raise VerdictError("reliance must be a ReliancePolicy. Wrap a function as ReliancePolicy(function).")
    options = None if reliance else _ready_options(jury)
    digest = digest_of(grader_of(jury.plan, reliance.description if reliance else None))[:16]
    mark = digest if options is None else f"{READY_MADE} {digest}"
    CUSTOM_SCORERS[name][mark] = partial(scorer_of, jury, reliance)
    return register(name)(**(options or {}), **{MARKER_OPTION: mark})


def _ready_options(jury: Jury) -> dict[str, Any] | None:
    """The arguments from which a ready-made judge's factory builds this very jury, if there are any."""
    plan = jury.plan
    if plan.name not in NAMES or plan.judge is None:
        return None
    factory = getattr(judges, plan.name)
    options = {key: value for key, value in plan.judge.options.items() if key in judges.option_types(factory)}
    with suppress(TypeError, ValueError):
        # A stored option has lost any credential, and a judge must not be swapped for one built without it.
        if as_jury(factory(**options)).plan == plan and REDACTED not in str(options):
            return options
    return None
