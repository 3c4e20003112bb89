"""Each rule of the gate, on the smallest evidence that shows it.

The tables give the answer that each rule demands. `explanations.txt` pins the words and the figures that go with it.
After a change that was meant, write it again with `python -m tests.decide.rules.test_rules`, and read the difference.
"""

import tempfile
from contextlib import chdir
from pathlib import Path

import pytest

from tests.decide.rules import comparisons, evidence, figures, stops, suites
from tests.decide.rules.notation import answer_of, decide, explanation_of

EXAMPLES = {name: rest for table in (evidence, figures, comparisons, suites, stops) for name, *rest in table.EXAMPLES}
PINNED = Path(__file__).with_name("explanations.txt")
BLOCKS = {block.partition("\n")[0]: block for block in PINNED.read_text().strip().split("\n\n")}


def outcome(name):
    _, *arguments = EXAMPLES[name]
    options = arguments.pop() if isinstance(arguments[-1], dict) else {}
    result = decide(*arguments, **options)
    assert answer_of(result) not in ("reject", "indeterminate"), "No finding says why."
    return answer_of(result), "\n  ".join([name, *explanation_of(result)])


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_rule_holds(name):
    answer, explanation = outcome(name)
    assert answer == EXAMPLES[name][0]
    assert explanation == BLOCKS[name]


if __name__ == "__main__":
    blocks = []
    for name in EXAMPLES:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            blocks.append(outcome(name)[1])
    PINNED.write_text("\n\n".join(blocks) + "\n")
