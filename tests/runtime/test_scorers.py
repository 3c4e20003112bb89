import csv
import json
import math
import re
import subprocess
import sys

import inspect_ai
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import edit_score, read_eval_log, write_eval_log
from inspect_ai.scorer import ScoreEdit
from inspect_ai.util import LimitExceededError

from inspect_verdict import AcceptancePolicy, Judgment, Panel, ReliancePolicy, Report, as_scorer, import_logs
from inspect_verdict.decide.review import escalated, evaluations, with_reliance
from inspect_verdict.judges import exact_match, rubric
from inspect_verdict.judging import Description, Judge, from_json, rules
from inspect_verdict.judging.storage.score_values import VERDICT_KEY
from inspect_verdict.runtime.roles import require_roles
from tests.judging.support import SAID, TRIAL, decide, says, seats
from tests.support import answers, command, counts, evaluate, recent_inspect

SCRIPT = {"sure": "0.9", "unsure": "0.6", "wrong": "-0.9", "broken": "?"}


def stated(output):
    return Judgment.of(float(output) > 0, f"Read {output}.", confidence=abs(float(output)))


def task(scorer, script=SCRIPT, **options):
    return Task(
        [Sample("question", id=id, target="0.9") for id in script], solver=answers(script), scorer=scorer, **options
    )


def gate(report, **options):
    return AcceptancePolicy(**options).evaluate(report)


@pytest.fixture(scope="module")
def withheld(tmp_path_factory):
    scorer = as_scorer(stated, reliance=ReliancePolicy.confidence(0.8))
    return evaluate(task(scorer), tmp_path_factory.mktemp("logs"))


def test_a_verdict_comes_back_equal_from_a_log_and_from_a_report(tmp_path, verdict):
    full = Judgment.of(True, "long " * 500, score=1.0, checks={"part": SAID["A"]}, metadata={"none": None, "n": 1.0})
    chair = rules.custom(lambda ballots: ballots[0].judgment, name="chair")
    jury = Panel([says(full, "full"), Panel(seats("PFn"), chair, name="inner", errors="abstain")], name="quality")
    log = evaluate(task(as_scorer(jury), {"a": "x"}), tmp_path)
    [stored] = evaluations(import_logs([log.location], tmp_path / "report"))
    native = read_eval_log(log.location).samples[0].scores["quality"]
    assert stored.evaluation.verdict == from_json(native.metadata[VERDICT_KEY]).verdict == decide(jury, TRIAL)
    checks = ("quality", "quality.inner.s0", "quality.inner.s1", "quality.inner.s2")
    assert [verdict("gate", tmp_path / "report", "--check", check).code for check in checks] == [0, 0, 1, 2]
    shown = verdict("show", tmp_path / "report", "--case", "a").out
    assert re.search(
        r"quality: PASS \(majority\).*abstain +part.*error +s2.*rejected return: not_app", shown, re.DOTALL
    )


def test_what_is_withheld_or_broken_is_unscored_in_inspect_and_unmeasured_at_the_gate(withheld):
    scores = {sample.id: sample.scores["stated"] for sample in withheld.samples}
    assert (scores["sure"].value, scores["wrong"].value) == ("C", "I")
    assert math.isnan(scores["unsure"].value) and math.isnan(scores["broken"].value)
    assert withheld.results.scores[0].metrics["accuracy"].value == 0.5
    report = Report.load(withheld.location)
    [measurement] = gate(report, min_pass_rate=0).measurements
    assert measurement.causes == {"withheld": 1, "grader_error": 1}
    [check] = report.runs[0].info.checks
    assert len(check.configurations) == len(check.engines) == 1


def test_a_new_policy_is_applied_to_stored_verdicts_and_can_be_gated(withheld):
    report, lenient = Report.load(withheld.location), ReliancePolicy.confidence(0.5)
    assert [found.attempt.case_id for found in escalated(report)] == ["broken", "unsure"]
    assert [found.attempt.case_id for found in escalated(report, lenient)] == ["broken"]
    relaxed, strict = with_reliance(report, lenient), with_reliance(report, ReliancePolicy.confidence(0.95))
    assert [counts(gate(one)) for one in (report, relaxed, strict)] == [(1, 1, 2), (2, 1, 1), (0, 0, 4)]
    same = with_reliance(report, ReliancePolicy.confidence(0.8))
    assert same.runs[0].info == report.runs[0].info != relaxed.runs[0].info


def test_review_lists_escalated_cases(withheld, verdict):
    assert "case unsure, epoch 1, stated: PASS.\n  Confidence is under 0.8" in verdict("review", withheld.location).out
    listed = verdict("review", withheld.location, "--min-confidence", 0.5, "--json").json
    assert [(row["case"], row["answer"]) for row in listed["escalated"]] == [("broken", "?")]
    assert verdict("review", withheld.location, "--min-confidence", 80).code == 2


def test_review_lists_the_same_cases_on_several_cores(withheld, verdict):
    program = "from inspect_verdict.decide import review; review._SHARE, review.local_workers = 1, lambda: 2; "
    arguments = ["review", withheld.location, "--min-confidence", "0.8", "--json"]
    command = [sys.executable, "-c", program + "from inspect_verdict.cli import main; main()", *arguments]
    spread = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert spread == verdict(*arguments).json
    assert (spread["verdicts"], len(spread["escalated"])) == (4, 2)


def test_a_filled_review_sheet_settles_its_cases(withheld, verdict, tmp_path):
    first, second = tmp_path / "first.csv", tmp_path / "second.csv"

    def label(sheet, case, word):
        rows = list(csv.DictReader(sheet.read_text("utf-8-sig").splitlines()))
        with sheet.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(row | {"label": word} if row["case"] == case else row for row in rows)

    assert [verdict("review", withheld.location, "-o", first).code for _ in range(2)] == [0, 2]
    label(first, "unsure", "pass")
    left = verdict("review", withheld.location, "--overrides", first, "-o", second, "--json").json
    assert ([row["case"] for row in left["escalated"]], left["settled"]) == (["broken"], 1)
    label(second, "broken", "fail")
    assert verdict("review", withheld.location, "--overrides", second, "--json").json["escalated"] == []
    assert counts(gate(Report.load(withheld.location), overrides=str(second))) == (2, 2, 0)


def test_a_new_policy_does_not_launder_an_edited_score(withheld, tmp_path, verdict):
    log = read_eval_log(withheld.location)
    edit_score(log, "wrong", "stated", ScoreEdit(value="C"))
    write_eval_log(log, str(tmp_path / "edited.eval"))
    assert counts(gate(with_reliance(Report.load(tmp_path), ReliancePolicy.confidence(0.5)))) == (2, 0, 2)
    assert "stated: C, in place of" in verdict("show", tmp_path, "--case", "wrong").out


def test_inspects_limit_error_escapes_a_seat(tmp_path):
    def limited(output):
        raise LimitExceededError("token", value=2, limit=1)

    log = evaluate(task(as_scorer(Panel([limited, says("P")], errors="fail")), {"a": "x"}), tmp_path)
    assert "Exceeded token limit" in log.samples[0].error.message
    assert not log.samples[0].scores


def test_an_unbound_role_ends_the_run_and_the_model_never_grades_itself(tmp_path):
    scorer = as_scorer(Panel([rubric("Is right.", role="second")]))
    for setup, answered in ((None, True), (require_roles(scorer), False)):
        log = evaluate(task(scorer, {"a": "x"}, setup=setup), tmp_path)
        assert "--model-role second=" in log.error.message
        assert bool(log.samples[0].output.completion) == answered
        assert not [event for event in log.samples[0].events if event.event == "model"]


def test_a_role_that_the_task_binds_itself_is_not_refused_while_it_loads(tmp_path):
    @inspect_ai.task
    def bound():
        scorer = as_scorer(rubric("Is right."))
        return task(scorer, {"a": "x"}, setup=require_roles(scorer), model_roles={"grader": "mockllm/grader"})

    log = evaluate(bound, tmp_path)
    assert [event.model for event in log.samples[0].events if event.event == "model"] == ["mockllm/grader"]


def test_inspects_entry_point_loads_no_judge():
    code = "import sys, inspect_verdict.runtime.registry; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "inspect_verdict.runtime.scorers.registration" in loaded
    assert not re.search(r"inspect_verdict\.(?:judging|judges\.(?!prompts))", loaded)


def test_a_judge_is_never_swapped_for_the_ready_made_one_that_it_resembles(tmp_path):
    lookalike = Judge(exact_match().description, says("P").judge)
    stock_name = Judge(Description("includes", 1), says("P").judge)
    log = evaluate(task([as_scorer(lookalike), as_scorer(stock_name)], {"a": "x"}), tmp_path)
    assert {name: score.value for name, score in log.samples[0].scores.items()} == {"exact_match": "C", "includes": "C"}
    stock = evaluate(task(inspect_ai.util.registry_create("scorer", "includes"), {"a": "x"}), tmp_path)
    assert stock.samples[0].scores["includes"].value == "I"


TASK_FILE = """
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.solver import generate, solver

from inspect_verdict import Panel, as_scorer
from inspect_verdict.judges import contains, exact_match

FLAKY = Path(__file__).with_name("flaky")


def short(output):
    return len(output) < 5


quality = as_scorer(Panel([short, contains("Default")], name="quality"))


@solver
def once():
    async def solve(state, generate):
        if state.sample_id == 2 and FLAKY.exists():
            FLAKY.unlink()
            raise RuntimeError("flaky")
        return state

    return solve


@task
def own():
    samples = [Sample("question", target="default output from mockllm/model") for _ in range(2)]
    return Task(samples, solver=[once(), generate()], scorer=[quality, as_scorer(exact_match(ignore_case=False))])
"""


@pytest.fixture
def own_task(tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text(TASK_FILE)
    monkeypatch.chdir(tmp_path)
    return "own.py"


def test_juries_run_under_eval_retry_and_eval_set(own_task, tmp_path):
    (tmp_path / "flaky").touch()
    [retried] = inspect_ai.eval_retry(evaluate(own_task, tmp_path / "retry").location, display="none")
    (tmp_path / "flaky").touch()
    options = {"model": "mockllm/model", "display": "none", "retry_wait": 0.001}
    assert retried.status == "success" and inspect_ai.eval_set(own_task, str(tmp_path / "set"), **options)[0]
    for location in (retried.location, tmp_path / "set"):
        report = Report.load(location)
        assert counts(gate(report, trial_scope="final_attempt"), "quality") == (0, 2, 0)
        assert {len(check.configurations) for check in report.runs[0].info.checks} == {1}


@recent_inspect
def test_inspect_score_grades_an_old_log_again_with_the_edited_jury_and_the_recorded_options(own_task, tmp_path):
    log = evaluate(own_task, tmp_path / "logs")
    (tmp_path / own_task).write_text(TASK_FILE.replace("< 5", "< 500"))
    printed = command("inspect", "score", log.location, "--action", "overwrite", "--output-file", "again.eval")
    assert printed.code == 0, printed.out + printed.err
    before, after = Report.load(log.location), Report.load("again.eval")
    assert [counts(gate(report), "quality") for report in (before, after)] == [(0, 2, 0), (2, 0, 0)]
    graders = [{check.name: check.grader for check in report.runs[0].info.checks} for report in (before, after)]
    assert graders[0]["exact_match"] == graders[1]["exact_match"]
    assert graders[0]["quality"] != graders[1]["quality"]
