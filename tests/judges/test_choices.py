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
        "The capital of France is **B) Paris**.",
        "The answer would be B as it is the capital.",
        "The answer is Paris (B).",
        "I'd go with B.",
        "Therefore, option B is the correct answer.",
        "<answer>B</answer>",
        '{"answer": "B", "sure": true}',
        "<think>answer: A</think>B",
        "B) Paris\n\nWhy not the others:\nA) Rome is in Italy\nD) Oslo is in Norway",
        "If the answer is A, Rome is in France. It is not. So B.",
        "ANSWER: B\nA common wrong answer: A",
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
        "ANSWER: B) Rome",
        "ANSWER: D.C.",
        "ANSWER: A) Paris is the capital",
        "B\nANSWER: none",
        "A) Rome\nB) Paris\nC) A small town\nD) Oslo",
        "",
    ],
)
def test_a_word_a_hedge_or_a_list_picks_nothing(judged, output):
    assert judged(choice(), output, list("ABCD"), choices=CITIES).passed is False


@pytest.mark.parametrize(
    ("output", "mentioned"),
    [
        ("The capital of France is Paris.", "B"),
        ("A) Rome is in Italy, so no.\nThe capital is Paris.", "A"),
        ("Paris is the capital.\nD) Oslo is in Norway.", "D"),
        ("I don't think the answer is A.", "A"),
    ],
)
def test_prose_that_only_mentions_the_target_abstains_and_fails_any_other(judged, output, mentioned):
    assert [judged(choice(), output, target, choices=CITIES).passed for target in (mentioned, "C")] == [None, False]


def test_without_choices_any_letter_can_be_the_target(judged):
    assert judged(choice(), "ANSWER: I", "I").passed is True
    assert judged(choice(), "ANSWER: I think so", "I").passed is False


def test_a_target_may_be_a_choices_text_but_not_an_index(judged):
    assert judged(choice(), "ANSWER: C", "A small town", choices=CITIES).passed is True
    assert judged(choice(), "ANSWER: B", "1", choices=CITIES).status == "abstain"


@pytest.mark.parametrize(("output", "passed"), [("A, D", True), ("D and A", True), ("A", False), ("A, B, D", False)])
def test_several_right_choices_must_all_be_picked(judged, output, passed):
    assert judged(choice(multiple=True), f"ANSWER: {output}", ["A", "D"], choices=CITIES).passed is passed


@pytest.mark.parametrize("doubt", ["No wait, C.", "Hmm, no: C is correct.", "Actually, many pick C."])
def test_another_letter_after_second_thoughts_leaves_both_unmeasured(judged, doubt):
    output = f"The answer is B. {doubt}"
    assert [judged(choice(), output, target, choices=CITIES).passed for target in "BCD"] == [None, None, False]


@pytest.mark.parametrize("output", ["Answer: E. coli", "The answer is *E. coli*.", "E. coli", "ANSWER: E. M. Forster"])
def test_without_choices_an_initial_is_not_a_letter(judged, output):
    assert [judged(choice(), output, target).passed for target in ("E", "B", "E. coli")] == [None, False, None]
    assert judged(choice(), "Answer: E. Paris", "E").passed is True


@pytest.mark.parametrize("output", ["ANSWER: A; C", "ANSWER: A - C", "ANSWER: A. B. C.", "ANSWER: x*y"])
def test_several_letters_or_another_formula_do_not_pick_the_target(judged, output):
    assert not judged(choice(), output, "A", choices=("xy", "x+y", "x-y"))
