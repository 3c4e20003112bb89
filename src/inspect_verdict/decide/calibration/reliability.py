"""Whether a judge says the same thing when it is asked again."""

from collections.abc import Sequence

from msgspec import Struct

from inspect_verdict.base import VerdictError
from inspect_verdict.decide.calibration.measuring import share_figure
from inspect_verdict.decide.calibration.stored import Figure
from inspect_verdict.decide.policy.models import AcceptancePolicy
from inspect_verdict.decide.scorecard.cards import Column, Scorecard, build_scorecard
from inspect_verdict.decide.scorecard.outcomes import Outcome
from inspect_verdict.evidence import Check, Run

SCHEMA = "inspect-verdict.reliability/v1"


class Wavering(Struct, frozen=True):
    """A case's outcomes: the log's, then each repeat's."""

    case: str
    outcomes: tuple[Outcome, ...]


class Reliability(Struct, frozen=True, kw_only=True):
    """How steady a judge is.

    Of `cases`, the `unstable` both passed and failed, the `stable` were measured alike every time, and the rest are
    `unmeasured`. `stability` is stable / (stable + unstable), and `calls` counts the repeats' model calls.
    """

    schema: str
    check: str
    grader: str
    repeats: int
    calls: int
    cases: int
    stable: int
    unstable: tuple[Wavering, ...]
    unmeasured: tuple[Wavering, ...]
    stability: Figure | None


def repeat_outcomes(repeat: Run, policy: AcceptancePolicy, column: Column, judge: Check) -> dict[str, Outcome]:
    """How a repeat came out, provided that the same judge made it."""
    plain = policy.model_copy(update={"tasks": (), "waivers": (), "manifest": None, "split": None})
    card = build_scorecard(repeat, plain, None, [column.requirement])
    again = card.columns[0].check
    if not (again and {*again.configurations} <= {*judge.configurations} and {*again.models} <= {*judge.models}):
        raise VerdictError(
            f"The task's {judge.name} is not the judge that scored the log: its options, models or settings differ. "
            "Give the task, -T arguments and --model-role of the run."
        )
    return {case.id: result.outcome for case, result in zip(card.cases, card.columns[0].results, strict=True)}


def reliability_of(
    card: Scorecard, judge: Check, cases: Sequence[str], repeats: Sequence[dict[str, Outcome]], calls: int
) -> Reliability:
    """Sum up how often a judge's repeats agreed with the log and with each other."""
    logged = dict(zip(card.cases, card.columns[0].results, strict=True))
    chosen = set(cases)
    measured, unstable, unmeasured = [], [], []
    for case, result in logged.items():
        if case.id not in chosen:
            continue
        outcomes = (result.outcome, *(repeat.get(case.id, Outcome.UNMEASURED) for repeat in repeats))
        if {Outcome.PASSED, Outcome.FAILED} <= set(outcomes):
            unstable.append(Wavering(case.id, outcomes))
            measured.append((case.source, False))
        elif set(outcomes) <= {Outcome.PASSED, Outcome.FAILED}:
            measured.append((case.source, True))
        else:
            unmeasured.append(Wavering(case.id, outcomes))
    return Reliability(
        schema=SCHEMA,
        check=judge.name,
        grader=judge.grader,
        repeats=len(repeats),
        calls=calls,
        cases=len(measured) + len(unmeasured),
        stable=len(measured) - len(unstable),
        unstable=tuple(unstable),
        unmeasured=tuple(unmeasured),
        stability=share_figure(measured),
    )
