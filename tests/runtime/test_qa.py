import json

import pytest
from inspect_ai.log import read_eval_log

from inspect_verdict import AcceptancePolicy, CaseManifest, Columns, Report, VerdictError
from inspect_verdict.cases.recordings import Recordings
from tests.support import command, counts, evaluate, write_rows

ROWS = [{"id": name, "q": f"What is {name}?", "a": name.upper()} for name in "abc"]


@pytest.fixture
def manifest(tmp_path):
    path = tmp_path / "m.json"
    CaseManifest.build(write_rows(tmp_path / "d.jsonl", ROWS), Columns("q", "a", id="id")).save(path)
    return str(path)


def test_a_case_with_no_recorded_output_is_unmeasured_and_no_error_budget_excuses_it(tmp_path, manifest):
    recorded = write_rows(tmp_path / "v1.jsonl", [{"id": "a", "output": "a"}, {"id": "b", "output": ""}])
    log = evaluate("inspect_verdict/qa", tmp_path, task_args={"manifest": manifest, "replay": str(recorded)})
    decision = AcceptancePolicy(min_pass_rate=0.5, max_error_rate=1).evaluate(Report.load(log.location))
    assert counts(decision, "exact_match") == (1, 1, 1)
    assert decision.decision == "indeterminate"
    assert log.eval.model == "replay/v1"
    assert log.results.scores[0].name == "exact_match"
    assert log.results.scores[0].metrics["accuracy"].value == 0.5


def test_an_absent_trace_is_not_an_empty_one(tmp_path):
    rows = [{"id": "a", "output": "x"}, {"id": "b", "output": "x", "tool_calls": None}]
    recordings = Recordings(write_rows(tmp_path / "r.jsonl", [*rows, {"id": "c", "output": "x", "tool_calls": []}]))
    assert [recordings.find(name, "").tool_calls for name in "abc"] == [None, None, ()]


def test_an_edited_row_stops_the_task_before_any_call_and_names_the_case(tmp_path, manifest):
    write_rows(tmp_path / "d.jsonl", [ROWS[0], {**ROWS[1], "a": "edited"}, ROWS[2]])
    with pytest.raises(VerdictError, match="changed: b"):
        evaluate("inspect_verdict/qa", tmp_path / "logs", task_args={"manifest": manifest})
    assert not list(tmp_path.glob("logs/*"))


def test_a_limited_run_names_the_cases_that_it_left_out(tmp_path, manifest):
    log = evaluate("inspect_verdict/qa", tmp_path, task_args={"manifest": manifest}, limit=1)
    decision = AcceptancePolicy(min_pass_rate=0).evaluate(Report.load(log.location))
    assert [(finding.code, finding.cases) for finding in decision.findings] == [("not_run", ("b", "c"))]


def test_run_evaluates_imports_and_gates_with_only_json_on_standard_output(tmp_path, manifest):
    arguments = ["inspect_verdict/qa", "-T", f"manifest={manifest}", "--model", "mockllm/model", "--json"]
    printed = command("verdict", "run", *arguments, cwd=tmp_path)
    assert (printed.code, printed.json["decision"]) == (1, "reject")
    [report] = tmp_path.glob("logs/*.report")
    [kept] = report.glob("logs/*.eval")
    assert read_eval_log(kept).status == "success"


@pytest.mark.parametrize(
    ("model", "correct"),
    [("6b_finetuning", 286), ("6b_verification", 515), ("175b_finetuning", 458), ("175b_verification", 742)],
)
def test_numeric_agrees_with_every_published_gsm8k_label(public, model, correct):
    import asyncio

    from inspect_verdict.judges import numeric
    from inspect_verdict.judging.judge import Trial

    columns = Columns("question", "answer", target_pattern="#### (.*)")
    cases = {case.input: case for _, case in CaseManifest.build(public / "gsm8k" / "test.jsonl", columns).cases()}
    rows = [json.loads(line) for line in (public / "gsm8k" / "example_model_solutions.jsonl").open()]

    async def judge_all():
        return [(await numeric()(Trial(cases[row["question"]], row[model]["solution"]))).passed for row in rows]

    passed = asyncio.run(judge_all())
    assert passed == [row[model]["is_correct"] for row in rows]
    assert sum(passed) == correct
