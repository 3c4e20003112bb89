"""However the reading is spread, the report is the same."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from inspect_verdict import import_logs
from inspect_verdict.evidence import workers
from tests.support import write_log

LOGS = Path(__file__).parent / "logs"


def stored(folder):
    return [(folder / name).read_bytes() for name in ("report.json", "trials.parquet")]


@pytest.mark.parametrize("threads", [0, 1], ids=["fork", "spawn"])
def test_local_workers_give_the_serial_report(tmp_path, threads):
    import_logs(LOGS, tmp_path / "serial")
    program = f"""
import threading, time
from inspect_verdict import import_logs
from inspect_verdict.base import processes
from inspect_verdict.evidence import workers
for _ in range({threads}):
    threading.Thread(target=time.sleep, args=[600], daemon=True).start()
processes.can_spawn = True
workers._WORKER_BYTES, workers.local_workers = 1, lambda: 3
import_logs({str(LOGS)!r}, "spread")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert stored(tmp_path / "spread") == stored(tmp_path / "serial")


def test_a_cluster_that_loses_a_worker_midway_gives_the_serial_report(verdict, tmp_path, monkeypatch):
    from distributed import LocalCluster, SchedulerPlugin

    shutil.copytree(LOGS, tmp_path / "logs")
    for number in range(20):
        write_log(tmp_path / "logs" / f"{number}.json", ["C", "I"] * 100)
    import_logs(tmp_path / "logs", tmp_path / "serial")
    # Small shares cut even these logs into parts.
    monkeypatch.setattr(workers, "_CLUSTER_BYTES", 4000)

    class Killer(SchedulerPlugin):
        finished = 0

        def transition(self, key, start, finish, *args, worker=None, **kwargs):
            self.finished += finish == "memory"
            if finish == "memory" and self.finished == 10:
                os.kill(cluster.scheduler.workers[worker].pid, signal.SIGKILL)

    killer = Killer()
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster:
        cluster.scheduler.add_plugin(killer)
        printed = verdict(
            "import", tmp_path / "logs", "-o", tmp_path / "spread", "--scheduler", cluster.scheduler_address
        )
        (tmp_path / "logs" / "damaged.eval").write_bytes(b"PK")
        damaged = verdict("import", tmp_path / "logs", "-o", tmp_path / "no", "--scheduler", cluster.scheduler_address)
    assert (printed.code, killer.finished > 10) == (0, True)
    assert stored(tmp_path / "spread") == stored(tmp_path / "serial")
    assert (damaged.code, "damaged.eval: the log is truncated" in damaged.err) == (2, True)


def test_a_mistake_that_is_found_while_workers_read_ends_them():
    program = """
import time
from inspect_verdict.base import map_locally
map_locally(time.sleep, [600, 600], 2, lambda: 1 / 0)
"""
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=60)
    assert ended.stderr.endswith("ZeroDivisionError: division by zero\n")
