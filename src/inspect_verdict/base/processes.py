"""Spreading one function over this machine's cores, or over a Dask cluster."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from inspect_verdict.base.errors import VerdictError

T = TypeVar("T")
R = TypeVar("R")

can_spawn = False
"""Set by the command line. A spawned process runs the main module again, which a user's script may not survive."""


@contextmanager
def paused_collector() -> Iterator[None]:
    """Pause the cycle collector, which would walk millions of records that hold no cycles again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def local_workers() -> int:
    """How many processes this one can safely keep busy."""
    if _start_method() is None:
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_locally(
    function: Callable[[T], R], items: Sequence[T], workers: int, meanwhile: Callable[[], object] = lambda: None
) -> list[R]:
    """Map a function over items in worker processes, in order. `meanwhile` runs here while the workers do."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children, get_context

    pool = ProcessPoolExecutor(min(workers, len(items)), get_context(_start_method()), _serve)
    others = set(active_children())
    try:
        results = pool.map(function, items, chunksize=max(1, len(items) // (workers * 8)))
        meanwhile()
        return list(results)
    except BaseException:
        # The pool would first finish the work that it has begun, which can take minutes.
        for worker in set(active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def map_on_cluster(function: Callable[[T], R], items: Sequence[T], scheduler: str) -> list[R]:
    """Map a function over items on a Dask cluster, in order. The work of a worker that dies goes to another."""
    try:
        from distributed import Client
    except ImportError:
        raise VerdictError('--scheduler needs Dask. In a clone of inspect-verdict: pip install ".[dask]"') from None

    with Client(scheduler, set_as_default=False) as client:
        if not client.nthreads():
            raise VerdictError(f"The scheduler at {scheduler} has no workers. Start some with `dask worker`.")
        results: list[R] = client.gather(client.map(function, items, pure=False))
        return results


def _start_method() -> str | None:
    if "multiprocessing" in sys.modules and sys.modules["multiprocessing"].current_process().daemon:
        return None
    # Forking is instant, but safe only on Linux and while no other thread can hold a lock.
    if sys.platform == "linux" and threading.active_count() == 1:
        return "fork"
    return "spawn" if can_spawn else None


def _serve() -> None:
    """Prepare a worker. It leaves Ctrl-C to its parent, and ends if its parent is killed."""
    import signal
    from multiprocessing import parent_process

    def follow_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    gc.disable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()
