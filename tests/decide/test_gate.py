import json
import math

import pytest

from inspect_verdict import AcceptancePolicy, CaseManifest, CheckRequirement, Columns, Report, SliceRequirement
from inspect_verdict.judging.judgment import Judgment
from inspect_verdict.judging.plan import Plan
from inspect_verdict.judging.reliance import evaluate as evaluate_verdict
from inspect_verdict.judging.storage.codec import to_json
from inspect_verdict.judging.storage.score_values import VERDICT_KEY
from inspect_verdict.judging.verdict import Verdict
from inspect_verdict.runtime.samples import manifest_dataset
from tests.support import counts, sample, write_log, write_rows

ERROR, LIMIT, EDIT = {"error": "boom"}, {"limit": {"type": "token", "limit": 5}}, {"value": "C", "history": [{}]}


def numbered(items):
    """Score values, or a sample's other fields, as samples."""
    return [
        sample(f"q{n}", **item) if isinstance(item, dict) and "value" not in item else sample(f"q{n}", item)
        for n, item in enumerate(items)
    ]


@pytest.fixture
def gate(tmp_path):
    def decide(items, policy=None, **log):
        samples = items if items and isinstance(items[0], dict) and "id" in items[0] else numbered(items)
        return AcceptancePolicy(**policy or {}).evaluate(Report.load(write_log(tmp_path / "log.json", samples, **log)))

    return decide


def blockers(decision):
    return {finding.code for finding in decision.findings if finding.kind != "note"}


CRITICAL = (CheckRequirement("match", critical=True, min_pass_rate=0),)


@pytest.mark.parametrize(
    ("items", "policy", "answer", "codes"),
    [
        (["C", ERROR], {}, "indeterminate", {"error"}),
        (["C", math.nan], {}, "indeterminate", {"unscored"}),
        (["I", ERROR], {}, "reject", {"pass_rate", "error"}),
        (["C", "I", ERROR], {"min_pass_rate": 0.6}, "indeterminate", {"error"}),
        (["C", "I", ERROR], {"min_pass_rate": 0.6, "max_error_rate": 0.5}, "reject", {"pass_rate"}),
        (["C"] * 49 + [ERROR], {"max_error_rate": 0.02}, "accept", set()),
        (["C"] * 48 + [ERROR], {"max_error_rate": 0.02}, "indeterminate", {"error"}),
        (["C", ERROR], {"min_coverage": 0.5}, "indeterminate", {"error_rate"}),
        ([ERROR], {"max_error_rate": 1}, "indeterminate", {"min_cases"}),
        (["C", math.nan], {"max_error_rate": 1}, "indeterminate", {"unscored"}),
        (["C", {"error": "CancelledError()"}], {"max_error_rate": 1}, "indeterminate", {"cancelled"}),
        (["C", {"value": math.nan, "reason": "grader_failed"}], {"max_error_rate": 0.5}, "accept", set()),
        (["C", math.nan], {"min_coverage": 0.5}, "accept", set()),
        (["C", ERROR], {"checks": CRITICAL, "max_error_rate": 1}, "indeterminate", {"error"}),
        (["C", "I", ERROR], {"checks": CRITICAL}, "reject", {"critical", "error"}),
        (["C"], {"min_cases": 2}, "indeterminate", {"min_cases"}),
        (["C"], {"min_source_groups": 2}, "indeterminate", {"min_source_groups"}),
        ([], {}, "indeterminate", {"no_cases"}),
        ([LIMIT], {}, "indeterminate", {"limit"}),
        ([LIMIT], {"accepted_limits": ("time",)}, "indeterminate", {"limit"}),
        ([LIMIT], {"accepted_limits": ("token",)}, "accept", set()),
        ([EDIT], {}, "indeterminate", {"edited"}),
        ([EDIT], {"accept_edits": True}, "accept", set()),
        ([0.95, 1.0], {}, "indeterminate", {"graded"}),
        ([0.95, 1.0], {"pass_at": 0.95}, "accept", set()),
        ([0.95, 1.0], {"pass_at": 0.96}, "reject", {"pass_rate"}),
        ([0.5, 1.0], {"min_mean": 0.75}, "accept", set()),
        ([0.7] * 3, {"min_mean": 0.7}, "accept", set()),
        ([0.5, 1.0], {"min_mean": 0.8}, "reject", {"mean"}),
        ([0.5, ERROR], {"min_mean": 0.8}, "indeterminate", {"error"}),
        ([0.5, math.inf], {"min_mean": 0.8}, "indeterminate", {"unscored"}),
        (["C"], {"checks": (CheckRequirement("macth"),)}, "indeterminate", {"unknown_check"}),
        (["I"], {"checks": (CheckRequirement("match", grader="0123"),)}, "indeterminate", {"other_grader"}),
        (["C"], {"checks": (CheckRequirement("match", grader_model="a/b"),)}, "indeterminate", {"other_grader"}),
        (["C"], {"split": "test"}, "indeterminate", {"other_case"}),
    ],
)
def test_the_decision_follows_the_rules_in_order(gate, items, policy, answer, codes):
    decision = gate(items, policy)
    assert (decision.decision, blockers(decision)) == (answer, codes)


@pytest.mark.parametrize(
    ("values", "policy", "expected"),
    [
        (["C", True, "yes", "Yes", 1, "1"], {}, (6, 0, 0)),
        (["I", "N", "P", False, "no", 0], {}, (0, 6, 0)),
        (["maybe", "c", [1], "nan"], {}, (0, 0, 4)),
        (["C", "P", "I"], {"pass_values": ("C", "P")}, (2, 1, 0)),
        (["safe", "unsafe", "?"], {"pass_values": ("safe",), "fail_values": ("unsafe",)}, (1, 1, 1)),
        ([5, 4, 1], {"pass_values": (4, 5)}, (2, 1, 0)),
        ([True, False], {"pass_values": (False,)}, (1, 1, 0)),
        ([1, 1], {"pass_at": 4}, (0, 2, 0)),
    ],
)
def test_stock_values_are_read_as_documented(gate, values, policy, expected):
    assert counts(gate(values, policy)) == expected


@pytest.mark.parametrize(
    ("epochs", "expected"), [("CC", (1, 0, 0)), ("CI", (0, 1, 0)), ("C", (0, 0, 1)), ("I", (0, 1, 0))]
)
def test_a_case_passes_only_if_every_planned_epoch_does(gate, epochs, expected):
    assert counts(gate([sample("a", value, epoch=n) for n, value in enumerate(epochs, 1)], epochs=2)) == expected


def test_a_mean_needs_every_epoch(gate):
    samples = [sample("a", 0.9), sample("a", 0.9, epoch=2), sample("b", 0.1)]
    assert gate(samples, {"min_mean": 0.8}, epochs=2).decision == "indeterminate"


def test_a_limited_run_is_indeterminate_unless_a_subset_is_allowed(gate):
    decision = gate(["C"] * 20, size=100)
    assert (decision.decision, counts(decision)) == ("indeterminate", (20, 0, 80))
    assert "80 of 100" in decision.findings[0].message
    assert gate(["C"] * 20, {"allow_subset": True}, size=100).decision == "accept"
    assert gate(["C"], {"allow_subset": True}, size=100, ids=["q0", "q1"]).decision == "indeterminate"


def test_an_unfinished_run_is_indeterminate_unless_it_cannot_pass(gate):
    assert gate(["C"], status="error").decision == "indeterminate"
    assert gate(["I"], status="error").decision == "reject"


def test_the_error_budget_is_shared_by_all_required_checks(gate):
    failed = {"value": math.nan, "reason": "grader_failed"}
    rows = [{"a": failed, "b": "C"}, {"a": "C", "b": failed}, {"a": "C", "b": "C"}, {"a": "C", "b": "C"}]
    samples = [sample(n, scores=scores) for n, scores in enumerate(rows)]
    assert [gate(samples, {"max_error_rate": rate}).exit_code for rate in (0.25, 0.5)] == [2, 0]


def test_a_quality_finding_lists_every_failed_case(gate):
    assert len(gate(["I"] * 50).findings[0].cases) == 50


def test_a_misspelt_check_gets_the_nearest_name(gate):
    assert "Did you mean 'match'?" in gate(["C"], {"checks": (CheckRequirement("macth"),)}).findings[0].message


def test_a_pinned_grader_holds_until_its_options_change(gate):
    pin = gate(["C"]).document().runs[0].graders["match"]
    policy = {"checks": (CheckRequirement("match", grader=pin),)}
    assert gate(["C"], policy).decision == "accept"
    assert gate(["C"], policy, scorers=[{"name": "match", "options": {"location": "any"}}]).decision == "indeterminate"


TAGGED = [
    sample(n, value, metadata={"topic": topic, "doc": {"id": topic}})
    for n, (value, topic) in enumerate([("C", "a"), ("C", "a"), ("C", "a"), ("C", "b"), ("I", "B ")])
]


@pytest.mark.parametrize(
    ("part", "log", "answer"),
    [
        (SliceRequirement("a"), {}, "accept"),
        (SliceRequirement("b"), {}, "reject"),
        (SliceRequirement("B"), {}, "reject"),
        (SliceRequirement("b", min_pass_rate=0.5), {}, "accept"),
        (SliceRequirement("a", min_cases=4), {}, "indeterminate"),
        (SliceRequirement("a", min_source_groups=2), {}, "indeterminate"),
        (SliceRequirement("absent"), {}, "indeterminate"),
        (SliceRequirement("a"), {"size": 6}, "indeterminate"),
    ],
)
def test_a_slice_inherits_each_checks_limits_and_may_set_its_own(gate, part, log, answer):
    policy = {"slices": (part,), "min_pass_rate": 0.8, "min_coverage": 0.8, "tag_keys": ("topic",)}
    assert gate(TAGGED, policy | {"source_key": "doc.id"}, **log).decision == answer


def test_a_misspelt_metadata_key_gets_the_nearest_one(gate):
    assert "Did you mean 'topic'?" in gate(TAGGED, {"source_key": "topik", "min_pass_rate": 0}).findings[0].message


def test_a_pinned_manifest_accepts_only_its_own_split(gate, tmp_path):
    for split in ("train", "test"):
        write_rows(tmp_path / "data" / f"{split}.jsonl", [{"id": split, "q": f"{split}?"}])
    CaseManifest.build(tmp_path / "data", Columns("q", id="id")).save(tmp_path / "m.json")
    ran = {
        split: [sample(case.id, metadata=case.metadata) for case in manifest_dataset(tmp_path / "m.json", split)]
        for split in ("train", "test")
    }
    pin = {"manifest": tmp_path / "m.json", "split": "test"}
    assert gate(ran["test"], pin).decision == "accept"
    assert blockers(gate(ran["train"], pin)) == {"other_cases", "not_run"}
    assert gate(ran["train"], pin | {"allow_subset": True}).decision == "indeterminate"
    assert blockers(gate([sample("test", "I")], pin)) == {"other_case"}


def test_assert_accepted_raises_with_the_reasons(gate):
    gate(["C"]).assert_accepted()
    with pytest.raises(AssertionError, match=r"(?s)indeterminate.*errored"):
        gate(["C", ERROR]).assert_accepted()


def _decide(tmp_path, values, policy, **spec):
    return policy.evaluate(Report.load(write_log(tmp_path / "edge.json", values, **spec)))


def _blocking(decision):
    return [finding.code for finding in decision.findings if finding.kind != "note"]


def _judged(name, status, score=None):
    """A result of one of our judges, as a log holds it."""
    judgment = Judgment.not_applicable("No.") if status is None else Judgment.of(status, "So.", score=score)
    plan = Plan("judge", not_applicable="It does not apply.")
    stored = json.loads(to_json(evaluate_verdict(Verdict(plan, judgment), None)))
    value = {True: "C", False: "I", None: None}[status]
    return sample(name, scores={"judge": {"value": value, "metadata": {VERDICT_KEY: stored}}})


def test_a_grader_pin_fails_when_a_second_model_also_graded(tmp_path):
    def graded_by(name, model):
        span = {"event": "span_begin", "type": "scorer", "name": "match", "id": "s"}
        return sample(name, events=[span, {"event": "model", "span_id": "s", "model": model}])

    policy = AcceptancePolicy((CheckRequirement("match", grader_model="big"),))
    assert _blocking(_decide(tmp_path, [graded_by("a", "big"), graded_by("b", "big")], policy)) == []
    assert _blocking(_decide(tmp_path, [graded_by("a", "big"), graded_by("b", "small")], policy)) == ["other_grader"]


@pytest.mark.parametrize(("least", "expected"), [(0.7, ["unfinished"]), (0.8, ["pass_rate", "unfinished"])])
def test_an_unfinished_run_with_a_low_rate_rejects_only_on_its_best_case(tmp_path, least, expected):
    policy = AcceptancePolicy(min_pass_rate=least, min_coverage=0.4)
    assert _blocking(_decide(tmp_path, "CIII", policy, size=10, status="error")) == expected


@pytest.mark.parametrize(("least", "answer"), [(0.6, "indeterminate"), (0.61, "reject")])
def test_a_slices_best_case_includes_unrun_cases_of_unknown_tags(tmp_path, least, answer):
    ran = [sample(f"q{n}", "I", metadata={"topic": "a"}) for n in range(2)]
    policy = AcceptancePolicy(
        slices=(SliceRequirement("a", min_pass_rate=least),), min_pass_rate=0, tag_keys=("topic",)
    )
    assert _decide(tmp_path, ran, policy, size=5).decision == answer


@pytest.mark.parametrize(("line", "expected"), [(0.5, (1, 0, 0)), (0.51, (0, 1, 0))])
def test_a_judges_score_exactly_at_pass_at_passes(tmp_path, line, expected):
    assert counts(_decide(tmp_path, [_judged("a", False, 0.5)], AcceptancePolicy(pass_at=line))) == expected


@pytest.mark.parametrize(("budget", "answer"), [(0.25, "accept"), (0.24, "indeterminate")])
def test_the_error_rate_counts_not_applicable_cases_among_the_expected(tmp_path, budget, answer):
    ran = [_judged("a", True), _judged("b", None), _judged("c", None), sample("d", scores={}, error="boom")]
    assert _decide(tmp_path, ran, AcceptancePolicy(max_error_rate=budget)).decision == answer
