"""The voting rules that a panel can be given."""

from dataclasses import dataclass
from typing import Any

from inspect_verdict.judging.functions import describe_function
from inspect_verdict.judging.voting import Decide, Tie, Voting


@dataclass(frozen=True)
class Rule:
    """How a panel counts its votes. Build one with a function of this module."""

    voting: Voting
    decide: Decide | None = None


def majority(tie: Tie = "fail") -> Rule:
    """Build the rule under which the side with more votes wins.

    Args:
        tie: The result of a tie: "fail", "pass" or "abstain".
    """
    return Rule(Voting("majority", tie=tie))


def consensus() -> Rule:
    """Build the rule under which all votes must agree, or the panel abstains."""
    return Rule(Voting("consensus"))


def all_pass() -> Rule:
    """Build the rule under which every seat must pass. One failure fails, and an abstention is inconclusive."""
    return Rule(Voting("all_pass"))


def average(threshold: float) -> Rule:
    """Build the rule that passes on the mean score.

    Args:
        threshold: The least mean that passes.
    """
    return Rule(Voting("average", float(threshold)))


def weighted_average(threshold: float) -> Rule:
    """Build the rule that passes on the mean score, by the seats' weights.

    Args:
        threshold: The least mean that passes.
    """
    return Rule(Voting("weighted_average", float(threshold)))


def median(threshold: float) -> Rule:
    """Build the rule that passes on the middle score.

    Args:
        threshold: The least median that passes.
    """
    return Rule(Voting("median", float(threshold)))


def conjunctive(threshold: float) -> Rule:
    """Build the rule that passes on the lowest score. A seat that abstains leaves the panel inconclusive.

    Args:
        threshold: The least score that every seat must reach.
    """
    return Rule(Voting("conjunctive", float(threshold)))


def custom(decide: Decide, *, name: str | None = None, revision: int = 1, **options: Any) -> Rule:
    """Build a rule of your own.

    Args:
        decide: A pure function from the eligible ballots to a judgment.
        name: The rule's name. By default, the function's.
        revision: Raise it when something that the function calls would decide differently.
        **options: Settings to record with the name, as JSON.
    """
    return Rule(Voting("custom", custom=describe_function(decide, name, revision, options)), decide)
