import numpy as np
import pytest

from benchmarks.calibration_llmbar import read_pairs, study
from inspect_verdict.stats.agreement import JudgedCase, corrected_rate, kappa


def cases(*cells):
    """Independent cases from (verdict, label, how many)."""
    pairs = [(verdict, label) for verdict, label, times in cells for _ in range(times)]
    return [JudgedCase(str(number), *pair) for number, pair in enumerate(pairs)]


def test_kappa_and_its_interval_match_the_large_sample_formula():
    # Fleiss, Cohen and Everitt's standard error for this table is 0.0284.
    found = kappa(cases((True, True, 400), (True, False, 100), (False, True, 200), (False, False, 300)), 0.975)
    assert found == pytest.approx((0.4, 0.4 - 1.96 * 0.0284, 0.4 + 1.96 * 0.0284), abs=0.002)


def test_kappa_is_undefined_when_nothing_varies_and_uncertain_on_few_labels():
    assert kappa(cases((True, True, 9)), 0.975) is None
    assert kappa([], 0.975) is None
    assert kappa(cases((True, True, 5), (False, False, 5)), 0.975).lower < 0.6


def test_a_lenient_judge_is_corrected_towards_the_labels():
    known = [(True, True, 60), (True, False, 20), (False, False, 20)]
    found = corrected_rate(cases(*known, (True, None, 800), (False, None, 200)), 0.975)
    assert found.value == pytest.approx(0.6)
    assert found.upper < 0.7


@pytest.mark.parametrize("others", [[(True, None, 500)], [(True, None, 400), (False, None, 100)]])
def test_a_few_flawless_labels_leave_room_for_doubt(others):
    assert corrected_rate(cases((True, True, 10), *others), 0.95).lower == pytest.approx(0.05**0.1)


def test_cases_that_share_a_source_are_worth_less():
    apart = cases(
        (True, True, 40),
        (False, False, 40),
        (True, False, 10),
        (False, True, 10),
        (True, None, 200),
        (False, None, 200),
    )
    together = [case._replace(source=str(number // 10)) for number, case in enumerate(apart)]
    narrow, wide = corrected_rate(apart, 0.975), corrected_rate(together, 0.975)
    assert wide.value == narrow.value
    assert wide.upper - wide.lower > 2 * (narrow.upper - narrow.lower)


@pytest.mark.parametrize(
    ("rate", "false_pass", "false_fail", "labels", "per_source"),
    [(0.9, 0.5, 0.0, 50, 1), (0.5, 0.15, 0.0, 30, 1), (0.95, 0.2, 0.02, 100, 1), (0.7, 0.3, 0.1, 100, 10)],
)
def test_the_lower_bound_rarely_overstates_the_true_rate(rate, false_pass, false_fail, labels, per_source):
    random, overstated, runs = np.random.default_rng(1), 0, 200
    for _ in range(runs):
        truth = random.random(300 // per_source) < rate
        judged = truth ^ (random.random(len(truth)) < np.where(truth, false_fail, false_pass))
        chosen = set(random.choice(300, labels, replace=False).tolist())
        pairs = enumerate(zip(judged.repeat(per_source).tolist(), truth.repeat(per_source).tolist(), strict=True))
        run = [JudgedCase(str(n // per_source), said, true if n in chosen else None) for n, (said, true) in pairs]
        overstated += corrected_rate(run, 0.95).lower > rate
    assert overstated / runs <= 0.07


def test_llmbar_intervals_cover_and_are_no_wider_than_labels_alone(public):
    labels, judges = read_pairs(public / "llmbar" / "llmbar.jsonl")
    for name, verdicts in judges.items():
        found = study(labels, verdicts, draws=100, size=100)
        assert found["coverage"] >= 0.93
        assert found["width"] <= found["labels_alone"] * (0.85 if name == "GPT-4/Vanilla" else 1.01)
