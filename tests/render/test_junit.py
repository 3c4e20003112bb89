import json
from xml.etree import ElementTree

import pytest

from inspect_verdict import AcceptancePolicy, CheckRequirement, Report, SliceRequirement
from inspect_verdict.render import to_html, to_junit, to_markdown
from tests.decide.test_stopped import stopped_log, trials
from tests.render.samples import shop_log
from tests.support import ROOT, write_log


def results(xml):
    root = ElementTree.fromstring(xml.encode())
    found = [(test.get("name"), test[0].tag.replace("system-out", "passed")) for test in root.iter("testcase")]
    totals = [len(found), *(sum(tag == kind for _, tag in found) for kind in ("failure", "error"))]
    assert [int(root.get(name)) for name in ("tests", "failures", "errors")] == totals
    return found


@pytest.mark.parametrize(
    ("faults", "check", "expected"),
    [
        ({"failing": (1,)}, {}, ["passed", "passed", "passed"]),
        ({"failing": (0, 2)}, {}, ["failure", "passed", "failure"]),
        ({"erring": (1,)}, {}, ["error", "error", "passed"]),
        ({"failing": (0,)}, {"critical": True}, ["failure", "failure", "failure"]),
        ({"failing": (1,)}, {"critical": True}, ["failure", "failure", "passed"]),
        ({}, {"grader": "another"}, ["error", "error", "error"]),
    ],
)
def test_a_check_or_slice_is_green_only_when_it_was_met(tmp_path, faults, check, expected):
    requirement = CheckRequirement("match", min_pass_rate=0.8, **check)
    policy = AcceptancePolicy((requirement,), (SliceRequirement("refunds"),), tag_keys=("topic",))
    found = results(to_junit(policy.evaluate(Report.load(shop_log(tmp_path / "log.json", **faults)))))
    assert found == list(zip(["decision", "match", "match in tag:refunds"], expected, strict=True))


def test_nothing_in_an_unfinished_run_is_green(verdict, tmp_path):
    log = write_log(tmp_path / "log.json", ["C"], status="started")
    assert results(verdict("gate", log, "--junit", "-").out) == [("decision", "error"), ("match", "error")]


@pytest.mark.parametrize(("value", "expected"), [("C", ["passed"] * 3), ("I", ["failure", "error", "failure"])])
def test_a_run_that_stopped_on_a_reject_leaves_its_other_checks_undecided(tmp_path, value, expected):
    policy = AcceptancePolicy((CheckRequirement("tone"), CheckRequirement("match")), min_pass_rate=0.5)
    log = stopped_log(tmp_path / "log.json", trials("C" * 40, scores={"tone": "C", "match": value}), policy)
    assert [tag for _, tag in results(to_junit(policy.evaluate(Report.load(log))))] == expected


@pytest.mark.parametrize(
    ("flags", "expected"), [([], "skipped"), (["--fail-on-regression"], "failure"), (["--margin", 0.05], "error")]
)
def test_a_comparison_passes_nothing_that_it_did_not_decide(verdict, tmp_path, flags, expected):
    logs = shop_log(tmp_path / "old.json"), shop_log(tmp_path / "new.json", failing=(1,))
    assert {tag for _, tag in results(verdict("compare", *logs, *flags, "--junit", "-").out)} == {expected}


SCENARIOS = ROOT / "tests" / "evidence" / "logs"


@pytest.mark.parametrize("name", json.loads((SCENARIOS / "gate.json").read_text()))
def test_every_view_agrees_with_the_decision_on_troubled_runs(name):
    report = Report.load(SCENARIOS / name)
    for baseline in (None, report):
        decision = AcceptancePolicy(min_pass_rate=0).evaluate(report, baseline)
        word = decision.decision.title()
        assert all(tag == "passed" for _, tag in results(to_junit(decision))) == bool(decision)
        assert f"<h1>{word}</h1>" in to_html(decision) and f" {word}: " in to_markdown(decision)
