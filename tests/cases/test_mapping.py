import json

import datasets
import pytest

from inspect_verdict import CaseManifest, Columns, VerdictError
from inspect_verdict.cases.case import Media, Message, ToolCall
from inspect_verdict.cases.fields.tools import calls_of
from tests.support import write_rows

PNG = b"\x89PNG\r\n\x1a\n one"
WAV = b"RIFF\x04\0\0\0WAVE"


def cases(rows, **columns):
    return [case for _, case in CaseManifest.build(rows, Columns("q", **columns)).cases(source=rows)]


def test_a_column_that_is_not_mapped_changes_nothing():
    assert cases([{"q": "?", "extra": 1}]) == cases([{"q": "?", "extra": 2}])


@pytest.mark.parametrize(
    ("row", "columns", "targets"),
    [
        ({"a": {"text": ["x", "y"]}}, {"target": "a.text"}, ("x", "y")),
        ({"a": {"text": []}}, {"target": "a.text"}, ()),
        ({"a": " "}, {"target": "a"}, ()),
        ({"a": "x", "b": "", "c": 0}, {"target": ("a", "b", "c")}, ("x", "0")),
        ({"a": '["x", "y"]'}, {"target": "a"}, ('["x", "y"]',)),
        ({"a": '["x", "y"]'}, {"target": "a", "json_columns": "a"}, ("x", "y")),
        ({"a": "Sum.\n#### 1,250"}, {"target": "a", "target_pattern": "#### (.*)"}, ("1,250",)),
    ],
)
def test_targets(row, columns, targets):
    assert cases([{"q": "?", **row}], **columns)[0].target == targets


@pytest.mark.parametrize(
    ("choices", "targets", "reading"),
    [
        (["x", "y", "z"], [0, 2], None),
        (["x", "y", "z"], ["a", "(C)"], None),
        ('["x", "y", "z"]', ["x", "z"], None),
        ("['x', 'y', 'z']", ["X", "z"], None),
        ({"text": ["x", "y", "z"], "label": ["C", "B", "A"]}, ["C", "A"], "letter"),
        (["x", "y", "z"], [1, 3], "number"),
        ([2, 1, 0], [2, 0], "text"),
        ([10, 1, 30], [10, 30], None),
        ({"text": ["x", "y", "z"], "label": ["1", "2", "3"]}, ["1", "3"], None),
        ({"C": "z", "A": "x", "B": "y"}, ["A", "C"], None),
    ],
)
def test_a_target_among_choices_becomes_its_letter(choices, targets, reading):
    rows = [{"q": "?", "c": choices, "a": target} for target in targets]
    assert [case.target for case in cases(rows, target="a", choices="c", target_as=reading)] == [("A",), ("C",)]


@pytest.mark.parametrize(("targets", "reading", "warns"), [([1, 2], None, 1), ([0, 2], None, 0), ([1, 2], "index", 0)])
def test_targets_that_may_count_from_one_are_pointed_out(caplog, targets, reading, warns):
    rows = [{"q": "?", "c": ["x", "y", "z"], "a": target} for target in targets]
    CaseManifest.build(rows, Columns("q", "a", choices="c", target_as=reading))
    assert caplog.text.count("no target is 0") == warns


def test_choices_in_columns_of_their_own_equal_a_list():
    spread = cases([{"q": "?", "A": "x", "B": "y", "C": "", "a": "B"}], target="a", choices=("A", "B", "C"))
    assert spread == cases([{"q": "?", "c": ["x", "y"], "a": 1}], target="a", choices="c")


@pytest.mark.parametrize(
    ("rows", "columns", "message"),
    [
        ([{"c": [2, 1, 0], "a": 2}], {"target": "a", "choices": "c"}, "row 1: .* index or its text.*--target-as"),
        ([{"c": ["x", "y"], "a": n} for n in (1, 2)], {"target": "a", "choices": "c"}, "row 2: .* none of the choices"),
        ([{"c": "x|y"}], {"choices": "c"}, "row 1: 'x|y' is not JSON"),
        ([{"a": "#### 1"}, {"a": "2"}], {"target": "a", "target_pattern": "#### (.*)"}, "row 2: .* does not match"),
        ([{"c": "['x' ... 'y']"}], {"choices": "c"}, "is not JSON"),
        ([{"c": {"Paris": 1, "Rome": 0}}], {"choices": "c"}, "hold scores"),
        ([{"c": {"choices": ["x", "y"], "labels": [1, 0]}}], {"choices": "c"}, "such as COLUMN.choices"),
        ([{"c": ["x", "", "z"], "a": "B"}], {"target": "a", "choices": "c"}, "none of the choices"),
        ([{"a": [{"text": "x", "answer_start": 0}]}], {"target": "a"}, "such as a.text"),
        ([{"q": [{"role": "system", "content": "x"}, {"role": "user", "content": ""}]}], {}, "message is empty"),
        ([{"a": "1"}], {"target": "a", "target_pattern": "("}, "not valid"),
        ([{"a": {"text": ["x"]}}], {"target": "a"}, "such as a.text"),
        ([{"a": {"text": ["x"]}}], {"target": "a.txt"}, "The columns are: q, a, a.text"),
        ([{"topic": "x"}], {"tags": "topics"}, "no column 'topics'. The columns are: q, topic"),
        ([{"m": b"bytes"}], {"metadata": "m"}, "row 1: .* neither text nor JSON"),
        ([{"m": b"bytes"}], {"media": "m"}, "not PNG"),
        ([{"m": "memory://a.png"}], {"media": "m"}, "outside the data"),
        ([{"q": [{"role": "system", "content": "x"}]}], {}, "no user message"),
        ([{"q": [{"role": "narrator", "content": "x"}]}], {}, "not a chat message"),
        ([{"q": [{"role": "user", "content": "x"}, {"role": "tool", "content": "y"}]}], {}, "answers no call"),
        ([{"t": [{"name": "f", "params": {"x": 1}}]}], {"expected_tool_calls": "t"}, "not a tool call"),
    ],
)
def test_what_cannot_be_mapped_is_refused(rows, columns, message):
    with pytest.raises(VerdictError, match=message):
        cases([{"q": "?", **row} for row in rows], **columns)


def test_a_row_may_leave_out_an_optional_column():
    assert [case.tags for case in cases([{"q": "1"}, {"q": "2", "t": ["b", "a"]}], tags="t")] == [(), ("a", "b")]


@pytest.mark.parametrize(
    "chat",
    [
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": [{"type": "text", "text": "Hi"}]}],
        [[{"from": "system", "value": "Be brief."}, {"from": "human", "value": "Hi"}]],
    ],
)
def test_chat_formats_give_the_same_messages(chat):
    for cell in (chat, json.dumps(chat), repr(chat)):
        assert cases([{"q": cell}])[0].input == (Message("system", "Be brief."), Message("user", "Hi"))


def test_a_conversation_does_not_show_the_model_its_own_answer():
    rows = [{"q": [{"role": "user", "content": "Six sevens?"}, {"role": "assistant", "content": "42"}]}]
    with pytest.raises(VerdictError, match=r"--input q\.:-1, .* --target q\.-1\.content"):
        cases(rows)
    [(_, case)] = CaseManifest.build(rows, Columns("q.:-1", "q.-1.content")).cases(source=rows)
    assert (case.input, case.target) == ("Six sevens?", ("42",))


def test_a_tools_result_stays_with_the_call_that_it_names():
    calls = {"role": "assistant", "tool_calls": [{"id": name, "name": name} for name in "fg"]}
    results = [{"role": "tool", "tool_call_id": name, "content": name} for name in "gf"]
    [case] = cases([{"q": [{"role": "user", "content": "?"}, calls, *results] * 2}])
    assert [message.content for message in case.input] == ["?", "", "f", "g"] * 2


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "iVBORw=="}},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw=="}},
        {"type": "input_image", "image_url": "data:image/png;base64,iVBORw=="},
    ],
)
def test_providers_ways_to_send_an_image_give_the_same_bytes(part):
    assert cases([{"q": [{"role": "user", "content": [part]}]}])[0].media == (Media("image/png", PNG[:4]),)


@pytest.mark.parametrize("cell", ['["b", "a"]', '[ "a", "b" ]', "['a', 'b']"])
def test_a_list_of_tags_may_be_spelt_as_json_or_as_pandas_writes_it(cell):
    assert cases([{"q": "?", "t": cell}], tags="t")[0].tags == ("a", "b")


@pytest.mark.parametrize(
    "call",
    [
        {"name": "add", "arguments": {"x": 1}},
        {"id": "c1", "type": "function", "function": {"name": "add", "arguments": '{"x": 1}'}},
        {"type": "tool_use", "name": "add", "input": {"x": 1}},
        {"function": "add", "arguments": {"x": 1}},
        {"add": {"x": 1}},
    ],
)
def test_call_formats_give_the_same_call(call):
    assert calls_of([call]) == calls_of(json.dumps([call])) == (ToolCall("add", {"x": 1}),)


def test_media_are_digested_by_their_bytes_wherever_they_are_kept(tmp_path):
    (tmp_path / "a.png").write_bytes(PNG)
    (tmp_path / "a.wav").write_bytes(WAV)
    columns = Columns("q", media=("image", "sound"))
    manifest = CaseManifest.build(
        write_rows(tmp_path / "t.jsonl", [{"q": "?", "image": "a.png", "sound": "a.wav"}]), columns
    )
    assert manifest.cases()[0][1].media == (Media("image/png", PNG), Media("audio/wav", WAV))
    embedded = datasets.Dataset.from_list([{"q": "?", "image": {"bytes": PNG}, "sound": {"bytes": WAV}}])
    embedded = embedded.cast_column("image", datasets.Image()).cast_column("sound", datasets.Audio())
    assert manifest.verify(embedded).same
    (tmp_path / "a.png").write_bytes(PNG + b"more")
    assert not manifest.verify().same


def test_every_bfcl_case_keeps_its_tools_and_accepted_arguments(public):
    asked, accepted = (
        [json.loads(line) for line in (public / "bfcl" / f"BFCL_v4_simple_python{kind}.jsonl").open()]
        for kind in ("", ".answers")
    )
    rows = [{"q": row["question"], **row, **truth} for row, truth in zip(asked, accepted, strict=True)]
    found = cases(rows, id="id", tools="function", expected_tool_calls="ground_truth")
    assert [[{c.name: c.arguments} for c in case.expected_tool_calls] for case in found] == [
        row["ground_truth"] for row in rows
    ]
    assert [case.tools[0].parameters for case in found] == [row["function"][0]["parameters"] for row in rows]
