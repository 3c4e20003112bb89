"""The gate on logs that claim an early stop."""

import json

import msgspec
import pytest

from inspect_verdict import AcceptancePolicy, CheckRequirement, Report, SliceRequirement, import_logs
from inspect_verdict.cases.case import CaseEntry
from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.stopping.rule import RULE
from inspect_verdict.evidence.logs.identity import case_entry
from inspect_verdict.evidence.logs.layout import Given
from inspect_verdict.evidence.records import StopPlan
from inspect_verdict.stats.order import seeded_order
from tests.support import counts, sample, write_log

SEED = 7
ORDER = seeded_order([f"q{number}" for number in range(400)], SEED)
HALF = AcceptancePolicy(min_pass_rate=0.5)


def metadata(place):
    return {"topic": "rare" if place % 20 == 19 else "usual", "book": str(place // 2)}


def trial(place, value="C", **fields):
    return sample(ORDER[place], value, metadata=metadata(place), **fields)


def trials(values, **fields):
    return [trial(place, value, **fields) for place, value in enumerate(values)]


def stopped_log(path, ran, policy=HALF, *, compared=False, lost=(), epochs=1, spec=None, **changes):
    """A log in which every trial that neither ran nor was `lost` was skipped."""
    entries = [case_entry(n, Given(f"question {n}", None, "yes", metadata(p))) for p, n in enumerate(ORDER)]
    labels = [json.dumps({key: [value] for key, value in metadata(place).items()}) for place in range(len(ORDER))]
    digest = LoadedPolicy.load(policy, compared).digest
    plan = StopPlan(rule=RULE, seed=SEED, policy=digest, cases=entries, keys=("book", "topic"), labels=labels)
    kept = {(item["id"], item["epoch"]) for item in ran} | {(ORDER[place], 1) for place in lost}
    skips = [{"id": name, "epoch": e} for e in range(1, epochs + 1) for name in ORDER if (name, e) not in kept]
    log = json.loads(write_log(path, ran, ids=ORDER, epochs=epochs, **(spec or {})).read_text())
    stated = msgspec.to_builtins(plan) | msgspec.to_builtins(changes)
    log["results"] = {"early_stopping": {"early_stops": skips, "metadata": {"inspect_verdict": stated}}}
    path.write_text(json.dumps(log))
    return path


@pytest.fixture
def gate(tmp_path):
    def decide(ran, policy=HALF, baseline=None, **changes):
        before = baseline and Report.load(write_log(tmp_path / "before.json", baseline))
        log = stopped_log(tmp_path / "log.json", ran, policy, compared=bool(baseline), **changes)
        return policy.evaluate(Report.load(log), before)

    return decide


def test_a_derived_stop_satisfies_coverage_and_leaves_the_skipped_cases_unmeasured(gate):
    decision = gate(trials("C" * 30))
    assert decision.decision == "accept"
    assert counts(decision) == (30, 0, 370)
    assert [(stop.prefix, stop.skipped, stop.error) for stop in decision.document().stops] == [(30, 370, 0.05)]


def test_a_reject_names_the_failed_cases(gate):
    decision = gate(trials("I" * 30))
    assert decision.decision == "reject"
    assert set(decision.findings[0].cases) == set(ORDER[:30])


def test_a_reject_leaves_the_other_checks_unsettled(gate):
    decision = gate([trial(place, scores={"match": "I", "other": "CI"[place % 2]}) for place in range(30)])
    assert [(found.check, found.code) for found in decision.findings[:2]] == [
        ("match", "pass_rate"),
        ("other", "unsettled"),
    ]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"race": {"entrants": 2, "margin": 0, "error": 0.05}}, "to pick the best model"),
        ({"spec": {"size": 401}}, "other cases than those expected"),
    ],
)
def test_a_stop_that_was_planned_for_something_else_is_refused(gate, changes, reason):
    decision = gate(trials("C" * 30), **changes)
    assert decision.decision == "indeterminate"
    assert reason in decision.findings[-1].message


def test_a_stop_survives_import(tmp_path):
    import_logs([stopped_log(tmp_path / "log.json", trials("C" * 30))], tmp_path / "report")
    assert HALF.evaluate(Report.load(tmp_path / "report")).decision == "accept"


GOOD = trials("C" * 30)


@pytest.mark.parametrize(
    ("ran", "changes"),
    [
        pytest.param(trials("CCCCC"), {}, id="too soon"),
        pytest.param(trials("IIIII"), {}, id="too soon to reject"),
        pytest.param(trials("CI" * 15), {}, id="scored again, less well"),
        pytest.param([trial(place) for place in range(0, 200, 2)], {}, id="only the quick answers"),
        pytest.param(GOOD[:3] + GOOD[4:], {"lost": [3]}, id="deleted from the prefix"),
        pytest.param(GOOD[:3] + GOOD[4:], {}, id="deleted and listed as skipped"),
        pytest.param(GOOD, {"lost": [30]}, id="deleted from the overshoot"),
        pytest.param([*GOOD, *(trial(place, "I") for place in range(31, 80))], {}, id="contradicted by the overshoot"),
        pytest.param([*GOOD, trial(30, None, error="boom")], {}, id="error at the end"),
        pytest.param([*GOOD, trial(35, None, error="boom")], {}, id="error in the overshoot"),
        pytest.param([*GOOD, trial(35, limit={"type": "token"})], {}, id="limit in the overshoot"),
        pytest.param([trial(0, error_retries=[{"message": "boom"}]), *GOOD[1:]], {}, id="error before a retry"),
        pytest.param([trial(0, invalidation={"author": "a"}), *GOOD[1:]], {}, id="invalidated"),
        pytest.param([*GOOD, trial(30, 0.7)], {}, id="turns out to be graded"),
        pytest.param(GOOD, {"seed": SEED + 1}, id="another seed"),
        pytest.param(GOOD, {"rule": RULE + 1}, id="another rule"),
        pytest.param(GOOD, {"surprise": True}, id="unreadable plan"),
        pytest.param(GOOD, {"cases": [CaseEntry(name, "d") for name in ORDER[:40]]}, id="a smaller plan"),
        pytest.param(GOOD, {"spec": {"size": 500}}, id="a part of the dataset"),
        pytest.param(GOOD, {"spec": {"status": "cancelled"}}, id="unfinished"),
    ],
)
def test_a_stop_that_the_trials_do_not_bear_out_is_indeterminate(gate, ran, changes):
    assert gate(ran, **changes).decision == "indeterminate"


def test_under_another_policy_the_skipped_cases_are_unmeasured(tmp_path):
    decision = AcceptancePolicy(min_pass_rate=0.4).evaluate(Report.load(stopped_log(tmp_path / "log.json", GOOD)))
    assert decision.decision == "indeterminate"
    assert [finding.code for finding in decision.findings] == ["not_run", "stop_refused"]
    advice = " ".join(finding.message for finding in decision.findings)
    assert "eval-retry" in advice and "that it ran with" in advice and "allow-subset" not in advice


def test_an_accept_bounds_the_errors_that_it_cannot_have_seen(gate):
    decision = gate(trials("C" * 250))
    assert (decision.stops[0].error, decision.stops[0].unseen) == (0.05, 3)
    assert "Up to 3 skipped cases could have an error or be unmeasured" in decision.findings[0].message


def test_the_figures_of_a_stop_in_the_first_epoch_allow_for_it(gate):
    decision = gate(trials("CCCCCCCIII" * 8), AcceptancePolicy(min_pass_rate=0.9, reducer="all"), epochs=3)
    [shown], [assessed] = decision.measurements, [a for a in decision.assessments if a.criterion == "pass_rate"]
    assert (decision.decision, shown.pass_rate, shown.interval[0]) == ("reject", 0.7, 0)
    assert 0.8 < shown.interval[1] < 0.9
    assert (assessed.value, assessed.interval) == (shown.pass_rate, shown.interval)


def test_the_tasks_of_a_suite_share_the_risk_of_a_wrong_reject(gate):
    def rejected(*others):
        tasks = [{"name": "*", "min_pass_rate": 0.5}, *others]
        return gate(trials("I" * 13), AcceptancePolicy(tasks=tasks)).decision == "reject"

    assert rejected()
    assert rejected(*({"name": name, "advisory": True} for name in "abcdefg"))
    assert not rejected(*({"name": name} for name in "abcdefg"))


@pytest.mark.parametrize(("passed", "answer"), [(218, "indeterminate"), (221, "accept")])
def test_a_run_that_could_have_stopped_has_half_the_risk_left_for_its_final_test(gate, tmp_path, passed, answer):
    policy, ran = AcceptancePolicy(min_pass_rate=0.5, confidence=0.95), trials("C" * passed + "I" * (400 - passed))
    assert policy.evaluate(write_log(tmp_path / "plain.json", ran)).decision == "accept"
    assert gate(ran, policy).decision == answer
    assert gate(ran, policy.model_copy(update={"stop_error": 0})).decision == "accept"


@pytest.mark.parametrize(("second", "answer"), [("", "indeterminate"), ("CI" * 40, "accept")])
def test_the_mean_of_epochs_stops_in_the_last(gate, second, answer):
    assert gate(trials("C" * 400) + trials(second, epoch=2), epochs=2).decision == answer


def test_a_retry_with_a_new_seed_is_no_second_chance(tmp_path):
    stopped_log(tmp_path / "a.json", GOOD[:1], seed=1, spec={"task_id": "one", "created": "2026-01-01T00:00:00+00:00"})
    stopped_log(tmp_path / "b.json", GOOD, spec={"task_id": "one"})
    assert HALF.evaluate(Report.load(tmp_path)).decision == "indeterminate"


CRITICAL = AcceptancePolicy((CheckRequirement("match", min_pass_rate=0.5), CheckRequirement("safe", critical=True)))


@pytest.mark.parametrize(("unsafe", "answer"), [(None, "indeterminate"), (5, "reject"), (395, "reject")])
def test_a_critical_check_is_never_accepted_early_and_rejects_wherever_it_failed(gate, unsafe, answer):
    ran = [trial(p, scores={"match": "C", "safe": "I" if p == unsafe else "C"}) for p in [*range(390), 395]]
    assert gate(ran, CRITICAL).decision == answer


@pytest.mark.parametrize(
    ("limits", "ran", "answer"),
    [
        ({"min_pass_rate": 1}, "C" * 399, "indeterminate"),
        ({"min_pass_rate": 0.999}, "C" * 399, "indeterminate"),
        ({"min_pass_rate": 1}, "CI", "reject"),
        ({"min_cases": 31}, "C" * 30, "indeterminate"),
        ({"min_cases": 31}, "I" * 30, "indeterminate"),
        ({"min_cases": 30}, "C" * 30, "accept"),
        ({"min_source_groups": 16, "source_key": "book"}, "C" * 30, "indeterminate"),
        ({"min_source_groups": 15, "source_key": "book"}, "C" * 30, "accept"),
        ({"min_mean": 0.1}, "C" * 399, "indeterminate"),
        ({"stop_error": 0}, "C" * 399, "indeterminate"),
        ({"stop_error": 0}, "I" * 201, "reject"),
        ({"stop_error": 0, "max_error_rate": 0.5, "min_coverage": 0.5}, "C" * 199, "indeterminate"),
        ({"stop_error": 0, "max_error_rate": 0.5, "min_coverage": 0.5}, "C" * 200, "accept"),
        ({"max_error_rate": 0.02}, "C" * 60, "indeterminate"),
        ({"max_error_rate": 0.02}, "C" * 160, "accept"),
        ({"min_coverage": 0.95}, "C" * 30, "indeterminate"),
        ({"min_coverage": 0.95}, "C" * 90, "accept"),
        ({"min_mean": 0.5, "scale": (0, 1)}, "C" * 30, "accept"),
        ({"min_mean": 0.5, "scale": (0, 1), "min_pass_rate": 0}, "I" * 30, "reject"),
        ({"max_mean": 0.5, "scale": (0, 1)}, "I" * 30, "accept"),
        ({"max_mean": 0.5, "scale": (0, 1), "min_pass_rate": 0}, "C" * 30, "reject"),
        ({"min_mean": 0.2, "max_mean": 0.9, "scale": (0, 1)}, "CCI" * 100, "indeterminate"),
        ({"better": "lower"}, "I" * 30, "accept"),
        ({"better": "lower"}, "C" * 30, "reject"),
        ({"max_tokens_per_case": 100}, "C" * 399, "indeterminate"),
        ({"max_tokens_per_case": 100}, "I" * 30, "reject"),
        ({"confidence": 0.999}, "C" * 20, "indeterminate"),
        ({"confidence": 0.999}, "C" * 40, "accept"),
        ({"confidence": 0.95}, "C" * 30, "accept"),
        ({"confidence": 0.95}, "I" * 30, "reject"),
        ({"confidence": 0.95, "source_key": "book"}, "C" * 100, "indeterminate"),
        # 208 of 400 clears the threshold, but its lower bound does not.
        ({}, "CI" * 191 + "C" * 17, "accept"),
        ({"confidence": 0.95}, "CI" * 191 + "C" * 17, "indeterminate"),
        ({"confidence": 0.95}, "CI" * 191 + "I" * 17, "indeterminate"),
    ],
)
def test_a_stop_honours_the_policy(gate, limits, ran, answer):
    assert gate(trials(ran), AcceptancePolicy(**{"min_pass_rate": 0.5, **limits})).decision == answer


@pytest.mark.parametrize(("ran", "answer"), [(60, "indeterminate"), (200, "accept")])
def test_every_slice_must_be_settled(gate, ran, answer):
    policy = AcceptancePolicy(min_pass_rate=0.5, slices=(SliceRequirement("rare"),), tag_keys=("topic",))
    assert gate(trials("C" * ran), policy).decision == answer


def test_checks_share_the_risk_of_a_wrong_reject(gate):
    assert gate(trials("I" * 13)).decision == "reject"
    many = [trial(place, scores={"match": "I", **dict.fromkeys("abcdefg", "C")}) for place in range(13)]
    assert gate(many).decision == "indeterminate"


@pytest.mark.parametrize(("errors", "budget", "answer"), [(1, 0.3, "accept"), (8, 0.1, "indeterminate")])
def test_errors_must_be_on_course_to_stay_within_the_budget(gate, errors, budget, answer):
    ran = [trial(place, None, error="boom") if place < errors else trial(place) for place in range(60)]
    assert gate(ran, AcceptancePolicy(min_pass_rate=0.5, max_error_rate=budget)).decision == answer


@pytest.mark.parametrize(
    ("ran", "answer"),
    [
        (trials("C" * 100), "indeterminate"),
        (trials("I" * 30), "reject"),
        (trials("C" * 400) + trials("C" * 30, epoch=2), "accept"),
        ([*trials("C" * 399), trial(399, limit={"type": "time"}), *trials("C" * 30, epoch=2)], "indeterminate"),
        (trials("CI" * 200) + trials("C" * 30, epoch=2), "indeterminate"),
    ],
)
def test_only_the_last_epoch_can_accept(gate, ran, answer):
    assert gate(ran, AcceptancePolicy(min_pass_rate=0.5, reducer="all"), epochs=2).decision == answer


BEFORE = "CCCI" * 100


@pytest.mark.parametrize(
    ("rules", "before", "after", "answer"),
    [
        ({"margin": 0.2}, trials(BEFORE), BEFORE[:120], "accept"),
        ({"margin": 0.2}, trials(BEFORE), BEFORE[:12], "indeterminate"),
        ({"margin": 0.2}, trials(BEFORE), "I" * 60, "reject"),
        ({"margin": 0.2}, trials(BEFORE), "IICC" * 2, "indeterminate"),
        ({"margin": 0.2}, trials(BEFORE[:399]), BEFORE[:120], "indeterminate"),
        ({"margin": 0.2}, [*trials(BEFORE[:399]), trial(399, input="other")], BEFORE[:120], "indeterminate"),
        ({"margin": 0.2}, [*trials(BEFORE[:399]), trial(399, None, error="x")], BEFORE[:120], "indeterminate"),
        ({"fail_on_regression": True}, trials(BEFORE), BEFORE[:398], "indeterminate"),
        ({"fail_on_regression": True}, trials(BEFORE), "CI", "reject"),
    ],
)
def test_a_stop_against_a_baseline(gate, rules, before, after, answer):
    decision = gate(trials(after), AcceptancePolicy(min_pass_rate=0).with_baseline(**rules), before)
    assert decision.decision == decision.comparison.decision == answer


@pytest.mark.parametrize("after", [BEFORE[:120], "I" * 60])
def test_a_changed_grader_leaves_a_baseline_undecided(gate, after):
    policy = AcceptancePolicy(min_pass_rate=0).with_baseline(margin=0.2)
    lenient = {"scorers": [{"name": "match", "options": {"location": "any"}}]}
    assert gate(trials(after), policy, trials(BEFORE), spec=lenient).decision == "indeterminate"


def test_a_stopped_baseline_is_to_be_finished_and_not_excused(tmp_path):
    stopped = Report.load(stopped_log(tmp_path / "log.json", GOOD))
    decision = AcceptancePolicy(min_pass_rate=0.4).evaluate(stopped, stopped)
    remedies = [found.remedy for found in decision.findings if found.code == "baseline_not_run"]
    assert remedies and all("eval-retry" in remedy for remedy in remedies)
