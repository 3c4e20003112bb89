"""Inspect's entry point. Inspect loads it on every run, so it imports nothing heavy."""

from inspect_ai.model import ModelAPI, modelapi

from inspect_verdict.runtime import requirements, tasks
from inspect_verdict.runtime.scorers import registration
from inspect_verdict.runtime.targets import replay, turns

__all__ = ["app", "registration", "replay", "requirements", "tasks", "turns"]


@modelapi("app")
def app() -> type[ModelAPI]:
    """The provider of `app/...` models, which loads only when one is named."""
    from inspect_verdict.runtime.targets.app import App

    return App
