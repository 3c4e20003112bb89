"""The models of a ranking, each with its runs and the gate's decision on them."""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high

from inspect_verdict.analysis.figures import CheckValues, check_values, gaps_in, variant_settings, with_settings
from inspect_verdict.base import VerdictError, count, listing
from inspect_verdict.decide import Cause, Decision, LoadedPolicy, decide, is_advisory
from inspect_verdict.evidence import Report, Run


@dataclass
class Contender:
    """A model, with the figure of each task that it ran. `gaps` say what its evidence lacks.

    `incomparable` tasks were measured with another instrument than most models', so they are shown and not compared.
    """

    name: str
    decision: Decision
    tasks: dict[str, CheckValues]
    gaps: list[str]
    incomparable: set[str]


def contenders_of(report: Report, loaded: LoadedPolicy, baseline: Report | None) -> list[Contender]:
    """Gate each model by itself. A task's arguments make variants of the task, and other settings of the model."""
    settings = variant_settings(report.runs, lambda info: info.model)
    runs: dict[str, dict[str, Run]] = defaultdict(dict)
    for run in report.runs:
        info, own = run.info, settings[run.info.id]
        task = with_settings(info.task, {key: value for key, value in own.items() if key.startswith("args.")})
        model = with_settings(info.model, {key: value for key, value in own.items() if not key.startswith("args.")})
        if (other := runs[model].setdefault(task, run)) is not run:
            logs = listing([other.info.logs[-1], info.logs[-1]])
            raise VerdictError(f"{model} has two runs of {task} from the same second: {logs}. Name only one.")
    contenders = [_contender(name, own, report, loaded, baseline) for name, own in sorted(runs.items())]
    for task in {task for own in runs.values() for task in own}:
        _mark_gaps(task, contenders, loaded)
    return contenders


def _contender(
    name: str, runs: dict[str, Run], report: Report, loaded: LoadedPolicy, baseline: Report | None
) -> Contender:
    models = {run.info.model for run in runs.values()}
    unstarted = tuple(one for one in report.unstarted if one.model in models)
    decision = decide(dataclasses.replace(report, runs=tuple(runs.values()), unstarted=unstarted), loaded, baseline)
    checks = {card.run.info.id: check_values(card, loaded) for card in decision.scorecards}
    tasks = {task: checks[run.info.id][0] for task, run in runs.items() if checks[run.info.id]}
    gaps = gaps_in(decision.assessments) + ["it stopped early"] * bool(decision.stops)
    # Where scores lack a pass mark the gate says only that, which can hide a missing epoch.
    if not gaps and any(found.code == Cause.GRADED for found in decision.findings):
        lacking = (one for some in checks.values() for one in some if one.unmeasured)
        gaps = [f"{one.scope.check}: {count(one.unmeasured, 'case')} unmeasured" for one in lacking]
    return Contender(name, decision, tasks, gaps, set())


def _mark_gaps(task: str, contenders: Sequence[Contender], loaded: LoadedPolicy) -> None:
    """Add a gap for each model that lacks the task, or was not measured as most were."""
    kinds: list[list[CheckValues]] = []
    for run in (one.tasks[task] for one in sorted(contenders, key=lambda one: bool(one.gaps)) if task in one.tasks):
        if alike := next((kind for kind in kinds if not run.why_incomparable(kind[0])), None):
            alike.append(run)
        else:
            kinds.append([run])
    if not kinds or is_advisory(loaded.policy, kinds[0][0].info.task):
        return
    alike = max(kinds, key=len)
    usual, size = alike[0], median_high(len(run.card.cases) for run in alike)
    for one in contenders:
        if task not in one.tasks:
            one.gaps.append(f"it has no run of {task}")
        elif obstacle := one.tasks[task].why_incomparable(usual):
            one.gaps.append(f"{task} cannot be compared with {usual.info.model}'s, as {obstacle}")
            one.incomparable.add(task)
        elif one.tasks[task].measurement.value is None and not one.gaps:
            one.gaps.append(f"{task} has no figure")
        elif 2 * (ran := len(one.tasks[task].card.cases)) < size and not (one.gaps or usual.card.policy.allow_subset):
            # Counting a trial run as complete would shrink every other model's evidence to its few cases.
            one.gaps.append(f"it ran {ran:,} of the usual {size:,} cases of {task} (--allow-subset ranks on those)")
