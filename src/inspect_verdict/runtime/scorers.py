"""The one adapter from a judge, a jury or a plain function to an Inspect scorer."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from functools import partial
from typing import Any

import inspect_ai.scorer
import msgspec
from inspect_ai.model import ChatMessageAssistant, model_roles
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import registry_create

from inspect_verdict import judges
from inspect_verdict.base.canonical import digest_of
from inspect_verdict.base.errors import VerdictError
from inspect_verdict.base.text import REDACTED
from inspect_verdict.cases.case import ToolCall
from inspect_verdict.cases.stamp import NO_OUTPUT_KEY
from inspect_verdict.judges.requirements import spec
from inspect_verdict.judging.codec import to_json
from inspect_verdict.judging.evaluation import Evaluation
from inspect_verdict.judging.judge import Trial
from inspect_verdict.judging.judgment import Judgment
from inspect_verdict.judging.jury import Jury, Member, Seat, as_jury
from inspect_verdict.judging.reliance import ReliancePolicy, evaluate
from inspect_verdict.judging.stored import VERDICT_KEY, grader_of
from inspect_verdict.judging.verdict import Verdict
from inspect_verdict.runtime.backends import inspect_services
from inspect_verdict.runtime.replay import NO_TRACE_KEY
from inspect_verdict.runtime.samples import case_of

_MARK = "inspect_verdict"
"""The option by which a log's header shows that a scorer is ours. `_READY` means that the others rebuild it."""
_READY = "ready-made"
_FACTORIES: dict[str, Callable[..., Member]] = {name: getattr(judges, name) for name in judges.__all__} | {"spec": spec}
_built: dict[str, dict[str, tuple[Jury, ReliancePolicy | None]]] = defaultdict(dict)


def as_scorer(member: Member, *, name: str | None = None, reliance: ReliancePolicy | None = None) -> Scorer:
    """A scorer for any task. Its value is C, I or, when nothing was measured, NaN; its metadata holds the verdict.

    Call this at the top level of a task file, and `inspect score LOG` can grade that task's logs again.
    """
    jury = Seat(member, name)
    name = jury.plan.name
    if "/" in name:
        raise VerdictError(f"Inspect would take the start of {name!r} for a package. Choose a name without '/'.")
    if reliance is not None and not isinstance(reliance, ReliancePolicy):
        raise VerdictError("reliance must be a ReliancePolicy. Wrap a function as ReliancePolicy(function).")
    options = None if reliance else _ready_options(jury)
    digest = digest_of(grader_of(jury.plan, reliance.description if reliance else None))[:16]
    mark = digest if options is None else f"{_READY} {digest}"
    _built[name][mark] = jury, reliance
    return _register(name)(**(options or {}), **{_MARK: mark})


def require_roles(*scorers: Scorer) -> Solver:
    """For `Task(setup=...)`: refuse to call any model unless each role that `scorers` call is bound.

    A task that Inspect is loading is refused at once. One that was built beforehand learns its roles only as it runs.
    """
    roles = sorted({role for one in scorers for role in getattr(one, "roles", ())})
    if model_roles() is not Context().run(model_roles):
        _check_roles(roles)
    return roles_bound(roles)


@solver
def roles_bound(roles: list[str]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        _check_roles(roles)
        return state

    return solve


def _check_roles(roles: list[str] | tuple[str, ...]) -> None:
    for role in roles:
        if role not in model_roles():
            raise VerdictError(
                f"A judge calls the model role {role!r}, which is not bound, and the model under test may not "
                f"grade itself unasked. Add --model-role {role}=PROVIDER/MODEL."
            )


def _scoring(jury: Jury, reliance: ReliancePolicy | None) -> Scorer:
    roles = jury.plan.roles

    async def score(state: TaskState, target: Target) -> Score:
        _check_roles(roles)
        if state.store.get(NO_OUTPUT_KEY):
            verdict = Verdict(jury.plan, Judgment.abstain("No output was recorded for this trial."))
        else:
            services = inspect_services((state, target))
            verdict = await jury(Trial(case_of(state), state.output.completion, _tool_calls(state), services))
        return _score(evaluate(verdict, reliance))

    score.roles = roles  # type: ignore[attr-defined]
    return score


def _score(evaluation: Evaluation) -> Score:
    metadata = {VERDICT_KEY: msgspec.json.decode(to_json(evaluation))}
    judgment = evaluation.verdict.judgment
    if evaluation.reliance and evaluation.withheld:
        explanation = f"Withheld: {evaluation.reliance.reason} The judgment was {judgment.status}. {judgment.reasoning}"
        return Score.unscored(reason="withheld", explanation=explanation.strip(), metadata=metadata)
    if not judgment.measured:
        reason = "error" if evaluation.verdict.errored else judgment.status.value
        return Score.unscored(reason=reason, explanation=judgment.reasoning, metadata=metadata)
    return Score(value=CORRECT if judgment.passed else INCORRECT, explanation=judgment.reasoning, metadata=metadata)


def _tool_calls(state: TaskState) -> tuple[ToolCall, ...] | None:
    if state.store.get(NO_TRACE_KEY):
        return None
    return tuple(
        # A call whose arguments could not be parsed must not pass for one that had none.
        ToolCall(call.function, call.parse_error or call.arguments)
        for message in state.messages
        if isinstance(message, ChatMessageAssistant) and message.source != "input"
        for call in message.tool_calls or ()
    )


def _ready_options(jury: Jury) -> dict[str, Any] | None:
    """The arguments from which a ready-made judge's factory builds this very jury, if there are any."""
    plan = jury.plan
    if plan.name not in _FACTORIES or plan.judge is None:
        return None
    factory = _FACTORIES[plan.name]
    options = {key: value for key, value in plan.judge.options.items() if key in inspect.signature(factory).parameters}
    with suppress(TypeError, ValueError):
        # A stored option has lost any credential, and a judge must not be swapped for one built without it.
        if as_jury(factory(**options)).plan == plan and REDACTED not in str(options):
            return options
    return None


def _register(name: str, *, in_package: bool = False) -> Callable[..., Scorer]:
    """Teach Inspect to build our scorer `name` from the options in a log's header.

    The header drops a scorer's package, so `inspect score` looks for the bare name. That name may also be Inspect's or
    a user's, which is why options without our mark never give one of our ready-made judges there.
    """

    def create(**options: Any) -> Scorer:
        mark = options.pop(_MARK, _READY if in_package else None)
        built = _built[name]
        if mark in built:
            return _scoring(*built[mark])
        if str(mark).startswith(_READY) and name in _FACTORIES:
            least = options.pop("min_confidence", None)
            reliance = None if least is None else ReliancePolicy.confidence(least)
            return _scoring(Seat(_FACTORIES[name](**options), name), reliance)
        if mark is None and name in inspect_ai.scorer.__all__:
            stock: Scorer = getattr(inspect_ai.scorer, name)(**options)
            return stock
        # Grading again usually follows an edit, after which the digest differs and the name alone must do.
        if not options and len(built) == 1:
            return _scoring(*next(iter(built.values())))
        raise ValueError(f"No scorer {name} is defined.")  # Inspect then imports the log's task file, and asks again.

    create.__doc__ = _FACTORIES[name].__doc__ if name in _FACTORIES else None
    if not in_package:
        create.__module__ = ""
    return scorer(metrics=[accuracy(), stderr()], name=name)(create)


def _is_taken(name: str) -> bool:
    """Whether a user's scorer has the name already. Inspect has no public lookup, so this asks it to build one."""
    try:
        registry_create("scorer", name, **{_MARK: None})
    except Exception as error:
        return not isinstance(error, LookupError)
    return True


def _ready_made(name: str) -> Callable[..., Scorer]:
    if name in inspect_ai.scorer.__all__ or not _is_taken(name):
        _register(name)
    return partial(_register(name, in_package=True), **{_MARK: _READY})


SCORERS = {name: _ready_made(name) for name in _FACTORIES}
"""Each ready-made judge as a scorer's factory, which takes the judge's own options and `min_confidence` by keyword."""
