"""The headline and the suite's table claim no more than was decided."""

import re
from pathlib import Path

import pytest

from tests.analysis.logs import log
from tests.support import sample, write_log

DESCRIBED, ADVISORY = "[tasks.baseline]\nfail_on_regression = false", "advisory = true"


def suite(verdict, before, after, policy, *flags):
    """Gate the task `quiz` under `policy`, beside a task that passes and does not change."""
    for folder, values in (("old", before), ("new", after)):
        write_log(f"{folder}/{folder}-quiz.json", values)
        write_log(f"{folder}/{folder}-steady.json", "C" * 10, task="steady")
    Path("policy.toml").write_text(f'[[tasks]]\nname = "steady"\n[[tasks]]\nname = "quiz"\n{policy}')
    return verdict("gate", "new", "--baseline", "old", "--policy", "policy.toml", *flags).out.splitlines()


@pytest.mark.parametrize(
    ("after", "rule", "flags", "clause"),
    [
        ("CCII", DESCRIBED, (), "2 cases regressed where the comparison is only advisory"),
        ("CCII", ADVISORY, (), "2 cases regressed where the comparison is only advisory"),
        ("CCII", ADVISORY, ("--margin", "0.4"), "2 cases regressed where the comparison is only advisory"),
        ("CCCC", ADVISORY, (), "no case regressed on a required check (advisory comparisons aside)"),
        ("CCCC", "", (), "no case regressed on a required check"),
    ],
)
def test_an_accept_does_not_deny_an_advisory_regression(verdict, after, rule, flags, clause):
    headline = suite(verdict, "CCCC", after, f"min = 0.5\n{rule}", *flags)[0]
    assert headline == f"ACCEPT: every required check meets the policy, and {clause}"


def test_a_comparison_that_only_describes_is_not_called_met(verdict):
    Path("policy.toml").write_text(f'[[tasks]]\nname = "quiz"\nmin = 0.5\n{DESCRIBED}')
    old, new = write_log("old.json", "CCCC"), write_log("new.json", "CCII")
    assert "met" not in verdict("gate", new, "--baseline", old, "--policy", "policy.toml").out.partition("against")[2]


def test_an_accept_on_a_logged_metric_says_nothing_of_cases(verdict):
    old, new = (log(name, values, logged={"f1": 0.5}) for name, values in (("old", "CI"), ("new", "IC")))
    headline = verdict("gate", new, "--baseline", old, "--min", "0.4").out.splitlines()[0]
    assert headline.startswith("ACCEPT") and headline.endswith("no required figure got worse")


@pytest.mark.parametrize(
    ("after", "cells"),
    [
        ([*"CCCCCCCCI", sample("q9", error="down")], ["min 0.9 (undecided)", "regressed, errored"]),
        ("CCCCCCCCCI", ["min 0.9 (met)", "regressed"]),
        ("CCCCCCCCII", ["min 0.9", "regressed"]),
    ],
)
def test_a_tasks_row_says_in_words_why_it_is_rejected(verdict, after, cells):
    row = next(line for line in suite(verdict, "C" * 10, after, "min = 0.9") if line.startswith("  quiz"))
    assert re.split(" {2,}", row)[-3:] == [*cells, "reject"]
