"""The word and the tone that every view gives to a state."""

from typing import Literal

from msgspec import Struct

from inspect_verdict.decide import Answer, FindingKind, Outcome, Standing
from inspect_verdict.judging import Status

Tone = Literal["good", "bad", "unsure", "neutral"]


class Mark(Struct, frozen=True, order=True):
    word: str
    tone: Tone


ANSWERS = {
    Answer.ACCEPT: Mark("Accept", "good"),
    Answer.REJECT: Mark("Reject", "bad"),
    Answer.INDETERMINATE: Mark("Indeterminate", "unsure"),
}
STANDINGS = {
    Standing.MET: Mark("Met", "good"),
    Standing.FAILED: Mark("Not met", "bad"),
    Standing.UNDECIDED: Mark("Undecided", "unsure"),
}
KINDS = {
    FindingKind.QUALITY: Mark("Failed", "bad"),
    FindingKind.EVIDENCE: Mark("Missing", "unsure"),
    FindingKind.NOTE: Mark("Note", "neutral"),
}
FAILED = Mark("Failed", "bad")
UNMEASURED = Mark("Unmeasured", "unsure")
OUTCOMES = {
    Outcome.FAILED: FAILED,
    Outcome.UNMEASURED: UNMEASURED,
    Outcome.PASSED: Mark("Passed", "good"),
    Outcome.SCORED: Mark("Scored", "neutral"),
    Outcome.NOT_APPLICABLE: Mark("N/A", "neutral"),
}
"""Worst first."""
REGRESSED = Mark("Regressed", "bad")
IMPROVED = Mark("Improved", "good")
UNPAIRED = Mark("Unpaired", "unsure")
INCOMPARABLE = Mark("Incomparable", "unsure")
STILL_FAILING = Mark("Still failing", "neutral")
UNCHANGED = Mark("Unchanged", "neutral")
ORDER = (
    *(REGRESSED, FAILED, UNMEASURED, UNPAIRED, INCOMPARABLE, IMPROVED),
    *(STILL_FAILING, OUTCOMES[Outcome.PASSED], OUTCOMES[Outcome.SCORED], UNCHANGED, OUTCOMES[Outcome.NOT_APPLICABLE]),
)
"""How cases are listed: what needs attention comes first."""
STATUSES = {
    Status.FAIL: Mark("Fail", "bad"),
    Status.ERROR: Mark("Error", "unsure"),
    Status.ABSTAIN: Mark("Abstain", "unsure"),
    Status.PASS: Mark("Pass", "good"),
    Status.NOT_APPLICABLE: Mark("N/A", "neutral"),
    None: Mark("Not run", "neutral"),
}
"""Of a judge or a jury's member, worst first."""
