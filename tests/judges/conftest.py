import asyncio

import pytest

from inspect_verdict import Case
from inspect_verdict.judging.trials.services import Services
from inspect_verdict.judging.trials.trial import Trial


@pytest.fixture(scope="session")
def judged():
    """Run a judge on an output, with the case's fields as keywords."""
    with asyncio.Runner() as runner:

        def run(judge, output="", target=(), *, calls=None, grader=None, **fields):
            targets = (target,) if isinstance(target, str) else tuple(target)
            case = Case(**{"input": "The question.", "target": targets, **fields})
            return runner.get_loop().run_until_complete(judge(Trial(case, output, calls, Services(grader))))

        yield run
