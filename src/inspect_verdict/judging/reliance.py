"""Whether to trust a verdict. A policy never rewrites one, and never calls a judge."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from inspect_verdict.base import VerdictError, listing
from inspect_verdict.judging.evaluation import Action, Decided, Evaluation, Failed
from inspect_verdict.judging.functions import describe_function
from inspect_verdict.judging.judge import Description, error_text
from inspect_verdict.judging.judgment import Status
from inspect_verdict.judging.plan import Kind, as_stored
from inspect_verdict.judging.verdict import Conclusion, Verdict
from inspect_verdict.judging.voting import check_choice


class ReliancePolicy:
    """Decides whether a verdict is trusted, withheld or escalated for review.

    Args:
        decide: A function from the whole verdict to `Decided(action, reason)`.
        name: The policy's name. By default, the function's.
        revision: Raise it when something that the function calls would decide differently.
        **options: Settings to record with the name, as JSON.
    """

    def __init__(
        self, decide: Callable[[Verdict], Decided], *, name: str | None = None, revision: int = 1, **options: Any
    ) -> None:
        # Records are frozen, but the dicts inside them are not, so a caller's function gets a copy.
        self._decide: Callable[[Verdict], Decided] = lambda verdict: decide(deepcopy(verdict))
        self.description = as_stored(describe_function(decide, name, revision, options))

    def apply(self, verdict: Verdict) -> Evaluation:
        """Decide whether to rely on a verdict, whatever its conclusion.

        Args:
            verdict: The verdict. One that contradicts itself raises `VerdictError`.
        """
        verdict.conclusion()
        try:
            result: object = self._decide(verdict)
        except MemoryError:
            raise
        except Exception as error:
            return Evaluation(verdict, Failed(error_text(error)), self.description)
        decided = result if isinstance(result, Decided) else Failed("The policy returned no decision.")
        return Evaluation(verdict, decided, self.description)

    @classmethod
    def confidence(cls, at_least: float, otherwise: Action | str = Action.ESCALATE) -> "ReliancePolicy":
        """Build a policy that relies on a verdict when every vote behind it states enough confidence.

        Args:
            at_least: The least confidence, from 0 to 1.
            otherwise: "escalate" or "abstain".
        """
        if not (isinstance(at_least, int | float) and 0 <= at_least <= 1):
            raise VerdictError(f"A confidence is from 0 to 1; got {at_least!r}.")

        def doubts(verdict: Verdict) -> Iterator[str]:
            for part in _deciding_parts(verdict):
                stated = part.judgment.confidence
                if part.plan.kind is Kind.JUDGE and part.judgment.measured and (stated is None or stated < at_least):
                    yield f"{part.name} ({'none stated' if stated is None else f'{stated:g}'})"

        wording = (f"Every vote has a confidence of at least {at_least:g}", f"Confidence is under {at_least:g} for")
        return cls._ready("confidence", doubts, wording, otherwise, at_least=float(at_least))

    @classmethod
    def unanimity(cls, otherwise: Action | str = Action.ESCALATE) -> "ReliancePolicy":
        """Build a policy that relies on a verdict when each applicable seat voted as its panel concluded.

        Args:
            otherwise: "escalate" or "abstain".
        """

        def doubts(verdict: Verdict) -> Iterator[str]:
            for panel in _deciding_parts(verdict):
                for seat in panel.members if panel.plan.voting else ():
                    if seat.judgment.status not in (panel.judgment.status, Status.NOT_APPLICABLE):
                        yield f"{seat.name} ({seat.judgment.status})"

        return cls._ready("unanimity", doubts, ("No seat disagrees", "Not unanimous:"), otherwise)

    @classmethod
    def _ready(
        cls,
        name: str,
        doubts: Callable[[Verdict], Iterator[str]],
        wording: tuple[str, str],
        otherwise: Action | str,
        **options: Any,
    ) -> "ReliancePolicy":
        check_choice("otherwise", otherwise.upper(), (Action.ABSTAIN, Action.ESCALATE))
        action = Action(otherwise.upper())

        def decide(verdict: Verdict) -> Decided:
            if Conclusion.of(verdict.judgment.status) is Conclusion.INCONCLUSIVE:
                return Decided(action, "The verdict is inconclusive.")
            if found := list(doubts(verdict)):
                return Decided(action, f"{wording[1]} {listing(found)}.")
            return Decided(Action.RELY, f"{wording[0]}.")

        policy = cls(decide)
        # Ours changes nothing, and a copy costs several times as much as the decision.
        policy._decide = decide
        # Our own code is identified by its revision, so that a release which only rewords it is the same grader.
        policy.description = Description(name, 1, {**options, "otherwise": action.value})
        return policy


def evaluate(verdict: Verdict, policy: ReliancePolicy | None = None) -> Evaluation:
    """Apply a reliance policy to a verdict, if there is one."""
    return policy.apply(verdict) if policy else Evaluation(verdict)


def _deciding_parts(verdict: Verdict) -> Iterator[Verdict]:
    yield verdict
    for member in verdict.deciders:
        yield from _deciding_parts(member)
