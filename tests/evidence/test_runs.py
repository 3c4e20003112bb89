import shutil

import inspect_ai
import pytest
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import solver

from inspect_verdict import AcceptancePolicy, Report, VerdictError
from tests.support import counts, evaluate, sample, write_log

TRIES = []


@inspect_ai.task
def fails_once():
    @solver
    def flaky():
        async def solve(state, generate):
            TRIES.append(state.sample_id)
            if state.sample_id == "b" and TRIES.count("b") == 1:
                raise RuntimeError("first try")
            return await generate(state)

        return solve

    samples = [Sample("q" + name, target="model", id=name) for name in "ab"]
    return inspect_ai.Task(samples, solver=flaky(), scorer=match())


def test_a_real_retry_is_one_run_and_its_last_log_alone_still_shows_the_error(tmp_path):
    first = evaluate(fails_once(), tmp_path, max_samples=1)
    [last] = inspect_ai.eval_retry(first, log_dir=str(tmp_path), display="none")
    for evidence in (tmp_path, last.location):
        report = Report.load(evidence)
        [run] = report.runs
        assert [(a.case_id, a.result.errored) for a in run.attempts] == [("a", False), ("b", True), ("b", False)]
        assert counts(AcceptancePolicy().evaluate(report)) == (1, 0, 1)
        assert AcceptancePolicy(trial_scope="final_attempt").evaluate(report).decision == "accept"


def chain(folder, *logs):
    for number, (status, samples) in enumerate(logs):
        created = f"2027-01-01T00:00:0{number}+00:00"
        write_log(folder / f"{9 - number}.json", samples, status=status, task_id="one", created=created)
    return Report.load(folder)


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        (sample("a", "I"), (0, 1, 0)),
        (sample("a", error="boom"), (0, 0, 1)),
        (sample("a", "I", invalidation={"author": "test"}), (0, 0, 1)),
        (sample("a", error="CancelledError()"), (1, 0, 0)),
    ],
)
def test_an_earlier_attempt_counts_unless_it_was_cancelled(tmp_path, earlier, expected):
    report = chain(tmp_path, ("error", [earlier]), ("success", [sample("a")]))
    assert counts(AcceptancePolicy().evaluate(report)) == expected
    assert counts(AcceptancePolicy(trial_scope="final_attempt").evaluate(report)) == (1, 0, 0)


def test_a_run_finished_only_if_its_last_log_did(tmp_path):
    assert not chain(tmp_path, ("success", [sample("a")]), ("cancelled", [sample("b")])).runs[0].info.finished


def test_a_copy_of_a_log_counts_once(tmp_path):
    shutil.copy(write_log(tmp_path / "a.json", ["C", "I"]), tmp_path / "b.json")
    assert [len(run.attempts) for run in Report.load(tmp_path).runs] == [2]


@pytest.mark.parametrize("name", ["a.json", "z.json"])
def test_an_invalidation_in_either_copy_holds(tmp_path, name):
    log = write_log(tmp_path / "m.json", ["C"])
    (tmp_path / name).write_text(log.read_text().replace('"epoch": 1', '"epoch": 1, "invalidation": {"author": "x"}'))
    assert counts(AcceptancePolicy().evaluate(Report.load(tmp_path))) == (0, 0, 1)


@pytest.mark.parametrize(("old", "new"), [('"I"', '"C"'), ('"options": {}', '"options": {"lenient": true}')])
def test_differently_scored_copies_are_ambiguous(tmp_path, old, new):
    (tmp_path / "b.json").write_text(write_log(tmp_path / "a.json", ["I"]).read_text().replace(old, new))
    with pytest.raises(VerdictError, match=r"a\.json and .*b\.json .* ambiguous"):
        Report.load(tmp_path)


def test_latest_keeps_the_newest_run_of_each_task_and_model(verdict, tmp_path):
    write_log(tmp_path / "old.json", ["I"], created="2027-01-01T09:00:00+05:00")
    write_log(tmp_path / "new.json", ["C"], created="2027-01-01T05:00:00+00:00")
    assert (verdict("gate", tmp_path).code, verdict("gate", tmp_path, "--latest").code) == (1, 0)
    write_log(tmp_path / "other.json", [sample("a", error="boom")], model="mockllm/other")
    assert (verdict("gate", tmp_path).code, verdict("gate", tmp_path, "--latest").code) == (1, 2)
