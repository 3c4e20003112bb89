"""What every view says of a result, apart from single cases. Its text is not yet escaped."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from msgspec import Struct

from inspect_verdict.base import count, listing, percent
from inspect_verdict.decide import (
    ALL_CHECKS,
    AcceptancePolicy,
    Answer,
    Assessment,
    Finding,
    FindingKind,
    Repeats,
    Scorecard,
    Standing,
)
from inspect_verdict.evidence import RunInfo
from inspect_verdict.render.marks import ANSWERS, KINDS, Mark, Tone


class Reason(NamedTuple):
    """One line of the explanation. `finding` is its place among the outline's findings, if it is one.

    An `echo` is a gap in the evidence that an earlier line already gave for another check or slice.
    """

    mark: Mark
    lead: str
    rest: str = ""
    finding: int | None = None
    where: str = ""
    echo: bool = False


class Plot(Struct, frozen=True, kw_only=True):
    """A value and its interval against a threshold, on an axis from `ends[0]` to `ends[1]`, with each one's label.

    A threshold that is a `ceiling` is missed by the values above it.
    """

    value: float | None
    label: str
    interval: tuple[float, float] | None
    interval_label: str
    threshold: float | None
    threshold_label: str
    ends: tuple[float, float]
    end_labels: tuple[str, str]
    ceiling: bool = False


class Part(NamedTuple):
    """One segment of a bar of cases."""

    size: int
    label: str
    tone: Tone


class Row(Struct, frozen=True, kw_only=True):
    """One check in one scope. `standing` is None where nothing was decided, and `findings` are those behind it."""

    check: str
    scope: str
    standing: Standing | None
    findings: tuple[Finding, ...]
    plots: tuple[Plot, ...]
    parts: tuple[Part, ...]
    cells: dict[str, str]
    summary: str
    aside: str = ""
    advisory: bool = False

    @property
    def name(self) -> str:
        return self.check if self.scope == "all" else f"{self.check} in {self.scope}"


class Section(Struct, frozen=True, kw_only=True):
    """The rows of one run, or of one pair of runs. `axis` says what the plots show.

    `run` is the id of the run, or of the candidate. `heading` names it in a terminal, with its answer among several.
    """

    run: str
    heading: tuple[str, ...]
    title: str
    subtitle: str
    axis: str
    rows: tuple[Row, ...]
    notes: tuple[str, ...] = ()


class TaskRow(NamedTuple):
    """One task of a suite, in a line. `run` is None if it has no run."""

    task: str
    run: str | None
    mark: Mark
    cells: dict[str, str]


class Outline(Struct, frozen=True, kw_only=True):
    """`answer` is None for a comparison that only describes. `subjects` and `record` are labelled facts."""

    command: str
    answer: Answer | None
    headline: str
    findings: tuple[Finding, ...]
    runs: dict[str, str] = {}
    tasks: tuple[TaskRow, ...] = ()
    sections: tuple[Section, ...] = ()
    subjects: tuple[tuple[str, str], ...] = ()
    record: tuple[tuple[str, str], ...] = ()
    policy: str = ""

    @property
    def mark(self) -> Mark:
        return ANSWERS[self.answer] if self.answer else Mark("Comparison", "neutral")

    @property
    def exit_code(self) -> int:
        return self.answer.exit_code if self.answer else 0

    @property
    def task_columns(self) -> list[str]:
        """The columns of the table of tasks that hold anything."""
        return [name for name in (self.tasks[0].cells if self.tasks else ()) if any(r.cells[name] for r in self.tasks)]

    def reasons(self) -> list[Reason]:
        """Each finding, worst first. Where nothing blocks, what each check measured comes before them."""
        reasons = []
        if self.answer in (None, Answer.ACCEPT) and not self.tasks:
            mark = Mark("Met", "good") if self.answer else Mark("Change", "neutral")
            for section in self.sections:
                where = section.title if len(self.runs) > 1 else ""
                rows = (row for row in section.rows if row.standing or (row.scope == "all" and row.check != ALL_CHECKS))
                reasons += [Reason(mark, f"{row.name}: {row.summary}", where=where) for row in rows if not row.advisory]
        seen = set()
        for number, finding in enumerate(self.findings):
            where = self.runs.get(finding.run or "", "") if len(self.runs) > 1 else ""
            cause = (finding.kind, finding.code, finding.run)
            echo = finding.kind is not FindingKind.QUALITY and finding.check is not None and cause in seen
            seen.add(cause)
            lead = finding.message[: len(finding.problem) + 1]
            reasons.append(
                Reason(
                    KINDS[finding.kind], lead, finding.message[len(finding.problem) + 1 :].strip(), number, where, echo
                )
            )
        return sorted(reasons, key=lambda reason: reason.echo)


def run_title(info: RunInfo) -> str:
    return f"{info.task} on {info.model}"


def run_time(info: RunInfo) -> str:
    return f"{info.created[:16].replace('T', ' ')} UTC" if info.created else "undated"


def run_heading(info: RunInfo) -> str:
    return f"{run_title(info)}, {run_time(info)}" + (f", {info.epochs} epochs" if info.epochs > 1 else "")


def standing_of(own: Sequence[Assessment], wider: Sequence[Assessment]) -> tuple[Standing | None, tuple[Finding, ...]]:
    """A row's standing from its `own` assessments, and the findings behind it, which may be those of `wider` ones."""
    standing = Standing.worst(own) if own else None
    if standing in (None, Standing.MET):
        return standing, ()
    found = ([f for one in group for f in one.findings if f.kind is not FindingKind.NOTE] for group in (own, wider))
    return standing, tuple(next(filter(None, found), ()))


def run_record(role: str, card: Scorecard) -> list[tuple[str, str]]:
    """What identifies a run, for someone who has to find or repeat it."""
    info = card.run.info
    graders = [f"{column.check.name} {column.check.grader}" for column in card.columns if column.check]
    facts = {
        role: f"{run_title(info)}, {run_time(info)}, {count(info.epochs, 'epoch')}, status {info.status}",
        "Manifest": f"{info.manifest.digest}, split {info.manifest.split}" if info.manifest else "",
        "Graders": ", ".join(graders),
        "Logs": ", ".join(info.logs),
    }
    return [(name, fact) for name, fact in facts.items() if fact]


def policy_text(policy: AcceptancePolicy) -> str:
    return msgspec.json.format(msgspec.json.encode(policy.settings())).decode()


def repeat_notes(subject: str, repeats: Repeats | None) -> list[str]:
    """A note with pass^k for the first few k and the last, and the flaky cases, if there are several epochs."""
    if not (repeats and (repeats.cases or repeats.flaky)):
        return []
    curve = [
        f"pass^{k} {percent(chance)}"
        for k, chance in enumerate(repeats.pass_k, 1)
        if k <= 3 or k == len(repeats.pass_k)
    ]
    flaky = f"{count(len(repeats.flaky), 'flaky case')}: {listing(repeats.flaky)}" if repeats.flaky else "no flaky case"
    return [f"{subject}: {', '.join(curve)}; {flaky}" if curve else f"{subject}: {flaky}"]
