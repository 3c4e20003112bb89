"""SQuAD's questions about passages. The questions of one passage count as one source. Freeze the data first:

    verdict manifest build rajpurkar/squad --split validation -o manifests/squad.json --input question \\
        --target answers.text --context context --source-id context --id id --tag title

Then run it:

    inspect eval tasks/squad.py --model openai/gpt-4o-mini

`-T source=PATH` reads a local copy in place of the Hub. Inspect starts a relative path from this file's folder.
"""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict.runtime.tasks import qa

MANIFEST = Path(__file__).parent.parent / "manifests" / "squad.json"
INSTRUCTION = "Answer with the shortest span of the context that answers the question, and nothing else."


@task
def squad(manifest: str = str(MANIFEST), split: str | None = None, source: str | None = None) -> Task:
    # As in SQuAD's own metric, articles and punctuation do not count.
    return qa(manifest, split, judge={"exact_match": {"normalize": True}}, instruction=INSTRUCTION, source=source)
