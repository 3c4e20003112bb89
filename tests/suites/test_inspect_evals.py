"""The real scorers, metrics and reducers of inspect_evals, with a good model and a bad one."""

import tomllib
from pathlib import Path

import inspect_ai
import pytest

from inspect_verdict.decide.scorecard.directions import _lines as known_tasks
from inspect_verdict.decide.scorecard.directions import known_task
from tests.suites.shapes import SHAPES, registered_tasks


def run(name, good, folder):
    task, options = SHAPES[name](good)
    [log] = inspect_ai.eval(task, log_dir=str(folder), display="none", **options)
    assert log.status == "success"
    return log


def test_the_table_lists_every_task_of_the_installed_package():
    assert sorted(registered_tasks() - known_tasks().keys()) == []
    assert all(known_task(f"inspect_evals/{name}") for name in known_tasks())


@pytest.mark.parametrize("name", SHAPES)
def test_a_policy_from_a_good_run_accepts_it_and_rejects_a_bad_one(name, verdict):
    logs = {side: run(name, side == "good", Path(side).resolve()) for side in ("good", "bad")}
    assert verdict("init", "good").code == 0
    policy = Path("policy.toml")
    if name == "hle":
        assert verdict("gate", "good", "--policy", policy).code == 2
        policy.write_text(policy.read_text().replace("# reducer", "reducer"))
    [check] = tomllib.loads(policy.read_text())["checks"]
    for side, answer in (("good", "accept"), ("bad", "reject")):
        decision = verdict("gate", side, "--policy", "policy.toml", "--json").json
        [measured] = decision["measurements"]
        assert decision["decision"] == answer
        logged = [
            metric.value
            for score in logs[side].results.scores
            for key, metric in score.metrics.items()
            if key == measured["metric"] and check["name"] in (score.scorer, f"{score.scorer}.{score.name}")
        ]
        assert measured["value"] == pytest.approx(logged[0])
        known, headline = known_task(logs[side].eval.task), logs[side].results.headline
        if not (known and (known.check or known.metric)):
            assert measured["metric"] == headline.metric
            assert check["name"] in (headline.scorer, f"{headline.scorer}.{headline.score}")
