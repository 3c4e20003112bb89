import re

from tests.support import command


def test_the_demo_rejects_one_replay_accepts_the_other_and_leaves_its_files(tmp_path, verdict, monkeypatch):
    printed = command("verdict", "demo", cwd=tmp_path)
    assert printed.code == 0
    assert printed.out.index("Replaying") < printed.out.index("REJECT") < printed.out.index("ACCEPT")
    folder = tmp_path / "verdict-demo"
    codes = [
        verdict("gate", report, "--policy", folder / "policy.toml").code for report in sorted(folder.glob("reports/*"))
    ]
    assert codes == [1, 0]
    pages = sorted(folder.glob("pages/*.html"))
    assert [re.search("<h1>(.*)</h1>", page.read_text())[1] for page in pages] == ["Reject", *["Accept"] * 3]
    assert re.search(r"right_number .* 0\.9 .* \+0\.33 .* accept", printed.out)
    assert all(page.as_uri() in printed.out for page in pages)
    monkeypatch.chdir(folder)
    suggested = re.findall(r"^  verdict (.*)", printed.out.partition("Try these")[2], re.MULTILINE)
    assert [verdict(*line.split()).code for line in suggested] == [1, 0, 0]
