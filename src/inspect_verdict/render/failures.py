"""The cases that did not pass, with their texts: as a list, in groups, or as a spreadsheet."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from click import style
from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import VerdictError, count, listing, redact, suggest
from inspect_verdict.decide import Decision
from inspect_verdict.render.badges import NOT_PASSED
from inspect_verdict.render.cases.facets import FACETS, METADATA, Facets, facets_of
from inspect_verdict.render.cases.listing import CaseList, CaseView, case_list
from inspect_verdict.render.escaping import one_line
from inspect_verdict.render.layout import case_lines, table
from inspect_verdict.render.spreadsheets import csv_sheet

_BATCH = 500
_MOST_GROUPS = 50
_NONE = "(none)"


class Failure(Struct, frozen=True, kw_only=True):
    """A case that failed or was not measured, with the texts of the attempt that explains why.

    `run_name` is the least that tells its run from the others. `facets` has its values under each way of grouping.
    """

    case: str
    run: str
    run_name: str
    task: str
    model: str
    outcome: str
    checks: tuple[str, ...]
    facets: Facets
    epoch: int | None = None
    input: str | None = None
    question: str | None = None
    context: tuple[str, ...] = ()
    target: str | None = None
    answer: str | None = None
    reason: str | None = None
    error: str | None = None


class FailureGroup(Struct, frozen=True):
    """The cases that share one value. `runs` lines up with `cases`."""

    value: str
    count: int
    cases: tuple[str, ...]
    runs: tuple[str, ...]


def failures_of(decision: Decision) -> list[Failure]:
    """Every case of a decision that did not pass, in natural_key order: the failed ones, and then the unmeasured."""
    cases = case_list(decision)
    places = [place for place, case in enumerate(cases.cases) if case.status.badge in NOT_PASSED]
    found = []
    for start in range(0, len(places), _BATCH):
        views = cases.read(batch := places[start : start + _BATCH])
        found += [_failure(views.get(place) or CaseView(cases.cases[place], ()), cases) for place in batch]
    return sorted(found, key=lambda failure: failure.outcome)


def _failure(view: CaseView, cases: CaseList) -> Failure:
    status = view.case.status
    run = cases.runs[status.run]
    card, checks = run.candidate.card, tuple(check.name for check in status.checks if check.badge in NOT_PASSED)
    failure = Failure(
        case=view.case.id,
        run=card.run.info.id,
        run_name=run.name,
        task=card.run.info.task,
        model=card.run.info.model,
        outcome=status.badge.word.lower(),
        checks=checks,
        facets={name: tuple(map(redact, values)) for name, values in facets_of(view, cases).items()},
    )
    if not view.sides:
        return failure
    shown = view.sides[0].shown_attempt
    scorers = {column.check.scorer for column in card.columns if column.check and column.check.name in checks}
    return replace(
        failure,
        epoch=shown.epoch,
        input=redact(shown.input),
        question=shown.question and redact(shown.question),
        context=tuple(map(redact, shown.context)),
        target=redact(shown.target),
        answer=shown.answer and redact(shown.answer),
        reason="\n".join(score.reason for score in shown.scores if score.reason and score.scorer in scorers) or None,
        error="\n".join(redact(text) for _, text in shown.trouble) or None,
    )


def failure_groups(failures: Sequence[Failure], by: str) -> list[FailureGroup]:
    """The failures in groups, largest first. A case with several values is in several groups.

    Args:
        failures: What to group.
        by: `cause`, `tag`, `stop_reason`, `answer` or a metadata key. Only an answer that repeats makes a group.
    """
    keys = _keys(failures)
    key = next((key for key in (by, by.replace("-", "_"), METADATA + by) if key in keys), None)
    if key is None and failures:
        raise VerdictError(f"The failures cannot be grouped by {by!r}. {suggest(by, keys)}")
    members = defaultdict(list)
    for failure in failures:
        for value in failure.facets.get(key or "", () if key == "answer" else (_NONE,)):
            members[value].append(failure)
    groups = (
        FailureGroup(value, len(own), tuple(one.case for one in own), tuple(one.run for one in own))
        for value, own in members.items()
        if key != "answer" or own[1:]
    )
    return sorted(groups, key=lambda group: -group.count)


def failures_text(failures: Sequence[Failure], by: str | None) -> str:
    """The failures for a terminal: each in a few lines or, with `by`, a table of their groups."""
    failed = sum(failure.outcome == "failed" for failure in failures)
    total = f"{count(len(failures), 'case')} did not pass: {failed:,} failed, {len(failures) - failed:,} unmeasured."
    if not failures:
        return "No case failed or went unmeasured."
    lines = _listed(failures) if by is None else _grouped(failure_groups(failures, by), by)
    hint = one_line(f"Group them with --by: {listing(_keys(failures), 20)}. Whole texts: --json or --csv FILE.")
    return "\n".join([*lines, "", style(total, bold=True), hint]).lstrip("\n")


def failures_csv(failures: Sequence[Failure]) -> bytes:
    """The failures for a spreadsheet, with a column for each way of grouping them."""
    facets = [key for key in _keys(failures) if key != "answer"]
    texts = ("input", "target", "answer", "reason", "error")
    rows = [
        {
            **{name: getattr(failure, name) for name in ("case", "task", "model", "run", "outcome")},
            "epoch": str(failure.epoch or ""),
            **{name: getattr(failure, name) or "" for name in texts},
            "context": "\n\n".join(failure.context),
            **{key: "; ".join(failure.facets.get(key, ())) for key in facets},
        }
        for failure in failures
    ]
    heading = ",".join(f'"{name}"' for name in ("case", "task", "model", "run", "outcome", *texts))
    return csv_sheet(rows) if rows else f"{heading}\r\n".encode("utf-8-sig")


def _keys(failures: Sequence[Failure]) -> list[str]:
    return [*FACETS, *sorted({key for failure in failures for key in failure.facets}.difference(FACETS))]


def _listed(failures: Sequence[Failure]) -> Iterator[str]:
    for failure in failures:
        fields = {name: getattr(failure, name) for name in ("input", "target", "answer", "reason", "error")}
        remark = ", ".join(failure.facets["cause"]) + f" ({failure.run_name})" * bool(failure.run_name)
        yield from case_lines(failure.case, fields | {"input": failure.question or failure.input}, remark)


def _grouped(groups: Sequence[FailureGroup], by: str) -> Iterator[str]:
    rows = [[group.value, listing(group.cases, 4), f"{group.count:,}"] for group in groups[:_MOST_GROUPS]]
    yield from table([by, "such as", "cases"], rows, left=2) or ["No answer is repeated."]
    if rest := len(groups[_MOST_GROUPS:]):
        yield f"  --json has {count(rest, 'smaller group')} more."
