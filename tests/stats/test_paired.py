from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from inspect_verdict.stats.bounds import average
from inspect_verdict.stats.paired import change_bounds, detectable_change, holm, mean_change_p, net_changes, sign_flip_p

source = st.tuples(*[st.integers(0, 6)] * 3).filter(any).map(lambda kinds: (kinds[0], kinds[1], sum(kinds)))


def lone(improved, regressed, same=10):
    return net_changes(+Counter({(1, 0, 1): improved, (0, 1, 1): regressed, (0, 0, 1): same}))


@pytest.mark.parametrize(("improved", "regressed"), [(0, 1), (7, 2), (0, 30), (152, 209), (499, 43), (50_000, 50_900)])
def test_lone_cases_get_the_exact_mcnemar_test_of_statsmodels(improved, regressed):
    expected = mcnemar([[0, improved], [regressed, 0]], exact=True).pvalue
    assert sign_flip_p(lone(improved, regressed)) == pytest.approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("each", [0, 1, 5, 13, 1000, 100_000])
def test_balanced_changes_give_exactly_one(each):
    assert sign_flip_p(lone(each, each)) == 1.0


@given(st.lists(st.integers(-7, 7), min_size=1, max_size=9))
def test_the_grouped_test_counts_every_choice_of_signs(nets):
    totals = [abs(np.dot(signs, nets)) for signs in product((1, -1), repeat=len(nets))]
    expected = np.mean(np.array(totals) >= abs(sum(nets)))
    assert sign_flip_p(Counter((net, 7) for net in nets)) == pytest.approx(expected)


def test_the_grouped_test_keeps_its_precision_far_into_the_tail():
    assert sign_flip_p({(-1, 3): 400, (-2, 3): 300, (-3, 3): 200}) == pytest.approx(2.0**-899, rel=1e-8, abs=0)


def test_the_grouped_test_of_many_sources_is_near_the_normal_one():
    changes = {(1, 2): 30_000, (-1, 2): 30_300, (2, 2): 20_000, (-2, 2): 20_300}
    assert sign_flip_p(changes) == pytest.approx(0.0558, abs=0.0005)


@given(st.lists(source, min_size=1).map(Counter))
def test_swapping_the_runs_mirrors_the_bounds(flips):
    lower, upper = change_bounds(flips, 0.95)
    assert -1 <= lower <= average(net_changes(flips)) <= upper <= 1
    swapped = {(down, up, size): times for (up, down, size), times in flips.items()}
    assert change_bounds(swapped, 0.95) == pytest.approx((-upper, -lower))


def test_lone_scores_get_the_paired_t_test_of_statsmodels():
    rises = np.random.default_rng(0).normal(0.03, 0.1, 40)
    assert mean_change_p(Counter((rise, 1) for rise in rises)) == pytest.approx(DescrStatsW(rises).ttest_mean()[1])


@pytest.mark.parametrize(("sources", "p"), [(1, 1.0), (3, 0.25)])
def test_a_few_equal_falls_are_no_certainty(sources, p):
    assert mean_change_p({(-0.25, 1): sources}) == p


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holm_never_lowers_or_reorders_p_values(p_values):
    adjusted = [after for _, after in sorted(zip(p_values, holm(p_values), strict=True))]
    assert adjusted == sorted(adjusted)
    assert all(before <= after <= 1 for before, after in zip(sorted(p_values), adjusted, strict=True))


def test_holm_agrees_with_statsmodels():
    p_values = [0.04, 0.001, 0.5, 0.03, 0.03, 0.9]
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_more_sources_detect_a_smaller_change_and_a_handful_detect_none():
    few, some, many = (detectable_change(lone(n, n, 5 * n + 4), 0.95, 1) for n in (0, 10, 1000))
    assert few is None
    assert 0 < many < some / 5 < 1
