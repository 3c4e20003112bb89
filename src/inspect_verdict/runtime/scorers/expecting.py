"""`expect`: the way into assertions from a test. Inspect is loaded only for a judge that needs it."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import anyio

from inspect_verdict.base import VerdictError
from inspect_verdict.cases import Case, ToolCall, calls_of, text_of
from inspect_verdict.judging import (
    GRADER_ROLE,
    Evaluation,
    Expectation,
    Judgment,
    Jury,
    Kind,
    Member,
    Panel,
    Plan,
    Seat,
    Trial,
    Verdict,
    all_pass,
    as_jury,
)


def expect(
    subject: Member | Sequence[Member] | Evaluation | Verdict | Judgment,
    output: str | Trial | None = None,
    *,
    case: Case | None = None,
    input: str = "",
    target: str | float | Sequence[str | float] = (),
    context: str | Sequence[str] | None = None,
    tool_calls: Sequence[ToolCall | dict[str, Any]] | None = None,
    grader: Any = None,
    workspace: str | os.PathLike[str] | None = None,
) -> Expectation:
    """Judge an output in a test, and assert on the result. The result is true only for a pass.

    Args:
        subject: A judge, a jury or a function; a list of them, all of which must pass; or a stored result.
        output: The answer to judge, or a whole `Trial`. It may be left out when there is a `workspace`.
        case: The case that was answered, in place of `input` and `target`.
        input: The question.
        target: The expected answer, or several that are each enough.
        context: The texts that were retrieved. An empty list means that none were.
        tool_calls: The calls that were made, as `ToolCall`s or as the dicts that providers return.
        grader: The model that model judges call, or a dict with one for each role.
        workspace: A folder for judges of files and commands, which work on a copy. Commands run on this machine.
    """
    of_case = {"input": input or None, "target": _texts(target) or None}
    of_trial = {"case": case, **of_case, "context": context, "tool_calls": tool_calls}
    if isinstance(subject, Judgment):
        subject = Verdict(Plan("judgment", not_applicable="the judge said so"), subject)
    if isinstance(subject, Verdict | Evaluation):
        _refuse("A stored result", output=output, **of_trial, grader=grader, workspace=workspace)
        stored = subject if isinstance(subject, Evaluation) else Evaluation(subject)
        return Expectation(stored, bool(stored.verdict.requirement) or stored.verdict.plan.kind is Kind.ROSTER)
    if isinstance(output, Trial):
        _refuse("A Trial", **of_trial)
        trial = output
    elif isinstance(output, str) or (output is None and workspace is not None):
        if case is not None:
            _refuse("A case", **of_case)
        retrieved = None if context is None else _texts(context)
        case = case or Case(input=input, target=_texts(target), context=retrieved or ())
        trial = Trial(case, output or "", calls_of(tool_calls), retrieved=retrieved)
    else:
        raise VerdictError('Give the output to judge as text, as in expect(judge, "Paris", target="Paris").')
    jury = _all_of(subject) if isinstance(subject, Sequence) and not isinstance(subject, str) else as_jury(subject)
    run = _runner(jury, trial, grader, workspace)
    return Expectation(partial(_in_own_thread, run), bool(jury.plan.requirement) or jury.plan.kind is Kind.ROSTER)


def _refuse(holder: str, **arguments: object) -> None:
    if given := [name for name, value in arguments.items() if value is not None]:
        raise VerdictError(f"{holder} is complete as it is, so {' and '.join(given)} would be ignored. Give only one.")


def _all_of(members: Sequence[Member]) -> Jury:
    """A panel that passes when every member does. Members with the same name are numbered."""
    seen: Counter[str] = Counter()
    seats = []
    for jury in map(as_jury, members):
        seen[name := jury.plan.name] += 1
        seats.append(Seat(jury, name if seen[name] == 1 else f"{name}_{seen[name]}"))
    return Panel(seats, all_pass(), name="all", not_applicable="exclude", concurrent=False)


def _runner(jury: Jury, trial: Trial, grader: Any, workspace: str | os.PathLike[str] | None) -> Callable[[], Verdict]:
    if grader is None and jury.plan.roles and trial.services.grader is None:
        raise VerdictError(f'{jury.plan.name} calls a model. Name one: expect(..., grader="PROVIDER/MODEL").')
    if grader is None and workspace is None:
        return partial(anyio.run, jury, trial)
    if workspace is not None and not os.path.isdir(workspace):
        raise VerdictError(f"The workspace {os.fspath(workspace)!r} is not a folder.")
    from inspect_verdict.runtime.scorers.single_trial import judge_in_inspect

    roles = {} if grader is None else grader if isinstance(grader, dict) else {GRADER_ROLE: grader}
    return partial(judge_in_inspect, jury, trial, roles, None if workspace is None else Path(workspace).resolve())


def _texts(given: object) -> tuple[str, ...]:
    items = given if isinstance(given, Iterable) and not isinstance(given, str | dict) else [given]
    return tuple(filter(None, map(text_of, items)))


def _in_own_thread(run: Callable[[], Verdict]) -> Verdict:
    """Run a judge in another thread, since an async test already has an event loop in this one."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(run).result()
