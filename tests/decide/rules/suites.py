"""One policy for several tasks. Each row is a rule, the answer, the runs, the policy and any baseline."""

from tests.decide.rules.notation import run

ONLY = {"only_compare": True}
A, B, FAILING = run("C", task="a"), run("C", task="b"), run("I", task="b")
OTHER = run("I", task="a", model="other")
TASK_A, TASK_B = '[[tasks]]; name = "a"; ', '[[tasks]]; name = "b"; '
ADVISORY = TASK_B + "advisory = true"
DEFAULTS = 'min = 0.9; tag_keys = ["topic"]; checks = [{name = "b"}, {name = "c"}]; slices = [{tag = "y"}]; '
MINE = 'model = "mockllm/*"; '
STRICT = "[baseline]; fail_on_regression = true; "
WAIVER = '[[waivers]]; reason = "Old."; case = "q1"; '

# fmt: off
EXAMPLES = [
    ("a listed task needs a run", "indeterminate task_not_run", A, TASK_A + TASK_B),
    ("a misspelt task is named", "indeterminate task_not_listed task_not_run",
     run("C", task="math"), '[[tasks]]; name = "maths"'),
    ("an advisory task needs no run", "accept", A, TASK_A + ADVISORY),
    ("an advisory task cannot reject", "accept", [A, FAILING], TASK_A + ADVISORY),
    ("an advisory task cannot accept", "indeterminate only_advisory", B, ADVISORY),
    ("a catch-all needs no run of its own", "accept", A, TASK_A + '[[tasks]]; name = "*"'),
    ("a glob that still has a task of its own is not hidden", "accept", [A, B], TASK_A + '[[tasks]]; name = "?"'),
    ("an unlisted task is only shown", "indeterminate task_not_listed", [A, FAILING], TASK_A),
    ("another model's run does not count", "accept", [A, OTHER], MINE),
    ("another model's run alone is no evidence", "indeterminate no_runs other_models", OTHER, MINE),
    ("a comparison names an unlisted task", "indeterminate task_not_listed", [A, B], STRICT + TASK_A, [A, B], ONLY),
    ("a task that the policy lists is not compared with another", "indeterminate run_added run_removed",
     A, STRICT + '[[tasks]]; name = "*"', B, ONLY),
    ("a task with no rule of its own is only described", "accept",
     [A, FAILING], TASK_A + "baseline = {fail_on_regression = true}; " + TASK_B, [A, B], ONLY),
    ("a task may turn its comparison off", "accept",
     [A, FAILING], "min_pass_rate = 0; " + TASK_A + TASK_B + "baseline = {fail_on_regression = false}", [A, B]),
    ("an advisory task's regression cannot reject", "accept", [A, FAILING], TASK_A + ADVISORY, [A, B]),
    ("a new task needs a baseline", "indeterminate run_added", [A, B], "", A),
    ("a new advisory task needs none", "accept", [A, B], TASK_A + ADVISORY, A),
    ("a new unlisted task needs one", "indeterminate run_added task_not_listed", [A, B], TASK_A, A),
    ("a task that was dropped blocks", "indeterminate run_removed", A, "", [A, B]),
    ("a listed task that was dropped blocks", "indeterminate run_removed", A, '[[tasks]]; name = "*"', [A, B]),
    ("a task that the policy dropped too does not", "accept", A, TASK_A, [A, B]),
    ("another model's baseline is not needed", "accept", A, MINE, [A, OTHER]),
    ("unless it is all that there is of its task", "indeterminate run_removed",
     A, MINE, [A, run("C", task="b", model="other")]),
    ("a model that was dropped blocks", "indeterminate run_removed", A, "", [A, OTHER]),
    ("what a task sets aside is named", "accept",
     run("0,I@x", "a b", {"mean": 0}, task="a"),
     DEFAULTS + TASK_A + 'max = 0.1; checks = [{name = "a"}]; slices = [{tag = "x"}]'),
    ("an advisory task's margin cannot reject", "accept", [A, FAILING], STRICT + TASK_A + ADVISORY, [A, B], ONLY),
    ("a task that only allows a change of engine is only described", "accept",
     [A, FAILING], TASK_A + "margin = 0.99; " + TASK_B + "baseline = {allow_engine_change = true}", [A, B], ONLY),
    ("a baseline of other models alone is still a baseline", "accept", A, MINE, run("C", task="a", model="other")),
    ("a catch-all needs no run beside another model's", "indeterminate no_runs other_models",
     OTHER, MINE + '[[tasks]]; name = "*"'),
    ("a waiver holds until its day", "accept", "C I", WAIVER + "until = 2999-01-01"),
    ("a waiver runs out", "reject pass_rate", "C I", WAIVER + "until = 2001-01-01"),
    ("a waiver of another task waives nothing", "reject pass_rate", "C I", WAIVER + 'task = "other"'),
    ("a waiver of another check waives nothing", "reject pass_rate", "C I", WAIVER + 'check = "other"'),
    ("a waiver of another case waives nothing", "reject pass_rate", "I", WAIVER),
    ("a waiver of one check leaves the others", "reject pass_rate", run("C,C I,I", "a b"), WAIVER + 'check = "a"'),
    ("a waived case cannot regress", "accept", "C I", WAIVER, "C C"),
    ("an advisory glob cannot hide a required task", "indeterminate task_shadowed",
     [A, FAILING], TASK_A + '[[tasks]]; name = "b*"; advisory = true; ' + TASK_B),
    ("a required glob may hide a required task", "accept", [A, B], '[[tasks]]; name = "?"; ' + TASK_B),
    ("and an advisory glob an advisory one", "accept",
     [A, FAILING], TASK_A + '[[tasks]]; name = "b*"; advisory = true; ' + ADVISORY),
]
