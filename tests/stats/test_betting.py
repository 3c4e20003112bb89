import random
from collections import Counter
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspect_verdict.stats.betting import Bet, anytime_bounds
from inspect_verdict.stats.bounds import mean_bounds, rate_bounds
from inspect_verdict.stats.paired import change_bounds

CONFIDENCES = st.sampled_from([0.5, 0.6, 0.8, 0.95, 0.975, 0.9995, 0.9999995])


def clearance(squares, confidence, reach):
    return Bet([], 1, reach, confidence).clearance(squares)


def shown(cases, error, confidence=None):
    bet = Bet([floor for _, floor in cases], 1, 1, confidence)
    for gain, floor in cases:
        bet.add(gain, floor)
    return bet.shows(error)


@pytest.mark.parametrize("error", [0.3, 0.6, 0.9])
def test_over_every_order_a_total_of_zero_is_shown_positive_within_the_error(error):
    cases = [(1, 0), (0.5, 0), (0, 0), (-1, -1), (-0.5, -1), (0, -1)]
    assert sum(shown(order, error) for order in permutations(cases)) <= error * 720


@pytest.mark.parametrize(("up", "confidence"), [(40, None), (57, 0.95)])
def test_a_total_that_just_falls_short_is_seldom_shown_and_a_clear_one_always(up, confidence):
    def share(improved, orders):
        cases = [(1, 0)] * improved + [(0, 0)] * (120 - improved) + [(-1, -1)] * 40 + [(0, -1)] * 40
        return sum(shown(random.Random(n).sample(cases, 200), 0.1, confidence) for n in range(orders)) / orders

    assert share(up, 300) <= 0.12
    assert share(110, 10) == 1


@given(st.integers(1, 3000), st.floats(0.001, 0.999), CONFIDENCES)
def test_a_rate_with_clearance_has_its_bound_over_the_line(cases, line, confidence):
    def clears(passed):
        squares = passed * (1 - line) ** 2 + (cases - passed) * line**2
        return passed - cases * line >= clearance(squares, confidence, max(line, 1 - line))

    if passed := next(filter(clears, range(cases + 1)), 0):
        assert rate_bounds({(1, 1): passed, (0, 1): cases - passed}, confidence)[0] >= line


@given(st.integers(1, 2000), st.floats(0, 0.6), st.floats(-0.5, 0.5), CONFIDENCES)
def test_a_change_with_clearance_has_its_bound_within_the_margin(cases, share, margin, confidence):
    down = int(cases * share)

    def clears(up):
        squares = up * (1 + margin) ** 2 + down * (1 - margin) ** 2 + (cases - up - down) * margin**2
        return up - down + cases * margin >= clearance(squares, confidence, 1 + abs(margin))

    if (up := next(filter(clears, range(cases - down + 1)), None)) is not None:
        flips = {(1, 0, 1): up, (0, 1, 1): down, (0, 0, 1): cases - up - down}
        assert change_bounds(flips, confidence)[0] >= -margin


@given(st.dictionaries(st.integers(0, 20), st.integers(1, 400), min_size=1, max_size=4), CONFIDENCES)
def test_a_mean_with_clearance_has_its_bound_over_the_line(counts, confidence):
    def clears(line):
        total, squares = (sum((score - line) ** power * n for score, n in counts.items()) for power in (1, 2))
        return total >= clearance(squares, confidence, max(line, 20 - line))

    if line := next(filter(clears, (step / 50 for step in range(1000, 0, -1))), 0):
        assert mean_bounds({(score, 1): n for score, n in counts.items()}, confidence, (0, 20))[0] >= line


def test_bounds_hold_even_if_sampling_stops_as_soon_as_they_miss():
    def misses(seed):
        pick, seen = random.Random(seed), Counter()
        for number in range(1, 81):
            seen[float(pick.random() < 0.7)] += 1
            if number % 8 == 0 and anytime_bounds(seen, 0.8, (0, 1))[0] > 0.7:
                return True
        return False

    assert sum(map(misses, range(60))) <= 12
    low, high = anytime_bounds({1: 700, 0: 300}, 0.95, (0, 1))
    assert 0.64 < low < 0.7 < high < 0.76
