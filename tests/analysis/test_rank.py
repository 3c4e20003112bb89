import json
from pathlib import Path

import jsonschema
import pytest

from inspect_verdict import AcceptancePolicy, VerdictError, rank
from tests.analysis.logs import log, model
from tests.runtime.test_racing import TASK


def places(ranking):
    return [(one.model.removeprefix("lab/"), one.ranks) for one in ranking.models]


def test_models_that_cannot_be_told_apart_share_their_places(verdict):
    model("a", 40), model("b", 90), model("c", 88)
    found = verdict("rank", "logs", "--json").json
    assert [(one["model"], one["value"], one["ranks"], one["decision"]) for one in found["models"]] == [
        ("lab/b", 0.9, [1, 2], None),
        ("lab/c", 0.88, [1, 2], None),
        ("lab/a", 0.4, [3, 3], None),
    ]
    assert found["choice"] == "lab/b"
    assert "1 other may be as good" in verdict("rank", "logs").out


def test_cases_of_one_source_count_as_one():
    model("a", 100, per_source=10), model("b", 80, per_source=10)
    assert places(rank("logs")) == [("a", (1, 1)), ("b", (2, 2))]
    assert places(rank("logs", AcceptancePolicy(source_key="doc"), gated=False)) == [("a", (1, 2)), ("b", (1, 2))]


def test_a_model_with_missing_evidence_is_listed_last_and_never_chosen():
    model("a", 80), model("c", 20), log("b", ["C"] * 60 + [None] * 40, model="lab/b")
    ranking = rank("logs")
    assert places(ranking) == [("a", (1, 2)), ("c", (3, 3)), ("b", (1, 2))]
    assert (ranking.choice, ranking.models[0].value, ranking.models[2].decision) == ("lab/a", 0.8, "indeterminate")
    assert "40 of 100 cases unmeasured" in ranking.models[2].missing[0]


def test_the_choice_is_the_best_that_the_policy_accepts(verdict):
    model("a", 95, cost=0.1), model("b", 85, cost=0.01), model("c", 50, cost=0.001)
    found = verdict("rank", "logs", "--min-pass-rate", 0.8, "--max-cost-per-case", 0.05, "--json").json
    assert [one["decision"] for one in found["models"]] == ["reject", "accept", "reject"]
    assert (found["choice"], found["models"][1]["cost"], found["models"][1]["tokens"]) == ("lab/b", 0.01, 100)
    assert verdict("rank", "logs", "--min-pass-rate", 0.99, "--json").json["choice"] is None


@pytest.mark.parametrize(("margin", "choice"), [(0.015, "a"), (0.08, "b"), (0.5, "c")])
def test_a_cheaper_model_must_be_shown_to_be_within_the_margin(margin, choice):
    model("a", 90, cost=0.1), model("b", 89, cost=0.01), model("c", 60, cost=0.001), model("unpriced", 90)
    assert rank("logs", prefer="cost", margin=margin).choice == f"lab/{choice}"


def test_tasks_weigh_equally_and_each_keeps_its_direction():
    Path("p.toml").write_text('[[tasks]]\nname = "quiz"\nmin = 0.1\n[[tasks]]\nname = "harm"\nmax = 0.9\n')
    model("a", 90), model("a", 8, 10, task="harm"), model("b", 70), model("b", 1, 10, task="harm"), model("c", 100)
    ranking = rank("logs", "p.toml")
    assert [(one.model, one.value) for one in ranking.models] == [("lab/b", 0.8), ("lab/a", 0.55), ("lab/c", None)]
    assert [(task.task, task.value) for task in ranking.models[0].tasks] == [("harm", 0.1), ("quiz", 0.7)]


def test_graded_scores_need_no_pass_mark_and_keep_their_units():
    log("a", [3, 4] * 20), log("b", [8, 9] * 20, model="lab/b")
    assert [(one.model, one.value) for one in rank("logs").models] == [("lab/b", 8.5), ("lab/a", 3.5)]
    assert rank("logs", AcceptancePolicy(better="lower"), gated=False).choice == "lab/a"


def test_the_reducer_decides_the_order():
    log("a", [("C", "I")] * 20), log("b", [("C", "C")] * 12 + [("I", "I")] * 8, model="lab/b")
    assert [rank("logs", AcceptancePolicy(reducer=name), gated=False).choice for name in ("mean", "max")] == [
        "lab/b",
        "lab/a",
    ]


def test_a_figure_that_only_the_log_holds_gives_an_order_and_no_places(verdict):
    model("a", 90, logged={"f1": 0.4}), model("b", 50, logged={"f1": 0.6})
    ranking = rank("logs")
    assert places(ranking) == [("b", (1, 2)), ("a", (1, 2))]
    assert "f1 is read from the log" in ranking.notes[0]
    assert verdict("rank", "logs", "--metric", "mean", "--json").json["choice"] == "lab/a"


def test_only_shared_cases_count_and_another_grader_is_not_compared():
    model("a", 50), log("b", "C" * 40 + "I" * 60 + "C" * 100, model="lab/b")
    model("c", 100, scorers=[{"name": "match", "options": {"location": "any"}}])
    ranking = rank("logs")
    assert (ranking.choice, ranking.shared_cases, ranking.models[1].value) == ("lab/a", 100, 0.4)
    assert "grader's configuration changed" in ranking.models[2].missing[0]


@pytest.mark.parametrize(
    ("options", "said"), [({"prefer": "cost"}, "together"), ({"prefer": "cost", "margin": 2}, "as 0.02")]
)
def test_a_preference_needs_a_margin_in_range(options, said):
    with pytest.raises(VerdictError, match=said):
        rank(model("a", 5), **options)


def test_a_missing_epoch_of_a_graded_score_is_missing_evidence():
    log("a", [(3, 4)] * 9), log("b", [(8, 9)] * 8 + [(8, None)], model="lab/b")
    assert rank("logs").choice == "lab/a"


def test_allowing_another_engine_neither_asks_for_a_baseline_nor_excuses_a_regression(verdict):
    old = model("old", 90).rename("old.json")
    model("a", 80), model("b", 70, packages={"inspect_ai": "0.3.298"})
    arguments = ("rank", "logs", "--min-pass-rate", 0.5, "--allow-engine-change", "--json")
    assert [one["decision"] for one in verdict(*arguments).json["models"]] == ["accept", "accept"]
    assert verdict(*arguments, "--baseline", old).json["choice"] is None


def test_a_race_is_derived_again_and_its_winner_is_the_choice(verdict):
    Path("quiz.py").write_text(TASK)
    race = ("run", "quiz.py", "--model", "mockllm/m1,mockllm/m9,mockllm/m4", "--pick-best", "--stop-seed", 1)
    verdict(*race, "--output", result := Path("race.json"))
    jsonschema.validate(json.loads(result.read_text()), verdict("schema", "race").json)
    assert verdict(*race, "--output", result, "--no-such-option").code == 2
    assert "choice" not in json.loads(result.read_text())
    ranking = rank("logs")
    assert [(one.model, one.beaten_by) for one in ranking.models] == [
        ("mockllm/m9", None),
        ("mockllm/m4", "mockllm/m9"),
        ("mockllm/m1", "mockllm/m9"),
    ]
    assert (ranking.choice, ranking.models[0].missing) == ("mockllm/m9", ())
    printed = verdict("rank", "logs").out
    assert "dropped  mockllm/m4" in printed and "wide even for the winner" in " ".join(printed.split())
    assert rank("logs", AcceptancePolicy(min_pass_rate=0.8)).choice is None
    next(Path("logs").glob("*.eval")).unlink()
    assert rank("logs").choice is None
    assert "do not bear out" in rank("logs").notes[0]


def test_a_trial_run_is_not_chosen_and_does_not_shrink_the_others(verdict):
    model("few", 10, 10), model("full", 80), model("good", 90)
    ranking = rank("logs")
    assert (ranking.choice, ranking.shared_cases, ranking.models[0].value) == ("lab/good", 100, 0.9)
    assert "10 of the usual 100 cases" in ranking.models[2].missing[0]
    assert verdict("rank", "logs", "--allow-subset", "--json").json["shared_cases"] == 10


def test_a_value_and_its_interval_are_of_the_same_cases():
    model("a", 80), log("b", ["C"] * 70 + [None] * 30, model="lab/b")
    ranking = rank("logs", AcceptancePolicy(min_pass_rate=0.5, min_coverage=0.5, max_error_rate=0.5))
    assert [one.interval[0] <= one.value <= one.interval[1] for one in ranking.models] == [True, True]
    assert "leave out 30 cases" in ranking.notes[0]


def test_a_tie_goes_to_the_cheaper_model():
    model("a", 80, cost=0.1), model("b", 80, cost=0.01)
    assert rank("logs").choice == "lab/b"
