"""The support questions again, with each answer checked against the rules in support_rules.md.

inspect eval tasks/support_requirements.py --model openai/gpt-4o-mini --model-role grader=openai/gpt-4o
verdict gate logs/ --min-pass-rate 0.9 --check spec --check spec.RULE-1
"""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict.runtime.requirements import requirements

HERE = Path(__file__).parent


@task
def support_requirements(split: str = "test", strict: bool = False) -> Task:
    manifest = HERE.parent / "manifests" / "support.json"
    return requirements(str(manifest), str(HERE / "support_rules.md"), split, strict=strict)
