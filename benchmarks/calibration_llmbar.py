"""Coverage and width of the corrected rate's 95% interval on LLMBar, beside ppi-python.

    pip install ppi-python
    python benchmarks/calibration_llmbar.py llmbar.jsonl [--draws 10000] [--labels 100]

Each line of the file is one of the 419 pairs in princeton-nlp/LLMBar, with its authors' `label` (1 or 2) and each
recorded judge's choice as `judges[NAME]["original"]["winner"]`. A pair passes when the first answer is the better.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np

from inspect_verdict.stats.agreement import JudgedCase, corrected_rate

ONE_SIDED = 0.975


def read_pairs(path):
    """The labels, and each judge's verdicts, with None for one that could not be parsed."""
    rows = [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]
    winners = {name: [row["judges"][name]["original"]["winner"] for row in rows] for name in rows[0]["judges"]}
    verdicts = {name: [None if w is None else str(w) == "1" for w in column] for name, column in winners.items()}
    return [str(row["label"]) == "1" for row in rows], verdicts


def draw_tables(labels, verdicts, draws, size, seed=0):
    """How often each table of (verdict, label) counts was drawn. Every estimate depends on a draw through it alone."""
    cells = np.array([4 if v is None else 2 * v + label for v, label in zip(verdicts, labels, strict=True)])
    chosen = cells[np.random.default_rng(seed).random((draws, len(cells))).argsort(axis=1)[:, :size]]
    return Counter(map(tuple, np.stack([(chosen == cell).sum(axis=1) for cell in range(4)], axis=1).tolist()))


def cases_of(table, verdicts):
    pairs = [(cell >= 2, cell % 2 == 1) for cell, times in enumerate(table) for _ in range(times)]
    pairs += [(False, None)] * (verdicts.count(False) - table[0] - table[1])
    pairs += [(True, None)] * (verdicts.count(True) - table[2] - table[3])
    return [JudgedCase(str(number), *pair) for number, pair in enumerate(pairs)]


def study(labels, verdicts, draws, size, reference=None):
    """Mean figures over the draws. `reference` is another estimator, given labels, their verdicts and the rest."""
    truth = sum(labels) / len(labels)
    totals = Counter()
    for table, times in draw_tables(labels, verdicts, draws, size).items():
        cases = cases_of(table, verdicts)
        ours, alone = corrected_rate(cases, ONE_SIDED), corrected_rate(cases, ONE_SIDED, weight=0)
        figures = {
            "coverage": ours.lower <= truth <= ours.upper,
            "width": ours.upper - ours.lower,
            "labels_alone": alone.upper - alone.lower,
        }
        if reference:
            known = np.array([(c.label, c.verdict) for c in cases if c.label is not None], dtype=float)
            rest = np.array([c.verdict for c in cases if c.label is None], dtype=float)
            figures["gap"] = abs(ours.value - reference(known[:, 0], known[:, 1], rest).item())
        totals.update({name: value * times / draws for name, value in figures.items()})
    return totals


def main():
    from ppi_py import ppi_mean_pointestimate

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs")
    parser.add_argument("--draws", type=int, default=10_000)
    parser.add_argument("--labels", type=int, default=100)
    given = parser.parse_args()
    labels, judges = read_pairs(given.pairs)
    print("judge            coverage  width  of labels alone  mean gap to ppi-python")
    for name, verdicts in judges.items():
        found = study(labels, verdicts, given.draws, given.labels, ppi_mean_pointestimate)
        ratio = found["width"] / found["labels_alone"]
        print(f"{name:16} {found['coverage']:8.1%}  {found['width']:.3f}  {ratio:14.3f}x  {found['gap']:.6f}")


if __name__ == "__main__":
    main()
