"""The result of `verdict run --pick-best`, derived again from its logs."""

from collections.abc import Sequence

import msgspec
from msgspec import Struct

from inspect_verdict.base import count
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.stopping.elimination import Elimination, race_card, race_columns
from inspect_verdict.decide.stopping.replay import plan_mismatch
from inspect_verdict.decide.stopping.rule import RULE
from inspect_verdict.evidence import RaceTerms, Report, Run, StopPlan


class Entrant(Struct, frozen=True, kw_only=True):
    """One model of a race, with its `run`'s id and the `trials` that it ran.

    If it was dropped, that was after `dropped_after` cases, on which the model `beaten_by` had beaten it.
    """

    model: str
    run: str
    trials: int
    model_calls: int
    dropped_after: int | None = None
    beaten_by: str | None = None


class Race(Struct, frozen=True, kw_only=True):
    """Which model a race picked, on one `check` of one `task`.

    With at most `error` risk, `choice` is the model that would do best on all the `cases`, or is within `margin` of it.
    It is None if the logs do not bear out a choice, and `problem` then says why. The race took `rounds` cases.
    `models` has the choice first, then any that were left, and then the dropped, latest first.
    """

    choice: str | None
    models: tuple[Entrant, ...]
    task: str
    check: str | None = None
    cases: int = 0
    rounds: int = 0
    seed: int
    margin: float = 0.0
    error: float = 0.0
    problem: str | None = None


def verify_race(report: Report, loaded: LoadedPolicy) -> Race | None:
    """Derive again, from the trials of a `--pick-best` run, which models were dropped, when, and which one won.

    The logs hold only the seed, the order and the terms. No gate is applied, so the choice need not meet any threshold.

    Args:
        report: The evidence. Runs that were in no race are left out.
        loaded: The policy that says how to read the scores. The margin and the error are those that the race ran with.

    Returns:
        None if no run was in a race. Otherwise the `Race`, whose `choice` is None if the logs do not bear one out.
    """
    plans = {run.info.id: plan for run in report.runs if (plan := run.info.stop) and plan.race}
    runs = sorted((run for run in report.runs if run.info.id in plans), key=lambda run: (run.info.model, run.info.id))
    if not runs:
        return None
    plan = plans[runs[0].info.id]
    terms = plan.race
    assert terms
    open_ = Race(
        choice=None,
        models=tuple(map(_entrant, runs)),
        task=runs[0].info.task,
        cases=len(plan.cases),
        seed=plan.seed,
        margin=terms.margin,
        error=terms.error,
    )
    cards = [race_card(run, loaded) for run in runs]
    problem = _mismatch(runs, list(plans.values()), terms)
    problem = problem or next(filter(None, (plan_mismatch(card, plan) for card in cards)), None)
    if isinstance(raced := problem or race_columns(cards), str):
        return msgspec.structs.replace(open_, problem=raced)
    columns, quantity = raced
    results = [
        {case.id: result for case, result in zip(card.cases, column.results, strict=True) if case.id in card.attempts}
        for card, column in zip(cards, columns, strict=True)
    ]
    race = Elimination(len(runs), len(plan.cases), quantity, terms.margin, terms.error)
    for case in plan.cases:
        if race.over or any(case.id not in results[model] for model in race.left):
            break
        race.add({model: results[model][case.id] for model in race.left})
    order = sorted(range(len(runs)), key=lambda n: (n != race.choice, -race.dropped.get(n, (race.rounds + 1,))[0]))
    drops = {model: (after, runs[by].info.model) for model, (after, by) in race.dropped.items()}
    why = ", since some were not measured" if race.over else ""
    return msgspec.structs.replace(
        open_,
        choice=None if race.choice is None else runs[race.choice].info.model,
        models=tuple(_entrant(runs[model], *drops.get(model, ())) for model in order),
        check=columns[0].requirement.name,
        rounds=race.rounds,
        problem=f"its {count(race.rounds, 'shared case')} do not settle it{why}" if race.choice is None else None,
    )


def _entrant(run: Run, dropped_after: int | None = None, beaten_by: str | None = None) -> Entrant:
    return Entrant(
        model=run.info.model,
        run=run.info.id,
        trials=len({(attempt.case_id, attempt.epoch) for attempt in run.attempts}),
        model_calls=run.info.stop.model_calls if run.info.stop else 0,
        dropped_after=dropped_after,
        beaten_by=beaten_by,
    )


def _mismatch(runs: Sequence[Run], plans: Sequence[StopPlan], terms: RaceTerms) -> str | None:
    if len({(plan.seed, plan.race) for plan in plans}) > 1 or len(runs) > terms.entrants:
        return "the evidence holds several races. Name the logs of one"
    if any(plan.rule != RULE for plan in plans):
        return "it ran under a stopping rule that this release does not have"
    if len(runs) < terms.entrants or not all(run.info.finished for run in runs):
        return f"only {sum(run.info.finished for run in runs)} of its {terms.entrants} models have a finished log"
    if note := next((plan.note for plan in plans if plan.note), None):
        return note
    if len({plan.cases for plan in plans}) > 1 or any(run.info.epochs > 1 for run in runs):
        return "its models did not each plan the same cases, once"
    return None
