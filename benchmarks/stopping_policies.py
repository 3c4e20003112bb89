"""How often a stop differs from the full run, for each kind of policy that can stop.

    python -m benchmarks.stopping_policies [--orders 200] [--only WORD]

Each run has 400 cases. Those "at the edge" are one case from another decision, where the rule errs most.
"""

import argparse
import copy
from bisect import bisect_left

import numpy as np

from benchmarks.stopping_runs import ABSTAIN, ERROR, NOT_APPLICABLE, race, report_of, run_of, stop
from inspect_verdict import AcceptancePolicy as Policy
from inspect_verdict.decide import CaseResult, LoadedPolicy, Outcome
from inspect_verdict.decide.criteria.risk import Risk
from inspect_verdict.decide.criteria.threshold import Threshold
from inspect_verdict.decide.metrics.rate import rate_metric
from inspect_verdict.decide.scorecard.scopes import scopes_of
from inspect_verdict.decide.stopping.levels import StopLevels
from inspect_verdict.decide.stopping.watches import RateWatch


def edge(policy, baseline, beyond, rule, epochs=1):
    """Of the runs `rule(0)` to `rule(400)`, the last before the full run's decision becomes one of `beyond`."""

    def run(k):
        return run_of(rule(k), epochs=epochs)

    first = bisect_left(range(401), True, key=lambda k: policy.evaluate(report_of(run(k)), baseline).decision in beyond)
    assert 0 < first < 401
    return run(first - 1), policy, baseline


def short_of_accept(policy, rule, baseline=None, epochs=1):
    """`rule(k)` must get better as k rises."""
    return edge(policy, baseline, ("accept",), rule, epochs)


def short_of_reject(policy, rule, baseline=None, epochs=1):
    return edge(policy, baseline, ("reject",), lambda k: rule(400 - k), epochs)


def passes(k):
    return lambda n: n < k


def ratings(k):
    return lambda n: 7 + n % 4 if n < k else 1 + n % 5


def flips(k):
    """Against `passes(280)`: 20 cases improve, and 400 - k regress."""
    return lambda n: 400 - k <= n < 300


def over_epochs(k):
    return lambda n: n % 400 < k or n % 3 == 0


def scenarios():
    """Each scenario's name, and a function that gives its run, policy and baseline."""
    rate, half = {"min_pass_rate": 0.7}, {"min_pass_rate": 0.5}
    margin, before = {"min_pass_rate": 0, "baseline": {"margin": 0.1}}, report_of(run_of(passes(280)))
    mean = {"min_mean": 6, "scale": (1, 10)}
    kinds = {
        "min_pass_rate": (rate, passes),
        "confidence": (rate | {"confidence": 0.95}, passes),
        "lower is better": (rate | {"better": "lower"}, lambda k: lambda n: n >= k),
        "min_mean": (mean, ratings),
        "min_mean with confidence": (mean | {"confidence": 0.95}, ratings),
        "max_mean": ({"max_mean": 5, "scale": (1, 10)}, lambda k: ratings(400 - k)),
        "min": ({"min": 0.7, "scale": (0, 1)}, passes),
        "2 epochs, mean": (rate, over_epochs, None, 2),
        "2 epochs, all": (rate | {"reducer": "all"}, over_epochs, None, 2),
        "margin": (margin, flips, before),
        "margin on a mean": (
            {"min_mean": 1, "scale": (1, 10), "baseline": {"margin": 0.5}},
            ratings,
            report_of(run_of(ratings(280))),
        ),
    }
    for name, (settings, *rest) in kinds.items():
        for side, find in (("an accept", short_of_accept), ("a reject", short_of_reject)):
            yield f"{name}, one case short of {side}", lambda f=find, s=settings, r=rest: f(Policy(**s), *r)

    def dropped(k):
        return lambda n: NOT_APPLICABLE if n >= 340 else flips(k)(n)

    yield "margin, 15% now not applicable, one short", lambda: short_of_accept(Policy(**margin), dropped, before)
    sliced = Policy(**rate, slices=[{"tag": "even"}])
    edges = [lambda n, shift=shift: (n + shift) % 400 < 280 for shift in (0, 120, 240)]
    yield "3 checks and a slice, all at the edge", lambda: (run_of(*edges), sliced, None)
    for what, limit, troubled in (
        (ERROR, {"max_error_rate": 0.02}, (9, 20)),
        (ABSTAIN, {"min_coverage": 0.95}, (21, 40)),
    ):
        for many in troubled:
            name = f"{many} {'errors' if what is ERROR else 'abstentions'}, {' '.join(map(str, *limit.items()))}"
            run = run_of(lambda n, what=what, many=many: what if n < many else True)
            yield name, lambda run=run, limit=limit: (run, Policy(**half, **limit), None)
    four = run_of(lambda n: ERROR if n < 4 else True)
    yield "4 errors, no budget, stop_error 0", lambda: (four, Policy(**half, stop_error=0), None)
    yield "4 errors, no budget (outside the stated error)", lambda: (four, Policy(**half), None)


def false_accepts(cases, threshold, confidence, error=0.05):
    """The exact chance of an accept, early or at the end, when each case passes with the threshold's probability."""
    policy, risk = Policy(min_pass_rate=threshold, confidence=confidence), Risk(confidence)
    [scope] = scopes_of(LoadedPolicy.load(policy).scorecard(run_of(passes(0), cases=cases)))
    passed, failed = CaseResult(Outcome.PASSED, rate=1.0), CaseResult(Outcome.FAILED, rate=0.0)
    # The watch is walked along the most passes that do not yet accept.
    watch, most, early, chances = RateWatch(scope, StopLevels.within(risk, 1)), 0, 0.0, np.ones(1)
    for case in scope.cases[:-1]:
        (ahead := copy.copy(watch)).add(case, passed, False)
        if ahead.upheld(error):
            watch.add(case, failed, False)
        else:
            watch, most = ahead, most + 1
        chances = np.convolve(chances, [1 - threshold, threshold])
        early, chances = early + chances[most + 1 :].sum(), chances[: most + 1]

    def holds(k):
        rate = rate_metric(k / cases, lambda: {(1, 1): k, (0, 1): cases - k})
        return Threshold(rate, threshold, risk.after_stop(True, True)).holds

    return early + np.convolve(chances, [1 - threshold, threshold])[bisect_left(range(cases), True, key=holds) :].sum()


def simulate(make, orders):
    """The full run's decision, the mean trials, and the share of orders that stopped on another decision."""
    run, policy, baseline = make()
    truth = policy.evaluate(report_of(run), baseline).decision
    stops = [stop(run, policy, baseline, seed) for seed in range(orders)]
    return truth, sum(n for _, n in stops) / orders, sum(answer not in (None, truth) for answer, _ in stops) / orders


def lost_races(orders, margin):
    """The share of races that pick a wrong model, of four of which three are one case too far behind the best."""
    behind = 280 - round(400 * margin) - 1
    rivals = [run_of(lambda n, k=k: (n + 100 * k) % 400 < behind, model=f"rival {k}") for k in (1, 2, 3)]
    runs = [run_of(passes(280), model="best"), *rivals]
    return sum(race(runs, seed, margin).choice not in ("best", None) for seed in range(orders)) / orders


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--orders", type=int, default=200)
    parser.add_argument("--only", default="", help="Run only the rows whose name holds this.")
    given = parser.parse_args()
    print(f"{'':56} {'full run':14} mean trials   wrong")
    for name, make in scenarios():
        if given.only in name:
            print("{:56} {:14} {:11.0f}  {:6.1%}".format(name, *simulate(make, given.orders)), flush=True)
    for margin in (0, 0.05):
        if given.only in (name := f"race of four, margin {margin}, three just too far behind"):
            print(f"{name}: {lost_races(given.orders, margin):.1%} wrong", flush=True)
    for cases, confidence in ((400, 0.95), (10_000, 0.95), (10_000, 0.999)):
        if given.only in (name := f"exact: true rate at the threshold, {cases:,} cases, confidence {confidence}"):
            print(f"{name}: {false_accepts(cases, 0.7, confidence):.3%} accepted")


if __name__ == "__main__":
    main()
