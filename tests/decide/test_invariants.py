"""Losing or spoiling evidence never earns an accept."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspect_verdict import AcceptancePolicy, Report, VerdictError, import_logs
from tests.support import sample, timeless, write_log

STATES = [{}, {"value": "I"}, {"value": 0.5}, {"error": "boom"}, {"invalidation": {"author": "test"}}, {"scores": {}}]
SPOILERS = {"delete": {}, "error": {"error": {"message": "late"}}, "invalidate": {"invalidation": {"author": "x"}}}


@st.composite
def runs(draw):
    """A plan and its trials, mostly passes, so that one change often decides the outcome."""
    cases, epochs = draw(st.integers(1, 4)), draw(st.integers(1, 3))
    states = st.sampled_from([{}] * 10 + STATES)
    trials = [
        sample(f"q{case}", epoch=epoch, uuid=f"{case}-{epoch}", **draw(states))
        for case in range(cases)
        for epoch in range(1, epochs + 1)
    ]
    return trials, {"ids": [f"q{case}" for case in range(cases)], "epochs": epochs}


def decide(*logs, policy=None):
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_log(Path(folder, name), trials, **plan) for name, trials, plan in logs]
        return (policy or AcceptancePolicy()).evaluate(Report.load(*paths))


@settings(max_examples=300)
@given(runs(), st.data())
def test_a_deleted_errored_or_invalidated_trial_never_gives_an_accept(run, data):
    trials, plan = run
    spoilt = data.draw(st.dictionaries(st.integers(0, len(trials) - 1), st.sampled_from(list(SPOILERS)), min_size=1))
    kept = [trial | SPOILERS.get(spoilt.get(n), {}) for n, trial in enumerate(trials) if spoilt.get(n) != "delete"]
    assert decide(("log.json", kept, plan)).decision != "accept"


@st.composite
def graded_runs(draw):
    """Cases of three grades from 0 to 4, in which None is an error, with a policy that bounds their mean."""
    grade = st.integers(0, 4)
    usual = draw(st.integers(1, 3))
    others = st.tuples(grade, st.none(), grade | st.none()) | st.tuples(grade, grade, grade)
    cases = [(usual,) * 3, *draw(st.lists(others, min_size=1, max_size=3))]
    low, high = (usual + side * draw(st.sampled_from([0.1, 0.4, 0.9])) for side in (-1, 1))
    better = draw(st.sampled_from(["higher", "lower"]))
    floor, ceiling = draw(st.sampled_from([("min", "max"), ("min_mean", "max_mean")]))
    own = {floor: low} if better == "higher" else {ceiling: high}
    keys = draw(st.sampled_from([own, {floor: low, ceiling: high}])) | {
        "better": better,
        "scale": (0, 4),
        "pass_at": draw(st.none() | grade),
        "reducer": draw(st.sampled_from(["mean", "median", "max", "min"])),
    }
    return cases, keys


def decision_on(cases, keys):
    trials = [
        sample(f"q{n}", epoch=epoch, **({"error": "boom"} if grade is None else {"value": grade}))
        for n, case in enumerate(cases)
        for epoch, grade in enumerate(case, 1)
    ]
    plan = {"ids": [f"q{n}" for n in range(len(cases))], "epochs": 3}
    return decide(("log.json", trials, plan), policy=AcceptancePolicy(**keys)).decision


def completed(cases, choose):
    """The cases with each error replaced by the grade that is chosen from the case's others."""
    fillers = (choose([grade for grade in case if grade is not None]) for case in cases)
    return [[filler if grade is None else grade for grade in case] for case, filler in zip(cases, fillers, strict=True)]


@settings(max_examples=300)
@given(graded_runs())
def test_an_accept_under_an_error_budget_holds_if_the_lost_epochs_go_like_the_others(run):
    cases, keys = run
    if decision_on(cases, keys | {"max_error_rate": 1}) == "accept":
        assert [decision_on(completed(cases, choose), keys) for choose in (min, max)] == ["accept"] * 2


@settings(max_examples=300)
@given(graded_runs())
def test_a_reject_with_epochs_missing_holds_whatever_they_would_have_scored(run):
    cases, keys = run
    if decision_on(cases, keys) == "reject":
        assert {decision_on(completed(cases, lambda _, n=n: n), keys) for n in range(5)} == {"reject"}


@given(runs(), runs(), st.randoms(use_true_random=False))
def test_the_order_of_logs_and_trials_changes_nothing(run, other, random):
    trials, plan = run
    retried = [trial | {"uuid": "again-" + trial["uuid"]} if random.random() < 0.3 else trial for trial in trials]
    logs = [
        ("b.json", trials, plan | {"task_id": "one", "status": "error"}),
        ("a.json", retried, plan | {"task_id": "one", "created": "2027-01-02T00:00:00+00:00"}),
        ("c.json", other[0], other[1] | {"task": "other"}),
    ]
    shuffled = [(name, random.sample(trials, len(trials)), plan) for name, trials, plan in random.sample(logs, 3)]
    policy = AcceptancePolicy(min_pass_rate=0.5, max_error_rate=0.3)
    assert timeless(decide(*logs, policy=policy).to_json()) == timeless(decide(*shuffled, policy=policy).to_json())


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    return Path(import_logs(write_log(folder / "log.json", ["C", "I"]), folder / "report").folder)


@settings(max_examples=300)
@given(st.sampled_from(["report.json", "trials.parquet", "logs/log.json"]), st.integers(0, 10**6), st.integers(1, 255))
def test_a_report_with_any_byte_changed_is_refused(stored, name, offset, flip):
    path = stored / name
    original = path.read_bytes()
    changed = bytearray(original)
    changed[offset % len(changed)] ^= flip
    path.write_bytes(changed)
    try:
        with pytest.raises(VerdictError):
            Report.load(stored)
    finally:
        path.write_bytes(original)
