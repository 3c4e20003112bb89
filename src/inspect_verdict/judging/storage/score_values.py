"""The words that Inspect's own scorers give."""

INSPECT_SCORE_VALUES = {"C": 1.0, "true": 1.0, "yes": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "false": 0.0, "no": 0.0}
"""Each word's number. Only 1 is a pass."""
