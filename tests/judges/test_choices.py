import pytest

from inspect_verdict.judges import choice

CITIES = ("Rome", "Paris", "A small town", "Oslo")


@pytest.mark.parametrize(
    "output",
    [
        "ANSWER: **B**",
        "ANSWER: $B$",
        "answer: (b)",
        "B",
        "b.",
        "I choose 'B'.",
        "B) Paris",
        "**B. Paris**\n\nIt is the capital.",
        "Paris",
        "ANSWER: Paris.",
        "A: Rome is wrong.\nANSWER: B",
        "The correct answer is option B, because it is the capital.",
        "ANSWER: A\nNo, wait.\nANSWER: B",
        "ANSWER: B, a city in France",
        r"So \boxed{\text{B}}",
    ],
)
def test_a_choice_is_read_through_its_decoration(judged, output):
    assert judged(choice(), output, "B", choices=CITIES).passed is True
    assert judged(choice(), output, ["A", "C", "D"], choices=CITIES).passed is False


@pytest.mark.parametrize(
    "output",
    [
        "ANSWER: Don't know",
        "ANSWER: A good question",
        "ANSWER: I don't know",
        "ANSWER: A or B",
        "ANSWER: (A) or (B)",
        "ANSWER: A/B",
        "ANSWER: A, B",
        "ANSWER: A B",
        "ANSWER: B, maybe C",
        "ANSWER: not B",
        "ANSWER: (B) is incorrect",
        "The answer is B. No wait, C.",
        "ANSWER: B) Rome",
        "ANSWER: D.C.",
        "B\nANSWER: none",
        "A) Rome\nB) Paris\nC) A small town\nD) Oslo",
        "",
    ],
)
def test_a_word_a_hedge_or_a_list_picks_nothing(judged, output):
    assert judged(choice(), output, list("ABCD"), choices=CITIES).passed is False


def test_without_choices_any_letter_can_be_the_target(judged):
    assert judged(choice(), "ANSWER: I", "I").passed is True
    assert judged(choice(), "ANSWER: I think so", "I").passed is False


def test_a_target_may_be_a_choices_text_but_not_an_index(judged):
    assert judged(choice(), "ANSWER: C", "A small town", choices=CITIES).passed is True
    assert judged(choice(), "ANSWER: B", "1", choices=CITIES).status == "abstain"


@pytest.mark.parametrize(("output", "passed"), [("A, D", True), ("D and A", True), ("A", False), ("A, B, D", False)])
def test_several_right_choices_must_all_be_picked(judged, output, passed):
    assert judged(choice(multiple=True), f"ANSWER: {output}", ["A", "D"], choices=CITIES).passed is passed
