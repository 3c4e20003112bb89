"""The evidence must hold its runs, and each run must have finished on the cases that the policy expects."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from inspect_verdict.base import count, listing, suggest
from inspect_verdict.decide.policy.models import AcceptancePolicy
from inspect_verdict.decide.results import Assessment, Finding, Subject
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.causes import EXPLANATIONS
from inspect_verdict.decide.scorecard.outcomes import Cause
from inspect_verdict.evidence import Report


def runs_present(report: Report) -> Assessment:
    """Assess whether the evidence holds a run, and one of every task that was planned."""
    findings = [] if report.runs else [Subject().shortfall("no_runs", "The evidence holds no run")]
    if tasks := [f"{task.task} on {task.model}" for task in report.unstarted]:
        problem = f"{count(len(tasks), 'planned task')} never started: {listing(tasks)}"
        findings.append(
            Subject().shortfall("task_not_run", problem, "Run what is missing, or name the logs that count.")
        )
    return Subject().assessed("runs_present", findings)


def baseline_given(policy: AcceptancePolicy) -> Iterator[Assessment]:
    """Assess a gate that has no baseline, where the policy asks for one."""
    if policy.compares or (policy.baseline and policy.baseline.fail_on_regression is None):
        problem = "The policy has a margin or a [baseline] table, but there is no baseline"
        found = Subject().shortfall("no_baseline", problem, "Name the earlier run with --baseline.")
        yield Subject().assessed("baseline_given", [found])


def run_complete(card: Scorecard) -> Assessment:
    """Assess whether a run finished, on the cases that the policy expects."""
    unidentified = card.run.info.identity == "none"
    problem = "These records never identified their cases or kept their trials"
    identity = [card.subject.shortfall("no_identity", problem, "Run the evaluation again.")] * unidentified
    return card.subject.assessed("run_complete", [*run_shortfalls(card), *identity, *_notes(card)])


def run_shortfalls(card: Scorecard) -> Iterator[Finding]:
    """What is wrong with a run as a whole."""
    info, policy, short = card.run.info, card.policy, card.subject.shortfall
    if not info.finished:
        problem = f"The run did not finish: its status is {info.status!r}"
        yield short("unfinished", problem, "Finish it with `inspect eval-retry`.")
    if info.cut_short and not (policy.allow_subset or policy.manifest):
        problem = "The task was still adding cases when it reached --limit"
        yield short("cut_short", problem, EXPLANATIONS[Cause.NOT_RUN].remedy)
    if not card.columns:
        yield short("no_checks", "The run has no scorer, so nothing was measured", "Score it with `inspect score`.")
    if card.unexpected:
        origin = f"it ran the split {info.manifest.split!r}" if info.manifest else "it was not run from a manifest"
        problem = f"The run has {count(len(card.unexpected), 'case')} outside the pinned split ({origin})"
        yield short("other_cases", problem, EXPLANATIONS[Cause.OTHER_CASE].remedy, card.unexpected)
    if card.has_globs and (unknown := card.unnamed + sum(not case.digest for case in card.cases)):
        problem = f"{count(unknown, 'case')} never ran and may make up a slice that a glob would match"
        yield short("unknown_tags", problem, "Run them, or pin a manifest, which knows their tags.")
    keys = set(policy.metadata_keys)
    labels = {attempt.labels for attempt in card.run.attempts} if keys else ()
    known = {key for text in labels for key in msgspec.json.decode(text)}
    known |= {"source_id"} if keys and any(attempt.source_id for attempt in card.run.attempts) else set()
    for key in sorted(keys - known) if labels else ():
        yield short("unknown_key", f"No case has the metadata key {key!r}", suggest(key, sorted(known)))
    if card.unsourced and policy.source_key in known:
        problem = f"{count(len(card.unsourced), 'case')} without {policy.source_key!r}, so of unknown source"
        yield short("no_source", problem, "Give every case a source, or remove source_key.", card.unsourced)


def _notes(card: Scorecard) -> Iterator[Finding]:
    results = Counter(attempt.result for attempt in card.run.attempts if attempt.final)
    if cached := sum(times for result, times in results.items() if result.cached):
        problem = f"{cached:,} of {count(results.total(), 'answer')} came from Inspect's cache"
        yield card.subject.note("cached", problem, "To measure the model as it is now, run without --cache.")
