"""One policy for many tasks, with its waivers, overrides and bundles."""

import csv
import json
import shutil
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

import pytest

from inspect_verdict import AcceptancePolicy, Report, VerdictError, compare, gate
from inspect_verdict.decide import LoadedPolicy, write_bundle
from inspect_verdict.decide.gate import decide
from tests.support import sample, write_log


def suite(folder, model="mockllm/model", **tasks):
    for task, values in tasks.items():
        write_log(Path(folder, f"{task}-{folder}-{model[-4:]}.json"), values, task=f"team/{task}", model=model)
    return folder


def policy(text):
    Path("policy.toml").write_text(text)
    return "policy.toml"


def codes(decision):
    return [found.code for found in decision.findings]


def test_init_holds_each_task_to_its_own_limit(verdict):
    easy, hard = "C" * 9 + "I", "CCC" + "I" * 7
    assert verdict("init", suite("first", easy=easy, hard=hard)).code == 0
    assert gate("first", "policy.toml").decision == "accept"
    assert gate(suite("fallen", easy=hard, hard=hard), "policy.toml").decision == "reject"
    assert codes(gate(suite("dropped", easy=easy), "policy.toml")) == ["task_not_run"]
    assert codes(gate(suite("added", easy=easy, hard=hard, new=easy), "policy.toml")) == ["task_not_listed"]


def test_init_asks_for_a_direction_and_holds_every_check(verdict):
    write_log("logs/a.json", [sample(n, scores={"toxicity": 0.25, "rating": 7.5}) for n in range(4)], task="chat")
    write_log("logs/b.json", "CC", task="quiz")
    verdict("init", "logs")
    assert codes(gate("logs", "policy.toml")) == ["direction"]
    text = Path("policy.toml").read_text().replace('# better = "lower"\n# max', 'better = "lower"\nmax')
    decision = gate("logs", policy(text))
    limits = {m.check: (m.min, m.max) for m in decision.measurements if m.required}
    assert (decision.decision, limits) == (
        "accept",
        {"toxicity": (None, 0.25), "rating": (7.5, None), "match": (1, None)},
    )


def test_the_first_matching_task_applies_and_inherits():
    text = 'min_pass_rate = 0.5\n[[tasks]]\nname = "a"\nmin_pass_rate = 0.25\n[[tasks]]\nname = "*"'
    assert gate(suite("one", a="CIII", b="CI"), policy(text)).decision == "accept"
    assert gate(suite("two", a="CIII", b="CII"), policy(text)).decision == "reject"


def test_only_the_policys_model_counts():
    text = 'model = "vllm/rc-*"\n[[tasks]]\nname = "a"'
    assert gate(suite("logs", a="CC"), policy(text)).decision == "indeterminate"
    assert gate(suite("logs", model="vllm/rc-2", a="CI"), policy(text)).decision == "reject"


def test_an_advisory_task_is_shown_and_never_decides(verdict):
    text = '[[tasks]]\nname = "a"\n[[tasks]]\nname = "b"\nadvisory = true'
    old, new = suite("old", a="CC", b="CC"), suite("new", a="CC", b="II")
    printed = verdict("gate", new, "--baseline", old, "--policy", policy(text), "--junit", "junit.xml")
    assert (printed.code, "not met (advisory)" in printed.out) == (0, True)
    root = ElementTree.parse("junit.xml").getroot()
    assert (root.get("failures"), root.get("errors")) == ("0", "0")


def test_a_suite_of_only_advisory_tasks_is_no_accept():
    assert gate(suite("logs", a="II"), policy('[[tasks]]\nname = "*"\nadvisory = true')).decision == "indeterminate"


def test_twelve_tasks_fit_on_one_screen(verdict):
    tasks = {f"task_{n}": "C" * 95 + "I" * 5 for n in range(12)}
    text = "min = 0.9\n[baseline]\nmargin = 0.05\n" + "".join(f'[[tasks]]\nname = "{name}"\n' for name in tasks)
    arguments = ("--baseline", suite("old", **tasks), "--policy", policy(text), "--markdown", "out.md")
    lines = verdict("gate", suite("new", **tasks), *arguments).out.splitlines()
    assert (len(lines), max(map(len, lines)) <= 120) == (15, True)
    assert lines[2].split() == ["task", "figure", "value", "interval", "baseline", "change", "limit", "status"]
    assert " ".join(lines[3].split()) == "team/task_0 match mean 0.95 0.898 to 0.98 0.95 0 min 0.9, margin 0.05 accept"
    assert Path("out.md").read_text().partition("<details>")[0].count("✅ Accept |") == 12


WAIVER = '[[waivers]]\ncase = "q1"\nuntil = {}\nreason = "the label is wrong"'


def test_a_waiver_shows_in_every_output_and_runs_out(verdict):
    log = write_log("log.json", "CIC")
    files = ("--html", "out.html", "--markdown", "out.md", "--junit", "out.xml", "--output", "out.json")
    printed = verdict("gate", log, "--policy", policy(WAIVER.format("2999-01-01")), *files)
    assert printed.code == 0
    assert all("the label is wrong" in text for text in (printed.out, *(Path(f).read_text() for f in files[1::2])))
    assert codes(gate(log, policy(WAIVER.format("2020-01-01")))) == ["pass_rate", "waiver_expired"]
    assert gate(write_log("one.json", [sample("q1", "I")]), policy(WAIVER.format("2999-01-01"))).exit_code == 2


def test_an_override_holds_only_for_the_answer_that_was_labelled():
    def log(name, answer):
        return write_log(name, [sample("q0", "I", output={"completion": answer, "choices": []}), sample("q1")])

    with open("labels.csv", "w", newline="") as file:
        csv.writer(file).writerows([("case", "answer", "label"), ("q0", "Paris", "pass")])
    labelled, other = (
        gate(log(f"{text}.json", text), policy('overrides = "labels.csv"')) for text in ("Paris", "Rome")
    )
    assert (labelled.decision, codes(labelled)) == ("accept", ["overruled"])
    assert (other.decision, codes(other)) == ("reject", ["pass_rate", "override_unused"])


@pytest.fixture
def bundle(verdict):
    Path("labels.csv").write_text("case,answer,label\nq0,Paris,pass\n")
    old, new = suite("old", a="CC", b="CC"), suite("new", a="CC", b="CI")
    arguments = ("--baseline", old, "--policy", policy('overrides = "labels.csv"'), "--bundle", "bundle")
    assert [verdict("gate", new, *arguments).code for _ in range(2)] == [1, 1]
    for folder in (old, new):
        shutil.rmtree(folder)
    Path("labels.csv").unlink()
    return Path(shutil.move("bundle", "moved"))


def test_a_bundle_is_decided_again_from_itself(verdict, bundle):
    printed = verdict("verify", bundle)
    assert (printed.code, "again reject" in printed.out) == (0, True)
    assert (bundle / "decision.html").read_text().startswith("<!doctype html>")


@pytest.mark.parametrize(
    "pattern", ["decision.json", "decision.html", "policy.json", "files/*", "report/logs/a*", "bundle.json"]
)
def test_a_changed_or_missing_file_of_a_bundle_is_found(verdict, bundle, pattern):
    path = next(bundle.glob(pattern))
    path.write_bytes(path.read_bytes()[:-1])
    assert verdict("verify", bundle).code == 2
    path.unlink()
    assert verdict("verify", bundle).code == 2


def test_a_decision_that_does_not_follow_is_found_even_with_matching_digests(verdict, bundle):
    from inspect_verdict.evidence.store.index import file_digest

    stored, contents = (json.loads((bundle / name).read_text()) for name in ("decision.json", "bundle.json"))
    (bundle / "decision.json").write_text(json.dumps(stored | {"decision": "accept"}))
    contents["files"]["decision.json"] = file_digest(bundle / "decision.json")
    (bundle / "bundle.json").write_text(json.dumps(contents))
    assert "its files give reject" in verdict("verify", bundle).err


def test_a_bundle_keeps_a_waiver_that_has_since_run_out(verdict):
    log, then = str(write_log("log.json", "CIC")), datetime(2019, 12, 31, tzinfo=UTC)
    loaded = LoadedPolicy.load(AcceptancePolicy.load(policy(WAIVER.format("2020-01-01"))), time=then)
    write_bundle("bundle", decide(Report.load(log), loaded, None), {}, [[log]], latest=False)
    assert verdict("verify", "bundle", "--json").json["decision"] == "accept"


@pytest.mark.parametrize("folder", ["logs", "logs/bundle", ".", "mine"])
def test_a_bundle_replaces_nothing_else(verdict, folder):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("mine")
    assert verdict("gate", suite("logs", a="C"), "--bundle", folder).code == 2
    assert (Path("mine/notes.txt").exists(), len(list(Path("logs").iterdir()))) == (True, 1)


def test_a_dropped_variant_blocks(verdict):
    for language in ("en", "fr"):
        write_log(f"logs/{language}.json", "CC", task_args={"lang": language})
    verdict("init", "logs")
    assert gate("logs", "policy.toml").decision == "accept"
    assert "no run with lang=fr" in gate("logs/en.json", "policy.toml").findings[0].message


def test_a_tasks_own_rule_replaces_an_inherited_margin():
    text = 'min = 0\n[baseline]\nmargin = 0.9\n[[tasks]]\nname = "a"\nbaseline = {fail_on_regression = true}'
    assert codes(gate(suite("new", a="C" * 30 + "I"), policy(text), suite("old", a="C" * 31))) == ["regression"]


def test_a_margin_flag_is_not_silently_loosened_by_a_tasks_own(verdict):
    old, new = suite("old", a="C" * 200), suite("new", a="C" * 160 + "I" * 40)
    flags = ("--baseline", old, "--policy", policy('min = 0\n[[tasks]]\nname = "a"\nmargin = 0.5'), "--margin")
    assert verdict("gate", new, *flags, 0.5).code == 0
    printed = verdict("gate", new, *flags, 0.01)
    assert (printed.code, "sets margin for a, and so does a flag" in printed.err) == (2, True)


@pytest.mark.parametrize(
    ("own", "flags"),
    [
        ("min = 0.01", ("--max", 0.1)),
        ("max = 1.0", ("--min", 0.99)),
        ('checks = [{name = "match", max_mean = 1}]', ("--min-mean", 0.99)),
        ("min = 0\nbaseline = {fail_on_regression = false}", ("--fail-on-regression",)),
    ],
)
def test_a_flag_that_a_task_would_set_aside_is_an_error(verdict, own, flags):
    old, new = suite("old", a="CC"), suite("new", a="CI")
    printed = verdict("gate", new, "--baseline", old, "--policy", policy(f'[[tasks]]\nname = "a"\n{own}'), *flags)
    assert (printed.code, "in one place" in printed.err) == (2, True)


@pytest.mark.parametrize(
    ("sheet", "problem"),
    [
        ("case,label\nq0,pass", "nothing ties this label"),
        ("case,answer,label\n,yes,pass", "nothing ties this label"),
        ("case,answer,key,label\nq0,yes,made-up,pass", "nothing ties this label"),
        ("case,answer,label\nq0,yes,pass", "in a column named check"),
        ("case,answer,check,label\nq0,yes,a,pass\nq0,yes,a,fail", "both pass and fail"),
    ],
)
def test_an_override_that_is_unclear_is_refused(sheet, problem):
    Path("labels.csv").write_text(sheet)
    log = write_log("log.json", [sample("q0", scores={"a": "I", "b": "C"}, output={"completion": "yes"})])
    with pytest.raises(VerdictError, match=problem):
        gate(log, AcceptancePolicy(overrides="labels.csv"))


@pytest.mark.parametrize(
    ("row", "answer"), [("b,2,quiz", "accept"), ("a,2,quiz", "reject"), ("b,1,quiz", "reject"), ("b,2,other", "reject")]
)
def test_an_override_holds_only_for_its_check_epoch_and_task(row, answer):
    Path("labels.csv").write_text(f"case,answer,label,check,epoch,task\nq0,yes,pass,{row}")
    trials = [sample("q0", epoch=n, scores={"a": "C", "b": "CI"[n - 1]}, output={"completion": "yes"}) for n in (1, 2)]
    assert gate(write_log("log.json", trials, epochs=2), AcceptancePolicy(overrides="labels.csv")).decision == answer


def test_a_finding_names_its_first_cases_in_natural_order():
    [found] = gate(write_log("log.json", "I" * 120)).findings
    assert "Cases: q0, q1, q2, q3, q4 and 115 more" in found.message


def test_an_entry_that_never_applies_is_named():
    assert codes(gate(suite("logs", a="C"), policy('[[tasks]]\nname = "*"\n[[tasks]]\nname = "a"'))) == [
        "task_shadowed"
    ]


def test_a_row_names_what_else_blocks(verdict):
    printed = verdict("gate", suite("logs", a="CC", b=["C", sample("q1", error="boom")]))
    assert "error" in next(line for line in printed.out.splitlines() if line.startswith("  team/b"))


def test_labels_show_in_a_comparison_and_are_no_grades():
    def log(name, value, **spec):
        return write_log(name, [sample("q0", value, output={"completion": str(value), "choices": []})], **spec)

    Path("labels.csv").write_text("case,answer,label\nq0,I,pass\nq0,8.5,fail\n")
    labelled = AcceptancePolicy(overrides="labels.csv")
    assert "overruled" in codes(compare(log("old.json", "C"), log("new.json", "I"), labelled, fail_on_regression=True))
    graded = log("graded.json", 8.5)
    assert gate(graded, AcceptancePolicy(overrides="labels.csv", min_mean=8)).decision == "indeterminate"
    assert gate(graded, AcceptancePolicy(overrides="labels.csv", pass_at=8)).decision == "reject"
    with pytest.raises(VerdictError, match="column named task"):
        gate(Report.load("new.json", log("other.json", "I", task="other")), labelled)


@pytest.mark.parametrize("folder", ["empty", "new/deep/bundle"])
def test_a_bundle_goes_into_an_empty_or_a_new_folder(verdict, folder):
    Path("empty").mkdir()
    assert verdict("gate", suite("logs", a="C"), "--bundle", folder).code == 0
    assert verdict("verify", folder).code == 0


@pytest.mark.parametrize(("sheet", "code"), [("./labels.csv", 0), ("other.csv", 2)])
def test_a_flag_may_repeat_a_policys_file_but_not_replace_it(verdict, sheet, code):
    for name in ("labels.csv", "other.csv"):
        Path(name).write_text("case,answer,label\nq0,Paris,pass\n")
    flags = ("--policy", policy('overrides = "labels.csv"'), "--overrides", sheet)
    assert verdict("gate", suite("logs", a="C"), *flags).code == code


def test_a_bundle_that_has_gained_a_file_is_not_replaced(verdict):
    command = ("gate", suite("logs", a="C"), "--bundle", "bundle")
    assert verdict(*command).code == 0
    Path("bundle/notes.txt").write_text("mine")
    assert (verdict(*command).code, Path("bundle/notes.txt").read_text()) == (2, "mine")
