"""The outline: what every view says of a result, apart from single cases. Its text is not yet escaped."""

from collections.abc import Iterator, Sequence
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
from inspect_verdict.render.badges import ANSWERS, KINDS, Badge, Tone
from inspect_verdict.render.outlines.charts import Chart
from inspect_verdict.render.run_names import run_time, run_title

_EXCEPTIONS = frozenset({"waived", "waiver_expired", "waiver_unused", "overruled", "edits_accepted"})
"""The codes of the notes that say where someone changed what counts. A reviewer must see each one."""


class Reason(NamedTuple):
    """One line of the explanation: a `lead` sentence and the `rest`, about the run named by `where`.

    `finding` is its place among the outline's findings, if it is one. It is `repeated` if an earlier line gave the
    same gap for another check or slice, and an `exception` if it tells of a waiver, an override or an edited score.
    """

    badge: Badge
    lead: str
    rest: str = ""
    finding: int | None = None
    where: str = ""
    repeated: bool = False
    exception: bool = False


class Plot(Struct, frozen=True, kw_only=True):
    """A value and its interval against a threshold, on an axis from `ends[0]` to `ends[1]`, with each one's label.

    `name` says which figure it is. A threshold that is a `ceiling` is missed by the values above it.
    """

    name: str
    value: float | None
    label: str
    interval: tuple[float, float] | None
    interval_label: str
    threshold: float | None
    threshold_label: str
    ends: tuple[float, float]
    end_labels: tuple[str, str]
    ceiling: bool = False


class Segment(NamedTuple):
    """One segment of a bar of cases."""

    size: int
    label: str
    tone: Tone


class CheckRow(Struct, frozen=True, kw_only=True):
    """The result of one check, over all cases or over one slice.

    `standing` is None where nothing was decided, and `findings` are those behind it.
    """

    check: str
    scope: str
    standing: Standing | None
    findings: tuple[Finding, ...]
    plots: tuple[Plot, ...]
    parts: tuple[Segment, ...]
    cells: dict[str, str]
    summary: str
    aside: str = ""
    advisory: bool = False

    @property
    def name(self) -> str:
        return self.check if self.scope == "all" else f"{self.check} in {self.scope}"


class RunSection(Struct, frozen=True, kw_only=True):
    """The checks of one run, or of one pair of runs. `axis` says what the plots show.

    `run` is the id of the run, or of the candidate, and `heading` names it in a terminal. Among several runs, `badge`
    is its own decision.
    """

    run: str
    badge: Badge | None
    heading: tuple[str, ...]
    title: str
    subtitle: str
    axis: str
    rows: tuple[CheckRow, ...]
    notes: tuple[str, ...] = ()


class TaskRow(NamedTuple):
    """One task of a suite, as a row of its table. `run` is None if it has no run."""

    task: str
    run: str | None
    badge: Badge
    cells: dict[str, str]


class AnalysisSection(Struct, frozen=True, kw_only=True):
    """One part of an analysis: a chart, a table and some facts, any of which may be absent.

    The table's first `text_columns` hold text, and the rest numbers. Only the page shows the chart, and a table that is
    `folded` under that label. The other views show the `sparkline` in their place.
    """

    title: str = ""
    chart: Chart | None = None
    sparkline: str = ""
    rows: tuple[dict[str, str], ...] = ()
    text_columns: int = 1
    folded: str = ""
    facts: tuple[Reason, ...] = ()


class Outline(Struct, frozen=True, kw_only=True):
    """All that the views say of one result.

    `answer` is None where nothing is decided. An analysis has a `conclusion` in its place, such as "Choose lab/a".
    `runs` has each run's name under its id. `subjects` and `record` are labelled facts for the top and the foot.
    """

    command: str
    headline: str
    answer: Answer | None = None
    conclusion: Badge | None = None
    findings: tuple[Finding, ...] = ()
    runs: dict[str, str] = {}
    tasks: tuple[TaskRow, ...] = ()
    sections: tuple[RunSection, ...] = ()
    analysis: tuple[AnalysisSection, ...] = ()
    notes: tuple[str, ...] = ()
    subjects: tuple[tuple[str, str], ...] = ()
    record: tuple[tuple[str, str], ...] = ()
    policy: str = ""

    @property
    def badge(self) -> Badge:
        return ANSWERS[self.answer] if self.answer else self.conclusion or Badge("Comparison", "neutral")

    @property
    def exit_code(self) -> int:
        return self.answer.exit_code if self.answer else 0

    def reasons(self) -> list[Reason]:
        """Each finding, worst first. Where nothing blocks, what each check measured comes before them."""
        reasons = list(self._results()) if self.answer in (None, Answer.ACCEPT) and not self.tasks else []
        seen = set()
        for place, finding in enumerate(self.findings):
            cause, end = (finding.kind, finding.code, finding.run), len(finding.problem) + 1
            reason = Reason(
                KINDS[finding.kind],
                lead=finding.message[:end],
                rest=finding.message[end:].strip(),
                finding=place,
                where=self.runs.get(finding.run or "", "") if len(self.runs) > 1 else "",
                repeated=finding.kind is not FindingKind.QUALITY and finding.check is not None and cause in seen,
                exception=finding.code in _EXCEPTIONS,
            )
            reasons.append(reason)
            seen.add(cause)
        return sorted(reasons, key=lambda reason: reason.repeated and not reason.exception)

    def _results(self) -> Iterator[Reason]:
        badge = Badge("Met", "good") if self.answer else Badge("Change", "neutral")
        for section in self.sections:
            where = section.title if len(self.runs) > 1 else ""
            for row in section.rows:
                if not row.advisory and (row.standing or (row.scope == "all" and row.check != ALL_CHECKS)):
                    yield Reason(badge, f"{row.name}: {row.summary}", where=where)


def fact(word: str, tone: Tone, text: str) -> Reason:
    """A line of an analysis, with the badge that stands before it."""
    return Reason(Badge(word.capitalize(), tone), text)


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
    return [(name, text) for name, text in facts.items() if text]


def policy_text(policy: AcceptancePolicy) -> str:
    """The policy as indented JSON."""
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
