"""Parallel loops: on threads by default, or on the joblib backend that the caller has chosen.

Kernels release the GIL, so threads are enough. Unlike Numba's own threading layers, a plain pool
is safe both after a fork and under concurrent callers.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import joblib
from joblib.parallel import get_active_backend

Item = TypeVar("Item")
Result = TypeVar("Result")

# The stop signals of the loops that enclose the running task, and its share of their threads.
_stop_signals: ContextVar[tuple[threading.Event, ...]] = ContextVar("stop_signals", default=())
_thread_share: ContextVar[int | None] = ContextVar("thread_share", default=None)
_core_count = cache(joblib.cpu_count)
_MOST = 256  # threads


@cache
def _pool() -> ThreadPoolExecutor:
    # Threads start on demand, so the cap costs nothing.
    return ThreadPoolExecutor(max_workers=_MOST, thread_name_prefix="fastgm")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def thread_count(n_jobs: int | None) -> int:
    """Resolve scikit-learn's `n_jobs`: None is one thread, -1 all cores, -2 all but one."""
    if n_jobs is None:
        return 1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs={n_jobs!r} is not valid: give a thread count, or -1 for all.")
    wanted = n_jobs if n_jobs > 0 else max(1, _core_count() + 1 + n_jobs)
    return min(wanted, _thread_share.get() or wanted)


def worker_count(n_jobs: int | None) -> int:
    """How many tasks `parallel_map` would run at once."""
    return joblib.effective_n_jobs(n_jobs) if _on_cluster() else thread_count(n_jobs)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, most: int = _MOST
) -> list[Result]:
    """Apply a picklable function to each item, in order, on threads or on a Dask cluster."""
    items = list(items)
    if len(items) > 1 and _on_cluster():
        tasks = (joblib.delayed(_run_alone)(function, item) for item in items)
        return joblib.Parallel(n_jobs=n_jobs)(tasks)
    return thread_map(function, items, n_jobs, most)


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None, most: int = _MOST
) -> list[Result]:
    """Apply a function to each item, in order, on threads that share the caller's memory.

    The caller works too, and nested loops get the threads beyond `most`. After an error or Ctrl-C,
    no further item starts, in this loop or in those nested in it.
    """
    items = list(items)
    if len(items) == 1 and not any(signal.is_set() for signal in _stop_signals.get()):
        return [function(items[0])]
    available = thread_count(n_jobs)
    n_threads = max(1, min(available, len(items), most))
    stop = threading.Event()
    signals = (*_stop_signals.get(), stop)
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []
    queue, lock = iter(range(len(items))), threading.Lock()

    def work() -> None:
        outer = _stop_signals.set(signals), _thread_share.set(available // n_threads)
        try:
            while True:
                with lock:
                    index = next(queue, None)
                if index is None:
                    return
                if any(signal.is_set() for signal in signals):
                    raise CancelledError
                results[index] = function(items[index])
        except BaseException as error:
            errors.append(error)
            stop.set()
        finally:
            _stop_signals.reset(outer[0])
            _thread_share.reset(outer[1])

    helpers = [_pool().submit(work) for _ in range(n_threads - 1)]
    try:
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        stop.set()
    if errors:
        raise errors[0]
    return results


def _on_cluster() -> bool:
    # Work is sent once: a task that already runs on a worker keeps its inner loops there.
    backend, _ = get_active_backend()
    return _thread_share.get() != 1 and type(backend).__name__ == "DaskDistributedBackend"


def _run_alone(function: Callable[[Item], Result], item: Item) -> Result:
    outer = _thread_share.set(1)
    try:
        return function(item)
    finally:
        _thread_share.reset(outer)
