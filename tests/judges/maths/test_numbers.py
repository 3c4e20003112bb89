import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inspect_verdict import CaseManifest, Columns
from inspect_verdict.judges import numeric


@pytest.mark.parametrize(
    ("output", "target"),
    [
        ("comes to $29.00.", "29"),
        ("It is 72, all told.", "72"),
        ("1,250", "1250"),
        ("1250", "1,250"),
        ("It costs -$5", "-5"),
        ("minus 5 degrees", "-5"),
        ("A: 18\nThat took 3 steps.", "18"),
        ("**Answer:**\n\n**18** dollars", "18"),
        ("The answer is 12, after 3 steps.", "12"),
        ("The answer is simple. We get 12.", "12"),
        ("ANSWER: 5 (not 7)", "5"),
        ("ANSWER: 9 * 2 = 18", "18"),
        ("It is 72, not 70.", "72"),
        ("#### Step 1\nWe get 40.", "40"),
        ("Steps:\n- 5", "5"),
        ("3/4", "0.75"),
        ("1 1/2 cups", "1.5"),
        (r"So $\boxed{\frac{1}{2}}$ of the 8.", "0.5"),
        (r"\boxed{\$1{,}250}", "1250"),
        (r"\boxed{45^\circ}", "45"),
        ("2.5 million", "2500000"),
        ("1e3", "1000"),
        ("1.5 x 10^3", "1500"),
        ("1 250", "1250"),
        ("1,00,000", "100000"),
        ("The total is 72 [1].", "72"),
        ("25%", "25"),
        ("答案是42", "42"),
        ("The total is **42 apples** across 3 baskets.", "42"),
        ("**Answer:** After 3 days, she has **18** eggs.", "18"),
        ("**Final Answer**\n18\n\nCheck: 18 / 2 = 9", "18"),
        ("<answer>42</answer> I checked it 2 times.", "42"),
        ('{"answer": 42, "confidence": 0.9}', "42"),
        ("ANSWER:\n```\n42\n```", "42"),
        ("ANSWER: 18\nI hope this answer is of use to your 2 kids.", "18"),
        ("If the answer is 12, x is negative. So x = 7.", "7"),
        ("#### 1. Eggs\n16 - 3 = 13\n#### 2. Money\nShe makes $26.", "26"),
        ("The gain was 42 (see step 3).", "42"),
        ("The sum of 91 and 13 is 104.", "104"),
        (r"\boxed{\frac{3}{4}}", r"\frac 34"),
        (r"\boxed{2^{10}}", "1024"),
        ("The total comes to [42].", "42"),
        ("6 times 7.\nThe total comes to [42].", "42"),
        ("The answer is 42!", "42"),
        ("1 point for each dollar.", "1"),
        ("You have 30 days to return it [2].", "30"),
        ("It weighs 5kg, I believe.", "5"),
        ("Shipping is $4.99 (free for members).", "4.99"),
        ("There is a 2-year warranty.", "2"),
        ("It reaches 45°C in summer.", "45"),
        (r"So \( x = 7 \).", "7"),
        ("答案:3。", "3"),
        ("#### 15\n\nTom has 20 pens and loses 2. How many are left?\n20 - 2 = 18\n#### 18", "15"),
        ("There are seven days.", "7"),
        ("ANSWER: Twenty-one", "21"),
        (r"\boxed{12 \text{ cm}^2}", "12"),
        (r"\boxed{\frac12}", "0.5"),
        ("18", "9 eggs at $2 make 18.\n#### 18"),
    ],
)
def test_a_right_number_passes_however_it_is_written(judged, output, target):
    assert judged(numeric(), output, target).passed is True


@pytest.mark.parametrize(
    ("output", "targets"),
    [
        ("ANSWER: 711", "11"),
        ("-5", "5"),
        ("\u22125", "5"),
        ("negative 5", "5"),
        ("no idea", "4"),
        ("It is not 5.", "5"),
        ("ANSWER: 5 (not 7)", "7"),
        ("I tried 5.\nANSWER: unknown", "5"),
        ("The answer is 12, after 3 steps.", "3"),
        ("5 or 6", "5 6"),
        ("ANSWER: 5, 6", "5 6"),
        ("ANSWER: 5, or maybe 6", "5 6"),
        ("ANSWER: 5 (or 6)", "5 6"),
        ("ANSWER: 5 days or 6 days", "5 6"),
        (r"\boxed{5} or \boxed{6}", "5 6"),
        ("1, 2, 3", "1 3"),
        ("between 3 and 5", "3 5"),
        ("3 to 5 days", "3 5"),
        ("3/4", "3 4"),
        ("1 1/2", "0.5 1"),
        ("2^10", "2 10"),
        ("5 million", "5"),
        ("$5M", "5"),
        ("ANSWER: x = 5 or x = 6", "5 6"),
        ("x = 5 or x = 6", "5 6"),
        ("H2O", "2"),
        (r"\boxed{\frac{1}{2}}", "1 2"),
        ("The total is **42 apples** across 3 baskets.", "3"),
        ("<think>The answer: 12. No.</think>It is 14.", "12"),
        ("<think>Perhaps 12", "12"),
        ("I cannot determine the price of the 5 apples.", "5"),
        ("ANSWER: 42\n\nQ: Tom has 5 apples and eats 2.\nA: 3", "3"),
        ("It is 5 or it is 6.", "5 6"),
        ("It is 42 because the price is 5.", "5"),
        ("ANSWER: 5 or 6 days", "5 6"),
        ("No one knows.", "1"),
        (r"\boxed{34}", r"\frac34"),
        ("#### 15\n\nTom has 20 pens and loses 2. How many are left?\n20 - 2 = 18\n#### 18", "18"),
        ("A: 10+John's age", "10"),
        ("A glass is 5.\nFor the next he pays 5 * 1", "5"),
    ],
    ids=lambda value: value[:30],
)
def test_a_part_of_what_was_written_is_not_the_answer(judged, output, targets):
    assert judged(numeric(), output, targets.split()).passed is False


@pytest.mark.parametrize(
    ("output", "target"),
    [
        ("4", "a few"),
        ("25%", "0.25"),
        ("0.25", "25%"),
        ("30", "10:30"),
        ("ANSWER: 3 boxes hold 36", "3"),
        ("ANSWER: 5\nWait, it is 6.", "5"),
    ],
)
def test_what_cannot_be_read_as_one_number_abstains(judged, output, target):
    assert judged(numeric(), output, target).status == "abstain"


@pytest.mark.parametrize(
    ("output", "numbers"),
    [
        ("She makes $18 by selling 9 eggs.", "18 9"),
        ("Answer: She has 3 boxes. Each holds 12. That makes 36.", "3 36"),
        ("Answer:\n1. Count the boxes.\n2. Multiply.\nThat makes 36.", "1 36"),
        ("The answer is 12. Checking again, it should be 15.", "12 15"),
        ("He needs 50 feet because 40 + 30 = 70.", "50 70"),
    ],
)
def test_of_two_numbers_that_may_be_meant_neither_passes_and_any_other_fails(judged, output, numbers):
    assert [judged(numeric(), output, target).passed for target in [*numbers.split(), "99"]] == [None, None, False]


@pytest.mark.parametrize(
    ("output", "target", "question", "passed"),
    [
        ("It takes 3 hours and 30 minutes.", "3", "How many hours?", None),
        ("It takes 3 hours and 30 minutes.", "30", "How many minutes?", None),
        ("He is 5 feet 6 inches.", "5", "How many feet?", None),
        ("It costs 7 dollars and 4 days.", "4", "How many days?", True),
        ("ANSWER: one hundred and five", "105", "", None),
        ("ANSWER: 5 cents", "$5", "", None),
        ("ANSWER: 500 cents", "$5", "", None),
        ("ANSWER: 5km", "5 m", "", None),
        ("ANSWER: 5 metres", "5m", "", True),
        ("ANSWER: 6 dollars", "$5", "", False),
        ("The answer cannot be 42.", "42", "", False),
        ("Many say 42, but that is wrong.", "42", "", False),
        ("He has 5.\n\nSource: page 12", "12", "", None),
        ("42 is incorrect.", "42", "", False),
        ("The answer is 42? No. It is 48.", "42", "", None),
        ("I can't determine the cost. Tom has 5 apples.", "5", "", None),
        ("ANSWER: unknown. We only know that he has 5.", "5", "", None),
        ("We cannot calculate it directly, so we count.\nANSWER: 5", "5", "", True),
        ("42\n\n**Confidence:** 95%", "42", "", True),
        ("42\nConfidence: 95%", "95", "", False),
        ("She earns $18.\nNote: each egg sells for $2.", "18", "Eggs cost $2. What does she earn?", True),
        ("She earns $18.\nNote: each egg sells for $2.", "2", "", None),
    ],
)
def test_a_number_is_read_with_what_the_reply_says_of_it(judged, output, target, question, passed):
    assert judged(numeric(), output, target, input=question or "How much?").passed is passed


def test_a_number_that_only_repeats_the_question_is_no_rival(judged):
    output, question = "She earns $460 for 45 hours.", "What does she earn in 45 hours?"
    assert [judged(numeric(), output, target, input=question).passed for target in ("460", "45")] == [True, None]


@pytest.mark.parametrize(
    ("output", "targets"),
    [
        *((output, ["10", "5", "-5"]) for output in ("10-5", "10 - 5", "10:05", "10x5", "10,5", "10.5.5", "5/0", "5½")),
        *((rf"\boxed{{{term}}}", ["2"]) for term in (r"\sqrt{2}", r"2\pi", "2x", "x+2", r"\pi/2", r"\pm 2", "2_3")),
        (r"\boxed{[0, \infty)}", [r"(-\infty,0]", "0"]),
        (r"\boxed{1 + \frac{1}{e}}", [r"1 - \frac{1}{e}", "1"]),
        (r"\boxed{7 - \pi}", ["7"]),
        (r"\boxed{5!}", ["5", "120"]),
        ("ANSWER: 5!", ["5"]),
        (r"\boxed{2\sin x}", [r"2\cos x", "2"]),
        (r"\boxed{e^{i\pi}}", ["-1"]),
        (r"ANSWER: x \geq 5", ["5"]),
        ("ANSWER: x >= 5", ["5"]),
        ("ANSWER: 2 and a half", ["2"]),
        ("It is the square root of 5.", ["5"]),
        ("It is 5 squared.", ["5"]),
        ("It is 3 point 5.", ["3", "5"]),
        ("答案:3万", ["3"]),
        ("Es sind 3 Millionen.", ["3"]),
        ("Das macht 12,5 Euro.", ["12.5"]),
        (r"\boxed{34}", [r"\frac{\sqrt 3}{4}"]),
        (r"\boxed{1}", ["2x + z = 1"]),
        ("9" * 5000, ["9"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_anything_but_a_plain_number_abstains_and_names_math(judged, output, targets):
    for target in targets:
        judgment = judged(numeric(), output, target)
        assert (judgment.status, "`math`" in judgment.reasoning) == ("abstain", True)


@pytest.mark.parametrize("output", ["at least 5", "ANSWER: less than 5", "It is more than $5.", "up to 5 days"])
def test_a_limit_is_not_the_number(judged, output):
    assert [judged(numeric(), output, target).passed for target in ("5", "9")] == [None, False]


@pytest.mark.parametrize(
    "output",
    ["#### 15\nTom has 20 pens. Count them.\n#### 18", "The answer is 15.\nHow many has Tom?\nThe answer is 18."],
)
def test_an_answer_to_a_question_that_the_model_set_itself_decides_nothing(judged, output):
    assert [judged(numeric(), output, target).passed for target in ("15", "18")] == [None, None]


def test_a_spaced_latex_fraction_is_no_integer(judged):
    assert judged(numeric(), r"\boxed{34}", r"\frac 34").passed is False


@pytest.mark.parametrize(
    ("unit", "output", "meant", "other"),
    [
        ("dollars", "It costs $7 and takes 4 business days.", "7", "4"),
        ("days", "It takes 4 business days and costs $7.", "4", "7"),
        ("charges", "It is covered for 18 months or 500 charges.", "500", "18"),
        ("apples", "Of the 12 apples she has 3 left.", "3", "12"),
    ],
)
def test_the_unit_that_the_question_asks_for_picks_the_number(judged, unit, output, meant, other):
    passed = [judged(numeric(), output, target, input=f"How many {unit}?").passed for target in (meant, other)]
    assert passed == [True, False]


@pytest.mark.parametrize(
    ("asked", "fitting", "other"),
    [("At least how many?", "At least 5.", "At most 5."), ("How much may it weigh?", "Up to 5 kg.", "Over 5 kg.")],
)
def test_a_limit_answers_a_question_that_asks_for_that_limit(judged, asked, fitting, other):
    assert [judged(numeric(), output, "5", input=asked).passed for output in (fitting, other)] == [True, None]


def test_the_loser_of_a_comparison_does_not_pass(judged):
    assert not judged(numeric(), "9.11 is larger than 9.9.", "9.9", input="Which is larger, 9.11 or 9.9?").passed


def test_the_tolerance_is_exact_at_its_edge(judged):
    assert [judged(numeric(0.1), output, "0.3").passed for output in ("0.4", "0.41")] == [True, False]


@given(st.integers(), st.integers(), st.sampled_from(["{}", "ANSWER: {:,}", "It comes to {}.", "\\boxed{{{}}}"]))
def test_an_integer_passes_only_as_itself(judged, answer, target, form):
    assert judged(numeric(), form.format(answer), str(answer)).passed
    assert judged(numeric(), form.format(answer), str(target)).passed is (answer == target)


@pytest.mark.parametrize(
    ("model", "correct"),
    [("6b_finetuning", 286), ("6b_verification", 515), ("175b_finetuning", 458), ("175b_verification", 742)],
)
def test_numeric_agrees_with_every_published_gsm8k_label(public, judged, model, correct):
    columns = Columns("question", "answer", target_pattern="#### (.*)")
    cases = {case.input: case for _, case in CaseManifest.build(public / "gsm8k" / "test.jsonl", columns).cases()}
    rows = [json.loads(line) for line in (public / "gsm8k" / "example_model_solutions.jsonl").read_text().splitlines()]
    judge = numeric()
    passed = [judged(judge, row[model]["solution"], cases[row["question"]].target).passed for row in rows]
    assert passed == [row[model]["is_correct"] for row in rows]
    assert sum(passed) == correct


@pytest.mark.parametrize(
    ("output", "status"), [("Of the 7 birds, three remain.", "abstain"), ("It takes 7 days for each one.", "pass")]
)
def test_a_number_spelt_out_after_the_last_digits_is_a_candidate_too(judged, output, status):
    assert judged(numeric(), output, "7").status == status


@pytest.mark.parametrize(
    ("output", "target", "passed"),
    [
        ("5 kg", "5 km", None),
        ("£5", "$5", None),
        ("5%", "5 dollars", None),
        ("5°F", "5 °C", None),
        ("5 PM", "5 AM", None),
        ("44 BC", "44 AD", None),
        ("5 MB", "5GB", None),
        ("> 5", "5", None),
        ("Anything but 5", "5", False),
        ("$5 per hour", "5 dollars", True),
        ("It is $10\\%$.", "10%", True),
        ("\\boxed{15}", "15 cm", True),
        ("The length is $15 \\text{ cm}$.", "15 cm", True),
        ("5°C", "5 Celsius", True),
    ],
)
def test_the_same_digits_with_another_meaning_never_pass(judged, output, target, passed):
    assert judged(numeric(), output, target).passed is passed
