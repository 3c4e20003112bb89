"""Inspect's entry point. Inspect loads it on every run, so it imports nothing heavy."""

from inspect_verdict.runtime import replay, requirements, scorers, tasks

__all__ = ["replay", "requirements", "scorers", "tasks"]
