"""An eval set that did not get to every task."""

import pytest

from tests.support import answers, write_log


@pytest.fixture
def logs(tmp_path):
    from inspect_ai import Task, eval_set
    from inspect_ai.dataset import Sample
    from inspect_ai.scorer import includes

    tasks = [Task([Sample("q", target="yes")], solver=answers({1: "yes"}), scorer=includes(), name=n) for n in "ab"]
    eval_set(tasks, str(tmp_path / "logs"), model="mockllm/model", display="none")
    return tmp_path / "logs"


def test_a_planned_task_without_a_log_is_never_a_pass(logs, tmp_path, verdict):
    assert verdict("gate", logs).code == 0
    next(logs.glob("*_b_*.eval")).unlink()
    report = tmp_path / "report"
    assert verdict("import", logs, "-o", report).code == verdict("verify", report).code == 0
    for evidence in (logs, report):
        for command in (["gate", "--latest"], ["gate", "--baseline", logs], ["compare", "--fail-on-regression", logs]):
            printed = verdict(*command, evidence, "--json")
            assert (printed.code, [found["code"] for found in printed.json["findings"]].count("task_not_run")) == (2, 1)
        assert "b on mockllm/model" in verdict("gate", evidence).out
    assert verdict("gate", *logs.glob("*.eval")).code == 0
    write_log(logs / "afresh.json", ["C"], task="b")
    assert verdict("gate", logs).code == 0


def test_the_plan_of_a_set_that_is_gone_is_passed_over(logs, verdict):
    for log in logs.glob("*.eval"):
        log.unlink()
    write_log(logs / "other.json", ["C"], task="a")
    assert verdict("gate", logs).code == 0
