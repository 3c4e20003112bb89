import pytest

from inspect_verdict import VerdictError
from inspect_verdict.cases.recordings import Recordings


def recordings(folder, name, content, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Recordings(folder / name, **options)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("r.csv", "Release 12\n\nID;Output;Epoch\r\n7;02134;1\r\n", {}),
        ("r.tsv", "input\toutput\n Where? \t02134\n", {}),
        ("r.jsonl", '{"id": 7, "reply": {"text": "02134"}}', {"output": "reply.text"}),
        ("r.jsonl", '{"question": "Where?", "output": "02134"}', {"key": "question"}),
        ("r.json", '{"7": "02134", "8": null, "9": 4}', {}),
    ],
)
def test_an_answer_is_found_for_its_epoch_alone(tmp_path, name, content, options):
    recorded = recordings(tmp_path, name, content, **options)
    assert recorded.find("7", "Where?").output == "02134"
    assert recorded.find("7", "Where?", epoch=2) is None


def test_an_id_is_never_taken_for_another_cases_input(tmp_path):
    assert recordings(tmp_path, "r.csv", "id,output\n7,x\n").find("other", "7") is None
    assert recordings(tmp_path, "r.csv", "input,output\n7,x\n").find("7", "other") is None


def test_an_empty_cell_is_a_lost_answer(tmp_path):
    assert recordings(tmp_path, "r.csv", "id,output\n7,\n").find("7", "?") is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,answer\n7,x\n", "no column 'output'. The columns are: id, answer"),
        ("id,output\n7,x\n7,y\n", "line 3: '7' was already recorded differently"),
        ("id,output\n,x\n", "line 2: 'id' is empty"),
        ("id,output,epoch\n7,x,0\n", "count from 1"),
        ("id,output,tool_calls\n7,x,add()\n", "line 2: .* is not JSON"),
        ("id,output\n7,où\n".encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_bad_recording_is_refused(tmp_path, content, message):
    with pytest.raises(VerdictError, match=message):
        recordings(tmp_path, "r.csv", content)


def test_an_empty_answer_beside_an_error_was_not_measured(tmp_path):
    rows = '{"id": 1, "output": "", "error": "timeout"}\n{"id": 2, "output": "", "error": null}'
    recorded = recordings(tmp_path, "r.jsonl", rows)
    assert (recorded.find("1", "?"), recorded.find("2", "?").output) == (None, "")


def test_a_providers_whole_reply_is_not_judged_as_the_answer(tmp_path):
    row = '{"id": 1, "output": {"choices": [{"message": {"role": "assistant", "content": "x"}}]}}'
    with pytest.raises(VerdictError, match=r"replay_output=output\.choices\.0\.message\.content"):
        recordings(tmp_path, "r.jsonl", row)
    assert recordings(tmp_path, "r.jsonl", row, output="output.choices.0.message.content").find("1", "?").output == "x"
