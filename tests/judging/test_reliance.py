import asyncio

import pytest

from inspect_verdict import Panel, ReliancePolicy, VerdictError, expect
from inspect_verdict.judges import exact_match, rubric
from inspect_verdict.judging import Action, Assignment, Cascade, Decided, Judgment, Requirement, Tier
from inspect_verdict.judging.evaluation import Failed
from inspect_verdict.judging.jury import as_jury
from tests.judging.support import SAID, decide, says, seats


def sure(confidence, passed=True, name="judge"):
    return says(Judgment.of(passed, confidence=confidence), name)


def always(action):
    return ReliancePolicy(lambda verdict: Decided(action, "as told"))


@pytest.mark.parametrize(
    ("member", "action"),
    [
        (sure(0.8), "RELY"),
        (sure(0.9, passed=False), "RELY"),
        (sure(0.79), "ESCALATE"),
        (says("P"), "ESCALATE"),
        (says("A"), "ESCALATE"),
        (Panel([sure(0.9, name="a"), sure(0.5, name="b")]), "ESCALATE"),
        (Cascade([Tier(sure(0.1, name="first"), "fail"), sure(0.9)]), "RELY"),
    ],
)
def test_confidence_relies_only_on_votes_that_state_enough(member, action):
    verdict = decide(as_jury(member))
    evaluation = ReliancePolicy.confidence(0.8).apply(verdict)
    assert (evaluation.action, evaluation.verdict) == (action, verdict)


@pytest.mark.parametrize(
    ("letters", "action"), [("PP", "RELY"), ("FF", "RELY"), ("PPN", "RELY"), ("PPF", "ABSTAIN"), ("PPA", "ABSTAIN")]
)
def test_unanimity_looks_into_nested_panels(letters, action):
    verdict = decide(Cascade([Panel(seats(letters), not_applicable="exclude")]))
    assert ReliancePolicy.unanimity("abstain").apply(verdict).action == action


@pytest.mark.parametrize(
    "policy", [lambda verdict: 1 / 0, lambda verdict: None, lambda verdict: Decided(Action.RELY, "")]
)
def test_a_policy_that_breaks_withholds_a_pass(policy):
    evaluation = ReliancePolicy(policy).apply(decide(as_jury(says("P"))))
    assert isinstance(evaluation.reliance, Failed)
    assert (evaluation.passed, evaluation.verdict.conclusion()) == (False, "PASS")


def test_a_policy_cannot_alter_the_verdict():
    def meddle(verdict):
        verdict.judgment.metadata.clear()
        return Decided(Action.RELY, "fine")

    assert "votes" in ReliancePolicy(meddle).apply(decide(Panel(seats("PP")))).verdict.judgment.metadata


@pytest.mark.parametrize("letter", "PFANE")
@pytest.mark.parametrize("action", [None, *Action])
def test_only_a_pass_that_is_not_withheld_passes_the_assertion(letter, action):
    expectation = expect(seats(letter)[0], "output")
    if action:
        expectation.relying_on(always(action))
    expectation.to_conclude({"P": "PASS", "F": "FAIL", "N": "NOT_APPLICABLE"}.get(letter, "INCONCLUSIVE"))
    if letter == "P" and action in (None, Action.RELY):
        assert expectation.to_pass().evaluation.passed
        return
    with pytest.raises(AssertionError, match=SAID[letter].reasoning) as failure:
        expectation.to_pass()
    assert failure.value.evaluation is expectation.evaluation


def test_a_live_assertion_runs_once_and_then_refuses_another_policy():
    calls = []
    expectation = expect(says("P", calls=calls), "output")
    assert calls == []
    expectation.to_pass().to_conclude("pass")
    assert calls == ["judge"]
    with pytest.raises(VerdictError, match="cannot change"):
        expectation.relying_on(always(Action.RELY))


def test_only_a_requirement_can_be_satisfied():
    expect(Assignment(Requirement("r", "It holds."), says("P")), "output").to_be_satisfied()
    with pytest.raises(VerdictError, match="to_pass"):
        expect(SAID["P"]).to_be_satisfied()


def test_a_skip_fails_both_ways_even_inside_an_event_loop():
    async def main():
        expect(exact_match(), "Paris", target="Paris").to_pass()
        for assertion in ("to_pass", "to_fail"):
            with pytest.raises(AssertionError, match="no target"):
                getattr(expect(exact_match(), "Paris"), assertion)()

    asyncio.run(main())


def test_a_failure_names_the_members_behind_it():
    with pytest.raises(AssertionError, match=r"s1: fail. broken\n  s2: abstain"):
        expect(decide(Panel(seats("PFA")))).to_pass()


def test_a_model_judge_is_asserted_through_inspect():
    from inspect_ai.model import ModelOutput, get_model

    with pytest.raises(VerdictError, match="grader="):
        expect(rubric("Is polite."), "Thank you")
    reply = ModelOutput.from_content("m", '{"reasoning": "It is curt.", "verdict": "fail"}')
    expect(rubric("Is polite."), "No", grader=get_model("mockllm/grader", custom_outputs=[reply])).to_fail()
