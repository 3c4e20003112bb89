from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from inspect_verdict.stats.bounds import average, effective_size, extra_sources_needed, mean_bounds, rate_bounds
from inspect_verdict.stats.repeats import pass_hat_k

grouped = st.lists(st.integers(1, 40).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n))), min_size=1).map(
    Counter
)


def lone(passed, cases):
    return +Counter({(1, 1): passed, (0, 1): cases - passed})


@pytest.mark.parametrize(
    ("passed", "cases"), [(0, 1), (1, 1), (0, 20), (17, 20), (20, 20), (742, 1319), (99_990, 100_000)]
)
@pytest.mark.parametrize("confidence", [0.8, 0.95, 0.999])
def test_independent_cases_get_the_exact_interval_of_statsmodels(passed, cases, confidence):
    expected = proportion_confint(passed, cases, 2 * (1 - confidence), "beta")
    assert rate_bounds(lone(passed, cases), confidence) == pytest.approx(expected)
    assert mean_bounds(lone(passed, cases), confidence, (0, 1)) == pytest.approx(expected)


def test_copies_of_a_case_add_nothing():
    assert rate_bounds({(50, 50): 9, (0, 50): 1}, 0.95) == pytest.approx(rate_bounds(lone(9, 10), 0.95))


@given(grouped)
def test_sources_never_narrow_the_bounds(sources):
    cases = sum(size * times for (_, size), times in sources.items())
    lower, upper = rate_bounds(sources, 0.95)
    narrowest = rate_bounds(lone(round(average(sources) * cases), cases), 0.95)
    assert 1 - 1e-9 <= effective_size(sources) <= cases
    assert 0 <= lower <= narrowest[0] + 1e-9 <= narrowest[1] <= upper + 1e-9 <= 1 + 1e-9


@given(st.lists(st.tuples(st.floats(0, 1, allow_subnormal=False), st.integers(1, 30)), min_size=1))
def test_the_bounds_on_a_mean_hold_it_and_stay_on_the_scale(means):
    sources = Counter((mean * size, size) for mean, size in means)
    lower, upper = mean_bounds(sources, 0.95, (0, 1))
    assert 0 <= lower <= average(sources) <= upper <= 1 + 1e-9


def test_equal_scores_still_allow_for_a_bad_one_that_was_not_drawn():
    assert mean_bounds({(0.9, 1): 20}, 0.95, (0, 1))[0] == pytest.approx(0.9 * 0.05 ** (1 / 20))


def test_twenty_passes_need_nine_more_to_show_ninety_percent():
    assert 0.9**29 < 0.05 < 0.9**28
    assert extra_sources_needed(lone(20, 20), lambda sources: rate_bounds(sources, 0.95)[0] >= 0.9) == 9


def test_no_number_of_sources_settles_a_rate_at_its_threshold():
    assert extra_sources_needed(lone(18, 20), lambda sources: rate_bounds(sources, 0.95)[0] >= 0.9) is None


def test_pass_hat_k_is_the_share_of_sets_of_k_trials_that_all_pass():
    assert pass_hat_k({4: 1, 2: 1, 0: 2}, 4) == pytest.approx((6 / 16, (1 + 1 / 6) / 4, 1 / 4, 1 / 4))
