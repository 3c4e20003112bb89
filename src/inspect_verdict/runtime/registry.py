"""Inspect's entry point. Inspect loads it on every run, so it imports nothing heavy."""

from inspect_verdict.runtime import replay, scorers, tasks

__all__ = ["replay", "scorers", "tasks"]
