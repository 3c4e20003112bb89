"""Text from models stays text, and credentials stay out, in every output."""

import json
import re
from xml.etree import ElementTree

import fsspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspect_verdict.render.escaping import for_terminal, inert_json
from tests.render.samples import HOSTILE, hostile_log

ACTIVE = re.compile(r"(?m)[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u202e\ufffe\uffff]|^\s*::|##(vso)?\[")
TRICKY = st.lists(st.sampled_from([*':#[< \n\r\t\x1b\x85\u2028\\"', "vso", "a"])).map("".join)


def every_output(verdict, folder, text):
    new, old = hostile_log(folder / "new.json", text), hostile_log(folder / "old.json", text, "C")
    outputs = {}
    for name, command in {
        "gate": ["gate", new, "--tag-key", "topic"],
        "both": ["gate", new, "--baseline", old],
        "compare": ["compare", old, new, "--fail-on-regression", "--tag-key", "topic"],
        "unknown check": ["gate", new, "--check", "other"],
    }.items():
        files = {kind: folder / f"out.{kind}" for kind in ("markdown", "junit", "html", "output")}
        printed = verdict(*command, *(f"--{kind}={path}" for kind, path in files.items()))
        assert (printed.code, printed.err) == (2 if name == "unknown check" else 1, "")
        outputs |= {(name, kind): path.read_bytes().decode() for kind, path in files.items()}
        outputs[name, "terminal"] = printed.out
    outputs["show", "terminal"] = verdict("show", new).out + verdict("show", new, "--case", text).out
    outputs["error", "terminal"] = verdict("show", new, "--case", "other").err
    return outputs


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_no_output_holds_anything_that_a_terminal_or_a_ci_runner_would_obey(verdict, tmp_path, text):
    outputs = every_output(verdict, tmp_path, text)
    assert [key for key, output in outputs.items() if key[1] != "html" and ACTIVE.search(output)] == []
    assert text in json.loads(outputs["gate", "output"])["findings"][0]["cases"]
    for name in ("gate", "both", "compare"):
        tags = {node.tag for node in ElementTree.fromstring(outputs[name, "junit"].encode()).iter()}
        assert tags <= {"testsuites", "testsuite", "testcase", "failure", "error", "system-out"}


def test_rich_markup_is_printed_as_it_was_written(verdict, tmp_path):
    assert HOSTILE["rich"] in verdict("gate", hostile_log(tmp_path / "log.json", HOSTILE["rich"])).out


@pytest.mark.parametrize(
    "text", ["sk-proj-0123456789abcdefSECRET", "https://me:SECRET@example.com/x", "Bearer 0123456789SECRET"]
)
def test_no_view_holds_a_credential(verdict, tmp_path, text):
    outputs = every_output(verdict, tmp_path, text)
    assert [key for key, output in outputs.items() if key[1] != "output" and "SECRET" in output] == []


def test_a_page_does_not_hold_the_credentials_in_a_logs_url(verdict, tmp_path):
    url = "memory://SECRET@bucket/log.json"
    with fsspec.open(url, "wb") as file:
        file.write(hostile_log(tmp_path / "log.json", "text").read_bytes())
    printed = verdict("gate", url, "--html", "-")
    assert (printed.code, "SECRET" in printed.out, "--log-dir memory://bucket" in printed.out) == (1, False, True)


@given(TRICKY)
def test_any_text_is_inert_in_a_terminal_and_inert_json_keeps_its_value(text):
    document = inert_json(json.dumps([text], ensure_ascii=False))
    assert json.loads(document) == [text]
    assert not ACTIVE.search(for_terminal(text)) and not ACTIVE.search(document) and "<" not in document
