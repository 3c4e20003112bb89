"""Assertions for tests. Whatever was not measured fails them, and the message says why."""

from collections.abc import Callable

from inspect_verdict.base import VerdictError, clip, redact
from inspect_verdict.judging.evaluation import Evaluation
from inspect_verdict.judging.judgment import Status
from inspect_verdict.judging.reliance import ReliancePolicy, evaluate
from inspect_verdict.judging.verdict import Conclusion, Verdict
from inspect_verdict.judging.voting import check_choice

_SHOWN = 20


class ExpectationError(AssertionError):
    """A failed assertion about a verdict. It carries the evaluation."""

    def __init__(self, wanted: str, evaluation: Evaluation) -> None:
        super().__init__(redact(_explain(wanted, evaluation)))
        self.evaluation = evaluation


class Expectation:
    """Assertions about one evaluation. The first of them runs the judge, and the rest reuse its result or its error.

    It is true only for a pass, so `assert expect(...)` checks what `to_pass()` does.
    """

    def __init__(self, subject: Evaluation | Callable[[], Verdict], requirement: bool) -> None:
        self._subject, self._has_requirement = subject, requirement
        self._policy: ReliancePolicy | None = None
        self._result: Evaluation | BaseException | None = None

    def __bool__(self) -> bool:
        return self.evaluation.verdict.conclusion() is Conclusion.PASS and not self.evaluation.withheld

    def __repr__(self) -> str:
        """Say what the judge found, since pytest prints this for a bare `assert`."""
        if not isinstance(self._result, Evaluation):
            return "<Expectation, not judged>"
        verdict, withheld = self._result.verdict, " (withheld)" * self._result.withheld
        return redact(f"<{verdict.name}: {verdict.judgment.status}{withheld}. {clip(verdict.judgment.reasoning, 300)}>")

    def relying_on(self, policy: ReliancePolicy) -> "Expectation":
        """Apply a reliance policy to the verdict before the assertions that follow.

        Args:
            policy: The policy, which may withhold the verdict.
        """
        if self._result is not None:
            raise VerdictError("The policy cannot change once an assertion has run. Call relying_on first.")
        self._policy = policy
        return self

    @property
    def evaluation(self) -> Evaluation:
        if self._result is None:
            try:
                self._result = self._evaluate()
            except Exception as error:
                self._result = error
        if isinstance(self._result, BaseException):
            raise self._result
        return self._result

    def _evaluate(self) -> Evaluation:
        if not isinstance(self._subject, Evaluation):
            return evaluate(self._subject(), self._policy)
        return self._policy.apply(self._subject.verdict) if self._policy else self._subject

    def to_pass(self) -> "Expectation":
        """Assert that the verdict is PASS, and that no reliance policy withheld it."""
        __tracebackhide__ = True
        return self._hold(Conclusion.PASS, relied=True)

    def to_fail(self) -> "Expectation":
        """Assert that the verdict is FAIL, and that no reliance policy withheld it."""
        __tracebackhide__ = True
        return self._hold(Conclusion.FAIL, relied=True)

    def to_be_satisfied(self) -> "Expectation":
        """Assert as `to_pass` does, for a subject that is bound to a requirement or is a roster."""
        __tracebackhide__ = True
        if not self._has_requirement:
            raise VerdictError("Only a requirement can be satisfied, and this judge has none. Use to_pass instead.")
        return self.to_pass()

    def to_conclude(self, conclusion: Conclusion | str) -> "Expectation":
        """Assert that the verdict has a conclusion, whatever a reliance policy said.

        Args:
            conclusion: "PASS", "FAIL", "INCONCLUSIVE" or "NOT_APPLICABLE".
        """
        __tracebackhide__ = True
        check_choice("conclusion", conclusion.upper(), list(Conclusion))
        return self._hold(Conclusion(conclusion.upper()), relied=False)

    def _hold(self, wanted: Conclusion, relied: bool) -> "Expectation":
        __tracebackhide__ = True
        evaluation = self.evaluation
        if evaluation.verdict.conclusion() is not wanted or (relied and evaluation.withheld):
            raise ExpectationError(wanted, evaluation)
        return self


def _explain(wanted: str, evaluation: Evaluation) -> str:
    verdict = evaluation.verdict
    found = Conclusion.of(verdict.judgment.status)
    lines = [f"Expected {wanted}, and {verdict.name} concluded {found}. {verdict.judgment.reasoning}".strip()]
    if evaluation.reliance and evaluation.withheld:
        lines.append(
            f"Its reliance policy withheld that ({evaluation.action or 'FAILED'}): {evaluation.reliance_reason}"
        )
    expected = Status.FAIL if wanted == Conclusion.FAIL else Status.PASS
    others = [(path, member) for path, member in verdict.walk() if path and member.judgment.status is not expected]
    for path, member in others[:_SHOWN]:
        text = f" [{clip(member.requirement.text, 120)}]" if member.requirement else ""
        lines.append(f"  {path}{text}: {member.judgment.status}. {clip(member.judgment.reasoning, 300)}".rstrip())
    if len(others) > _SHOWN:
        lines.append(f"  and {len(others) - _SHOWN:,} more")
    return "\n".join(lines)
