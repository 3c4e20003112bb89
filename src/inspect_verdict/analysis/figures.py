"""A run's figure case by case, as the gate reads it, and several runs' cases side by side."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from inspect_verdict.base import Location
from inspect_verdict.decide import (
    STATE_DIRECTION,
    Assessment,
    Cause,
    LoadedPolicy,
    Measurement,
    Outcome,
    Scope,
    Scorecard,
    Standing,
    build_scorecard,
    figure,
    headline_of,
    measure,
    scopes_of,
    waivers,
    why_incomparable,
)
from inspect_verdict.evidence import Report, Run, RunInfo, as_report

Evidence = Report | Location | Sequence[Location]
Floats = NDArray[np.float64]
CONFIDENCE = 0.95
NO_DIRECTION = f"the log does not say whether higher or lower is better. {STATE_DIRECTION}"
USE_THE_MEAN = 'To use the mean of the cases instead, set metric = "mean" (--metric mean).'


def report_of(evidence: Evidence) -> Report:
    """Load evidence that is a report, or one or more paths of logs, folders of logs and stored reports."""
    return (
        Report.load(*evidence)
        if isinstance(evidence, Sequence) and not isinstance(evidence, str)
        else as_report(evidence)
    )


@dataclass(frozen=True)
class CheckValues:
    """One check of one run: its figure, and what each case adds to it."""

    card: Scorecard
    scope: Scope

    @property
    def info(self) -> RunInfo:
        return self.card.run.info

    @property
    def from_log(self) -> bool:
        """Whether only the log holds the figure, so that no case has a share of it."""
        return self.scope.column.from_log

    @cached_property
    def measurement(self) -> Measurement:
        return measure(self.scope, self.card.policy.confidence or CONFIDENCE)

    @cached_property
    def values(self) -> Floats:
        """The gate's figure of each case alone, or NaN where there is none."""
        scope = self.scope
        alone = {
            result: figure(dataclasses.replace(scope, cases=scope.cases[:1], results=[result], unnamed=0)).value
            for result in ([] if self.from_log else scope.counts)
        }
        return np.array(list(map(alone.get, scope.results)), dtype=float)

    @cached_property
    def in_count(self) -> NDArray[np.bool_]:
        """Whether each case is in the count, as all are but the waived and those that are not applicable."""
        return np.array([result.outcome is not Outcome.NOT_APPLICABLE for result in self.scope.results], dtype=bool)

    @property
    def unmeasured(self) -> int:
        """The cases that the figure lacks."""
        lacking = self.scope.count(lambda result: bool(result.cause))
        return self.scope.unnamed + (lacking if self.from_log else int((self.in_count & np.isnan(self.values)).sum()))

    @property
    def logged_note(self) -> str:
        return (
            f"{self.info.task}: {self.scope.column.meaning.metric} is read from the log and has no value for each case"
        )

    def why_incomparable(self, earlier: "CheckValues") -> str | None:
        """Why the gate would not compare this with `earlier`."""
        rules, was, now = self.card.policy.baseline, earlier.scope.column.meaning, self.scope.column.meaning
        if (was.reducer, was.metric) != (now.reducer, now.metric) and self.info.epochs == earlier.info.epochs:
            both = earlier.measurement.value is not None and self.measurement.value is not None
            if both and (was.reduces or now.reduces or earlier.from_log or self.from_log):
                return f"its figure changed from {was.metric} under {was.reducer} to {now.metric} under {now.reducer}"
        # `all_checks` has no grader of its own.
        joint = self.scope.column.check is None and self.scope.column.reader is not None
        olds = {column.requirement.name: column.meaning for column in earlier.card.columns}
        parts = [
            (olds[c.requirement.name], c.meaning) for c in self.card.columns if c.check and c.requirement.name in olds
        ]
        allowed = bool(rules and rules.allow_engine_change)
        found = (
            why_incomparable(*pair, earlier.info, self.info, allowed) for pair in (parts if joint else [(was, now)])
        )
        return next((problem for some in found for problem, _ in some), None)


def check_values(card: Scorecard, loaded: LoadedPolicy) -> list[CheckValues]:
    """Each required check of a run, with the task's headline first. A graded score needs no pass mark here."""
    graded = {c.requirement.name for c in card.columns if any(r.cause is Cause.GRADED for r in set(c.results))}
    if graded:
        card = build_scorecard(
            card.run, loaded.in_force, loaded.manifest_for(card.run.info.task), without_pass_mark=graded
        )
    headline = (headline_of(card.run.info, card.policy.metric) or [None])[0]
    checks = [CheckValues(card, scope) for scope in scopes_of(card) if scope.name == "all"]
    return sorted(checks, key=lambda one: one.scope.check != headline)


def gaps_in(assessments: Iterable[Assessment]) -> list[str]:
    """What the gate found missing from the evidence itself. A score that only lacks a pass mark is not missing."""
    wanted = ("runs_present", "task_run", "task_listed", "run_complete", "readable", "coverage")
    return [
        found.problem
        for one in assessments
        if one.criterion in wanted and one.status is not Standing.MET and not one.advisory
        for found in one.findings
        if found.kind != "note" and found.code != Cause.GRADED
    ]


class CaseTable:
    """Gives each case a column, by its content, so that runs pair however their cases are numbered."""

    def __init__(self) -> None:
        self.ids: list[str] = []
        self._sources: list[str] = []
        self._columns: dict[tuple[str, int], int] = {}

    def places(self, card: Scorecard) -> NDArray[np.intp]:
        """Each case's column, or -1 for one that never ran. Identical cases pair in the order of their ids."""
        seen: dict[str, int] = {}
        places = []
        for case in card.cases:
            seen[case.digest] = twin = seen.get(case.digest, -1) + 1
            place = self._columns.setdefault((case.digest, twin), len(self.ids)) if case.digest else -1
            if place == len(self.ids):
                self.ids.append(case.id)
                self._sources.append(case.source)
            elif place >= 0:
                self.ids[place] = case.id
            places.append(place)
        return np.array(places, dtype=np.intp)

    def rows(self, runs: Sequence[tuple[NDArray[np.intp], NDArray[np.generic]]]) -> Floats:
        """A row for each run's places and numbers, with NaN for the cases that it lacks."""
        table = np.full((len(runs), len(self.ids)), np.nan)
        for row, (places, numbers) in zip(table, runs, strict=True):
            row[places[places >= 0]] = numbers[places >= 0]
        return table

    @property
    def sources(self) -> NDArray[np.intp]:
        """The number of each column's source."""
        return np.unique(np.array(self._sources, dtype=str), return_inverse=True)[1]


def scale_of(checks: Sequence[CheckValues]) -> tuple[float, float]:
    """The range of a figure: the policy's `scale`, or 0 to 1 widened to hold every score."""
    meaning = checks[0].scope.column.meaning
    is_share = meaning.is_judge or (meaning.reduces and meaning.reducer.startswith(("pass_", "at_least")))
    if meaning.requirement.scale and not is_share:
        return meaning.requirement.scale
    seen = np.concatenate(
        [[0.0, 1.0], *([one.measurement.value or 0.0] if one.from_log else one.values for one in checks)]
    )
    return float(np.nanmin(seen)), float(np.nanmax(seen))


def variant_settings(runs: Sequence[Run], together: Callable[[RunInfo], Hashable]) -> dict[str, dict[str, str]]:
    """For each run's id, the settings that tell apart those runs of its task that are `together`."""
    groups, differing = defaultdict(list), defaultdict[str, set[str]](set)
    for run in runs:
        groups[run.info.task, together(run.info)].append(run.info.settings)
    for (task, _), (first, *others) in groups.items():
        differing[task].update(key for other in others for key, _ in first.items() ^ other.items())
    infos = (run.info for run in runs)
    return {i.id: {key: i.settings[key] for key in sorted(differing[i.task] & i.settings.keys())} for i in infos}


def with_settings(name: str, settings: dict[str, str]) -> str:
    """A name with the settings that make it a variant, such as `quiz (lang=fr)`."""
    shown = ", ".join(f"{key.rpartition('.')[2]}={value}" for key, value in settings.items())
    return f"{name} ({shown})" if shown else name


def waiver_notes(cards: Iterable[Scorecard], loaded: LoadedPolicy) -> list[str]:
    """The gate's note on each waiver of a case in these runs, with its task and its reason, and none twice."""
    assessed = waivers(list(cards), loaded.policy.waivers, loaded.in_force.waivers)
    return list(dict.fromkeys(f"{one.task}: {found.message}" for one in assessed if one.task for found in one.findings))
