"""Questions about a library's rules, each with the passages that a retriever found. A model wrote the data.

    inspect eval tasks/library_rag.py --model openai/gpt-4o-mini --model-role grader=openai/gpt-4o

The manifest was built with:

    verdict manifest build tasks/data/library.jsonl -o manifests/library.json --input question --target answer \\
        --id id --source-id page --context passages
"""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict.runtime.tasks import rag

MANIFEST = Path(__file__).parent.parent / "manifests" / "library.json"


@task
def library_rag() -> Task:
    return rag(str(MANIFEST), judge=["faithfulness", "context_relevance", "correctness"])
