"""The names that a program imports."""

import subprocess
import sys
from pathlib import Path

import pytest

import inspect_verdict
from inspect_verdict import Assessment, Finding, Measurement, gate
from tests.support import write_log


def test_gate_takes_paths_and_gives_assessments():
    Path("p.toml").write_text("min_pass_rate = 0.5")
    decision = gate(write_log("new.json", "CCI"), "p.toml", write_log("old.json", "CCC"))
    assert (type(decision.findings[0]), type(decision.measurements[0])) == (Finding, Measurement)
    statuses = {one.criterion: one.status for one in decision.assessments if isinstance(one, Assessment)}
    assert (statuses["pass_rate"], statuses["no_regression"]) == ("met", "failed")
    assert repr(decision) == "Decision(reject, 1 finding)"
    assert "## ❌ Reject" in decision._repr_markdown_()
    assert max(len(repr(one)) for one in (decision.report, decision.policy, *decision.assessments)) < 150


def test_every_name_is_listed_and_loads():
    assert {"gate", "Verdict", "run"} <= set(dir(inspect_verdict))
    assert all(getattr(inspect_verdict, name) for name in inspect_verdict.__all__)


def test_mypy_refuses_a_misspelt_import():
    Path("use.py").write_text("from inspect_verdict import gate\nfrom inspect_verdict import gaet\n")
    mypy = [sys.executable, "-m", "mypy", "--follow-imports=skip", "use.py"]
    errors = [
        line for line in subprocess.run(mypy, capture_output=True, text=True).stdout.splitlines() if "error:" in line
    ]
    assert [line.partition(":")[2][0] for line in errors] == ["2"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "pydantic"),
        (["gate", "log.json"], "inspect_ai datasets scipy.stats"),
        (["import", "log.json", "-o", "r"], "inspect_ai datasets"),
    ],
)
def test_a_command_loads_only_what_it_needs(arguments, unwanted):
    write_log("log.json", "C")
    script = f"import sys; from inspect_verdict.cli.entry import execute; execute({arguments}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "click" in loaded
    assert set(unwanted.split()).isdisjoint(loaded)


def test_other_packages_use_only_what_a_package_exports():
    source = Path(inspect_verdict.__file__).parent
    sealed = {stub.parent.name for stub in source.glob("*/__init__.pyi")}
    reaching = [
        f"{path.relative_to(source)}: {package}"
        for path in source.glob("*/**/*.py")
        for package in sealed - {path.relative_to(source).parts[0]}
        if f"from inspect_verdict.{package}." in path.read_text()
    ]
    assert sealed == {path.parent.name for path in source.glob("*/__init__.py")} - {"cli", "demo"}
    assert reaching == []
