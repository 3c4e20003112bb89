"""The word and the tone that every view gives to a state."""

from typing import Literal

from msgspec import Struct

from inspect_verdict.decide.findings import Answer, Kind
from inspect_verdict.decide.outcomes import Outcome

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
    Answer.ACCEPT: Mark("Met", "good"),
    Answer.REJECT: Mark("Not met", "bad"),
    Answer.INDETERMINATE: Mark("Undecided", "unsure"),
}
KINDS = {
    Kind.QUALITY: Mark("Failed", "bad"),
    Kind.EVIDENCE: Mark("Missing", "unsure"),
    Kind.NOTE: Mark("Note", "neutral"),
}
OUTCOMES = {
    Outcome.FAILED: Mark("Failed", "bad"),
    Outcome.UNMEASURED: Mark("Unmeasured", "unsure"),
    Outcome.PASSED: Mark("Passed", "good"),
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
    *(REGRESSED, OUTCOMES[Outcome.FAILED], OUTCOMES[Outcome.UNMEASURED], UNPAIRED, INCOMPARABLE, IMPROVED),
    *(STILL_FAILING, OUTCOMES[Outcome.PASSED], UNCHANGED, OUTCOMES[Outcome.NOT_APPLICABLE]),
)
"""How cases are listed: what needs attention comes first."""
