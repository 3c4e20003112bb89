"""The processes in which formulas are compared. They start when first needed, and are used again."""

import atexit
import json
import subprocess
import sys
from enum import StrEnum
from pathlib import Path

import anyio
from anyio.lowlevel import RunVar

from inspect_verdict.base import VerdictError

_MOST_WORKERS = 2
_idle: list["subprocess.Popen[str]"] = []
_limiter = RunVar[anyio.CapacityLimiter]("math_workers")


class Equality(StrEnum):
    """How the comparison of two formulas came out."""

    EQUAL = "equal"
    DIFFERENT = "different"
    UNCLEAR = "unclear"
    UNREADABLE_ANSWER = "unreadable_answer"
    UNREADABLE_TARGET = "unreadable_target"
    UNFINISHED = "unfinished"


async def compare_formulas(answer: str, target: str, timeout: float) -> Equality:
    """Compare two formulas without holding up the event loop. The wait for a free worker is not timed."""
    if _limiter.get(None) is None:
        _limiter.set(anyio.CapacityLimiter(_MOST_WORKERS))
    request = json.dumps([answer, target, timeout])
    return await anyio.to_thread.run_sync(_ask, request, abandon_on_cancel=True, limiter=_limiter.get())


def _ask(request: str) -> Equality:
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _start()
    assert worker.stdin and worker.stdout
    print(request, file=worker.stdin, flush=True)
    if outcome := worker.stdout.readline().strip():
        _idle.append(worker)
        return Equality(outcome)
    worker.communicate()
    return Equality.UNFINISHED


def _start() -> "subprocess.Popen[str]":
    # -P keeps this folder, whose numbers.py would hide the standard library's, off the worker's path.
    command = [sys.executable, "-P", str(Path(__file__).with_name("math_worker.py"))]
    pipe = subprocess.PIPE
    worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
    assert worker.stdout
    if worker.stdout.readline().strip() != "ready":
        worker.communicate()
        raise VerdictError(f"math-verify did not start. To see why, run: {' '.join(command)}")
    return worker


@atexit.register
def _stop_idle_workers() -> None:
    while _idle:
        worker = _idle.pop()
        worker.kill()
        worker.communicate()
