"""The Markdown, as GitHub's own parser reads it."""

import re
from xml.etree import ElementTree

import pytest
from cmarkgfm import github_flavored_markdown_to_html
from cmarkgfm.cmark import Options
from hypothesis import given
from hypothesis import strategies as st

from inspect_verdict.decide.results import Answer, Finding, FindingKind
from inspect_verdict.render.outlines.outline import Outline
from inspect_verdict.render.views import Views
from tests.render.samples import HOSTILE, hostile_log, shop_log
from tests.support import sample, write_log

OURS = re.compile("div|h2|h3|p|ul|li|strong|code|table|thead|tbody|tr|th|td|details|summary")


def parsed(markdown):
    html = github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES)
    return ElementTree.fromstring(f"<div>{html}</div>")


def assert_plain(tree):
    """GitHub turns mentions, references, emoji and formulas into markup anywhere but in code."""
    assert [node.tag for node in tree.iter() if not OURS.fullmatch(node.tag)] == []
    prose = " ".join(f"{node.text if node.tag != 'code' else ''} {node.tail}" for node in tree.iter())
    assert not re.search(r"[@#$\\`*<]|GH-\d|:\w+:", prose)


def test_it_gives_the_decision_each_check_and_the_first_blocking_cases(verdict, tmp_path):
    log = shop_log(tmp_path / "log.json", failing=range(7))
    tree = parsed(verdict("gate", log, "--min-pass-rate", 0.9, "--markdown", "-").out)
    assert "Reject" in tree.findtext("h2")
    cells = ["".join(cell.itertext()) for cell in tree.iter("td")]
    assert cells[:6] + cells[7:] == ["match", "❌ Not met", "5", "7", "0", "41.7%", "90%"]
    assert tree.findtext("details/summary") == "5 of 7 blocking cases"
    assert "log answer 4" in [code.text for code in tree.iter("code")]


@pytest.mark.parametrize("text", HOSTILE.values(), ids=HOSTILE)
def test_hostile_text_makes_no_markup_and_mentions_nobody(verdict, tmp_path, text):
    new, old = hostile_log(tmp_path / "new.json", text), hostile_log(tmp_path / "old.json", text, "C")
    tree = parsed(verdict("gate", new, "--baseline", old, "--tag-key", "topic", "--markdown", "-").out)
    assert_plain(tree)
    assert [len(tree.findall(f".//{tag}")) for tag in ("h2", "table", "details")] == [1, 2, 1]
    assert all(row[1].text in ("❌ Not met", None) for row in tree.iterfind(".//tbody/tr"))


@given(st.lists(st.sampled_from([*"`\\ *_[]()<>@#$|.:;,!~&-\n", "a", "1", "www.a.com", "GH-1"])).map("".join))
def test_no_message_makes_markup(message):
    findings = (Finding(FindingKind.EVIDENCE, "code", message),)
    outline = Outline(command="gate", answer=Answer.INDETERMINATE, headline="unsure", findings=findings)
    tree = parsed(Views(outline).markdown())
    assert_plain(tree)
    assert [len(tree.findall(f".//{tag}")) for tag in ("li", "strong")] == [1, 1]


def test_it_fits_in_a_github_comment_and_says_what_it_left_out(verdict, tmp_path):
    scores = {f"check {n} " + "語" * 60: "I" for n in range(400)}
    log = write_log(
        tmp_path / "log.json", [sample(f"{n}" + "語" * 99, scores=scores, input="語" * 9000) for n in range(6)]
    )
    markdown = verdict("gate", log, "--markdown", "-").out
    assert len(markdown.encode()) < 60_000
    assert re.search(r"Left out for size: \d+ reasons.*Left out for size: \d+ rows", markdown, re.DOTALL)
