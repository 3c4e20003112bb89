import re
import runpy
import shlex
from pathlib import Path

import pytest

from inspect_verdict import AcceptancePolicy, run
from inspect_verdict.demo.steps import lay_out
from tests.support import ROOT, write_rows
from tests.walkthrough import follow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in PAGES[0].read_text()] == []


def test_the_readmes_path_from_a_dataset_to_a_decision(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    answer = "Default output from mockllm/model"
    (tmp_path / "questions.csv").write_text("question,answer\n" + "".join(f"{n}?,{answer}\n" for n in range(20)))
    [commands] = [block for block in blocks("README.md", "sh") if "manifest build" in block]
    for line in commands.splitlines():
        program, *arguments = shlex.split(line)
        if program == "inspect":
            import inspect_ai

            inspect_ai.eval(arguments[1], task_args=dict([arguments[3].split("=")]), model="mockllm/model")
        else:
            assert verdict(*arguments).code == 0
    for example in blocks("README.md", "python"):
        exec(example, {})


def test_the_examples_on_gating_and_evidence_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cases = [case for _, case in lay_out(tmp_path).cases("test")]
    write_rows(tmp_path / "right.jsonl", [{"id": case.id, "output": case.target[0]} for case in cases])
    report = run(
        "inspect_verdict/qa", task_args={"manifest": "support.json", "judge": "numeric", "replay": "right.jsonl"}
    )
    for example in (*blocks("docs/gate.md", "python"), *blocks("docs/evidence.md", "python")):
        exec(example, {})
    assert "numeric tag:refunds 20 0 0" in capsys.readouterr().out
    (tmp_path / "documented.toml").write_text(blocks("docs/gate.md", "toml")[0].replace("manifests/", ""))
    assert AcceptancePolicy.load("documented.toml").evaluate(report).decision == "accept"


def test_the_reference_pages_are_those_that_the_code_gives():
    pages = runpy.run_path(str(ROOT / "docs/reference.py"))["pages"]()
    assert [path.name for path, text in pages.items() if path.read_text("utf-8") != text] == [], "Run `make reference`."


def test_every_code_in_the_source_is_explained():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "src/inspect_verdict/decide").rglob("*.py"))
    codes = set(re.findall(r'\b(?:shortfall|failure|note|short|Problem)\(\s*"([a-z_]+)"', source))
    seen = (ROOT / "tests/decide/rules/explanations.txt").read_text("utf-8")
    codes |= set(re.findall(r"(?m)^  (?:quality|evidence|note) (?:baseline_)?(\w+):", seen))
    page = (ROOT / "docs/findings.md").read_text("utf-8")
    assert [code for code in codes if f"| `{code}` |" not in page] == [], "Add them to docs/codes.toml."
    source += "".join(path.read_text("utf-8") for path in (ROOT / "src/inspect_verdict/cli").glob("*.py"))
    assert [code for code in re.findall(r"(?m)^\| `(\w+)`", page) if f'"{code}"' not in source] == []


def test_the_tutorial_prints_what_it_and_the_readme_show():
    assert blocks("README.md", "text")[0] in follow(ROOT / "docs/tutorial.md")


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/guides/*.md")), ids=lambda page: page.name)
def test_a_guide_prints_what_it_shows(page):
    assert follow(page)


@pytest.mark.parametrize(
    "session",
    [
        "$ echo 12\n13",
        "$ echo 1; echo 2\n1",
        "$ echo 1; echo 2\n1...2",
        "$ echo 1\n...\n2",
        "$ echo REJECT: no\nREJECT: no",
        "$ false",
    ],
)
def test_a_page_whose_output_or_exit_code_is_stale_fails(session):
    Path("page.md").write_text(f"```console\n{session}\n```\n")
    with pytest.raises(AssertionError, match="exited"):
        follow(Path("page.md"))
