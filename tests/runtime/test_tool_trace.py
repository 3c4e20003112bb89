from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, get_model
from inspect_ai.solver import generate

from inspect_verdict import as_scorer
from inspect_verdict.judges import tool_call_accuracy
from tests.support import evaluate


def test_a_call_with_unreadable_arguments_does_not_pass_for_one_without_any(tmp_path):
    outputs = [ModelOutput.for_tool_call("model", "now", {}) for _ in range(2)]
    outputs[1].message.tool_calls[0].parse_error = "not JSON"
    samples = [Sample("Time?", metadata={"expected_tool_calls": [{"name": "now", "arguments": {}}]}) for _ in outputs]
    task = Task(samples, solver=generate(tool_calls="none"), scorer=as_scorer(tool_call_accuracy()))
    log = evaluate(task, tmp_path, model=get_model("mockllm/model", custom_outputs=outputs), max_samples=1)
    assert [sample.scores["tool_call_accuracy"].value for sample in log.samples] == ["C", "I"]
