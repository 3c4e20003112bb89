"""Planning a run: how many cases and epochs would find a fall, judged from the noise in a pilot."""

from collections.abc import Iterator, Sequence
from math import isfinite
from statistics import fmean, pvariance

import numpy as np
from msgspec import Struct

from inspect_verdict.analysis.figures import (
    NO_DIRECTION,
    USE_THE_MEAN,
    CaseTable,
    CheckValues,
    Evidence,
    check_values,
    report_of,
    scale_of,
    variant_settings,
    waiver_notes,
    with_settings,
)
from inspect_verdict.base import Location, VerdictError, count
from inspect_verdict.decide import AcceptancePolicy, LoadedPolicy, as_policy, margin_confidence, usage
from inspect_verdict.stats import MOST_SOURCES, cases_needed, gives_fractions, paired_noise

EPOCHS = (1, 2, 4, 8)
_FEWEST_SOURCES, _FEWEST_MOVES = 30, 10


class Design(Struct, frozen=True):
    """The size of one run. The baseline needs the same. `cost` is in dollars, and null if the pilot reports none."""

    epochs: int
    cases: int
    calls: int
    cost: float | None


class TaskPlan(Struct, frozen=True, kw_only=True):
    """The designs for one task, from a pilot of `cases` in `sources`, beside which `unmeasured` ones were left out.

    `between_cases` and `between_epochs` are the variance that a case adds to a change, and null if the pilot cannot
    tell them apart. Only the second shrinks with more epochs.
    """

    task: str
    check: str
    cases: int
    sources: int
    unmeasured: int
    epochs: int
    between_cases: float | None
    between_epochs: float | None
    too_small: bool
    designs: tuple[Design, ...]
    notes: tuple[str, ...]


class SamplePlan(Struct, frozen=True, kw_only=True):
    """The runs that would find a fall of `detect` with the chance `power`. `designs` add up those of the `tasks`."""

    schema: str = "inspect-verdict.plan/v1"
    detect: float
    power: float
    designs: tuple[Design, ...]
    tasks: tuple[TaskPlan, ...]
    notes: tuple[str, ...]


def plan(
    evidence: Evidence,
    candidate: Evidence | None = None,
    *,
    detect: float,
    power: float = 0.8,
    policy: AcceptancePolicy | Location | None = None,
) -> SamplePlan:
    """Work out how many cases and epochs the gate needs to reject a fall, against a baseline with `margin = 0`.

    Args:
        evidence: The pilot: a report, or the path of a log, a folder of logs or a stored report.
        candidate: A second run on the same cases, which shows how two runs differ.
        detect: The fall to find, in the figure's own units: 0.05 is five points of a pass rate.
        power: The chance of finding it.
        policy: A policy, or the path of one. It says how the runs are read, and the confidence.
    """
    if not 0.5 <= power < 1:
        raise VerdictError(f"The power is {power:g}, and must be at least 0.5 and under 1, such as 0.8.")
    if not (isfinite(detect) and detect > 0):
        raise VerdictError(f"The fall to detect is {detect:g}, and must be over 0, such as 0.05.")
    loaded = LoadedPolicy.load(as_policy(policy))
    sides = [_pilots(one, loaded) for one in (evidence, candidate) if one is not None]
    if all(len(side) == 1 for side in sides):
        sides = [dict(zip(sides[0], side.values(), strict=True)) for side in sides]
    tasks, notes = [], []
    for task in sorted({task for side in sides for task in side}):
        runs = [side[task] for side in sides if task in side]
        if any(run.from_log for run in runs):
            notes.append(f"{runs[0].logged_note}, so it has no plan. {USE_THE_MEAN}")
        else:
            tasks.append(_task_plan(task, runs, detect, power))
    if not tasks:
        raise VerdictError(notes[0] if notes else "The pilot holds no scored run.")
    notes += (f"{one.task}: {note}" if len(tasks) > 1 else note for one in tasks for note in one.notes)
    notes += waiver_notes((run.card for side in sides for run in side.values()), loaded)
    return SamplePlan(
        detect=detect, power=power, designs=tuple(_total_designs(tasks)), tasks=tuple(tasks), notes=tuple(notes)
    )


def _pilots(evidence: Evidence, loaded: LoadedPolicy) -> dict[str, CheckValues]:
    report, _ = loaded.with_overrides(report_of(evidence))
    settings, pilots = variant_settings(report.runs, lambda info: info.model), dict[str, CheckValues]()
    for run in report.runs:
        task = with_settings(run.info.task, settings[run.info.id])
        for check in check_values(loaded.scorecard(run), loaded)[:1]:
            if pilots.setdefault(task, check) is not check:
                raise VerdictError(f"The pilot has several runs of {task}. Name one log, or two as two arguments.")
    return pilots


def _total_designs(tasks: Sequence[TaskPlan]) -> Iterator[Design]:
    for epochs in (design.epochs for design in tasks[0].designs):
        parts = [design for task in tasks for design in task.designs if design.epochs == epochs]
        if len(parts) == len(tasks):
            costs, cases = [part.cost for part in parts if part.cost is not None], sum(part.cases for part in parts)
            yield Design(epochs, cases, cases * epochs, sum(costs) if len(costs) == len(parts) else None)


def _task_plan(task: str, runs: Sequence[CheckValues], detect: float, power: float) -> TaskPlan:
    first, last, table, (low, high) = runs[0], runs[-1], CaseTable(), scale_of(runs)
    meaning, epochs, width = last.scope.column.meaning, last.info.epochs, high - low
    if len(runs) > 1 and (obstacle := last.why_incomparable(first)):
        raise VerdictError(f"{task}: the two runs cannot be compared, as {obstacle}.")
    if len(runs) > 1 and first.info.id == last.info.id:
        raise VerdictError(f"{task}: both pilots are the same run, which would hide the noise. Name it once.")
    if last.measurement.better is None:
        raise VerdictError(f"{task}: {NO_DIRECTION}")
    places = [table.places(run.card) for run in runs]
    values = table.rows([(at, run.values) for at, run in zip(places, runs, strict=True)])
    paired = ~np.isnan(values).any(axis=0)
    scores = ((high - values) if last.measurement.better == "lower" else (values - low))[:, paired] / width
    sources, unmeasured = table.sources[paired], max(run.measurement.cases for run in runs) - int(paired.sum())
    if (groups := len(set(sources.tolist()))) < 2:
        size = count(groups, "case" if groups == len(sources) else "source")
        raise VerdictError(f"{task}: the pilot is too small, with {size} measured in every run.")
    if detect / width >= scores[0].mean():
        room = f"{task} can get worse by only {scores[0].mean() * width:.3g}"
        raise VerdictError(f"A fall of {detect:g} cannot happen: {room}. Write five points as 0.05.")
    splits = epochs > 1 and meaning.reducer == "mean"
    within = 2 * fmean(map(_epoch_variance, runs)) / width**2 if splits else None
    noise, assumed = paired_noise(scores, sources, within, epochs, detect / width)
    used = usage(last.card.run, "cost")
    price, confidence = None if used.unreported else used.metric.value, margin_confidence(last.card.policy)
    whole = not getattr(last.scope.column.reader, "graded", False) and (splits or not (scores % 1).any())
    designs = []
    for times in EPOCHS if splits else (epochs,):
        binary = whole and (times == 1 or not gives_fractions(meaning.reducer))
        cases = cases_needed(noise, times, detect / width, power, confidence, binary)
        if cases >= 100 * MOST_SOURCES:
            raise VerdictError(f"{task}: a fall of {detect:g} is too small to find. Write five points as 0.05.")
        designs.append(Design(times, cases, cases * times, None if price is None else price * cases * times))
    moves = int((scores[0] != scores[-1]).sum()) if len(runs) > 1 else len(sources)
    too_small = groups < _FEWEST_SOURCES or 0 < moves < _FEWEST_MOVES
    seen = count(groups, last.scope.unit) + (f", in which {count(moves, 'case')} moved" if len(runs) > 1 else "")
    notes = {
        f"The pilot is too small to tell, with {seen}, so these sizes could be far out.": too_small,
        "The pilot has too few epochs to tell what more would save. Run it with --epochs 2 or more.": epochs == 1,
        f"Under the reducer {meaning.reducer}, other epochs would give another figure.": epochs > 1 and not splits,
        "One run cannot show how a rerun differs, so this assumes the worst: that it is like a new draw of cases. "
        "A second run would lower these sizes.": len(runs) == 1 and not splits,
        f"The pilot shows no change this large, so this assumes that whole {last.scope.unit}s break. "
        "A fall that is spread thinly needs fewer.": assumed,
        f"{count(unmeasured, 'case')} left out of the pilot, as unmeasured or not in both runs.": unmeasured > 0,
    }
    return TaskPlan(
        task=task,
        check=last.scope.check,
        cases=len(sources),
        sources=groups,
        unmeasured=unmeasured,
        epochs=epochs,
        between_cases=noise.between * width**2 if splits else None,
        between_epochs=noise.within * width**2 if splits else None,
        too_small=too_small,
        designs=tuple(designs),
        notes=tuple(note for note, applies in notes.items() if applies),
    )


def _epoch_variance(run: CheckValues) -> float:
    """The mean variance of a case's score from one epoch to the next."""
    column, variances = run.scope.column, []
    assert column.reader
    for case in (case for case, value in zip(run.card.cases, run.values, strict=True) if not np.isnan(value)):
        read = (column.reader.attempt(attempt.result) for attempt in run.card.attempts[case.id] if attempt.final)
        numbers = [float(one.outcome == "passed") if column.meaning.is_judge else one.value or 0.0 for one in read]
        variances.append(pvariance(numbers) * len(numbers) / max(len(numbers) - 1, 1))
    return fmean(variances)
