import asyncio
import re
from pathlib import Path

import jsonschema
import pytest

from tests.analysis.logs import log, model, night

MARKUP = "<img src=x>|\x1b[2J@all"
COMMANDS = {
    "rank": ("logs",),
    "history": ("logs",),
    "plan": ("logs/run.json", "--detect", 0.1),
    "publish": ("logs", "-o", "out"),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_names_from_logs_stay_text_in_every_view(verdict, name):
    log("run", "CCCI", model=MARKUP, task=MARKUP)
    for _ in range(2):
        printed = verdict(name, *COMMANDS[name], "--html", "page.html", "--markdown", "page.md")
    page, markdown = Path("page.html").read_text(), Path("page.md").read_text()
    assert (printed.code, "&lt;img" in page, "<img" in page) == (0, True, False)
    assert "<img" not in re.sub("`[^`]*`", "", markdown)
    assert "\x1b[2J" not in printed.out + page + markdown


def test_a_page_is_never_written_over_a_log(verdict):
    before = (path := model("a", 5)).read_bytes()
    assert (verdict("rank", "logs", "--html", path).code, path.read_bytes()) == (2, before)


def test_help_starts_with_four_commands(verdict):
    first = verdict("--help").out.partition("Start here:\n")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^  (\w+)", first) == ["demo", "init", "run", "gate"]


def test_each_analysis_is_a_tool_that_writes_nothing():
    mcp = pytest.importorskip("mcp")
    from inspect_verdict.server.app import build_server
    from inspect_verdict.server.root import Root

    paths = [str(night(number, "CCCI")) for number in range(3)]

    async def ask(tool, **arguments):
        async with mcp.Client(build_server(Root("."))) as client:
            return (await client.call_tool(tool, arguments)).structured_content

    assert asyncio.run(ask("eval_rank", evidence="logs"))["choice"] == "lab/a"
    assert asyncio.run(ask("eval_history", evidence="logs"))["series"][0]["points"][0]["time"].startswith("2027-01-03")
    assert asyncio.run(ask("eval_plan", evidence=paths[0], detect=0.1))["designs"][0]["epochs"] == 1
    assert "| 0.75 |" in asyncio.run(ask("eval_publish", evidence="logs"))["files"]["README.md"]
    assert asyncio.run(ask("eval_rank", evidence="..")) is None
    assert [path.name for path in Path().iterdir()] == ["logs"]


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("fault", [("--policy", "absent.toml"), ("--no-such-option",)])
def test_a_failure_leaves_no_earlier_result(verdict, name, fault):
    log("run", "CCCI")
    command, files = (name, *COMMANDS[name], "--html", "a.html", "--markdown=a.md"), (Path("a.html"), Path("a.md"))
    for extra, code, withdrawn in (((), 0, False), (("--help",), 0, False), (fault, 2, True), ((), 0, False)):
        assert verdict(*command, *extra).code == code
        assert [("No result" in file.read_text(), "quiz" in file.read_text()) for file in files] == [
            (withdrawn, not withdrawn)
        ] * 2


@pytest.mark.parametrize(
    ("name", "schema"), {"rank": "ranking", "history": "history", "plan": "plan", "publish": "publication"}.items()
)
def test_the_json_of_a_result_and_of_a_failure_each_fit_their_own_schema(verdict, name, schema):
    log("run", "CCCI")
    jsonschema.validate(verdict(name, *COMMANDS[name], "--json").json, verdict("schema", schema).json)
    failure = verdict(name, *COMMANDS[name], "--json", "--policy", "absent.toml").json
    jsonschema.validate(failure, verdict("schema", "decision").json)
    assert (failure["decision"], failure["findings"][0]["code"]) == ("indeterminate", "bad_input")


def test_a_suites_table_names_a_figure_by_its_metric(verdict):
    log("a", [0.5, 0.7], task="shapes", logged={"mean_iou": 0.61}), log("b", "CCI")
    assert re.search(r"shapes +match mean_iou +0.61", verdict("gate", "logs", "--min", 0.5).out)


@pytest.mark.parametrize("command", [["rank"], ["history"], ["plan", "--detect", "0.2"]])
def test_a_waiver_is_shown_once_with_its_reason(verdict, command):
    Path("policy.toml").write_text('[[waivers]]\ncase = "q1"\nreason = "stale label"')
    for number in range(1 if command[0] == "plan" else 3):
        night(number, "CI" * 10)
    for form in ([], ["--json"], ["--markdown", "-"], ["--html", "-"]):
        assert verdict(*command, "logs", "--policy", "policy.toml", *form).out.count("Its reason: stale label") == 1
