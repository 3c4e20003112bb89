import signal
from pathlib import Path

import inspect_ai
import pytest

import inspect_verdict
from inspect_verdict import Report, VerdictError
from tests.support import command, write_rows

TASKS = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.model import get_model
from inspect_ai.scorer import includes
from neighbour import FILE


@task
def first(file=FILE):
    assert get_model().name == "model"
    return Task(json_dataset(file), scorer=includes())


@task
def second():
    return first()
"""


@pytest.fixture
def run(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "evals" / "rows.jsonl", [{"input": f"q{n}", "target": "output"} for n in range(40)])
    (tmp_path / "evals" / "neighbour.py").write_text("FILE = 'rows.jsonl'")
    (tmp_path / "evals" / "quiz.py").write_text(TASKS)
    return lambda *arguments: verdict("run", *arguments, "--model", "mockllm/model", "--json")


def test_each_task_of_a_file_stops_early_and_reports_its_calls(run):
    printed = run("evals/*.py", "-T", "file=rows.jsonl", "--stop-early", "--min-pass-rate", 0.3)
    assert (printed.code, len(printed.json["stops"])) == (0, 2)
    assert all(stop["model_calls"] == stop["trials"] < 15 for stop in printed.json["stops"])


def test_a_stopped_run_gates_again_and_can_be_finished(run, verdict, tmp_path):
    run("evals/quiz.py@first", "--stop-early", "--min-pass-rate", 0.3, "--report", "report")
    assert verdict("gate", "report", "--min-pass-rate", 0.3).code == 0
    assert verdict("gate", "report", "--min-pass-rate", 0.9).code == 2
    inspect_ai.eval_retry(str(next(tmp_path.glob("logs/*.eval"))), log_dir="logs", display="none")
    assert verdict("gate", *tmp_path.glob("logs/*.eval"), "--min-pass-rate", 0.9).code == 0


def test_a_limit_selects_the_same_cases_and_is_still_a_subset(run):
    flags = ("evals/quiz.py@first", "--stop-early", "--min-pass-rate", 0.3, "--limit", 15)
    assert run(*flags).code == 2
    assert run(*flags, "--allow-subset", "--report", "report").json["stops"]
    assert {int(attempt.case_id) for attempt in Report.load("report").runs[0].attempts} < set(range(1, 16))


def test_a_named_task_stops_against_a_pinned_manifest_and_a_baseline(run, verdict, tmp_path):
    rows = [{"id": f"c{n}", "input": f"q{n}", "target": "a", "output": "a"} for n in range(40)]
    write_rows(tmp_path / "cases.jsonl", rows)
    verdict("manifest", "build", "cases.jsonl", "-o", "m.json", "--input", "input", "--target", "target", "--id", "id")
    flags = ("inspect_verdict/qa", "-T", "manifest=m.json", "-T", "replay=cases.jsonl", "--manifest", "m.json")
    assert run(*flags, "--report", "before").code == 0
    printed = run(*flags, "--stop-early", "--min-pass-rate", 0.3, "--baseline", "before", "--margin", 0.5)
    assert (printed.code, printed.json["comparison"]["decision"]) == (0, "accept")
    assert printed.json["stops"][0]["skipped"] > 15


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["evals/quiz.py", "--baseline", "absent"], "absent"),
        (["evals/quiz.py", "--margin", 0.1], "--baseline"),
        (["evals/quiz.py", "--stop-seed", 1], "--stop-early"),
        (["evals/quiz.py@frist", "--stop-early"], "Did you mean 'first'"),
        (["nowhere", "--stop-early"], "nowhere"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(run, tmp_path, arguments, problem):
    printed = run(*arguments)
    assert printed.code == 2
    assert problem in printed.err
    assert not list(tmp_path.glob("logs/*.eval"))


INTERRUPTED = """
import os, signal, anyio
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes
from inspect_ai.solver import solver

@solver
def interrupt():
    async def solve(state, generate):
        os.kill(os.getpid(), signal.SIGINT)
        await anyio.sleep(60)
    return solve

@task
def one():
    return Task([Sample("q", target="output")], scorer=includes())

@task
def two():
    return Task([Sample("q", target="output")], solver=interrupt(), scorer=includes())

@task
def zed():
    return one()
"""


@pytest.mark.parametrize("from_python", [False, True])
def test_ctrl_c_keeps_the_interrupted_run_and_never_accepts(verdict, from_python):
    # A job that a shell starts in the background ignores Ctrl-C, and so would its children.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    Path("three.py").write_text(INTERRUPTED)
    if from_python:
        script = "import inspect_verdict as v; v.run('three.py', model='mockllm/model', report='report', max_tasks=1)"
        assert command("python", "-c", script).code == 0
    else:
        assert command("verdict", "run", "three.py", "--model", "mockllm/model", "--report", "report").code == 2
    report = Report.load("report")
    assert [(run.info.task, run.info.finished) for run in report.runs] == [("one", True), ("two", False)]
    assert [task.task for task in report.unstarted] == ["zed"]
    assert verdict("gate", "report").code == 2


def test_it_takes_the_options_and_variables_of_inspect_eval(run, monkeypatch):
    monkeypatch.setenv("INSPECT_EVAL_EPOCHS", "3")
    flags = ("-Tfile=rows.jsonl", "--sample-id", "2,3", "--log-format=json", "--top-p", 0.5, "--allow-subset")
    assert run("evals/quiz.py@first", *flags, "--report", "report").code == 0
    [done] = Report.load("report").runs
    assert (done.info.epochs, len(done.attempts), done.info.settings["config.top_p"]) == (3, 6, "0.5")
    assert "--min-pas-rate" in run("evals/quiz.py", "--min-pas-rate", 0.1).err


def test_a_misspelt_option_of_run_is_named_with_the_right_one():
    with pytest.raises(VerdictError, match=r"run has no option 'modle'\. Did you mean 'model'"):
        inspect_verdict.run("inspect_verdict/qa", modle="mockllm/model")
