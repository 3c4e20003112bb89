"""A retry that numbers its cases anew."""

import pytest

from inspect_verdict import AcceptancePolicy, Report
from tests.support import answers, counts, evaluate, sample, write_log


def chain(folder, *orders, shuffled=True):
    """A log for each order of letters. A letter is a question, and capitals fail."""
    for number, order in enumerate(orders):
        samples = [sample(n, "I" if letter.isupper() else "C", input=letter) for n, letter in enumerate(order, 1)]
        dataset = {"samples": len(order), "sample_ids": list(range(1, len(order) + 1)), "shuffled": shuffled}
        created = f"2027-01-0{number + 1}T00:00:00+00:00"
        write_log(folder / f"{number}.json", samples, task_id="one", created=created, dataset=dataset)
    return Report.load(folder)


@pytest.mark.parametrize(
    ("orders", "shuffled", "expected"),
    [
        (("Abcd", "bcdA", "cAdb"), True, (3, 1, 0)),
        (("Abcd", "bcdA"), False, (3, 1, 0)),
        (("AAbc", "bAcA"), True, (2, 2, 0)),
        (("Ab", "cD"), True, (2, 2, 0)),
        (("Ab", "cb"), False, (1, 1, 0)),
    ],
)
def test_attempts_follow_their_question(tmp_path, orders, shuffled, expected):
    assert counts(AcceptancePolicy().evaluate(chain(tmp_path, *orders, shuffled=shuffled))) == expected


def test_a_shuffled_retry_neither_spreads_failures_nor_regresses(tmp_path, verdict):
    from inspect_ai import Task, eval_retry, task
    from inspect_ai.dataset import MemoryDataset, Sample
    from inspect_ai.scorer import includes

    seeds, outages = iter(range(9)), [RuntimeError("outage")]

    @task
    def renumbered():
        dataset = MemoryDataset([Sample(f"q{n}", target="no" if n < 3 else "yes") for n in range(12)])
        dataset.shuffle(next(seeds))
        script = {n: outages.pop() if outages and s.input == "q11" else "yes" for n, s in enumerate(dataset, 1)}
        return Task(dataset, solver=answers(script), scorer=includes(), continue_on_fail=True)

    logs, report = tmp_path / "logs", tmp_path / "report"
    eval_retry(evaluate(renumbered(), logs), log_dir=str(logs), display="none")
    evaluate(renumbered(), tmp_path / "baseline")
    assert verdict("import", logs, "-o", report).code == verdict("verify", report).code == 0
    for evidence in (logs, report):
        [counted] = verdict("gate", evidence, "--json").json["measurements"]
        assert (counted["passed"], counted["failed"], counted["causes"]) == (8, 3, {"earlier_error": 1})
        assert verdict("compare", tmp_path / "baseline", evidence, "--json").json["checks"][0]["regressed"] == 0
        loaded = Report.load(evidence)
        assert len({(a.case_id, detail.input) for a, detail in loaded.details(loaded.runs[0].attempts)}) == 12
