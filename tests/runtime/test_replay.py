from inspect_ai import Task
from inspect_ai.dataset import Sample

from inspect_verdict.cases.stamp import NO_OUTPUT_KEY
from inspect_verdict.runtime.replay import replay
from tests.support import evaluate, write_rows


def replayed(samples, rows, folder):
    task = Task(samples, solver=replay(str(write_rows(folder / "r.jsonl", rows))))
    return evaluate(task, folder / "logs", model="replay/r").samples


def test_a_row_found_by_its_question_does_not_answer_for_a_second_context(tmp_path):
    samples = [Sample("Who?", id=name, metadata={"context": name}) for name in "ab"]
    logged = replayed(samples, [{"input": "Who?", "output": "Me."}], tmp_path)
    assert sum(NO_OUTPUT_KEY in sample.store for sample in logged) == 1


def test_arguments_that_are_not_json_replay_as_a_call_that_could_not_be_parsed(tmp_path):
    calls = [{"function": {"name": "add", "arguments": "{x: 1"}}]
    [sample] = replayed([Sample("Add.", id="a")], [{"id": "a", "tool_calls": calls}], tmp_path)
    [call] = sample.output.message.tool_calls
    assert (call.function, call.arguments, call.parse_error) == ("add", {}, "Not a JSON object: {x: 1")
