"""History: a figure over time, its lasting shifts, and the cases that broke or are flaky."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from inspect_verdict.analysis.figures import (
    USE_THE_MEAN,
    CaseTable,
    CheckValues,
    Evidence,
    Floats,
    check_values,
    report_of,
    variant_settings,
    waiver_notes,
    with_settings,
)
from inspect_verdict.analysis.stability import broken_cases, flaky_cases, mean_where_measured
from inspect_verdict.base import Location, VerdictError, count, listing, paused_collector
from inspect_verdict.decide import AcceptancePolicy, LoadedPolicy, as_policy, pair_cases, runs_that_count
from inspect_verdict.evidence import RunInfo
from inspect_verdict.stats import level_changes

_FEWEST_RUNS = 4


class RunPoint(Struct, frozen=True):
    """One run's figure, as the gate reports it. `unmeasured` cases are among its `cases`, and not in its `value`."""

    run: str
    time: str
    model: str
    log: str
    value: float | None
    interval: tuple[float, float] | None
    cases: int
    unmeasured: int


class Shift(Struct, frozen=True):
    """A move to a new level, at its first `run`. `delta` is the move on the cases measured both before and after.

    `broke` are the cases that mostly passed before and mostly failed after, and `fixed` the reverse.
    """

    run: str
    time: str
    delta: float
    broke: tuple[str, ...]
    fixed: tuple[str, ...]


class SetupChange(Struct, frozen=True):
    """A run whose `cases`, `grader`, `model` or `settings` differ from the last. No case pairs across a `grader`."""

    run: str
    time: str
    kind: str
    message: str


class Series(Struct, frozen=True, kw_only=True):
    """One check of one task over time. `model` is null for a series across models.

    `changes` lasted. `blips` are single runs that stand out, and may be the newest, which is too early to call.
    A series is not `searched` if it has too few comparable runs, or its figure is only in the log.
    """

    task: str
    check: str
    model: str | None
    metric: str
    better: str | None
    searched: bool
    points: tuple[RunPoint, ...]
    changes: tuple[Shift, ...]
    blips: tuple[Shift, ...]
    events: tuple[SetupChange, ...]
    flaky: tuple[str, ...]
    broken: tuple[str, ...]
    notes: tuple[str, ...]


class RunHistory(Struct, frozen=True, kw_only=True):
    """Every series in the evidence."""

    schema: str = "inspect-verdict.history/v1"
    series: tuple[Series, ...]


@paused_collector()
def history(
    evidence: Evidence, policy: AcceptancePolicy | Location | None = None, *, across_models: bool = False
) -> RunHistory:
    """Follow each task's figures over time, and find the runs at which they shifted.

    Args:
        evidence: A report, or paths of logs, folders of logs or stored reports.
        policy: A policy, or the path of one. It says which checks count and how they are read.
        across_models: Put every model's runs in one series, as for checkpoints. By default each model has its own.
    """
    loaded = LoadedPolicy.load(as_policy(policy))
    report, _ = loaded.with_overrides(runs_that_count(report_of(evidence), loaded.policy))
    settings = variant_settings(report.runs, lambda info: (info.model, info.launch or info.id))
    builders: dict[tuple[str, str, str], _SeriesBuilder] = defaultdict(_SeriesBuilder)
    runs = sorted(report.runs, key=lambda run: (run.info.created, run.info.first_attempt))
    alternating = _alternating_settings([run.info for run in runs])
    for run in runs:
        own = settings[run.info.id] | {k: v for k, v in run.info.settings.items() if (run.info.task, k) in alternating}
        task, model = with_settings(run.info.task, dict(sorted(own.items()))), "" if across_models else run.info.model
        for check in check_values(loaded.scorecard(run), loaded):
            builders[task, model, check.scope.check].add(check, waiver_notes([check.card], loaded))
    if not builders:
        raise VerdictError("The evidence holds no scored run that the policy counts, so it has no history.")
    ordered = sorted(builders.items(), key=lambda item: item[0][:2])
    return RunHistory(
        series=tuple(builder.series(task, model or None, check) for (task, model, check), builder in ordered)
    )


def _alternating_settings(runs: Sequence[RunInfo]) -> set[tuple[str, str]]:
    """The tasks and settings whose values keep coming back, which marks variants that are launched apart."""
    groups, found = defaultdict(list), set()
    for info in runs:
        groups[info.task, info.model].append(info.settings)
    for (task, _), settings in groups.items():
        for key in {key for one in settings for key in one if not key.endswith("seed")}:
            turns = [value for value, _ in groupby(one.get(key) for one in settings)]
            if len(turns) >= 2 * len(set(turns)):
                found.add((task, key))
    return found


class _SeriesBuilder:
    """Builds a series run by run. It keeps numbers and not scorecards, so that a year of runs stays small."""

    def __init__(self) -> None:
        self._table = CaseTable()
        self._points: list[RunPoint] = []
        self._events: list[SetupChange] = []
        self._searched: list[RunPoint] = []
        self._values: list[tuple[NDArray[np.intp], Floats]] = []
        self._passes: list[tuple[NDArray[np.intp], Floats]] = []
        self._restarts: list[int] = []
        self._paired: list[bool] = []
        self._waivers: dict[str, None] = {}
        self._last: CheckValues | None = None

    def add(self, run: CheckValues, waivers: Sequence[str]) -> None:
        self._waivers |= dict.fromkeys(waivers)
        info, own = run.info, run.measurement
        point = RunPoint(
            info.id, info.created, info.model, info.logs[-1], own.value, own.value_interval, own.cases, run.unmeasured
        )
        self._points.append(point)
        self._newest = run
        if 2 * run.unmeasured > own.cases or not own.cases:
            return
        known = len(self._table.ids)
        places = self._table.places(run.card)
        self._paired.append(bool(((places >= 0) & (places < known)).any()))
        if self._last:
            found = dict(_setup_changes(self._last, run, np.array_equal(places, self._values[-1][0])))
            self._events += (SetupChange(info.id, info.created, kind, message) for kind, message in found.items())
            self._restarts += [len(self._searched)] * ("grader" in found)
        self._searched.append(point)
        self._values.append((places, run.values))
        self._passes.append((places, np.array([result.rate for result in run.scope.results], dtype=float)))
        self._last = run

    def series(self, task: str, model: str | None, check: str) -> Series:
        values, passes = self._table.rows(self._values), self._table.rows(self._passes)
        changes, blips, flaky, broken = list[Shift](), list[Shift](), list[int](), list[int]()
        if len(values) > 1:
            changes, blips = self._shifts(values, passes)
            current = set(self._passes[-1][0].tolist())
            broken = [case for case in broken_cases(passes[max(self._restarts, default=0) :]) if case in current]
            settled = current.difference(broken)
            flaky = [case for case in flaky_cases(passes, self._restarts) if case in settled]
        last = self._last or self._newest
        return Series(
            task=task,
            check=check,
            model=model,
            metric=last.measurement.metric,
            better=last.measurement.better,
            searched=not last.from_log and self._longest_stretch >= _FEWEST_RUNS,
            points=tuple(self._points),
            changes=tuple(changes),
            blips=tuple(blips),
            events=tuple(self._events),
            flaky=self._ids(flaky),
            broken=self._ids(broken),
            notes=(*self._notes(last), *self._waivers),
        )

    @property
    def _longest_stretch(self) -> int:
        """The most runs under one grader that can be compared. A run whose cases are all new cannot be."""
        spans = pairwise([0, *self._restarts, len(self._searched)])
        return max(1 + sum(self._paired[start + 1 : stop]) for start, stop in spans)

    def _ids(self, cases: Sequence[int]) -> tuple[str, ...]:
        return tuple(self._table.ids[case] for case in cases)

    def _shifts(self, values: Floats, passes: Floats) -> tuple[list[Shift], list[Shift]]:
        """The shifts that lasted, and the single runs that stand out from the level beside them."""

        def shift(before: range, after: range) -> Shift:
            was, now, passed, passing = (
                mean_where_measured(table[runs]) for table in (values, passes) for runs in (before, after)
            )
            moves, point = (now - was)[~np.isnan(now - was)], self._searched[after.start]
            broke, fixed = (
                self._ids(np.flatnonzero((a >= 0.75) & (b <= 0.25)).tolist())
                for a, b in ((passed, passing), (passing, passed))
            )
            return Shift(point.run, point.time, round(float(moves.sum()) / max(len(moves), 1), 12), broke, fixed)

        changes, blips = level_changes(values, self._table.sources, self._restarts)
        return [shift(*runs) for runs in changes], [shift(*runs) for runs in blips]

    def _notes(self, last: CheckValues) -> Iterator[str]:
        if last.from_log:
            yield f"{last.logged_note}, so no change was looked for. {USE_THE_MEAN}"
        elif len(self._paired) > 1 and not any(self._paired):
            yield "No case is the same in two runs, so no change was looked for. Cases pair by their content."
        elif self._longest_stretch < _FEWEST_RUNS:
            yield f"A lasting change takes {_FEWEST_RUNS} comparable runs to show. For two, use `verdict compare`."
        if partial := sum(bool(point.unmeasured) for point in self._points):
            skipped = len(self._points) - len(self._searched)
            aside = f" {skipped:,} with most of them unmeasured took no part in the search." if skipped else ""
            yield f"{count(partial, 'run')} had unmeasured cases, which count as no move.{aside}"


def _setup_changes(before: CheckValues, after: CheckValues, same_cases: bool) -> Iterator[tuple[str, str]]:
    if obstacle := after.why_incomparable(before):
        yield "grader", obstacle
    if before.info.model != after.info.model:
        yield "model", f"the model changed to {after.info.model}"
    differing = {key.rpartition(".")[2] for key, _ in before.info.settings.items() ^ after.info.settings.items()}
    if changed := differing - {"seed", "withheld"}:
        yield "settings", f"its settings changed: {listing(sorted(changed))}"
    if not same_cases:
        pairing = pair_cases(before.card, after.card)
        kinds = {"added": pairing.added, "removed": pairing.removed, "edited": pairing.changed}
        if words := [f"{count(len(cases), 'case')} {verb}" for verb, cases in kinds.items() if cases]:
            yield "cases", ", ".join(words)
