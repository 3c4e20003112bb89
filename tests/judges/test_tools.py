import json

import pytest

from inspect_verdict.cases.case import ToolCall
from inspect_verdict.cases.fields.tools import calls_of
from inspect_verdict.judges import tool_call_accuracy

FIND, PAY = ToolCall("find", {"id": 1}), ToolCall("pay")


def find(**arguments):
    return ToolCall("find", arguments)


@pytest.mark.parametrize(
    ("options", "expected", "made", "passed", "says"),
    [
        ({}, (), None, None, "No tool trace"),
        ({}, (FIND,), None, None, "No tool trace"),
        ({}, None, (), None, "does not say"),
        ({}, (FIND,), (), False, "find is missing"),
        ({}, (), (), True, "No call"),
        ({"extra_calls": True}, (), (PAY,), False, "Expected no call"),
        ({}, (FIND, PAY), (find(id=1.0), PAY), True, "2 expected calls"),
        ({}, (FIND, PAY), (PAY, FIND), False, "out of order"),
        ({"ordered": False}, (FIND, PAY), (PAY, FIND), True, ""),
        ({"ordered": False}, (FIND, FIND), (FIND,), False, "missing"),
        ({}, (PAY,), (PAY, PAY), False, "Not expected: pay"),
        ({"extra_calls": True}, (FIND, PAY), (PAY, FIND, find(), PAY), True, ""),
        ({}, (FIND,), (find(id=True),), False, "id is True, not 1"),
        ({}, (FIND,), (find(id="1"),), False, "id is '1', not 1"),
        ({}, (FIND,), (find(),), False, "id is missing"),
        ({}, (FIND,), (find(id=1, all=True),), False, "all was not expected"),
        ({}, (find(id=[1, 2]),), (FIND,), False, "not [1, 2]"),
        ({}, (PAY,), (ToolCall("pay", "{oops"),), False, "not a JSON object"),
        ({"arguments": "subset"}, (FIND,), (find(id=1, all=True),), True, ""),
        ({"arguments": "subset", "ordered": False}, (find(), FIND), (FIND, find(id=2)), True, ""),
        ({"arguments": "ignore"}, (FIND,), (find(id=2),), True, ""),
        ({"arguments": "any_of"}, (find(id=[1, 2], unit=["m", ""]),), (FIND,), True, ""),
        ({"arguments": "any_of"}, (find(id=[2, 3]),), (FIND,), False, "not 2 or 3"),
    ],
)
def test_calls_match_by_name_arguments_and_order(judged, options, expected, made, passed, says):
    judgment = judged(tool_call_accuracy(**options), calls=made, expected_tool_calls=expected)
    assert judgment.passed is passed
    assert says in judgment.reasoning


def test_the_score_is_the_share_of_calls_that_match(judged):
    assert judged(tool_call_accuracy(), calls=(FIND,), expected_tool_calls=(FIND, PAY)).score == 0.5


def _accepted(value, pick):
    if isinstance(value, dict):
        return {key: _accepted(options[pick], pick) for key, options in value.items() if options[pick] != ""}
    return [_accepted(item, pick) for item in value] if isinstance(value, list) else value


def test_every_accepted_bfcl_call_passes_and_a_wrong_name_or_argument_fails(public, judged):
    judge = tool_call_accuracy(arguments="any_of")
    lines = (public / "bfcl" / "BFCL_v4_simple_python.answers.jsonl").read_text().splitlines()
    assert len(lines) == 400
    for line in lines:
        [wanted] = expected = calls_of(json.loads(line)["ground_truth"])
        right = [ToolCall(wanted.name, _accepted(wanted.arguments, pick)) for pick in (0, -1)]
        given = right[0].arguments
        wrong = [ToolCall(f"{wanted.name}2", given), ToolCall(wanted.name, {**given, "invented": 1})]
        for key, options in wanted.arguments.items():
            wrong.append(ToolCall(wanted.name, {**given, key: "wrong"}))
            if "" not in options:
                wrong.append(ToolCall(wanted.name, {name: given[name] for name in given if name != key}))
        results = [judged(judge, calls=(call,), expected_tool_calls=expected).passed for call in right + wrong]
        assert results == [True] * len(right) + [False] * len(wrong), line


@pytest.mark.parametrize(
    ("given", "accepted", "passed"),
    [
        ("new york", "New York", True),
        ("april 1 2024", "April 1, 2024", True),
        ("x^2", "x**2", True),
        ("Newark", "New York", False),
        ("5", "-5", False),
        ("15", "1.5", False),
        ("New York,NY", "New York, NY", True),
        ("3x**2 + 2x", "3x^2+2x", True),
        ("x*2", "x**2", False),
        ("x-y", "x/y", False),
        ("2024-1-11", "2024-11-1", False),
        ("1,2", "12", False),
        ("1, 23", "12, 3", False),
        ("a.b@example.com", "ab@example.com", False),
        ("/tmp/a/b", "/tmp/a_b", False),
        ("rm -r / tmp", "rm -r /tmp", False),
        (" ", "", False),
        ("*.py", ".py", False),
        ("now here", "nowhere", False),
    ],
)
def test_any_of_ignores_case_and_layout_but_no_separator(judged, given, accepted, passed):
    made, expected = (ToolCall("f", {"a": given}),), (ToolCall("f", {"a": [accepted]}),)
    assert judged(tool_call_accuracy("any_of"), calls=made, expected_tool_calls=expected).passed is passed
