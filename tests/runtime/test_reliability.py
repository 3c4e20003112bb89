"""Real judges, asked again."""

import json
from itertools import count

import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import GenerateConfig, ModelAPI, ModelOutput, get_model, modelapi
from inspect_ai.scorer import includes, model_graded_qa

from inspect_verdict import Report, VerdictError, calibrate
from inspect_verdict.runtime.launch.rescoring import repeat_judge
from inspect_verdict.runtime.scorers.registration import SCORERS
from tests.support import answers, evaluate, recent_inspect, write_rows

TOSSES = count()


@modelapi("wavering")
class Wavering(ModelAPI):
    """Grades a case by the word in its question: a `coin` differently each time, and a `biased` pair by place."""

    async def generate(self, input, tools, tool_choice, config):
        prompt = "".join(message.text for message in input)
        if self.model_name == "pairs":
            first = "biased" in prompt or prompt.index("ours-text") < prompt.index("theirs-text")
            reply = json.dumps({"reasoning": "It reads better.", "verdict": "first" if first else "second"})
        else:
            reply = "GRADE: I" if "coin" in prompt and next(TOSSES) % 2 else "GRADE: C"
        return ModelOutput.from_content(self.model_name, reply)


def quiz(scorer, questions=("plain", "coin", "simple")):
    samples = [Sample(f"a {question} one", target="theirs-text", id=question) for question in questions]
    return Task(samples, solver=answers(dict.fromkeys(questions, "ours-text")), scorer=scorer)


@pytest.fixture
def graded(tmp_path, monkeypatch):
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    grader = get_model("wavering/grades", config=GenerateConfig(cache=True))
    return Report.load(
        evaluate(quiz([includes(), model_graded_qa()]), tmp_path, model_roles={"grader": grader}).location
    )


@recent_inspect
def test_repeats_bypass_the_cache_and_find_the_unstable_case(graded):
    found = repeat_judge(graded, quiz([includes(), model_graded_qa()]), check="model_graded_qa", repeats=2)
    assert (found.calls, found.stable, [item.case for item in found.unstable]) == (6, 2, ["coin"])


@pytest.mark.parametrize(
    ("scorer", "problem"), [(model_graded_qa(partial_credit=True), "not the judge"), (includes(), "has no scorer")]
)
@recent_inspect
def test_another_judge_is_not_a_repeat(graded, scorer, problem):
    with pytest.raises(VerdictError, match=problem):
        repeat_judge(graded, quiz(scorer), check="model_graded_qa")


def test_the_command_takes_the_task_arguments_from_the_log(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_rows(tmp_path / "cases.jsonl", [{"input": f"q{n}", "target": "a", "output": "ab"[n]} for n in range(2)])
    verdict("manifest", "build", "cases.jsonl", "-o", "m.json", "--input", "input", "--target", "target")
    verdict("run", "inspect_verdict/qa", "-T", "manifest=m.json", "-T", "replay=cases.jsonl", "--report", "report")
    assert "every time on 2 of 2 cases" in verdict("reliability", "report", "--task", "inspect_verdict/qa").out


def test_the_pairwise_judge_shows_its_order_bias_even_where_it_abstained(tmp_path):
    task = quiz(SCORERS["pairwise"](), ("plain", "biased", "simple"))
    log = evaluate(task, tmp_path, model_roles={"grader": "wavering/pairs"})
    found = calibrate(Report.load(log.location), write_rows(tmp_path / "l.jsonl", [{"id": "plain", "label": "pass"}]))
    bias = found.order_bias
    assert (found.judged, bias.consistent, bias.first_won, bias.second_won) == (2, 2, 1, 0)


def test_a_table_of_tests_is_a_task_whose_judge_can_be_repeated(verdict, tmp_path):
    (tmp_path / "tests.csv").write_text("question,must_contain\nSay one,one\nSay two,three\n")
    (tmp_path / "bot.py").write_text("def answer(question):\n    return question\n")
    assert verdict("run", tmp_path / "tests.csv", "--app", f"{tmp_path}/bot.py:answer", "--report", "run").code == 1
    assert "every time on 2 of 2 cases" in verdict("reliability", "run", "--task", tmp_path / "tests.csv").out
