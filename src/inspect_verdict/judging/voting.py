"""How a panel's ballots become one judgment. Every rule is a pure function."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any, Literal, get_args

from msgspec import Struct
from msgspec.structs import replace

from inspect_verdict.base import VerdictError, count
from inspect_verdict.judging.judge import Description, error_text
from inspect_verdict.judging.judgment import JURY_ERRORS, Code, Judgment, Status
from inspect_verdict.judging.requirement import Record

ScoreRule = Literal["average", "weighted_average", "median", "conjunctive"]
RuleName = Literal["majority", "consensus", "all_pass", "custom"] | ScoreRule
Quorum = int | Literal["all"]
Tie = Literal["fail", "pass", "abstain"]
OnError = Literal["propagate", "fail", "abstain"]
OnNotApplicable = Literal["refuse", "exclude", "fail"]


class Voting(Record, frozen=True):
    """A voting rule and its settings.

    `quorum` is the fewest votes that decide: a number, "all" of the applicable seats or, if None, most of them.
    """

    rule: RuleName
    threshold: float | None = None
    tie: Tie = "fail"
    errors: OnError = "propagate"
    not_applicable: OnNotApplicable = "refuse"
    quorum: Quorum | None = None
    custom: Description | None = None

    def __post_init__(self) -> None:
        for setting, allowed in (("tie", Tie), ("errors", OnError), ("not_applicable", OnNotApplicable)):
            check_choice(setting, getattr(self, setting), get_args(allowed))
        if self.reads_scores != (self.threshold is not None) or not 0 <= (self.threshold or 0) <= 1:
            raise VerdictError(f"A score rule, and no other, takes a threshold from 0 to 1; got {self.threshold}.")
        if self.quorum not in (None, "all") and (type(self.quorum) is not int or self.quorum < 1):
            raise VerdictError(f"A quorum is a number of votes, at least 1, or 'all'; got {self.quorum!r}.")
        if (self.rule == "custom") != (self.custom is not None):
            raise VerdictError("A custom rule, and no other, carries a description.")

    @property
    def reads_scores(self) -> bool:
        return self.rule in get_args(ScoreRule)

    @property
    def needs_every_pass(self) -> bool:
        """Whether one failing vote fails the panel, so that a seat which did not vote could have."""
        return self.rule in ("all_pass", "conjunctive")


class Ballot(Struct, frozen=True):
    """One seat's vote, as a voting rule receives it."""

    seat: str
    judgment: Judgment
    weight: float = 1.0


Decide = Callable[[Sequence[Ballot]], Judgment]
"""A custom rule. It gets the eligible ballots, each a pass or a failure, and only when they make a quorum."""


def check_choice(setting: str, value: object, allowed: Sequence[str]) -> None:
    """Raise `VerdictError` unless a setting has one of its allowed values."""
    if value not in allowed:
        raise VerdictError(f"{setting} must be one of {', '.join(allowed)}; got {value!r}.")


def vote(voting: Voting, ballots: Sequence[Ballot], custom: Decide | None = None) -> Judgment:
    """The collective judgment, with its accounting in `metadata["votes"]`."""
    if not ballots:
        raise VerdictError("A vote needs at least one ballot.")
    counts = Counter(ballot.judgment.status for ballot in ballots)
    causes = dict(sum((Counter(ballot.judgment.root_causes) for ballot in ballots), Counter[Code]()))
    excluded = counts[Status.NOT_APPLICABLE] if voting.not_applicable == "exclude" else 0
    eligible: list[Ballot] = []
    if counts[Status.NOT_APPLICABLE] and voting.not_applicable == "refuse":
        result = Judgment.error("A seat answered not applicable, which the rule refuses.", Code.NOT_APPLICABLE_REFUSED)
    elif causes and (voting.errors == "propagate" or (voting.errors == "fail" and JURY_ERRORS & causes.keys())):
        broken = [ballot for ballot in ballots if ballot.judgment.status is Status.ERROR]
        reasoning = f"{count(len(broken), 'seat')} erred. {broken[0].seat}: {broken[0].judgment.reasoning}"
        result = Judgment.error(reasoning, Code.ERRORS_PROPAGATED, causes=causes)
    else:
        eligible = [cast for ballot in ballots if (cast := _cast(voting, ballot))]
        result = _decide(voting, eligible, len(ballots) - excluded, custom)
    votes: dict[str, Any] = {"inputs": len(ballots), "eligible": len(eligible)}
    votes |= {status.value: counts[status] for status in Status if counts[status]}
    if (converted := len(eligible) - counts[Status.PASS] - counts[Status.FAIL]) > 0:
        votes["counted_as_fail"] = converted
    if causes:
        votes["error_codes"] = {code.value: times for code, times in causes.items()}
    return replace(result, metadata={**result.metadata, "votes": votes})


def votes_needed(voting: Voting, applicable: int) -> int:
    """How many of a panel's applicable seats must vote."""
    return applicable if voting.quorum == "all" else voting.quorum or applicable // 2 + 1


def _cast(voting: Voting, ballot: Ballot) -> Ballot | None:
    """The vote that a ballot casts, if any."""
    status = ballot.judgment.status
    if status.measured:
        return ballot
    if {Status.ERROR: voting.errors, Status.NOT_APPLICABLE: voting.not_applicable}.get(status) == "fail":
        return replace(ballot, judgment=Judgment.of(False, ballot.judgment.reasoning))
    return None


def _decide(voting: Voting, votes: Sequence[Ballot], applicable: int, custom: Decide | None) -> Judgment:
    if not applicable:
        return Judgment.not_applicable("No seat found anything that its question concerns.")
    if len(votes) >= (needed := votes_needed(voting, applicable)):
        return _apply_rule(voting, votes, custom)
    # No missing vote could undo a failure under such a rule.
    if votes and voting.quorum == "all" and voting.needs_every_pass:
        so_far = _apply_rule(voting, votes, custom)
        if so_far.status is Status.FAIL:
            return so_far
    return Judgment.abstain(f"No quorum: {len(votes)} of {count(applicable, 'seat')} voted, and {needed} must.")


def _apply_rule(voting: Voting, votes: Sequence[Ballot], custom: Decide | None) -> Judgment:
    if voting.custom:
        return _custom(votes, custom)
    if voting.threshold is not None:
        return _by_score(voting.rule, voting.threshold, votes)
    passes = sum(ballot.judgment.status is Status.PASS for ballot in votes)
    fails = len(votes) - passes
    if voting.rule == "majority":
        status = voting.tie if passes == fails else "pass" if passes > fails else "fail"
    elif voting.rule == "consensus":
        status = "abstain" if passes and fails else "fail" if fails else "pass"
    else:
        status = "fail" if fails else "pass"
    return Judgment(Status(status), f"{passes} passed and {fails} failed, under the {voting.rule} rule.")


def _by_score(rule: RuleName, threshold: float, votes: Sequence[Ballot]) -> Judgment:
    scores = [ballot.judgment.score or 0.0 for ballot in votes]
    figures = {}
    if rule == "median":
        score = median(scores)
    elif rule == "conjunctive":
        score = min(scores)
        figures["lowest_seat"] = votes[scores.index(score)].seat
    else:
        heaviest = max(ballot.weight for ballot in votes)
        weights = [ballot.weight / heaviest if rule == "weighted_average" else 1.0 for ballot in votes]
        score = math.fsum(w * s for w, s in zip(weights, scores, strict=True)) / math.fsum(weights)
    # Equality passes, and in binary the mean of 0.1 and 0.7 falls a hair short of 0.4.
    score = round(score, 12)
    reasoning = f"The {rule} score of {count(len(votes), 'vote')} is {score:.4g}; the threshold is {threshold:.4g}."
    return Judgment.of(score >= round(threshold, 12), reasoning, score=score, metadata=figures)


def _custom(votes: Sequence[Ballot], decide: Decide | None) -> Judgment:
    try:
        result: object = decide(tuple(votes)) if decide else None
    except MemoryError:
        raise
    except Exception as error:
        return Judgment.error(f"The rule raised {error_text(error)}", Code.AGGREGATION_FAILED)
    if not isinstance(result, Judgment):
        return Judgment.error("The rule returned no judgment.", Code.AGGREGATION_FAILED)
    if result.status is Status.NOT_APPLICABLE:
        return Judgment.error("The rule answered not applicable although seats voted.", Code.AGGREGATION_FAILED)
    return result
