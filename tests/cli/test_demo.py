from tests.support import command


def test_the_demo_rejects_one_replay_accepts_the_other_and_leaves_its_files(tmp_path, verdict):
    printed = command("verdict", "demo", cwd=tmp_path)
    assert printed.code == 0
    assert printed.out.index("Replaying") < printed.out.index("REJECT") < printed.out.index("ACCEPT")
    folder = tmp_path / "verdict-demo"
    codes = [
        verdict("gate", report, "--policy", folder / "policy.toml").code for report in sorted(folder.glob("reports/*"))
    ]
    assert codes == [1, 0]
