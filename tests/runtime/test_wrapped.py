import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, accuracy, f1, includes, match, model_graded_qa, scorer

from inspect_verdict import VerdictError
from inspect_verdict.runtime.scorers.adapter import as_scorer
from inspect_verdict.runtime.scorers.wrapping import inspect_scorer
from tests.support import answers, evaluate, result


@scorer(metrics=[accuracy()])
def fixed(value):
    async def score(state, target):
        return Score(value=value)

    return score


def test_a_scorers_value_becomes_a_status(tmp_path):
    table = [
        (inspect_scorer(match), "I"),
        (inspect_scorer(match, {"location": "begin"}), "C"),
        (inspect_scorer(includes(), name="includes", roles=()), "C"),
        (inspect_scorer(f1), "abstain"),
        (inspect_scorer(f1, pass_at=0.5), "C"),
        (inspect_scorer(model_graded_qa), "error"),
        (inspect_scorer(fixed, {"value": "P"}), "I"),
        (inspect_scorer(fixed, {"value": True}), "C"),
        (inspect_scorer(fixed, {"value": "CI"}), "error"),
        (inspect_scorer(fixed, {"value": {"a": 1}}), "error"),
        (inspect_scorer(fixed, {"value": {"a": 1}}, key="a"), "C"),
        (inspect_scorer(fixed, {"value": {"a": 1}}, key="b"), "abstain"),
    ]
    scorers = [as_scorer(judge, name=f"wrapped_{number}") for number, (judge, _) in enumerate(table)]
    task = Task([Sample("Capital?", target="Paris", id="a")], solver=answers({"a": "Paris, France"}), scorer=scorers)
    [sample] = evaluate(task, tmp_path, model_roles={"grader": "mockllm/grader"}).samples
    assert [result(score) for score in sample.scores.values()] == [value for _, value in table]


def test_the_description_holds_the_options_and_the_role_that_must_be_bound():
    assert inspect_scorer(match, {"location": "any"}).description != inspect_scorer(match).description
    assert inspect_scorer(model_graded_qa).description.roles == ("grader",)
    assert inspect_scorer(model_graded_qa, {"model": "mockllm/other"}).description.roles == ()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((match(),), "Pass the factory"),
        ((print,), "not an Inspect scorer"),
        ((match, {"place": "any"}), "own arguments"),
        ((model_graded_qa, {"model_role": None}), "grade itself"),
    ],
)
def test_a_scorer_that_cannot_be_recorded_or_trusted_is_refused(arguments, message):
    with pytest.raises(VerdictError, match=message):
        inspect_scorer(*arguments)
