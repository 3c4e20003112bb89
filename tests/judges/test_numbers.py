import asyncio

import pytest

from inspect_verdict import Case
from inspect_verdict.judges import numeric
from inspect_verdict.judging.judge import Trial


@pytest.mark.parametrize(
    ("output", "target", "passed"),
    [
        ("ANSWER: 711", "11", False),
        ("-5", "5", False),
        ("It costs -$5", "-5", True),
        ("comes to $29.00.", "29", True),
        ("It is 72, all told.", "72", True),
        ("1,250", "1250", True),
        ("1250", "1,250", True),
        ("10-5", "5", False),
        ("A: 18\nThat took 3 steps.", "18", True),
        ("3/4", "0.75", True),
        ("3/4", "4", False),
        ("no idea", "4", False),
        ("4", "four", None),
    ],
)
def test_numeric_reads_the_number_that_the_answer_settles_on(output, target, passed):
    assert asyncio.run(numeric()(Trial(Case(input="?", target=(target,)), output))).passed is passed
