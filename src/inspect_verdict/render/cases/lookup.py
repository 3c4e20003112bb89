"""One case in full, as `verdict show --case` finds and prints it."""

import textwrap
from collections.abc import Iterator, Mapping
from itertools import groupby

from click import style
from msgspec import Struct
from msgspec.structs import asdict

from inspect_verdict.base import VerdictError, suggest
from inspect_verdict.evidence import Amendment, Attempt, Detail, Report, RunInfo, TokenUsage, Turn
from inspect_verdict.judging import from_json
from inspect_verdict.render.cases.verdicts import verdict_lines, verdict_view
from inspect_verdict.render.escaping import for_terminal, one_line
from inspect_verdict.render.run_names import run_heading, variants


class ShownAttempt(Struct, frozen=True):
    """One attempt, with its texts and the location of its log."""

    attempt: Attempt
    detail: Detail
    location: str


class ShownCase(Struct, frozen=True):
    """One case of one run, with every attempt in order."""

    run: RunInfo
    attempts: list[ShownAttempt]


def find_case(report: Report, case_id: str) -> list[ShownCase]:
    """Read a case from every run that has it."""
    found = []
    for run in report.runs:
        if attempts := [attempt for attempt in run.attempts if attempt.case_id == case_id]:
            details = {id(attempt): detail for attempt, detail in report.details(attempts)}
            shown = [ShownAttempt(a, details[id(a)], report.logs[a.log].location) for a in attempts]
            found.append(ShownCase(run.info, shown))
    if found:
        return found
    if any(case_id in run.info.absent_ids for run in report.runs):
        raise VerdictError(f"The case {case_id!r} was planned but has no attempt in the logs.")
    known = dict.fromkeys(attempt.case_id for run in report.runs for attempt in run.attempts[:10_000])
    raise VerdictError(f"There is no case {case_id!r}. {suggest(case_id, known)}")


def case_text(cases: list[ShownCase]) -> str:
    """A case in each run that has it: its input, and each attempt's turns, answer and judgments."""
    lines, variant = [], variants([case.run for case in cases])
    for case in cases:
        last = case.attempts[-1]
        heading = style(one_line(run_heading(case.run, variant[case.run.id])), bold=True)
        lines.append(f"case {style(one_line(last.attempt.case_id), bold=True)} of {heading}")
        lines += _field("tags", ", ".join(last.attempt.tags))
        lines += _field("source", last.attempt.source_id)
        # What a system retrieved can differ from one attempt to the next, and is then shown with each.
        shared = len({shown.detail.context for shown in case.attempts if shown.attempt.retry is None}) < 2
        lines += _context(last.detail) if shared else []
        lines += _field("input", last.detail.input)
        lines += _field("target", "\n".join(last.detail.target))
        for epoch, trial in groupby(case.attempts, lambda shown: shown.attempt.epoch):
            attempts = list(trial)
            for number, shown in enumerate(attempts, 1):
                lines += ["", style(f"epoch {epoch}, attempt {number} of {len(attempts)}", bold=True)]
                lines += _attempt(shown, shared)
        lines.append("")
    return "\n".join(lines).rstrip()


def _context(detail: Detail) -> list[str]:
    return _field("context", "\n\n".join(detail.context) or "(nothing was retrieved)" * detail.retrieved)


def _turn(turn: Turn) -> Iterator[str]:
    said = "\n".join(filter(None, (turn.text, turn.error and f"error: {turn.error}")))
    yield from _field("result", f"{turn.tool}: {said or '(empty)'}") if turn.tool else _field(one_line(turn.role), said)
    yield from (line for call in turn.calls for line in _field("call", call))


def _attempt(shown: ShownAttempt, shared_context: bool) -> Iterator[str]:
    attempt, detail = shown.attempt, shown.detail
    yield from () if shared_context else _context(detail)
    yield from (line for turn in detail.turns for line in _turn(turn))
    yield from _field("answer", detail.answer)
    yield from _field("cancelled" if attempt.result.cancelled else "error", detail.error)
    yield from _field("limit", detail.limit)
    yield from _field("invalidated", _amendment(detail.invalidation) if detail.invalidation else None)
    statuses = {score.check: score.status for score in attempt.result.scores}
    for score in detail.scores:
        reason = f"\n{score.reason}" if score.reason and score.reason != detail.answer else ""
        text = f"{score.scorer}: {statuses.get(score.scorer) or score.value}{reason}"
        if score.verdict:
            tree = "\n".join(verdict_lines(verdict_view(from_json(score.verdict)), score.scorer))
            # A score that someone edited no longer is what its verdict says, so both are shown.
            text = tree if statuses.get(score.scorer) else f"{score.scorer}: {score.value}, in place of\n{tree}"
        yield from _field("judgment", text)
        yield from _field("history", "\n".join(map(_amendment, score.history)))
    yield from _field("usage", _usage(detail.model_usage) or (None if attempt.retry is not None else "not reported"))
    yield from _field("by role", _usage(detail.role_usage))
    seconds = None if detail.total_time is None else f"{detail.total_time:g} s"
    yield from _field("time", ", ".join(filter(None, (detail.started_at, seconds))))
    retry = "" if attempt.retry is None else f", error_retries[{attempt.retry}]"
    yield from _field("log", f"{shown.location}, {detail.member}{retry}")


def _field(name: str, text: str | None) -> list[str]:
    if not text:
        return []
    return [f"  {style(name.ljust(11), dim=True)}  {textwrap.indent(for_terminal(text), ' ' * 15).lstrip(' ')}"]


def _amendment(change: Amendment) -> str:
    parts = (change.value, change.author and f"by {change.author}", change.timestamp and f"at {change.timestamp}")
    return (" ".join(filter(None, parts)) or "no author recorded") + (f": {change.reason}" if change.reason else "")


def _usage(usage: Mapping[str, TokenUsage]) -> str:
    return "\n".join(
        f"{name}: "
        + ", ".join(
            f"{n:,} {kind.replace('_tokens', '').replace('_', ' ')}"
            for kind, n in asdict(used).items()
            if n is not None
        )
        + " tokens"
        for name, used in usage.items()
    )
