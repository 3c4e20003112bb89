"""Ready-made judges."""

from inspect_verdict.judges.choices import choice
from inspect_verdict.judges.coverage import coverage_improved, coverage_kept
from inspect_verdict.judges.graded import (
    agent_judge,
    classify,
    context_relevance,
    correctness,
    faithfulness,
    hallucination,
    rubric,
)
from inspect_verdict.judges.numbers import numeric
from inspect_verdict.judges.preference import pairwise
from inspect_verdict.judges.schemas import json_schema
from inspect_verdict.judges.text import contains, exact_match, length, regex, token_f1
from inspect_verdict.judges.tools import tool_call_accuracy
from inspect_verdict.judges.trees import equivalent_files, reference_tree
from inspect_verdict.judges.workspace import build, command, file_content, file_exists

__all__ = [
    "agent_judge",
    "build",
    "choice",
    "classify",
    "command",
    "contains",
    "context_relevance",
    "correctness",
    "coverage_improved",
    "coverage_kept",
    "equivalent_files",
    "exact_match",
    "faithfulness",
    "file_content",
    "file_exists",
    "hallucination",
    "json_schema",
    "length",
    "numeric",
    "pairwise",
    "reference_tree",
    "regex",
    "rubric",
    "token_f1",
    "tool_call_accuracy",
]
