import re
import shlex
import shutil

import pytest

from tests.support import ROOT


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("page", ["sources.md", "digests.md"])
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "python"):
        exec(block, {})


def test_the_commands_run(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "src" / "inspect_verdict" / "demo" / "support", "data")
    for line in "".join(blocks("manifests.md", "sh")).splitlines():
        assert verdict(*shlex.split(line)[1:]).code == 0
