"""From a sample, through labels, to a calibration and a gate."""

import csv
import json
from pathlib import Path

import pytest

from inspect_verdict.cases import NO_OUTPUT_KEY
from inspect_verdict.decide.calibration.stored import Calibration
from tests.support import sample, write_log, write_rows

STORED = Path(__file__).parent / "calibrations"


def truth(case):
    """Three cases in five are right."""
    return int(case[1:]) % 5 < 3


def judged(number, value=None, answer=None, **fields):
    """The judge also passes one wrong answer in two."""
    output = {"completion": answer or f"answer {number}"}
    return sample(f"q{number}", value or ("C" if number % 5 < 4 else "I"), output=output, **fields)


def read(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write(rows, path="labels.csv", **dialect):
    with open(path, "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


@pytest.fixture
def rows(verdict, tmp_path, monkeypatch):
    """A labelled sheet of 100 of the 500 cases in log.json."""
    monkeypatch.chdir(tmp_path)
    write_log("log.json", [judged(number, metadata={"half": "ab"[number % 2]}) for number in range(500)])
    assert verdict("sample", "log.json", "-o", "labels.csv", "--seed", 1).code == 0
    labelled = [{**row, "label": "pass" if truth(row["case"]) else "fail"} for row in read("labels.csv")]
    write(labelled)
    return labelled


@pytest.fixture
def calibrate(verdict):
    return lambda *flags: verdict("calibrate", "log.json", "--labels", "labels.csv", "--json", *flags)


@pytest.fixture
def gate(verdict, calibrate):
    def decide(settings, *flags, evidence="log.json", top=""):
        assert calibrate("-o", "policy/judge.json", *flags).code == 0
        Path("policy/p.toml").write_text(f'{top}\n[[checks]]\nname = "match"\ncalibration = "judge.json"\n{settings}')
        return verdict("gate", evidence, "--policy", "policy/p.toml", "--json")

    return decide


def test_a_sheet_is_the_same_whatever_the_judge_said(verdict, rows):
    write_log("other.json", [judged(n, "I", metadata={"half": "ab"[n % 2]}) for n in range(500)])
    verdict("sample", "other.json", "-o", "other.csv", "--seed", 1)
    assert read("other.csv") == [{**row, "label": ""} for row in rows]
    assert list(rows[0]) == ["case", "input", "target", "answer", "label", "note", "key"]


def test_a_sheet_is_never_overwritten(verdict, rows):
    assert verdict("sample", "log.json", "-o", "labels.csv").code == 2
    assert verdict("calibrate", "log.json", "--labels", "labels.csv", "-o", "labels.csv").code == 2
    assert read("labels.csv") == rows


@pytest.mark.parametrize("text", ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", " =1", "\n=1"])
def test_cells_that_a_spreadsheet_would_run_stay_text(verdict, tmp_path, text):
    log = write_log(
        tmp_path / "log.json", [sample(text, input=text, output={"completion": text}, metadata={"b": text})]
    )
    verdict("sample", log, "-o", tmp_path / "s.csv", "--show", "b")
    [row] = read(tmp_path / "s.csv")
    assert row["case"] == row["input"] == row["answer"] == row["metadata.b"] == "'" + text


def test_a_lenient_judge_is_measured_and_corrected(rows, calibrate, verdict):
    found = calibrate().json
    lenient = {row["case"] for row in rows if int(row["case"][1:]) % 5 == 3}
    assert {item["case"] for item in found["disagreements"]} == lenient
    assert (found["agreed"], found["compared"], found["false_fail_rate"]["value"]) == (100 - len(lenient), 100, 0)
    assert found["false_pass_rate"]["value"] == len(lenient) / sum(row["label"] == "fail" for row in rows)
    low, high = found["corrected_pass_rate"]["interval"]
    assert low < 0.6 < high < found["judged_pass_rate"]["value"] == 0.8
    assert f"agrees with {found['agreed']} of 100" in verdict("calibrate", "log.json", "--labels", "labels.csv").out


def test_labels_read_the_same_as_a_spreadsheet_saves_them(rows, calibrate):
    clean = calibrate().json
    words = {"pass": " TRUE", "fail": "No. "}
    saved = [{"Key": r["key"], "Case": "1.2E+7", " LABEL": words[r["label"]], "mine": ""} for r in reversed(rows)]
    write(saved, delimiter=";")
    Path("labels.csv").write_text("\ufeffMy labels;;;\n;;;\n" + Path("labels.csv").read_text() + ";;;\n")
    assert calibrate().json == clean


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda rows: [{**row, "label": ""} for row in rows], "has no labels"),
        (lambda rows: [{**rows[0], "label": "mostly"}], "line 2: the label 'mostly'"),
        (lambda rows: [{**rows[0], "label": label} for label in ("pass", "fail")], "both pass and fail"),
        (lambda rows: [*rows, {**rows[0], "key": ""}], "key is missing"),
        (lambda rows: [*rows, {**rows[0], "key": "k2" + rows[0]["key"][2:]}], "another sample"),
        (lambda rows: [{"case": "q1", "grade": "pass"}], "no column named label"),
        (lambda rows: [{"id": "q9000", "label": "pass"}], "no case 'q9000'"),
        (lambda rows: [{"id": "q1", "label": "pass", "answer": "another"}], "not this run's"),
    ],
)
def test_unusable_labels_name_their_cause(rows, calibrate, change, problem):
    write(change(rows))
    printed = calibrate()
    assert printed.code == 2
    assert problem in printed.err


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ("min_pass_rate = 0.75", 0),
        ("min_pass_rate = 0.75\ncorrected_rate = true", 1),
        ("min_pass_rate = 0.6\ncorrected_rate = true", 2),
        ("min_pass_rate = 0.45\ncorrected_rate = true", 0),
        ("min_pass_rate = 0.75\nmin_agreement = 0.65", 0),
        ("min_pass_rate = 0.85\nmin_agreement = 0.65", 1),
        ("min_pass_rate = 0.75\nmin_agreement = 0.95", 2),
        ("min_pass_rate = 0.85\nmin_agreement = 0.95", 2),
        ("critical = true\ncorrected_rate = true", 2),
    ],
)
def test_a_policy_gates_on_the_corrected_rate_or_the_agreement(rows, gate, settings, code):
    assert gate(settings).code == code


def test_every_view_shows_the_corrected_rate(rows, gate, calibrate, verdict):
    [counted] = gate("min_pass_rate = 0.75\ncorrected_rate = true").json["measurements"]
    rate, (lower, upper) = counted["corrected_pass_rate"], counted["corrected_interval"]
    assert (counted["pass_rate"], rate) == (0.8, calibrate().json["corrected_pass_rate"]["value"])
    assert lower < rate < upper < 0.75
    printed = verdict("gate", "log.json", "--policy", "policy/p.toml", "--html", "d.html", "--markdown", "d.md")
    for text in (printed.out, Path("d.html").read_text(), Path("d.md").read_text()):
        assert f"{lower:.1%} to {upper:.1%}" in text
    assert gate("min_pass_rate = 0.75").json["measurements"][0]["corrected_pass_rate"] is None


@pytest.mark.parametrize(("least", "code"), [(0.3, 0), (0.6, 2), (0.9, 1)])
def test_a_slice_is_corrected_by_its_own_labels(rows, gate, least, code):
    settings = f'min_pass_rate = 0.3\ncorrected_rate = true\n[[slices]]\ntag = "a"\nmin_pass_rate = {least}'
    assert gate(settings, top='tag_keys = ["half"]').code == code


@pytest.mark.parametrize("least", [0.1, 0.99])
@pytest.mark.parametrize(
    ("answer", "spec", "code"),
    [
        ("changed", {}, "calibration_answers"),
        (None, {"scorers": [{"name": "match", "options": {"location": "any"}}]}, "calibration_judge"),
        (None, {"packages": {"inspect_ai": "0.3.300"}}, "calibration_judge"),
    ],
)
def test_a_changed_judge_or_answer_is_indeterminate(rows, gate, least, answer, spec, code):
    said = {rows[0]["case"]: answer}
    again = [judged(n, answer=said.get(f"q{n}"), metadata={"half": "ab"[n % 2]}) for n in range(500)]
    printed = gate(f"min_pass_rate = {least}\ncorrected_rate = true", evidence=write_log("new.json", again, **spec))
    assert (printed.code, [finding["code"] for finding in printed.json["findings"]]) == (2, [code])


@pytest.mark.parametrize(
    "rule", ["corrected_rate = true\nmin_pass_rate = 0.75", "min_agreement = 0.9\nmin_pass_rate = 0"]
)
@pytest.mark.parametrize("keep", [("key", "label"), ("case", "label")])
def test_hand_picked_labels_never_accept(rows, gate, rule, keep):
    write([{name: row[name] for name in keep} for row in rows if row["label"] == "pass"])
    assert gate(rule).code == 2


def test_other_labels_count_once_they_are_vouched_for_or_cover_every_case(rows, gate, calibrate):
    write([{"id": row["case"], "label": row["label"]} for row in rows])
    assert calibrate().json["corrected_pass_rate"] is None
    assert gate("min_pass_rate = 0.45\ncorrected_rate = true", "--assume-random").code == 0
    write([{"id": f"q{number}", "label": int(truth(f"q{number}"))} for number in range(500)])
    assert gate("min_pass_rate = 0.6\ncorrected_rate = true\nmin_agreement = 0.8").code == 0
    assert gate("min_pass_rate = 0.601\ncorrected_rate = true").code == 1


@pytest.mark.parametrize(
    ("least", "spec", "code"),
    [(0.6, {}, 0), (0.95, {}, 2), (0.6, {"scorers": [{"name": "match", "options": {"location": "any"}}]}, 2)],
)
def test_a_judges_agreement_holds_for_its_later_runs(rows, gate, least, spec, code):
    later = write_log("new.json", [judged(n, answer=f"other words {n}") for n in range(500)], **spec)
    assert gate(f"min_agreement = {least}\nmin_pass_rate = 0.7", evidence=later).code == code


def test_the_same_words_after_other_tool_calls_are_another_answer(rows, calibrate):
    acted = [{"role": "assistant", "content": "", "tool_calls": [{"function": "delete", "arguments": {}}]}]
    write_log("log.json", [judged(n, metadata={"half": "ab"[n % 2]}, messages=acted) for n in range(500)])
    assert "not this run's" in calibrate().err


@pytest.mark.parametrize(("agreement", "location", "code"), [(0.5, None, 1), (0.99, None, 2), (0.5, "any", 2)])
def test_a_judge_that_its_calibration_does_not_vouch_for_shows_no_regression(
    rows, gate, verdict, agreement, location, code
):
    gate(f"min_pass_rate = 0\nmin_agreement = {agreement}")
    scorers = [{"name": "match", "options": {"location": location}}]
    for name, value in (("before.json", "C"), ("after.json", None)):
        write_log(name, [judged(n, value, metadata={"half": "ab"[n % 2]}) for n in range(500)], scorers=scorers)
    assert verdict("gate", "after.json", "--baseline", "before.json", "--policy", "policy/p.toml").code == code
    compared = verdict("compare", "before.json", "after.json", "--policy", "policy/p.toml", "--fail-on-regression")
    assert (compared.code, "incomparable" in compared.out) == (code, code == 2)


def test_stored_figures_decide_nothing(rows, gate, verdict):
    gate("min_pass_rate = 0.75\ncorrected_rate = true")
    stored = json.loads(Path("policy/judge.json").read_text())
    stored["corrected_pass_rate"] = {"value": 1.0, "interval": [1.0, 1.0], "cases": 500}
    Path("policy/judge.json").write_text(json.dumps(stored))
    assert verdict("gate", "log.json", "--policy", "policy/p.toml").code == 1


def test_a_case_fails_if_any_epoch_is_labelled_fail(verdict, tmp_path, monkeypatch, calibrate):
    monkeypatch.chdir(tmp_path)
    write_log("log.json", [judged(number, epoch=epoch) for number in range(3) for epoch in (1, 2)], epochs=2)
    verdict("sample", "log.json", "-o", "labels.csv")
    labels = {("q1", "2"): "fail", ("q2", "1"): ""}
    write([{**row, "label": labels.get((row["case"], row["epoch"]), "pass")} for row in read("labels.csv")])
    found = calibrate().json
    assert (found["compared"], found["agreed"], found["findings"][0]["cases"]) == (2, 1, ["q2"])


def test_a_calibration_in_the_first_format_still_gates(verdict):
    assert Calibration.load(STORED / "v1.json").compared == 30
    assert verdict("gate", STORED / "log.json", "--policy", STORED / "policy.toml").code == 0


def test_another_format_is_refused(tmp_path):
    (tmp_path / "v2.json").write_text((STORED / "v1.json").read_text().replace("calibration/v1", "calibration/v2"))
    with pytest.raises(ValueError, match="this release reads"):
        Calibration.load(tmp_path / "v2.json")


def test_llmbar_gives_its_published_agreements_and_kappas(verdict, public, tmp_path):
    pairs = [json.loads(line) for line in (public / "llmbar" / "llmbar.jsonl").read_text().splitlines()]
    labels = write_rows(tmp_path / "labels.jsonl", [{"id": p["id"], "label": str(p["label"]) == "1"} for p in pairs])
    for name, expected in json.loads((public / "llmbar" / "expected.json").read_text())["judges"].items():
        orders = [
            {order: {"1": "C", "2": "I"}.get(str(v["winner"])) for order, v in p["judges"][name].items()} for p in pairs
        ]
        log = write_log(tmp_path / "log.json", [sample(p["id"], scores=s) for p, s in zip(pairs, orders, strict=True)])
        found = verdict(
            "calibrate", log, "--labels", labels, "--check", "original", "--swapped", "swapped", "--json"
        ).json
        unparsed = expected["unparsed_original"]
        assert (found["agreed"], found["compared"]) == (expected["agree_original"], 419 - unparsed)
        assert found["kappa"]["value"] == pytest.approx(expected["kappa_original"], abs=0.01 if unparsed else 0.00005)
        assert found["order_bias"]["consistent"] == pytest.approx(expected["order_consistent"], abs=unparsed)


@pytest.mark.parametrize(("answer", "code"), [("answer  1", 0), ("answer 2", 2)])
def test_a_label_without_a_key_holds_only_for_the_answer_beside_it(rows, calibrate, answer, code):
    write([{"id": "q1", "answer": answer, "label": "pass"}])
    assert calibrate().code == code


def test_a_label_on_a_case_that_the_judge_did_not_measure_is_noted(calibrate):
    write_log("log.json", [judged(0), judged(1), judged(2, scores={})])
    write([{"id": f"q{number}", "label": "pass"} for number in range(3)])
    assert [note["cases"] for note in calibrate().json["findings"] if note["code"] == "unjudged"] == [["q2"]]


def test_a_case_without_an_answer_is_not_drawn(verdict):
    write_log("log.json", [judged(0), judged(1, store={NO_OUTPUT_KEY: True}), judged(2, error="boom")])
    assert verdict("sample", "log.json", "-o", "labels.csv").code == 0
    assert [row["case"] for row in read("labels.csv")] == ["q0"]


def test_a_drawn_sheet_overrules_the_judge_on_its_own_answers(verdict):
    write_log("log.json", [judged(4)])
    assert verdict("sample", "log.json", "-o", "labels.csv").code == 0
    write([{"key": row["key"], "case": row["case"], "label": "pass"} for row in read("labels.csv")])
    assert verdict("gate", "log.json", "--overrides", "labels.csv").code == 0
    write_log("log.json", [judged(4, answer="another")])
    assert verdict("gate", "log.json", "--overrides", "labels.csv").code == 1
