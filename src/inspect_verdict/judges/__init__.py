"""Ready-made judges."""

from inspect_verdict.judges.numbers import numeric
from inspect_verdict.judges.text import exact_match

__all__ = ["exact_match", "numeric"]
