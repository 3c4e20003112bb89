"""Requests to a shop's assistant, with the tool calls that each should lead to, if any. A model wrote the data.

    inspect eval tasks/order_tools.py --model openai/gpt-4o-mini

The manifest was built with:

    verdict manifest build tasks/data/orders.jsonl -o manifests/orders.json --input request --id id \\
        --tools tools --expected-tool-calls calls
"""

from pathlib import Path

from inspect_ai import Task, task

from inspect_verdict.runtime.tasks import tool_use

MANIFEST = Path(__file__).parent.parent / "manifests" / "orders.json"


@task
def order_tools() -> Task:
    return tool_use(str(MANIFEST), judge={"tool_call_accuracy": {"ordered": False}})
