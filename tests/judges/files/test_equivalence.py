import pytest

from inspect_verdict.base.strict_json import same_value
from inspect_verdict.judges.files.equivalence import MalformedFile, canonical_form


@pytest.mark.parametrize(
    ("name", "left", "right", "same"),
    [
        ("a.json", '{"a": 1, "b": [2]}', '\ufeff{"b":[2.0],\n"a":1}', True),
        ("a.JSON", '{"a": 1}', '{"a": true}', False),
        ("a.json", "[1, 2]", "[2, 1]", False),
        ("a.yaml", "a: [1, 2] # note", "a:\n- 1\n- 2\n", True),
        ("a.yml", "a: 1", "a: '1'", False),
        ("a.yml", "a: 1", "a: 1\n---\nb: 2", False),
        ("a.toml", "a.b = 1", "[a]\nb = 1", True),
        ("a.xml", '<a x="1" y="2"><b>t</b></a>', '<a y="2" x="1">\n<!-- c -->\n<b> t </b>\n</a>', True),
        ("a.xml", "<a><b/><c/></a>", "<a><c/><b/></a>", False),
        ("a.xml", "<a><b/>one</a>", "<a><b/>two</a>", False),
        ("a.py", "import os, re\nx = ('a')", 'import re\nimport os\n\nx = "a"  # note', True),
        ("a.py", "from a import x\nfrom b import x", "from b import x\nfrom a import x", False),
        ("a.py", "if a:\n  b\n  c", "if a:\n  b\nc", False),
        ("a.py", "x = 'a b'", "x = 'a  b'", False),
        ("a.txt", "one two\r\n", "one\n two", True),
        ("a.txt", "one two", "onetwo", False),
        ("a.bin", "\0 ", "\0\n", False),
    ],
)
def test_layout_is_ignored_and_meaning_is_not(name, left, right, same):
    assert same_value(canonical_form(name, left.encode()), canonical_form(name, right.encode())) is same


def test_the_order_of_xml_siblings_can_be_ignored():
    left, right = (canonical_form("a.xml", text, xml_order=False) for text in (b"<a><b/><c/></a>", b"<a><c/><b/></a>"))
    assert same_value(left, right)


@pytest.mark.parametrize("name", ["a.json", "a.yaml", "a.toml", "a.xml", "a.py"])
def test_a_file_that_does_not_parse_is_malformed(name):
    with pytest.raises(MalformedFile):
        canonical_form(name, b"{[")
