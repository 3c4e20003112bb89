"""Models' results on the cases that they share, task by task, and the arithmetic of a ranking."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from inspect_verdict.analysis.figures import CONFIDENCE, NO_DIRECTION, CaseTable, CheckValues, Floats, scale_of
from inspect_verdict.base import VerdictError
from inspect_verdict.stats import Bounds, change_bounds, mean_bounds, rank_ranges, rate_bounds, source_totals


@dataclass(frozen=True)
class TaskGrid:
    """One task, with a row for each model and a column for each shared case.

    `scores` run from 0, the worst of the `scale`, to 1, and are NaN where unmeasured. `means` are the models' scores
    over the `paired` cases, which every complete model measured. `unshared` cases are left out, as one lacks them.
    """

    name: str
    first: CheckValues
    scale: Bounds
    scores: Floats
    sources: NDArray[np.intp]
    paired: NDArray[np.bool_]
    means: list[float | None]
    unshared: int

    @classmethod
    def of(cls, name: str, runs: Sequence[CheckValues | None], complete: Sequence[bool]) -> "TaskGrid":
        """Line up each model's run, if it has one. `complete` says whose evidence is whole."""
        present = [run for run in runs if run]
        first = next((run for run, whole in zip(runs, complete, strict=True) if run and whole), present[0])
        if (better := first.measurement.better) is None:
            raise VerdictError(f"{name}: {NO_DIRECTION}")
        table, (low, high), nothing = CaseTable(), scale_of(present), np.zeros(0, dtype=np.intp)
        places = [table.places(run.card) if run else nothing for run in runs]
        values = table.rows([(at, run.values if run else nothing) for at, run in zip(places, runs, strict=True)])
        counts = table.rows([(at, run.in_count if run else nothing) for at, run in zip(places, runs, strict=True)])
        # A case that a complete model never had is not shared. One that it did not get to is only unmeasured.
        known_in_full = [
            bool(whole and run and not run.scope.unnamed and (at >= 0).all())
            for run, whole, at in zip(runs, complete, places, strict=True)
        ]
        shared = (counts[known_in_full] == 1).all(axis=0) & ~(counts == 0).any(axis=0)
        if any(known_in_full) and not shared.any():
            raise VerdictError(
                f"{name}: the models share no case, so they cannot be ranked. Run them on the same cases."
            )

        def score(value: Floats) -> Floats:
            """A model's mean over the tasks, from 0 to 1, or None if it lacks one."""
            return (value - low) / (high - low) if better == "higher" else (high - value) / (high - low)

        scores = score(values[:, shared])
        paired = ~np.isnan(scores[np.array(complete)]).any(axis=0)
        means: list[float | None] = [
            None if np.isnan(row).all() else float(np.nanmean(row)) for row in scores[:, paired]
        ]
        if first.from_log:
            logged = (run and run.measurement.value for run in runs)
            means = [float(score(np.array(value))) if isinstance(value, float) else None for value in logged]
        unshared = int(((counts == 1).any(axis=0) & ~shared).sum())
        return cls(name, first, (low, high), scores, table.sources[shared], paired, means, unshared)

    def figure(self, score: float) -> float:
        """A score in the task's own units."""
        low, high = self.scale
        lower = self.first.measurement.better == "lower"
        return round(high - score * (high - low) if lower else low + score * (high - low), 12)


@dataclass(frozen=True)
class Grid:
    """The tasks of a ranking, which weigh equally."""

    tasks: Sequence[TaskGrid]

    @property
    def has_cases(self) -> bool:
        """Whether every figure is made of cases, without which nothing can be said of its uncertainty."""
        return all(task.scores.size and not task.first.from_log for task in self.tasks)

    def score(self, model: int) -> float | None:
        means = [mean for task in self.tasks if (mean := task.means[model]) is not None]
        return sum(means) / len(means) if len(means) == len(self.tasks) else None

    def figure(self, score: float) -> float:
        """A score as it is reported: in its own units and direction for one task, and from 0 to 1 for a suite."""
        return self.tasks[0].figure(score) if len(self.tasks) == 1 else round(score, 12)

    def ranks(self) -> list[tuple[int, int]]:
        """The best and worst place that each model may hold, with unmeasured cases going either way."""
        models = len(self.tasks[0].means)
        if not self.has_cases:
            return [(1, models)] * models

        def totals(task: TaskGrid, unmeasured: float) -> Floats:
            rows = np.nan_to_num(task.scores, nan=unmeasured)
            return np.array([np.bincount(task.sources, row) for row in rows]) / len(task.sources)

        worst, best = (np.hstack([totals(task, end) for task in self.tasks]) for end in (0.0, 1.0))
        return rank_ranges(worst, best, CONFIDENCE)

    def interval(self, model: int) -> Bounds | None:
        """The gate's one-sided bounds on a model's figure, over the same cases as that figure."""
        rows = [np.where(task.paired, task.scores[model], np.nan) for task in self.tasks]
        if not self.has_cases or self.score(model) is None:
            return None
        sources = self._sources(rows)
        ends = rate_bounds(sources, CONFIDENCE) if _is_binary(rows) else mean_bounds(sources, CONFIDENCE, (0.0, 1.0))
        low, high = sorted(map(self.figure, ends))
        return low, high

    def largest_gap(self, model: int, leader: int, confidence: float) -> float:
        """How far a model may be behind another, by the gate's paired bounds, with the unmeasured at their worst."""
        rows = [np.nan_to_num(t.scores[model], nan=0.0) - np.nan_to_num(t.scores[leader], nan=1.0) for t in self.tasks]
        if _is_binary(rows):
            kinds = (rows[0] > 0, rows[0] < 0, np.ones_like(rows[0]))
            ups, downs, sizes = (np.bincount(self.tasks[0].sources, kind).astype(int).tolist() for kind in kinds)
            lower = change_bounds(Counter(one for one in zip(ups, downs, sizes, strict=True) if one[2]), confidence)[0]
        else:
            lower = mean_bounds(self._sources(rows), confidence, (-1.0, 1.0))[0]
        return abs(self.figure(1.0) - self.figure(0.0)) * -lower

    def _sources(self, rows: Sequence[Floats]) -> Counter[tuple[float, float]]:
        sources: Counter[tuple[float, float]] = Counter()
        known = [~np.isnan(row) for row in rows]
        for task, row, measured in zip(self.tasks, rows, known, strict=True):
            sources += source_totals(row[measured], task.sources[measured], known[0].sum() / measured.sum())
        return sources


def _is_binary(rows: Sequence[Floats]) -> bool:
    """Whether these are one task's passes and failures, with nothing in between."""
    return len(rows) == 1 and not np.nan_to_num(rows[0] % 1).any()
