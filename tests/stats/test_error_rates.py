"""A quick version of benchmarks/error_rates.py, on the designs where errors are likeliest."""

import pytest

from benchmarks.error_rates import STUDIES, Design

HARDEST = [Design(10, 5, 0.6, True), Design(30, 5, 0.6, False), Design(100, 5, 0.6, True)]


@pytest.mark.parametrize(
    ("study", "runs", "designs"),
    [
        ("gate", 3000, HARDEST),
        ("power", 3000, []),
        ("family", 3000, HARDEST[:1]),
        ("unchanged", 1000, HARDEST[:2]),
        ("margin", 1000, HARDEST[:2]),
        ("detection", 2500, [Design(100, 1, 0.2, False)]),
        ("graded", 2500, HARDEST[:1]),
    ],
)
def test_simulated_error_rates_stay_within_their_limits(study, runs, designs):
    cells = list(STUDIES[study](runs, designs))
    assert cells
    assert [cell for cell in cells if not cell.holds] == []
