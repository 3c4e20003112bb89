"""Inspect's entry point. Inspect loads it on every run, so it imports nothing heavy."""

from inspect_verdict.runtime import registration, replay, requirements, tasks

__all__ = ["registration", "replay", "requirements", "tasks"]
