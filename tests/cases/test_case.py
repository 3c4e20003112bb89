from hashlib import sha256

import pytest

from inspect_verdict.cases.case import Case, Message, ToolCall

VECTORS = [
    (Case(input="2 + 2?"), '{"input":"2 + 2?"}'),
    (
        Case(id="ignored", input="Où?\n", target=("ici",), tags=("b", "a", "b"), source_id="doc"),
        '{"input":"Où?\\n","source_id":"doc","tags":["a","b"],"target":["ici"]}',
    ),
    (
        Case(input=(Message("user", "Hi"),), context=("c",), choices=("y", "x"), metadata={"z": "1", "a": "2"}),
        '{"choices":["y","x"],"context":["c"],"input":[{"content":"Hi","role":"user"}],"metadata":{"a":"2","z":"1"}}',
    ),
    (Case(input="q", expected_tool_calls=()), '{"expected_tool_calls":[],"input":"q"}'),
    (
        Case(input="q", expected_tool_calls=(ToolCall("add", {"x": 1}),)),
        '{"expected_tool_calls":[{"arguments":{"x":1},"name":"add"}],"input":"q"}',
    ),
]


@pytest.mark.parametrize(("case", "canonical"), VECTORS)
def test_digest_is_the_hash_of_the_documented_canonical_json(case, canonical):
    assert case.digest == sha256(canonical.encode()).hexdigest()
