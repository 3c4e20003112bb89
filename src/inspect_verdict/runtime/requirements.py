"""The task that checks every answer against a document of requirements."""

import os

from inspect_ai import Task, task

from inspect_verdict.base import is_url
from inspect_verdict.runtime.tasks import qa


@task
def requirements(
    manifest: str,
    document: str,
    split: str | None = None,
    notation: str | None = None,
    strict: bool = False,
    only: str | list[str] | None = None,
    per_item: bool = False,
    structured: bool = True,
    min_confidence: float | None = None,
    instruction: str | None = None,
    replay: str | None = None,
    replay_output: str = "output",
    replay_key: str | None = None,
    source: str | None = None,
) -> Task:
    """Ask each case's question, and have the grader check the answer against each requirement in `document`."""
    options = {
        # The log keeps this path, and `inspect score` may run from another folder.
        "document": document if is_url(document) else os.path.abspath(document),
        "notation": notation,
        "strict": strict,
        "only": [id.strip() for id in only.split(",")] if isinstance(only, str) else only,
        "per_item": per_item,
        "structured": structured,
        "min_confidence": min_confidence,
    }
    return qa(manifest, split, {"spec": options}, instruction, replay, replay_output, replay_key, source)
