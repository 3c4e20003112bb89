"""Reading and deciding as the evidence grows in each direction, at one size and at ten times that."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.speed import inputs
from benchmarks.speed.timing import Command, measure, program, python, run

HEADER = ("Work", "Size", "Cost", "At ten times the size")
Row = tuple[str, ...]
BAR = ("--min-pass-rate", 0)
FRESH = python("import shutil", "shutil.rmtree('fresh', ignore_errors=True)")


def _grown(work: str, size: int, unit: str, command: Callable[[int], Command]) -> Row:
    costs = measure([command(size)], [command(size * 10)], before=FRESH, rounds=3)
    return work, f"{size:,} {unit}", *map(str, costs)


def _log(name: str, size: int, **shape: int) -> str:
    if not Path(name).exists():
        inputs.log(Path(name), size, **shape)
    return name


def _report(size: int, seed: int = 0) -> str:
    run(program("verdict", "import", _log(f"{size}-{seed}.eval", size, seed=seed), "-o", name := f"{size}-{seed}"))
    return name


def _gate(*arguments: object) -> Command:
    return program("verdict", "gate", *arguments, *BAR)


def _import(evidence: str, output: str = "fresh") -> Command:
    return program("verdict", "import", evidence, "-o", output)


def logs() -> Iterator[Row]:
    def folder(size: int) -> str:
        for seed in range(size):
            _log(f"{size} logs/{seed}.eval", 6, seed=seed)
        return f"{size} logs"

    def long(turns: int, suffix: str) -> str:
        return _log(f"{turns} turns.{suffix}", 100, turns=turns)

    yield _grown("`gate` a `.eval` log", 10_000, "trials", lambda n: _gate(_log(f"{n}-0.eval", n)))
    yield _grown("`gate` a `.json` log", 10_000, "trials", lambda n: _gate(_log(f"{n}.log.json", n)))
    yield _grown("`import` a `.eval` log", 10_000, "trials", lambda n: _import(_log(f"{n}-0.eval", n)))
    yield _grown("`gate` 100 long trials", 10, "turns of 30 kB", lambda n: _gate(long(n, "eval")))
    yield _grown("the same as `.json`", 10, "turns of 30 kB", lambda n: _gate(long(n, "json")))
    yield _grown("`import` 100 long trials", 10, "turns of 30 kB", lambda n: _import(long(n, "eval")))
    yield _grown("`gate` a folder", 100, "logs of 6 trials", lambda n: _gate(folder(n)))
    yield _grown("`import` a folder", 100, "logs of 6 trials", lambda n: _import(folder(n)))
    yield _grown("`import` it again", 100, "logs of 6 trials", lambda n: _import(folder(n), f"{n} again"))


def policies() -> Iterator[Row]:
    Path("slices.json").write_text(json.dumps({"tag_keys": ["topic"], "slices": [{"tag": f"t{n}"} for n in range(20)]}))
    yield _grown(
        "`gate` 2,000 trials in 20 slices",
        5,
        "checks",
        lambda n: _gate(_log(f"{n} checks.eval", 2000, scorers=n), "--policy", "slices.json"),
    )
    yield _grown("`gate` 2,000 trials of a jury", 3, "seats", lambda n: _gate(_log(f"{n} seats.eval", 2000, seats=n)))


def million() -> Iterator[Row]:
    yield _grown("`gate` a report", 100_000, "trials", lambda n: _gate(_report(n)))


JOBS = (logs, policies, million)
