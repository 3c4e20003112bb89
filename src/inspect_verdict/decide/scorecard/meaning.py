"""What a policy requires of one run: which checks, and each one's figure, direction and reducer."""

import dataclasses
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from inspect_verdict.base import VerdictError, listing
from inspect_verdict.decide.policy.keys import Better
from inspect_verdict.decide.policy.models import AcceptancePolicy, CheckRequirement
from inspect_verdict.decide.scorecard.directions import (
    is_from_inspect_evals,
    known_task,
    suggests_harm,
    task_suggests_harm,
    words_of,
)
from inspect_verdict.evidence import Check, LoggedMetric, RunInfo
from inspect_verdict.stats import Bounds, counts_successes, reducer_named

ALL_CHECKS = "all_checks"
OWN_METRICS = ("accuracy", "mean")
"""The metrics that are computed here from the trials. Any other is read from the log."""
STATE_DIRECTION = 'Add the line better = "lower" or better = "higher" to the policy (--better).'
"""The remedy wherever a direction is needed and not known."""
_SPREADS = {"stderr", "std", "stdev", "stddev", "var", "variance", "sem", "ci"}


class Problem(NamedTuple):
    """Why a check cannot be gated as the policy stands, and the line that would resolve it."""

    code: str
    problem: str
    remedy: str


@dataclass(frozen=True)
class Meaning:
    """How one check of one run is to be read.

    `better` is the direction of its scores and `figure_better` that of its `metric`; either is None if unknown.
    `logged` is that metric in the log, under the `reducer`. `whole` marks a check that stands for all of a dict score.
    """

    requirement: CheckRequirement
    check: Check | None
    reducer: str
    epochs: int
    metric: str
    logged: LoggedMetric | None = None
    better: Better | None = "higher"
    figure_better: Better | None = "higher"
    whole: bool = False
    is_headline: bool = False
    problems: tuple[Problem, ...] = ()

    @property
    def reduces(self) -> bool:
        """Whether a case's result is its reduced score, as opposed to whether every epoch passed."""
        return self.reducer != "all" and (self.epochs > 1 or self.counts_successes)

    @property
    def counts_successes(self) -> bool:
        """Whether its reducer gives a number from 0 to 1 whatever the scores' scale, as `pass_at_5` does."""
        return counts_successes(self.reducer)

    @property
    def scale(self) -> Bounds | None:
        """The range of a case's reduced score, if it is known."""
        return (0.0, 1.0) if self.counts_successes else self.requirement.scale

    @property
    def is_between_bounds(self) -> bool:
        """Whether the policy bounds it on both sides and nothing states its direction."""
        wanted = self.requirement
        both = None not in (wanted.min, wanted.max) or None not in (wanted.min_mean, wanted.max_mean)
        return both and not (wanted.better or wanted.pass_values or self.is_judge)

    @property
    def is_stock(self) -> bool:
        """Whether the log holds its metric, as made by Inspect's own function."""
        return self.logged is not None and self.logged.stock

    @property
    def is_judge(self) -> bool:
        """Whether its scores are verdicts that say pass or fail themselves."""
        return self.check is None or not all(engine.startswith("inspect_ai ") for engine in self.check.engines)


def with_task_defaults(policy: AcceptancePolicy, task: str) -> AcceptancePolicy:
    """The policy of a task's runs, with the limits and score reasons that are part of the task's definition."""
    policy, known = policy.for_task(task), known_task(task)
    if known is None:
        return policy
    limits, reasons = (*policy.accepted_limits, *known.limits), (*policy.accepted_reasons, *known.reasons)
    return policy.model_copy(update={"accepted_limits": limits, "accepted_reasons": reasons})


def check_of(info: RunInfo, metric: LoggedMetric) -> str:
    """The check that a logged metric sums up."""
    keyed = f"{metric.scorer}.{metric.score}"
    return keyed if any(check.name == keyed for check in info.checks) else metric.scorer


def _figures(info: RunInfo) -> list[LoggedMetric]:
    """The logged metrics that are no spread, with the headline first."""
    metrics = dict.fromkeys(filter(None, (info.headline, *info.metrics)))
    return [
        m for m in metrics if _SPREADS.isdisjoint(words_of(m.name)) and not re.fullmatch(r"(lower|upper)\d*", m.name)
    ]


def headline_of(info: RunInfo, metric: str | None = None) -> tuple[str, str | None] | None:
    """The check and the metric that the task means, or that has the name `metric`. None if the log does not say."""
    known, figures = known_task(info.task), _figures(info)
    checks = [check.name for check in info.checks if not check.member]
    named = next((name for name in checks if known and known.check in (name, name.partition(".")[2])), None)
    wanted = metric or (known and known.metric)
    of_check = [figure for figure in figures if named in (None, check_of(info, figure))]
    exact = [figure for figure in (*of_check, *(info.metrics if metric else ())) if figure.name == wanted]
    if found := next(iter(exact or of_check), None):
        return check_of(info, found), metric or found.name
    return (named or checks[0], metric) if named or len(checks) == 1 else None


def headline_check(info: RunInfo) -> str | None:
    """The name of the check that the task means, if the log says."""
    headline = headline_of(info)
    return headline[0] if headline else None


def logged_headline(info: RunInfo) -> LoggedMetric | None:
    """The logged metric that the task means, if the log holds it."""
    named = headline_of(info)
    return next((metric for metric in _figures(info) if (check_of(info, metric), metric.name) == named), None)


def default_checks(info: RunInfo) -> list[str]:
    """Every check but a jury's members and, for a task of inspect_evals, those that only describe."""
    names = [check.name for check in info.checks if not check.member]
    if is_from_inspect_evals(info.task) and (known := known_task(info.task)):
        headline = headline_check(info)
        return [name for name in names if name == headline or known.direction(name.rpartition(".")[2])] or names
    return names


def requirements_of(info: RunInfo, policy: AcceptancePolicy) -> list[CheckRequirement]:
    """The checks that a task's policy requires of this run, each with what it inherits."""
    only_figure = policy.bounds_figure and policy.min_pass_rate is None and not policy.bounds_mean
    checks = list(policy.checks)
    if [check.name for check in checks] == [ALL_CHECKS]:
        checks[:0] = (CheckRequirement(name, min_pass_rate=0) for name in default_checks(info))
    elif not checks and not only_figure:
        checks = list(map(CheckRequirement, default_checks(info)))
    if policy.bounds_figure or policy.metric:
        name, metric = headline_of(info, policy.metric) or ("headline", policy.metric)
        place = next((place for place, check in enumerate(checks) if check.name == name), len(checks))
        own = checks[place] if checks[place:] else CheckRequirement(name)
        checks[place : place + 1] = [_with_headline_bounds(own, policy, metric)]
    return list(map(policy.with_inherited, checks))


def _with_headline_bounds(check: CheckRequirement, policy: AcceptancePolicy, metric: str | None) -> CheckRequirement:
    if policy.bounds_figure and (check.bounds_figure or check.metric not in (None, metric)):
        raise VerdictError(f"{check.name} is the headline, and has a figure of its own. Set min or max in one place.")
    bounds = {"min": policy.min, "max": policy.max} if policy.bounds_figure else {}
    return check.model_copy(update={"metric": check.metric or metric, **bounds})


def meaning_of(info: RunInfo, wanted: CheckRequirement) -> Meaning:
    """Work out how to read one required check from the policy, the log and what is known of the task."""
    check = next((check for check in info.checks if check.name == wanted.name), None)
    keys = [other for other in info.checks if other.scorer == wanted.name and not other.member]
    whole = check is None and bool(keys) and wanted.bounds_figure
    check = replace(keys[0], name=wanted.name) if whole else check
    usual = (info.headline and info.headline.reducer) or next(iter(info.reducers), "mean")
    reducer = wanted.reducer or ("all" if wanted.corrected_rate else usual)
    headline = headline_of(info)
    known = known_task(info.task)
    own = [metric for metric in info.metrics if check_of(info, metric) == wanted.name]
    is_headline = headline is not None and headline[0] == wanted.name
    first = next((metric.name for metric in _figures(info) if metric in own), "mean")
    name = wanted.metric or (headline[1] if headline and is_headline else None) or first
    alike = (m for m in own if m.name == name and ((m.reducer or usual) == reducer or info.epochs == 1))
    if known and known.scale and is_headline and wanted.scale is None:
        wanted = wanted.model_copy(update={"scale": known.scale})
    plain = Meaning(wanted, check, reducer, info.epochs, name, next(alike, None), whole=whole, is_headline=is_headline)
    if check is None:
        return plain
    better, figure_better = _directions(info, plain)
    directed = dataclasses.replace(plain, better=better, figure_better=figure_better)
    return dataclasses.replace(directed, problems=tuple(_problems(info, directed, own)))


def _directions(info: RunInfo, meaning: Meaning) -> tuple[Better | None, Better | None]:
    """The direction of the scores and that of the figure, each from the first source that gives one."""
    wanted, known, is_headline = meaning.requirement, known_task(info.task), meaning.is_headline
    capped = wanted.max is not None and wanted.min is None
    mean_capped = wanted.max_mean is not None and wanted.min_mean is None
    scores: Better | None
    if wanted.better:
        return wanted.better, wanted.better
    if mean_capped or (capped and meaning.metric in OWN_METRICS) or wanted.passes_only_zero:
        scores = "lower"
    elif wanted.pass_values or meaning.is_judge:
        scores = "higher"
    elif known and (listed := known.direction(wanted.name.rpartition(".")[2])):
        scores = listed
    elif (
        known
        and (is_headline or known.better != "higher")
        and (known.better != "higher" or is_from_inspect_evals(info.task))
    ):
        scores = known.better if is_headline and known.better != "ask" else None
    else:
        listed_metric = known and (known.direction(meaning.metric) or is_from_inspect_evals(info.task))
        metric = "" if capped or listed_metric else meaning.metric
        harm = suggests_harm(f"{wanted.name} {metric}") or (
            not is_from_inspect_evals(info.task) and task_suggests_harm(info.task, wanted.name)
        )
        scores = None if harm else "higher"
    if capped or meaning.metric in OWN_METRICS:
        return scores, "lower" if capped else scores
    if known and (listed := known.direction(meaning.metric)):
        return scores, listed
    if known and is_from_inspect_evals(info.task) and headline_of(info) == (wanted.name, meaning.metric):
        return scores, None if known.better == "ask" else known.better
    return scores, None if suggests_harm(meaning.metric) else scores


def _problems(info: RunInfo, meaning: Meaning, own: list[LoggedMetric]) -> Iterator[Problem]:
    wanted, known = meaning.requirement, known_task(info.task)
    if meaning.reducer != "all" and reducer_named(meaning.reducer) is None:
        problem = f"the log reduces epochs with {meaning.reducer!r}, which is the task's own"
        yield Problem(
            "unknown_reducer", problem, 'Name one in the policy, such as reducer = "mean" or reducer = "all".'
        )
    elif meaning.reducer.startswith(("pass_", "at_least")) and int(meaning.reducer.rpartition("_")[2]) > info.epochs:
        problem = f"the reducer {meaning.reducer} needs more epochs than the run's {info.epochs}"
        yield Problem("unknown_reducer", problem, "Run more epochs, or name another reducer.")
    if (wanted.bounds_figure or wanted.metric) and meaning.metric not in OWN_METRICS and meaning.logged is None:
        names = list(dict.fromkeys(metric.name for metric in own))
        if meaning.metric in names:
            problem = f"the log has {meaning.metric} only under another reducer than {meaning.reducer}"
            yield Problem("unknown_metric", problem, "Leave `reducer` out, or have the task log that one too.")
        else:
            line = f'Write metric = "{(names or OWN_METRICS)[0]}", or another of: {listing(names or OWN_METRICS, 12)}.'
            yield Problem("unknown_metric", f"the log has no metric {meaning.metric!r} for it", line)
    reads_scores = not wanted.bounds_figure or wanted.bounds_mean or wanted.min_pass_rate is not None or wanted.critical
    if (reads_scores and meaning.better is None) or (wanted.bounds_figure and meaning.figure_better is None):
        why = (
            f"as {known.why}"
            if known and known.why
            else "and the name or the task suggests that it measures a harm or an error"
        )
        about = "score" if reads_scores and meaning.better is None else meaning.metric
        problem = f"the log does not say whether a higher or a lower {about} is better, {why}"
        yield Problem("direction", problem, STATE_DIRECTION)
    for floor, ceiling, better in (("min", "max", meaning.figure_better), ("min_mean", "max_mean", meaning.better)):
        if better == "lower" and (least := getattr(wanted, floor)) is not None and getattr(wanted, ceiling) is None:
            remedy = f'For a ceiling, write {ceiling} = {least:g}. If you do want more of it, add better = "higher".'
            yield Problem("direction", f"lower is better here, but {floor} sets a floor", remedy)
