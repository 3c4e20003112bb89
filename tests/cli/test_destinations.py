"""Which files the outputs may replace, and what a failed command leaves in them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from inspect_verdict import Report
from tests.support import write_log

FLAGS = ["--output", "--html", "--markdown", "--junit"]


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.json", ["C"])


def says(path):
    text = path.read_text().lower()
    return [word for word in ("accept", "indeterminate") if word in text]


@pytest.mark.parametrize("flag", FLAGS)
def test_an_output_replaces_an_empty_file_or_an_earlier_output_and_nothing_else(verdict, log, tmp_path, flag):
    path = tmp_path / "out"
    path.touch()
    assert [verdict("gate", log, flag, path).code for _ in range(2)] == [0, 0]
    other = next(other for other in FLAGS if other != flag)
    (tmp_path / "notes").write_text("<!doctype html>\n# notes")
    (tmp_path / "link").symlink_to(log)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    for arguments in (
        [flag, log],
        [flag, tmp_path / "link"],
        [flag, tmp_path / "notes"],
        [other, path],
        [flag, tmp_path],
    ):
        printed = verdict("gate", log, *arguments)
        assert (printed.code, printed.out, printed.err.count("\n")) == (2, "", 1)
    assert verdict("gate", path, flag, path).code == 2
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize("flags", [["--html", "a", "--junit", "./a"], ["--json", "--markdown", "-"]])
def test_two_outputs_cannot_share_a_place(verdict, log, monkeypatch, flags):
    monkeypatch.chdir(log.parent)
    printed = verdict("gate", log, *flags)
    assert (printed.code, "Give each its own file" in printed.err) == (2, True)


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize("fault", [["missing.eval"], ["--min-pass-rate", "90"], ["--nonsense"]])
def test_a_failed_command_leaves_its_cause_in_place_of_an_earlier_accept(verdict, log, tmp_path, flag, fault):
    path = tmp_path / "out"
    verdict("gate", log, flag, path)
    assert says(path) == ["accept"]
    printed = verdict("gate", log, flag, path, *fault)
    assert (printed.code, says(path)) == (2, ["indeterminate"])
    assert fault[0].strip("-").replace("-", "_") in path.read_text()
    assert verdict("gate", log, flag, path).code == 0


def test_an_earlier_accept_is_gone_before_the_work_starts_in_case_the_command_is_killed(verdict, log, monkeypatch):
    path, seen, load = log.with_name("out.xml"), [], Report.load
    verdict("gate", log, "--junit", path)
    monkeypatch.setattr(Report, "load", lambda *evidence, **_: (seen.extend(says(path)), load(*evidence))[1])
    verdict("gate", log, "--junit", path)
    assert (seen, says(path)) == (["indeterminate"], ["accept"])


def test_when_one_output_cannot_be_written_no_other_says_accept(verdict, log, tmp_path):
    printed = verdict("gate", log, "--html", tmp_path / "page.html", "--junit", log / "out.xml")
    assert (printed.code, printed.out, says(tmp_path / "page.html")) == (2, "", ["indeterminate"])


def test_the_job_summary_is_added_to(verdict, log, tmp_path, monkeypatch):
    summary = tmp_path / "summary"
    summary.write_text("Built in 3 s")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    assert [verdict("gate", evidence, "--markdown", summary).code for evidence in (log, "missing.eval")] == [0, 2]
    lines = summary.read_text().splitlines()
    assert lines[:2] == ["Built in 3 s", ""]
    assert [line.split()[2] for line in lines if line.startswith("## ")] == ["Accept:", "Indeterminate:"]


@pytest.mark.parametrize(
    "line",
    [
        "verdict gate a.json --json >/dev/full",
        "verdict gate nope 2>&1 | true",
        "verdict gate nope 2>/dev/full",
        "verdict --help >/dev/full",
    ],
)
def test_output_that_cannot_be_printed_exits_2(line):
    write_log("a.json", ["C"])
    assert shell(f"set -o pipefail; {line}") == 2


def test_a_full_disk_leaves_no_earlier_accept():
    write_log("a.json", ["C"])
    line = "verdict gate a.json --output d.json --html d.html --markdown d.md --junit d.xml"
    assert (shell(line), shell(f"ulimit -f 0; {line}")) == (0, 2)
    assert [path.read_text() for path in Path().glob("d.*")] == [""] * 4


def shell(line):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(["bash", "-c", line], env={**os.environ, "PATH": path}, capture_output=True).returncode
