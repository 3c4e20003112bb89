import csv
from pathlib import Path

import pytest

from inspect_verdict.cases.stamp import CONTEXT_KEY
from inspect_verdict.evidence.store.one_case import report_with_case
from inspect_verdict.evidence.store.report import Report
from inspect_verdict.render import find_case
from tests.support import ROOT, answers, command, evaluate, sample, write_log


def test_show_prints_a_cases_input_answer_judgments_and_every_attempt(verdict, tmp_path):
    logged = sample(
        "a",
        {"value": "I", "explanation": "It says no."},
        output={"completion": "no"},
        error_retries=[{"message": "Timeout with key sk-0123456789abcdefghij"}],
        model_usage={"mockllm/model": {"input_tokens": 3}},
    )
    printed = verdict("show", write_log(tmp_path / "log.json", [logged]), "--case", "a").out
    order = ["question a", "attempt 1 of 2", "Timeout with key [redacted]", "attempt 2 of 2", "match: I", "It says no."]
    assert [printed.index(text) for text in order] == sorted(printed.index(text) for text in order)
    assert "mockllm/model: 3 input tokens" in printed


def test_show_offers_the_nearest_case(verdict, tmp_path):
    printed = verdict("show", write_log(tmp_path / "log.json", [sample("refund-1")]), "--case", "refund1")
    assert (printed.code, "Did you mean 'refund-1'?" in printed.err) == (2, True)


@pytest.mark.parametrize("folder", sorted((ROOT / "tests/evidence/logs").glob("*/")), ids=lambda path: path.name)
def test_reading_one_case_alone_gives_what_reading_everything_gives(folder):
    whole = Report.load(folder)
    for case in {attempt.case_id for attempt in whole.runs[0].attempts}:
        alone, among = (find_case(report, case) for report in (report_with_case([str(folder)], case), whole))
        assert [(one.attempts, one.run.absent_ids) for one in alone] == [(o.attempts, o.run.absent_ids) for o in among]


def test_one_case_of_a_zipped_log_is_read_without_the_others_or_the_policys_models(tmp_path):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample

    script = {"a": "first", "a_epoch_1": "second", "b/c": "third"}
    log = evaluate(Task([Sample("q", id=name) for name in script], solver=answers(script), epochs=2), tmp_path).location
    for name in script:
        assert [attempt.case_id for attempt in report_with_case([log], name).runs[0].attempts] == [name] * 2
    printed = command("python", "-Ximporttime", "-minspect_verdict", "show", log, "--case", "a")
    assert "first" in printed.out and "pydantic" not in printed.err


def test_the_context_is_the_one_that_the_judge_saw(verdict, tmp_path):
    given = [{"event": "sample_init", "sample": {"input": "q", "metadata": {"context": ["the manifest's"]}}}]
    samples = [
        sample("solver", events=given, metadata={"context": ["the solver's"]}),
        sample("app", events=given, metadata={"context": ["the manifest's"]}, store={CONTEXT_KEY: ["the app's"]}),
        sample("none", events=given, metadata={"context": ["the manifest's"]}, store={CONTEXT_KEY: []}),
    ]
    log = write_log(tmp_path / "log.json", samples)
    for case, seen in {"solver": "the solver's", "app": "the app's", "none": "nothing was retrieved"}.items():
        printed = verdict("show", log, "--case", case).out
        assert seen in printed and "manifest's" not in printed


def test_calls_that_an_agent_kept_out_of_its_messages_are_shown_but_not_a_scorers(verdict, tmp_path):
    call = {"event": "tool", "function": "bash", "arguments": {"cmd": "ls"}, "result": "attachment://1"}
    events = [call, {"event": "span_begin", "id": "s", "type": "scorer", "name": "match"}, call | {"function": "grade"}]
    log = write_log(tmp_path / "log.json", [sample("a", events=events, attachments={"1": "notes.txt"})])
    printed = verdict("show", log, "--case", "a").out
    assert 'bash({"cmd":"ls"})' in printed and "bash: notes.txt" in printed and "grade" not in printed


@pytest.fixture
def failing(tmp_path):
    def logged(n):
        output = {"completion": "I  CANNOT help" if n == 2 else "I cannot help" if n < 12 else f"=SUM({n})"}
        output["choices"] = [{"stop_reason": "max_tokens" if n == 100 else "stop"}]
        value = {"value": "C" if n == 5 else "I", "explanation": f"why {n}"}
        metadata = {"level": "hard" if n > 3 else "easy", "api_key": "hunter"}
        return sample(n, value, output=output, metadata=metadata)

    return write_log(
        tmp_path / "log.json", list(map(logged, (1, 2, 3, 5, 10, 20, 100))), ids=[1, 2, 3, 5, 7, 10, 20, 100]
    )


def test_every_failure_is_listed_in_natural_order_with_its_reason(verdict, failing):
    listed = verdict("show", failing, "--failures", "--json")
    assert [one["case"] for one in listed.json["failures"]] == ["1", "2", "3", "10", "20", "7", "100"]
    assert listed.json["failures"][0]["reason"] == "why 1" and "hunter" not in listed.out
    printed = verdict("show", failing, "--failures").out
    assert "why 20" in printed and "5 failed, 2 unmeasured" in printed and "metadata.level" in printed
    assert "6 failed, 1 unmeasured" in verdict("show", failing, "--failures", "--accept-limit", "max_tokens").out


@pytest.mark.parametrize(
    ("flags", "groups"),
    [
        (["cause"], {"failed: match": 5, "not run": 1, "stopped at a limit": 1}),
        (["answer"], {"i cannot help": 4}),
        (["stop_reason"], {"stop": 5, "(none)": 1, "max_tokens": 1}),
        (["level"], {"easy": 3, "hard": 3, "(none)": 1}),
        (["tag", "--tag-key", "level"], {"easy": 3, "hard": 3, "(none)": 1}),
    ],
)
def test_failures_are_grouped(verdict, failing, flags, groups):
    assert {g["value"]: g["count"] for g in verdict("show", failing, "--json", "--by", *flags).json["groups"]} == groups
    assert all(value in verdict("show", failing, "--by", *flags).out for value in groups)


def test_an_unknown_grouping_offers_the_nearest(verdict, failing):
    assert "Did you mean 'metadata.level'?" in verdict("show", failing, "--by", "metadata.levl").err


def test_the_sheet_of_failures_holds_no_formula_and_replaces_only_its_own_kind(verdict, failing, tmp_path):
    assert [verdict("show", failing, "--csv", "failures.csv").code for _ in range(2)] == [0, 0]
    with open("failures.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["case"]: row for row in csv.DictReader(file)}
    assert (len(rows), rows["20"]["answer"], rows["20"]["metadata.level"]) == (7, "'=SUM(20)", "hard")
    before = failing.read_bytes()
    assert (verdict("show", failing, "--csv", failing).code, failing.read_bytes()) == (2, before)


def test_the_summary_counts_several_checks_together_and_one_that_the_run_lacks(verdict, tmp_path):
    log = write_log(tmp_path / "log.json", [sample("a", scores={"tone": "I", "match": "C"})])
    assert "all_checks" in verdict("show", log).out
    assert "unmeasured in style: 1 no score" in verdict("show", log, "--check", "style").out


@pytest.mark.parametrize("compared", [False, True])
def test_a_gate_quotes_the_first_failures_with_reasons_and_names_the_command_for_the_rest(verdict, tmp_path, compared):
    old, new = (
        write_log(
            tmp_path / f"{value}.json", [sample(n, {"value": value, "explanation": f"why {n}"}) for n in range(1, 201)]
        )
        for value in "CI"
    )
    printed = verdict("gate", new, *["--baseline", old] * compared).out
    assert [line.split()[1:] for line in printed.splitlines() if line.startswith("    reason")] == [
        ["why", n] for n in "123"
    ]
    hint = next(line for line in printed.splitlines() if "197 more cases" in line)
    assert ("--failures" in hint, "same policy" in hint, "--json" in hint) == (not compared, not compared, compared)


def test_show_takes_the_gates_flags_and_then_lists_the_gates_cases(verdict):
    write_log("logs/old.json", [1, 1, 1], created="2026-01-01T00:00:00+00:00")
    write_log("logs/new.json", [0, 1, 0])
    flags = ("logs", "--max", "0.1", "--latest", "--json")
    listed = [one["case"] for one in verdict("show", *flags, "--failures").json["failures"]]
    assert listed == verdict("gate", *flags).json["findings"][0]["cases"] == ["q1"]
    assert len(verdict("show", *flags, "--case", "q1").json["cases"]) == 1


def test_one_case_is_shown_under_a_policy_too_and_a_clash_names_its_flags(verdict):
    Path("policy.toml").write_text("max = 0.1")
    case = ("show", write_log("log.json", [0, 1]), "--case", "q1")
    printed = verdict(*case, "--policy", "policy.toml")
    assert (printed.code, printed.out, "--policy" in printed.err) == (0, verdict(*case).out, True)
    assert "absent.toml" in verdict(*case, "--policy", "absent.toml").err
    assert "leave out --failures" in verdict(*case, "--failures").err
