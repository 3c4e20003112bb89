"""Badges: the word and the colour that every view gives to a state."""

from typing import Literal

from msgspec import Struct

from inspect_verdict.decide import Answer, FindingKind, Outcome, Standing
from inspect_verdict.judging import Status

Tone = Literal["good", "bad", "unsure", "neutral"]


class Badge(Struct, frozen=True, order=True):
    """A state's word, such as `Failed`, with the tone that picks its colour and icon."""

    word: str
    tone: Tone


ANSWERS = {
    Answer.ACCEPT: Badge("Accept", "good"),
    Answer.REJECT: Badge("Reject", "bad"),
    Answer.INDETERMINATE: Badge("Indeterminate", "unsure"),
}
STANDINGS = {
    Standing.MET: Badge("Met", "good"),
    Standing.FAILED: Badge("Not met", "bad"),
    Standing.UNDECIDED: Badge("Undecided", "unsure"),
}
KINDS = {
    FindingKind.QUALITY: Badge("Failed", "bad"),
    FindingKind.EVIDENCE: Badge("Missing", "unsure"),
    FindingKind.NOTE: Badge("Note", "neutral"),
}
FAILED = Badge("Failed", "bad")
UNMEASURED = Badge("Unmeasured", "unsure")
OUTCOMES = {
    Outcome.FAILED: FAILED,
    Outcome.UNMEASURED: UNMEASURED,
    Outcome.PASSED: Badge("Passed", "good"),
    Outcome.SCORED: Badge("Scored", "neutral"),
    Outcome.NOT_APPLICABLE: Badge("N/A", "neutral"),
}
"""The badge of each outcome of a case, worst first."""
WAIVED = Badge("Waived", "neutral")
REGRESSED = Badge("Regressed", "bad")
IMPROVED = Badge("Improved", "good")
UNPAIRED = Badge("Unpaired", "unsure")
INCOMPARABLE = Badge("Incomparable", "unsure")
STILL_FAILING = Badge("Still failing", "neutral")
UNCHANGED = Badge("Unchanged", "neutral")
ORDER = (
    *(REGRESSED, FAILED, UNMEASURED, UNPAIRED, INCOMPARABLE, WAIVED, IMPROVED),
    *(STILL_FAILING, OUTCOMES[Outcome.PASSED], OUTCOMES[Outcome.SCORED], UNCHANGED, OUTCOMES[Outcome.NOT_APPLICABLE]),
)
"""The order in which cases are listed: what needs attention comes first."""
NOT_PASSED = frozenset({FAILED, UNMEASURED, REGRESSED, STILL_FAILING})
STATUSES = {
    Status.FAIL: Badge("Fail", "bad"),
    Status.ERROR: Badge("Error", "unsure"),
    Status.ABSTAIN: Badge("Abstain", "unsure"),
    Status.PASS: Badge("Pass", "good"),
    Status.NOT_APPLICABLE: Badge("N/A", "neutral"),
    None: Badge("Not run", "neutral"),
}
"""The badge of each status of a judge or a jury's member, worst first."""
