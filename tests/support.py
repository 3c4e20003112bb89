"""Ways to make evidence: real Inspect runs, and quick `.json` logs for tables of cases."""

import json
import re
import subprocess
import sys
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import pytest

from inspect_verdict.cli.entry import execute
from inspect_verdict.judging.storage.codec import from_json
from inspect_verdict.judging.storage.score_values import VERDICT_KEY

ROOT = Path(__file__).parent.parent


@dataclass
class Printed:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def __eq__(self, other):
        """Two decisions may differ in the time at which they were made."""
        mine, theirs = ((one.code, re.sub(r'\n    "time": ".*",', "", one.out), one.err) for one in (self, other))
        return mine == theirs


class Verdict:
    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, *arguments):
        self._capsys.readouterr()
        code = execute([str(argument) for argument in arguments])
        return Printed(code, *self._capsys.readouterr())


def command(program, *arguments, **options):
    """Run an installed command in a process of its own."""
    path = Path(sys.executable).with_name(program)
    done = subprocess.run([path, *map(str, arguments)], capture_output=True, text=True, **options)
    return Printed(done.returncode, done.stdout, done.stderr)


def evaluate(task, folder, **options):
    """Run a task with Inspect, on mockllm unless told otherwise, and give the log."""
    import inspect_ai

    return inspect_ai.eval(task, **{"model": "mockllm/model", "log_dir": str(folder), "display": "none", **options})[0]


def answers(script):
    """A solver that answers each sample with `script[id]`, or raises it."""
    from inspect_ai.model import ModelOutput
    from inspect_ai.solver import solver

    @solver
    def scripted():
        async def solve(state, generate):
            answer = script[state.sample_id]
            if isinstance(answer, Exception):
                raise answer
            state.output = ModelOutput.from_content("scripted", answer)
            state.messages.append(state.output.message)
            return state

        return solve

    return scripted()


def sample(id, value="C", *, epoch=1, scores=None, error=None, **fields):
    """One logged attempt, scored `value` by `match` unless `scores` gives each scorer's value."""
    values = {"match": value} if scores is None else scores
    logged = {
        name: item if isinstance(item, dict) and "value" in item else {"value": item} for name, item in values.items()
    }
    failure = {"error": {"message": error, "traceback": "", "traceback_ansi": ""}} if error else {}
    return {"id": id, "epoch": epoch, "input": f"question {id}", "target": "yes", "scores": logged, **failure, **fields}


def write_log(path, samples, *, ids=None, size=None, epochs=1, status="success", scorers=None, **spec):
    """Write a `.json` log. A sample may be a score value, numbered q0, q1 and so on. `ids` is the plan."""
    samples = [item if isinstance(item, dict) else sample(f"q{n}", item) for n, item in enumerate(samples)]
    ids = list(dict.fromkeys(item["id"] for item in samples)) if ids is None else ids
    names = dict.fromkeys(name for item in samples for name in item["scores"]) or ["match"]
    path = Path(path)
    header = {
        "eval_id": f"eval-{path.stem}",
        "run_id": f"run-{path.stem}",
        "task_id": f"task-{path.stem}",
        "created": "2027-01-01T00:00:00+00:00",
        "task": "quiz",
        "model": "mockllm/model",
        "dataset": {"samples": size or len(ids), "sample_ids": ids},
        "config": {"epochs": epochs},
        "packages": {"inspect_ai": "0.3.299"},
        "scorers": scorers or [{"name": name, "options": {}} for name in names],
        **spec,
    }
    samples = [{"uuid": f"{path.stem}-{number}", **item} for number, item in enumerate(samples)]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"version": 2, "status": status, "eval": header, "samples": samples}))
    return path


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def counts(decision, check=None, scope="all"):
    """(passed, failed, unmeasured) of one measurement."""
    found = next(m for m in decision.measurements if check in (None, m.check) and m.scope == scope)
    return found.passed, found.failed, found.unmeasured


def needs_inspect(name):
    """Skip a test on releases of Inspect that lack a public name, such as `scorer.cascade`."""
    module, _, attribute = f"inspect_ai.{name}".rpartition(".")
    return pytest.mark.skipif(not hasattr(import_module(module), attribute), reason=f"this Inspect has no {name}")


recent_inspect = needs_inspect("scorer.ScoreReason")
"""For a test whose input or whose oracle is a feature of Inspect's newer releases."""


def result(score):
    """The value of one of our scores or, if nothing was measured, its status."""
    if isinstance(score.value, str):
        return score.value
    status = from_json(json.dumps(score.metadata[VERDICT_KEY])).verdict.judgment.status.value
    assert getattr(score, "reason", status) == status
    return status


def timeless(decision):
    """A decision's JSON without the time at which it was made."""
    document = json.loads(decision) if isinstance(decision, str | bytes) else decision
    return document | {"audit": document["audit"] and document["audit"] | {"time": None}}
