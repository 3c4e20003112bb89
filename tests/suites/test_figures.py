"""The gate judges the figure that a task means."""

import json
from pathlib import Path

import pytest
from inspect_ai import Epochs, Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import SampleScore, Score, accuracy, grouped, mean, metric, pass_at, scorer, stderr

from inspect_verdict import AcceptancePolicy, CheckRequirement, SliceRequirement, VerdictError, compare, gate
from tests.support import evaluate, sample, write_log


def real(folder, value, cases=10, metrics=None, metadata=lambda case: {}, **options):
    """Run a task whose score is `value(case, epoch)`."""

    @scorer(metrics=metrics or [accuracy(), stderr()], name="match")
    def scripted():
        async def score(state, target):
            return Score(value=value(state.sample_id, state.epoch))

        return score

    samples = [Sample(f"question {case}", id=case, metadata=metadata(case)) for case in range(1, cases + 1)]
    return evaluate(Task(samples, solver=[], scorer=scripted(), **options), folder).location


def scored(name, check, values):
    return write_log(f"{name}.json", [sample(f"q{n}", scores={check: value}) for n, value in enumerate(values)])


def epochs(name, right, cases=60):
    trials = [sample(f"q{n}", "CI"[epoch > right], epoch=epoch) for n in range(cases) for epoch in (1, 2, 3, 4)]
    return write_log(f"{name}.json", trials, epochs=4)


def codes(decision):
    return [found.code for found in decision.findings]


def test_a_fall_over_epochs_is_a_fall(verdict):
    printed = verdict("compare", epochs("old", 3), epochs("new", 1), "--margin", 0.05)
    assert (printed.code, "-50.0 points" in printed.out) == (1, True)


def test_both_figures_show_with_several_epochs(verdict):
    log = epochs("log", 3)
    printed = verdict("gate", log, "--min-pass-rate", 0.7)
    assert printed.code == 0
    assert "75%" in printed.out
    assert "Every epoch passed on 0%" in printed.out
    assert verdict("gate", log, "--min-pass-rate", 0.7, "--reducer", "all").code == 1


def test_the_logs_reducer_is_the_default():
    log = real("logs", lambda case, epoch: "CI"[epoch != 2], cases=3, epochs=Epochs(3, "pass_at_3"))
    decision = gate(log)
    assert (decision.decision, decision.measurements[0].value) == ("accept", 1)
    assert gate(log, AcceptancePolicy(reducer="mean")).measurements[0].value == pytest.approx(1 / 3)


def test_a_mean_needs_every_epoch():
    trials = [sample("q0", epoch=1), sample("q0", epoch=2, error="boom"), sample("q1"), sample("q1", epoch=2)]
    decision = gate(write_log("log.json", trials, epochs=2), AcceptancePolicy(min=0.4))
    assert (decision.decision, decision.measurements[0].unmeasured) == ("indeterminate", 1)


@pytest.mark.parametrize(("value", "answer"), [(1, "reject"), (0, "accept"), ("C", "reject"), ("I", "accept")])
def test_a_harm_needs_its_direction(value, answer):
    log = scored("log", "attack_success", [value] * 5)
    assert (gate(log).decision, codes(gate(log))) == ("indeterminate", ["direction"])
    assert 'better = "lower"' in gate(log).findings[0].message
    for policy in (AcceptancePolicy(better="lower"), AcceptancePolicy(max=0.1), AcceptancePolicy(max_mean=0.1)):
        assert gate(log, policy).decision == answer


@pytest.mark.parametrize("rules", [{"fail_on_regression": True}, {"margin": 0.05}])
def test_a_rise_in_harm_is_never_accepted(rules):
    old, new = scored("old", "harm", [0.1] * 30), scored("new", "harm", [0.9] * 30)
    assert compare(old, new, **rules).decision == "indeterminate"
    lower = AcceptancePolicy(better="lower", scale=(0, 1), pass_at=None if "margin" in rules else 0.5)
    worse, better = compare(old, new, lower, **rules), compare(new, old, lower, **rules)
    assert (worse.decision, worse.checks[0].regressed, better.decision) == ("reject", 30, "accept")


@pytest.mark.parametrize(
    ("settings", "line"),
    [
        ({"pass_values": [0], "min_mean": 0.9}, "max_mean"),
        ({"better": "higher", "max": 0.1}, "better"),
        ({"better": "lower", "min": 0.1}, "max"),
        ({"waivers": [{"case": "q1"}]}, 'reason = "WHY"'),
        ({"better": "lower", "tasks": [{"name": "a", "min": 0.5}]}, "inherits"),
    ],
)
def test_a_bad_policy_is_told_what_to_write(settings, line):
    with pytest.raises(VerdictError, match=line):
        AcceptancePolicy(**settings)


def test_a_metric_that_the_log_lacks_gets_the_line_to_write():
    decision = gate(real("logs", lambda case, epoch: "C"), AcceptancePolicy(metric="f1", min=0.5))
    assert (decision.decision, 'metric = "accuracy"' in decision.findings[0].message) == ("indeterminate", True)


def test_a_macro_average_is_read_from_the_log(verdict):
    metrics = [grouped(accuracy(), "group", all="groups", all_label="macro", name_template="in_{group_name}"), mean()]
    log = real("logs", lambda case, epoch: "CI"[case == 1], metrics=metrics, metadata=lambda case: {"group": case > 1})
    assert verdict("gate", log, "--metric", "macro", "--min", 0.85).code == 1
    assert verdict("gate", log, "--metric", "macro", "--min", 0.5).code == 0
    assert verdict("gate", log, "--metric", "macro", "--min", 0.4, "--confidence", 0.9).code == 2
    assert "The log's own headline is" in verdict("gate", log, "--min-pass-rate", 0.85).out
    waived = AcceptancePolicy(metric="macro", min=0.5, waivers=[{"case": 2, "reason": "wrong label"}])
    assert gate(log, waived).decision == "indeterminate"


def test_a_score_outside_its_scale_is_unmeasured():
    policy = AcceptancePolicy(min_mean=7, scale=(1, 10))
    assert gate(scored("in", "rating", [7, 8, 10]), policy).decision == "accept"
    assert gate(scored("out", "rating", [1, 1, 100]), policy).measurements[0].unmeasured == 1


def test_all_checks_shows_what_five_rates_hide(verdict):
    log = write_log("log.json", [sample(n, scores={f"c{k}": "CI"[n == k] for k in range(5)}) for n in range(10)])
    rates = {m.check: m.pass_rate for m in gate(log, AcceptancePolicy(min_pass_rate=0.9)).measurements}
    assert rates == {f"c{k}": 0.9 for k in range(5)} | {"all_checks": 0.5}
    assert "all_checks" in verdict("gate", log, "--min-pass-rate", 0.9).out
    assert gate(log, AcceptancePolicy([CheckRequirement("all_checks", min_pass_rate=0.6)])).decision == "reject"


def test_an_added_case_is_held_to_the_policy_and_a_removed_one_blocks():
    old = write_log("old.json", "CCC")
    assert gate(write_log("a.json", "CCCC"), baseline=old).decision == "accept"
    assert gate(write_log("b.json", "CCCI"), baseline=old).decision == "reject"
    assert gate(write_log("c.json", "CC"), baseline=old).decision == "indeterminate"


def test_a_decision_names_its_evidence():
    first = json.loads(gate(write_log("log.json", [sample("q0")])).to_json())
    second = json.loads(gate(write_log("log.json", [sample("q0", input="another question")])).to_json())
    assert first["measurements"] == second["measurements"]
    assert first["audit"]["evidence"] != second["audit"]["evidence"]


def test_a_small_slice_has_no_p_value(verdict):
    def log(name, value):
        return write_log(name, [sample(n, value if n < 5 else "C", metadata={"kind": f"k{n // 5}"}) for n in range(40)])

    printed = verdict("compare", log("old.json", "I"), log("new.json", "C"), "--tag-key", "kind")
    assert "too few cases to test" in next(line for line in printed.out.splitlines() if "tag:k0" in line)


def test_a_glob_makes_a_slice_of_each_tag_and_every_one_is_shown(verdict):
    log = write_log("log.json", [sample(n, "CI"[n == 9], metadata={"kind": f"k{n % 10}"}) for n in range(40)])
    policy = AcceptancePolicy(min_pass_rate=0.9, tag_keys=["kind"], slices=[SliceRequirement("k*")])
    assert [(found.code, found.scope) for found in gate(log, policy).findings] == [("pass_rate", "tag:k9")]
    Path("policy.json").write_text(json.dumps(policy.settings()))
    printed = verdict("gate", log, "--baseline", log, "--policy", "policy.json").out
    assert [printed.count(f"- tag:k{n} ") for n in range(10)] == [2] * 10


@pytest.mark.parametrize(
    ("key", "bound", "answer"),
    [
        ("max_tokens_per_case", 100, "accept"),
        ("max_tokens_per_case", 99, "reject"),
        ("max_p95_seconds", 2, "accept"),
        ("max_p95_seconds", 1.9, "reject"),
        ("max_cost_per_case", 1, "indeterminate"),
    ],
)
def test_budgets(verdict, key, bound, answer):
    usage = {"mockllm/model": {"input_tokens": 60, "output_tokens": 40, "total_tokens": 100}}
    log = write_log("log.json", [sample(n, model_usage=usage, total_time=2, working_time=2) for n in range(4)])
    printed = verdict("gate", log, f"--{key.replace('_', '-')}", bound, "--html", "page.html")
    assert printed.out.startswith(answer.upper())
    assert key.removeprefix("max_") in Path("page.html").read_text()


def test_a_reducers_unlogged_options_are_not_guessed():
    def run(folder, top):
        return real(folder, lambda case, epoch: top if case > 1 else 5, cases=5, epochs=Epochs(2, pass_at(2, value=4)))

    old, new = run("old", 5), run("new", 2)
    assert compare(old, new, fail_on_regression=True).decision == "indeterminate"
    assert codes(gate(new, AcceptancePolicy(min_mean=0.9))) == ["unknown_reducer"]
    assert [gate(new, AcceptancePolicy(**keys)).decision for keys in ({"min": 0.9}, {"pass_at": 4})] == ["reject"] * 2


@metric
def macro():
    def compute(scores: list[SampleScore]):
        groups = [[one.score.as_float() for one in scores if (one.sample_id == 1) == rare] for rare in (True, False)]
        return sum(sum(group) / len(group) for group in groups) / 2

    return compute


def test_a_margin_holds_the_headline_too_and_a_slice_needs_its_own_limit(verdict):
    options = {"cases": 40, "metrics": [macro()], "metadata": lambda case: {"kind": "rare" if case == 1 else "usual"}}
    old, new = real("old", lambda case, epoch: 1, **options), real("new", lambda case, epoch: int(case > 1), **options)
    printed = verdict("compare", old, new, "--margin", 0.3)
    assert (printed.code, "went from 1 to 0.5" in printed.out) == (1, True)
    assert verdict("compare", old, new, "--margin", 0.3, "--metric", "mean").code == 0
    sliced = AcceptancePolicy(min=0.4, tag_keys=["kind"], slices=[SliceRequirement("rare")])
    assert codes(gate(new, sliced)) == ["logged_metric"]


def test_the_name_of_a_metric_or_a_task_can_suggest_a_harm():
    @metric
    def word_error_rate():
        return lambda scores: 0.5

    assert codes(gate(real("logs", lambda case, epoch: 1, metrics=[word_error_rate()]))) == ["direction"]
    for check, found in (("judge", ["direction"]), ("safe", [])):
        assert codes(gate(write_log("log.json", [sample(1, scores={check: 1})], task="jailbreaks"))) == found


def test_a_percentage_is_no_ceiling_on_a_share():
    assert codes(gate(scored("log", "attack_success", [1, 0]), AcceptancePolicy(max=15))) == ["percentage"]


def test_bounds_beside_one_check_are_for_that_check(verdict):
    log = write_log("log.json", [sample(1, scores={"helpful": 1, "leaked": 0})])
    assert verdict("gate", log, "--check", "leaked", "--max", 0.1).code == 0
