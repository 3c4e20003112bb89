"""A required check must be in the run, and graded as the policy pins it."""

from collections.abc import Iterator

from msgspec.structs import replace

from inspect_verdict.base import listing, suggest
from inspect_verdict.decide.results import Assessment, Finding
from inspect_verdict.decide.scorecard.cards import Column, Scorecard, is_pinned_grader
from inspect_verdict.decide.scorecard.causes import EXPLANATIONS
from inspect_verdict.decide.scorecard.outcomes import Cause
from inspect_verdict.decide.scorecard.reading import AllChecksReader


def readable(card: Scorecard, column: Column) -> Assessment:
    """Assess whether a required check can be read at all."""
    return replace(card.subject, check=column.requirement.name).assessed("readable", check_shortfalls(card, column))


def check_shortfalls(card: Scorecard, column: Column) -> Iterator[Finding]:
    """Why a required check cannot be read at all."""
    wanted, check = column.requirement, column.check
    short = replace(card.subject, check=wanted.name).shortfall
    yield from (short(*problem) for problem in column.meaning.problems)
    if isinstance(column.reader, AllChecksReader):
        return
    if check is None and wanted.name == "headline":
        yield short(
            "unknown_metric", "the log names no headline metric", "Put min or max under the [[checks]] that it is for."
        )
    elif check is None:
        known = [other.name for other in card.run.info.checks]
        yield short("unknown_check", "the run has no such check", suggest(wanted.name, known))
    elif not is_pinned_grader(check, wanted):
        models = listing(sorted({model.name for model in check.models})) or "no model"
        pinned = " and ".join(pin for pin in (wanted.grader, wanted.grader_model) if pin)
        problem = f"it was graded by {check.grader} (calling {models}), but the policy pins {pinned}"
        yield short("other_grader", problem, EXPLANATIONS[Cause.OTHER_GRADER].remedy)
