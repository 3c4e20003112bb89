"""Questions about a shop's help pages, each with a number for its answer.

    inspect eval tasks/support_qa.py --model hf/HuggingFaceTB/SmolLM2-135M-Instruct -M do_sample=false --max-tokens 24

The manifest was built with:

    verdict manifest build src/inspect_verdict/demo/support -o manifests/support.json --input question \\
        --target answer --id id --source-id document --context text --tag topic
"""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict.runtime.tasks import qa

MANIFEST = Path(__file__).parent.parent / "manifests" / "support.json"


@task
def support_qa(split: str = "test") -> Task:
    return qa(str(MANIFEST), split, judge="numeric", instruction="Short answer:")
