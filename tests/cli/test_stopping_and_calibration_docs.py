"""The examples in docs/early-stopping.md and docs/calibration.md."""

import re
import shlex
from pathlib import Path

import pytest

from tests.cli.test_calibrate import read, write
from tests.support import ROOT, evaluate, write_rows

QUIZ = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes


@task
def quiz():
    return Task(json_dataset("questions.jsonl"), scorer=includes())
"""


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "questions.jsonl", [{"input": f"q{n}", "target": "output"} for n in range(20)])
    Path("quiz.py").write_text(QUIZ)


def test_the_command_and_the_task_both_stop_early(verdict):
    [line], [code] = examples("early-stopping.md", "sh"), examples("early-stopping.md", "python")
    assert "Stopped early" in verdict(*shlex.split(line)[1:]).out
    Path("policy.toml").write_text("min_pass_rate = 0.5")
    Path("own.py").write_text(code)
    log = evaluate("own.py", "own")
    assert log.results.early_stopping.early_stops
    assert verdict("gate", log.location, "--policy", "policy.toml", "--html", "page.html").code == 0
    assert "Stopped early" in Path("page.html").read_text(encoding="utf-8")


def test_a_stock_scorer_is_sampled_calibrated_repeated_and_gated(verdict, capsys):
    evaluate("quiz.py", "logs")
    for line in "".join(examples("calibration.md", "sh")).splitlines():
        if line.startswith("#"):
            write([{**row, "label": "pass"} for row in read("labels.csv")])
        else:
            assert verdict(*shlex.split(line)[1:]).code == 0
    exec(examples("calibration.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("1.0 ")
    Path("policy.toml").write_text(examples("calibration.md", "toml")[0])
    assert verdict("gate", "logs", "--policy", "policy.toml").code == 0
