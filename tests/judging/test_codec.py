import json
from pathlib import Path

import pytest
from msgspec.structs import replace

from inspect_verdict import Panel, ReliancePolicy, VerdictError
from inspect_verdict.judges.requirements import RosterJury
from inspect_verdict.judging import (
    Cascade,
    Description,
    Evaluation,
    Judge,
    Judgment,
    Requirement,
    Seat,
    Tier,
    from_json,
    rules,
    to_json,
)
from inspect_verdict.judging.findings import Invocation
from inspect_verdict.judging.jury import as_jury
from inspect_verdict.judging.requirement import Source
from inspect_verdict.judging.storage.codec import VerdictTooLarge
from inspect_verdict.judging.storage.summary import summarise
from tests.judging.support import SAID, decide, says, seats

FORMAT_1 = Path(__file__).with_name("verdict-format-1.json")
"""Written once, and never again: every later release must still read it."""


def test_a_verdict_of_format_1_still_opens():
    evaluation = from_json(FORMAT_1.read_bytes())
    assert json.loads(to_json(evaluation)) == json.loads(FORMAT_1.read_bytes())
    assert (evaluation.verdict.conclusion(), evaluation.action) == ("FAIL", "RELY")
    assert {found.member: found.status.value for found in summarise(FORMAT_1.read_bytes()).conclusions} == {
        "": "fail",
        "screen": "pass",
        "screen.graded": "pass",
        "screen.optional": "not_applicable",
        "screen.unpermitted": "error",
        "screen.plain": "pass",
        "house": "pass",
        "house.s0": "pass",
        "house.s1": "fail",
        "both": "pass",
        "both.one": "pass",
        "spec": "fail",
        "spec.RULE-1": "fail",
        "spec.RULE-2": "abstain",
        "last": "abstain",
    }


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version":1', '"version":2,"new":1', "format 2"),
        ('"version":1', '"version":"1"', "malformed"),
        ('"version":1', '"version":1,"version":1', "twice"),
        ('"version":1', '"version":1,"extra":1', "unknown field"),
        ('"kind":"panel"', '"kind":"senate"', "malformed"),
        ('"rule":"majority"', '"rule":"os.system"', "malformed"),
        ('"rule":"majority"', '"rule":"majority","tie":"pass"', "contradicts"),
        ('"result":{"judgment":{"status":"fail"', '"result":{"judgment":{"status":"pass"', "contradicts"),
        ('"status":"fail","reasoning":"broken"', '"status":"pass"', "contradicts"),
        (',{"judgment":{"status":"fail","reasoning":"broken"}}', "", "members"),
        ('"reasoning":"broken"', '"reasoning":null', "malformed"),
        ('"reasoning":"broken"', '"cites":["nothing"]', "cites"),
        ('"broken"}}]}}', '"broken"}}]}} {}', "malformed"),
        ('"reasoning":"broken"', '"metadata":{"a":' + "[" * 5000 + "]" * 5000 + "}", "malformed"),
        ('"version":1', '"version":1,"policy":{"name":"p","revision":1}', "missing"),
    ],
    ids=lambda text: text[:40],
)
def test_a_record_that_is_malformed_or_contradicts_itself_is_refused(old, new, message):
    stored = to_json(decide(Panel(seats("PF")))).decode()
    assert old in stored
    with pytest.raises(VerdictError, match=message):
        from_json(stored.replace(old, new))


def test_a_jury_cannot_pass_without_its_members_or_past_a_tier_that_stopped_it():
    verdict = decide(Cascade([Tier(says("P", "first"), "fail"), says("P")]))
    vetoed = replace(verdict.members[0], judgment=SAID["F"])
    for members in ((), verdict.members[:1], (vetoed, verdict.members[1])):
        with pytest.raises(VerdictError, match="contradicts"):
            replace(verdict, members=members).conclusion()


def test_a_custom_rule_is_run_again_only_when_it_is_given():
    rule = rules.custom(lambda ballots: Judgment.of(ballots[0].judgment.passed), name="chair")
    stored = to_json(decide(Panel(seats("FP"), rule)))
    assert summarise(stored).conclusions[0].status == "fail"
    forged = from_json(stored.replace(b'"status":"fail"', b'"status":"pass"', 1)).verdict
    with pytest.raises(VerdictError, match="contradicts"):
        forged.conclusion(rule)


def test_two_invocations_cannot_share_an_id():
    judges = [says(Judgment.of(True, invocations=(Invocation("1", name, True),)), name) for name in "ab"]
    with pytest.raises(VerdictError, match="Two different invocations"):
        decide(Panel(judges))


def test_a_verdict_over_a_limit_is_refused_whole():
    with pytest.raises(VerdictTooLarge) as error:
        decide(as_jury(says(Judgment.of(True, "x" * 2**24))))
    assert len(error.value.evaluation.verdict.judgment.reasoning) == 2**24
    deep = SAID["P"]
    for _ in range(9):
        deep = Judgment.of(True, checks={"inner": deep})
    with pytest.raises(VerdictError, match="8 deep"):
        decide(as_jury(says(deep)))


def test_half_a_surrogate_pair_in_a_reason_does_not_lose_the_verdict():
    verdict = replace(decide(as_jury(says("P"))), judgment=Judgment.of(True, "quoted \ud83d"))
    assert from_json(to_json(verdict)).passed


def grader(jury, policy=None):
    verdict = decide(as_jury(jury))
    summary = summarise(to_json(policy.apply(verdict) if policy else Evaluation(verdict)))
    return summary.configuration, summary.engine


def with_options(revision=1, **options):
    return Judge(Description("judge", revision, options), says("P").judge)


def listed(text, source=None):
    return RosterJury([Requirement("r", text, source=source)], judge=says("P"))


def test_whatever_changes_grading_changes_the_configuration():
    found = [
        grader(Panel(seats("PP"))),
        grader(Panel(seats("PP"), quorum=1)),
        grader(Panel(seats("PP"), rules.all_pass())),
        grader(Panel([Seat(says("P", "s0"), weight=2), says("P", "s1")])),
        grader(Panel(seats("PP")), ReliancePolicy.confidence(0.5)),
        grader(Panel(seats("PP")), ReliancePolicy.confidence(0.6)),
        grader(with_options(source="a")),
        grader(with_options(source="b")),
        grader(listed("One.")),
        grader(listed("Two.")),
    ]
    assert len({configuration for configuration, _ in found}) == len(found)


def test_results_revisions_and_file_names_do_not():
    assert grader(Panel(seats("PP"))) == grader(Panel(seats("XA")))
    assert grader(listed("One.", Source("a.md", "1"))) == grader(listed("One.", Source("b.md", "2")))
    (before, old), (after, new) = grader(with_options(1)), grader(with_options(2))
    assert (before, old, new) == (after, "judge revision 1", "judge revision 2")


def test_credentials_in_options_are_not_stored():
    stored = to_json(decide(as_jury(with_options(api_key="hunter2", url="https://me:hunter2@example.com"))))
    assert b"hunter2" not in stored


@pytest.mark.parametrize(("letters", "status"), [("PEE", "error"), ("PAE", "abstain"), ("PFE", "abstain")])
def test_an_inconclusive_panel_is_an_error_only_when_errors_alone_caused_it(letters, status):
    verdict = decide(Panel(seats(letters), rules.consensus(), errors="abstain"))
    assert summarise(to_json(verdict)).conclusions[0].status == status


def test_withholding_reaches_every_member():
    evaluation = ReliancePolicy.unanimity().apply(decide(Panel(seats("PPF"))))
    assert {(found.withheld, found.status.measured) for found in summarise(to_json(evaluation)).conclusions} == {
        (True, False)
    }


def test_verdicts_that_the_first_release_stored_keep_their_conclusions():
    """In these, a seat abstained under `all_pass` or `conjunctive`, which then needed only most seats to vote."""
    rows = [json.loads(line) for line in (Path(__file__).parent / "released_verdicts.jsonl").read_text().splitlines()]
    assert {row["conclusion"] for row in rows} == {"PASS", "FAIL", "INCONCLUSIVE"}
    assert [from_json(row["stored"]).verdict.conclusion() for row in rows] == [row["conclusion"] for row in rows]
