"""GSM8K's school maths problems, judged by their final number. The data stays on the Hub; freeze it first:

    verdict manifest build openai/gsm8k --config main --split test -o manifests/gsm8k.json \\
        --input question --target answer --target-pattern '#### (.*)'

Then run it:

    inspect eval tasks/gsm8k.py --model openai/gpt-4o-mini

`-T source=PATH` reads a local copy in place of the Hub. Inspect starts a relative path from this file's folder.
"""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict.runtime.tasks import qa

MANIFEST = Path(__file__).parent.parent / "manifests" / "gsm8k.json"
INSTRUCTION = "Work through the problem, and end with a line of the form ANSWER: NUMBER."


@task
def gsm8k(manifest: str = str(MANIFEST), split: str | None = None, source: str | None = None) -> Task:
    return qa(manifest, split, judge="numeric", instruction=INSTRUCTION, source=source)
