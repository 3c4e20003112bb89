import re
import shutil
from importlib import import_module

import pytest

from tests.support import ROOT

PAGE = (ROOT / "docs/migrating.md").read_text()
SAMPLES = ROOT / "tests/evidence/multivon/samples"
OUR_NAMES = {
    name
    for section in re.findall(r"### Names\n(.*?)\n\n", PAGE, re.DOTALL)
    for row in section.strip().splitlines()
    for name in re.findall(r"`(.*?)`", row.split("|")[2])
}


def test_the_pages_commands_run(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for source, name in (("0.20/right", "results"), ("0.20/wrong", "baseline"), ("policy", "policy")):
        shutil.copy(SAMPLES / f"{source}.json", f"{name}.json")
    assert [verdict(*line.split()).code for line in re.findall(r"(?m)^verdict (.*)", PAGE)] == [0] * 5


@pytest.mark.parametrize("name", sorted(OUR_NAMES))
def test_each_name_that_the_page_offers_exists(name):
    module, _, attribute = f"inspect_verdict.{name}".rpartition(".")
    assert callable(getattr(import_module(module), attribute))
