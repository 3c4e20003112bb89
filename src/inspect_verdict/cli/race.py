"""`verdict run --pick-best`."""

from typing import Any

import click
from msgspec.structs import replace

from inspect_verdict.base import count, percent
from inspect_verdict.decide import AcceptancePolicy, Answer, LoadedPolicy, Race, Subject, verify_race
from inspect_verdict.evidence import Report
from inspect_verdict.render import Outline
from inspect_verdict.runtime import PickBest


def race_stopper(policy: AcceptancePolicy, settings: dict[str, Any], stopping: dict[str, int]) -> PickBest:
    """The stopper for a race. It adds what a race needs to Inspect's `settings`."""
    models = settings["model"] or ()
    models = [name.strip() for name in models.split(",")] if isinstance(models, str) else models
    if len(set(models)) < max(len(models), 2):
        raise click.UsageError("--pick-best needs two or more different models, as in --model A,B,C.")
    if (settings.get("max_tasks") or len(models)) < len(models):
        raise click.UsageError("--pick-best runs every model at once, so leave out --max-tasks.")
    settings["max_tasks"] = len(models)
    # An error counts against its model, and must not take that model out of the race.
    settings["fail_on_error"] = settings.get("fail_on_error") or False
    return PickBest(policy, len(models), **stopping)


class RaceOutline(Outline, frozen=True, kw_only=True):
    """A race in words, for every output but JSON."""

    race: Race

    def document(self) -> Race:
        return self.race


def race_outline(evidence: Report, policy: AcceptancePolicy, stopper: PickBest) -> RaceOutline:
    """The race as its logs bear it out. Without a choice, it is indeterminate."""
    race = verify_race(evidence, LoadedPolicy.load(policy))
    race = race or Race(choice=None, models=(), task="", seed=stopper.seed, problem="no model has a finished log")
    # Inspect logs no plan for a run in which nothing was scored, so the logs may not say why it was called off.
    race = replace(race, problem=stopper.problem) if race.choice is None and stopper.problem else race
    findings = []
    for entrant in race.models:
        fate = "picked" if entrant.model == race.choice else "not dropped"
        if entrant.dropped_after:
            fate = f"beaten by {entrant.beaten_by} after {count(entrant.dropped_after, 'case')}"
        findings.append(Subject().note("entrant", f"{entrant.model}: {fate}; {count(entrant.trials, 'trial')} ran"))
    if race.choice is None:
        findings.insert(0, Subject().shortfall("no_choice", f"The race has no winner: {race.problem}"))
        answer, headline = Answer.INDETERMINATE, "no model was picked"
    else:
        ran, full = sum(entrant.trials for entrant in race.models), race.cases * len(race.models)
        problem = f"{ran:,} of {count(full, 'trial')} ran, in the order of seed {race.seed}. No threshold was checked"
        findings.append(Subject().note("raced", problem))
        near = f", or within {race.margin:g} of it" if race.margin else ""
        sure = f"with at most {percent(race.error)} error" if race.error else "for certain"
        answer, headline = None, f"{race.choice} is the best on {race.check}{near}, {sure}"
    return RaceOutline(command="run", answer=answer, headline=headline, findings=tuple(findings), race=race)
