import json
import re
import shlex
import string
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT, sample, write_log


@pytest.fixture
def logs(tmp_path):
    return write_log(tmp_path / "before.json", "CCI"), write_log(tmp_path / "after.json", "CIC")


@pytest.mark.parametrize(
    ("flags", "word", "code"),
    [
        ([], None, 0),
        (["--fail-on-regression"], "reject", 1),
        (["--margin", 0.1], "indeterminate", 2),
        (["--margin", 0.9], "accept", 0),
    ],
)
def test_the_exit_code_agrees_with_the_printed_decision(verdict, logs, flags, word, code):
    printed, document = verdict("compare", *logs, *flags), verdict("compare", *logs, *flags, "--json").json
    assert (printed.code, printed.out.split(":")[0]) == (code, (word or "compared").upper())
    assert (document["schema"], document["decision"], document["exit_code"]) == (
        "inspect-verdict.comparison/v1",
        word,
        code,
    )
    assert "equivalent" not in printed.out.lower()


@pytest.mark.parametrize(
    "flags", [["--margin", "-0.1"], ["--margin", "nan"], ["--margin", "5"], ["--margin", "2%"], ["--confidence", "95"]]
)
def test_bad_usage_is_one_line_and_an_indeterminate_comparison(verdict, logs, flags):
    printed = verdict("compare", *logs, *flags, "--json")
    assert (printed.code, printed.err.count("\n"), printed.json["checks"]) == (2, 1, [])
    assert flags[0][2:] in printed.err


def test_no_output_overwrites_a_baseline(verdict, logs):
    before, after = logs
    kept = before.read_bytes()
    assert verdict("compare", before, after, "--output", before).code == 2
    assert verdict("gate", after, "--baseline", before, "--output", before).code == 2
    assert before.read_bytes() == kept


def test_answers_stay_text_in_the_terminal(verdict, tmp_path):
    answer = {"completion": "\x1b[2J\n::error::gotcha"}
    after = write_log(tmp_path / "after.json", [sample("q0", "I", output=answer)])
    printed = verdict("compare", write_log(tmp_path / "before.json", "C"), after).out
    assert "gotcha" in printed
    assert not re.search(r"\x1b|^\s*::", printed, re.MULTILINE)


def test_the_policy_sets_the_margin_and_a_flag_cannot_overrule_it(verdict, logs, tmp_path):
    before, after = logs
    policy = tmp_path / "policy.toml"
    policy.write_text("min_pass_rate = 0.5\n[baseline]\nmargin = 0.9\n")
    gate = ("gate", after, "--baseline", before)
    assert verdict(*gate, "--min-pass-rate", 0.5).code == 1
    assert verdict(*gate, "--policy", policy).code == 0
    assert verdict("compare", before, after, "--policy", policy, "--json").json["decision"] == "accept"
    assert "Set it in one place" in verdict(*gate, "--policy", policy, "--margin", 0.5).err
    policy.write_text("margin = 0.9\n")
    assert "belongs under [baseline]" in verdict(*gate, "--policy", policy).err


def test_comparing_loads_no_heavy_library(logs):
    program = (
        "import sys; from inspect_verdict.cli.entry import execute; "
        "assert execute(['compare', *sys.argv[1:], '--margin', '0.1']) == 2; "
        "assert not {'inspect_ai', 'datasets', 'scipy.stats'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program, *logs], check=True, capture_output=True)


def test_the_examples_in_the_manual_run(verdict, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, failures in (("last-release", 10), ("logs", 8)):
        cases = [sample(n, scores={"numeric": "I" if n < failures else "C"}) for n in range(300)]
        write_log(tmp_path / name / f"{name}.json", cases)
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("compare.md", "statistics.md"))
    [policy], [program] = (re.findall(rf"```{kind}\n(.*?)```", manual, re.DOTALL) for kind in ("toml", "python"))
    (tmp_path / "policy.toml").write_text(policy)
    commands = re.findall(r"(?m)^verdict (.*)", manual)
    assert {verdict(*shlex.split(line, comments=True)).code for line in commands} == {0}
    exec(program, {})


def change(verdict, *arguments):
    [found] = verdict("compare", *arguments, "--json").json["checks"]
    return found


def test_every_gsm8k_pair_matches_its_known_counts_and_p_value(verdict, public, tmp_path):
    expected = json.loads((public / "gsm8k/expected.json").read_text())
    rows = [json.loads(line) for line in (public / "gsm8k/example_model_solutions.jsonl").read_text().splitlines()]
    for model in expected["correct"]:
        write_log(tmp_path / f"{model}.json", [row[model]["is_correct"] for row in rows])
    assert len(expected["pairs"]) == 6
    for pair in expected["pairs"]:
        found = change(verdict, tmp_path / f"{pair['a']}.json", tmp_path / f"{pair['b']}.json")
        assert (found["paired"], found["regressed"], found["improved"]) == (1319, pair["only_a"], pair["only_b"])
        assert found["p_value"] == pytest.approx(pair["mcnemar_exact_p"], rel=1e-9, abs=0)


def test_xquad_is_tested_by_passage(verdict, public, tmp_path):
    articles = json.loads((public / "xquad/xquad.en.json").read_text())["data"]
    passages = [passage["qas"] for article in articles for passage in article["paragraphs"]]
    predictions = json.loads((public / "xquad/predictions.json").read_text())

    def words(text):
        bare = text.lower().translate(str.maketrans("", "", string.punctuation))
        return re.sub(r"\b(a|an|the)\b", " ", bare).split()

    def log(system):
        cases = [
            sample(q["id"], words(predictions[system][q["id"]]) == words(q["answers"][0]["text"]), metadata={"p": n})
            for n, questions in enumerate(passages)
            for q in questions
        ]
        return write_log(tmp_path / f"{system}.json", cases)

    found = change(verdict, log("bert_ensemble"), log("rnet_plus"), "--source-key", "p")
    assert (found["regressed"], found["improved"], found["sources"], found["test"]) == (99, 74, 240, "sign_flip")
    assert found["p_value"] > 0.05


def test_real_models_and_a_noisy_rerun(verdict, public):
    def logs(*names):
        return [public / f"logs/2025-09_popularity100_{name}.eval" for name in names]

    models, rerun = logs("gpt5", "sonnet4"), logs("flash-lite_run1", "flash-lite_run2")
    assert [(c["regressed"], c["improved"]) for c in (change(verdict, *models), change(verdict, *rerun))] == [
        (2, 7),
        (3, 5),
    ]
    assert verdict("compare", *rerun, "--fail-on-regression").code == 1
    assert verdict("compare", *rerun, "--margin", 0.1).code == 0


@pytest.mark.parametrize(
    ("scenario", "paired", "code"),
    [("shuffled_auto_ids", 6, 0), ("id_int_vs_str", 6, 0), ("shuffled", 1, 2), ("rescored_overwrite", 6, 2)],
)
def test_shuffled_renumbered_and_rescored_runs(verdict, corpus, scenario, paired, code):
    printed = verdict("compare", *sorted((corpus / scenario).glob("*.eval")), "--fail-on-regression", "--json")
    assert (printed.code, printed.json["checks"][0]["paired"]) == (code, paired)


def test_a_margin_of_a_checks_own_is_shown_beside_the_usual_one(verdict, logs):
    Path("policy.toml").write_text('[[checks]]\nname = "match"\nmargin = 0.9\n')
    command = ("compare", *logs, "--policy", "policy.toml", "--margin")
    assert "match: the policy gives it a margin of its own, 0.9." in verdict(*command, 0.01).out
    assert "of its own" not in verdict(*command, 0.9).out
