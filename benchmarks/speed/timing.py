"""Timing whole processes."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

Command = Sequence[object]


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def program(name: str, *arguments: object) -> Command:
    return [Path(sys.executable).with_name(name), *arguments]


def python(*lines: str) -> Command:
    return [sys.executable, "-c", "\n".join(lines)]


def run(command: Command, *, watch: bool = False) -> float:
    """Run a command, which must exit 0. With `watch`, give the peak megabytes of it and its children together."""
    with open("output.txt", "w+") as output:
        process = psutil.Popen([str(part) for part in command], stdout=output, stderr=subprocess.STDOUT)
        peak = 0
        while watch and process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
            time.sleep(0.01)
        if process.wait():
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read()[-3000:]}")
    return peak / 1e6


def measure(*sides: Sequence[Command], before: Command | None = None, rounds: int = 5) -> list[Cost]:
    """Each side's cost. A side is commands run one after another; `before` runs untimed ahead of each side.

    A first round warms the caches and samples memory. Then the sides take turns, and each gets its median time.
    """
    peaks: list[float] = []
    times: list[list[float]] = [[] for _ in sides]
    for round_ in range(rounds + 1):
        for side, taken in zip(sides, times, strict=True):
            if before:
                run(before)
            start = time.perf_counter()
            peak = max(run(command, watch=not round_) for command in side)
            taken.append(time.perf_counter() - start) if round_ else peaks.append(peak)
    return [Cost(median(taken), peak) for taken, peak in zip(times, peaks, strict=True)]
