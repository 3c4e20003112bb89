"""Which cases broke and which are flaky. `passes` has a row for each run: 1, 0, a share of epochs, or NaN."""

from collections.abc import Container

import numpy as np

from inspect_verdict.analysis.figures import Floats
from inspect_verdict.stats import moves_of

_RELIABLE_SHARE = 0.8


def mean_where_measured(rows: Floats) -> Floats:
    """Each case's mean over the runs that measured it, or NaN."""
    measured = (~np.isnan(rows)).sum(axis=0)
    return np.asarray(np.nansum(rows, axis=0) / np.where(measured, measured, np.nan))


def broken_cases(passes: Floats) -> list[int]:
    """The cases that passed reliably up to some run, have failed reliably since, and failed when last measured."""
    known = ~np.isnan(passes)
    passed, measured = np.nancumsum(passes, axis=0), known.cumsum(axis=0)
    since, least = measured[-1] - measured, 3 if len(passes) > 5 else 2
    was_good = (measured >= least) & (passed >= _RELIABLE_SHARE * measured - 1e-9)
    is_bad = (since >= least) & (since - (passed[-1] - passed) >= _RELIABLE_SHARE * since - 1e-9)
    last = passes[len(passes) - 1 - known[::-1].argmax(axis=0), np.arange(passes.shape[1])]
    return np.flatnonzero((was_good & is_bad).any(axis=0) & (last < 0.5)).tolist()


def flaky_cases(passes: Floats, restarts: Container[int]) -> list[int]:
    """The cases that turned, or whose epochs disagreed, three times or more and in a sixth of the runs. Worst first."""
    turns = np.nansum(np.abs(moves_of(np.round(passes), restarts)), axis=0)
    turns = np.maximum(turns, ((passes > 0) & (passes < 1)).sum(axis=0))
    flaky = np.flatnonzero(turns >= np.maximum((~np.isnan(passes)).sum(axis=0) / 6, 3))
    return sorted(flaky.tolist(), key=lambda case: -turns[case])
