"""Races on runs that are made in memory."""

import pytest
from msgspec.structs import replace

from benchmarks.stopping_runs import ERROR, NOT_APPLICABLE, race, report_of, run_of, schedule
from inspect_verdict import AcceptancePolicy
from inspect_verdict.decide import LoadedPolicy, verify_race
from inspect_verdict.decide.stopping.rule import RULE
from inspect_verdict.evidence.records import LoggedMetric, RaceTerms, Run, StopPlan


def runs(cases=100, **rules):
    return [run_of(rule, cases=cases, model=name) for name, rule in rules.items()]


def test_evidence_without_a_race_has_none():
    assert verify_race(report_of(*runs(a=bool)), LoadedPolicy.load(AcceptancePolicy())) is None


@pytest.mark.parametrize(("better", "order"), [("higher", "cba"), ("lower", "abc")])
def test_the_worst_is_dropped_first_in_the_checks_own_direction(better, order):
    found = race(runs(a=lambda n: False, b=lambda n: n < 50, c=lambda n: True), 0, better=better)
    assert (found.choice, "".join(one.model for one in found.models)) == (order[0], order)
    assert [one.dropped_after for one in found.models] == [None, *(one.trials for one in found.models[1:])]
    assert found.rounds < 40


def test_ratings_need_a_scale_or_a_pass_mark():
    rated = runs(a=lambda n: 2 + n % 3, b=lambda n: 7 + n % 3)
    assert race(rated, 0).choice is None
    assert race(rated, 0, min_mean=1, scale=(1, 10)).choice == race(rated, 0, scale=(1, 10)).choice == "b"
    assert race(rated, 0, pass_at=6).choice == "b"


def test_a_tie_runs_to_the_end_and_drops_nobody():
    found = race(runs(30, a=lambda n: n < 20, b=lambda n: n < 20), 0)
    assert (found.choice, found.rounds, [one.dropped_after for one in found.models]) == ("a", 30, [None, None])


def test_errors_neither_win_nor_lose_a_race():
    found = race(runs(a=lambda n: ERROR if n % 2 else True, b=lambda n: n % 10 < 7), 0)
    assert (found.choice, "not measured" in found.problem) == (None, True)


def test_cases_that_do_not_apply_are_left_out():
    assert race(runs(a=lambda n: n < 70, b=lambda n: NOT_APPLICABLE if n < 60 else True), 0).choice == "b"


def test_a_best_model_that_leads_by_one_case_is_lost_within_the_error():
    close = runs(40, a=lambda n: n < 20, b=lambda n: n >= 19, c=lambda n: n % 2 == 0)
    assert sum(race(close, seed, error=0.2).choice != "b" for seed in range(60)) <= 12


@pytest.mark.parametrize(
    ("changes", "problem"),
    [({}, None), ({"race": RaceTerms(2, 0.5, 0.05)}, "several races"), ({"rule": RULE + 1}, "this release")],
)
def test_a_race_counts_only_if_every_plan_has_its_terms_and_this_rule(changes, problem):
    first, second = runs(a=lambda n: False, b=lambda n: True)
    cases = tuple(case for case, _ in schedule(first, 0)[0])
    plan = StopPlan(rule=RULE, seed=0, race=RaceTerms(2, 0.0, 0.05), cases=cases)
    planned = ((first, plan), (second, replace(plan, **changes)))
    report = report_of(*(Run(replace(run.info, stop=stop), run.attempts) for run, stop in planned))
    found = verify_race(report, LoadedPolicy.load(AcceptancePolicy()))
    assert found.choice == (None if problem else "b")
    assert problem is None or problem in found.problem


@pytest.mark.parametrize(("headline", "choice"), [("c0", "a"), ("c1", "b"), (None, None)])
def test_among_several_checks_a_race_is_on_the_headline(headline, choice):
    logged = headline and LoggedMetric(headline, headline, "accuracy", None, None)
    rules = {"a": (lambda n: True, lambda n: False), "b": (lambda n: False, lambda n: True)}
    both = (run_of(*pair, cases=50, model=name) for name, pair in rules.items())
    assert race([Run(replace(run.info, headline=logged), run.attempts) for run in both], 0).choice == choice
