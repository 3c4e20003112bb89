"""Ranking models: the places that each may hold, and the one to choose."""

from collections.abc import Iterator, Sequence
from math import inf, isfinite
from statistics import fmean
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.analysis.contenders import Contender, contenders_of
from inspect_verdict.analysis.figures import CONFIDENCE, USE_THE_MEAN, CheckValues, Evidence, report_of, waiver_notes
from inspect_verdict.analysis.grid import Grid, TaskGrid
from inspect_verdict.analysis.race import RaceResult
from inspect_verdict.base import Location, VerdictError, count, listing, paused_collector
from inspect_verdict.decide import (
    AcceptancePolicy,
    Answer,
    LoadedPolicy,
    as_policy,
    is_advisory,
    runs_that_count,
    usage,
)
from inspect_verdict.evidence import Report

Resource = Literal["cost", "tokens", "seconds"]
_RESOURCES: tuple[Resource, ...] = ("cost", "tokens", "seconds")


class TaskFigure(Struct, frozen=True):
    """A model's figure on one task, over its own `cases`, as the gate reports it."""

    task: str
    run: str
    check: str
    metric: str
    better: str | None
    value: float | None
    interval: tuple[float, float] | None
    cases: int
    unmeasured: int
    advisory: bool


class RankedModel(Struct, frozen=True, kw_only=True):
    """One model. `value` is its figure on the shared cases, and `ranks` the best and worst place that it may hold.

    `decision` is the gate's; with no policy it is null unless evidence is `missing`. `reason` is what blocks an accept.
    `cost` and `tokens` are a trial's mean, and `seconds` its 95th percentile; each is null unless all were reported.
    A model that lost a `--pick-best` race was dropped after `dropped_after` cases, `beaten_by` another.
    """

    model: str
    value: float | None
    interval: tuple[float, float] | None
    ranks: tuple[int, int]
    decision: Answer | None
    reason: str | None
    missing: tuple[str, ...]
    cost: float | None
    tokens: float | None
    seconds: float | None
    tasks: tuple[TaskFigure, ...]
    dropped_after: int | None = None
    beaten_by: str | None = None


class Ranking(Struct, frozen=True, kw_only=True):
    """Models, best first, and then those with missing evidence. `why` explains the `choice`, or the lack of one."""

    schema: str = "inspect-verdict.ranking/v1"
    choice: str | None
    why: str
    better: str
    confidence: float = CONFIDENCE
    prefer: Resource | None
    shared_cases: int
    models: tuple[RankedModel, ...]
    notes: tuple[str, ...]


@paused_collector()
def rank(
    evidence: Evidence,
    policy: AcceptancePolicy | Location | None = None,
    *,
    prefer: Resource | None = None,
    margin: float | None = None,
    baseline: Evidence | None = None,
    gated: bool = True,
) -> Ranking:
    """Rank models on the cases that they share, and choose one.

    Args:
        evidence: A report, or paths of logs, folders of logs or stored reports. Each model's newest run counts.
        policy: A policy, or the path of one. Only a model that it accepts is chosen. With none, any complete one is.
        prefer: Choose the model that uses least of this, among those shown to be within `margin` of the best.
        margin: How far behind the best the choice may be, such as 0.02.
        baseline: Earlier evidence that a model must be no worse than, to be accepted.
        gated: False to use the policy only for how the runs are read, and none of its thresholds.
    """
    if (prefer is None) != (margin is None) or prefer not in (None, *_RESOURCES):
        raise VerdictError("Give prefer (cost, tokens or seconds) and margin together: --prefer cost --margin 0.02.")
    loaded, everything = LoadedPolicy.load(as_policy(policy), compared=baseline is not None), report_of(evidence)
    report = runs_that_count(everything.latest(), loaded.policy)
    contenders = contenders_of(report, loaded, None if baseline is None else report_of(baseline))
    grid = _grid(contenders, loaded.policy)
    if margin is not None and not (isfinite(margin) and 0 <= margin < abs(grid.figure(1) - grid.figure(0))):
        raise VerdictError(f"A margin of {margin:g} is outside the figure's range. Write two points as 0.02.")
    gated = baseline is not None or (gated and policy is not None)
    race = RaceResult.of(report, loaded, contenders)
    models = [
        _after_race(_ranked_model(one, place, grid, ranks, gated), race, gated)
        for place, (one, ranks) in enumerate(zip(contenders, grid.ranks(), strict=True))
    ]

    def sort_key(place: int) -> tuple[float, ...]:
        stopped = race.place(models[place].model) if contenders[place].gaps else -1
        one, score = models[place], round(grid.score(place) or 0, 12)
        used = (inf if amount is None else amount for amount in (one.cost, one.tokens))
        return bool(contenders[place].gaps), stopped, one.value is None, -score, *used

    order = sorted(range(len(models)), key=sort_key)
    if race.winner and all(one.gaps for one in contenders):
        unmet = f"{race.winner} won the race, but the policy does not accept that run. Run it on every case"
        choice, why = (None, unmet) if gated else (race.winner, race.why)
    else:
        choice, why = _choice(models, order, grid, prefer, margin or 0.0)
    waived = waiver_notes((card for one in contenders for card in one.decision.scorecards), loaded)
    return Ranking(
        choice=choice,
        why=why,
        better="higher" if grid.figure(1) > grid.figure(0) else "lower",
        prefer=prefer,
        shared_cases=sum(len(task.sources) for task in grid.tasks),
        models=tuple(models[place] for place in order),
        notes=(*race.notes, *_notes(grid, report, everything), *waived),
    )


def _grid(contenders: Sequence[Contender], policy: AcceptancePolicy) -> Grid:
    names = {name for one in contenders for name, run in one.tasks.items() if not is_advisory(policy, run.info.task)}
    if not names:
        raise VerdictError("The evidence holds no scored run that the policy counts, so there is nothing to rank.")
    runs = {
        name: [None if name in one.incomparable else one.tasks.get(name) for one in contenders]
        for name in sorted(names)
    }
    if unread := next((name for name, row in runs.items() if not any(row)), None):
        raise VerdictError(f"{unread} cannot be ranked: {next(gap for one in contenders for gap in one.gaps)}.")
    return Grid([TaskGrid.of(name, row, [not one.gaps for one in contenders]) for name, row in runs.items()])


def _ranked_model(contender: Contender, place: int, grid: Grid, ranks: tuple[int, int], gated: bool) -> RankedModel:
    score, decision = grid.score(place), contender.decision
    answer = decision.decision if gated else None
    if contender.gaps and answer is not Answer.REJECT:
        answer = Answer.INDETERMINATE
    blocking = [found.problem for found in decision.findings if found.kind != "note" and gated]
    ranked = [contender.tasks[task.name] for task in grid.tasks if task.name in contender.tasks]
    cost, tokens, seconds = (
        _mean_usage(ranked, name) if len(ranked) == len(grid.tasks) else None for name in _RESOURCES
    )
    return RankedModel(
        model=contender.name,
        value=None if score is None else grid.figure(score),
        interval=grid.interval(place),
        ranks=ranks,
        decision=answer,
        reason=next(iter(blocking + contender.gaps), None),
        missing=tuple(contender.gaps),
        cost=cost,
        tokens=tokens,
        seconds=seconds,
        tasks=tuple(_task_figure(name, run, decision.policy) for name, run in sorted(contender.tasks.items())),
    )


def _after_race(model: RankedModel, race: RaceResult, gated: bool) -> RankedModel:
    """A model's entry, allowing for a race that stopped it. It has no interval, as its results chose when to stop."""
    if (entrant := race.entrants.get(model.model)) is None or not model.missing:
        return model
    model = replace(model, interval=None, dropped_after=entrant.dropped_after, beaten_by=entrant.beaten_by)
    return replace(model, missing=(), decision=None, reason=None) if model.model == race.winner and not gated else model


def _task_figure(name: str, run: CheckValues, policy: AcceptancePolicy) -> TaskFigure:
    own, advisory = run.measurement, is_advisory(policy, run.info.task)
    return TaskFigure(
        name,
        own.run,
        own.check,
        own.metric,
        own.better,
        own.value,
        own.value_interval,
        own.cases,
        run.unmeasured,
        advisory,
    )


def _mean_usage(runs: Sequence[CheckValues], resource: Resource) -> float | None:
    used = [usage(run.card.run, resource) for run in runs]
    amounts = [one.metric.value for one in used if one.metric.value is not None and not one.unreported]
    return fmean(amounts) if len(amounts) == len(used) else None


def _choice(
    models: Sequence[RankedModel], order: Sequence[int], grid: Grid, prefer: Resource | None, margin: float
) -> tuple[str | None, str]:
    """The best model that is accepted, or the cheapest that is shown to be near it, and the reason in words."""
    eligible = [i for i in order if models[i].decision in (None, Answer.ACCEPT) and models[i].value is not None]
    if not eligible:
        whole = any(not one.missing for one in models)
        return None, "the policy accepts no model" if whole else "every model has missing evidence"
    leader = models[eligible[0]]
    best = "the best model " + ("that the policy accepts" if leader.decision else "with complete evidence")
    if prefer is None:
        rivals = sum(models[i].ranks[0] <= leader.ranks[0] for i in eligible[1:])
        return leader.model, best + (f", though {count(rivals, 'other')} may be as good" if rivals else "")
    prices = {i: price for i in eligible if (price := getattr(models[i], prefer)) is not None}
    if eligible[0] not in prices:
        return leader.model, f"{best}; its logs do not report {prefer}, so no other is shown to use less"
    cheaper = sorted((i for i in prices if prices[i] < prices[eligible[0]]), key=prices.__getitem__)
    for place in cheaper if grid.has_cases else ():
        # Each of the cheaper models could pass by luck, so they share the risk.
        if (behind := grid.largest_gap(place, eligible[0], 1 - (1 - CONFIDENCE) / len(cheaper))) <= margin:
            shown = f"at most {max(behind, 0):.3f} behind {leader.model}"
            near = f"lowest in {prefer} of those shown to be within {margin:g} of the best"
            return models[place].model, f"{near}: {shown}"
    return leader.model, f"{best}; none that is lower in {prefer} is shown to be within {margin:g} of it"


def _notes(grid: Grid, report: Report, everything: Report) -> Iterator[str]:
    for task in grid.tasks:
        if task.first.from_log:
            yield (
                f"{task.first.logged_note}. The order is by that figure, but no place or margin can be shown. "
                f"{USE_THE_MEAN}"
            )
        elif task.unshared:
            yield f"{task.name}: {count(task.unshared, 'case')} left out, as not every complete model has them."
        if not task.first.from_log and (unpaired := int((~task.paired).sum())):
            yield f"{task.name}: the values leave out {count(unpaired, 'case')} that not every model measured."
        if len(grid.tasks) > 1 and task.scale != (0, 1):
            yield f"{task.name} counts on a scale of {task.scale[0]:g} to {task.scale[1]:g}. `scale` sets it."
    if absent := sorted({one.model for one in report.unstarted} - {run.info.model for run in report.runs}):
        yield f"Planned, but with no run: {listing(absent)}."
    if left_out := len(everything.runs) - len(report.runs):
        yield f"{count(left_out, 'run')} left out: older than another of its task and model, or not the policy's model."
