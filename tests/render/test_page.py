"""The page, in a real browser."""

import pytest

from inspect_verdict.render import page_data
from inspect_verdict.render.escaping import visible
from tests.render.samples import HOSTILE, answered, hostile_log, listed, opened, shop_log
from tests.support import sample, write_log


@pytest.fixture
def mixed(tmp_path):
    return "gate", shop_log(tmp_path / "new.json", failing=(4, 7), erring=(9,)), "--tag-key", "topic"


@pytest.mark.parametrize(
    ("faults", "word", "reason", "standing"),
    [
        ({"failing": (3,)}, "Accept", "11 of 12 measured cases passed (91.7%); the policy needs 75%", "Met"),
        ({"failing": range(6)}, "Reject", "6 of 12 cases passed (50%), under min_pass_rate 75%", "Not met"),
        ({"erring": (3,)}, "Indeterminate", "1 of 12 cases unmeasured (errored)", "Undecided"),
    ],
)
def test_the_first_screen_gives_the_decision_and_why_even_without_scripts(
    show, tmp_path, faults, word, reason, standing
):
    page = show("gate", shop_log(tmp_path / "log.json", **faults), "--min-pass-rate", 0.75, java_script_enabled=False)
    assert page.inner_text("h1") == word
    assert reason in page.inner_text(".reasons")
    assert page.inner_text(".row .state") == standing
    assert page.locator(".plot").bounding_box()["y"] < page.viewport_size["height"]


def test_the_plot_puts_the_rate_its_bounds_and_the_threshold_where_they_belong(show, verdict, tmp_path):
    arguments = ("gate", shop_log(tmp_path / "log.json", failing=range(6)), "--min-pass-rate", 0.75)
    page = show(*arguments)
    track, point, threshold, interval = (
        page.locator(f".{name}").bounding_box() for name in ("track", "point", "threshold", "interval")
    )
    drawn = [box["x"] + box["width"] / 2 for box in (point, threshold)] + [
        interval["x"],
        interval["x"] + interval["width"],
    ]
    bounds = verdict(*arguments, "--json").json["measurements"][0]["interval"]
    assert [(x - track["x"]) / track["width"] for x in drawn] == pytest.approx([0.5, 0.75, *bounds], abs=0.005)


def test_the_bar_counts_the_unmeasured_by_cause_and_the_list_says_what_it_cannot_name(show, tmp_path):
    page = show("gate", write_log(tmp_path / "log.json", ["C", "I", sample("x", error="boom")], size=8))
    legend = ["1 passed", "1 failed", "5 unmeasured: not run", "1 unmeasured: errored"]
    assert page.locator(".legend li").all_inner_texts() == legend
    assert "5 cases that never ran" in page.inner_text("#left-out")


def test_blocking_cases_come_first_and_search_and_filters_narrow_them(show, mixed):
    page = show(*mixed)
    assert listed(page)[:4] == ["q04", "q07", "q09", "q00"]
    page.get_by_role("button", name="Failed 2").click()
    assert listed(page) == ["q04", "q07"]
    page.select_option("#tag", "shipping")
    assert listed(page) == ["q07"]
    page.get_by_role("button", name="Show 1 case").click()
    assert listed(page) == ["q09"]
    page.click("#chosen")
    page.fill("#search", "ANSWER 11")
    assert listed(page) == ["q11"]
    page.fill("#search", "nowhere")
    assert page.inner_text("#status") == "No case matches. Filtered from 12 by search “nowhere”."


def test_the_keyboard_alone_finds_and_opens_a_case_and_its_address_opens_it_again(show, visit, mixed, tmp_path):
    page = show(*mixed)
    page.keyboard.press("/")
    page.keyboard.type("shipping")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert "the server timed out" in page.inner_text(".case[open] .body")
    again = visit(tmp_path / "page.html", page.evaluate("location.hash"))
    assert "question q09" in again.inner_text(".case[open] .body")


def test_a_case_shows_the_attempt_that_failed_and_the_way_to_each_transcript(show, tmp_path):
    samples = [answered("a/b", "I", "first try"), answered("a/b", "C", "second try", epoch=2)]
    case = opened(show("gate", write_log(tmp_path / "my logs" / "log.json", samples, epochs=2)))
    text = case.inner_text()
    assert "1 of 2 epochs passed" in text and "first try" in text and "second try" not in text
    assert f"inspect view --log-dir '{tmp_path}/my logs'" in text
    case.locator(".attempts summary").last.click()
    assert "second try" in case.inner_text()
    assert case.locator(".attempts a").last.get_attribute("href").endswith("/#/logs/log.json/samples/sample/a%2Fb/2")


@pytest.mark.parametrize("command", ["compare", "gate"])
def test_a_regressed_case_comes_first_with_its_answer_beside_the_baselines(show, tmp_path, command):
    old, new = shop_log(tmp_path / "old.json", failing=(1, 2)), shop_log(tmp_path / "new.json", failing=(2, 5))
    flags = [old, new, "--fail-on-regression"] if command == "compare" else [new, "--baseline", old]
    page = show(command, *flags)
    assert (page.inner_text("h1"), page.locator(".case .state").first.inner_text()) == ("Reject", "Regressed")
    case = opened(page)
    left, right = (case.locator(".text", has_text=f"{name} answer 5").bounding_box() for name in ("old", "new"))
    assert left["y"] == right["y"] and left["x"] + left["width"] < right["x"]
    page.get_by_role("button", name="Improved 1").click()
    assert listed(page) == ["q01"]


def test_cases_that_pair_by_content_show_their_partners_answer_and_the_rest_are_unpaired(show, tmp_path):
    old = [answered("1", "C", "old red", input="red"), answered("2", "C", "old blue", input="blue")]
    new = [answered("2", "I", "new red", input="red"), answered("3", "C", "new green", input="green")]
    page = show("compare", write_log(tmp_path / "old.json", old), write_log(tmp_path / "new.json", new))
    assert (page.inner_text("h1"), listed(page)) == ("Comparison", ["2", "2", "3"])
    texts = [opened(page, number).locator(".stack .text").all_inner_texts() for number in range(3)]
    assert texts == [["old red", "new red"], ["old blue"], ["new green"]]


def test_a_narrow_screen_never_scrolls_sideways(show, tmp_path):
    log = hostile_log(tmp_path / "log.json", "long" * 80)
    page = show("gate", log, "--baseline", log, "--tag-key", "topic", viewport={"width": 340, "height": 700})
    opened(page)
    overflowing = "[...document.querySelectorAll('html, .card')].filter(node => node.scrollWidth > node.clientWidth)"
    assert page.evaluate(f"{overflowing}.length") == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_theme_follows_the_system_and_the_button_turns_it_over(show, mixed, scheme):
    page = show(*mixed, color_scheme=scheme)
    is_dark = "parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128"
    assert page.evaluate(is_dark) == (scheme == "dark")
    page.click("#theme")
    assert page.evaluate(is_dark) != (scheme == "dark")


def test_a_large_page_says_what_it_left_out_and_keeps_cases_of_every_finding(show, tmp_path, monkeypatch):
    monkeypatch.setattr(page_data, "DETAILED", 60)
    monkeypatch.setattr(page_data, "LISTED", 250)
    page = show("gate", shop_log(tmp_path / "log.json", failing=range(200), erring=(299,), size=300))
    assert "first 250 of 300 cases" in page.inner_text("#left-out")
    assert "text of 60 cases" in page.inner_text("#left-out") and "other 240" in page.inner_text("#left-out")
    page.click("#more")
    assert len(listed(page)) == 100
    page.fill("#search", "q299")
    assert "the server timed out" in opened(page).inner_text()
    page.fill("#search", "q199")
    assert opened(page).locator(".command").inner_text() == f"verdict show {tmp_path}/log.json --case 'q199'"


def test_hostile_text_is_shown_as_it_was_written_and_makes_no_element(show, tmp_path):
    text = "\n".join(HOSTILE.values())
    logs = hostile_log(tmp_path / "new.json", text), hostile_log(tmp_path / "old.json", text, "C")
    page = show("gate", logs[0], "--baseline", logs[1], "--tag-key", "topic")
    page.select_option("#tag", index=1)
    case = opened(page)
    assert set(case.locator(".text").all_text_contents()) == {visible(text)}
    assert (page.locator("img").count(), page.locator("script:not([type])").count()) == (0, 1)


def test_a_case_that_blocks_for_an_error_shows_the_error_and_not_a_failure_that_is_allowed(show, tmp_path):
    scores = {"style": "I", "match": "C"}
    samples = [sample("a", scores=scores), sample("a", scores=scores, epoch=2, error="the server timed out")]
    page = show("gate", write_log(tmp_path / "log.json", samples, epochs=2), "--min-pass-rate", 0)
    assert page.locator(".case > summary > *").all_inner_texts() == [
        "Unmeasured",
        "a",
        "question a",
        "the server timed out",
    ]


def test_a_gap_that_every_check_shares_is_said_once_and_the_rest_folded(show, tmp_path):
    scores = dict.fromkeys("abcde", "C")
    page = show(
        "gate", write_log(tmp_path / "log.json", [sample(1, scores=scores), sample(2, error="boom", scores={})])
    )
    assert page.locator(".reasons li:visible").count() == 1
    page.get_by_text("4 more of the same kinds").click()
    assert page.locator(".reasons li:visible").count() == 5


def test_a_jury_is_a_tree_and_requirements_are_a_table_with_the_failures_first(jury_log, show):
    case = opened(show("gate", jury_log))
    branches = [text.split("\n\n")[0].split()[:2] for text in case.locator(".tree li").all_inner_texts()]
    assert branches[:4] == [["Fail", "panel"], ["Pass", "polite"], ["Fail", "inner"], ["Fail", "brief"]]
    indents = [case.locator(".tree b").nth(number).bounding_box()["x"] for number in (0, 2, 3)]
    assert indents == sorted(set(indents))
    rows = [row.locator("td").all_inner_texts() for row in case.locator("tbody tr").all()]
    assert [(result, requirement.split()[0]) for result, requirement, _ in rows] == [("Fail", "R2"), ("Pass", "R1")]
    assert rows[0][2] == HOSTILE["html"]


def test_with_a_check_chosen_the_filters_are_about_that_check(show, tmp_path):
    samples = [sample("a", scores={"tone": "I", "match": "C"}), sample("b", scores={"tone": "C", "match": "I"})]
    page = show("gate", write_log(tmp_path / "log.json", samples))
    page.select_option("#check", "match")
    page.get_by_role("button", name="Failed 1").click()
    assert listed(page) == ["b"]
