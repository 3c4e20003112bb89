"""The list of every case of a result, blocking ones first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from inspect_verdict.base import natural
from inspect_verdict.decide import Comparison, Decision
from inspect_verdict.render.badges import ORDER
from inspect_verdict.render.cases.changes import changed_cases, with_baseline_cases
from inspect_verdict.render.cases.details import CaseReader, CaseSide
from inspect_verdict.render.cases.status import FindingIndex, ListedCase, gated_cases
from inspect_verdict.render.run_names import run_heading, short_names, variants


class ListedRun(NamedTuple):
    """A run whose cases are listed, with the readers of their texts.

    `name` is the least that tells the run from the others. `unnamed` counts its cases that cannot be listed.
    """

    id: str
    title: str
    name: str
    unnamed: int
    candidate: CaseReader
    baseline: CaseReader | None


class CaseView(NamedTuple):
    """A case in full: the candidate's side and then the baseline's, as far as each ran it."""

    case: ListedCase
    sides: Sequence[CaseSide]


class CaseList:
    """Cases in the order in which they need attention. The first `blocking` of them block the decision."""

    def __init__(self, runs: Sequence[ListedRun], cases: Iterable[ListedCase]) -> None:
        rank = cache(lambda status: (not status.blocking, ORDER.index(status.badge), status.run))
        self.runs = runs
        self.cases = sorted(cases, key=lambda case: (rank(case.status), natural(case.id)))
        self.blocking = sum(case.status.blocking for case in self.cases)

    def read(self, places: Iterable[int]) -> dict[int, CaseView]:
        """Read the texts of the cases at `places`, in that order. Those that never ran are left out."""
        chosen = {place: self.cases[place] for place in places}
        by_run: dict[int, dict[int, ListedCase]] = defaultdict(dict)
        for place, case in chosen.items():
            by_run[case.status.run][place] = case
        sides: dict[int, list[CaseSide]] = defaultdict(list)
        for number, cases in by_run.items():
            for role in ("candidate", "baseline"):
                if reader := getattr(self.runs[number], role):
                    found = reader.sides(getattr(case, role) for case in cases.values())
                    for place, case in cases.items():
                        if side := found.get(getattr(case, role)):
                            sides[place].append(side.showing(case.status.badge))
        return {place: CaseView(case, sides[place]) for place, case in chosen.items() if sides[place]}


def case_list(result: Decision | Comparison) -> CaseList:
    """List every case of a decision or a comparison. No log is read until a case's texts are wanted."""
    if isinstance(result, Decision):
        report, cards, comparison = result.report, list(result.scorecards), result.comparison
    else:
        report, cards, comparison = result.candidate, [pair.candidate for pair in result.pairs], result
    pairs = {pair.candidate.run.info.id: pair for pair in (comparison.pairs if comparison is not None else ())}
    infos = [card.run.info for card in cards]
    names, variant, index = short_names(infos), variants(infos), FindingIndex(result.findings)
    runs, listed = [], list[ListedCase]()
    for number, (card, info) in enumerate(zip(cards, infos, strict=True)):
        cases: Iterable[ListedCase] = gated_cases(number, card, index)
        label, unnamed, baseline = "Answer", card.unnamed, None
        if comparison is not None and (pair := pairs.get(info.id)):
            label, unnamed = "Candidate", pair.pairing.unnamed
            baseline = CaseReader("Baseline", comparison.baseline, pair.baseline)
            changed = changed_cases(number, pair, index, result.decision is not None)
            cases = changed if comparison is result else with_baseline_cases(cases, changed)
        title = run_heading(info, variant[info.id])
        runs.append(ListedRun(info.id, title, names[info.id], unnamed, CaseReader(label, report, card), baseline))
        listed += cases
    return CaseList(runs, listed)
