"""Which cases a policy expects of a run that came from a manifest."""

import dataclasses
from datetime import UTC, datetime

import pytest

from inspect_verdict import AcceptancePolicy, CaseManifest, Columns, Report, VerdictError, Waiver, compare, gate
from inspect_verdict.decide import LoadedPolicy, decide
from inspect_verdict.evidence.records import Unstarted
from inspect_verdict.runtime.samples import manifest_dataset
from tests.decide.rules.notation import answer_of
from tests.support import counts, sample, write_log, write_rows


@pytest.fixture
def freeze(tmp_path):
    """Write m.json, whose split `test` has this many cases, and give a function that logs some of them."""

    def write(cases):
        for split, size in (("test", cases), ("dev", 2)):
            rows = [{"id": f"{split}{n}", "q": f"{split} {n}", "doc": f"{split}{n // 2}"} for n in range(size)]
            write_rows(tmp_path / "data" / f"{split}.jsonl", rows)
        CaseManifest.build(tmp_path / "data", Columns("q", id="id", source_id="doc")).save("m.json")
        dataset = manifest_dataset("m.json", "test")

        def log(name, ran=cases, planned=None, size=cases, **spec):
            samples = [sample(case.id, metadata=case.metadata) for case in dataset][:ran]
            ids = [case.id for case in dataset][: planned or ran]
            about = {"samples": size, "sample_ids": ids, "location": dataset.location}
            return write_log(f"{name}.json", samples, dataset=about, **spec)

        return log

    return write


def answer(log, **keys):
    return answer_of(gate(log, AcceptancePolicy(**keys)))


def unrun(log, **keys):
    return [found.cases for found in gate(log, AcceptancePolicy(**keys)).findings if found.code == "not_run"]


def test_a_log_that_names_its_manifest_is_held_to_the_whole_split(freeze):
    log = freeze(4)("cut", ran=2, size=2)
    assert (counts(gate(log)), unrun(log)) == ((2, 0, 2), [("test2", "test3")])


def test_a_manifest_that_has_changed_names_no_case(freeze):
    log = freeze(4)("cut", ran=2)
    freeze(5)
    assert (counts(gate(log)), unrun(log)) == ((2, 0, 2), [()])


@pytest.mark.parametrize("pin", [{}, {"manifest": "m.json"}])
def test_a_subset_expects_only_what_was_planned(freeze, pin):
    log = freeze(4)("cut", ran=1, planned=2)
    assert unrun(log, allow_subset=True, **pin) == [("test1",)]
    assert counts(gate(log, AcceptancePolicy(allow_subset=True, **pin))) == (1, 0, 1)


def test_a_split_without_a_manifest_must_be_the_one_that_the_log_names(freeze):
    log = freeze(2)("whole")
    assert [answer(log, split=split) for split in ("test", "dev")] == ["accept", "indeterminate other_case"]


def test_a_manifests_sources_serve_as_a_source_key(freeze):
    decision = gate(freeze(4)("whole"), AcceptancePolicy(source_key="source_id"))
    assert (decision.decision, decision.measurements[0].sources) == ("accept", 2)


@pytest.mark.parametrize(
    ("top", "own"),
    [
        ({"manifest": "m.json", "split": "tset"}, {}),
        ({"split": "tset"}, {"manifest": "m.json"}),
        ({"manifest": "m.json"}, {"split": "tset"}),
    ],
)
def test_a_split_that_a_tasks_manifest_lacks_is_refused_before_any_run(freeze, top, own):
    freeze(2)
    with pytest.raises(VerdictError, match="tset"):
        LoadedPolicy.load(AcceptancePolicy(**top, tasks=[{"name": "quiz", **own}]))


def test_a_top_level_split_that_every_task_replaces_need_not_exist(freeze):
    log = freeze(2)("whole")
    assert answer(log, manifest="m.json", split="tset", tasks=[{"name": "quiz", "split": "test"}]) == "accept"


def test_a_baseline_on_an_earlier_manifest_is_read_by_its_own_cases(freeze):
    old, new = freeze(2)("old"), freeze(4)("new")
    assert answer_of(gate(new, AcceptancePolicy(manifest="m.json"), old)) == "accept"


def test_a_baseline_on_the_same_manifest_is_held_to_it(freeze):
    log, policy = freeze(4), AcceptancePolicy(manifest="m.json")
    compared = compare(log("old", ran=2, size=2), log("new"), policy, fail_on_regression=True)
    assert answer_of(compared) == "indeterminate baseline_not_run"


def test_a_waiver_holds_through_its_last_day():
    report = Report.load(write_log("log.json", "CI"))
    policy = AcceptancePolicy(waivers=(Waiver("q1", "Old.", until="2027-06-30"),))
    days = (datetime(2027, 6, 30, 23, 59, tzinfo=UTC), datetime(2027, 7, 1, tzinfo=UTC))
    assert [decide(report, LoadedPolicy.load(policy, time=day), None).decision for day in days] == ["accept", "reject"]


@pytest.mark.parametrize(
    ("task", "model", "expected"),
    [
        ("late", "mockllm/model", "indeterminate task_not_run"),
        ("late", "other", "accept"),
        ("extra", "mockllm/model", "accept"),
    ],
)
def test_a_task_that_never_started_blocks_unless_it_would_not_count(task, model, expected):
    report = dataclasses.replace(Report.load(write_log("log.json", "C")), unstarted=(Unstarted(task, model, ()),))
    tasks = [{"name": "extra", "advisory": True}, {"name": "*"}]
    assert answer(report, model="mockllm/*", tasks=tasks) == expected


def test_an_empty_baseline_is_no_baseline():
    assert "no_runs" in answer_of(gate(write_log("log.json", "C"), None, Report((), {})))


def test_a_run_with_no_scorer_measured_nothing():
    log = write_log("log.json", [sample("q0", scores={})])
    log.write_text(log.read_text().replace('[{"name": "match", "options": {}}]', "[]"))
    assert answer(log) == "indeterminate no_checks"
