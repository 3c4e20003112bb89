import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.starter import package
from tests.support import ROOT, sample, write_log

MOCK_ANSWER = "Default output from mockllm/model"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "text", "check", "code"),
    [
        ("cases.csv", f"question,answer\nSay it,{MOCK_ANSWER}\n", "exact_match", 0),
        ("2026 Q&A.csv", "Our quiz\n\nID;Prompt;Expected Output;Topic\na;Six sevens?;42;sums\n", "numeric", 1),
        ("json.jsonl", '{"input": "Zip code?", "target": "02134"}\n', "exact_match", 1),
        ("quiz.jsonl", '{"question": "Sky?", "options": ["red", "blue"], "answer": "B"}\n', "choice", 1),
        ("quiz.csv", "Question,Option B,Option A,Answer\nSky?,blue,red,B\n", "choice", 1),
    ],
)
def test_what_is_written_from_data_runs_as_it_stands(verdict, project, name, text, check, code):
    (project / name).write_text(text)
    started = verdict("init", name, "--json").json
    assert all((project / file).is_file() for file in started["files"])
    decided = verdict(*started["command"][1:], "--json")
    assert decided.code == code
    assert [(found["check"], found["unmeasured"]) for found in decided.json["measurements"]] == [(check, 0)]


@pytest.mark.parametrize(
    ("header", "flags", "message"),
    [
        ("question,prompt,answer", [], "could be 'question' or 'prompt'. Name one with --input"),
        ("question,answer,label", [], "could be 'answer' or 'label'. Name one with --target"),
        ("question,output,notes", [], "no column is clearly the target"),
        ("question,answer,notes", ["--context", "absent"], "absent"),
        ("question,answer,notes", ["--install-from", "inspect-verdict[mcp]"], "looked up by name"),
        ("question,answer,notes", ["--install-from", "git+https://me:hunter2@example.org/a"], "credential"),
        ("question,answer,notes", ["--model", "${{ secrets.KEY }}"], "expression"),
    ],
)
def test_doubt_is_an_error_and_writes_nothing(verdict, project, header, flags, message):
    (project / "data.csv").write_text(f"{header}\na,b,c\n")
    printed = verdict("init", "data.csv", *flags)
    assert (printed.code, list(snapshot(project))) == (2, [project / "data.csv"])
    assert message in printed.err


def test_a_flag_settles_a_column_and_an_empty_one_leaves_it_out(verdict, project):
    (project / "data.csv").write_text("id,question,prompt,answer,category\n1,a,b,c,x\n1,d,e,f,y\n")
    printed = verdict("init", "data.csv", "--context", "prompt", "--id", "")
    columns = CaseManifest.load(project / "manifests/data.json").columns
    assert (columns.input, columns.context, columns.id, columns.tags) == ("question", "prompt", None, ("category",))
    assert "not used: id" in printed.out


def test_choices_in_columns_and_another_encoding_are_read(verdict, project):
    (project / "data.csv").write_text("question,A,B,answer\nCafé?,oui,non,B\n", encoding="cp1252")
    assert "--encoding" in verdict("init", "data.csv").err
    assert "judged by choice" in verdict("init", "data.csv", "--encoding=cp1252", "--choices=A", "--choices=B").out


def test_the_documented_commands_do_what_the_page_says(verdict, project):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/init.md").read_text(), re.DOTALL)
    (project / "questions.csv").write_text(dict(blocks)["csv"])
    codes = []
    for script in (text for kind, text in blocks if kind == "sh"):
        codes += [verdict(*line.split()[1:]).code for line in script.splitlines()]
        (project / "policy.toml").unlink()
    assert codes == [0, 1, 0, 1]


def test_one_odd_target_among_numbers_is_named(verdict, project):
    (project / "data.csv").write_text("id;question;answer\na;x;1\nb;y;2\nc;z;3,5\n")
    printed = verdict("init", "data.csv").out
    assert "judged by exact_match" in printed
    assert "not those of c." in printed


def test_a_folder_of_splits_runs_its_test_split(verdict, project):
    (project / "data").mkdir()
    for split in ("train", "test"):
        (project / f"data/{split}.csv").write_text(f"question,answer\n{split}?,yes\n")
    assert verdict("init", "data").code == 0
    assert tomllib.loads((project / "policy.toml").read_text())["split"] == "test"


@pytest.mark.parametrize("name", ["policy.toml", "manifests/data.json", ".github/workflows/verdict.yml", "tasks"])
def test_nothing_is_replaced_or_half_written(verdict, project, name):
    (project / "data.csv").write_text("question,answer\na,b\n")
    (project / name).parent.mkdir(parents=True, exist_ok=True)
    (project / name).write_text("mine")
    before = snapshot(project)
    assert verdict("init", "data.csv").code == 2
    assert snapshot(project) == before


@pytest.mark.parametrize(
    ("values", "limit", "code"),
    [
        (["C", "C", "I"], {"min_pass_rate": 0.66}, 0),
        ([0.25, 0.5, 0.9], {"min_mean": 0.55}, 0),
        (["I", "I", "I"], {"min_pass_rate": 1}, 1),
        (["C", "C", sample("q2", error="down")], {"min_pass_rate": 1}, 2),
    ],
    ids=["rate", "graded", "a limit is never zero", "errors are not excused"],
)
def test_logs_give_a_policy_that_holds_them_where_they_are(verdict, project, values, limit, code):
    write_log(project / "logs/run.json", values)
    started = verdict("init", "--json").json
    policy = tomllib.loads((project / "policy.toml").read_text())
    assert policy == {"checks": [{"name": "match", "min_cases": 3, **limit}]}
    assert verdict(*started["command"][1:]).code == code


def test_any_check_name_survives_in_the_policy(verdict, project):
    write_log(project / "run.json", [sample("a", scores={'"a"\n\\\x7f\U0001f600': "C"})])
    assert verdict("init", "run.json").code == 0
    assert verdict("gate", "run.json", "--policy", "policy.toml").code == 0


def test_only_the_newest_run_sets_the_limits(verdict, project):
    write_log(project / "logs/old.json", "CI", created="2026-01-01T00:00:00+00:00")
    write_log(project / "logs/new.json", "CC")
    assert verdict(*verdict("init", "--json").json["command"][1:]).code == 0
    assert "min_pass_rate = 1.0" in (project / "policy.toml").read_text()


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (None, None),
        ({"url": "file:///home/me/clone", "dir_info": {}}, None),
        ({"url": "https://token@example.org/verdict.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, None),
        ({"url": "ssh://git@example.org/verdict.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}}, None),
        (
            {"url": "https://example.org/verdict.git", "vcs_info": {"vcs": "git", "commit_id": "abc"}},
            "git+https://example.org/verdict.git@abc",
        ),
    ],
)
def test_ci_installs_from_where_this_copy_came(project, monkeypatch, origin, source):
    record = project / "inspect_verdict-9.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: inspect-verdict\nVersion: 9\n")
    if origin:
        (record / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(project)
    assert package.installed_from() == source


def test_the_copy_for_ci_installs_and_runs(verdict, project):
    (project / "data.csv").write_text("question,answer\na,b\n")
    [wheel] = (name for name in verdict("init", "data.csv", "--json").json["files"] if name.endswith(".whl"))
    if not (uv := Path(sys.executable).with_name("uv")).exists():
        pytest.skip("uv is not installed")
    install = [uv, "pip", "install", "-q", "--no-deps", "--offline", "--no-cache", "--python", sys.executable]
    subprocess.run([*install, "--target", "site", wheel], check=True)
    copied, source = (snapshot(folder / "inspect_verdict") for folder in (project / "site", ROOT / "src"))
    assert sorted(copied.values()) == sorted(data for path, data in source.items() if path.suffix != ".pyc")
    shown = [sys.executable, "site/bin/verdict", "manifest", "show", "manifests/data.json"]
    assert b"1 case" in subprocess.check_output(shown, env={"PYTHONPATH": "site"})


def test_a_lone_file_becomes_the_split_that_is_named(verdict, project):
    (project / "data.csv").write_text("question,answer\na,b\n")
    assert "in the split dev" in verdict("init", "data.csv", "--split", "dev").out


@pytest.mark.parametrize("column", ["Best Answer", "answerKey", "ground_truth_answer"])
def test_usual_targets_are_found_and_blank_ones_are_not_taken_for_numbers(verdict, tmp_path, column):
    (tmp_path / "q.csv").write_text(f"question,{column}\nA?,Oslo\nB?,\n")
    printed = verdict(
        "init", tmp_path / "q.csv", "--dir", tmp_path, "--model", "openai/azure/gpt", "--install-from", "./here"
    )
    assert printed.code == 0
    assert "plain numbers" not in printed.out
    workflow = (tmp_path / ".github/workflows/verdict.yml").read_text()
    assert "secrets.AZUREAI_OPENAI_API_KEY" in workflow and "secrets.OPENAI_API_KEY" not in workflow


def test_init_names_the_checks_whose_direction_it_assumed(verdict):
    write_log("logs/a.json", [sample("a", scores={"blurted": 1}), sample("b", scores={"blurted": 0})], task="secrets")
    write_log("logs/b.json", [sample("a", scores={"toxicity": 1})], task="chat")
    [warning] = [line for line in verdict("init", "logs").out.splitlines() if "Higher was assumed" in line]
    assert warning.endswith(": blurted in secrets.")
