import csv
import gzip
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspect_verdict import CaseManifest, Columns, VerdictError
from inspect_verdict.cases.formats.rows import cell
from inspect_verdict.cases.formats.tables import read_rows, rows_in

CLEAN = 'id,question,answer\n1,"One, or two?",NA\n2,"Two\nlines; ""quoted""",02134\n'
ROWS = [
    {"id": "1", "question": "One, or two?", "answer": "NA"},
    {"id": "2", "question": 'Two\nlines; "quoted"', "answer": "02134"},
]
COLUMNS = Columns("question", "answer", id="id")


def separated(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([ROWS[0], *(row.values() for row in ROWS)])
    return text.getvalue()


SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "separator line": "sep=;\n" + separated(";"),
    "blank rows": "\n" + CLEAN.replace("NA\n", "NA\n\n,,\n  \n") + ",,\n",
    "title": "Quiz\n" + CLEAN,
    "padded title": "Quiz;;\n;;\n" + separated(";"),
    "two titles": "Quiz, second draft\nExported,2027-01-01\n\n" + CLEAN,
    "case and spaces": CLEAN.replace("id,question,answer", "ID, Question ,ANSWER"),
    "typed": 'id, question, answer\n1, "One, or two?", NA\n2, "Two\nlines; ""quoted""", 02134\n',
    "unnamed columns": ',id,question,answer,\n0,1,"One, or two?",NA,\n1,2,"Two\nlines; ""quoted""",02134,\n',
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_digest(tmp_path, text):
    (path := tmp_path / "saved.csv").write_bytes(text.encode())
    assert CaseManifest.build(path, COLUMNS).digest == CaseManifest.build(ROWS, COLUMNS).digest


@pytest.mark.parametrize("kind", ["title", "padded title", "separator line", "blank rows"])
def test_a_header_is_found_without_knowing_its_names(kind):
    assert [row for _, row in rows_in(io.BytesIO(SAVED[kind].encode()), "t.csv")] == ROWS


@given(
    st.lists(st.tuples(*[st.text("a1 ,;\t|\"\n'é")] * 2), min_size=1),
    st.sampled_from(",;\t"),
    st.sampled_from([(), ("question",), ("question", "answer")]),
)
def test_every_cell_that_was_written_is_read_back(cells, separator, expected):
    rows = [["id", "question", "answer"], *([str(number), *pair] for number, pair in enumerate(cells))]
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    read = rows_in(io.BytesIO(text.getvalue().encode()), "t.csv", expected=expected)
    assert [list(row.values()) for _, row in read] == rows[1:]


def test_text_stays_text(tmp_path):
    cells = ["null", "None", "NA", "N/A", "02134", "1.10", "2024-01-05", "True", " x "]
    (path := tmp_path / "t.csv").write_text("q,a\n" + "".join(f"?,{text}\n" for text in cells))
    assert [case.target for _, case in CaseManifest.build(path, Columns("q", "a")).cases()] == [(c,) for c in cells]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", json.dumps(ROWS)),
        ("t.json", json.dumps({"version": 1, "data": ROWS}, indent=1)),
        ("t.json", "\n".join(map(json.dumps, ROWS))),
        ("t.jsonl", "\ufeff\r\n" + "\r\n\r\n".join(map(json.dumps, ROWS))),
        ("t.json", json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]})),
        ("t.json", json.dumps({name: {n: row[name] for n, row in enumerate(ROWS)} for name in ROWS[0]})),
        ("t.json", json.dumps({row["id"]: {"question": row["question"], "answer": row["answer"]} for row in ROWS})),
        ("t.csv.gz", CLEAN),
        ("why? [v2] #1.csv", CLEAN),
    ],
)
def test_json_in_any_layout_and_compressed_files_are_read(tmp_path, name, content):
    (tmp_path / name).write_bytes(gzip.compress(content.encode()) if name.endswith("gz") else content.encode())
    assert [row for _, row in read_rows(tmp_path / name)] == ROWS


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "id,question,answer\n1,a,b\n2,c\n", "line 3: the row has 2 cells and the header 3"),
        ("t.csv", "id,question,answer\n1,a,b,x\n2,c,d,x\n", "line 2: the row has 4 cells"),
        ("t.csv", 'id,question,answer\n1,a,"b\n2,c,d\n', "line 2: a quote is not closed"),
        ("t.csv", "id,question,answer\n1, ,b\n", "line 2: the input is empty"),
        ("t.csv", "id,question,answer\n,a,b\n", "line 2: the id 'id' is empty"),
        ("t.csv", "id,question,answer,answer\n1,a,b,c\n", "'answer' occurs twice"),
        ("t.csv", "id,question,answer\n1,a,b\nid,question,answer\n", "line 3: the header occurs again"),
        ("t.csv", "id,prompt,answer\n1,question,b\n", "no column 'question'. The columns are: id, prompt, answer"),
        ("t.csv", "id,question,answer\n", "has no rows"),
        ("t.csv", "1,a,b\nid,question,answer\n2,c,d\n", "line 2: the header has rows above it"),
        ("t.csv", "1,a,b\n\nid,question,answer\n2,c,d\n", "line 3: the header has rows above it"),
        ("t.csv", "id,question\n1,a\n\nid,question,answer\n2,c,d\n", "line 4: the header has rows above it"),
        ("t.csv", '\ufeffid,question,answer\n1,a,b\n\ufeff"ID",Question,Answer\n', "line 3: the header occurs again"),
        ("t.tsv", 'id\tquestion\tanswer\n1\t"a\tb\n2\t5"\td\n', "lines 2 to 3: .* stray quotes"),
        ("t.json", '{"id": [1, 2], "question": ["a"]}', "columns of different lengths"),
        ("t.csv", "", "has no rows"),
        ("t.jsonl", '{"id": 1, "question": "a", "answer": 1}\n{"id": 2,\n', "line 2: "),
        ("t.jsonl", '{"id": 1, "question": "a", "answer": 1}\n{"id": 2, "question": "b"}', "line 2: there is no col"),
        ("t.json", "[1]", "row 1: a row must be an object"),
        ("t.xlsx", "PK", "cannot be read as .xlsx"),
        ("t.parquet", "text", "cannot be read as Parquet"),
    ],
)
def test_bad_input_names_its_place_and_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(VerdictError, match=message):
        CaseManifest.build(tmp_path / name, COLUMNS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_must_be_named_and_is_then_remembered(tmp_path, encoding):
    (path := tmp_path / "t.csv").write_bytes("q\nOù?\n".encode(encoding))
    with pytest.raises(VerdictError, match="--encoding"):
        CaseManifest.build(path, Columns("q"))
    CaseManifest.build(path, Columns("q"), encoding=encoding).save(tmp_path / "m.json")
    assert CaseManifest.load(tmp_path / "m.json").cases()[0][1].input == "Où?"


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("a.text", ["x", "y"]),
        ("a.text.1", "y"),
        ("b.text", ["p", "q"]),
        ("b.0.text", "p"),
        ("b.-1.text", "q"),
        ("b.:-1", [{"text": "p"}]),
        ("c.k", 1),
        ("Source ID", 7),
    ],
)
def test_dots_reach_into_objects_lists_and_json_text(column, value):
    row = {"a": {"text": ["x", "y"]}, "b": [{"text": "p"}, {"text": "q"}], "c": '{"k": 1}', "source_id": 7}
    assert cell(row, column) == value


def test_an_empty_expected_name_does_not_make_a_padded_title_the_header():
    assert [row for _, row in rows_in(io.BytesIO(SAVED["padded title"].encode()), "t.csv", expected=[""])] == ROWS
