from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver

from inspect_verdict import Case, CaseManifest, manifest_dataset
from inspect_verdict.cases.case import Media, Message, ToolCall, ToolDefinition
from inspect_verdict.cases.fields.media import data_url
from inspect_verdict.runtime.samples import case_of
from inspect_verdict.runtime.tasks import pose_question
from tests.support import evaluate

IMAGE, SOUND = Media("image/png", b"\x89PNG\r\n\x1a\n"), Media("audio/wav", b"RIFF\x04\0\0\0WAVE")
CALL = ToolCall("add", {"x": [1, ""], "y": None})
CASES = [
    Case(id="media", input="What is this?", media=(IMAGE, SOUND), target=("a", "b"), context="Look."),
    Case(id="choice", input="Pick.", choices=("x", "y"), target="B", tags="t", source_id="long" * 99),
    Case(id="tools", input="Add.", tools=(ToolDefinition("add", "Adds."),), expected_tool_calls=(CALL,)),
    Case(id="clash", input="Hm.", expected_tool_calls=(), metadata={"context": "not shown", "n": 1}),
    Case(
        id="chat",
        input=(
            Message("system", "Be brief."),
            Message("user", "Add.", (IMAGE,)),
            Message("assistant", "", tool_calls=(CALL,)),
            Message("tool", "2"),
            Message("user", "Again."),
        ),
    ),
]


def run(dataset, folder):
    seen = {}

    @solver
    def watch():
        async def solve(state, generate):
            seen[state.sample_id] = case_of(state)
            return state

        return solve

    # Without a usage of its own, the mock would download a tokenizer to count one.
    reply = ModelOutput.from_content("mock", "Done.").model_copy(update={"usage": ModelUsage()})
    model = get_model("mockllm/model", custom_outputs=lambda *request: reply.model_copy(deep=True))
    return seen, evaluate(Task(dataset, solver=[pose_question("Answer."), generate(), watch()]), folder, model=model)


def test_a_judge_gets_the_whole_case_back_and_the_model_gets_its_media(tmp_path):
    CaseManifest.build(CASES).save(tmp_path / "m.json")
    seen, log = run(manifest_dataset(tmp_path / "m.json", source=CASES), tmp_path)
    assert {name: case.digest for name, case in seen.items()} == {case.id: case.digest for case in CASES}
    sample = next(sample for sample in log.samples if sample.id == "media")
    [request] = [event.input[0].content for event in sample.events if event.event == "model"]
    sent = [getattr(part, part.type) for part in request if part.type != "text"]
    assert [sample.attachments.get(url.removeprefix("attachment://"), url) for url in sent] == [
        data_url(IMAGE),
        data_url(SOUND),
    ]


def test_a_sample_from_no_manifest_gives_its_fields_through_metadata(tmp_path):
    given = {"context": "c", "tools": [{"name": "add"}], "expected_tool_calls": [{"add": CALL.arguments}]}
    seen, _ = run([Sample("?", id="a", metadata=given), Sample("?", id="b", metadata={"tools": "a saw"})], tmp_path)
    assert seen["a"] == Case(
        id="a", input="?", context="c", tools=(ToolDefinition("add"),), expected_tool_calls=(CALL,)
    )
    assert seen["b"] == Case(id="b", input="?")
