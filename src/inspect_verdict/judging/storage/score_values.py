"""What a score holds in a log: the words of Inspect's own scorers, or a verdict of ours."""

INSPECT_SCORE_VALUES = {"C": 1.0, "true": 1.0, "yes": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "false": 0.0, "no": 0.0}
"""Each word's number. Only 1 is a pass."""

VERDICT_KEY = "inspect_verdict"
"""The key under which a score's metadata holds the verdict of one of our judges."""
