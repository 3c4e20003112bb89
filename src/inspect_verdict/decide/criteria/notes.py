"""Notes on every exception to the usual count: waivers, overrides, accepted edits and checks that only describe."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from inspect_verdict.base import count, listing
from inspect_verdict.decide.criteria.comparable import of_baseline
from inspect_verdict.decide.policy.models import AcceptancePolicy, Waiver, task_matches
from inspect_verdict.decide.results import Assessment, Finding, Subject
from inspect_verdict.decide.scorecard.cards import Scorecard
from inspect_verdict.decide.scorecard.paired_runs import PairedRuns
from inspect_verdict.decide.scorecard.reading import CheckReader


def run_notes(card: Scorecard, policy: AcceptancePolicy) -> Iterator[Assessment]:
    """The notes on a run's overrides, accepted edits, and what the whole `policy` does not ask of it."""
    if notes := [*_amended(card), *_not_required(card), *_set_aside(card, policy)]:
        yield card.subject.assessed("exceptions", notes)


def amendments(pair: PairedRuns, sides: Sequence[str] = ("candidate", "baseline")) -> Iterator[Assessment]:
    """The overrides and accepted edits on these `sides` of a comparison."""
    for side in sides:
        notes = _amended(getattr(pair, side))
        if found := [of_baseline(note, pair.subject.run) if side == "baseline" else note for note in notes]:
            yield pair.subject.assessed("exceptions", found)


def _amended(card: Scorecard) -> Iterator[Finding]:
    for column in card.columns:
        if column.amended and isinstance(column.reader, CheckReader):
            note = replace(card.subject, check=column.requirement.name).note
            scores = [(a.case_id, score) for a in card.run.attempts if (score := column.reader.score(a.result))]
            for label, word in ((True, "pass"), (False, "fail")):
                if cases := dict.fromkeys(case for case, score in scores if score.label is label):
                    problem = f"a label of {word} stands in for the judge's verdict on {count(len(cases), 'case')}"
                    yield note("overruled", problem, cases=cases)
            if card.policy.accept_edits and (cases := dict.fromkeys(case for case, score in scores if score.edited)):
                problem = f"{count(len(cases), 'case')} with an edited score, which the policy accepts"
                yield note("edits_accepted", problem, cases=cases)


def _not_required(card: Scorecard) -> Iterator[Finding]:
    required = {column.requirement.name for column in card.columns}
    left = [c.name for c in card.run.info.checks if not c.member and not required & {c.name, c.scorer}]
    if left and not card.policy.checks:
        yield card.subject.note(
            "not_required", f"The policy does not gate {listing(left)}", "To gate one, list it as a check."
        )


def _set_aside(card: Scorecard, top: AcceptancePolicy) -> Iterator[Finding]:
    """A note on the top-level bounds, checks and slices that a task's own have replaced with nothing of that name."""
    own, present = top.for_task(card.run.info.task), {check.name for check in card.run.info.checks}
    bounds = ("min", "max", "min_mean", "max_mean")
    lost = [key for key in bounds if getattr(top, key) is not None and getattr(own, key) is None]
    checks = {check.name for check in top.checks} & present - {column.requirement.name for column in card.columns}
    lost += (f"the check {name}" for name in sorted(checks))
    lost += (
        f"the slice {tag}" for tag in sorted({part.tag for part in top.slices} - {part.tag for part in own.slices})
    )
    if lost:
        problem = f"The task's own keys replace the top level's, so these do not apply to it: {listing(lost)}"
        yield card.subject.note("defaults_replaced", problem, "To keep one, repeat it in the task.")


def unused_margins(card: Scorecard, compared: bool) -> Iterator[Assessment]:
    """A note on the checks and slices whose own margin decides nothing, in a run that is or is not `compared`."""
    policy = card.policy
    names = [check.name for check in policy.checks if check.margin is not None]
    names += [f"tag:{part.tag}" for part in policy.slices if part.margin is not None]
    if names and not (compared and policy.baseline and policy.baseline.decides):
        remedy = "Set fail_on_regression = true under [baseline]" + ("." if compared else ", and give a --baseline.")
        note = card.subject.note("margin_unused", f"The margin of {listing(names)} decides nothing here", remedy)
        yield card.subject.assessed("exceptions", [note])


def waivers(cards: Sequence[Scorecard], listed: Sequence[Waiver], in_force: Sequence[Waiver]) -> Iterator[Assessment]:
    """List each waiver with its reason, where it applies, has run out, or matches nothing."""
    for waiver in listed:
        what = f"case {waiver.case}" + (f" on {waiver.check}" if waiver.check else "")
        matched = [
            card.subject
            for card in cards
            if task_matches(waiver.task, card.run.info.task)
            and waiver.check in (None, *(column.requirement.name for column in card.columns))
            and any(case.id == waiver.case for case in card.cases)
        ]
        if not matched:
            code, problem = "waiver_unused", f"The waiver of {what} matches nothing"
        elif waiver in in_force:
            code, problem = "waived", f"Waived {what}" + (f" until {waiver.until}" if waiver.until else "")
        else:
            code, problem = "waiver_expired", f"The waiver of {what} ended on {waiver.until}, so it counts again"
        for subject in matched or [Subject()]:
            found = subject.note(code, problem, f"Its reason: {waiver.reason}")
            yield subject.assessed("waiver", [replace(found, cases=(waiver.case,) * bool(matched))])
