"""Picking the best model by successive elimination, which a running race and its verification both apply."""

from collections.abc import Mapping, Sequence
from itertools import permutations

from inspect_verdict.decide.loaded import LoadedPolicy
from inspect_verdict.decide.scorecard.cards import Column, Scorecard, build_scorecard
from inspect_verdict.decide.scorecard.comparability import why_incomparable
from inspect_verdict.decide.scorecard.meaning import headline_of
from inspect_verdict.decide.scorecard.outcomes import CaseResult, Outcome
from inspect_verdict.decide.scorecard.reading import CheckReader
from inspect_verdict.decide.scorecard.scopes import scopes_of
from inspect_verdict.decide.stopping.means import RATE, Quantity
from inspect_verdict.decide.stopping.requirements import NO_SCALE, figure_quantity
from inspect_verdict.decide.stopping.rule import why_no_stop
from inspect_verdict.evidence import Run
from inspect_verdict.stats import Bet


class Elimination:
    """Takes one case a round from each model that is `left`, and drops a model once another has surely beaten it.

    The best model is lost only if one of its rivals wrongly beats it, or wrongly seems within the margin of it, so
    those claims share the error. An unmeasured case counts against whichever claim is being made.

    Args:
        entrants: How many models there are. They go by their numbers, from 0.
        cases: How many cases the full run has.
        quantity: What the models are compared on.
        margin: How much worse than the best the choice may be.
        error: The most that the race may risk.
    """

    def __init__(self, entrants: int, cases: int, quantity: Quantity, margin: float, error: float) -> None:
        self._cases, self._quantity, self._margin = cases, quantity, margin
        self._error, width = error / max(entrants - 1, 1) / (2 if margin else 1), quantity.width
        self._bets = {
            (pair, allowed): Bet([-width] * cases, width, width + allowed)
            for pair in permutations(range(entrants), 2)
            for allowed in {0.0, margin}
        }
        self._leads: dict[tuple[int, ...], float] = {}
        self.left, self.rounds = list(range(entrants)), 0
        self.dropped: dict[int, tuple[int, int]] = {}
        """For each dropped model, the round and the model that beat it."""
        self.choice: int | None = None

    @property
    def over(self) -> bool:
        return self.choice is not None or self.rounds == self._cases

    def add(self, results: Mapping[int, CaseResult]) -> None:
        """Play a round, with the next case's result for each model that is left."""
        self.rounds += 1
        for pair in permutations(self.left, 2):
            lead = self._lead(*(results[model] for model in pair))
            if lead is not None:
                self._leads[pair] = self._leads.get(pair, 0.0) + lead
            for allowed in {0.0, self._margin}:
                self._bets[pair, allowed].add(0.0 if lead is None else lead + allowed, -self._quantity.width)
        ranked = sorted(self.left, key=lambda one: -sum(self._leads.get((one, other), 0) for other in self.left))
        for model in reversed(ranked):
            beaters = [one for one in ranked if one != model and one in self.left and self._shows(one, model, 0.0)]
            if beaters:
                self.left.remove(model)
                self.dropped[model] = self.rounds, beaters[0]
        leader = next(model for model in ranked if model in self.left)
        if all(self._is_near(leader, other) for other in self.left if other != leader):
            self.choice = leader

    def _lead(self, own: CaseResult, other: CaseResult) -> float | None:
        """The least that one result is ahead of another. None if the case does not apply to both."""
        if Outcome.NOT_APPLICABLE in (own.outcome, other.outcome):
            return None
        ours, theirs = self._quantity.of(own), self._quantity.of(other)
        return (ours or 0.0) - (self._quantity.width if theirs is None else theirs)

    def _shows(self, one: int, other: int, allowed: float) -> bool:
        return self._bets[(one, other), allowed].shows(self._error)

    def _is_near(self, leader: int, other: int) -> bool:
        tied = self.rounds == self._cases and self._leads.get((leader, other), -1.0) >= -1e-9
        return tied or self._shows(leader, other, self._margin)


def race_card(run: Run, loaded: LoadedPolicy) -> Scorecard:
    """Read a run for a race, in which a graded score counts although nothing says which scores pass."""
    checks = {check.name for check in run.info.checks}
    return build_scorecard(run, loaded.in_force, loaded.manifest_for(run.info.task), without_pass_mark=checks)


def race_columns(cards: Sequence[Scorecard]) -> tuple[list[Column], Quantity] | str:
    """Each model's column of the one check that a race is on, and what is averaged; or why there can be no race."""
    columns = []
    for card in cards:
        headline = (headline_of(card.run.info, card.policy.metric) or [None])[0]
        named = [one for one in card.columns if len(card.columns) == 1 or one.requirement.name == headline]
        if not named or named[0].reader is None:
            return "no single check says which model is best. Name one with --check"
        if reason := why_no_stop(card):
            return reason
        columns.append(named[0])
    first, name = cards[0], columns[0].requirement.name
    for card, column in zip(cards, columns, strict=True):
        if column.check and (
            found := next(
                why_incomparable(columns[0].meaning, column.meaning, first.run.info, card.run.info, False), None
            )
        ):
            return f"{name} differs between the models, as {found[0]}. Bind one grader with --model-role"
    quantities = [_quantity(card, column) for card, column in zip(cards, columns, strict=True)]
    if reason := next((one for one in quantities if isinstance(one, str)), None):
        return f"{name}: {reason}"
    # A pass mark serves for all as soon as one model's scores have no bounds.
    return columns, RATE if RATE in quantities else next(one for one in quantities if isinstance(one, Quantity))


def _quantity(card: Scorecard, column: Column) -> Quantity | str:
    """The check's figure or, for scores that have no scale but pass or fail, its pass rate."""
    quantity = figure_quantity(scopes_of(card, [column])[0])
    graded = isinstance(column.reader, CheckReader) and column.reader.graded
    return RATE if quantity == NO_SCALE and (not graded or column.requirement.pass_at is not None) else quantity
