import re
import shlex
from inspect import signature

import pytest
from inspect_ai.model import ModelOutput, get_model

from inspect_verdict import expect, judges
from inspect_verdict.runtime.scorers.registration import NAMES
from tests.support import ROOT

PAGE = (ROOT / "docs" / "judges.md").read_text()


@pytest.mark.parametrize("name", [name for name in NAMES if name != "spec"])
def test_each_judge_is_documented_with_its_own_options_and_defaults(name):
    options = signature(getattr(judges, name)).parameters.values()
    shown = [
        option.name if option.default is option.empty else f"{option.name}={option.default!r}"
        for option in options
        if option.kind is option.POSITIONAL_OR_KEYWORD
    ]
    documented = re.search(rf"`{name}\((.*?)\)`", PAGE)[1]
    assert re.fullmatch(re.escape(documented).replace(r"\.\.\.", ".*"), ", ".join(shown))


@pytest.mark.parametrize(
    ("name", "output", "target", "status"), re.findall(r"\| (\w+) \| `(.*)` \| (\w+) \| (\w+) \|", PAGE)
)
def test_the_table_of_readings_holds(judged, name, output, target, status):
    assert judged(getattr(judges, name)(), output, target).status == status


def test_the_python_examples_build():
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)), names)
    assert (len(names["task"].scorer), names["overlap"].description.name) == (2, "f1")
    replies = [ModelOutput.from_content("g", "Yes."), ModelOutput.from_content("g", "Yes", stop_reason="max_tokens")]
    grader = get_model("mockllm/g", custom_outputs=replies)
    expect(names["french"], "Bonjour", grader=grader).to_pass()
    expect(names["french"], "Bonjour", grader=grader).to_conclude("INCONCLUSIVE")


def test_the_task_commands_decide_as_the_page_says(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    lines = re.findall(r"(?m)^verdict (.*)", (ROOT / "docs" / "tasks.md").read_text().replace("\\\n", ""))
    printed = [
        verdict(
            *shlex.split(line), "--log-dir", tmp_path / "logs", "--report", tmp_path / "report", "--limit", 3, "--json"
        )
        for line in lines
    ]
    assert [one.json["decision"] for one in printed] == ["reject", "indeterminate", "reject", "reject"]
    assert printed[1].json["measurements"]
