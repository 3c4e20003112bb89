"""The examples in docs/early-stopping.md and docs/calibration.md."""

import json
import re
import shlex
from pathlib import Path

import pytest

from inspect_verdict import calibrate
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


def test_the_task_stops_early(verdict):
    [code] = examples("early-stopping.md", "python")
    Path("own.py").write_text(code)
    log = evaluate("own.py", "own")
    assert log.results.early_stopping.early_stops
    assert verdict("gate", log.location, "--min-pass-rate", 0.5, "--html", "page.html").code == 1
    assert "Stopped early" in Path("page.html").read_text(encoding="utf-8")


def test_a_stock_scorer_is_calibrated_in_python_and_repeated(verdict):
    evaluate("quiz.py", "logs")
    assert verdict("sample", "logs", "-o", "labels.csv").code == 0
    write([{**row, "label": "pass"} for row in read("labels.csv")])
    calibrate("logs", "labels.csv").save("judge.json")
    assert json.loads(Path("judge.json").read_text())["agreement"]["value"] == 1
    [line] = examples("calibration.md", "sh")
    assert "20 of 20" in verdict(*shlex.split(line)[1:]).out
