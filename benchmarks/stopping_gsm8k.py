"""Cases needed and errors made by the stopping rule, exactly, over all orders of GSM8K's test split.

    python benchmarks/stopping_gsm8k.py [--passed 742] [--cases 1319]

The default counts are those of the 175b_verification solutions in openai/grade-school-math.
"""

import argparse
from collections import defaultdict
from functools import cache

from inspect_verdict.stats.sequential import Draws, fewest_passes

ERROR = 0.05


def over_all_orders(cases, passed, threshold, error=ERROR):
    """The mean number of cases run, and the probability of stopping on the wrong decision."""
    need = fewest_passes(cases, threshold)
    running, mean, wrong = {0: 1.0}, 0.0, 0.0
    for seen in range(1, cases + 1):
        reached = defaultdict(float)
        for hits, chance in running.items():
            passing = (passed - hits) / (cases - seen + 1)
            reached[hits + 1] += chance * passing
            reached[hits] += chance * (1 - passing)
        running = {}
        for hits, chance in reached.items():
            if chance <= 0:
                continue
            if (accepted := _stop(cases, need, seen, hits, error)) is None:
                running[hits] = chance
            else:
                mean += seen * chance
                wrong += chance * (accepted != (passed >= need))
    return mean, wrong


@cache
def _stop(cases, need, seen, hits, error):
    if Draws(cases, seen, seen - hits).shows(cases - need + 1, error):
        return False
    return True if Draws(cases, seen, hits).shows(need, error) else None


def worst_error(cases, threshold, error=ERROR):
    """The rule errs most when one case separates the run from the other decision."""
    need = fewest_passes(cases, threshold)
    return max(over_all_orders(cases, passed, threshold, error)[1] for passed in (need - 1, need))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passed", type=int, default=742)
    parser.add_argument("--cases", type=int, default=1319)
    given = parser.parse_args()
    print("threshold  mean cases  fewer by   error  worst error at any pass count")
    for threshold in (0.46, 0.51, 0.61, 0.66):
        mean, wrong = over_all_orders(given.cases, given.passed, threshold)
        worst = worst_error(given.cases, threshold)
        print(f"{threshold:9}  {mean:10.1f}  {given.cases / mean:7.2f}x  {wrong:6.2%}  {worst:6.2%}")
    # The thresholds that put this very run one case from the other decision.
    for need in (given.passed, given.passed + 1):
        mean, wrong = over_all_orders(given.cases, given.passed, need / given.cases)
        print(f"{need / given.cases:9.4f}  {mean:10.1f}  {given.cases / mean:7.2f}x  {wrong:6.2%}")


if __name__ == "__main__":
    main()
