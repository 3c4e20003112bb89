import csv
import re
from pathlib import Path

import anyio
import pytest

from inspect_verdict import Case, CaseManifest, Columns, VerdictError, judges
from inspect_verdict.cases.case import Message
from inspect_verdict.cases.case_files import open_cases
from inspect_verdict.judging import Trial


def cases(*rows):
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return [case for _, case in open_cases("t.csv", {})[0].cases()]


def judged(case, output, **fields):
    verdict = anyio.run(judges.assertions(), Trial(case, output, **fields))
    verdict.conclusion()
    return verdict


@pytest.mark.parametrize(
    ("column", "cell", "passing", "failing"),
    [
        ("answer", "42", "It comes to 42.0 in all.", "It is 142."),
        ("answer", "Paris", "That is **Paris**, of course.", "A comparison."),
        ("answer", "\\frac{1}{2}", "The answer is $\\frac{2}{4}$.", "The answer is $\\frac{1}{3}$."),
        ("answer", "02134", "Your code is 02134.", "Your code is 2134."),
        ("Must Contain", "refund", "Refunds take a week.", "That is nonrefundable."),
        ("must_contain", "Niger", "It is Niger.", "It is Nigeria."),
        ("must_contain", "ship", "It has shipped.", "Ask the shipwright."),
        ("must_contain", "seven", "It takes seven days.", "It takes seventy days."),
        ("answer", "New York", "It is New York.", "That is new. York is old."),
        ("answer", "A", "ANSWER: A", "It is a hard one.\nANSWER: C"),
        ("must_contain_2", "30 days", "Within 30 days.", "Within 130 days."),
        ("must_contain.1", '["red", "blue"]', "Blue and red.", "Red."),
        ("MUST-NOT-CONTAIN (3)", "secret", "Nothing to see.", "It is MY_SECRET_KEY."),
        ("must_not_contain", ' ["no, thanks", "sorry"] ', "No.", "Sorry."),
        ("must_not_contain", "$1,200", "It is $1.", "It is $1,200."),
        ("must_not_contain", "I don't know", "I know.", "I don\u2019t know."),
        ("__expected", 'not-contains-any: "a1, b2", "c3"', "a1", "c3"),
        ("assert", '[{"type": "not-contains-any", "value": "a1, b2"}]', "c3", "b2"),
        ("Regex", r"^\d{3}$", "123", "1234"),
        ("JSON Schema", '{"required": ["a"]}', '{"a": 1}', '{"b": 1}'),
        ("__expected", "Hello there", "Hello there", "Hello there!"),
        ("__expected", "https://example.org", "https://example.org", "x"),
        ("__expected1", "contains: Par", "Paris", "paris"),
        ("__expected2", "icontains:Par", "paris", "Rome"),
        ("__expected", "not-contains: Rome", "Paris", "Romeo"),
        ("__expected", "contains-any: a1, b2", "b2", "c3"),
        ("__expected", "icontains-all: a1, b2", "B2 A1", "b2"),
        ("__expected", "not-contains-any: a1,b2", "c3", "b2"),
        ("__expected", "starts-with: Yes", "Yes, it is.", "Oh. Yes"),
        ("__expected", "not-regex: \\d", "none", "4"),
        ("__expected", "is-json", "[1]", "[1"),
    ],
)
def test_each_assertion_passes_one_reply_and_fails_another(column, cell, passing, failing):
    [case] = cases(["question", column], ["What now?", cell])
    assert [judged(case, reply).judgment.passed for reply in (passing, failing)] == [True, False]


def test_the_reason_names_the_assertion_that_failed_and_a_failure_outweighs_what_was_not_measured():
    [case] = cases(["question", "must_contain", "regex", "Rubric"], ["q", "hello", "^x", "Is kind."])
    verdict = judged(case, "hello")
    assert verdict.judgment.reasoning.startswith("regex '^x' failed: The pattern does not match. rubric 'Is kind.' was")
    assert [verdict[name].judgment.status for name in ("", "must_contain", "regex", "rubric", "target")] == [
        *("fail", "pass", "fail", "error", "not_applicable")
    ]
    assert judged(case, "x hello").judgment.passed is None


@pytest.mark.parametrize(("column", "cell"), [("must_not_contain", "x"), ("__expected", "not-contains: x")])
def test_an_empty_reply_does_not_pass_for_lacking_something(column, cell):
    assert judged(cases(["question", column], ["q", cell])[0], " ").judgment.passed is None


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("regex", "", "line 2: the row has no assertion"),
        ("regex", "(", "not a regular expression"),
        ("json_schema", "schema.json", "is not JSON"),
        ("must_contian", "x", "asserts nothing. Name it must_contain"),
        ("__expected", "similar(0.8): hello", r"'similar\(0.8\)' is not supported"),
        ("__expected", "javascript: output.length < 9", "'javascript' is not supported"),
        ("__expected", "is-sql", "'is-sql' is not supported"),
        ("__expected", "file://check.py", "refers to a file"),
        ("__expected", "not-contains: {{name}}", "or a variable"),
        ("__expected", "contains:", "has no value"),
        ("__threshold", "0.5", "'__threshold' is not supported"),
    ],
)
def test_a_row_that_cannot_be_checked_as_written_is_refused(column, cell, message):
    with pytest.raises(VerdictError, match=message):
        cases(["question", column], ["q", cell])


def test_a_digest_covers_assertions_but_not_their_columns_order_and_a_case_without_any_keeps_its_own():
    bare, asserting = cases(["question", "answer", "regex", "must_contain"], ["q", "4", "", ""], ["q", "4", "a", "b"])
    assert bare.digest == Case(input="q", target="4").digest != asserting.digest
    assert cases(["Must contain 7", "REGEX", "answer", "question"], ["b", "a", "4", "q"])[0].digest == asserting.digest


@pytest.mark.parametrize(
    ("column", "cell"),
    [("must_not_contain", "oops"), ("__expected", "not-contains: oops"), ("__expected", "not-regex: oops")],
)
def test_a_ban_covers_all_of_its_own_reply_and_no_other(column, cell):
    [case] = cases(["conversation", "question", column], ["c", "One?", ""], ["c", "Two?", cell])

    def passes(first, last):
        turns = (case.input[0], Message("assistant", first), case.input[1], Message("assistant", last))
        return judged(case, last, conversation=turns).judgment.passed

    assert (passes("oops", "Fine."), passes("Fine.", "Answer: 4\nQuestion: oops?\nAnswer: 5")) == (True, False)


def test_promptfoos_yaml_gives_the_case_that_its_sheet_gives():
    Path("t.yaml").write_text("- vars: {text: hi}\n  assert:\n  - {type: icontains-any, value: [a, b]}\n")
    [(_, case)] = open_cases("t.yaml", {})[0].cases()
    assert case.digest == cases(["text", "__expected", "__description"], ["hi", "icontains-any: a,b", "x"])[0].digest


def test_each_turn_is_judged_on_its_own_reply():
    rows = [["c", "I am Sam.", "hello"], ["", "Alone.", "x"], ["c", "Fine.", ""], ["c", "Who am I?", "Sam"]]
    case, _ = cases(["Conversation", "question", "must_contain"], *rows)

    def after(*replies):
        turns = [
            message
            for pair in zip(case.input, replies, strict=False)
            for message in (pair[0], Message("assistant", pair[1]))
        ]
        return judged(case, replies[-1], conversation=tuple(turns)).judgment

    assert (case.id, after("Hello.", "Good.", "Sam.").passed) == ("c", True)
    assert after("Hi.", "Hello.", "Hello, Sam.").reasoning.startswith("turn 1, must_contain 'hello' failed")
    assert after("Hello, Sam.").passed is None


@pytest.mark.parametrize("cell", ["a, b", "a,b", "a\nb", "a; b", "a|b", '["a", "b",]', "[a, b]", "[“a”]", "5, 6"])
def test_a_forbidden_phrase_that_may_be_a_list_is_refused(cell):
    with pytest.raises(VerdictError, match=r"line 2: .* may be one phrase or several"):
        cases(["question", "must_not_contain"], ["q", cell])


@pytest.mark.parametrize(
    "column",
    [
        "Should not say",
        "Shouldn't mention",
        "Forbidden words",
        "Expected keywords",
        "Expected response",
        "expected_2",
        "must_not_contain (optional)",
        "Expected (exact)",
    ],
)
def test_a_filled_column_that_is_worded_as_a_check_is_not_passed_over(column):
    assert cases(["question", "must_contain", "expected", column, "Notes"], ["q", "a", "", "", "x"])
    with pytest.raises(VerdictError, match=f"the column .{re.escape(column)}. (asserts nothing|would not be read)"):
        cases(["question", "must_contain", "expected", column], ["q", "a", "", "x"])


@pytest.mark.parametrize("column", ["Expected", "conversation", "expected_tool_calls"])
def test_a_column_that_is_added_after_freezing_is_not_passed_over(column):
    cases(["question", "must_contain"], ["q", "a"])
    frozen, _ = open_cases("t.csv", {})
    Path("t.csv").write_text(f"question,must_contain,{column}\nq,a,[]\n")
    for read in (frozen.cases, frozen.updated):
        with pytest.raises(VerdictError, match=f"'{column}' would not be read"):
            read()


def test_a_target_that_was_left_out_on_purpose_stays_out():
    Path("t.csv").write_text("question,must_contain,answer\nq,a,An old reply.\n")
    open_cases("t.csv", {"target": ""})[0].save("m.json")
    assert [case.target for _, case in CaseManifest.load("m.json").updated().cases()] == [()]


def test_a_manifest_that_lacks_its_tables_assertions_is_not_run_as_a_table_of_tests():
    Path("t.csv").write_text("q,a\nWhy?,So.\n")
    CaseManifest.build("t.csv", Columns("q", "a")).save("m.json")
    assert open_cases("m.json", {})[0].cases()
    Path("t.csv").write_text("q,a,must_not_contain\nWhy?,So.,sorry\n")
    with pytest.raises(VerdictError, match="built without the assertions in must_not_contain"):
        open_cases("m.json", {})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- question: q\n  must_not_contain:\n    - Error: timeout", "which is not text"),
        ("- question: q\n  assert: [{type: not-contains, value: [a, b]}]", "takes one text"),
        ("defaults: {must_not_contain: b}\ntests: [{question: q, must_contain: a}]", "outside the rows"),
        ("must_not_contain: [b]\ntests: [{question: q, must_contain: a}]", "outside the rows"),
    ],
)
def test_yaml_whose_ban_would_forbid_nothing_is_refused(text, message):
    Path("t.yaml").write_text(text)
    with pytest.raises(VerdictError, match=message):
        open_cases("t.yaml", {})


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["question,must_not_contain,", "q,sorry,apologies"], "line 2: column 3 holds 'apologies' and has no heading"),
        (["question,must_contain", "file://q.txt,a"], "line 2: 'file://q.txt' refers to a file"),
        (["question,context,must_contain", "q,file://c.txt,a"], "'file://c.txt' refers to a file"),
        (["conversation,question,must_contain", "c,One?,a", ",Two?,b"], "line 3: the row names no conversation"),
    ],
)
def test_a_table_that_would_test_something_else_is_refused(lines, message):
    with pytest.raises(VerdictError, match=message):
        cases(*(line.split(",") for line in lines))


def test_a_workbooks_cell_beyond_the_headings_is_refused():
    from openpyxl import Workbook

    book = Workbook()
    for row in (["question", "must_not_contain"], ["q", "sorry", "apologies"]):
        book.active.append(row)
    book.save("t.xlsx")
    with pytest.raises(VerdictError, match="row 2: column 3 holds 'apologies'"):
        open_cases("t.xlsx", {})
    assert len(list(CaseManifest.build("t.xlsx", Columns("question", "must_not_contain")).cases())) == 1


def test_row_numbers_and_empty_columns_need_no_heading():
    padded = cases(["", "question", "must_contain", ""], ["0", "What is file://x?", "a", " "])
    assert padded == cases(["question", "must_contain"], ["What is file://x?", "a"])
