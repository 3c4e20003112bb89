import re

from tests.render.samples import shop_log
from tests.support import ROOT


def test_the_examples_write_every_form(verdict, tmp_path, monkeypatch):
    examples = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", (ROOT / "docs" / "outputs.md").read_text(encoding="utf-8")))
    shop_log(tmp_path / "logs" / "log.json", failing=(1,))
    monkeypatch.chdir(tmp_path)
    exec(examples["python"], {})
    assert "<h1>Accept</h1>" in (tmp_path / "decision.html").read_text(encoding="utf-8")
    assert verdict(*examples["sh"].split()[1:]).code == 1
    assert ["reject" in path.read_text(encoding="utf-8").lower() for path in tmp_path.glob("decision.*")] == [True] * 4
