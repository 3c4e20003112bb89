"""Run the jobs that are named, or all of them, and print Markdown tables."""

import os
import sys
import tempfile
from contextlib import chdir

from benchmarks.speed import analysis, commands, growth, peers


def main(wanted: list[str]) -> None:
    known = [job.__name__ for module in (peers, analysis, commands, growth) for job in module.JOBS]
    if not set(wanted) <= set(known):
        raise SystemExit(f"The jobs are: {' '.join(known)}")
    print(f"{os.cpu_count()} cores, Python {sys.version.split()[0]}")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for module in (peers, analysis, commands, growth):
            if jobs := [job for job in module.JOBS if job.__name__ in (wanted or known)]:
                print(f"\n| {' | '.join(module.HEADER)} |\n{'|---' * len(module.HEADER)}|")
                for job in jobs:
                    for row in job():
                        print(f"| {' | '.join(row)} |", flush=True)


main(sys.argv[1:])
