import asyncio
import json
import re
import sys
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from inspect_verdict.cases.manifest import CaseManifest
from inspect_verdict.cases.mapping import Columns
from inspect_verdict.cases.stamp import ManifestStamp
from inspect_verdict.evidence.store.index import encode_index, read_index
from inspect_verdict.evidence.store.writing import import_logs
from inspect_verdict.server.app import build_server
from inspect_verdict.server.root import Root
from inspect_verdict.server.truncation import MOST_BYTES
from tests.support import ROOT, sample, timeless, write_log, write_rows

UNMEASURED = {"measured": False, "passed": None, "score": None}


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    return tmp_path / "root"


@pytest.fixture
def call(root):
    """A tool's result through the SDK's client, or its error's text."""

    async def ask(tool, arguments):
        async with Client(build_server(Root(root))) as client:
            result = await client.call_tool(tool, arguments)
        if result.is_error:
            return result.content[0].text
        assert len(result.content[0].text.encode()) <= MOST_BYTES
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    return lambda tool="eval_acceptance_report", **arguments: asyncio.run(ask(tool, arguments))


def test_the_command_serves_read_only_tools_over_stdio(root):
    write_log(root / "logs/run.json", "CC")
    program = str(Path(sys.executable).with_name("verdict"))

    async def session():
        async with Client(StdioServerParameters(command=program, args=["mcp", "--root", str(root)])) as client:
            return (await client.list_tools()).tools, await client.call_tool(
                "eval_acceptance_report", {"evidence": "logs"}
            )

    tools, result = asyncio.run(session())
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {
        "eval_acceptance_report",
        "eval_case",
        "eval_compare",
        "eval_history",
        "eval_plan",
        "eval_publish",
        "eval_rank",
    }
    assert result.structured_content["decision"] == "accept"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["C", "C"], {"decision": "accept", "measured": True, "passed": True, "score": 1}),
        (["C", "I"], {"decision": "reject", "measured": True, "passed": False, "score": 0.5}),
        (["C", sample("q1", "I", error="down")], {"decision": "indeterminate", **UNMEASURED}),
    ],
)
def test_the_decision_is_the_gates(call, root, verdict, values, expected):
    log = write_log(root / "run.json", values)
    result = call(evidence="run.json")
    assert expected.items() <= result.items()
    assert timeless(verdict("gate", log, "--json").out).items() <= timeless(result).items()


@pytest.mark.parametrize(
    ("values", "arguments", "expected"),
    [
        ("CC", {}, {"decision": "accept", "measured": True, "passed": True, "score": 0}),
        ("CI", {}, {"decision": "reject", "measured": True, "passed": False, "score": -0.5}),
        ("CI", {"margin": 0.1}, {"decision": "indeterminate", **UNMEASURED}),
        (["C", None], {}, {"decision": "indeterminate", **UNMEASURED}),
    ],
)
def test_a_comparison_decides(call, root, values, arguments, expected):
    write_log(root / "before.json", "CC")
    write_log(root / "after.json", values)
    result = call("eval_compare", baseline="before.json", candidate="after.json", **arguments)
    assert expected.items() <= result.items()
    assert [found["case"] for found in result["regressions"]] == ["q1"] * (values == "CI")


def test_failed_cases_come_before_unmeasured_ones_and_are_paged(call, root):
    write_log(root / "run.json", [sample("a", error="down"), *(sample(f"f{n:02}", "I") for n in range(21))])
    assert call(evidence="run.json")["cases_not_passed"] == 22
    failed, errored = call(evidence="run.json", offset=20)["cases"]
    assert (failed["id"], failed["results"][0]["passed"], errored["id"]) == ("f20", False, "a")
    assert UNMEASURED.items() <= errored["results"][0].items()


def test_a_case_shows_no_score_that_measured_nothing(call, root):
    write_log(root / "run.json", [sample(1, "C", error="down"), sample(1, "C", epoch=2)], epochs=2, ids=[1, 2])
    (run,) = call("eval_case", evidence="run.json", case_id=1)["runs"]
    first, second = run["attempts"]
    assert (run["input"], first["error"], second["results"][0]["passed"]) == ("question 1", "down", True)
    assert UNMEASURED.items() <= first["results"][0].items()
    assert UNMEASURED.items() <= run["results"][0].items()
    assert call("eval_case", evidence="run.json", case_id="2")["runs"][0]["results"][0]["cause"] == "not_run"
    assert "no case '3'" in call("eval_case", evidence="run.json", case_id="3")


def test_a_policy_and_its_manifest_are_read_inside_the_root(call, root):
    write_log(root / "run.json", "CI")
    CaseManifest.build(write_rows(root / "data.jsonl", [{"q": "a"}]), Columns("q")).save(root / "cases.json")
    (root / "policies").mkdir()
    (root / "policies/half.toml").write_text("min_pass_rate = 0.5")
    (root / "policies/pinned.toml").write_text('manifest = "../cases.json"')
    assert call(evidence=str(root / "run.json"), policy="policies/half.toml")["passed"] is True
    assert call(evidence="run.json", policy="policies/pinned.toml")["measured"] is False
    assert "Set it in one place" in call(evidence="run.json", policy="policies/half.toml", min_pass_rate=0)


@pytest.mark.parametrize(
    "arguments",
    [
        {"evidence": "../outside/run.json"},
        {"evidence": "../outside/absent.json"},
        {"evidence": "{outside}/run.json"},
        {"evidence": "../root-sibling"},
        {"evidence": "file://{outside}/run.json"},
        {"evidence": "linked/run.json"},
        {"evidence": "holds-file-link"},
        {"evidence": "holds-folder-link"},
        {"evidence": "report"},
        {"evidence": "report/report.json"},
        {"evidence": "run.json", "baseline": "linked"},
        {"tool": "eval_case", "evidence": "linked", "case_id": "q0"},
        {"tool": "eval_compare", "baseline": "linked", "candidate": "run.json"},
        {"tool": "eval_compare", "baseline": "run.json", "candidate": "linked"},
        {"evidence": "run.json", "policy": "../outside/policy.toml"},
        {"evidence": "run.json", "policy": "linked/policy.toml"},
        {"evidence": "run.json", "policy": "names-path.toml"},
        {"evidence": "run.json", "policy": "names-url.toml"},
        {"evidence": "run.json", "policy": "names-calibration.toml"},
    ],
    ids=lambda arguments: " ".join(arguments.values()),
)
def test_nothing_outside_the_root_is_read(call, root, arguments):
    outside = write_log(root.parent / "outside/run.json", "CC").parent
    write_log(root.parent / "root-sibling/run.json", "CC")
    (outside / "policy.toml").write_text("min_pass_rate = 0")
    import_logs(write_log(root / "run.json", "CC"), root / "report")
    (root / "report/logs/run.json").unlink()
    links = {"linked": outside, "holds-folder-link/more": outside}
    links |= dict.fromkeys(["holds-file-link/run.json", "report/logs/run.json"], outside / "run.json")
    for name, target in links.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).symlink_to(target)
    (root / "names-path.toml").write_text('manifest = "../outside/cases.json"')
    (root / "names-calibration.toml").write_text('[[checks]]\nname = "match"\ncalibration = "../outside/run.json"')
    (root / "names-url.toml").write_text(f'manifest = "file://{outside}/cases.json"')
    assert "server's root folder" in call(**{key: text.format(outside=outside) for key, text in arguments.items()})


def test_a_report_cannot_name_a_url(call, root):
    import_logs(write_log(root / "run.json", "CC"), root / "reports/one")
    document = read_index(str(root / "reports/one")).document
    document.files[f"logs/a::file://{root.parent}/run.json"] = "0"
    (root / "reports/one/report.json").write_bytes(encode_index(document.sealed()))
    assert "is a URL" in call(evidence="reports")


@pytest.mark.parametrize(("folder", "named"), [("root", True), ("outside", False)])
def test_the_manifest_that_a_log_names_is_opened_only_inside_the_root(call, root, folder, named):
    rows = write_rows(root.parent / folder / "data.jsonl", [{"id": "q0", "q": "a"}, {"id": "private", "q": "b"}])
    manifest = CaseManifest.build(rows, Columns("q", id="id"))
    manifest.save(rows.with_name("cases.json"))
    stamp = ManifestStamp(str(rows.with_name("cases.json")), manifest.digest, "test", 2)
    write_log(root / "run.json", "C", dataset={"samples": 2, "location": stamp.as_location()})
    result = call(evidence="run.json")
    assert (result["decision"], "private" in str(result)) == ("indeterminate", named)


def test_a_link_that_stays_inside_is_followed_even_in_a_loop(call, root):
    write_log(root / "logs/run.json", "CC")
    (root / "logs/again").symlink_to(root / "logs")
    assert call(evidence="logs/again")["passed"] is True


def test_a_large_result_is_cut_and_says_so(call, root):
    checks = {f"check{n}": "I" for n in range(60)}
    key = "sk-" + "a1" * 20
    rows = [sample(f"q{n}", scores=checks) for n in range(300)]
    write_log(root / "run.json", [sample("long", scores=checks, input=f"\x1b[2J {key} " + "é" * 10**6), *rows])
    report, case = call(evidence="run.json"), call("eval_case", evidence="run.json", case_id="long")
    assert (report["decision"], report["truncated"]) == ("reject", True)
    assert len(report["findings"]) + report["omitted"]["findings"] == 60
    assert case["runs"][0]["input"].startswith("\\x1b[2J [redacted] é")
    assert case["omitted"]["runs[0].input"] > 900_000


def test_an_argument_that_the_tool_lacks_is_refused(root, call):
    write_log(root / "run.json", "CC")
    assert "Did you mean 'policy'?" in call(evidence="run.json", policy_file="strict.toml")


def test_a_case_follows_a_log_or_a_policy_that_changes_between_calls(call, root):
    def outcome():
        return call("eval_case", evidence="logs", case_id="q0", policy="p.toml")["runs"][0]["results"][0]["outcome"]

    outcomes = []
    for value, bar in ((0.4, 0.5), (0.6, 0.5), (0.6, 0.7)):
        write_log(root / "logs" / "run.json", [value])
        (root / "p.toml").write_text(f"pass_at = {bar}")
        outcomes += [outcome(), outcome()]
    assert outcomes == ["failed"] * 2 + ["passed"] * 2 + ["failed"] * 2


def test_the_call_in_the_docs_gives_the_reply_that_they_show(call, root):
    write_log(root / "logs/run.json", "CI")
    examples = re.findall(r"```json\n(.*)\n", (ROOT / "docs" / "mcp.md").read_text(encoding="utf-8"))
    _, arguments, reply = map(json.loads, examples)
    assert reply.items() <= call(**arguments).items()


def test_a_waived_case_says_so(call, root):
    write_log(root / "run.json", "CI")
    (root / "policy.toml").write_text('[[waivers]]\ntask = "quiz"\ncase = "q1"\nreason = "the label is wrong"\n')
    [result] = call("eval_case", evidence="run.json", case_id="q1", policy="policy.toml")["runs"][0]["results"]
    assert (result["waived"], result["measured"], result["passed"]) == (True, False, None)
