"""A reviewer's jobs on the page, in a real browser: linking, searching, grouping, reading and printing."""

import base64
import io
import re
import zlib

import pytest
from pypdf import PdfReader

from inspect_verdict.cases.stamp import CONTEXT_KEY
from inspect_verdict.render import page_data
from tests.render.samples import answered, listed, opened, shop_log
from tests.support import sample, write_log


def test_a_copied_link_opens_that_runs_case_with_the_filters_as_they_were(show, visit, two_tasks, tmp_path):
    page = show("gate", two_tasks, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Failed 130").click()
    page.fill("#search", "says")
    page.click("#more")
    opened(page, 70).get_by_role("button", name="Copy link").click()
    page.get_by_text("Link copied").wait_for()
    link = page.evaluate("navigator.clipboard.readText()")
    assert link == page.evaluate("location.href")
    page.reload()
    for again in (page, visit(tmp_path / "page.html", "#" + link.partition("#")[2])):
        assert "second says 11" in again.inner_text(".case[open] .body")
        assert (again.input_value("#search"), again.inner_text("[aria-pressed=true]")) == ("says", "Failed 130")


def test_a_link_that_names_no_one_case_says_so_and_opens_none(show, two_tasks):
    page = show("gate", two_tasks)
    for fragment, problem in {
        "case=999": "no case “999”",
        "case=3&run=other": "no case “3” in the run other",
        "case=3": "2 runs have a case “3”",
        "tag=gone": "filter tag=gone is not on this page",
    }.items():
        page.evaluate("hash => { location.hash = hash }", fragment)
        page.locator("#link-problem", has_text=problem).wait_for()
        assert page.locator(".case[open]").count() == 0


def test_search_finds_every_answer_among_thousands_and_the_middle_of_a_long_one(show, tmp_path):
    key = "sk-proj-0123456789abcdefSECRET"
    said = {7: "a Quokka", 2100: "quokka!", 2999: f"QUOKKA {key}", 2500: "x " * 20_000 + "wombat" + " y" * 20_000}
    log = write_log(tmp_path / "log.json", [answered(n, "C", said.get(n, f"answer {n}")) for n in range(3000)])
    page = show("gate", log)
    for word, cases in {"quokka": ["7", "2100", "2999"], "wombat": ["2500"]}.items():
        page.fill("#search", word)
        assert (listed(page), "Not searched" in page.inner_text("#status")) == (cases, False)
    blocks = re.findall('application/zlib">(.*?)<', (tmp_path / "page.html").read_text("utf-8"))
    carried = b"".join(zlib.decompress(base64.b64decode(block)) for block in blocks)
    assert b"QUOKKA [redacted]" in carried and b"SECRET" not in carried


@pytest.mark.parametrize(("limit", "size", "left"), [("DETAILED", 10, "2 cases"), ("CASE_BYTES", 1000, "1 case")])
def test_past_a_limit_the_result_line_says_what_was_not_searched(show, tmp_path, monkeypatch, limit, size, left):
    monkeypatch.setattr(page_data, limit, size)
    samples = [answered(n, "C", "word " * (500 if n == 11 else 1)) for n in range(12)]
    page = show("gate", write_log(tmp_path / "log.json", samples))
    page.fill("#search", "word")
    assert f"Not searched: the text of {left}," in page.inner_text("#status")


def test_an_agents_calls_and_their_results_are_shown_and_searched(agent_log, show, verdict):
    page = show("gate", agent_log)
    page.fill("#search", "atlantis")
    order = ['look_up({"city":"Oslo"})', "many bridges", "Atlantis", "no such city", "Bergen has many"]
    for text in (opened(page).inner_text(), verdict("show", agent_log, "--case", 1).out):
        assert [text.index(part) for part in order] == sorted(text.index(part) for part in order)


def test_passages_that_differ_stand_side_by_side_with_the_baselines_on_the_left(show, tmp_path):
    old, new = (
        write_log(tmp_path / name, [sample("a", value, store={CONTEXT_KEY: ["shared", own]})])
        for name, value, own in (("old.json", "C", "30 days"), ("new.json", "I", "14 days"))
    )
    only = opened(show("compare", old, new)).locator(".text.only")
    left, right = (passage.bounding_box() for passage in only.all())
    assert only.all_inner_texts() == ["30 days", "14 days"]
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_paper_has_the_whole_answer_and_list_with_the_filter_named_in_dark_on_white(show, tmp_path):
    answer = "\n".join(f"line {n}" for n in range(1, 62))
    samples = [answered(n, "I" if n < 70 else "C", answer) for n in range(90)]
    page = show("gate", write_log(tmp_path / "log.json", samples))
    page.click("#theme")
    page.get_by_role("button", name="Failed 70").click()
    text = opened(page).locator(".stack .text")
    page.emulate_media(media="print")
    page.locator("#status", has_text="Showing 70 of 70 cases. Filtered from 90 by Failed.").wait_for()
    assert len(listed(page)) == 70 and text.evaluate("node => node.scrollHeight === node.clientHeight")
    colours = page.evaluate("['color', 'backgroundColor'].map(name => getComputedStyle(document.body)[name])")
    assert colours == ["rgb(26, 32, 41)", "rgb(255, 255, 255)"]
    page.emulate_media(media="screen")
    page.locator("#status", has_text="Showing 50 of 70").wait_for()


def test_runs_are_named_by_what_differs_and_each_has_its_decision(show, verdict, tmp_path):
    for heat, values in ((0, "CC"), (0.7, "CI")):
        write_log(tmp_path / "logs" / f"{heat}.json", list(values), model_generate_config={"temperature": heat})
    page = show("gate", tmp_path / "logs")
    titles = {
        title.locator("h3").inner_text(): title.locator(".state").inner_text()
        for title in page.locator(".run-title").all()
    }
    assert titles == {
        "quiz on mockllm/model (temperature 0)": "Accept",
        "quiz on mockllm/model (temperature 0.7)": "Reject",
    }
    assert page.locator(".case .run").first.inner_text() == "temperature 0.7"
    assert "(temperature 0.7)" in verdict("gate", tmp_path / "logs").out


def test_badges_and_counts_follow_the_chosen_check(show, tmp_path):
    samples = [sample("a", scores={"tone": "I", "match": "C"}), sample("b", scores={"tone": "C", "match": "I"})]
    page = show("gate", write_log(tmp_path / "log.json", samples))
    page.select_option("#check", "match")
    assert page.locator("#shows button").all_inner_texts() == ["All 2", "Blocking 1", "Failed 1", "Passed 1"]
    page.get_by_role("button", name="Passed 1").click()
    assert (listed(page), page.inner_text(".case .state")) == (["a"], "Passed")


def test_a_row_previews_the_question_and_nothing_about_a_case_is_cut_short(show, tmp_path):
    prompt = [{"role": "system", "content": "Be kind. " * 40}, {"role": "user", "content": "ما هي عاصمة مصر؟"}]
    tags = {"topic": [f"t{n}" for n in range(250)]}
    samples = [sample("a", "I", epoch=epoch, input=prompt, metadata=tags) for epoch in range(1, 16)]
    samples += [sample("b", epoch=epoch, error="boom") for epoch in range(1, 16)]
    page = show("gate", write_log(tmp_path / "log.json", samples, epochs=15), "--tag-key", "topic")
    preview = page.locator(".preview").first
    assert (preview.inner_text(), preview.evaluate("n => getComputedStyle(n).direction")) == (
        prompt[1]["content"],
        "rtl",
    )
    assert (page.locator("#tag option").count(), opened(page).locator(".attempts > li").count()) == (251, 15)
    page.fill("#search", "errored")
    assert listed(page) == ["b"]


def test_failures_group_by_cause_answer_and_the_logs_own_metadata_and_a_group_narrows_the_list(show, tmp_path):
    def groups(by):
        page.select_option("#by", by)
        return [text.split("\n") for text in page.locator("#groups button").all_inner_texts()]

    page = show("gate", shop_log(tmp_path / "log.json", failing=(1, 3, 4), erring=(9,)))
    assert groups("cause") == [["3", "failed: match"], ["1", "errored"]]
    assert groups("answer") == []
    assert groups("metadata.topic") == [["3", "shipping"], ["1", "refunds"]]
    page.locator("#groups button").first.click()
    page.reload()
    assert listed(page) == ["q01", "q03", "q09"]


def test_several_runs_share_one_axis(show, tmp_path):
    for name, failing in (("good", 1), ("poor", 40)):
        shop_log(tmp_path / "logs" / f"{name}.json", failing=range(failing), size=100)
    page = show("gate", tmp_path / "logs", "--min-pass-rate", 0.95)
    first, second = (tick.bounding_box()["x"] for tick in page.locator(".threshold").all())
    assert first == second


@pytest.mark.parametrize("command", ["gate", "compare"])
def test_every_waiver_is_in_view_with_its_reason_and_a_waived_case_says_so(show, tmp_path, command):
    waivers = (f'[[waivers]]\ntask = "quiz"\ncase = "q0{n}"\nreason = "label {n} is wrong"\n' for n in range(8))
    (policy := tmp_path / "policy.toml").write_text("".join(waivers))
    logs = [shop_log(tmp_path / f"{name}.json", failing=range(9)) for name in ("old", "new")]
    page = show(command, *(logs if command == "compare" else logs[1:]), "--policy", policy)
    assert re.findall(r"label (\d) is wrong", page.inner_text("#decision")) == list("01234567")
    assert "8 waived" in page.inner_text(".legend") and "N/A" not in page.inner_text("main")
    page.get_by_role("button", name="Waived 8").click()
    assert page.locator(".case > summary .state").all_inner_texts() == ["Waived"] * 8
    assert "label 3 is wrong" in opened(page, 3).inner_text()


def test_a_case_that_is_waived_on_one_check_is_found_as_waived_and_keeps_its_other_result(show, tmp_path):
    waivers = (f'[[waivers]]\ntask = "quiz"\ncase = "{case}"\ncheck = "tone"\nreason = "rude"\n' for case in "ab")
    (policy := tmp_path / "policy.toml").write_text("".join(waivers))
    samples = [sample(case, scores={"tone": "I", "match": value}) for case, value in zip("abc", "CIC", strict=True)]
    page = show("gate", write_log(tmp_path / "log.json", samples), "--policy", policy)
    page.get_by_role("button", name="Waived 2").click()
    assert (listed(page), page.locator(".case > summary .state").all_inner_texts()) == (
        ["b", "a"],
        ["Failed", "Waived"],
    )


def test_a_search_finds_the_task_that_a_row_names(show, tmp_path):
    for task in ("billing", "shipping"):
        write_log(tmp_path / "logs" / f"{task}.json", "II", task=task)
    page = show("gate", tmp_path / "logs")
    page.fill("#search", "Shipping")
    page.locator("#status", has_text="2 of 2").wait_for()
    assert page.locator(".case .run").all_inner_texts() == ["shipping"] * 2


def test_a_suites_table_fits_on_paper_with_its_words_and_numbers_whole(show, tmp_path):
    for task in ("refund_agent", "inspect_evals/" + "long_name_" * 6):
        for side, values in (("old", "C" * 7), ("new", [*"CCCCCI", sample("q6", error="down")])):
            write_log(tmp_path / side / f"{side}{len(task)}.json", values, task=task)
    page = show("gate", tmp_path / "new", "--baseline", tmp_path / "old", "--min", "0.8")
    words = PdfReader(io.BytesIO(page.pdf(format="Letter"))).pages[0].extract_text().split()
    table = words[words.index("Task") :][:60]
    assert {"Baseline", "Change", "refund_agent", "0.8333", "-0.167", "errored"} <= set(table)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 720, "height": 960})
    assert page.locator(".suite").evaluate("node => node.scrollWidth <= node.clientWidth")
