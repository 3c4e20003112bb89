import asyncio
from dataclasses import replace

import pytest
from msgspec.structs import replace as altered

from inspect_verdict import Panel, VerdictError
from inspect_verdict.judges.requirements import RosterJury
from inspect_verdict.judging import (
    AllOf,
    AllOfJury,
    Assignment,
    Cascade,
    Code,
    Judgment,
    Requirement,
    Seat,
    Tier,
    rules,
)
from inspect_verdict.judging.jury import as_jury
from inspect_verdict.judging.trials.services import Services
from tests.judging.support import SAID, TRIAL, decide, says, seats

ONE, TWO = Requirement("one", "The first."), Requirement("two", "The second.")
BOTH = Requirement("both", "Both hold.", specification=AllOf((ONE, TWO)))
BROKEN_RULE = rules.custom(lambda ballots: None)


def parts(letters):
    return [Requirement(f"r{n}", letter, applies_when="maybe" * (letter == "N")) for n, letter in enumerate(letters)]


def all_of(letters, applicable=True, calls=None):
    found = parts(letters)
    whole = Requirement("all", "All hold.", specification=AllOf(tuple(found), applicable))
    return AllOfJury(whole, [Assignment(part, says(part.text.upper(), part.id, calls)) for part in reversed(found)])


def roster(letters):
    async def by_text(trial):
        return await says(trial.requirement.text.upper()).judge(trial)

    return RosterJury(parts(letters), judge=by_text)


def nested(depth):
    return Panel([nested(depth - 1)]) if depth else says("P")


@pytest.mark.parametrize("build", [all_of, roster])
@pytest.mark.parametrize(
    ("letters", "conclusion", "errored"),
    [
        ("PFAXN", "FAIL", False),
        ("PA", "INCONCLUSIVE", False),
        ("PX", "INCONCLUSIVE", True),
        ("PAX", "INCONCLUSIVE", False),
        ("Pn", "INCONCLUSIVE", True),
        ("NN", "NOT_APPLICABLE", False),
        ("PN", "PASS", False),
        ("PP", "PASS", False),
    ],
)
def test_the_table_of_coverage(build, letters, conclusion, errored):
    verdict = decide(build(letters))
    assert (verdict.conclusion(), verdict.errored, len(verdict.members)) == (conclusion, errored, len(letters))
    assert conclusion != "INCONCLUSIVE" or verdict.judgment.status == "abstain"


def test_all_of_runs_every_part_in_order_or_none_when_it_does_not_apply():
    calls = []
    decide(all_of("FPP", calls=calls))
    assert decide(all_of("FP", False, calls)).conclusion() == "NOT_APPLICABLE"
    assert calls == ["r0", "r1", "r2"]


def test_a_selector_narrows_the_evidence_and_its_failure_spoils_one_part():
    upper = Assignment(
        ONE, lambda output: output == "ANSWER", lambda trial: replace(trial, output=trial.output.upper())
    )
    verdict = decide(AllOfJury(BOTH, [upper, Assignment(TWO, Panel(seats("PP")), lambda trial: 1 / 0)]))
    assert [member.conclusion() for member in verdict.members] == ["PASS", "INCONCLUSIVE"]


def test_an_answer_to_another_requirement_is_kept_and_not_counted():
    stray = Judgment.of(False, requirement=altered(ONE, revision="2"))
    verdict = decide(AllOfJury(BOTH, [Assignment(ONE, says(stray)), Assignment(TWO, says("P"))]))
    assert (verdict.conclusion(), verdict["one"].original, verdict["two"].requirement) == ("INCONCLUSIVE", stray, TWO)
    assert (verdict["one"].judgment.code, verdict["one"].judgment.requirement) == (Code.RETURNED_RESULT_REJECTED, ONE)


def test_not_applicable_needs_the_seats_permission():
    verdict = decide(as_jury(says("N")))
    assert (verdict.judgment.code, verdict.original) == (Code.UNDECLARED_NOT_APPLICABLE, SAID["N"])
    assert decide(seats("N")[0]).conclusion() == "NOT_APPLICABLE"


def test_a_lone_seat_keeps_its_judgment_whole():
    whole = Judgment.of(True, "why", score=0.2, confidence=0.9, checks={"part": SAID["A"]})
    assert decide(Panel([says(whole)], BROKEN_RULE)).judgment == whole
    assert decide(Panel(seats("N"), not_applicable="fail")).conclusion() == "NOT_APPLICABLE"
    assert decide(Panel(seats("E"), errors="fail")).judgment == SAID["E"]


@pytest.mark.parametrize("letter", "Xn")
def test_a_lone_seat_that_raised_or_was_rejected_goes_through_the_rule(letter):
    assert decide(Panel(seats(letter))).judgment.code == Code.ERRORS_PROPAGATED
    assert decide(Panel(seats(letter), errors="fail")).conclusion() == "FAIL"


@pytest.mark.parametrize(
    ("until", "letters", "conclusion"),
    [
        ("any_fails", "PPF", "FAIL"),
        ("any_fails", "EF", "FAIL"),
        ("any_fails", "PAE", None),
        ("all_pass", "PP", "PASS"),
        ("all_pass", "PPA", None),
        ("all_pass", "PPN", None),
        ("all_pass", "PPF", None),
        ("pass", "PPF", "PASS"),
        ("pass", "FF", None),
        ("fail", "PFF", "FAIL"),
        ("fail", "PPF", None),
        ("conclusive", "PP", "PASS"),
        ("conclusive", "FF", "FAIL"),
        ("conclusive", "PA", None),
        ("conclusive", "NN", None),
        ("conclusive", "X", None),
    ],
)
def test_the_table_of_routing(until, letters, conclusion):
    calls = []
    first = Tier(Panel(seats(letters), not_applicable="exclude"), until)
    verdict = decide(Cascade([first, says("A", "last", calls)]))
    assert (verdict.conclusion(), calls) == ((conclusion, []) if conclusion else ("INCONCLUSIVE", ["last"]))
    assert len(verdict.members) == 1 + len(calls)


@pytest.mark.parametrize(
    ("until", "letters", "conclusion"), [("any_fails", "PF", "FAIL"), ("all_pass", "PP", "INCONCLUSIVE")]
)
def test_an_undecided_tier_stops_only_on_a_real_failure(until, letters, conclusion):
    verdict = decide(Cascade([Tier(Panel(seats(letters), BROKEN_RULE), until), says("A")]))
    assert verdict.conclusion() == conclusion


def test_opinions_are_looked_up_through_cascades_and_panels_of_one():
    wrapped = Panel([Cascade([Panel(seats("PPF"))])], name="wrapper")
    assert decide(wrapped).conclusion() == "PASS"
    assert decide(Cascade([Tier(wrapped, "any_fails"), says("P")])).conclusion() == "FAIL"


@pytest.mark.parametrize("letter", "XN")
def test_a_final_tier_that_is_refused_decides_nothing(letter):
    verdict = decide(Cascade([Tier(says("P", "first"), "fail"), says(letter)]))
    assert verdict.judgment.code == Code.NO_TIER_DECIDED


def test_a_panel_of_juries_votes_on_their_conclusions():
    vetoed = Cascade([Tier(Panel(seats("PPF")), "any_fails"), says("P")])
    assert decide(Panel([vetoed, all_of("PF"), Panel(seats("PP"))])).conclusion() == "FAIL"


def test_an_undecided_member_jury_stops_the_vote_unless_it_is_alone():
    undecided = Panel(seats("PP"), BROKEN_RULE, name="undecided")
    verdict = decide(Panel([undecided, says("P", "a"), says("P", "b")], errors="abstain"))
    assert (verdict.judgment.code, verdict["a"].judgment) == (Code.STAGE_FAILED, SAID["P"])
    assert decide(Panel([undecided])).judgment.code == Code.AGGREGATION_FAILED


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Panel([]), "At least one"),
        (lambda: Panel([says("P"), says("F")]), "'judge' appears 2 times"),
        (lambda: Panel([says("P", "a.s0"), Panel(seats("P"), name="a")]), "'a.s0' appears 2 times"),
        (lambda: Panel(seats("PN")), "refuses"),
        (lambda: Panel([all_of("NN"), says("P")]), "refuses"),
        (lambda: Panel([Cascade(seats("N")), says("P")]), "refuses"),
        (lambda: Panel(seats("P"), rules.average(0.5)), "two seats"),
        (lambda: Panel(seats("PP"), rules.median(50)), "from 0 to 1"),
        (lambda: Panel(seats("PP"), rules.majority), "not a rule"),
        (lambda: Panel(seats("PP"), quorum=3), "cannot be met"),
        (lambda: Panel(seats("PP"), quorum=0.5), "number of votes"),
        (lambda: Panel(seats("PP"), errors="ignore"), "propagate, fail, abstain"),
        (lambda: Seat(says("P"), weight=0), "above zero"),
        (lambda: Seat(says("P"), weight=float("nan")), "above zero"),
        (lambda: Seat(says("P"), "x" * 129), "128"),
        (lambda: Seat(Panel(seats("P")), not_applicable="never"), "seats inside"),
        (lambda: Cascade([]), "At least one"),
        (lambda: Cascade(seats("PP")), "last tier"),
        (lambda: Cascade([Tier(says("P"), "pass")]), "last tier"),
        (lambda: Cascade([Tier(all_of("P"), "any_fails"), says("P")]), "not seats"),
        (lambda: Cascade([Tier(Panel([roster("P")]), "all_pass"), says("P")]), "not seats"),
        (lambda: AllOf(()), "At least one"),
        (lambda: AllOf((ONE, ONE)), "appears 2 times"),
        (lambda: AllOfJury(BOTH, [Assignment(ONE, says("P"))]), "assigned to two"),
        (lambda: AllOfJury(BOTH, [Assignment(part, says("P")) for part in (ONE, ONE, TWO)]), "appears 2 times"),
        (lambda: AllOfJury(BOTH, [Assignment(altered(ONE, text="Else."), says("P"))]), "as it is written"),
        (lambda: AllOfJury(BOTH, [says("P")]), "not assigned"),
        (lambda: Assignment(BOTH, says("P")), "has parts"),
        (lambda: roster(""), "At least one"),
        (lambda: roster("P" * 1001), "1,000"),
        (lambda: nested(9), "8 deep"),
    ],
)
def test_a_configuration_mistake_is_refused_when_the_jury_is_built(build, message):
    with pytest.raises(VerdictError, match=message):
        build()


def test_describe_gives_the_configuration_and_calls_nothing():
    calls = []
    panel = Panel([Seat(says("P", "a", calls), weight=2), says("P", "b", calls)], rules.weighted_average(0.6))
    members = [{"name": name, "judge": {"name": name, "revision": 1}} for name in "ab"]
    members[0]["weight"] = 2
    voting = {"rule": "weighted_average", "threshold": 0.6}
    plan = {"name": "panel", "kind": "panel", "voting": voting, "members": members}
    assert (panel.describe(), calls) == ({"version": 1, "plan": plan}, [])


def test_seats_run_side_by_side_and_keep_their_order():
    second_ran = asyncio.Event()

    async def first(trial):
        await asyncio.wait_for(second_ran.wait(), 10)
        return True

    async def second(trial):
        second_ran.set()
        return False

    verdict = decide(Panel([first, second]))
    assert [(member.name, member.judgment.passed) for member in verdict.members] == [("first", True), ("second", False)]


class Limit(Exception):
    pass


@pytest.mark.parametrize("raised", [Limit, MemoryError, asyncio.CancelledError, None])
def test_cancellation_and_limits_escape_and_stop_the_other_seats(raised):
    stopped, started = [], asyncio.Event()

    async def waits(trial):
        started.set()
        try:
            await asyncio.sleep(60)
        finally:
            stopped.append(True)

    async def raises(trial):
        await started.wait()
        if raised:
            raise raised
        running[0].cancel()
        return True

    async def main():
        running.append(asyncio.current_task())
        await Cascade([Panel([waits, Panel([raises, says("P")])])])(replace(TRIAL, services=Services(fatal=(Limit,))))

    running = []
    with pytest.raises(raised or asyncio.CancelledError):
        asyncio.run(main())
    assert stopped == [True]
