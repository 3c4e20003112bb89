import re
import runpy

import pytest

from tests.support import ROOT


@pytest.mark.parametrize("page", ["juries.md", "requirements.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"))
    assert examples
    (tmp_path / "examples.py").write_text("\n".join(examples), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path("examples.py")
