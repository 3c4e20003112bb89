"""Requirement documents, and the juries that check a trial against one."""

from inspect_verdict.judges.requirements.documents import read_requirements
from inspect_verdict.judges.requirements.roster import EarsJury, Rfc2119Jury, RosterJury, spec

__all__ = ["EarsJury", "Rfc2119Jury", "RosterJury", "read_requirements", "spec"]
